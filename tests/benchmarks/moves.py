"""Real moves over HTTP beside a bare DRF view, from the same clients to the same processes."""

import asyncio
import json
import time
from contextlib import AsyncExitStack
from random import Random

import uvloop
from django.db import connection

from tests.support import cast

from . import history
from .bare import models as bare
from .client import Client
from .figures import beside_peer
from .policy import FLOOR, ordinary_move

TABLES, SEATS = 12, 5


class Party:
    """Plays a table flat out, each move as soon as its player's socket shows the prompt.

    Dealing takes from the time, and does not count as a move.
    """

    def __init__(self, port, number, dealer):
        game, terms = FLOOR[number % len(FLOOR)]
        self.id = cast.Scene(game, terms=terms, max_buy_in=history.FUNDS).id
        players = history.enrol(SEATS, f"table{number}seat")
        self.clients = {seat: Client(port, player) for seat, player in enumerate(players, 1)}
        self.dealer, self.luck, self.sockets = dealer, Random(number), {}
        ends = {end: bare.Account.objects.create().pk for end in ("from", "to")}
        self.bet = f"POST bare/{bare.Table.objects.create().pk}/", {"amount": 100, **ends}

    async def sit(self, stack):
        for seat, client in self.clients.items():
            buy_in = {"amount": history.FUNDS, "seat": seat}
            self.view = await client.call(f"POST tables/{self.id}/sit/", buy_in, cast.key())
            stack.callback(client.close)
        for seat, client in self.clients.items():
            socket = await stack.enter_async_context(client.socket(self.id))
            self.sockets[seat] = Latest(socket)

    async def move(self):
        if not (self.view["round"] and self.view["round"]["waiting"]):
            self.view = await self.dealer.call(f"POST tables/{self.id}/actions/deal/")
            return 0
        seat = self.view["round"]["waiting"][0]
        prompt = (await self.sockets[seat].view(self.view["version"]))["you"]["prompt"]
        asked = {"round": self.view["round"]["id"], "prompt": prompt["id"]}
        move = asked | ordinary_move(prompt, self.luck)
        self.view = await self.clients[seat].call(f"POST tables/{self.id}/moves/", move)
        return 1

    async def bare_move(self):
        await self.clients[1].call(*self.bet)
        return 1


class Latest:
    """Takes every frame of a socket, and parses only those that are asked for."""

    def __init__(self, socket):
        self.frame, self.arrived = None, asyncio.Event()
        self.reader = asyncio.create_task(self._read(socket))

    async def _read(self, socket):
        async for frame in socket:
            if frame.startswith('{"type":"view"'):
                self.frame = frame
                self.arrived.set()

    async def view(self, version):
        async with asyncio.timeout(30):
            while not self.frame or (view := json.loads(self.frame)["table"])["version"] < version:
                self.arrived.clear()
                await self.arrived.wait()
        return view


async def _rate(steps, seconds):
    started = time.perf_counter()

    async def repeat(step):
        done = 0
        while time.perf_counter() - started < seconds:
            done += await step()
        return done

    return sum(await asyncio.gather(*map(repeat, steps))) / (time.perf_counter() - started)


def measure(house, runs, seconds):
    with connection.schema_editor() as editor:
        for model in (bare.Table, bare.Event, bare.Account, bare.Entry):
            editor.create_model(model)
    settings = {
        "DJANGO_SETTINGS_MODULE": "tests.benchmarks.bare.settings",
        # The throttle still counts, but no person plays this fast.
        "CASINO_REQUESTS_PER_SECOND": 5000,
    }
    with (
        house.serving(**settings) as processes,
        asyncio.Runner(loop_factory=uvloop.new_event_loop) as loop,
    ):
        port, stack = processes["web"].port, AsyncExitStack()
        dealer = Client(port, cast.user("dealer"))
        stack.callback(dealer.close)
        parties = [Party(port, number, dealer) for number in range(TABLES)]
        try:
            for party in parties:
                loop.run(party.sit(stack))
            figure = beside_peer(
                lambda: loop.run(_rate([party.move for party in parties], seconds)),
                lambda: loop.run(_rate([party.bare_move for party in parties], seconds)),
                runs=runs,
                unit="moves a second",
                target=0.6,
            )
        finally:
            loop.run(stack.aclose())
    return figure

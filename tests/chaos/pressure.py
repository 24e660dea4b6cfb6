"""Trouble that kills no process: floods, stalled readers, a locked table, no connections.

One player moves flat out at a table of their own, and is timed with and without each trouble.
"""

import socket
import statistics
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from uuid import uuid4

import httpx
import psycopg

from .clients import FUNDS, TURN_SECONDS, Move
from .feed import Feed

KINDS = ("passwords", "readers", "lock", "connections")
SLOWEST_RATIO = 2
QUIET_SECONDS = 3
LARGE_FILE = "/static/drf_spectacular_sidecar/swagger-ui-dist/swagger-ui-bundle.js"


class Pressure:
    def __init__(self, served, crowd):
        self.served, self.crowd, self.url = served, crowd, served.urls[0]
        self.players = [crowd.cast[f"player{n}"] for n in range(1, 9)]
        self.report, self.breaches = {}, []
        self.threads = ThreadPoolExecutor(50)

    def run(self, kinds):
        for player in self.players if kinds else ():
            self.crowd.deposit(player, FUNDS)
        for kind in kinds:
            getattr(self, kind)()
        self.threads.shutdown()
        return self

    def passwords(self):
        def ask(number):
            guess = {"username": f"nobody{number}", "password": "a guess"}
            return self.crowd.wire.http.post(f"{self.url}/api/v1/tokens/", json=guess, timeout=60)

        with self._pace("50 passwords at once") as play_while:
            asked = [self.threads.submit(ask, number) for number in range(50)]
            play_while(lambda: not all(each.done() for each in asked))
        answers = [each.result() for each in asked]
        self.report["Those 50 got"] = dict(Counter(answer.status_code for answer in answers))
        if not all(a.status_code == 401 or "Retry-After" in a.headers for a in answers):
            self.breaches.append("a password was turned away with no Retry-After")

    def readers(self):
        head = f"GET {LARGE_FILE} HTTP/1.1\r\nHost: 127.0.0.1\r\nX-Forwarded-Proto: https\r\n\r\n"
        with self._pace("8 stalled readers") as play_while, ExitStack() as stack:
            for _ in range(8):
                reader = stack.enter_context(socket.socket())
                reader.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1024)
                reader.connect(("127.0.0.1", httpx.URL(self.url).port))
                reader.sendall(head.encode() * 4)
            play_while(_for(QUIET_SECONDS))

    def lock(self):
        database = self.served.parts["postgres"].process.url("house")
        with (
            self._pace("A locked table") as play_while,
            self._raising("its table was locked") as (table, start),
            psycopg.connect(database) as holder,
        ):
            holder.execute("SELECT 1 FROM games_table WHERE id = %s FOR UPDATE", [table])
            start()
            play_while(_for(3 * TURN_SECONDS))

    def connections(self):
        """All but the heartbeats lose their connections, and can make no more."""
        sql = self.served.parts["postgres"].process.sql
        with self._raising("no connection could be had") as (_, start):
            sql("ALTER DATABASE house ALLOW_CONNECTIONS false")
            sql(
                "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity"
                " WHERE datname = 'house' AND query NOT LIKE '%games_heartbeat%'"
            )
            start()
            time.sleep(2 * TURN_SECONDS)
            sql("ALTER DATABASE house ALLOW_CONNECTIONS true")

    @contextmanager
    def _table(self, players, seconds):
        settings = {"name": "Pressed", "game": "asian-stud", "pace": "dealer"}
        settings |= {"bet_seconds": 600, "decide_seconds": seconds}
        table = self.crowd.as_dealer("tables/", settings)["id"]
        self.crowd.as_dealer(f"tables/{table}/actions/open/")
        for player in players:
            self._post(player, f"tables/{table}/sit/", {"amount": 1_000_000}, uuid4().hex)
        yield table
        self.crowd.as_dealer(f"tables/{table}/actions/close/")

    def _post(self, player, *request):
        return self.crowd.wire.ask(player["token"], "POST", *request).json()

    @contextmanager
    def _raising(self, trouble):
        """Seven players who have anted. Once started, each sends a raise until it is answered."""
        seven, raising = self.players[1:], []
        with self._table(seven, TURN_SECONDS) as table:
            dealt = self.crowd.as_dealer(f"tables/{table}/actions/deal/")["round"]["id"]

            def move(place, prompt, **move):
                feed = Feed(self.crowd.wire, seven[place]["token"], table)
                body = {"round": dealt, "prompt": prompt + place} | move
                return self.crowd.move(seven[place], feed, body)

            def start():
                raising.extend(self.threads.submit(move, n, 8, action="raise") for n in range(7))

            for place in range(7):
                move(place, 1, action="ante", amount=500)
            yield table, start
            if lost := sum(each.result().version is None for each in raising):
                self.breaches.append(f"{lost} players lost their turn because {trouble}")

    @contextmanager
    def _pace(self, trouble):
        with self._table(self.players[:1], 600) as table:
            times = []
            usual = statistics.median(self._play(table, _for(QUIET_SECONDS)))
            yield lambda going_on: times.extend(self._play(table, going_on))
        pressed = statistics.median(times)
        self.report[trouble] = (
            f"{len(times)} other moves: median {1000 * pressed:.1f} ms against"
            f" {1000 * usual:.1f} ms, slowest {1000 * max(times):.0f} ms"
        )
        if pressed > SLOWEST_RATIO * usual or max(times) > 1:
            self.breaches.append(f"{trouble} held up another table: {self.report[trouble]}")

    def _play(self, table, going_on):
        """The time of each move, all of them sent to the first web process."""
        player = self.players[0]
        while going_on():
            dealt = self.crowd.as_dealer(f"tables/{table}/actions/deal/")["round"]["id"]
            for move in (
                {"prompt": 1, "action": "ante", "amount": 500},
                {"prompt": 2, "action": "raise"},
            ):
                body, sent_at = {"round": dealt} | move, time.time()
                request = player["token"], "POST", f"tables/{table}/moves/", body
                answer = self.crowd.wire.once(self.url, *request) or self.crowd.wire.ask(*request)
                took = time.time() - sent_at
                version = answer.json()["version"]
                self.crowd.moves.append(
                    Move(player["id"], table, body, sent_at, sent_at + took, version)
                )
                yield took
                time.sleep(0.02)  # Within one user's rate limit.


def _for(seconds):
    end = time.time() + seconds
    return lambda: time.time() < end

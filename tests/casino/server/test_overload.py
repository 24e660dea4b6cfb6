"""Every request that is turned away is counted in the log."""

import asyncio
from unittest.mock import AsyncMock

from casino.server import lanes
from casino.server.socket_requests import SocketRequests
from casino.server.threads import ThreadedDjango
from games.tables.live.credentials import Credential
from games.tables.live.sockets import SocketRequest
from games.tables.live.viewers import Viewer
from ledger.web.access import Work
from ledger.web.operations import ForOperatorsLane

from .test_lanes import run


async def status_of(server, line):
    async def receive():
        return {"type": "http.request"}

    async def send(message):
        sent.append(message)

    sent, (method, path) = [], line.split()
    await server({"method": method, "path": path, "headers": []}, receive, send)
    return sent[0]["status"]


def test_each_cause_is_logged_at_once_and_a_flood_is_counted(monkeypatch, caplog):
    monkeypatch.setattr(lanes, "LOG_SECONDS", 0.01)
    monkeypatch.setattr(lanes, "SEATING_SECONDS", 0.01)

    async def test(*_):
        server = ThreadedDjango()
        server._respond = lambda *_: ForOperatorsLane(7)
        server.lanes._apart[Work.REPORT] = lanes.Lane("reports", 1, queue=-1)
        server.lanes._operators[7] = lanes.Lane("operator-7", 1, queue=-1)
        server.lanes.capacity.admits = lambda _: False
        server.lanes.tables._held_up.add(2)
        # None of these yields to the loop, so no timer can fire among them.
        assert {await status_of(server, "GET /api/v1/schema/") for _ in range(500)} == {503}
        viewer, sockets = (
            Viewer(2, Credential(1, "", False)),
            SocketRequests(server.lanes, server.attempts),
        )
        sockets._groups.apply = AsyncMock(return_value=None)
        move = SocketRequest.read(viewer, b'{"type":"move","round":1,"prompt":1,"action":"fold"}')
        assert (await sockets.serve(move))["status"] == 503
        assert len(caplog.messages) == 2
        for line in ("POST /api/v1/tables/1/sit/", "GET /api/v1/me/"):
            assert await status_of(server, line) == 503
        while server.lanes.overload._unlogged:
            await asyncio.sleep(0.01)

    run(test)
    assert sorted(caplog.messages) == [
        "overloaded: an earlier request at the same table is held up; requests refused: 1",
        "overloaded: moves are slow, so no new player is seated; requests refused: 1",
        "overloaded: the queue of the operator-7 threads is full; requests refused: 1",
        "overloaded: the queue of the reports threads is full; requests refused: 1",
        "overloaded: the queue of the reports threads is full; requests refused: 499",
    ]

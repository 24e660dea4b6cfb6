"""Every request that is turned away is counted in the log."""

import asyncio
from types import SimpleNamespace

from casino.server import lanes, threads
from casino.server.threads import ThreadedDjango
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

    async def test(*_):
        server = ThreadedDjango()
        server._respond = lambda *_: ForOperatorsLane(7)
        server.lanes.reports = lanes.Lane("reports", 1, queue=-1)
        server.lanes._operators[7] = lanes.Lane("operator-7", 1, queue=-1)
        server.lanes.capacity.admits = lambda _: False
        server.lanes.tables._held_up.add(2)
        # None of these yields to the loop, so no timer can fire among them.
        assert {await status_of(server, "GET /api/v1/schema/") for _ in range(500)} == {503}
        viewer = SimpleNamespace(language="en", table_id=2)
        move = SimpleNamespace(path="/api/v1/tables/2/moves/", viewer=viewer)
        assert (await threads.serve_socket_request(server.lanes, server.attempts, move))[
            "status"
        ] == 503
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

"""The web process, over real connections."""

import asyncio
import json
import socket
import threading
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
from django.test import Client
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

from casino import threads
from ledger import tokens
from tests.support import servers
from tests.support.cast import Scene, deposit, user


@pytest.fixture
def house(postgres, house_env, tmp_path):
    with servers.Web(house_env(postgres, CASINO_THREADS=1), tmp_path / "log") as web:
        yield web


@pytest.fixture
def player(house):
    headers = {"Authorization": f"Bearer {tokens.issue(user('player1'), 'test')[1]}"}
    with httpx.Client(
        base_url=f"{house.url}/api/v1/", headers=headers, trust_env=False, timeout=30
    ) as client:
        yield client


def test_a_body_may_come_in_chunks_up_to_the_limit(player):
    def sit(spaces):
        headers = {"Content-Type": "application/json", "Idempotency-Key": "once"}
        chunks = iter([b'{"amount":', b" " * spaces, b"10000}"])
        return player.post(f"tables/{scene.id}/sit/", content=chunks, headers=headers)

    scene = Scene()
    assert sit(70_000).json()["error"]["code"] == "too_large"
    assert scene.stacks() == {}
    assert sit(60_000).json()["you"]["seat"] == 1


def test_a_sender_who_stalls_or_goes_away_holds_no_thread(house, player):
    head = b"POST /api/v1/tables/ HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9\r\n\r\n{"
    with socket.create_connection(("127.0.0.1", house.port)) as stalled:
        stalled.sendall(head)
        assert player.get("me/").status_code == 200
    assert player.get("me/").status_code == 200
    assert "ERROR" not in house.output()


def test_a_download_is_streamed_whole_and_cookies_are_set(house, player):
    for amount in range(1, 301):
        deposit("player1", amount)
    download = player.get("me/statement.csv")
    assert download.headers["Transfer-Encoding"] == "chunked"
    assert download.text.count(",deposit,") == 301
    assert download.text.endswith(",closing balance,,1451.50,,,\r\n")
    assert "csrftoken" in player.get(f"{house.url}/sign-in/").cookies


def test_a_query_that_is_not_utf8_is_refused_by_name(player):
    answer = player.get("tables/?status=%ff")
    assert (answer.status_code, "status" in json.dumps(answer.json())) == (400, True)


def test_a_kept_connection_that_the_database_dropped_costs_no_request(player, postgres_server):
    assert player.get("me/").status_code == 200
    postgres_server.sql(
        "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity"
        " WHERE application_name = 'feltbook'"
    )
    assert player.get("me/").status_code == 200


def test_a_socket_is_told_to_try_later_while_the_database_is_away(
    house, player, postgres, postgres_server
):
    address = f"ws://127.0.0.1:{house.port}/api/v1/tables/{Scene().id}/socket/"
    name = postgres.rpartition("/")[2]
    postgres_server.sql(f"ALTER DATABASE {name} ALLOW_CONNECTIONS false")
    headers = {"Authorization": player.headers["Authorization"]}
    with (
        connect(address, additional_headers=headers, proxy=None) as watching,
        pytest.raises(ConnectionClosed) as closed,
    ):
        watching.recv(30)
    assert closed.value.rcvd.code == 1013


@pytest.mark.parametrize("key", ['"abcdefgh\\000"', "unknown0key"])
def test_a_cookie_that_names_no_session_signs_nobody_in(postgres, key):
    assert Client(headers={"Cookie": f"sessionid={key}"}).get("/api/v1/me/").status_code == 401


@pytest.mark.parametrize(
    ("longest_wait", "order"), [(60, ["/slow/", "/moves/", "/proof/"]), (0, ["/slow/", "/proof/"])]
)
def test_a_proof_gives_way_to_moves_but_not_for_ever(monkeypatch, longest_wait, order):
    monkeypatch.setattr(threads, "LONGEST_WAIT_SECONDS", longest_wait)
    server, served, release = threads.ThreadedDjango(), [], threading.Event()

    def respond(scope, *_):
        served.append(scope["path"])
        if scope["path"] == "/slow/":
            release.wait(30)
        return []

    async def receive():
        return {"type": "http.request"}

    async def ask():
        slow, proof = (
            asyncio.create_task(server({"path": path}, receive, None))
            for path in ("/slow/", "/proof/")
        )
        await asyncio.sleep(0)
        await (server({"path": "/moves/"}, receive, None) if longest_wait else proof)
        release.set()
        await asyncio.gather(slow, proof)

    server._respond = respond
    with ThreadPoolExecutor(1) as apart:  # Playwright may have a loop on this thread.
        apart.submit(asyncio.run, ask()).result()
    assert served == order

import asyncio
import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import httpx
import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from games.floor.table.view import current_views
from games.live import credentials
from games.live.hub import Hub, Viewer
from ledger.models import User
from ledger.people import tokens
from tests.support import servers
from tests.support.cast import Scene, user


@pytest.fixture
def house(sqlite, house_env, tmp_path):
    with servers.Web(house_env(sqlite, CASINO_SOCKETS_PER_USER=2), tmp_path / "log") as web:
        yield web


def bearer(name):
    return {"Authorization": f"Bearer {tokens.issue(user(name), 'test')[1]}"}


def cookie(client):
    return {"Cookie": f"sessionid={client.cookies['sessionid'].value}"}


def watch(house, table_id, headers, origin=None, query=""):
    address = f"ws://127.0.0.1:{house.port}/api/v1/tables/{table_id}/socket/{query}"
    return connect(address, additional_headers=headers, origin=origin, proxy=None)


def frames(socket, kind):
    return (
        frame
        for text in iter(lambda: socket.recv(30), None)
        if (frame := json.loads(text))["type"] == kind
    )


def close_code(socket):
    with pytest.raises(ConnectionClosed) as closed:
        list(frames(socket, "none"))
    return closed.value.rcvd.code


def test_each_viewer_is_pushed_their_own_view_and_told_of_a_push_that_was_lost(house):
    scene, names = Scene("as-nas", ["player1", "player2"]), ("player1", "player2", "manager")
    with ExitStack() as stack:
        views = {
            n: frames(stack.enter_context(watch(house, scene.id, bearer(n))), "view") for n in names
        }
        assert all(next(view)["table"]["round"] is None for view in views.values())
        deal = f"{house.url}/api/v1/tables/{scene.id}/actions/deal/"
        httpx.post(deal, headers=bearer("dealer"), trust_env=False).raise_for_status()
        for name, view in views.items():
            assert next(view)["table"] | {"now": None} == scene.view(name) | {"now": None}
        with watch(house, scene.id, bearer("player3")) as socket:
            version = scene.act("pause")["version"]  # In this process, whose pushes go nowhere.
            assert any(frame["version"] == version for frame in frames(socket, "version"))


def test_a_tick_is_spared_a_socket_that_has_just_had_the_newest_view(sqlite):
    scene, hub = Scene(), Hub()
    headers = {"authorization": bearer("player1")["Authorization"]}
    viewer = Viewer(scene.id, credentials.identify(headers))

    def after_a_tick():
        with ThreadPoolExecutor(1) as apart:  # Playwright may have a loop on this thread.
            apart.submit(asyncio.run, hub._tick()).result()
        waiting = viewer.waiting
        return [json.loads(waiting.get_nowait())["type"] for _ in range(waiting.qsize())]

    hub.join(viewer)
    hub.deliver(current_views(scene.id).push)
    assert after_a_tick() == ["view"]
    assert after_a_tick() == ["version"]
    hub.deliver(scene.sit("player1").push)
    scene.sit("player2")  # This push is lost.
    assert after_a_tick() == ["view", "version"]
    hub.part(viewer)


def test_a_socket_needs_a_credential_our_own_origin_and_a_table_and_there_is_a_limit(
    house, signed_in
):
    scene, session = Scene(), cookie(signed_in("player1"))
    for headers, origin in [
        ({}, house.url),
        ({"Authorization": "Bearer wrong"}, None),
        (session, None),
        (session, "http://elsewhere.example"),
    ]:
        with pytest.raises(InvalidStatus, match="403"):
            watch(house, scene.id, headers, origin).close()
    with watch(house, 999, bearer("player2")) as socket:
        assert close_code(socket) == 4404
    with (
        watch(house, scene.id, session, house.url),
        watch(house, scene.id, session, house.url) as second,
    ):
        assert next(frames(second, "view"))["table"]["id"] == scene.id
        with watch(house, scene.id, session, house.url) as third:
            assert close_code(third) == 4429


def test_signing_out_revoking_a_token_or_disabling_an_account_closes_its_sockets(house, signed_in):
    scene, browser = Scene(), signed_in("player1")
    held = [cookie(browser), bearer("player2"), bearer("dealer"), bearer("player3")]
    with ExitStack() as stack:
        *ending, staying = [stack.enter_context(watch(house, scene.id, c, house.url)) for c in held]
        browser.post("/sign-out/")
        tokens.revoke_all(user("player2"))
        User.objects.filter(username="dealer").update(is_active=False)
        assert [close_code(socket) for socket in ending] == [4401] * 3
        assert staying.ping().wait(30)

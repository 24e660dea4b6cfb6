import re

import httpx
import pytest

from games.demo.house import PASSWORD

from ..support import servers


@pytest.mark.slow
def test_the_demo_plays_on_from_where_it_was_killed(tmp_path):
    (cwd := tmp_path / "elsewhere").mkdir()
    env = servers.environment(tmp_path)
    demo = servers.Web(env, tmp_path / "log", (*servers.MANAGE, "demo"), cwd=cwd)
    with demo, httpx.Client(base_url=f"{demo.url}/api/v1/", trust_env=False, timeout=30) as http:

        def call(token, path, body=None):
            headers = {"Idempotency-Key": "once", "Connection": "close"}
            headers |= {"Authorization": f"Bearer {token}"} if token else {}
            answer = http.request(
                "GET" if body is None else "POST", path, json=body, headers=headers
            )
            assert answer.is_success, answer.text
            return answer.json()

        dealer, player = (
            call(None, "tokens/", {"username": name, "password": PASSWORD})["token"]
            for name in ("dealer", "player1")
        )
        # One seat, so that no practice player joins.
        settings = {"name": "Own", "game": "asian-stud", "capacity": 1, "gap_seconds": 0}
        settings |= {"bet_seconds": 600, "decide_seconds": 600}
        table = f"tables/{call(dealer, 'tables/', settings)['id']}/"
        call(dealer, f"{table}actions/open/", {})
        call(player, f"{table}sit/", {"amount": 10_000})

        def next_move():
            view = servers.wait_for(lambda: (v := call(player, table))["you"]["prompt"] and v)
            offer = view["you"]["prompt"]["offers"][1]
            move = {"round": view["round"]["id"], "prompt": view["you"]["prompt"]["id"]}
            amount = {"amount": offer["amount"]["min"]} if "amount" in offer else {}
            return move | {"action": offer["action"]} | amount

        ante = next_move()
        before = call(player, f"{table}moves/", ante)
        demo.stop()
        demo.start()

        after = call(player, f"{table}moves/", ante)
        assert len(after["you"]["cards"]) == 5
        assert (after["you"], after["seats"]) == (before["you"], before["seats"])
        assert call(player, f"{table}moves/", next_move())["round"]["status"] == "finished"
        assert next_move()["round"] > ante["round"], "the clock deals again"

        site = re.search(r'"(\S+)">the sample operator', http.get(f"{demo.url}/sign-in/").text)[1]
        http.post(site, data={"name": "Guest", "password": "any"})
        assert "Choose a table" in http.get(f"{site}go", follow_redirects=True).text

    assert servers.casino("verify_ledger", env=env).stdout.startswith("The books are sound")
    assert list(cwd.iterdir()) == [], "nothing is written outside the data directory"

import threading
from concurrent.futures import ThreadPoolExecutor

import httpx

from casino.server.lanes import WALLET_THREADS
from ledger.users import sessions
from tests.support import servers
from tests.support.cast import Scene, key, user
from tests.support.wallets import FUNDS


def test_a_wallet_that_hangs_holds_up_no_table_no_page_and_no_other_operator(
    acme, partner, postgres, house_env, tmp_path
):
    """Its calls are still unanswered when all the rest is done, so nothing waited for them."""
    rival, scene, answer = partner("Rival"), Scene(players=["player1"]), threading.Event()
    crowd = [acme.launch(f"u-{n}", "Ada") for n in range(WALLET_THREADS + 2)]
    for guest in crowd[:6]:
        guest.sit(other := Scene())
        guest.leave(other)
    rex, own = rival.launch(nickname="Rex"), sessions.issue_token(user("player1"), "test")[1]
    scene.act("deal")
    acme.wallet.trick = lambda call, apply: answer.wait(30) and apply()
    # Only so that a slow machine cannot run the wallet's five seconds out.
    patient = "import ledger.operators.wallet as w, ledger.operators.delivery as d, casino.cli as c"
    script = f"import django; django.setup(); {patient}; w.SECONDS = 60; d.ABANDONED_AFTER *= 9"
    env = house_env(postgres, DJANGO_SETTINGS_MODULE="casino.settings")
    command = [servers.MANAGE[0], "-c", f"{script}; c.main()", "serve"]
    with (
        servers.Web(env, tmp_path / "log", command, cwd=servers.ROOT) as web,
        httpx.Client(base_url=f"{web.url}/api/v1/", trust_env=False, timeout=60) as http,
        ThreadPoolExecutor(len(crowd)) as threads,
    ):

        def post(token, what, body):
            headers = {"Authorization": f"Bearer {token}", "Idempotency-Key": key()}
            return http.post(f"tables/{scene.id}/{what}/", json=body, headers=headers).status_code

        sits = [threads.submit(post, guest.token, "sit", {"amount": 10_000}) for guest in crowd]
        servers.wait_for(lambda: len(acme.wallet.calls("debit")) == 6 + WALLET_THREADS)
        servers.wait_for(lambda: len(acme.wallet.calls("credit")) >= 2)
        assert post(own, "moves", scene.asked("player1") | {"action": "pass"}) == 200
        assert post(rex.token, "sit", {"amount": 10_000}) == post(rex.token, "leave", {}) == 200
        servers.wait_for(lambda: rex.funds == FUNDS, "the rival's credit")
        assert http.get("me/", headers={"Authorization": f"Bearer {rex.token}"}).json()["balance"]
        assert not any(sit.done() for sit in sits)
        answer.set()
        statuses = [sit.result() for sit in sits]
        assert (statuses.count(200), set(statuses)) == (len(scene.stacks()) - 1, {200, 409})
    assert "ERROR" not in web.output()

"""Buy-ins and cash-outs across a real socket, with every way in which they can be cut short."""

import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.db import OperationalError, connection

from games.models import VoidRequest
from games.restores.finishing import finish_restore
from games.tables.engine import waiting
from games.tables.players import seats, top_ups
from games.tables.staff import voids
from ledger import books
from ledger.cage.corrections import adjustments
from ledger.controls import approvals, holds, policy
from ledger.core.refusals import Refusal
from ledger.models import Adjustment, Alert, Transfer, WalletCall
from ledger.operators import delivery, setup, wallet
from tests.support import cast
from tests.support.cast import Scene, key, user
from tests.support.operators import outcome
from tests.support.wallets import FUNDS, dripping, refusal

UNAVAILABLE = (503, "wallet_unavailable")


def in_a_thread(work):
    def run(*args):
        try:
            return work(*args)
        finally:
            connection.close()

    return run


def during_the_debit(operator, happening):
    """The wallet takes the money, and this happens before the house hears so."""

    def trick(call, apply):
        answer, operator.wallet.trick = apply(), None
        in_a_thread(happening)()
        return answer

    operator.wallet.trick = trick


def test_a_buy_in_a_top_up_and_a_cash_out_each_go_through_the_operators_account(acme):
    ada, scene = acme.launch(), Scene()
    assert ada.ask(f"GET tables/{scene.id}/buy-in/").json()["wallet"] == FUNDS
    assert ada.sit(scene, key="k").json()["you"]["seat"] == 1
    assert ada.sit(scene, key="k").status_code == ada.top_up(scene).status_code == 200
    assert outcome(ada.sit(scene, 9000, key="k")) == (409, "key_reused")
    assert ada.ask("GET me/").json()["balance"] == ada.funds == FUNDS - 11_000
    first = acme.wallet.calls("debit")[0]
    about = {"player": "u-1", "currency": "USD", "amount": 10_000, "table": scene.id}
    assert first == {"type": "debit", "id": first["id"], **about}
    ada.leave(scene)
    assert ada.ask("GET me/wallet/").json()["on_its_way"] == 11_000
    delivery.send_due(acme.id)
    assert ada.funds == FUNDS
    kinds = Transfer.objects.filter(player=user("Ada")).order_by("pk").values_list("kind")
    assert " ".join(kind for (kind,) in kinds) == "debit buy_in debit buy_in cash_out credit"


def whereabouts(guest, scene):
    told = guest.ask(f"GET tables/{scene.id}/leave/").json()
    return {name: told[name] for name in ("on_its_way", "held", "taken") if told[name]}


def test_a_cash_out_is_on_its_way_or_held_until_the_wallet_takes_it(acme):
    ada, scene = acme.launch(), Scene()
    ada.sit(scene)
    ada.leave(scene)
    assert whereabouts(ada, scene) == {"on_its_way": 10_000}
    acme.catch_up()
    assert whereabouts(ada, scene) == {}
    ada.sit(scene, 9000)
    ada.leave(scene)
    holds.place(user("supervisor"), user("Ada"), "A review")
    assert whereabouts(ada, scene) == {"held": 9000}
    holds.lift(user("supervisor"), user("Ada"), "Cleared")


def test_a_purchase_is_waiting_while_its_debit_is(acme):
    ada, scene, told = acme.launch(), Scene(), []
    line = f"GET tables/{scene.id}/purchase/?key=k"
    during_the_debit(acme, lambda: told.append(ada.ask(line).json()["status"]))
    ada.sit(scene, key="k")
    assert [*told, ada.ask(line).json()["status"]] == ["waiting", "bought"]


def due_a_top_up(acme):
    ada, scene = acme.launch(), Scene("as-nas", max_buy_in=12_000)
    ada.sit(scene)
    ada.ask(f"POST tables/{scene.id}/options/", {"auto_top_up": 12_000})
    assert top_ups.operators_due() == [acme.id]
    return ada, scene


def test_an_automatic_top_up_calls_the_wallet_once_and_with_the_table_unlocked(acme):
    ada, scene = due_a_top_up(acme)
    during_the_debit(acme, lambda: (scene.sit("player1"), top_ups.buy_due(acme.id)))
    top_ups.buy_due(acme.id)
    assert (scene.stacks(), ada.funds) == ({"Ada": 12_000, "player1": 10_000}, FUNDS - 12_000)
    assert [call["amount"] for call in acme.wallet.calls("debit")] == [10_000, 2000]


def test_an_automatic_top_up_that_is_turned_off_during_its_debit_is_rolled_back(acme):
    ada, scene = due_a_top_up(acme)
    during_the_debit(acme, lambda: seats.set_options(scene.id, user("Ada"), auto_top_up=0))
    top_ups.buy_due(acme.id)
    delivery.send_due(acme.id)
    assert (scene.stacks(), ada.funds) == ({"Ada": 10_000}, FUNDS - 10_000)
    assert scene.view("Ada")["you"]["top_up_notice"] is None


def test_the_player_is_told_when_their_wallet_fails_an_automatic_top_up(acme):
    _, scene = due_a_top_up(acme)
    acme.wallet.trick = lambda call, apply: (500, {})
    top_ups.buy_due(acme.id)
    assert scene.view("Ada")["you"]["top_up_notice"]["code"] == "wallet_unavailable"


def test_a_refused_debit_is_told_as_the_house_would_tell_it_and_frees_its_key(acme):
    ada, scene = acme.launch(), Scene()
    acme.wallet.balances["u-1"] = 9000
    assert outcome(ada.sit(scene, key="k")) == (409, "insufficient_funds")
    acme.wallet.trick = lambda *_: refusal(402, "limit_reached")
    assert outcome(ada.sit(scene, key="k")) == (409, "limit_reached")
    acme.wallet.trick = lambda *_: refusal(403, "player_barred")
    assert outcome(ada.sit(scene, key="k")) == (403, "player_barred")
    acme.wallet.trick = None
    assert outcome(ada.sit(scene, 1)) == (400, "bad_buy_in")
    assert ada.sit(scene, 9000, key="k").status_code == 200
    assert len(acme.wallet.heard) == 4


def test_any_other_answer_is_unknown_and_is_rolled_back(acme, monkeypatch):
    monkeypatch.setattr(wallet, "SECONDS", 1)
    ada, scene = acme.launch(), Scene()
    bodies = b"<html>", b"[]", b'{"balance": "1"}', b'{"balance": true}', b"[" * 9000, b"\xff"
    answers = [(200, body) for body in (*bodies, b'{"balance": 1}' + b" " * 20_000, dripping(3))]
    answers += [(status, b'{"balance": 1}') for status in (201, 307, 402, 500)]
    answers += [None, refusal(403, "forbidden"), refusal(400, "insufficient_funds")]
    for answer in answers:
        acme.wallet.trick = lambda call, apply, answer=answer: apply() and answer
        assert outcome(ada.sit(scene)) == UNAVAILABLE, answer
    assert len(acme.wallet.heard) == len(answers)
    acme.wallet.trick = None
    delivery.send_due(acme.id)
    assert (ada.funds, scene.stacks()) == (FUNDS, {})


def test_a_key_gets_a_second_debit_only_once_the_first_is_undone(acme):
    ada, scene = acme.launch(), Scene()
    acme.wallet.trick = lambda call, apply: call["type"] == "debit" and apply() and None
    assert [outcome(ada.sit(scene, key="k")) for _ in range(3)] == [UNAVAILABLE] * 3
    assert len(acme.wallet.calls("debit")) == 1
    assert outcome(ada.ask(f"GET tables/{scene.id}/buy-in/")) == UNAVAILABLE
    assert ada.ask("GET me/").json()["balance"] is None
    acme.wallet.trick = None
    assert ada.sit(scene, key="k").status_code == 200
    assert ada.funds == FUNDS - 10_000


@pytest.mark.parametrize("second", ["accepted", "unknown", "another key"])
def test_two_sits_at_once_leave_one_debit_standing_at_most(acme, second):
    ada, scene, both = acme.launch(), Scene(), threading.Barrier(2, timeout=30)

    def trick(call, apply):
        fails = both.wait() and second == "unknown"
        return (500, b"") if fails else apply()

    acme.wallet.trick = trick
    with ThreadPoolExecutor(2) as threads:
        keys = ["k", "l" if second == "another key" else "k"]
        answers = list(threads.map(in_a_thread(lambda k: outcome(ada.sit(scene, key=k))), keys))
    acme.wallet.trick = None
    acme.catch_up()
    seated = (200, None)
    allowed = {
        "accepted": [[seated] * 2],
        "unknown": [[seated] * 2, [UNAVAILABLE] * 2],
        "another key": [[seated, (409, "already_seated")]],
    }
    assert sorted(answers) in allowed[second]
    assert FUNDS - ada.funds == sum(scene.stacks().values()) == 10_000 * (seated in answers)


@pytest.mark.parametrize("overtakes", [True, False])
def test_a_debit_that_a_worker_has_rolled_back_is_never_played(acme, overtakes):
    ada, scene = acme.launch(), Scene()

    def trick(call, apply):
        acme.wallet.trick = None
        overtakes or apply()
        in_a_thread(acme.catch_up)()
        return apply()

    acme.wallet.trick = trick
    assert outcome(ada.sit(scene)) == UNAVAILABLE
    assert [call["type"] for call in acme.wallet.heard] == ["debit", "rollback"]
    assert (ada.funds, scene.stacks()) == (FUNDS, {})


MISHAPS = {
    "table_closed": lambda acme, scene: scene.act("close"),
    "table_full": lambda acme, scene: [scene.sit(name) for name in cast.PLAYERS[:2]],
    "player_barred": lambda acme, scene: acme.bar(),
    "operator_off": lambda acme, scene: setup.switch(None, acme.row, False, "Unpaid"),
    "loss_limit": lambda acme, scene: user("Ada").limits.create(
        kind="loss", period="day", amount=1
    ),
}


@pytest.mark.parametrize("code", MISHAPS)
def test_a_debit_that_can_no_longer_be_seated_goes_back(acme, code):
    ada, scene = acme.launch(), Scene(capacity=2)
    during_the_debit(acme, lambda: MISHAPS[code](acme, scene))
    assert outcome(ada.sit(scene))[1] == code
    assert ada.funds == FUNDS - 10_000
    delivery.send_due(acme.id)
    assert ada.funds == FUNDS
    assert "Ada" not in scene.stacks()


def test_one_whose_seat_is_taken_while_they_pay_gets_another(acme):
    ada, scene = acme.launch(), Scene()
    during_the_debit(acme, lambda: scene.sit("player1", seat=3))
    assert ada.sit(scene, seat=3).json()["you"]["seat"] == 1
    during_the_debit(acme, lambda: scene.leave("Ada"))
    assert outcome(ada.top_up(scene)) == (409, "not_seated")
    acme.catch_up()
    assert ada.funds == FUNDS


def test_a_held_seat_waits_for_a_debit_that_began_in_time(acme, clock):
    ada, scene = acme.launch(), Scene("as-nas", ["player1", "player2"], capacity=2)
    ada.ask(f"POST tables/{scene.id}/wait/", {"waiting": True})
    seats.join_waiting_list(scene.id, user("player3"))
    scene.leave("player2")
    clock.pass_(waiting.RESERVATION.total_seconds() - 1)
    during_the_debit(acme, lambda: clock.pass_(4))
    view = ada.sit(scene).json()
    assert (view["you"]["seat"], view["waiting"]) == (2, [{"name": "player3", "until": None}])


@pytest.mark.parametrize("finisher", ["a repeat", "the worker", "a restore"])
def test_a_buy_in_that_dies_after_its_debit_is_finished_or_undone(acme, monkeypatch, finisher):
    def die(*_):
        raise OperationalError

    ada, scene = acme.launch(), Scene()
    with monkeypatch.context() as patch:
        patch.setattr(books, "post", die)
        assert outcome(ada.sit(scene, key="k")) == (503, "unavailable")
    delivery.send_due(acme.id)
    assert ada.funds == FUNDS - 10_000
    if finisher == "a repeat":
        assert ada.sit(scene, key="k").status_code == 200
    if finisher == "a restore":
        finish_restore("Test")
        assert WalletCall.objects.get(type="debit").status == "rolled_back"
        acme.reconcile()
    acme.catch_up()
    assert FUNDS - ada.funds == sum(scene.stacks().values()) == 10_000 * (finisher == "a repeat")


def test_a_credit_is_sent_with_back_off_until_it_is_accepted_and_alerts_when_old(
    acme, clock, monkeypatch
):
    ada, scene = acme.launch(), Scene()
    ada.sit(scene)
    ada.leave(scene)
    acme.wallet.trick = lambda *_: refusal(403, "player_barred")
    waits = []
    for _ in range(16):
        delivery.send_due(acme.id)
        waits.append((WalletCall.objects.pending().get().due_at - clock.now).seconds)
        clock.jump(waits[-1])
    assert waits[:7] == [1, 2, 4, 8, 16, 30, 30]
    delivery.raise_alerts(clock.now)
    assert "Acme" in Alert.objects.get(kind="wallet", resolved_at=None).message
    acme.wallet.trick = None
    with monkeypatch.context() as patch:  # The worker dies between the answer and the books.
        patch.setattr(books, "post", lambda *_: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            delivery.send_due(acme.id)
    clock.jump(delivery.LEASE.seconds)
    delivery.send_due(acme.id)
    delivery.raise_alerts(clock.now)
    assert (ada.funds, cast.wallet("Ada")) == (FUNDS, 0)
    assert not Alert.objects.filter(resolved_at=None)


def void_and_close(acme, ada, scene, clock):
    scene.act("deal")
    scene.move(
        "Ada", "ante", amount=scene.view("Ada")["you"]["prompt"]["offers"][1]["amount"]["min"]
    )
    approvals.decide(
        VoidRequest,
        user("supervisor"),
        voids.ask(user("dealer"), scene.round["id"], "Why").pk,
        True,
    )
    scene.act("close")


def restore(acme, ada, scene, clock):
    finish_restore("Test")
    assert Alert.objects.filter(kind="restore", message__contains="Acme").exists()
    acme.reconcile()


WAYS_OUT = {
    "a void": void_and_close,
    "a restore": restore,
    "self-exclusion": lambda _, ada, *__: ada.ask("POST me/break/", {"days": 200, "exclude": True}),
    "a bar": lambda acme, *_: acme.bar(),
    "signing out": lambda acme, *_: acme.ask("POST players/sign-out/", {"player": "u-1"}),
    "switching off": lambda acme, *_: setup.switch(None, acme.row, False, "Unpaid"),
}


@pytest.mark.parametrize("way", WAYS_OUT)
def test_every_way_off_a_table_pays_the_operator(acme, clock, way):
    ada, scene = acme.launch(), Scene()
    ada.sit(scene)
    WAYS_OUT[way](acme, ada, scene, clock)
    delivery.send_due(acme.id)
    assert (ada.funds, scene.stacks()) == (FUNDS, {})


def test_one_who_is_barred_plays_out_the_round_and_may_come_back_when_it_is_lifted(acme):
    ada, scene = acme.launch(), Scene("as-nas", ["player1"])
    ada.sit(scene)
    scene.act("deal")
    assert acme.bar().json()["standing"] == "player_barred"
    assert "Ada" in scene.stacks()
    scene.finish()
    assert "Ada" not in scene.stacks()
    assert outcome(ada.sit(Scene())) == (403, "player_barred")
    assert acme.ask("POST launches/", {"player": "u-1", "nickname": ""}).status_code == 403
    acme.bar(barred=False)
    assert ada.sit(Scene()).status_code == 200


def test_limits_and_the_return_rule_hold_before_any_debit(acme):
    ada, scene = acme.launch(), Scene("as-nas")
    ada.sit(scene)
    ada.leave(scene)
    least = scene.view()["buy_in"]["min"]
    acme.wallet.balances["u-1"] = 0
    for _ in ("while the cash-out is on its way", "and once it has arrived"):
        assert outcome(ada.sit(scene, least)) == (400, "bad_buy_in")
        acme.catch_up()
    acme.wallet.balances["u-1"] = least
    assert ada.sit(scene, least).status_code == 200
    limit = {"kind": "loss", "period": "day", "amount": least}
    assert ada.ask("PUT me/limits/", limit).json()[0]["used"] == least
    assert outcome(ada.top_up(scene)) == (409, "loss_limit")
    assert len(acme.wallet.calls("debit")) == 2
    assert outcome(ada.ask("PUT me/limits/", limit | {"kind": "deposit"}))[1] == "operators_player"


def test_an_adjustment_reaches_the_wallet_or_leaves_a_debt(acme, settings):
    ada, scene = acme.launch(), Scene()
    ada.sit(scene)
    round_id, before = scene.play()["id"], ada.funds

    def ask(amount):
        return adjustments.ask(user("cashier"), user("Ada"), amount, "Why", key(), round_id)

    given = ask(1000)
    acme.catch_up()
    taken, more = ask(-3000), ask(-3000)
    assert [each.status for each in (given, taken)] == ["posted", "pending"]
    assert (taken.decided_by, more.decided_by) == (user("cashier"), None)
    with pytest.raises(Refusal, match="was approved by cashier"):
        approvals.decide(Adjustment, user("supervisor"), taken.pk, False, "No")
    for _ in range(2):
        approvals.decide(Adjustment, user("supervisor"), more.pk, True)
    acme.wallet.trick = lambda call, apply: apply() and None
    delivery.send_due(acme.id)
    acme.wallet.trick = None
    acme.catch_up()
    assert ada.funds == before - 5000
    assert acme.wallet.calls("credit")[0]["round"] == round_id
    approvals.decide(Adjustment, user("supervisor"), (huge := ask(-FUNDS)).pk, True)
    acme.catch_up()
    statuses = Adjustment.objects.order_by("pk").values_list("status", flat=True)
    assert list(statuses)[:4] == ["posted"] * 3 + ["rejected"]
    assert user("Ada").debts.outstanding().get().amount == FUNDS
    assert Alert.objects.get(kind="uncollected").subject == f"adjustment:{huge.pk}"


def test_a_rotation_overlaps_for_the_token_and_the_secret(acme, clock):
    ada, old_token = acme.launch(), acme.token
    _, token, secret = setup.rotate(None, acme.row, timedelta(hours=1), "Yearly")
    for pair in ((old_token, acme.wallet.secret), (token, secret)):
        acme.token, acme.wallet.secret = pair
        assert acme.get("players", player="u-1")
        assert ada.ask("GET me/").json()["balance"] == FUNDS
    clock.jump(3601)
    assert (setup.holder(old_token), setup.holder(token)) == (None, acme.row)
    assert [key.secret for key in setup.live_keys()] == [secret]


def test_a_hold_keeps_a_credit_here_until_it_is_lifted_and_raises_no_alert(acme, clock):
    ada, scene = acme.launch(), Scene()
    ada.sit(scene, 10_000)
    player = WalletCall.objects.get().player
    holds.place(user("supervisor"), player, "Collusion")
    ada.ask(f"POST tables/{scene.id}/leave/")
    assert outcome(ada.sit(scene, 10_000)) == (403, "funds_held")
    clock.jump(600)
    delivery.send_due(acme.id)
    delivery.raise_alerts(clock.now)
    assert delivery.operators_due(clock.now) == []
    assert [call.type for call in WalletCall.objects.pending()] == ["credit"]
    holds.lift(user("supervisor"), player, "Cleared")
    delivery.raise_alerts(clock.now)
    delivery.send_due(acme.id)
    assert not WalletCall.objects.pending()
    assert not Alert.objects.exists()


def test_where_a_suspended_players_withdrawal_would_wait_so_does_their_credit(acme, api):
    policy.change(None, {"suspended_withdrawals_wait": True}, "A test")
    acme.launch().sit(scene := Scene(), 10_000)
    player = WalletCall.objects.get().player
    for pk in (player.pk, user("player1").pk):
        api("supervisor", f"PUT players/{pk}/suspension/", {"suspended": True, "reason": "A cheat"})
    delivery.send_due(acme.id)
    assert scene.stacks() == {}
    assert [call.type for call in WalletCall.objects.pending()] == ["credit"]
    assert [hold.player for hold in holds.standing()] == [player]
    holds.lift(user("supervisor"), player, "Paid all the same")
    delivery.send_due(acme.id)

"""The house's policy, withdrawals that wait, holds and cash alerts."""

from datetime import timedelta
from functools import partial
from io import StringIO

import pytest
from django.core.management import call_command
from django.utils import timezone

from games.audit.pack.check import check_pack
from games.audit.pack.reader import Pack
from games.audit.seals import verify_house
from games.tables.players import seats
from ledger.books import accounts
from ledger.cage.corrections import adjustments
from ledger.cage.drawers import shifts
from ledger.cage.payments import cashier, withdrawals
from ledger.controls import holds, persons, policy
from ledger.core.refusals import Refusal
from ledger.models import Alert, Entry, LogLine, Shift, Transfer, User, Withdrawal
from ledger.users import users
from ledger.users.staff import create_staff
from tests.games.audit.conftest import export  # noqa: F401
from tests.games.tables.engine.test_races import race
from tests.support.cast import (
    FUNDS,
    PASSWORD,
    PLAYERS,
    Scene,
    key,
    new_player,
    reset_password,
    user,
    wallet,
)
from tests.support.pages import agree, send, words

from .test_shifts import code


def choose(**controls):
    policy.change(None, controls, "A test")


def withdraw(name, amount, by="cashier", **how):
    return cashier.withdraw(user(by), user(name), amount, key(), **how)


def causes(outcome):
    return outcome.causes if isinstance(outcome, Withdrawal) else []


def alerts():
    return list(Alert.objects.filter(kind="cash").order_by("pk").values_list("message", flat=True))


def test_a_control_that_is_off_delays_nothing_and_only_a_manager_changes_it(sqlite, api, signed_in):
    assert not any(policy.values().values())
    new_player("whale", 100_000_000)
    holds.suspend(user("supervisor"), user("whale"), "A cheat")
    assert isinstance(withdraw("whale", 100_000_000), Entry)
    assert not alerts()

    change = {"minimum_age": 21, "cash_alert_above": 5, "reason": "The licence"}
    assert api("supervisor", "PATCH policy/", change).status_code == 403
    assert api("manager", "PATCH policy/", change | {"minimum_age": 0}).status_code == 400
    assert api("manager", "PATCH policy/", change).json()["minimum_age"] == 21
    assert "Minimum age: 21" in words(signed_in("auditor").get("/admin/log/"))
    assert "A manager can change these" in words(signed_in("supervisor").get("/admin/policy/"))
    page = send(signed_in("manager").get("/admin/policy/"), "main", minimum_age="", reason="Off")
    assert (policy.current().minimum_age, policy.current().cash_alert_above) == (None, 5)
    agree(send(page, "recommended", reason="As advised"))
    assert policy.values() == policy.RECOMMENDED
    choose(refuse_duplicates=False)
    call_command("house_policy", "--recommended", stdout=StringIO())
    shown = api("auditor", "GET policy/").json()
    assert shown.pop("recommended") == shown
    assert LogLine.objects.filter(action="set_policy").count() == 5


def test_a_large_withdrawal_is_set_aside_approved_and_paid_once(sqlite, api, export):  # noqa: F811
    choose(withdrawal_approval_above=10_000)
    line, body = f"POST players/{user('player1').pk}/withdrawals/", {"amount": 30_000}
    waiting = api("manager", line, body, "k")
    assert (waiting.status_code, waiting.json()["causes"]) == (202, ["amount"])
    assert api("manager", line, body, "k").json() == waiting.json()
    assert code(api("manager", line, {"amount": 1}, "k")) == "key_reused"
    assert code(api("manager", line.replace("withdrawals", "deposits"), body, "k")) == "key_reused"
    assert code(api("manager", line, {"amount": FUNDS}, key())) == "insufficient_funds"
    assert (
        wallet("player1")
        == FUNDS - accounts.balance(accounts.payable(user("player1").pk))
        == 70_000
    )
    path = f"POST withdrawals/{waiting.json()['id']}"
    assert code(api("cashier", f"{path}/payment/")) == "needs_approval"
    assert code(api("manager", f"{path}/decision/", {"approve": True})) == "own_request"
    api("supervisor", f"{path}/decision/", {"approve": True})
    assert api("manager", line, body, "k").json()["status"] == "ready"
    receipt = api("cashier", f"{path}/payment/").json()
    assert (receipt["amount"], receipt["shift"]) == (30_000, shifts.current(user("cashier")).pk)
    assert (
        api("cashier", f"{path}/payment/").json()
        == api("manager", line, body, "k").json()
        == receipt
    )
    assert code(api("manager", f"{path}/payment/")) == "already_decided"
    assert code(api("supervisor", f"{path}/decision/", {"approve": False})) == "already_decided"

    refused = api("cashier", line, body, "again").json()["id"]
    api("supervisor", f"POST withdrawals/{refused}/decision/", {"approve": False})
    assert code(api("cashier", line, body, "again")) == "already_decided"
    withdraw("player1", 20_000)
    assert api("auditor", f"GET players/{user('player1').pk}/").json()["set_aside"] == 20_000
    assert wallet("player1") == 50_000
    shift = shifts.count(user("cashier"), receipt["shift"], 1, "Robbed")
    shifts.approve(user("supervisor"), shift.pk)
    verify_house()
    check_pack(Pack(export()))


def test_no_slicing_gets_under_a_threshold(sqlite, clock, monkeypatch):
    choose(withdrawal_approval_above=10_000, cashier_withdrawals_above=25_000)
    assert [causes(withdraw("player1", 5_000)) for _ in range(2)] == [[], []]
    assert causes(withdraw("player1", 1, by="manager")) == ["amount"]
    assert withdrawals.ask(user("player1"), 1, key()).causes == ["amount"]
    assert causes(withdraw("player2", 10_000)) == []
    assert causes(withdraw("player3", 5_001)) == ["cashier"]
    asked = withdrawals.ask(user(new_player("friend")), 6_000, key())
    assert (asked.status, withdrawals.pay(user("cashier"), asked.pk).status) == ("ready", "waiting")
    clock.jump(24 * 3600 + 1)
    assert causes(withdraw("player1", 10_000)) == []
    both = [user("player1").pk, user("player2").pk]
    monkeypatch.setattr(persons, "accounts_of", lambda pk: both if pk in both else [pk])
    assert causes(withdraw("player2", 1)) == ["amount"]

    def adjust(name, amount, by="cashier"):
        return adjustments.ask(user(by), user(name), amount, "Goodwill", key()).status

    assert [adjust(name, 2_500) for name in ("player1", "player3", "friend")] == ["posted"] * 3
    choose(cashier_adjustments_above=7_500)
    assert adjust("friend", -1) == "pending"
    assert [adjust("player2", n, by="manager") for n in (2_501, 2_500)] == ["pending", "posted"]


def test_a_reset_a_suspension_or_a_long_absence_makes_any_withdrawal_wait(sqlite, clock):
    choose(hours_after_reset=2, suspended_withdrawals_wait=True, dormant_days=30)
    boss, till, player = user("manager"), user("cashier"), user("player1")
    early = withdrawals.ask(player, 100, key())
    reset_password(till, player, "Forgot it")
    assert causes(withdraw("player1", 1)) == ["reset"]
    assert withdrawals.pay(till, early.pk).causes == ["reset"]
    clock.jump(1)
    withdrawals.decide(boss, early.pk, True)
    with pytest.raises(Refusal, match="Another cashier must pay"):
        withdrawals.pay(boss, early.pk)
    holds.suspend(boss, player, "A cheat")
    assert withdrawals.pay(till, early.pk).status == "waiting"
    withdrawals.decide(boss, early.pk, True)
    assert withdrawals.pay(till, early.pk).status == "paid"
    clock.jump(2 * 3600)
    assert causes(withdraw("player1", 1)) == ["suspended"]
    assert causes(withdraw("player2", 1)) == []
    clock.jump(31 * 24 * 3600)
    cashier.deposit(till, user("player2"), 1, key())
    assert causes(withdraw("player2", 1)) == ["dormant"]
    User.objects.filter(username="player2").update(last_login=timezone.now() - timedelta(days=1))
    assert causes(withdraw("player2", 1)) == []


def test_a_player_asks_and_cancels_and_staff_approve_and_pay_on_their_pages(sqlite, signed_in, api):
    choose(withdrawal_approval_above=10_000)
    page = signed_in("player1").get("/account/")
    assert "does not cover" in words(send(page, "withdraw", amount="2000"))
    for _ in range(2):
        asked = send(page, "withdraw", amount="50")
    assert (wallet("player1"), "Ready to be paid" in words(asked)) == (FUNDS - 5_000, True)
    theirs = f"POST me/withdrawals/{Withdrawal.objects.get().pk}/cancel/"
    assert api("player2", theirs).status_code == 404
    page = send(agree(send(asked, "unwithdraw")), "withdraw", amount="150", method="bank")
    assert (wallet("player1"), "Being checked" in words(page)) == (FUNDS - 15_000, True)
    agree(send(signed_in("supervisor").get("/admin/queue/"), "withdrawal", approve="1"))
    till = signed_in("cashier")
    receipt = words(agree(send(till.get("/admin/drawer/"), "payout", reference="SEPA <7>")))
    assert all(fact in receipt for fact in ("Withdrawal$150.00", "MethodBank", "ReferenceSEPA <7>"))
    assert "can no longer be cancelled" in words(send(page, "unwithdraw"))
    mine = api("player1", "GET me/withdrawals/").json()["results"]
    assert [each["status"] for each in mine] == ["paid", "cancelled"]
    desk = send(till.get(f"/admin/players/{user('player2').pk}/"), "withdraw", amount="101")
    assert "Do not pay yet" in words(desk)
    agree(send(desk, "unpay"))
    assert wallet("player2") == FUNDS
    answers = [api("player3", "POST me/withdrawals/", {"amount": 1}, key()) for _ in range(6)]
    assert [answer.status_code for answer in answers] == [200] * 5 + [409]


def test_a_hold_stops_every_way_out_and_the_player_is_told_whom_to_ask(sqlite, api, signed_in):
    here, other = Scene(players=["player1"]), Scene()
    player = f"players/{user('player1').pk}"
    ready = withdrawals.ask(user("player1"), 100, key()).pk
    for _ in range(2):
        held = api(
            "supervisor", f"PUT {player}/hold/", {"held": True, "reason": "Collusion"}
        ).json()
    assert (held["held"], held["hold"]["reason"]) == (True, "Collusion")
    ways = [
        ("cashier", f"POST {player}/withdrawals/", {"amount": 100}),
        ("cashier", f"POST withdrawals/{ready}/payment/", {}),
        ("player1", "POST me/withdrawals/", {"amount": 100}),
        ("player1", f"GET tables/{other.id}/buy-in/", {}),
        ("player1", f"POST tables/{other.id}/wait/", {"waiting": True}),
        ("player1", f"POST tables/{other.id}/sit/", {"amount": 10_000}),
        ("player1", f"POST tables/{here.id}/top-up/", {"amount": 100}),
    ]
    for way in ways:
        refusal = api(*way, key()).json()["error"]
        assert refusal["code"] == "funds_held", way
        assert "a supervisor" in refusal["message"].lower()
    page = words(signed_in("player1").get("/"))
    assert ("Ask a supervisor at" in page, "Collusion" in page) == (True, False)
    assert api("player1", "GET me/").json()["held"]
    assert api("cashier", f"POST {player}/deposits/", {"amount": 1}, key()).status_code == 200
    boss = signed_in("supervisor")
    listed = words(boss.get("/admin/players/?funds=held"))
    assert ("player1" in listed, "player2" in listed) == (True, False)
    send(boss.get(f"/admin/{player}/"), "unhold", reason="Cleared")
    assert [api(*way, key()).status_code for way in ways] == [200] * len(ways)
    assert LogLine.objects.filter(action__in=("hold", "lift_hold")).count() == 2


def test_cash_alerts_and_an_honest_player_who_raises_none(sqlite, clock):
    clock.jump(40 * 24 * 3600)
    choose(cash_alert_above=100_000)

    def pay_in(name, amount, method="cash"):
        player = User.objects.filter(username=name).first() or users.create_player(name, None)
        cashier.deposit(user("cashier"), player, amount, key(), method=method)

    pay_in("honest", 20_000)
    pay_in("banker", 500_000, "bank")
    scene = Scene(players=["honest"], stack=20_000)
    scene.act("deal")
    scene.move("honest", "ante", amount=5_000)
    scene.finish()
    scene.leave("honest")
    pay_in("honest", 20_000)
    withdraw("honest", 20_000)
    pay_in("smurf", 45_000)
    assert alerts() == []
    pay_in("smurf", 50_000)
    assert "2 cash deposits of $950.00 in all" in alerts()[0]
    assert "just under" in alerts()[0]
    pay_in("smurf", 5_001)
    assert ["is over the threshold" in message for message in alerts()] == [True]
    clock.jump(24 * 3600 * 3)
    pay_in("smurf", 89_999)
    assert len(alerts()) == 1
    withdraw("banker", 100_001)
    assert "1 cash withdrawal of $1,000.01" in alerts()[1]
    assert "in 30 days, with little play: $0.00 staked" in alerts()[2]


def test_the_recommended_policy_stops_each_fraud_at_the_desk(sqlite):
    for name, funds in (("absent", 500_000), ("puppet", 100_000_000)):
        new_player(name, funds)
    choose(**policy.RECOMMENDED)
    assert causes(withdraw("absent", 500_000)) == ["amount"]
    assert causes(withdraw("puppet", 100_000_000)) == ["amount", "cashier"]
    assert "puppet put in $1,000,000.00" in alerts()[-1]
    gifts = [
        adjustments.ask(user("cashier"), user(name), 5_000, "Goodwill", key()) for name in PLAYERS
    ]
    assert [gift.status for gift in gifts] == ["posted", "pending", "pending"]
    holds.suspend(user("supervisor"), user("player1"), "A cheat")
    assert causes(withdraw("player1", 1)) == ["suspended"]


def test_races_at_the_cage(postgres):
    till, boss, other = (
        create_staff(None, "till", PASSWORD, ["cashier"]),
        user("supervisor"),
        user("supervisor2"),
    )
    players = [user(f"player{n}") for n in (1, 2, 3)]

    def deposits():
        return [partial(cashier.deposit, till, player, 100, key()) for player in players]

    assert race(*deposits()) == ["ok"] * 3
    first = till.shifts.get()
    assert race(partial(shifts.count, till, first.pk, 1, "Short"), *deposits()) == ["ok"] * 4
    assert Shift.objects.get(pk=first.pk).expected == 100 * first.payments.count()
    approvals = (partial(shifts.approve, each, first.pk) for each in (boss, other))
    assert sorted(race(*approvals)) == ["already_decided", "ok"]

    choose(withdrawal_approval_above=1_000)
    race(*(partial(withdraw, "player1", 600, by) for by in ("till", "cashier", "manager")))
    one, two = Withdrawal.objects.values_list("pk", flat=True)
    assert (
        race(*(partial(withdrawals.decide, each, one, True) for each in (boss, other)))
        == ["ok"] * 2
    )
    assert LogLine.objects.filter(action="approve_withdrawal").count() == 1
    payers = (partial(withdrawals.pay, each, one) for each in (till, user("cashier")))
    assert sorted(race(*payers)) == ["already_decided", "ok"]
    withdrawals.decide(boss, two, True)
    ended = race(partial(withdrawals.pay, till, two), partial(withdrawals.cancel, players[0], two))
    assert sorted(ended) == ["already_decided", "ok"]
    assert race(*[partial(cashier.withdraw, till, players[1], 5_000, "same")] * 2) == ["ok"] * 2
    assert players[1].withdrawals.count() == 1

    scene, target = Scene(), players[2]
    outcomes = race(
        partial(holds.place, boss, target, "Collusion"),
        partial(holds.place, other, target, "Collusion"),
        partial(withdraw, "player3", 100),
        partial(seats.sit, scene.id, target, 10_000, key()),
    )
    assert set(outcomes) <= {"ok", "funds_held"}
    assert not Transfer.objects.filter(player=target, at__gt=target.holds.get().placed_at).exists()
    verify_house()

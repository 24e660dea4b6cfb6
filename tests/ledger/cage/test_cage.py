import pytest

from ledger.books import accounts
from ledger.cage.corrections import adjustments
from ledger.cage.payments import cashier
from ledger.controls import approvals
from ledger.core.days import Period, calendar
from ledger.core.refusals import Refusal
from ledger.models import Adjustment, LogLine
from tests.support.cast import FUNDS, Scene, deposit, key, reset_password, user, wallet

pytestmark = pytest.mark.usefixtures("sqlite")


def adjust(amount, by="cashier", its_key=None, reason="Goodwill", **more):
    return adjustments.ask(user(by), user("player1"), amount, reason, its_key or key(), **more)


def test_receipts_are_numbered_without_gaps_and_a_repeat_gets_the_same_one():
    def pay(amount, its_key):
        return cashier.withdraw(user("cashier"), user("player1"), amount, its_key).sequence

    assert pay(100, "a") == 4
    with pytest.raises(Refusal):
        pay(FUNDS, "b")
    assert (pay(100, "a"), pay(100, "c")) == (4, 5)
    lines = LogLine.objects.filter(action="withdrawal").order_by("pk")
    assert [(line.before["balance"], line.after["balance"]) for line in lines] == [
        (FUNDS, FUNDS - 100),
        (FUNDS - 100, FUNDS - 200),
    ]


def test_two_callers_may_use_the_same_key():
    for name in ("cashier", "manager"):
        cashier.deposit(user(name), user("player1"), 100, "same")
    assert wallet("player1") == FUNDS + 200


def test_a_small_adjustment_posts_at_once_but_not_in_slices():
    assert adjust(3000, its_key="a").pk == adjust(3000, its_key="a").pk
    assert [adjust(amount).status for amount in (-2000, 1)] == ["posted", "pending"]
    assert wallet("player1") == FUNDS + 1000
    with pytest.raises(Refusal, match="earlier request went through"):
        adjust(1, its_key="a")
    with pytest.raises(Refusal, match="reason"):
        adjust(1, reason=" ")


def test_a_large_adjustment_needs_a_supervisor_other_than_its_maker():
    asked = adjust(5001, by="manager")
    with pytest.raises(Refusal, match="A second person"):
        approvals.decide(Adjustment, user("manager"), asked.pk, approve=True)
    assert wallet("player1") == FUNDS
    for name in ("supervisor", "supervisor2"):
        assert approvals.decide(Adjustment, user(name), asked.pk, approve=True).decided_by == user(
            "supervisor"
        )
    assert wallet("player1") == FUNDS + 5001


def test_a_rejected_adjustment_can_never_post():
    asked = adjust(9000)
    approvals.decide(Adjustment, user("supervisor"), asked.pk, approve=False)
    with pytest.raises(Refusal, match="was rejected by supervisor"):
        approvals.decide(Adjustment, user("supervisor2"), asked.pk, approve=True)
    assert wallet("player1") == FUNDS


def test_a_correction_is_linked_to_its_round_and_its_player_sees_it(signed_in):
    scene = Scene(players=["player1", "player2"])
    round_id = scene.play()["id"]
    adjust(700, reason="Misdeal <b>", round_id=round_id)
    assert "Misdeal &lt;b&gt;" in signed_in("player1").get(f"/rounds/{round_id}/").text
    with pytest.raises(Refusal, match="no ended round"):
        adjust(700, round_id=scene.act("deal")["round"]["id"])


def test_a_password_is_never_reset_while_its_player_is_seated(api):
    assert api("player1", "GET me/").status_code == 200
    scene = Scene(players=["player1"])
    with pytest.raises(Refusal, match="leave their tables"):
        reset_password(user("cashier"), user("player1"), "Forgot it")
    scene.leave("player1")
    password = reset_password(user("cashier"), user("player1"), "Forgot it")
    assert user("player1").check_password(password)
    assert api("player1", "GET me/").status_code == 401


def test_on_a_statement_opening_plus_movements_is_closing(clock):
    for amount in (10, 20, 40):
        clock.jump(86_400)
        deposit("player1", amount)
    day = calendar().day_of(clock.now)
    yesterday = day.fromordinal(day.toordinal() - 1)
    opening, closing, entries = accounts.statement(user("player1").pk, Period(yesterday, yesterday))
    assert (opening, [entry.amount for entry in entries], closing) == (FUNDS + 10, [20], FUNDS + 30)

"""Reversing a wrong receipt."""

from functools import partial

import pytest

from games.audit import accounting
from games.audit.close import notices, sign_off
from games.audit.pack.check import check_pack
from games.audit.pack.reader import Pack
from games.audit.seals import verify_house
from ledger import books
from ledger.books import accounts
from ledger.books.chain import BooksFault
from ledger.cage.drawers import cash, shifts
from ledger.cage.payments import cashier, receipts, reversals, totals, unchecked, withdrawals
from ledger.controls import approvals, holds, policy
from ledger.core.days import ONE_DAY, Period, calendar
from ledger.core.refusals import Refusal
from ledger.models import Alert, Limit, Reversal, Transfer, User, Variance
from ledger.users import limits
from tests.games.audit.conftest import export  # noqa: F401
from tests.games.audit.test_registers import forge, put
from tests.support.cast import FUNDS, Scene, at_once, deposit, key, new_player, user, wallet
from tests.support.pages import words


def ask(receipt, by="cashier", **right):
    return reversals.ask(user(by), receipt.sequence, "Mistyped", **right)


def approve(request, by="supervisor"):
    return approvals.decide(Reversal, user(by), request.pk, True)


def payout(name, amount, **how):
    return cashier.withdraw(user("cashier"), user(name), amount, key(), **how)


def drawer():
    return shifts.current(user("cashier"))


def code_of(work, *args, **more):
    with pytest.raises(Refusal) as refused:
        work(*args, **more)
    return refused.value.code


@pytest.fixture
def verified(export):  # noqa: F811
    yield
    verify_house()
    check_pack(Pack(export()))


# The right receipt for a wrong one of $500, and then the change in each wallet and in the drawer.
MISTAKES = {
    "no payment": ({}, (0, 0, 0)),
    "amount": ({"amount": 50_00}, (50_00, 0, 50_00)),
    "player": ({"player": "player2"}, (0, 500_00, 500_00)),
    "method": ({"method": "card"}, (500_00, 0, 0)),
}


@pytest.mark.parametrize("mistake", MISTAKES)
@pytest.mark.parametrize(("make", "sign"), [(deposit, 1), (payout, -1)])
def test_the_wallets_and_the_drawer_end_as_if_it_had_been_right(
    sqlite, verified, mistake, make, sign
):
    right, changes = MISTAKES[mistake]
    before, receipt = shifts.expected(drawer()), make("player1", 500_00)
    right = {name: user(value) if name == "player" else value for name, value in right.items()}
    approve(ask(receipt, kind=receipt.transfer.kind if right else None, **right))
    found = wallet("player1") - FUNDS, wallet("player2") - FUNDS, shifts.expected(drawer()) - before
    assert found == tuple(sign * change for change in changes)


def test_a_deposit_can_become_a_withdrawal_by_the_api(either_database, api, verified):
    line = f"POST receipts/{deposit('player1', 200_00).sequence}/reversal/"
    asked = api("cashier", line, {"kind": "withdrawal", "reason": "Wrong form"})
    assert (asked.status_code, wallet("player1")) == (202, FUNDS + 200_00)
    api("supervisor", f"POST requests/reversal/{asked.json()['id']}/decision/", {"approve": True})
    assert wallet("player1") == FUNDS - 200_00


def test_a_mistyped_reference_is_replaced(sqlite):
    approve(ask(payout("player1", 5_00, reference="A17"), kind="withdrawal", reference="A71"))
    assert receipts.every().latest("sequence").payment_reference == "A71"


def test_what_has_been_spent_becomes_a_debt(sqlite, verified):
    receipt = deposit("player1", 500_00)
    payout("player1", FUNDS + 300_00)
    withdrawals.ask(user("player1"), 150_00, key())
    approve(ask(receipt))
    player = user("player1")
    assert (wallet("player1"), withdrawals.set_aside_for(player)) == (0, 0)
    assert player.debts.total() == 300_00


def test_a_debtors_chips_come_off_the_table(sqlite, verified):
    receipt = deposit("player1", 50_00)
    payout("player1", FUNDS)
    scene = Scene(players=["player1"], stack=50_00)
    approve(ask(receipt))
    assert (scene.stacks(), user("player1").debts.total()) == ({}, 50_00)


def test_a_wrong_method_needs_no_money_in_the_wallet(sqlite, verified):
    receipt = deposit("player1", 500_00)
    payout("player1", FUNDS + 500_00)
    approve(ask(receipt, kind="deposit", method="card"))
    assert (wallet("player1"), user("player1").debts.total()) == (0, 0)


def test_after_the_count_it_undoes_the_variance_and_leaves_the_drawer(sqlite, verified):
    true = shifts.expected(drawer()) + 50_00
    receipt = deposit("player1", 500_00)
    counted = shifts.count(user("cashier"), drawer().pk, true, "Short")
    shifts.approve(user("supervisor"), counted.pk)
    following = shifts.open_drawer(user("cashier"), true)
    approve(ask(receipt, kind="deposit", amount=50_00))
    assert (accounts.balance(accounts.VARIANCE), shifts.expected(following)) == (0, true)


@pytest.mark.parametrize("is_counted", [True, False])
def test_a_signed_day_stands_and_the_next_opens_from_it(sqlite, clock, verified, is_counted):
    day, true = calendar().day_of(clock.now), shifts.expected(drawer()) + 50_00
    receipt, boss = deposit("player1", 500_00), user("supervisor2")
    if is_counted:
        shifts.approve(boss, shifts.count(user("cashier"), drawer().pk, true, "Short").pk)
    clock.jump(24 * 3600)
    signed = sign_off.sign(boss, day, "Seen").figures
    approve(ask(receipt, kind="deposit", amount=50_00))
    clock.jump(24 * 3600)
    following = sign_off.sign(boss, day + ONE_DAY, "Seen").figures
    clock.jump(1)
    assert sign_off.of(day, boss).figures == signed
    cash = following["cash"]
    assert (cash["opening"], cash["closing"]) == (signed["cash"]["closing"], true)
    assert [row["deposited"] for row in following["payments"]] == [-450_00]
    assert all(tie["agrees"] for tie in following["ties"])
    assert "Reversal" in [row["kind"] for row in following["stands_out"]]


@pytest.mark.parametrize(
    ("name", "change", "fault"),
    [
        ("requests.csv", list.clear, "has no approval"),
        ("payments.csv", put(-1, amount=5_00), "payments.csv is wrong"),
        ("payments.csv", put(-1, method="bank"), "not the opposite of its receipt"),
    ],
)
def test_a_pack_that_misstates_a_reversal_fails(sqlite, export, name, change, fault):  # noqa: F811
    approve(ask(cashier.deposit(user("cashier"), user("player1"), 5_00, key(), method="card")))
    with pytest.raises(BooksFault, match=fault):
        check_pack(Pack(forge(export(), name, change)))


def test_a_reversed_deposit_uses_none_of_a_limit(sqlite, clock):
    limit = Limit(player=user("player1"), kind="deposit", period="day", amount=2 * FUNDS)
    approve(ask(deposit("player1", 500_00)))
    assert limits.used(limit, clock.now) == FUNDS


def test_the_right_receipt_obeys_its_players_restrictions(sqlite):
    request = ask(deposit("player1", 500_00), kind="deposit", player=user("player2"))
    holds.suspend(user("supervisor"), user("player2"), "A cheat")
    assert code_of(approve, request) == "suspended"


def test_a_cash_alert_says_so_and_the_days_total_forgets_it(sqlite):
    policy.change(None, {"cash_alert_above": 10_000_00}, "A test")
    approve(ask(deposit("player1", 1_000_000_00)))
    deposit("player1", 10_00)
    told = "The cash deposit of $1,000,000.00 for player1 has since been reversed."
    assert Alert.objects.get(kind="cash").message.endswith(told)


def test_a_reversed_card_deposit_needs_no_check(sqlite):
    policy.change(None, {"unchecked_deposits_above": 100_00}, "A test")
    approve(ask(cashier.deposit(user("cashier"), user("player1"), 500_00, key(), method="card")))
    assert unchecked.total(holds.on(user("player1"))) == 0


def test_whoever_issued_the_receipt_is_not_its_second_person(sqlite):
    receipt = cashier.deposit(user("manager"), user("player1"), 5_00, key(), method="card")
    assert code_of(approve, ask(receipt), "manager") == "own_request"


def test_asking_again_repeats_or_corrects_the_request(sqlite):
    receipt = deposit("player1", 500_00)
    first = ask(receipt, kind="deposit", amount=5_00)
    assert ask(receipt, kind="deposit", amount=5_00) == first
    assert code_of(ask, receipt, "supervisor") == "already_pending"
    second = ask(receipt, kind="deposit", amount=50_00)
    assert list(approvals.waiting(Reversal)) == [second]


def test_a_receipt_is_reversed_once_and_a_reversal_never(sqlite):
    approve(ask(receipt := deposit("player1", 500_00)))
    assert code_of(ask, receipt, "supervisor") == "already_decided"
    assert code_of(reversals.ask, user("cashier"), receipt.sequence + 1, "No") == "not_reversible"


@pytest.mark.parametrize("right", [{"kind": "deposit"}, {"amount": 50_00}])
def test_a_right_receipt_that_is_the_same_or_has_no_kind_is_refused(sqlite, right):
    assert code_of(ask, deposit("player1", 500_00), **right) == "bad_reversal"


def test_a_race_with_a_withdrawal_reverses_it_once(postgres, verified):
    request = ask(deposit("player1", 500_00))
    at_once(
        partial(approve, request),
        partial(approve, request, "supervisor2"),
        partial(payout, "player1", FUNDS + 500_00),
    )
    assert Transfer.objects.filter(kind="reversal").count() == 1


def corrected(receipt, **right):
    request = approve(ask(receipt, kind=receipt.transfer.kind, **right))
    return receipts.every().get(transfer=request.replacement)


def test_correcting_an_old_deposit_twice_leaves_todays_limit_alone(sqlite, clock):
    old = deposit("player1", 500_00)
    clock.now += 2 * ONE_DAY
    corrected(corrected(old, amount=600_00), reference="A1")
    corrected(deposit("player1", 70_00), amount=7_00)
    limit = Limit(player=user("player1"), kind="deposit", period="day")
    assert limits.used(limit, clock.now) == 7_00


@pytest.mark.parametrize(
    ("right", "counted"),
    [({"amount": 50_00}, 0), ({"amount": 600_00}, 600_00), ({"method": "card"}, 500_00)],
)
def test_thresholds_count_an_old_payment_again_only_if_it_is_new_to_them(
    sqlite, clock, right, counted
):
    old = payout("player1", 500_00)
    clock.now += 2 * ONE_DAY
    corrected(old, **right)
    lately = totals.in_wallets([user("player1").pk], clock.now - ONE_DAY, "withdrawal")
    assert totals.of(lately) == counted


def test_a_practice_players_counted_reversal_leaves_the_journals_cash_right(
    sqlite, clock, verified
):
    User.objects.filter(username=new_player("bot1")).update(is_practice=True)
    wrong, shift = deposit("bot1", 500_00), drawer()
    shifts.count(user("cashier"), shift.pk, shifts.expected(shift) - 450_00, "Short")
    shifts.approve(user("supervisor"), shift.pk)
    corrected(wrong, amount=50_00)
    clock.jump(1)
    rows = accounting.journal_rows(Period())
    in_journal = sum(debit - credit for _, name, debit, credit in rows if name == "cash")
    assert in_journal == sum(cash.held_at(clock.now))


def test_a_withdrawal_whose_receipt_is_reversed_says_so(sqlite, api, signed_in):
    asked = withdrawals.ask(user("player1"), 150_00, key())
    approve(ask(receipts.outcome(withdrawals.pay(user("cashier"), asked.pk))))
    (row,) = api("player1", "GET me/withdrawals/").json()["results"]
    assert (row["status"], row["reversed"]) == ("paid", True)
    assert "Paid out Reversed" in words(signed_in("player1").get("/account/statement/"))
    assert "Paid, reversed" in words(signed_in("supervisor").get("/admin/withdrawals/"))


def test_practice_chips_that_no_money_bought_cannot_be_reversed(sqlite):
    User.objects.filter(username="player1").update(is_practice=True)
    books.post([receipts.posting(None, user("player1"), "deposit", 5_00, key(), "")])
    assert code_of(ask, receipts.every().latest("sequence")) == "not_reversible"


@pytest.mark.parametrize(("more", "causes"), [(0, None), (1, ["reversal"])])
def test_the_desk_pays_only_what_a_waiting_reversal_would_leave(sqlite, more, causes):
    ask(deposit("player1", 500_00), kind="deposit", amount=50_00)
    assert getattr(payout("player1", FUNDS + 50_00 + more), "causes", None) == causes


def test_a_ready_withdrawal_waits_for_a_supervisor_once_a_reversal_would_take_it(sqlite):
    receipt = deposit("player1", 500_00)
    ready = withdrawals.ask(user("player1"), FUNDS + 1, key())
    ask(receipt)
    assert withdrawals.pay(user("cashier"), ready.pk).status == "waiting"
    withdrawals.decide(user("supervisor"), ready.pk, True)
    assert withdrawals.pay(user("cashier"), ready.pk).status == "paid"


def test_nobody_buys_chips_while_a_reversal_would_take_their_money(sqlite):
    ask(deposit("player1", 500_00), kind="deposit", method="card")
    request = ask(payout("player1", 5_00), kind="withdrawal", player=user("player2"))
    Scene(players=["player1"])
    assert code_of(Scene, players=["player2"]) == "reversal_waiting"
    approvals.decide(Reversal, user("supervisor"), request.pk, False)
    assert list(Scene(players=["player2"]).stacks()) == ["player2"]


def test_the_players_page_and_the_desk_warn_of_a_waiting_reversal(sqlite, signed_in):
    ask(deposit("player1", 500_00), kind="deposit", amount=50_00)
    page = signed_in("cashier").get(f"/admin/players/{user('player1').pk}/")
    assert "A waiting reversal would take $450.00 from player1" in words(page)
    assert [each.code for each in cashier.cautions(user("player1"), 1)] == ["debits_pending"]


@pytest.mark.parametrize(
    ("right", "left"), [({"method": "card"}, []), ({"amount": 30_00}, [-30_00])]
)
def test_a_waiting_variance_is_only_what_a_reversal_does_not_explain(
    sqlite, clock, verified, right, left
):
    true, receipt = shifts.expected(drawer()), deposit("player1", 100_00)
    shifts.count(user("cashier"), drawer().pk, true, "Short")
    clock.jump(24 * 3600)
    corrected(receipt, **right)
    clock.jump(1)
    assert [each.shift.variance for each in approvals.waiting(Variance)] == left
    assert not Transfer.objects.filter(kind="variance").exists()


def test_a_reversals_debt_does_not_read_as_a_gift(sqlite, clock, signed_in):
    receipt = deposit("player1", 500_00)
    payout("player1", FUNDS + 300_00)
    approve(ask(receipt))
    listed = notices.stand_out(calendar().span_of(calendar().day_of(clock.now)))
    assert "Adjustment to a new account" not in [row["kind"] for row in listed]
    statement = words(signed_in("player1").get("/account/statement/"))
    assert "Adjustment Advanced by the house, and owed as a debt +$300.00" in statement


@pytest.mark.parametrize(
    ("right", "is_noted"),
    [({"method": "card"}, False), ({"reference": "A1"}, False), ({"amount": 3_00}, True)],
)
def test_the_alert_of_little_play_notes_only_a_change_in_its_sums(sqlite, right, is_noted):
    policy.change(None, {"cash_alert_above": 10_000_00}, "A test")
    deposit("player1", 3000_00)
    corrected(payout("player1", 3000_00), **right)
    assert ("has since" in Alert.objects.get(subject__contains=":play:").message) == is_noted


def test_a_closed_shifts_page_tells_of_a_later_reversal(sqlite, signed_in):
    def tells():
        return "reversed since" in words(signed_in("supervisor").get(f"/admin/shifts/{shift.pk}/"))

    shift = shifts.open_drawer(user("cashier"), 0)
    early, late = (cashier.deposit(user("cashier"), user("player1"), 50_00, key()) for _ in "ab")
    approve(ask(early))
    shifts.count(user("cashier"), shift.pk, shifts.expected(shift))
    asked = ask(late)
    assert not tells()
    approve(asked)
    assert tells()

"""A correction takes all of a player's money, and nothing leaves the house past a debt."""

from functools import partial
from importlib import import_module

import pytest
from django.apps import apps
from django.db import connection
from django.db.models import F

from games.audit.pack.check import check_pack
from games.audit.pack.reader import Pack
from games.audit.reports import revenue
from games.audit.seals import verify_house
from games.integrity import cases
from ledger.cage.corrections import adjustments, corrections, debts
from ledger.cage.corrections.models import Line
from ledger.cage.payments import cashier, withdrawals
from ledger.controls import approvals, holds, policy
from ledger.core import clock
from ledger.core.days import ONE_DAY, Period, calendar
from ledger.models import Adjustment, Debt, Restore, WalletCall, Withdrawal
from ledger.operators import delivery
from ledger.restores import reconciliations
from tests.games.audit.conftest import export  # noqa: F401
from tests.ledger.controls.test_approvals import make_one_person
from tests.ledger.controls.test_restrictions import open_case
from tests.ledger.operators.conftest import acme, partner  # noqa: F401
from tests.support.cast import FUNDS, Scene, at_once, deposit, key, user, wallet
from tests.support.operators import outcome
from tests.support.pages import send, words
from tests.support.wallets import FUNDS as THEIRS

pytestmark = pytest.mark.usefixtures("books_stay_sound")
STACK = 10_000


@pytest.fixture
def books_stay_sound(request, export):  # noqa: F811
    request.getfixturevalue(next(n for n in ("sqlite", "postgres") if n in request.fixturenames))
    yield
    verify_house()
    check_pack(Pack(export()))
    today = calendar().day_of(clock.now())
    assert all(tie["agrees"] for tie in revenue.report(Period(today - ONE_DAY, today)).ties)


@pytest.fixture
def operator(acme):  # noqa: F811
    return acme


def propose(name, amount):
    lines = [Line(user(name), -amount)]
    return corrections.propose(user("supervisor"), f"case:{key()[:8]}", lines, "Cheated", key())


def approve(request):
    return approvals.decide(type(request), user("supervisor2"), request.pk, True)


def take(name, amount):
    return approve(propose(name, amount))


def adjust(name, amount):
    return adjustments.ask(user("cashier"), user(name), amount, "Paid twice", key())


def owed(name="player1"):
    return user(name).debts.total()


def empty_wallet():
    cashier.withdraw(user("cashier"), user("player1"), FUNDS, key())


def test_an_approved_adjustment_leaves_what_it_cannot_take_as_a_debt(sqlite, api):
    line, body = f"POST players/{user('player1').pk}/adjustments/", {"reason": "Paid twice"}
    send_it = partial(api, "cashier", line, body | {"amount": -FUNDS - 900}, "k")
    approve(Adjustment.objects.get(pk=send_it().json()["id"]))
    again = send_it().json()
    assert (again["status"], again["amount"], again["shortfall"]) == ("posted", -FUNDS, 900)
    assert (wallet("player1"), owed()) == (0, 900)


def test_the_as_debt_route_approves_an_adjustment_and_returns_its_correction(sqlite, api):
    asked = adjustments.ask(user("manager"), user("player1"), -FUNDS - 900, "Paid twice", key())
    line, body = f"POST adjustments/{asked.pk}/as-debt/", {"reason": "Checked"}
    assert outcome(api("manager", line, body)) == (403, "own_request")
    first, second = (api("supervisor", line, body).json() for _ in range(2))
    assert first == second
    assert (first["status"], first["debts"]) == ("posted", [Debt.objects.get(amount=900).pk])


def test_a_large_debt_cannot_be_made_in_small_slices(sqlite):
    empty_wallet()
    assert [adjust("player1", -30_00).status for _ in range(2)] == ["posted", "pending"]
    assert owed() == 30_00


def test_a_correction_takes_the_wallet_and_then_the_newest_withdrawals(sqlite):
    for amount in (500_00, 400_00):
        withdrawals.ask(user("player1"), amount, key())
    holds.place(user("supervisor"), user("player1"), "Suspected")
    take("player1", 650_00)
    found = Withdrawal.objects.order_by("pk").values_list("status", "amount", "taken")
    assert list(found) == [("ready", 350_00, 150_00), ("cancelled", 400_00, 400_00)]
    assert (wallet("player1"), owed()) == (0, 0)


def test_the_rest_of_a_reduced_withdrawal_is_paid(sqlite):
    asked = withdrawals.ask(user("player1"), FUNDS, key())
    for _ in range(2):
        take("player1", 100)
    assert withdrawals.pay(user("cashier"), asked.pk).transfer.amount == FUNDS - 200


def test_a_reduced_withdrawal_is_told_to_its_player_and_its_cashier(sqlite, api, signed_in):
    policy.change(None, {"withdrawal_approval_above": 100_00}, "A test")
    empty_wallet()
    take("player1", 300_00)
    told = "A correction took $300.00 of the cash withdrawal of $1,000.00 for player1."
    desk = signed_in("cashier")
    assert [told in words(desk.get("/admin/drawer/")) for _ in range(2)] == [True, False]
    assert "$300.00 was taken from the" in words(signed_in("player1").get("/account/debts/"))
    assert api("player1", "GET me/withdrawals/").json()["results"][0]["taken"] == 300_00


@pytest.mark.parametrize(
    "correct", [partial(take, "player1", 900), partial(adjust, "player1", -900)]
)
def test_a_player_is_told_of_a_loss_until_they_have_read_why(sqlite, api, signed_in, correct):
    reason, browser = correct().reason, signed_in("player1")
    assert "A correction has cost you $9.00" in words(browser.get("/"))
    assert f"$9.00 {reason}" in words(browser.get("/account/debts/"))
    assert "has cost you" not in words(browser.get("/"))
    [listed] = api("player1", "GET me/corrections/").json()["results"]
    assert (listed["amount"], listed["reason"]) == (-900, reason)
    assert api("player2", "GET me/corrections/").json()["results"] == []


@pytest.mark.parametrize("route", ["desk", "own", "buy-in"])
def test_a_debtor_takes_nothing_out_by_api_until_they_have_repaid(sqlite, api, route):
    take("player1", FUNDS + 900)
    deposit("player1", FUNDS)
    who, line = {
        "desk": ("cashier", f"POST players/{user('player1').pk}/withdrawals/"),
        "own": ("player1", "POST me/withdrawals/"),
        "buy-in": ("player1", f"POST tables/{Scene().id}/sit/"),
    }[route]
    assert outcome(api(who, line, {"amount": STACK}, key())) == (409, "debt_first")
    debts.repay(user("player1"), Debt.objects.get().pk, 900, key())
    assert api(who, line, {"amount": STACK}, key()).status_code < 300


def test_the_desk_tells_a_cashier_to_collect_first(sqlite, signed_in):
    page = signed_in("cashier").get(f"/admin/players/{user('player1').pk}/")
    take("player1", FUNDS + 900)
    deposit("player1", 500)
    assert "Collect it first" in words(send(page, "withdraw", amount="5"))
    assert wallet("player1") == 500


def test_no_page_says_that_a_debtor_can_withdraw(sqlite, signed_in):
    take("player1", FUNDS + 900)
    desk = words(signed_in("cashier").get(f"/admin/players/{user('player1').pk}/"))
    assert "Nothing can be paid until their debt is collected" in desk
    assert "still withdraw" not in desk + words(signed_in("player1").get("/"))


def test_a_withdrawal_from_before_an_old_debt_is_paid_once_that_is_collected(sqlite, api):
    asked = withdrawals.ask(user("player1"), FUNDS, key())
    debt = take("player2", 1).debts.create(player=user("player1"), amount=900, at=clock.now())
    pay = partial(api, "cashier", f"POST withdrawals/{asked.pk}/payment/")
    assert outcome(pay()) == (409, "debt_first")
    debts.repay(user("cashier"), debt.pk, 900, key())
    assert pay().json()["amount"] == FUNDS - 900


def test_a_debtor_leaves_the_table_after_the_round(postgres):
    scene = Scene("holdem", ["player1", "player2"])
    scene.act("deal")
    take("player1", FUNDS)
    assert "player1" in scene.stacks()
    scene.finish()
    assert list(scene.stacks()) == ["player2"]


def test_a_correction_races_the_payment_of_a_withdrawal(postgres):
    for name in ("player1", "player2", "player3"):
        asked, made = withdrawals.ask(user(name), FUNDS, key()), propose(name, 900)
        at_once(partial(approve, made), partial(withdrawals.pay, user("cashier"), asked.pk))
        assert (withdrawals.find(asked.pk).transfer.amount, owed(name)) in (
            (FUNDS, 900),
            (FUNDS - 900, 0),
        )


def cash_out(operator, player="u-1", name="Ada"):
    """Leave a credit of `STACK` on its way to a player whose own wallet is empty."""
    guest, scene = operator.launch(player, name), Scene(name=key()[:8])
    guest.sit(scene)
    operator.wallet.balances[player] = 0
    guest.leave(scene)
    return guest


def test_the_held_funds_of_a_cheat_repay_the_victims(operator):
    ada, scene = operator.launch(), Scene("holdem", ["player1"])
    ada.sit(scene)
    scene.play()
    case, boss = open_case("Ada", "player1"), user("supervisor")
    cases.hold(boss, case, "Cheated", [user("Ada").pk])
    ada.leave(scene)
    held, operator.wallet.balances["u-1"] = wallet("Ada"), 0
    lines = [Line(user("Ada"), -4416), Line(user("player1"), 4416)]
    approve(corrections.propose(boss, f"case:{case}", lines, "Cheated", key()))
    holds.lift(boss, user("Ada"), "Repaid")
    operator.catch_up()
    assert (ada.funds, Debt.objects.count()) == (held - 4416, 0)


def test_what_an_unsent_credit_cannot_cover_is_asked_of_the_wallet(operator):
    ada = cash_out(operator)
    operator.wallet.balances["u-1"] = 1000
    approve(adjust("Ada", -STACK - 700))
    operator.catch_up()
    assert (ada.funds, owed("Ada"), operator.wallet.calls("credit")) == (300, 0, [])


@pytest.mark.parametrize("route", ["cash-out", "adjustment", "lifted hold", "retry"])
def test_a_credit_repays_a_debt_before_it_is_sent(operator, route):
    ada, scene, boss = operator.launch(), Scene(), user("supervisor")
    if route != "adjustment":
        ada.sit(scene, 5000)
    operator.wallet.balances["u-1"] = 0
    if route == "lifted hold":
        holds.place(boss, user("Ada"), "Suspected")
    take("Ada", 900)
    if route == "adjustment":
        adjust("Ada", 5000)
    operator.catch_up()  # The wallet refuses the debit, so the debtor is stood up.
    if route == "lifted hold":
        holds.lift(boss, user("Ada"), "Done")
    if route == "retry":
        delivery.retry(boss, operator.row)
    operator.catch_up()
    assert [call["amount"] for call in operator.wallet.calls("credit")] == [4100]
    assert (ada.funds, owed("Ada")) == (4100, 0)


def test_the_player_is_told_what_a_debt_took_from_their_cash_out(operator):
    ada, scene = operator.launch(), Scene()
    ada.sit(scene, 5000)
    operator.wallet.balances["u-1"] = 0
    take("Ada", 900)
    for _ in range(2):
        operator.catch_up()
    told = ada.ask(f"GET tables/{scene.id}/leave/").json()
    assert (told["left_with"], told["taken"], told["on_its_way"]) == (5000, 900, 0)


def test_a_credit_that_may_have_arrived_is_resent_whole_and_then_asked_back(operator):
    ada = cash_out(operator)
    operator.wallet.trick = lambda call, apply: None
    delivery.send_due(operator.id)
    operator.wallet.trick = None
    WalletCall.objects.pending().update(due_at=clock.now() + delivery.OLD)
    take("Ada", 900)
    delivery.send_due(operator.id)
    assert owed("Ada") == 900
    operator.catch_up()
    assert (ada.funds, owed("Ada")) == (STACK - 900, 0)


def test_a_correction_leaves_a_credit_that_is_in_flight(operator):
    ada = cash_out(operator)

    def correct_meanwhile(call, apply):
        operator.wallet.trick = None
        take("Ada", 900)
        connection.close()
        return apply()

    operator.wallet.trick = correct_meanwhile
    operator.catch_up()
    assert (ada.funds, owed("Ada")) == (STACK - 900, 0)
    assert not WalletCall.objects.filter(status="rolled_back").exists()


def test_a_correction_races_the_workers_that_send_a_credit(operator):
    for n in range(6):
        guest, send_due = cash_out(operator, f"u-{n}", f"Guest{n}"), delivery.send_due
        made = propose(guest.name, 900)
        at_once(partial(approve, made), *[partial(send_due, operator.id)] * 2)
        operator.catch_up()
        assert (guest.funds, owed(guest.name), wallet(guest.name)) == (STACK - 900, 0, 0)


def test_a_restore_stops_corrections_from_taking_credits_that_may_have_been_sent(operator):
    cash_out(operator)
    reconciliations.begin(clock.now(), [])
    take("Ada", 900)
    assert (wallet("Ada"), owed("Ada")) == (STACK, 900)
    operator.reconcile()


@pytest.mark.parametrize("history", ["new", "tried", "restored"])
def test_the_upgrade_marks_only_credits_that_were_never_sent(operator, history):
    cash_out(operator)
    calls = WalletCall.objects.pending()
    calls.update(maybe_sent=True)
    if history == "tried":
        calls.update(due_at=F("due_at") + delivery.LEASE)
    if history == "restored":
        Restore.objects.create(at=clock.now())
    import_module("ledger.migrations.0012_fill_new_columns").find_unsent(apps, None)
    assert calls.get().maybe_sent == (history != "new")


@pytest.mark.parametrize("route", ["wallet", "credit"])
def test_a_write_off_lapses_when_an_operators_player_repays(operator, route):
    operator.launch()
    operator.wallet.balances["u-1"] = 0
    debt = take("Ada", 900).debts.get()
    operator.catch_up()
    asked = debts.ask_write_off(user("cashier"), debt.pk, "Gone")
    if route == "wallet":
        operator.wallet.balances["u-1"] = THEIRS
        debts.repay(user("Ada"), debt.pk, 900, key())
    else:
        adjust("Ada", 900)
    operator.catch_up()
    asked.refresh_from_db()
    assert asked.status == "lapsed"


@pytest.mark.parametrize(("funds", "status"), [(900, "posted"), (0, "rejected")])
def test_an_older_adjustment_that_waits_for_a_wallet_ends_with_no_debt(operator, funds, status):
    ada, operator.wallet.balances["u-1"] = operator.launch(), funds
    by = {"asked_by": user("cashier"), "asked_at": clock.now(), "decided_by": user("supervisor")}
    older = user("Ada").adjustments.create(key="k", amount=-900, reason="Why", **by)
    WalletCall.objects.open("debit", older.player, 900, adjustment=older)
    operator.catch_up()
    assert (Adjustment.objects.get().status, ada.funds, owed("Ada")) == (status, 0, 0)


@pytest.mark.parametrize("asker", ["cashier", "player1"])
def test_a_withdrawal_sent_again_after_a_correction_reduced_it_is_a_repeat(sqlite, api, asker):
    policy.change(None, {"withdrawal_approval_above": 100_00}, "A test")
    whose = f"players/{user('player1').pk}" if asker == "cashier" else "me"
    request = asker, f"POST {whose}/withdrawals/", {"amount": FUNDS}, key()
    first = api(*request).json()
    take("player1", 900)
    again = api(*request).json()
    assert (again["id"], again["amount"]) == (first["id"], FUNDS - 900)


def test_the_paying_cashier_is_warned_of_a_reduction_and_of_a_pending_correction(sqlite, api):
    asked = withdrawals.ask(user("player1"), FUNDS, key())
    take("player1", 900_00)
    propose("player1", 50_00)
    paid = api("cashier", f"POST withdrawals/{asked.pk}/payment/").json()
    assert [each["code"] for each in paid["warnings"]] == ["debits_pending", "reduced"]


def test_a_debt_stops_a_linked_account_too(sqlite, api):
    take("player1", FUNDS + 900_00)
    make_one_person("player1", "player2")
    assert outcome(api("player2", "POST me/withdrawals/", {"amount": 1}, key())) == (
        409,
        "debt_first",
    )


def test_an_adjustment_that_the_wallet_refused_is_not_asked_for_again_unawares(sqlite, operator):
    operator.launch()
    operator.wallet.balances["u-1"] = 0
    asked = approve(adjust("Ada", -900_00))
    operator.catch_up()
    assert "owed as a debt" in approve(asked).decision_reason
    [caution] = adjustments.cautions(user("cashier"), user("Ada"), -900_00, key())
    assert "Another, of −$900.00, is owed as a debt." in caution.message


def test_offering_to_repay_what_the_wallet_has_refused_does_not_free_the_debtor(sqlite, operator):
    ada = operator.launch()
    operator.wallet.balances["u-1"] = 0
    debt = take("Ada", 900_00).debts.get()
    operator.catch_up()
    operator.wallet.balances["u-1"] = 100_00
    debts.repay(user("Ada"), debt.pk, 900_00, key())
    assert outcome(ada.sit(Scene("holdem", ["player1"]))) == (409, "debt_first")

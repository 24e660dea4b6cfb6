"""Winnings that came mostly from one player wait when they are withdrawn."""

import re
from datetime import date

import pytest
from django.db import connection, transaction

from games import tasks
from games.integrity import cases, cash_outs, traces
from games.models import Case
from ledger.cage.payments import cashier, withdrawals
from ledger.controls import approvals, policy, reviews
from ledger.core.refusals import Refusal
from ledger.models import Correction, Review, User, Withdrawal
from ledger.users import identities
from tests.support import cast
from tests.support.cast import Scene, user
from tests.support.pages import agree, send, words

from .cheating import STACK, a_case, dump, table_for

DAY = 24 * 3600
OWN = cast.FUNDS + STACK


def turn_on(**more):
    policy.change(None, {"review_winnings_above": 1_000_00, **more}, "A test")


def dumped(rounds=4):
    """player1 loses to player2, who leaves. Return what player2 won."""
    turn_on()
    scene = table_for("player1", "player2")
    dump(scene, rounds)
    scene.leave("player2")
    return cast.wallet("player2") - OWN


def withdraw(amount, name="player2"):
    return cashier.withdraw(user("cashier"), user(name), amount, cast.key())


def pay(withdrawal):
    return withdrawals.pay(user("cashier"), withdrawal.pk)


def waiting():
    return sum(Withdrawal.objects.filter(status="waiting").values_list("amount", flat=True))


def clear():
    cases.close(user("supervisor"), Review.objects.get().case_id, "cleared", "Fair")


@pytest.mark.parametrize(("calls", "size", "rounds"), [(5, 850_00, 18), (10, 450_00, 20)])
def test_calling_a_partners_river_bets_does_not_get_the_money_out(
    sqlite, api, stack_deck, calls, size, rounds
):
    turn_on()
    names = [*cast.PLAYERS, "player4"]
    cast.new_player("player4")
    for name in names:
        cast.deposit(name, STACK)
    terms = {"structure": "no-limit", "small_blind": 5_00, "big_blind": 10_00}
    scene = Scene("holdem", names, STACK, terms=terms, max_buy_in=STACK)

    def move(name, action, **more):
        body = scene.asked(name) | {"action": action} | more
        assert api(name, f"POST tables/{scene.id}/moves/", body).status_code == 200

    order = None
    for number in range(rounds):
        if order:  # The partner gets the aces, wherever the button has moved to.
            order = order[1:] + order[:1]
            holes = {"player1": "Kd Qd", "player2": "As Ah", "player3": "7c 2d", "player4": "8c 3d"}
            cards = [holes[name].split()[card] for card in (0, 1) for name in order]
            stack_deck(" ".join([*cards, "Ad Ac Ks 9h 5s 4h 6c Jh"]))
        scene.act("deal")
        seats, button = scene.round["seats"], scene.round["button"]
        order = [s["name"] for s in sorted(seats, key=lambda s: (s["seat"] <= button, s["seat"]))]
        while on_turn := scene.on_turn():
            name = on_turn[0]
            offers = [offer["action"] for offer in scene.view(name)["you"]["prompt"]["offers"]]
            if not (0 < number <= calls and name in names[:2]):
                move(name, "fold")
            elif name == "player2" and len(scene.round["board"]) == 5:
                move(name, "bet", amount=size)
            else:
                move(name, "call" if "call" in offers else "check")

    api("player2", f"POST tables/{scene.id}/leave/")
    balance, path = cast.wallet("player2"), f"POST players/{user('player2').pk}/withdrawals/"
    answer = api("cashier", path, {"amount": balance}, "k")
    held = answer.json()
    assert (answer.status_code, held["status"], held["causes"]) == (202, "waiting", ["winnings"])
    assert held["amount"] == pytest.approx(calls * size, rel=0.06)
    assert api("cashier", path, {"amount": balance}, "k").json() == held
    receipt = api("cashier", f"POST withdrawals/{held['rest']}/payment/").json()
    assert receipt["amount"] == balance - held["amount"]
    assert api("cashier", f"POST withdrawals/{held['id']}/payment/").status_code == 409
    (case,) = api("auditor", "GET cases/?kind=cash_out").json()["results"]
    assert [player["name"] for player in case["players"]] == ["player1", "player2"]


def test_the_desk_pays_the_rest_at_once_and_says_how_much(sqlite, signed_in):
    won = dumped()
    page = signed_in("cashier").get(f"/admin/players/{user('player2').pk}/")
    receipt = send(page, "withdraw", amount=f"{(won + 500_00) / 100:.2f}", method="bank")
    assert "/admin/receipts/" in receipt.request["PATH_INFO"]
    assert "Pay only $500.00" in words(receipt)
    assert waiting() == won
    page = signed_in("cashier").get(f"/admin/players/{user('player2').pk}/")
    assert "of their winnings is under review until" in words(page)


def test_small_withdrawals_get_no_more_out_and_the_case_stops_nothing_else(sqlite):
    won = dumped()
    turn_on(case_withdrawals_wait=True)
    made = [withdraw(800_00) for _ in range(4)]
    assert waiting() == won
    assert made[2].rest.status == "ready"
    assert made[3].transfer.amount == 800_00
    assert Case.objects.count() == 1


def test_winnings_within_the_threshold_are_paid(sqlite):
    assert withdraw(OWN + dumped(2)).transfer.kind == "withdrawal"


def test_nothing_waits_with_the_control_off(sqlite):
    won = dumped()
    turn_on(review_winnings_above=None)
    assert withdraw(won).transfer.amount == won


def test_winnings_of_over_a_week_ago_are_paid(sqlite, clock):
    won = dumped()
    clock.jump(7 * DAY + 1)
    assert withdraw(won).transfer.amount == won


def test_winnings_from_a_practice_player_are_paid(sqlite):
    won = dumped()
    User.objects.filter(username="player1").update(is_practice=True)
    assert withdraw(won).transfer.amount == won


@pytest.mark.parametrize("shared", ["device", "person", None])
def test_linked_losers_count_as_one(sqlite, shared):
    turn_on()
    for loser in ("player1", "player3"):
        traces.note(user(loser), "::", "one browser" if shared == "device" else loser)
        if shared == "person":
            details = identities.Details("One Person", date(1980, 1, 1), "MADE-UP-1")
            identities.record(user("cashier"), user(loser), details)
        scene = table_for(loser, "player2")
        dump(scene, 2, loser)
        scene.act("close")
    withdraw(5_000_00)
    assert (waiting() > 1_700_00) == bool(shared)


def test_chips_are_traced_through_a_middle_account(sqlite):
    turn_on()
    for loser, winner in (("player1", "player3"), ("player3", "player2")):
        scene = table_for(loser, winner)
        dump(scene, 3, loser, winner)
        scene.act("close")
    withdraw(100)
    assert Case.objects.get().summary.endswith("from player3. It may have come from player1.")


def test_the_statement_shows_each_part_of_a_split_withdrawal_once(sqlite, api):
    won = dumped()
    pay(withdraw(won + 500_00).rest)
    rows = api("player2", "GET me/statement.csv").getvalue().decode().splitlines()
    assert f"-{won / 100:.2f}" in rows[-3]
    assert "-500.00" in rows[-2]


def test_a_ready_withdrawal_is_checked_again_when_it_is_paid(sqlite):
    cast.deposit("player2", 3_000_00)
    early = withdrawals.ask(user("player2"), 3_000_00, "early")
    won = dumped()
    delayed = pay(early)
    assert (delayed.status, delayed.amount) == ("waiting", won)
    assert pay(delayed.rest).transfer.amount == 3_000_00 - won


def test_cancelling_and_asking_again_gets_nothing_out(sqlite):
    won = dumped()
    withdrawals.cancel(user("player2"), withdrawals.ask(user("player2"), won, "k").pk)
    assert withdraw(won).status == "waiting"


def test_the_player_is_told_on_every_page_and_in_the_api(sqlite, api, signed_in):
    won = dumped()
    asked = api("player2", "POST me/withdrawals/", {"amount": won + 100}, "k").json()
    review = api("player2", "GET me/").json()["review"]
    assert (review["amount"], review["ends_at"]) == (won, asked["review_ends_at"])
    assert "of your winnings is under way. It ends by" in review["message"]
    assert review["message"] in words(signed_in("player2").get("/account/"))
    assert api("player1", "GET me/").json()["review"] is None
    assert api("cashier", f"GET players/{user('player2').pk}/").json()["review"] == review


def test_the_case_leads_with_the_flow_of_money_and_clearing_releases_it(sqlite, signed_in):
    made = withdraw(dumped())
    page = signed_in("supervisor").get(f"/admin/cases/{Case.objects.get().pk}/")
    parts = "player2 is cashing out", "Who lost to whom", "in which most passed", "Being withdrawn"
    places = [words(page).index(part) for part in parts]
    assert places == sorted(places)
    assert "The house delayed a payment of $1," in words(page)
    hand = r"\w\w( \w\w){4}"
    decision = rf"player1 (folded|bet or raised), holding {hand} against {hand}\. That gave away"
    assert len(re.findall(decision, words(page))) == 4
    agree(send(page, "clear", reason="Fair"))
    assert withdrawals.find(made.pk).status == "ready"


def test_a_collusion_case_leads_with_its_decisions_in_whole_cents(sqlite, signed_in):
    _, case = a_case()
    text = words(signed_in("supervisor").get(f"/admin/cases/{case.pk}/"))
    assert re.search(r"gave away about \$\d+\.\d\d\. The pot was \$903\.00, and a call", text)
    assert text.index("gave away") < text.index("Being withdrawn")


def test_a_supervisor_is_not_told_to_ask_a_supervisor(sqlite, signed_in):
    turn_on()
    a_case()[0].leave("player2")
    withdraw(100)
    assert "(case 1). Do not tell them." in words(signed_in("supervisor").get("/admin/queue/"))


def test_it_can_be_paid_after_24_hours_with_no_task_running(sqlite, clock):
    made = withdraw(dumped())
    clock.jump(DAY - 1)
    with pytest.raises(Refusal, match="must first approve"):
        pay(made)
    clock.jump(1)
    assert pay(made).status == "paid"


def test_the_periodic_check_makes_it_ready(sqlite, clock):
    made = withdraw(dumped())
    clock.jump(DAY)
    tasks.run_checks()
    assert withdrawals.find(made.pk).status == "ready"


def test_a_hold_outlasts_the_review(sqlite, clock):
    made = withdraw(dumped())
    cases.hold(user("supervisor"), Case.objects.get().pk, "Dumping")
    clock.jump(DAY)
    with pytest.raises(Refusal, match="on hold"):
        pay(made)


def test_a_held_player_is_promised_no_payment_and_no_time(sqlite, signed_in):
    withdraw(dumped() + 500_00)
    assert "Ready to be paid" in words(signed_in("player2").get("/account/"))
    cases.hold(user("supervisor"), Case.objects.get().pk, "Dumping")
    assert "Ready to be paid" not in words(signed_in("player2").get("/account/"))
    assert reviews.waiting(user("player2")).ends_at is None


def test_a_round_that_cannot_be_judged_does_not_stop_the_review(sqlite, monkeypatch):
    won = dumped()
    monkeypatch.setattr(cash_outs, "from_record", lambda record: 1 / 0)
    assert withdraw(won).status == "waiting"


def test_the_end_of_the_review_does_not_skip_another_control(sqlite):
    won = dumped()
    turn_on(withdrawal_approval_above=1_500_00)
    made = withdraw(won + 500_00)
    assert made.rest.status == "ready"
    clear()
    assert withdrawals.find(made.pk).status == "waiting"


def test_only_new_winnings_are_reviewed_again(sqlite):
    won = dumped()
    withdraw(100)
    clear()
    assert withdraw(won).transfer.amount == won
    scene = table_for("player1", "player2")
    dump(scene, 3)
    scene.leave("player2")
    assert withdraw(5_000_00).amount == pytest.approx(won * 3 / 4, rel=0.01)


def dump_again(rounds):
    scene = table_for("player1", "player2")
    dump(scene, rounds)
    scene.act("close")


@pytest.mark.parametrize(("days", "cleared", "waits"), [(0, 0, 1), (2, 0, 1), (7, 0, 0), (0, 1, 0)])
def test_a_review_does_not_let_another_dump_pass_below_the_threshold(
    sqlite, clock, days, cleared, waits
):
    withdraw(dumped())
    if cleared:
        clear()
    clock.jump(days * DAY + 1)
    dump_again(2)
    withdraw(1_000_00)
    later = Review.objects.order_by("pk").values_list("amount", flat=True)[1:]
    assert list(later) == [pytest.approx(900_00, rel=0.02)] * waits


def test_those_seven_days_count_from_the_review(sqlite, clock):
    won = dumped()
    clock.jump(6 * DAY)
    withdraw(won)
    clock.jump(2 * DAY)
    dump_again(2)
    assert withdraw(100_00).status == "waiting"


def test_a_review_does_not_lower_the_threshold_against_other_players(sqlite):
    withdraw(dumped())
    scene = table_for("player3", "player2")
    dump(scene, 2, loser="player3")
    scene.leave("player2")
    assert withdraw(1_000_00).transfer.amount == 1_000_00


def test_each_part_waits_for_its_own_review(sqlite, clock):
    won = dumped()
    withdraw(100)
    clock.jump(DAY - 60)
    dump_again(3)
    made = withdraw(won + 1_400_00)
    first, second = Review.objects.order_by("pk")
    assert (made.review, made.amount) == (first, won - 100)
    assert made.rest.amount == 1_401_00 - second.amount
    clock.jump(60)
    assert pay(made).status == "paid"
    tasks.run_checks()
    assert waiting() == second.amount
    assert withdraw(500_00).transfer.amount == 500_00


def repay(name, amount):
    lines = {user(name).pk: -amount, user("player1").pk: amount}
    asked = cases.repay(user("supervisor"), Review.objects.get().case_id, lines, "Dumped", "k")
    approvals.decide(Correction, user("supervisor2"), asked.pk, True, "")


@pytest.mark.parametrize("asked_for", [1_00, 1_500_00])
def test_only_what_a_repayment_leaves_of_the_winnings_waits(sqlite, asked_for):
    won = dumped()
    withdraw(asked_for)
    repay("player2", won - 300_00)
    withdraw(2_000_00)
    assert (waiting(), reviews.waiting(user("player2")).amount) == (300_00, 300_00)


def test_nothing_waits_once_a_correction_has_taken_the_waiting_withdrawal(sqlite):
    won = withdraw(dumped()).amount
    with transaction.atomic():
        withdrawals.reduce(user("player2"), won, user("supervisor"))
    assert reviews.waiting(user("player2")) is None
    assert withdraw(500_00).transfer.amount == 500_00


def test_the_player_is_not_told_that_an_approved_part_waits(sqlite):
    won = dumped()
    withdrawals.decide(user("supervisor"), withdraw(500_00).pk, True)
    assert reviews.waiting(user("player2")).amount == won - 500_00


def test_the_rounds_are_read_outside_any_transaction(sqlite, monkeypatch):
    find, locked = cash_outs.find, []
    monkeypatch.setattr(
        cash_outs, "find", lambda *args: locked.append(connection.in_atomic_block) or find(*args)
    )
    won = dumped()
    pay(withdrawals.ask(user("player2"), won + 100, "k").rest)
    withdraw(100)
    assert locked == [False] * 3


def test_winnings_that_reach_the_wallet_during_the_check_wait(sqlite):
    turn_on()
    check = reviews.Check(user("player2"))
    won = dumped()
    with transaction.atomic():
        assert [part for _, part in check.parts(OWN)] == [won]


def test_withdrawals_at_once_share_one_review(postgres):
    won = dumped()
    cast.at_once(*[lambda: withdraw(700_00)] * 5)
    assert (waiting(), Review.objects.count(), Case.objects.count()) == (won, 1, 1)


def test_clearing_while_the_player_withdraws_leaves_nothing_waiting(postgres):
    dumped()
    withdraw(100)
    cast.at_once(clear, *[lambda: withdraw(100)] * 4)
    assert waiting() == 0

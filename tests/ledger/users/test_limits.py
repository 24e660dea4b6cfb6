import re

import pytest

from games.tables.players import seats
from ledger.cage.payments import cashier
from ledger.core.refusals import Refusal
from ledger.users import exclusions, limits
from tests.support.cast import FUNDS, Scene, deposit, key, user, wallet

pytestmark = pytest.mark.usefixtures("sqlite", "clock")
DAY = 86_400
LOSING = "Ac 2h Ad 3h 2c 5h 2d 7h 3c 7d"


def limit(kind, amount, period="day"):
    limits.set_limit(user("player1"), kind, period, amount)


def test_a_deposit_limit_counts_the_period_and_starts_afresh_with_the_next(clock):
    clock.jump(40 * DAY)
    limit("deposit", 1000)
    deposit("player1", 600)
    with pytest.raises(Refusal, match=r"\$10.00 a day leaves room for \$4.00"):
        deposit("player1", 401)
    clock.jump(DAY)
    assert deposit("player1", 1000).transfer.amount == 1000


@pytest.mark.parametrize(("period", "fresh_after"), [("week", 7), ("month", 31)])
def test_weeks_start_on_monday_and_months_on_the_first(clock, period, fresh_after):
    clock.now = clock.now.replace(year=2035, month=1, day=1)  # A Monday.
    limit("deposit", 1000, period)
    deposit("player1", 1000)
    clock.jump((fresh_after - 1) * DAY)
    with pytest.raises(Refusal, match="deposit limit"):
        deposit("player1", 1)
    clock.jump(DAY)
    deposit("player1", 1000)


@pytest.mark.parametrize("looser", [9000, None])
def test_loosening_waits_a_day_and_must_then_be_confirmed(clock, looser):
    limit("loss", 2000)
    limit("loss", looser)
    scene = Scene()
    clock.jump(DAY - 1)
    with pytest.raises(Refusal, match="You can confirm this from"):
        limits.confirm_limit(user("player1"), "loss", "day")
    clock.jump(1)
    with pytest.raises(Refusal, match="loss limit"):
        scene.sit("player1", 9000)
    limits.confirm_limit(user("player1"), "loss", "day")
    scene.sit("player1", 9000)


def test_tightening_drops_a_loosening_that_was_waiting(clock):
    for amount in (2000, 9000, 1500):
        limit("loss", amount)
    clock.jump(DAY)
    with pytest.raises(Refusal, match="no such change"):
        limits.confirm_limit(user("player1"), "loss", "day")


def test_losses_and_chips_on_other_tables_both_count_against_a_loss_limit(stack_deck):
    limit("loss", 5000)
    first, second = Scene(players=["player1"], stack=3000), Scene()
    with pytest.raises(Refusal, match=r"room for \$20.00"):
        second.sit("player1", 2001)
    stack_deck(LOSING)
    first.play()
    first.leave("player1")
    second.sit("player1", 4000)
    with pytest.raises(Refusal, match=r"room for \$0.00"):
        seats.top_up(second.id, user("player1"), 1, key())


def test_a_tighter_limit_lets_the_round_finish_and_then_sits_the_player_out():
    scene = Scene(players=["player1", "player2"])
    scene.act("deal")
    scene.move("player1", "ante", amount=500)
    limit("loss", 1000)
    assert scene.finish()["seats"][0]["result"]
    assert [seat["name"] for seat in scene.act("deal")["round"]["seats"]] == ["player2"]
    assert scene.view("player1")["you"]["sitting_out"]["code"] == "limit"
    with pytest.raises(Refusal, match="loss limit"):
        seats.set_sitting_out(scene.id, user("player1"), out=False)


@pytest.mark.parametrize(("exclude", "code"), [(True, "excluded"), (False, "on_break")])
def test_one_who_stays_away_finishes_the_round_and_can_then_only_withdraw(
    api, clock, exclude, code
):
    scene = Scene("as-nas", ["player1", "player2"])
    scene.act("deal")
    for days in (7, 1):  # The second does not shorten the first.
        api("player1", "POST me/break/", {"days": days, "exclude": exclude})
    assert scene.finish()["status"] == "finished"
    assert list(scene.stacks()) == ["player2"]
    clock.jump(6 * DAY)
    refused = api("player1", f"POST tables/{scene.id}/sit/", {"amount": 10_000}, key())
    assert (refused.status_code, refused.json()["error"]["code"]) == (403, code)
    with pytest.raises(Refusal):
        deposit("player1", 100)
    cashier.withdraw(user("cashier"), user("player1"), wallet("player1"), key())
    clock.jump(DAY)
    deposit("player1", FUNDS)


def test_the_reminder_runs_on_across_tables_until_half_an_hour_away(clock, stack_deck):
    stack_deck(LOSING)
    first, second = Scene(players=["player1"]), Scene()
    first.play()
    clock.jump(300)
    first.leave("player1")
    clock.jump(600)
    second.sit("player1")
    played = seats.playing_time(user("player1"), clock.now)
    assert (played["minutes"], played["net"]) == (15, -1000)
    second.leave("player1")
    clock.jump(1801)
    first.sit("player1")
    played = seats.playing_time(user("player1"), clock.now)
    assert (played["minutes"], played["net"]) == (0, 0)


def test_a_deal_that_the_limit_leaves_without_players_still_sits_them_out():
    scene = Scene(players=["player1"])
    limit("loss", 1000)
    with pytest.raises(Refusal, match="players who are ready"):
        scene.act("deal")
    assert scene.view("player1")["you"]["sitting_out"]["code"] == "limit"


def test_a_stake_that_is_in_the_middle_as_the_day_turns_is_still_at_risk(clock, stack_deck):
    stack_deck("Kc 2h Qd 3h Js 5h Ac 7h 3c 7d")  # A tie, so the stakes come back.
    limit("loss", 10_000)
    scene = Scene(players=["player1"])
    scene.act("deal")
    scene.move("player1", "ante", amount=5000)
    scene.act("pause")
    clock.jump(DAY)
    scene.act("resume")
    scene.finish()
    assert limits.used(user("player1").limits.get(), clock.now) == 10_000


def test_one_who_excludes_themselves_during_a_pause_cannot_ante_after_it():
    scene = Scene(players=["player1"])
    scene.act("deal")
    scene.act("pause")
    exclusions.stay_away(user("player1"), 365, exclude=True)
    scene.act("resume")
    assert scene.on_turn() == []
    assert wallet("player1") == FUNDS


def test_the_buy_in_on_offer_is_one_that_the_players_limits_allow(api):
    line = f"GET tables/{Scene('as-nas').id}/buy-in/"
    limit("loss", 8000)
    assert api("player1", line).json() == {"min": 5000, "max": 8000, "wallet": FUNDS}
    limit("loss", 4000)
    assert "leaves room for $40.00" in api("player1", line).json()["error"]["message"]
    exclusions.stay_away(user("player2"), 1, exclude=False)
    assert api("player2", line).json()["error"]["code"] == "on_break"


@pytest.mark.parametrize("paused", [False, True])
def test_a_limit_that_is_tightened_in_the_ante_window_stops_that_ante(api, paused):
    scene = Scene(players=["player1", "player2"])
    scene.act("deal")
    ante = scene.asked("player1") | {"action": "ante", "amount": 5000}
    if paused:
        scene.act("pause")
    api("player1", "PUT me/limits/", {"kind": "loss", "period": "day", "amount": 500})
    if paused:
        scene.act("resume")
    refused = api("player1", f"POST tables/{scene.id}/moves/", ante).json()["error"]["code"]
    assert refused == ("loss_limit" if paused else "stale_prompt")
    assert scene.view("player1")["you"]["sitting_out"]["code"] == "limit"
    assert scene.stacks()["player1"] == 10_000


def test_a_limit_that_forbids_bringing_a_stack_back_says_so(api):
    scene = Scene("as-nas", ["player1"])
    scene.leave("player1")
    limit("loss", 6000)
    assert api("player1", f"GET tables/{scene.id}/buy-in/").json()["error"]["message"] == (
        "The loss limit of $60.00 a day leaves room for $60.00, and this takes $100.00."
        " For half an hour after leaving, you must bring back your stack."
    )


def said(client, **form):
    page = client.post("/account/limits/", form, follow=True).text
    return " ".join(re.findall(r'role="(?:status|alert)">([^<]*)', page))


def test_the_page_says_what_came_of_each_change(signed_in, clock):
    client, which = signed_in("player1"), {"kind": "loss", "period": "day"}
    for do, amount, words in [
        ("limit", "", "no loss limit for a day to lift. Nothing changed."),
        ("limit", "50", "is now $50.00 a day."),
        ("limit", "50", "is still $50.00 a day. Nothing changed."),
        ("limit", "80", "is still $50.00 a day. You have asked to raise it to $80.00, which waits"),
        ("limit", "80", "You had already asked"),
        ("cancel", "", "The change is cancelled. Your loss limit is still $50.00"),
        ("cancel", "", "no such change to cancel"),
        ("limit", "", "You have asked to lift it"),
        ("limit", "40", "is now $40.00 a day. The change that was waiting is cancelled."),
        ("limit", "", "You have asked to lift it"),
    ]:
        assert words in said(client, do=do, amount=amount, **which)
    clock.jump(DAY)
    client = signed_in("player1")
    assert "is lifted" in said(client, do="confirm", **which)
    assert "every 60 minutes. Nothing changed." in said(client, do="remind", minutes=60)
    assert said(client, do="remind", minutes=0) == "Reminders are off."


def test_a_cancelled_raise_can_never_be_confirmed(api, clock):
    which = {"kind": "deposit", "period": "day"}
    for amount in (100, 200):
        api("player1", "PUT me/limits/", which | {"amount": amount})
    (row,) = api("player1", "POST me/limits/cancel/", which).json()
    assert (row["amount"], row["pending_from"], row["pending_amount"]) == (100, None, None)
    clock.jump(DAY)
    assert api("player1", "POST me/limits/confirm/", which).status_code == 404


def test_a_break_must_be_confirmed_and_a_permanent_exclusion_has_no_date(signed_in, api):
    client, scene = signed_in("player1"), Scene()
    said(client, do="pause", days=7)
    assert user("player1").break_until is None
    assert "now on a break until" in said(client, do="pause", days=7, sure="on")
    assert "Nothing changed" in said(client, do="pause", days=1, sure="on")
    assert "now self-excluded until" in said(client, do="exclude", days=1826, sure="on")
    said(client, do="exclude", days=exclusions.LONGEST_DAYS, sure="on")
    player = user("player1")
    for answer in (
        *map(client.get, ("/account/limits/", "/", f"/tables/{scene.id}/")),
        signed_in("cashier").get(f"/admin/players/{player.pk}/"),
        api("player1", f"GET tables/{scene.id}/buy-in/"),
    ):
        assert "self-excluded permanently" in answer.text
        assert f" {player.excluded_until.year}," not in answer.text
    assert api("player1", "GET me/").json()["excluded_for_good"] is True

"""The time bank, automatic top-ups, and showing cards after a round."""

from datetime import timedelta

import pytest

from games import tasks
from games.models import Archive, Round, Table
from games.rules.poker.flop import FlopGame
from games.rules.record import replay
from games.tables.engine import memory
from games.tables.history import load_record
from games.tables.players import moves, seats, top_ups
from games.tables.staff import setup
from ledger.controls import holds
from ledger.core.refusals import Refusal
from ledger.operators import delivery
from ledger.users import limits
from tests.support.cast import FUNDS, Scene, new_player, user, wallet
from tests.support.rounds import all_steps

pytestmark = pytest.mark.usefixtures("either_database", "clock")


def heads_up(players=("player1", "player2"), game="holdem", **settings):
    """Return a table whose round has begun, the player to act, and the other."""
    scene = Scene(game, players, 5000, decide_seconds=20, **settings)
    scene.act("deal")
    (first,) = scene.on_turn()
    return scene, first, next(name for name in players if name != first)


def bank(scene, name):
    """Return the seconds of time bank that are on the clock, and those that are left."""
    view = scene.view(name)
    return view["round"]["time_bank"], view["you"]["time_bank"]


def test_the_time_bank_starts_when_the_clock_runs_out_and_keeps_what_is_not_used(clock):
    scene, name, _ = heads_up()
    clock.pass_(19)
    assert bank(scene, name) == (0, 30)
    clock.pass_(1)
    assert bank(scene, name) == (30, 0)
    clock.pass_(12)
    scene.move(name, "call")
    assert bank(scene, name) == (0, 18)


def test_a_late_wake_up_does_not_spend_the_time_bank(clock):
    heads_up()
    clock.pass_(45)
    assert Table.objects.get().deadline == clock.now + timedelta(seconds=30)


def test_an_absent_player_holds_the_table_up_with_their_time_bank_only_once(clock):
    scene, name, other = heads_up()
    clock.pass_(20)
    clock.pass_(30)
    assert len(all_steps("clock")) == 1
    scene.act("deal")
    scene.move(other, "call")
    assert bank(scene, name) == (0, 2)
    clock.pass_(20)
    assert len(all_steps("clock")) == 2


def test_the_time_bank_does_not_start_for_a_player_who_is_leaving(clock):
    scene, name, _ = heads_up()
    scene.leave(name)
    clock.pass_(20)
    assert scene.round["status"] == "finished"


@pytest.mark.parametrize("cause", ["outage", "pause"])
def test_a_turn_that_the_house_interrupts_starts_again_with_its_time_bank(clock, cause):
    scene, name, _ = heads_up()
    clock.pass_(20)
    if cause == "pause":
        assert scene.act("pause")["round"]["time_bank"] == 0
        scene.act("resume")
    else:
        clock.jump(30, house_up=False)
        clock.pass_(0)
    assert bank(scene, name) == (0, 30)
    assert Table.objects.get().deadline == clock.now + timedelta(seconds=20)


@pytest.mark.parametrize(("minutes_away", "left"), [(29, 5), (31, 30)])
def test_leaving_and_sitting_again_soon_does_not_refill_the_time_bank(clock, minutes_away, left):
    scene, name, _ = heads_up()
    clock.pass_(20)
    clock.pass_(25)
    scene.move(name, "fold")
    scene.leave(name)
    clock.pass_(60 * minutes_away)
    scene.sit(name, 5000)
    assert bank(scene, name) == (0, left)


def test_deciding_to_stay_after_all_does_not_refill_the_time_bank(clock):
    scene, other, name = heads_up()
    scene.move(other, "call")
    scene.leave(name)
    clock.pass_(20)
    moves.use_time_bank(scene.id, user(name).pk, *scene.asked(name).values())
    clock.pass_(28)
    seats.set_sitting_out(scene.id, user(name), False)
    assert bank(scene, name) == (0, 5)


def lose_the_small_blind(players=("player1", "player2"), **settings):
    scene, name, _ = heads_up(players, **settings)
    seats.set_options(scene.id, user(name), auto_top_up=5000)
    scene.move(name, "fold")
    return scene, name


def test_the_sweep_tops_a_stack_up_once(monkeypatch):
    monkeypatch.setattr(delivery, "in_background", lambda _, job: job())
    scene, name = lose_the_small_blind()
    for _ in range(2):
        tasks.sweep()
    assert (scene.stacks()[name], wallet(name)) == (5000, FUNDS - 5050)
    assert top_ups.operators_due() == []


def test_the_next_round_does_not_wait_for_a_top_up(clock):
    scene, name = lose_the_small_blind(pace="auto")
    clock.pass_(6)
    assert scene.round["status"] == "live"
    top_ups.buy_due(None)
    assert scene.stacks()[name] == 5000 - 100


def test_a_player_who_loses_everything_is_topped_up_and_dealt_in(stack_deck):
    stack_deck("As 7d Ah 2c Kd 9s 5h 3c Jd")
    scene, name, other = heads_up()
    seats.set_options(scene.id, user(name), auto_top_up=4000)
    scene.move(name, "raise", amount=4900)
    scene.move(other, "call")
    assert scene.stacks()[name] == 0
    top_ups.buy_due(None)
    assert (scene.stacks()[name], scene.view(name)["you"]["sitting_out"]) == (4000, None)


def test_a_player_who_sits_out_is_not_topped_up():
    scene, name = lose_the_small_blind()
    seats.set_sitting_out(scene.id, user(name), True)
    assert top_ups.operators_due() == []


def test_a_top_up_stops_at_a_maximum_buy_in_that_was_lowered():
    scene, name = lose_the_small_blind()
    setup.change_table(user("dealer"), scene.id, {"max_buy_in": 4980})
    top_ups.buy_due(None)
    assert scene.stacks()[name] == 4980


@pytest.mark.parametrize(
    ("code", "why"),
    [
        ("insufficient_funds", "Your wallet does not cover it."),
        ("loss_limit", "Your loss limit does not allow it."),
        ("funds_held", "Your funds are on hold."),
    ],
)
def test_a_refused_top_up_turns_itself_off_and_says_why(code, why):
    funds = 5049 if code == "insufficient_funds" else FUNDS
    scene, name = lose_the_small_blind([new_player(each, funds) for each in ("ann", "bob")])
    if code == "loss_limit":
        limits.set_limit(user(name), "loss", "day", 5049)
    elif code == "funds_held":
        holds.place(user("supervisor"), user(name), "A test")
    top_ups.buy_due(None)
    you = scene.view(name)["you"]
    message = f"An automatic top-up failed, so it is now off. {why}"
    assert (you["auto_top_up"], you["top_up_notice"]) == (0, {"code": code, "message": message})
    assert (scene.stacks()[name], top_ups.operators_due()) == (4950, [])


@pytest.mark.parametrize(
    ("game", "options", "code"),
    [
        ("holdem", {"auto_top_up": 10_001}, "bad_buy_in"),
        ("holdem", {"auto_top_up": 3999}, "bad_buy_in"),
        ("asian-stud", {"auto_top_up": 10_000}, "not_poker"),
        ("as-nas", {"sit_out_at_big_blind": True}, "no_blinds"),
    ],
)
def test_an_option_that_does_not_fit_the_table_is_refused(api, game, options, code):
    scene = Scene(game, ["player1"])
    answer = api("player1", f"POST tables/{scene.id}/options/", options)
    assert answer.json()["error"]["code"] == code


@pytest.mark.parametrize("game", ["holdem", "as-nas"])
def test_cards_shown_after_a_round_reach_everybody_and_leave_its_archive_alone(api, game):
    scene, folder, name = heads_up(game=game)
    scene.move(folder, "fold")
    before, view = list(Archive.objects.values_list()), scene.view(name)
    assert view["you"]["may_show"]
    for _ in range(2):
        answer = api(name, f"POST tables/{scene.id}/show/", {"round": view["round"]["id"]})
        assert answer.json()["you"]["may_show"] is False
    seen = {each["name"]: [c["card"] for c in each["cards"]] for each in scene.round["seats"]}
    cards = [card["card"] for card in view["you"]["cards"]]
    assert seen == {name: cards, folder: [None] * len(cards)}
    *earlier, line = scene.round["commentary"]
    assert earlier == view["round"]["commentary"]
    assert line["text"].startswith(f"{name} shows {' '.join(cards)}: ")
    assert list(Archive.objects.values_list()) == before


def test_showing_cards_does_not_show_those_of_the_next_round():
    scene, name, _ = heads_up()
    scene.move(name, "fold")
    seats.show_cards(scene.id, user(name), scene.round["id"])
    scene.act("deal")
    scene.move(*scene.on_turn(), "fold")
    assert {card["card"] for seat in scene.round["seats"] for card in seat["cards"]} == {None}


def test_cards_cannot_be_shown_in_play_by_a_stranger_or_too_late():
    scene, name, _ = heads_up()
    first = scene.round["id"]

    def refused(who):
        with pytest.raises(Refusal) as refusal:
            seats.show_cards(scene.id, user(who), first)
        return refusal.value.code

    assert (scene.view(name)["you"]["may_show"], refused(name)) == (False, "cannot_show")
    scene.move(name, "fold")
    assert refused("player3") == "cannot_show"
    scene.act("deal")
    assert refused(name) == "cannot_show"


def test_a_hand_that_was_shown_down_is_not_offered_again():
    scene, *_ = heads_up(game="as-nas")
    scene.finish()
    assert not scene.view("player1")["you"]["may_show"]


def test_the_next_round_waits_three_seconds_after_cards_are_shown(clock):
    scene, name, _ = heads_up(pace="auto", gap_seconds=3)
    scene.move(name, "fold")
    clock.pass_(2)
    seats.show_cards(scene.id, user(name), scene.round["id"])
    assert Table.objects.get().starts_at == clock.now + timedelta(seconds=3)


@pytest.mark.parametrize(
    ("game", "terms", "asked"),
    [
        ("holdem", {"big_blind": 101}, True),
        ("holdem", {"small_blind": 100}, True),
        ("holdem", {"ante": 1}, True),
        ("holdem", {"small_blind": 25, "ante": 25}, True),
        ("holdem", {"small_blind": 25, "ante": 200, "big_blind_ante": True}, True),
        ("holdem", {"small_blind": 25, "big_blind": 50}, False),
        ("holdem", {"structure": "fixed-limit", "time_bank": 60}, False),
        ("as-nas", {"max_bet": 201}, True),
        ("as-nas", {"max_raises": None}, True),
        ("as-nas", {"structure": "pot-limit"}, True),
        ("asian-stud", {"min_ante": 1000}, False),
    ],
)
def test_a_dealer_who_raises_poker_stakes_must_wait_for_the_players_to_agree(game, terms, asked):
    scene = Scene(game, ["player1"])
    setup.change_table(user("dealer"), scene.id, {"terms": terms})
    out = scene.view("player1")["you"]["sitting_out"]
    assert (out and out["code"]) == ("stakes" if asked else None)


def test_a_round_in_play_at_an_upgrade_keeps_the_older_fixed_limit_rule(monkeypatch):
    scene = Scene("holdem", terms={"structure": "fixed-limit"}, min_buy_in=100)
    scene.sit("player1", 5000)
    scene.sit("player2", 5000)
    scene.sit("player3", 130)
    Table.objects.update(button=2)
    with monkeypatch.context() as patch:
        patch.setattr(FlopGame, "version", 1)
        scene.act("deal")
        scene.move("player3", "raise", amount=30)
    assert scene.view("player1")["you"]["prompt"]["offers"][2]["amount"]["min"] == 100
    memory.take(scene.id)
    scene.move("player1", "raise", amount=100)
    ended = Round.objects.get(pk=scene.finish()["id"])
    assert replay(load_record(ended)).result["finished"]

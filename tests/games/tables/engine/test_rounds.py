import json

import pytest

from games.cards import decks
from games.models import Round, Table, Wager
from games.rules.record import replay
from games.rules.registry import GAMES
from games.tables.engine.view import current_views
from games.tables.players import moves, seats
from ledger.books.verify import verify_books
from ledger.core.refusals import Refusal
from ledger.models import Account, Transfer
from tests.games.rules.test_examples import RECORDS
from tests.support.cast import Scene, key, new_player, user

NINE_AGAINST_FOUR = "Kc 2h Qd 3h Js 5h 4c 7h 5c 7d"


def transfers(round_id):
    found = Transfer.objects.filter(round_id=round_id).order_by("pk")
    return list(found.values_list("kind", "source__kind", "destination__kind", "amount"))


def test_a_win_is_posted_gross_with_its_commission_apart(either_database, stack_deck):
    stack_deck(NINE_AGAINST_FOUR)
    scene = Scene(players=["player1"])
    scene.act("deal")
    scene.move("player1", "ante", amount=1000, bonus=100)
    scene.move("player1", "raise")
    assert transfers(scene.round["id"]) == [
        ("ante", "seat", "wagers", 1000),
        ("bonus", "seat", "wagers", 100),
        ("raise", "seat", "wagers", 1000),
        ("refund", "wagers", "seat", 1000),
        ("payout", "house", "seat", 1000),
        ("refund", "wagers", "seat", 1000),
        ("payout", "house", "seat", 2000),
        ("commission", "seat", "commission", 150),
        ("collect", "wagers", "house", 100),
    ]
    wager = Wager.objects.values_list("ante", "bets", "bonus", "gross_win", "commission", "net")
    assert wager.get() == (1000, 1000, 100, 3000, 150, 2750)
    assert scene.stacks() == {"player1": 12_750}
    assert verify_books()


PLAYABLE = [
    record
    for record in RECORDS
    if record["expect"].get("finished")
    and not any("posts" in seat for seat in record["seats"])  # The table decides those.
    and min(seat["stack"] for seat in record["seats"])
    >= GAMES[record["game"]].under(record["terms"]).least_stack
]


@pytest.mark.parametrize("record", PLAYABLE, ids=lambda record: record["name"])
def test_a_worked_round_leaves_the_ledger_as_its_record_says(either_database, stack_deck, record):
    stack_deck(record["deck"])
    least = GAMES[record["game"]].under(record["terms"]).least_stack
    scene = Scene(record["game"], terms=record["terms"], min_buy_in=least, max_buy_in=10**6)
    for seat in record["seats"]:
        scene.sit(new_player(f"seat{seat['seat']}"), seat["stack"])
    Table.objects.update(button=record.get("button", 1) - 1)
    scene.act("deal")
    made = [public for public, _ in replay(record).play.felt.events if public["kind"] == "move"]
    for move, public in zip(record["moves"], made, strict=True):
        name = f"seat{move['seat']}"
        moves.make_move(
            scene.id, user(name).pk, scene.asked(name) | move | {"action": public["action"]}
        )
    held = dict(Account.objects.filter(table_id=scene.id).values_list("kind", "balance"))
    expect = record["expect"]
    assert scene.stacks() == {f"seat{seat}": stack for seat, stack in expect["stacks"].items()}
    assert (held["wagers"], held["house"], held["commission"]) == (
        0,
        expect["house"],
        expect["commission"],
    )


def test_a_repeated_move_is_harmless_and_any_other_late_one_is_refused(either_database):
    scene = Scene(players=["player1", "player2"])
    scene.act("deal")
    ante = scene.asked("player1") | {"action": "ante", "amount": 600}
    for _ in range(2):
        moves.make_move(scene.id, user("player1").pk, ante)
    theirs = scene.asked("player2") | {"action": "pass"}
    for name, late in [
        ("player1", ante | {"amount": 700}),
        ("player1", ante | {"bonus": 100}),
        ("player1", ante | {"action": "pass"}),
        ("player1", theirs),
        ("player2", ante),
        ("player3", theirs),
    ]:
        with pytest.raises(Refusal, match="turn is over"):
            moves.make_move(scene.id, user(name).pk, late)
    assert transfers(ante["round"]) == [("ante", "seat", "wagers", 600)]


def test_a_player_cannot_claim_a_time_out(either_database):
    scene = Scene(players=["player1"])
    scene.act("deal")
    with pytest.raises(Refusal, match="Only the clock"):
        scene.move("player1", "timeout")


def test_the_next_player_in_a_seat_inherits_no_card(either_database):
    scene = Scene("as-nas", ["player1", "player2"])
    scene.act("deal")
    folder = scene.on_turn()[0]
    own = scene.view(folder)["you"]
    scene.move(folder, "fold")
    scene.leave(folder)
    scene.sit("player3", seat=own["seat"])
    assert not any(
        f'"{card["card"]}"' in json.dumps(scene.view("player3")) for card in own["cards"]
    )


def test_no_view_loads_the_deck(either_database, monkeypatch):
    scene = Scene("baseball", ["player1", "player2"])
    scene.act("deal")
    monkeypatch.setattr(decks, "open_deck", None)
    assert current_views(scene.id).seen_by(user("player1").pk)["you"]["cards"]


def test_the_button_moves_one_player_clockwise_past_empty_seats(either_database):
    scene = Scene("baseball")
    for name, seat in (("player1", 2), ("player2", 5), ("player3", 9)):
        scene.sit(name, seat=seat)
    buttons = [scene.play()["button"] for _ in range(4)]
    assert [{2: 5, 5: 9, 9: 2}[button] for button in buttons[:3]] == buttons[1:]
    draws = list(Round.objects.order_by("pk").values_list("draw", flat=True))
    assert [card[0] for _, card in draws[0]].index("J") == len(draws[0]) - 1
    assert (draws[0][-1][0], draws[1:]) == (buttons[0], [None] * 3)


def test_chips_added_in_mid_round_and_players_who_join_wait_for_the_next(either_database):
    scene = Scene("as-nas", ["player1", "player2"])
    scene.act("deal")
    seats.top_up(scene.id, user("player1"), 500, key())
    scene.sit("player3")
    assert [seat["stack"] for seat in scene.round["seats"]] == [9900, 9900]
    first = scene.finish()["seats"][0]["stack"]
    assert [seat["stack"] + 100 for seat in scene.act("deal")["round"]["seats"]][::2] == [
        first + 500,
        10_000,
    ]

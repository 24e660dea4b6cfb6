import pytest

from games.models import Seat, Table
from games.tables.players import seats
from games.tables.staff import setup
from ledger.cage.payments import cashier
from ledger.controls import holds
from ledger.core.refusals import Refusal
from ledger.users import exclusions, limits
from tests.support.cast import FUNDS, Scene, key, new_player, user, wallet

pytestmark = pytest.mark.usefixtures("either_database")
FIRST_WINS = "Ac Kd Ad Kh Ah Ks As Qc Kc Qd"


def test_a_buy_in_sent_twice_seats_once_even_after_leaving():
    scene = Scene()
    for _ in range(2):
        seats.sit(scene.id, user("player1"), 5000, "same")
    assert wallet("player1") == FUNDS - 5000
    for _ in range(2):
        scene.leave("player1")
    seats.sit(scene.id, user("player1"), 5000, "same")
    assert (scene.stacks(), wallet("player1")) == ({}, FUNDS)


@pytest.mark.parametrize(
    ("name", "amount", "seat", "code"),
    [
        ("player1", 5000, None, "already_seated"),
        ("player2", 5000, 1, "seat_taken"),
        ("player2", 5000, 3, "seat_taken"),
        ("player2", 4999, None, "bad_buy_in"),
        ("player2", 200_001, None, "bad_buy_in"),
        ("player2", FUNDS + 1, None, "insufficient_funds"),
        ("manager", 5000, None, "forbidden"),
    ],
)
def test_a_refused_buy_in_leaves_no_trace(name, amount, seat, code):
    scene = Scene("as-nas", ["player1"], capacity=2, max_buy_in=200_000)
    with pytest.raises(Refusal) as refusal:
        scene.sit(name, amount, seat)
    assert refusal.value.code == code
    assert (list(scene.stacks()), wallet("player2")) == (["player1"], FUNDS)


def test_chips_in_the_middle_count_towards_the_greatest_buy_in():
    scene = Scene("as-nas", ["player1", "player2"], min_buy_in=10_000, max_buy_in=10_000)
    scene.act("deal")
    with pytest.raises(Refusal, match="as many chips"):
        seats.top_up(scene.id, user("player1"), 100, key())


def test_leaving_in_mid_round_takes_effect_when_the_round_ends():
    scene = Scene("as-nas", ["player1", "player2"])
    scene.act("deal")
    scene.leave("player1")
    assert wallet("player1") == FUNDS - 10_000
    net = scene.finish()["seats"][0]["result"]["net"]
    assert (list(scene.stacks()), wallet("player1")) == (["player2"], FUNDS + net)


def test_nobody_waits_on_the_ante_of_a_player_who_has_left():
    scene = Scene(players=["player1", "player2"])
    scene.act("deal")
    scene.move("player2", "ante", amount=500)
    scene.leave("player1")
    assert (scene.round["clock"], scene.on_turn()) == ("decide", ["player2"])


def test_a_winner_who_returns_within_half_an_hour_brings_back_their_stack(clock, stack_deck):
    stack_deck(FIRST_WINS)
    scene = Scene("as-nas", ["player1", "player2"], min_buy_in=5000, max_buy_in=10_000)
    Table.objects.update(button=1)
    scene.play()
    scene.leave("player1")
    with pytest.raises(Refusal, match=r"from \$101.00 to \$101.00"):
        scene.sit("player1", 10_000)
    cashier.withdraw(user("cashier"), user("player1"), wallet("player1") - 7000, key())
    with pytest.raises(Refusal, match=r"from \$70.00"):
        scene.sit("player1", 5000)
    clock.jump(1800)
    scene.sit("player1", 5000)


def test_baseball_deals_in_only_those_with_ten_antes_until_they_top_up():
    scene = Scene("baseball", ["player1", "player2"], stack=1000, min_buy_in=1000)
    scene.act("deal")
    loser = scene.on_turn()[0]
    scene.move(loser, "fold")
    assert scene.view(loser)["you"]["sitting_out"]["code"] == "short"
    with pytest.raises(Refusal, match="2 or more players"):
        scene.act("deal")
    seats.top_up(scene.id, user(loser), 100, key())
    assert len(scene.act("deal")["round"]["seats"]) == 2


def test_a_suspension_starts_after_the_round():
    scene = Scene("as-nas", ["player1", "player2"])
    scene.act("deal")
    holds.suspend(user("supervisor"), user("player1"), "Checks")
    assert not any(seat["folded"] for seat in scene.finish()["seats"])
    assert list(scene.stacks()) == ["player2"]
    with pytest.raises(Refusal, match="suspended"):
        scene.sit("player1", 20_000)


def raise_the_ante(scene):
    """The first two players agree to it."""
    setup.change_table(user("dealer"), scene.id, {"terms": {"ante": 300}})
    for name in ("player1", "player2"):
        seats.set_sitting_out(scene.id, user(name), out=False)


def test_a_change_of_terms_waits_for_a_later_round_and_is_told_first(clock):
    scene = Scene("as-nas", ["player1", "player2"], pace="auto", gap_seconds=3)
    clock.pass_(3)
    clock.jump(0.5)
    raise_the_ante(scene)
    assert scene.finish()["wins"][0]["amount"] == 200
    assert "Ante: $3.00 (was $1.00)" in scene.view("player1")["terms_notice"]
    clock.pass_(14)
    assert scene.round["status"] == "finished"
    clock.pass_(1)
    assert scene.round["middle"] == 600
    scene.finish()
    assert scene.view()["terms_notice"] == ""


def test_a_player_who_sat_out_over_a_change_of_terms_is_still_told(clock):
    scene = Scene("as-nas", ["player1", "player2", "player3"])
    seats.set_sitting_out(scene.id, user("player3"), out=True)
    raise_the_ante(scene)
    clock.jump(15)
    scene.play()
    assert "Ante: $3.00 (was $1.00)" in scene.view("player3")["terms_notice"]
    seats.set_sitting_out(scene.id, user("player3"), out=False)
    scene.play()
    assert scene.view()["terms_notice"] == ""


def test_a_stack_too_large_for_a_round_record_goes_back_to_the_wallet(stack_deck):
    stack_deck("Kc 2h Qd 3h Js 5h 4c 7h 5c 7d")
    scene = Scene(players=[new_player("whale", 10**12)], stack=10**12, max_buy_in=10**12)
    scene.play()
    assert (scene.stacks(), wallet("whale")) == ({}, 10**12 + 1425)


def test_the_table_page_shows_the_terms_that_the_round_in_play_will_be_settled_on(signed_in):
    scene, player = Scene(players=["player1"]), signed_in("player1")
    scene.act("deal")
    setup.change_table(user("dealer"), scene.id, {"terms": {"commission_bps": 700}})
    assert "Commission 5%" in player.get(f"/tables/{scene.id}/").text
    scene.finish()
    assert "Commission 7%" in player.get(f"/tables/{scene.id}/").text


def paused_in_the_ante_window():
    scene = Scene(players=["player1", "player2"])
    scene.act("deal")
    scene.act("pause")
    return scene


@pytest.mark.parametrize("why_out", [None, "asked", "dealer"])
def test_a_loss_limit_stops_an_ante_whatever_the_seat_says(why_out):
    scene = paused_in_the_ante_window()
    limits.set_limit(user("player1"), "loss", "day", 100)
    Seat.objects.filter(number=1).update(sitting_out=why_out or "")
    scene.act("resume")
    with pytest.raises(Refusal, match="loss limit"):
        scene.move("player1", "ante", amount=5000)


@pytest.mark.parametrize(
    "go",
    [
        lambda scene: exclusions.stay_away(user("player1"), 183, exclude=True),
        lambda scene: holds.suspend(user("supervisor"), user("player1"), "Why"),
        lambda scene: scene.leave("player1"),
    ],
)
def test_one_who_goes_with_nothing_staked_is_paid_at_once_and_not_asked_again(go):
    scene = paused_in_the_ante_window()
    go(scene)
    assert (wallet("player1"), scene.round["deadline"]) == (FUNDS, None)
    scene.sit("player3", seat=1)
    scene.act("resume")
    assert scene.on_turn() == ["player2"]
    assert scene.finish()["status"] == "finished"
    assert scene.stacks()["player3"] == 10_000


def test_chips_on_other_tables_count_as_wallet_for_one_who_returns():
    name = new_player("parker", 20_000)
    scene = Scene("as-nas", [name], stack=20_000)
    scene.leave(name)
    other = Scene(players=[name], stack=15_000)
    other.act("deal")
    other.move(name, "ante", amount=5000)
    with pytest.raises(Refusal, match=r"from \$200.00"):
        scene.sit(name, 5000)


def test_changing_seats_does_not_bring_the_button_twice_running():
    scene = Scene("as-nas", ["player1", "player2"])
    Table.objects.update(button=1)
    assert scene.play()["button"] == 2
    stack = scene.stacks()["player2"]
    scene.leave("player2")
    scene.sit("player2", stack, seat=3)
    assert [scene.play()["button"] for _ in range(2)] == [1, 3]


@pytest.mark.parametrize("plays", [False, True])
def test_only_a_round_played_gives_back_the_ten_minutes(clock, plays):
    scene = Scene("as-nas", ["player1", "player2"])
    seats.set_sitting_out(scene.id, user("player1"), True)
    clock.pass_(540)
    seats.set_sitting_out(scene.id, user("player1"), False)
    if plays:
        scene.play()
    clock.pass_(900)
    seats.set_sitting_out(scene.id, user("player1"), True)
    clock.pass_(59)
    assert "player1" in scene.stacks()
    clock.pass_(2)
    assert ("player1" in scene.stacks()) == plays

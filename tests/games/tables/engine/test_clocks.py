from datetime import timedelta

import pytest

from games.models import Table
from games.tables.engine import locking, outages, rounds
from games.tables.players import moves, seats
from games.tables.staff import dealer_actions
from games.tasks import run_checks
from ledger.books import accounts
from ledger.core.refusals import Refusal
from ledger.models import Account, Alert
from tests.support.cast import FUNDS, Scene, user, wallet
from tests.support.rounds import all_steps

pytestmark = pytest.mark.usefixtures("either_database", "clock")


def timed_out():
    return len(all_steps("clock"))


def auto(players=("player1",), **settings):
    return Scene(
        players=players, pace="auto", gap_seconds=2, bet_seconds=10, decide_seconds=20, **settings
    )


def test_each_window_has_its_own_clock_and_closes_early_once_all_have_answered(clock):
    scene = auto(["player1", "player2"])
    clock.pass_(2)
    scene.move("player1", "ante", amount=500)
    clock.pass_(9)
    assert scene.on_turn() == ["player2"]
    scene.move("player2", "ante", amount=500)
    clock.pass_(19)
    assert timed_out() == 0
    clock.pass_(1)
    assert scene.stacks() == {"player1": 9500, "player2": 9500}


def test_an_empty_table_waits_for_nothing(clock):
    scene = auto()
    scene.leave("player1")
    assert Table.objects.get().due_at is None


def test_wake_ups_that_are_early_or_doubled_do_nothing(clock):
    scene = auto()
    clock.pass_(2)
    version = scene.view()["version"]
    for _ in range(3):
        locking.wake(scene.id)
    assert scene.view()["version"] == version


def test_a_move_that_finds_its_table_overdue_loses_to_the_time_out_which_is_kept(clock):
    scene = auto()
    clock.pass_(2)
    late = scene.asked("player1") | {"action": "ante", "amount": 500}
    clock.jump(10)
    with pytest.raises(Refusal, match="turn is over"):
        moves.make_move(scene.id, user("player1").pk, late)
    assert (timed_out(), scene.stacks()) == (1, {"player1": 10_000})


def test_two_rounds_timed_out_sit_a_player_out_and_ten_minutes_out_return_the_stack(clock):
    scene = auto()
    for answers in (False, True, False, False):
        assert scene.view("player1")["you"]["sitting_out"] is None
        clock.pass_(2)
        scene.move("player1", "pass") if answers else clock.pass_(10)
    assert scene.view("player1")["you"]["sitting_out"]["code"] == "timeouts"
    clock.pass_(599)
    assert wallet("player1") == FUNDS - 10_000
    clock.pass_(1)
    assert (wallet("player1"), Table.objects.get().due_at) == (FUNDS, None)


def test_a_player_who_comes_back_is_dealt_in_again(clock):
    scene = auto()
    seats.set_sitting_out(scene.id, user("player1"), out=True)
    clock.pass_(60)
    assert scene.round is None
    seats.set_sitting_out(scene.id, user("player1"), out=False)
    clock.pass_(2)
    assert scene.on_turn() == ["player1"]


@pytest.mark.parametrize("back_up", [True, False])
def test_nobody_is_timed_out_for_the_houses_own_outage(clock, back_up):
    scene = auto()
    clock.pass_(2)
    clock.pass_(6)
    clock.jump(4, house_up=False)
    clock.pass_(0, house_up=back_up)
    assert timed_out() == 0
    assert Table.objects.get().deadline == clock.now + timedelta(seconds=10)
    clock.pass_(10)
    assert (timed_out(), scene.round["status"]) == (1, "finished")


def test_a_time_out_waits_to_learn_whether_a_missed_beat_is_an_outage(clock):
    auto()
    clock.pass_(2)
    clock.pass_(8)
    clock.pass_(2, house_up=False)
    assert timed_out() == 0
    clock.jump(0.5, house_up=False)
    clock.pass_(0)
    assert timed_out() == 1


def test_a_failure_restarts_only_its_own_tables_turn_and_only_once(clock):
    failed, other = auto(), auto()
    clock.pass_(2)
    clock.pass_(5)
    outages.beat("test", {}, {failed.id: (clock.now, clock.now)})
    clock.pass_(5)
    assert (failed.round["status"], other.round["status"]) == ("live", "finished")
    clock.pass_(10)
    assert failed.round["status"] == "finished"


@pytest.mark.parametrize(("came_after", "waits"), [(9, True), (10, False)])
def test_a_time_out_waits_only_for_a_move_that_came_in_time(clock, came_after, waits):
    scene = auto()
    clock.pass_(2)
    came_at = clock.now + timedelta(seconds=came_after)
    clock.jump(11)
    outages.beat("another", {scene.id: came_at}, {})
    locking.wake(scene.id)
    assert timed_out() == (not waits)
    outages.beat("another", {}, {})  # It was refused.
    clock.pass_(0.25)
    assert timed_out() == 1


def test_a_report_that_waited_for_the_database_does_not_vouch_for_that_wait(clock):
    scene = auto()
    clock.pass_(2)
    clock.jump(8)
    made_at = clock.now
    clock.jump(2)
    outages.beat("slow", {}, {}, as_of=made_at)
    locking.wake(scene.id)
    assert timed_out() == 0
    outages.beat("slow", {}, {}, as_of=clock.now)
    clock.pass_(0.25)
    assert timed_out() == 1


def test_one_web_process_falling_silent_restarts_the_turn_once(clock):
    auto()
    clock.pass_(2)
    outages.beat("frozen", {}, {})
    for _ in range(10):
        clock.pass_(1, house_up=False)
        outages.beat("test", {}, {})
    assert timed_out() == 0
    clock.pass_(10)
    assert timed_out() == 1


def test_lateness_alone_never_renews_a_deadline(clock):
    auto()
    clock.pass_(2)
    clock.jump(60)
    clock.jump(60, house_up=False)
    outages.beat("test", {}, {})
    clock.pass_(0)
    assert timed_out() == 1


def test_a_pause_stops_the_clocks_and_resuming_restarts_them_in_full(clock):
    scene = auto()
    clock.pass_(2)
    clock.pass_(9)
    scene.act("pause")
    with pytest.raises(Refusal, match="paused"):
        scene.move("player1", "pass")
    clock.pass_(299)
    run_checks()
    assert not Alert.objects.exists()
    clock.pass_(1)
    run_checks()
    assert Alert.objects.get(resolved_at=None).kind == "long_pause"
    scene.act("resume")
    scene.act("add-time")
    clock.pass_(39)
    assert (timed_out(), Alert.objects.filter(resolved_at=None).count()) == (0, 0)
    clock.pass_(1)
    assert timed_out() == 1


def test_at_its_closing_time_a_table_finishes_the_round_and_shows_the_standings(clock):
    closes_at = clock.now + timedelta(seconds=5)
    scene = auto(["player1", "player2", "player3"], game="as-nas", closes_at=closes_at)
    scene.leave("player3")
    clock.pass_(3)
    clock.pass_(2)
    assert scene.view()["closing"]
    loser = scene.on_turn()[0]
    scene.move(loser, "fold")
    standings = scene.view()["standings"]
    assert [row["net"] for row in standings] == [100, 0, -100]
    assert (standings[2]["name"], wallet(loser)) == (loser, FUNDS - 100)
    assert scene.view()["status"] == "closed"


def test_stopping_all_gaming_lets_rounds_finish_and_starts_no_more(clock):
    scene = auto()
    clock.pass_(2)
    dealer_actions.set_gaming_stopped(user("supervisor"), True, "Drill")
    first = scene.finish()["id"]
    clock.pass_(60)
    with pytest.raises(Refusal, match="stopped all gaming"):
        scene.act("deal")
    dealer_actions.set_gaming_stopped(user("supervisor"), False, "Done")
    clock.pass_(2)
    assert scene.round["id"] == first + 1


def test_a_table_that_raises_is_paused_and_flagged_while_the_rest_play_on(clock, monkeypatch):
    broken, sound = auto(), auto()
    start = rounds.start

    def start_or_break(state, *more):
        if state.table.pk == broken.id:
            raise KeyError("As")
        start(state, *more)

    monkeypatch.setattr(rounds, "start", start_or_break)
    clock.pass_(2)
    assert (broken.view()["status"], broken.view()["fault"]) == ("paused", True)
    assert "As" not in Alert.objects.get(kind="fault").message
    assert sound.on_turn() == ["player1"]


def test_a_time_out_that_the_books_refuse_pauses_the_table(clock):
    scene = auto()
    clock.pass_(2)
    scene.move("player1", "ante", amount=500)
    Account.objects.filter(name=accounts.wagers(scene.id)).update(balance=0)
    clock.pass_(20)
    assert (scene.view()["status"], timed_out()) == ("paused", 0)
    assert "the ledger refused a transfer" in Alert.objects.get(kind="fault").message


def test_a_paused_table_closes_on_time_and_takes_its_alert_with_it(clock):
    scene = auto(closes_at=clock.now + timedelta(seconds=400))
    scene.act("pause")
    clock.pass_(300)
    run_checks()
    clock.pass_(100)
    assert (scene.view()["status"], wallet("player1")) == ("closed", FUNDS)
    assert Alert.objects.get().resolution == "The table is closed."


def test_a_fault_in_the_dealers_own_deal_pauses_the_table_too(monkeypatch):
    scene = Scene(players=["player1"])
    monkeypatch.setattr(rounds, "start", None)
    with pytest.raises(Refusal, match="A fault has paused"):
        scene.act("deal")
    assert Alert.objects.get().kind == "fault"


@pytest.mark.parametrize(
    ("leaves", "seconds"), [("before", 3), ("after", 20), ("never", 20), ("and stays", 20)]
)
def test_only_one_who_asked_to_leave_and_then_ran_out_of_time_is_not_waited_for_again(
    clock, stack_deck, leaves, seconds
):
    stack_deck("2c 2d Ac Kc Ad Kd Ah Kh As Ks")
    scene = Scene("baseball", ["player1", "player2"], decide_seconds=20)
    scene.act("deal")
    (opener,) = scene.on_turn()
    if leaves in ("before", "and stays"):
        scene.leave(opener)
    clock.pass_(19)
    assert timed_out() == 0
    clock.pass_(1)
    if leaves == "after":
        scene.leave(opener)
    scene.move(scene.on_turn()[0], "check")
    if leaves == "and stays":
        seats.set_sitting_out(scene.id, user(opener), False)
    assert scene.on_turn() == [opener]
    assert Table.objects.get().deadline == clock.now + timedelta(seconds=seconds)

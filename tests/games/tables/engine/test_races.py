"""On PostgreSQL, with a connection for each contestant."""

import threading
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import psycopg
import pytest
from django.db import connection

from games.models import Round, Table, VoidRequest
from games.tables.engine import locking
from games.tables.players import moves, seats
from games.tables.staff import voids
from ledger.books import accounts
from ledger.books.verify import verify_books
from ledger.cage.corrections import adjustments
from ledger.cage.payments import cashier
from ledger.controls import approvals
from ledger.core.refusals import Refusal
from ledger.models import Account, Adjustment, Transfer, User
from ledger.users import limits
from tests.support import servers
from tests.support.cast import FUNDS, Scene, deposit, key, new_player, user, wallet
from tests.support.rounds import steps_of

from ....support.time import set_time


@pytest.fixture(autouse=True)
def _books_stay_sound(postgres):
    yield
    verify_books()
    assert not Table.objects.exclude(fault="").exists()


def race(*contestants):
    """How each ended: "ok", or its refusal's code."""
    line = threading.Barrier(len(contestants))

    def run(contestant):
        connection.ensure_connection()
        line.wait()
        try:
            contestant()
        except Refusal as refusal:
            return refusal.code
        finally:
            connection.close()
        return "ok"

    with ThreadPoolExecutor(len(contestants)) as pool:
        return list(pool.map(run, contestants))


def ante(scene, amount=500):
    asked = scene.asked("player1") | {"action": "ante", "amount": amount}
    return partial(moves.make_move, scene.id, user("player1").pk, asked)


def count(kind):
    return Transfer.objects.filter(kind=kind).count()


def test_a_double_click_moves_money_once():
    scene = Scene(players=["player1"])
    scene.act("deal")
    assert race(*[ante(scene)] * 4) == ["ok"] * 4
    assert count("ante") == 1


def test_of_two_different_answers_one_is_taken():
    scene = Scene(players=["player1"])
    scene.act("deal")
    assert sorted(race(ante(scene, 500), ante(scene, 600))) == ["ok", "stale_prompt"]
    assert count("ante") == 1


def test_a_click_that_arrives_a_round_late_moves_nothing():
    scene = Scene(players=["player1"])
    scene.act("deal")
    late = ante(scene)
    scene.act("no-more-bets")
    assert race(late, partial(scene.act, "deal")) == ["stale_prompt", "ok"]
    assert race(late) == ["stale_prompt"]
    assert count("ante") == 0


def test_a_move_that_races_its_deadline_is_played_or_timed_out_never_both(clock, monkeypatch):
    """The mover's clock says that there is time, and the worker's that there is none."""
    scene, own = Scene(players=["player1", "player2"]), threading.local()
    set_time(monkeypatch, lambda: getattr(own, "now", clock.now))
    taken = 0
    for _ in range(8):
        clock.pass_(0)
        for name in scene.stacks():
            seats.set_sitting_out(scene.id, user(name), out=False)
        round_id, move, in_time = scene.act("deal")["round"]["id"], ante(scene), clock.now

        def move_in_time(move=move, in_time=in_time):
            own.now = in_time
            move()

        clock.jump(15)
        outcome, _ = race(move_in_time, partial(locking.wake, scene.id))
        taken += outcome == "ok"
        (answer,) = (s for s in steps_of(Round.objects.get(pk=round_id)) if s.prompt == 1)
        assert answer.by == {"ok": "player", "stale_prompt": "clock"}[outcome]
        assert count("ante") == taken
        scene.finish()


def test_two_buy_ins_that_race_for_one_balance_spend_it_once():
    tables = [Scene(), Scene()]
    outcomes = race(*[partial(scene.sit, "player1", FUNDS) for scene in tables])
    assert sorted(outcomes) == ["insufficient_funds", "ok"]
    assert sum(len(scene.stacks()) for scene in tables) == 1


def test_two_tables_at_once_cannot_pass_a_loss_limit():
    limits.set_limit(user("player1"), "loss", "day", 15_000)
    outcomes = race(*[partial(Scene().sit, "player1", 10_000) for _ in range(3)])
    assert sorted(outcomes) == ["loss_limit", "loss_limit", "ok"]


def test_a_withdrawal_that_races_a_buy_in_never_overdraws():
    scene = Scene()
    for _ in range(5):
        pay_out = partial(cashier.withdraw, user("cashier"), user("player1"), FUNDS, key())
        outcomes = race(pay_out, partial(scene.sit, "player1", FUNDS))
        assert (sorted(outcomes), wallet("player1")) == (["insufficient_funds", "ok"], 0)
        deposit("player1", FUNDS) if outcomes[0] == "ok" else scene.leave("player1")


def test_a_deposit_sent_three_times_at_once_posts_once():
    race(*[partial(cashier.deposit, user("cashier"), user("player1"), 100, "same")] * 3)
    assert wallet("player1") == FUNDS + 100


def test_two_players_cannot_take_one_seat():
    scene = Scene()
    outcomes = race(*[partial(scene.sit, name, seat=3) for name in ("player1", "player2")])
    assert sorted(outcomes) == ["ok", "seat_taken"]


def test_two_approvals_at_once_post_once():
    scene = Scene("as-nas", ["player1", "player2"])
    request = voids.ask(user("dealer"), scene.act("deal")["round"]["id"], "Misdeal")
    asked = adjustments.ask(user("cashier"), user("player3"), 9000, "Goodwill", key())
    for decide, item in (
        (partial(approvals.decide, VoidRequest), request),
        (partial(approvals.decide, Adjustment), asked),
    ):
        deciders = [
            partial(decide, user(name), item.pk, True) for name in ("supervisor", "supervisor2")
        ]
        assert race(*deciders) == ["ok", "ok"]
    assert (count("refund"), count("adjustment")) == (2, 1)


def test_tables_that_close_on_the_same_wallets_do_not_deadlock():
    names = ["player1", "player2", "player3"]
    tables = [Scene(players=names[::step]) for step in (1, -1, 1, -1)]
    assert race(*[partial(scene.act, "close") for scene in tables]) == ["ok"] * 4
    assert [wallet(name) for name in names] == [FUNDS] * 3


def locks_taken_while_waiting(postgres, held, deed):
    """Which wallets the deed holds while it waits for one that somebody else has locked."""
    wallets = set(Account.objects.filter(kind="wallet").values_list("name", flat=True))
    waiting = "SELECT 1 FROM pg_locks WHERE NOT granted"
    free = "SELECT name FROM ledger_account FOR NO KEY UPDATE SKIP LOCKED"
    with ThreadPoolExecutor(1) as pool:
        with psycopg.connect(postgres) as holder:
            holder.execute("SELECT 1 FROM ledger_account WHERE name = %s FOR UPDATE", [held])
            done = pool.submit(race, deed)
            servers.wait_for(lambda: holder.execute(waiting).fetchall(), "the deed to wait")
            taken = wallets - {name for (name,) in holder.execute(free)}
        assert done.result() == ["ok"]
    return taken


@pytest.mark.parametrize("deed", ["sit", "top up"])
def test_a_buy_in_that_cashes_out_another_player_locks_their_wallets_in_order(postgres, deed):
    scene = Scene(players=["player1", "player3"] if deed == "top up" else ["player1"])
    User.objects.filter(username="player1").update(suspended=True)
    buy = partial({"sit": seats.sit, "top up": seats.top_up}[deed], scene.id, user("player3"))
    first = accounts.wallet(user("player1").pk)
    assert locks_taken_while_waiting(postgres, first, partial(buy, 5000, key())) == set()
    assert wallet("player1") == FUNDS


@pytest.mark.parametrize("place", range(6))
def test_a_batch_locks_its_accounts_in_id_order(postgres, place):
    names = [new_player(f"extra{n}") for n in range(6)]
    scene, wallets = Scene(players=names[::-1]), [accounts.wallet(user(n).pk) for n in names]
    close = partial(scene.act, "close")
    assert locks_taken_while_waiting(postgres, wallets[place], close) == set(wallets[:place])

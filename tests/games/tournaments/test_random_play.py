"""Random tournaments with random accidents, checked against a separate account of the rules."""

from collections import Counter
from contextlib import contextmanager, suppress
from datetime import timedelta
from fractions import Fraction
from random import Random

import pytest
from django.db import connection

from games.audit import seals
from games.audit.pack.check import check_pack
from games.audit.pack.reader import Pack
from games.audit.pack.writer import write_pack
from games.models import Entrant, Round, Seat, Table
from games.tables.players import seats
from games.tables.staff import voids
from games.tournaments import cancelling, director, organising
from ledger.books import accounts
from ledger.controls import approvals
from ledger.core import clock as house_clock
from ledger.core.days import Period
from ledger.core.refusals import Refusal
from ledger.models import Alert
from tests.support.cast import FUNDS, new_player, user, wallet

from .field import Field, all_in, meekly

BUY_IN, FEE, CHIPS = 10_01, 49, 600
GAMES = ("holdem", "holdem", "omaha", "as-nas", "baseball", "asian-stud")
QUICK = 3


class Crash(BaseException):
    """Like the death of a process, nothing catches it."""


class Trial:
    def __init__(self, clock, seed):
        self.luck = luck = Random(seed)
        game, size = GAMES[seed % len(GAMES)], luck.randint(5, 10 if seed < QUICK else 24)
        self.is_poker = game != "asian-stud"
        self.shares = luck.choice([[100], [65, 35], [50, 30, 20], [40, 30, 20, 10]])
        settings = {"game": game, "seats": luck.randint(2, 5), "prizes": self.shares}
        settings |= {"buy_in": BUY_IN, "fee": FEE, "chips": CHIPS}
        settings |= {"level_seconds": 10, "decide_seconds": 5}
        if not self.is_poker:
            settings["rounds"] = luck.randint(2, 6)
        elif luck.random() < 0.5:
            starts_at = house_clock.now() + timedelta(seconds=1)
            settings |= {"starts_at": starts_at, "late_minutes": 1, "re_entries": 1}
        elif luck.random() < 0.4:
            settings["minutes"] = 1
        self.field = Field(clock, size, **settings)
        self.paid_in, self.disqualified = Counter(self.field.names), set()
        self.may_cancel, self.boldness = luck.random() < 0.3, luck.uniform(0.1, 0.6)
        # Whether the director has finished a run since the last player went out.
        self.is_current = False

    def play(self):
        field = self.field
        for _ in range(500):
            if field.row.ended_at:
                return
            for table in field.tables():
                field.clock.jump(0.01)
                with suppress(Refusal):  # A disqualified player may only fold.
                    field.play_round(table, self.choose)
            with suppress(Refusal):
                self.have_an_accident()
            field.clock.jump(1)
            self.direct()
            self.check_chips()
            self.let_tables_deal()
        raise AssertionError("it never ended")

    def choose(self, offers):
        chance = self.luck.random()
        return None if chance > 0.9 else (all_in if chance < self.boldness else meekly)(offers)

    def have_an_accident(self):
        field, luck, boss = self.field, self.luck, user("supervisor")
        chance, seated = luck.random(), list(field.seated().order_by("pk"))
        live = list(self.rounds().filter(ended_at=None))
        if field.row.is_paused or chance < 0.04:
            organising.set_paused(boss, field.id, luck.random() < 0.5)
        elif chance < 0.1 and seated:
            seat = luck.choice(seated)
            seats.leave(seat.table_id, seat.player)
        elif chance < 0.13 and seated:
            player = luck.choice(seated).player
            organising.disqualify(boss, field.id, player, "Cheating")
            self.disqualified |= {each.pk for each in self.entrants(player=player, prize=0)}
        elif chance < 0.2 and live:
            asked = voids.ask(user("dealer"), luck.choice(live).pk, "A fault")
            approvals.decide(type(asked), boss, asked.pk, True)
        elif chance < 0.3 and self.may_cancel:
            asked = cancelling.ask(boss, field.id, "A power cut")
            approvals.decide(type(asked), user("supervisor2"), asked.pk, True)
        elif chance > 0.75 and field.row.takes_entries:
            out = set(self.paid_in) - {e.player.username for e in self.entrants(status="in")}
            name = min(out) if out and chance > 0.85 else new_player(f"late{chance}"[:20])
            self.paid_in[field.enter(name, re_enter=True)] += 1

    def direct(self):
        before, self.is_current = self.places_at_tables(), False
        is_due = self.field.id in director.due(house_clock.now())
        with suppress(Crash), crashing(self.luck.randint(1, 600)):
            director.advance(self.field.id)
            self.is_current = is_due
        self.check_moves(before, self.places_at_tables())

    def let_tables_deal(self):
        """A table deals only if each other table that will deal again is within one of it."""
        known, sizes = set(self.rounds().values_list("pk", flat=True)), self.sizes()
        staying = Table.objects.filter(pk__in=sizes).exclude(waits="seating")
        smallest = min((sizes[table.pk] for table in staying), default=0)
        self.field.clock.pass_(2)
        is_mid_hand = any(ended is None for _, ended in self.field.row.hands)
        if self.is_current and self.is_poker and not is_mid_hand:
            for begun in self.rounds().exclude(pk__in=known):
                assert len(begun.seats) <= smallest + 1, sizes

    def entrants(self, **filters):
        found = Entrant.objects.filter(tournament=self.field.id, **filters)
        return found.select_related("player", "seat").order_by("pk")

    def rounds(self):
        return Round.objects.filter(table__tournament=self.field.id).order_by("pk")

    def sizes(self):
        return Counter(self.field.seated().values_list("table", flat=True))

    def places_at_tables(self):
        """By entry: its table, and how many rounds will pass before it is the big blind."""
        seated, found = list(self.entrants(seat__isnull=False, seat__left_at=None)), {}
        for table in Table.objects.filter(pk__in=self.sizes()).select_related("round"):
            last = table.round.seats if table.round else []
            big = next((seat["seat"] for seat in last if seat.get("posts") == "big_blind"), None)
            here = [each for each in seated if each.seat.table_id == table.pk]
            here.sort(key=lambda each: (each.seat.number <= (big or 0), each.seat.number))
            found |= {each.pk: (table.pk, big and n) for n, each in enumerate(here)}
        return found

    def check_moves(self, before, after):
        """Each other change at the two tables may shift a player by one more place."""
        changed = [pk for pk in before | after if before.get(pk, [0])[0] != after.get(pk, [0])[0]]
        for pk in set(changed) & set(before) & set(after):
            (source, had), (_, has) = before[pk], after[pk]
            if source in self.field.tables() and None not in (had, has):
                assert abs(had - has) <= len(changed)

    def check_chips(self):
        """At poker, chips come only with an entry, and go only with a disqualified player."""
        field = self.field
        if self.is_poker and not field.row.ended_at:
            removed = self.entrants(pk__in=self.disqualified, seat__left_at__isnull=False)
            total = (field.chips() or 0) + sum(each.seat.left_with for each in removed)
            assert total == CHIPS * self.entrants(seat__isnull=False).count()
            players = list(field.seated().values_list("player", flat=True))
            assert len(players) == len(set(players))

    def merit(self, entrant):
        """Rank an entry by its rounds: higher is better."""
        if entrant.pk in self.disqualified:
            return (0,)
        stack = entrant.seat.left_with if entrant.seat else CHIPS
        if stack or not self.is_poker:
            return (2, stack)
        played = self.rounds().filter(table=entrant.seat.table_id, status="finished")
        played = played.filter(ended_at__lte=entrant.seat.left_at)
        last = [each for each in played if each.seat_of(entrant.player_id)][-1]
        when = last.ended_at
        for began, ended in (map(when.fromisoformat, hand) for hand in self.field.row.hands):
            when = began if began <= last.started_at <= ended else when
        return (1, when, last.stacks[last.seat_of(entrant.player_id)])

    def check_results(self):
        merits = {each: self.merit(each) for each in self.entrants()}
        left = [each for each, merit in merits.items() if merit[0] == 2]
        is_cancelled = self.field.row.status == "cancelled"
        assert len(merits) == self.paid_in.total()
        if is_cancelled and len(left) == len(merits):
            assert {wallet(name) for name in self.paid_in} == {FUNDS}
            return
        pool, shares = BUY_IN * len(merits), self.shares[: len(merits) - len(self.disqualified)]
        prizes = [Fraction(pool * share, sum(shares)) for share in shares]
        balances = {name: FUNDS - n * (BUY_IN + FEE) for name, n in self.paid_in.items()}
        for each, merit in merits.items():
            above = sum(other > merit for other in merits.values())
            tied = list(merits.values()).count(merit)
            due = sum(prizes[above : above + tied]) / tied
            if is_cancelled and each in left:
                rest, n = sum(prizes[: len(left)]), len(left)
                least = prizes[n - 1] if n <= len(prizes) else rest / 2 / n
                chips = sum(merits[other][1] for other in left)
                due = least + (rest - least * n) * (Fraction(merit[1], chips) if chips else 1 / n)
                balances[each.player.username] += FEE
            # Rounding costs a cent, and a cancellation rounds once for each player who is left.
            assert abs(each.prize - due) < 2 + is_cancelled * len(left)
            assert each.place == above + 1
            balances[each.player.username] += each.prize
        assert sum(each.prize for each in merits) == pool
        assert {name: wallet(name) for name in balances} == balances

    def most_moves_to_balance(self):
        """Count the times that one player left a table that played on."""
        left = Seat.objects.filter(table__tournament=self.field.id, entrant=None)
        closed_at = {seat.table_id: seat.left_at for seat in Seat.objects.order_by("left_at")}
        moved = Counter(seat.player_id for seat in left if seat.left_at < closed_at[seat.table_id])
        return max(moved.values(), default=0)


@contextmanager
def crashing(statements):
    """Die just before that many more statements have been sent."""
    left = iter(range(statements, -(10**6), -1))

    def send(execute, sql, *rest):
        if next(left) <= 0 and "SAVEPOINT" not in sql:
            raise Crash
        return execute(sql, *rest)

    with connection.execute_wrapper(send):
        yield


@pytest.mark.parametrize(
    "seed", [pytest.param(n, marks=[pytest.mark.slow] * (n >= QUICK)) for n in range(36)]
)
def test_any_tournament_ends_with_the_right_chips_places_and_prizes(sqlite, clock, tmp_path, seed):
    trial = Trial(clock, seed)
    trial.play()
    trial.check_results()
    assert trial.most_moves_to_balance() <= 3
    assert not Table.objects.exclude(status="closed").exists()
    assert not Alert.objects.filter(kind__in=["tournament", "fault"]).exists()
    assert accounts.balance(accounts.prizes(trial.field.id)) == 0
    clock.jump(1)
    seals.seal_until(house_clock.now())
    assert all(seals.verify_house())
    (pack := tmp_path / "pack").mkdir()
    write_pack(pack, Period(), lambda share: None)
    assert check_pack(Pack(pack)).noted == ()

"""Fills a PostgreSQL house with a long past, quickly, as books that verify.

The real rules play each round and the real ledger posts its transfers, a hundred rounds to a
commit. Only the tables' own bookkeeping is passed over: a round's rows are copied in as it ended.
"""

import json
from contextlib import contextmanager
from itertools import cycle, islice
from random import Random

from django.contrib.auth.models import Group
from django.db import connection, transaction
from django.db.models import JSONField, Max

from games.cards import decks
from games.models import Archive, Round, Table, Wager
from games.rules.engine.play import Play
from games.rules.fairness import sealing
from games.rules.tally import tally
from games.tables.engine import archives, chips
from games.tables.engine.steps import Played
from games.tables.staff import setup
from ledger import books
from ledger.books import Posting, accounts
from ledger.books.chain import utc_text
from ledger.core import clock
from ledger.core.roles import Role
from ledger.models import Account, Entry, User
from tests.support import cast

from .policy import FLOOR, ordinary_move

FUNDS = 100_000_000
STACK = 20_000
# A party buys in, plays this many rounds, and cashes out.
SITTING = 10
BATCH, ROUNDS_A_COMMIT = 2000, 100


def enrol(count, prefix):
    """Players with money in their wallets, and no passwords."""
    names = [f"{prefix}{number}" for number in range(count)]
    players = User.objects.bulk_create(
        User(username=name, folded_name=name, password="!") for name in names
    )
    Group.objects.get(name=Role.PLAYER).user_set.add(*players)
    Account.objects.bulk_create(
        Account(name=accounts.wallet(p.pk), kind="wallet", player=p) for p in players
    )
    cashier = cast.user("cashier").pk
    deposits = [
        Posting(cast.key(), "deposit", accounts.CAGE, accounts.wallet(p.pk), FUNDS, p.pk, cashier)
        for p in players
    ]
    for start in range(0, count, BATCH):
        books.post(deposits[start : start + BATCH])
    return players


def fill(players, *, entries=0, rounds=0, seats=5, floor=FLOOR, by_step=False):
    """Play until the house has this many entries and rounds. The first player never rests.

    A round's transfers share one time. `by_step` is slower, and gives each step's their own, as in
    real play. That matters to the size of an index, which stores a repeated time once.
    """
    past = _Past(floor, by_step)
    regular, others = players[0], cycle(players[1:])
    tables = cycle(past.tables)
    entries, rounds = entries - Entry.objects.count(), rounds - Round.objects.count()
    with _without_foreign_key_checks():
        while past.entries < entries or past.rounds < rounds:
            past.sitting(next(tables), [regular, *islice(others, seats - 1)])
            if len(past.ended) >= ROUNDS_A_COMMIT:
                past.write()
        past.write()
    Table.objects.bulk_update(past.tables, ["deck_number", "chain_head"])
    with connection.cursor() as cursor:
        cursor.execute("SELECT setval('games_round_id_seq', %s)", [past.last_round or 1])
        # As a house that grew over months would long since have done.
        cursor.execute("VACUUM ANALYZE")
        cursor.execute("CHECKPOINT")


@contextmanager
def _without_foreign_key_checks():
    with connection.cursor() as cursor:
        cursor.execute("SET session_replication_role = replica")
        yield
        cursor.execute("RESET session_replication_role")


class _Past:
    def __init__(self, floor, by_step):
        self.luck, self.dealer, self.by_step = Random(1), cast.user("dealer"), by_step
        self.tables = [
            setup.create_table(self.dealer, game, {"name": f"Old {game}", "terms": terms})
            for game, terms in floor
        ]
        self.last_round = Round.objects.aggregate(last=Max("pk", default=0))["last"]
        self.entries = self.rounds = 0
        self.postings, self.seats = [], []
        self.ended, self.wagers = [], []

    def sitting(self, table, party):
        rules, stacks = table.rules, dict.fromkeys(range(1, len(party) + 1), STACK)
        for player in party:
            name = accounts.seat(table.pk, player.pk)
            self.seats.append(Account(name=name, kind="seat", player=player, table_id=table.pk))
            self._carry("buy_in", accounts.wallet(player.pk), name, STACK, table, player)
        for _ in range(SITTING):
            if min(stacks.values()) >= rules.least_stack:
                stacks = self._round(table, rules, party, stacks)
        for player, stack in zip(party, stacks.values(), strict=True):
            route = accounts.seat(table.pk, player.pk), accounts.wallet(player.pk)
            if stack:
                self._carry("cash_out", *route, stack, table, player)

    def write(self):
        if not self.postings:
            return
        with transaction.atomic():
            Account.objects.bulk_create(self.seats, ignore_conflicts=True)
            ended_at = {group[0].round_id: books.post(group).at for group in self.postings}
            _copy(Round, [self._columns(e.round, ended_at[e.round.pk]) for e in self.ended])
            _copy(Archive, list(map(self._archive, self.ended)))
            _copy(Wager, [row | {"ended_at": ended_at[row["round"]]} for row in self.wagers])
        self.postings, self.seats, self.ended, self.wagers = [], [], [], []

    def _columns(self, round_, at):
        round_.started_at = round_.ended_at = at
        return {field.name: getattr(round_, field.attname) for field in Round._meta.fields}

    def _archive(self, ended):
        table = next(table for table in self.tables if table.pk == ended.round.table_id)
        row = archives.to_row(ended, table.chain_head)
        table.chain_head = row.hash
        return {"round": row.round_id, "body": row.body, "previous": row.previous, "hash": row.hash}

    def _carry(self, kind, source, destination, amount, table, player):
        self._post(
            [Posting(cast.key(), kind, source, destination, amount, player.pk, table_id=table.pk)]
        )

    def _post(self, postings):
        self.postings += [postings] if postings else []
        self.entries += 2 * len(postings)

    def _round(self, table, rules, party, stacks):
        self.rounds += 1
        self.last_round += 1
        table.deck_number += 1
        secret = decks.shuffle(rules)
        cards = decks.cards_of(secret)
        commitment = sealing.commitment(card.hash(table.pk, table.deck_number) for card in cards)
        sets = rules.sets_in_play(len(party))
        button = table.deck_number % len(party) + 1 if rules.is_poker else None
        order = decks.in_dealing_order(cards, sets, commitment, {})
        play = Play(rules, stacks, [card.card for card in order], button)
        steps = self._play_out(play)
        players = {seat: player.pk for seat, player in enumerate(party, 1)}
        public = [part for part, _ in play.felt.events]
        numbered = enumerate(public)
        for count in [len(step.events) for step in steps] if self.by_step else [len(public)]:
            self._post(chips.postings(table.pk, self.last_round, players, islice(numbered, count)))
        self.wagers += [
            {"round": self.last_round, "player": players[seat], "seat": seat, **row._asdict()}
            for seat, row in tally(public).items()
        ]
        round_ = Round(
            id=self.last_round,
            table_id=table.pk,
            number=table.deck_number,
            status="finished",
            game=table.game,
            game_version=rules.version,
            terms=table.terms,
            clocks={"bet": table.bet_seconds, "decide": table.decide_seconds},
            seats=[
                {"seat": seat, "stack": stacks[seat], "player": p.pk, "name": p.username}
                for seat, p in enumerate(party, 1)
            ],
            button=button,
            commitment=commitment,
            cuts={},
            set_aside=[card._asdict() for card in cards if card.set > sets],
            dealer_id=self.dealer.pk,
            house=play.felt.house,
            commission=play.felt.commission,
        )
        self.ended.append(archives.Ended(round_, steps, (utc_text(clock.now()), secret)))
        return play.felt.stacks

    def _play_out(self, play):
        felt = play.felt
        steps = [Played(None, None, "dealer", clock.now(), list(felt.events))]
        while not play.finished:
            prompt, told = next(iter(felt.prompts.values())), len(felt.events)
            move = play.move({"seat": prompt["seat"], **ordinary_move(prompt, self.luck)})
            made = prompt["id"], move.for_record(), "player", clock.now()
            steps.append(Played(*made, felt.events[told:]))
        return steps


def _copy(model, rows):
    if not rows:
        return
    defaults = {f.name: f.get_default() for f in model._meta.fields if f.has_default()}
    rows = [defaults | row for row in rows]
    given = [model._meta.get_field(name) for name in rows[0]]
    columns = ", ".join(f'"{field.column}"' for field in given)
    as_json = [isinstance(field, JSONField) for field in given]
    statement = f"COPY {model._meta.db_table} ({columns}) FROM STDIN"
    with connection.cursor() as cursor, cursor.copy(statement) as copy:
        for row in rows:
            pairs = zip(row.values(), as_json, strict=True)
            cells = [json.dumps(v) if encode and v is not None else v for v, encode in pairs]
            copy.write_row(cells)

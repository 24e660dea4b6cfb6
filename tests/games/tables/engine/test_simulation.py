"""Two web processes and a worker take every kind of input, in an order that a seed decides.

Messages come late, out of order or never. Commits fail, are overtaken, or lose their answer.
After each step, `invariants` checks memory, storage and the views against each other.
"""

from collections import Counter
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta
from functools import partial
from itertools import cycle
from random import Random

import pytest
from django.db import OperationalError, connection, connections

from games.audit import seals
from games.audit.pack.check import check_pack
from games.audit.pack.reader import Pack
from games.audit.pack.writer import write_pack
from games.cards import dealing, decks, replacements
from games.models import Replacement, Round, Source, Table, VoidRequest
from games.rules.fairness import by_hand
from games.rules.registry import GAMES
from games.tables.engine import inputs, locking, outbox, saving
from games.tables.engine.view import Views
from games.tables.live.viewers import CHANGES, Viewer
from games.tables.players import moves, seats, top_ups
from games.tables.staff import dealer_actions, setup, voids
from ledger.controls import approvals, holds
from ledger.core import languages
from ledger.core.days import Period
from ledger.core.refusals import Refusal
from ledger.users import limits
from tests.conftest import slow_on_postgres
from tests.support.cast import PLAYERS, Scene, key, new_player, user
from tests.support.processes import Network, Process

from .invariants import LANGUAGES, Invariants

# How often each method of `Simulation` is chosen.
WEIGHTS = {
    **{"play": 40, "deal_cards": 12, "wait": 9, "sit": 10, "move_on": 10, "act": 4},
    **{"sit_out": 3, "top_up": 3, "leave": 1, "queue": 2, "use_time_bank": 2, "post_blind": 1},
    **{"burn": 2, "replace": 3, "void": 1, "change_terms": 2, "restrict": 1, "stop_gaming": 0.5},
    **{"set_options": 2, "buy_top_ups": 2, "show_cards": 2},
    **{"limit_losses": 0.2, "seal": 0.3, "tick": 2, "reconnect": 2, "restart": 0.5},
}
TROUBLES = "failed", "unanswered", "overtaken"


class Dropped(OperationalError):
    """The connection to the database was dropped around a commit."""


class Simulation:
    def __init__(self, game, seed, clock, network):
        self.luck, self.clock, self.network = Random(f"{game} {seed}"), clock, network
        decks.source.set(self.luck)
        self.web, self.worker = [Process(network), Process(network)], Process(network)
        self.players = [user(name) for name in (*PLAYERS, new_player("player4"))]
        self.dealer, self.supervisor = user("dealer"), user("supervisor")
        # There are more players than seats, so that some must wait.
        settings = {"pace": "auto", "capacity": 3, "min_buy_in": 1000, "max_buy_in": 6000}
        with self.worker.active():
            self.real = Scene(game, deck="real", **settings).id
            setup.change_table(self.supervisor, self.real, {"reader_only": False})
            games = game, self.luck.choice([*GAMES])
            self.tables = [*(Scene(each, **settings).id for each in games), self.real]
            for table_id in self.tables:
                for player in self.luck.sample(self.players, 3):
                    seats.sit(table_id, player, 3000, key())
        self.invariants = Invariants(self.tables, self.web)
        # What will befall the next commit, if anything, and the later ones.
        self.trouble, self.troubles = None, cycle(TROUBLES)
        self.viewers, self.sent, self.counts = [], [], Counter()
        for process in (*self.web, self.worker):
            process.sender.deliver = partial(self._after_commit, process.sender.deliver)
        for process in self.web:
            for table_id in self.tables:
                for name in self.luck.sample([*PLAYERS, "player4", "dealer"], 3):
                    self.viewers.append(
                        (process, process.connect(table_id, name, *self._viewer_options()))
                    )

    def _viewer_options(self):
        return self.luck.choice(LANGUAGES), self.luck.choice([{CHANGES}, {CHANGES}, set()])

    def _after_commit(self, deliver, pushes):
        for push in pushes:
            self.invariants.read(push.table_id)
            for language, views in push.views.items():
                self.invariants.handed_out(views, language)
        deliver(pushes)

    def step(self):
        luck = self.luck
        self.clock.now += timedelta(microseconds=50)
        (name,) = luck.choices([*WEIGHTS], [*WEIGHTS.values()])
        if not self.trouble and luck.random() < 0.15:
            self.trouble = next(self.troubles)
        language = luck.choice(LANGUAGES)
        with (
            luck.choice(self.web).active(),
            languages.speaking(languages.find(language)),
            suppress(Refusal, Dropped),
            self._troubling_a_commit(),
        ):
            result = getattr(self, name)(luck.choice(self.tables), luck.choice(self.players))
            self.counts[name] += bool(result)
            if isinstance(result, Views):
                self.invariants.handed_out(result, language)
        self._deliver_some()
        self.invariants.check(language)

    @contextmanager
    def _troubling_a_commit(self):
        """Make the next commit fail, lose its answer, or come after another group's."""
        trouble = self.trouble

        def troubled(commit, *args):
            if not self.trouble:
                return commit(*args)
            self.trouble = None
            self.counts[trouble] += 1
            if trouble == "overtaken":
                try:
                    with self.luck.choice(self.web).active():
                        self.play()
                except (
                    Exception
                ) as error:  # The engine would swallow anything but a test's outcome.
                    pytest.fail(f"the overtaking group raised {error!r}")
                return commit(*args)
            if trouble == "unanswered":
                commit(*args)
            raise Dropped

        # On PostgreSQL a group is one statement, with no COMMIT of its own.
        database = connections["default"]
        with pytest.MonkeyPatch.context() as patch:
            if trouble != "overtaken":
                patch.setattr(database, "commit", partial(troubled, database.commit))
            if trouble == "overtaken" or connection.vendor == "postgresql":
                save = partial(troubled, saving.save_if_unchanged)
                patch.setattr(saving, "save_if_unchanged", save)
            yield

    def _deliver_some(self):
        waiting, self.network.pending = self.network.pending, []
        self.luck.shuffle(waiting)
        for each in waiting:
            if self.luck.random() > {"redis": 0.6, "timer": 0.2}.get(each.kind, 0.9):
                self.network.pending.append(each)
            elif each.kind == "redis" and self.luck.random() < 0.15:
                self.counts["lost message"] += 1
            else:
                self._run(each)

    def _run(self, pending):
        hub = pending.process.hub

        def deliver(pushes):
            for push in pushes:
                for language, views in push.views.items():
                    self.invariants.handed_out(views, language)
            hub.deliver(pushes)

        hub._listener._deliver = deliver
        pending.run()

    def play(self, *_):
        """Send a group of inputs, as the sockets of one process do."""
        group = [given for _ in range(self.luck.choice([1, 2, 4, 6])) if (given := self._input())]
        self.sent += group
        together = inputs.apply_together(group)
        shared = {given.table_id for given, views in zip(group, together, strict=True) if views}
        self.counts["shared commit"] += len(shared) > 1
        for given, views in zip(group, together, strict=True):
            with suppress(Refusal), languages.speaking(languages.find(given.language)):
                self.counts["under the lock"] += not views
                self._answer(given, views or inputs.apply_locked(given))
        return group

    def _answer(self, given, views):
        self.invariants.handed_out(views, given.language)
        if not given.is_cut:
            assert given.asked["action"] != "cheat"
            self.invariants.acknowledged(given)
        for process, viewer in self.viewers:
            own = viewer.table_id, viewer.user_id, viewer.language
            is_here = process.sender is outbox.sender
            if is_here and own == (given.table_id, given.player_id, given.language):
                process.hub.answer(viewer, views)

    def _input(self):
        luck = self.luck
        table_id, language = luck.choice(self.tables), luck.choice(LANGUAGES)
        chance, turn = luck.random(), self._turn(table_id)
        if chance < 0.1 and self.sent:
            return luck.choice(self.sent[-20:])
        if not turn:
            number = self.invariants.stored[table_id].table.deck_number
            cut = luck.choice(self.players).pk, number, luck.choice("ab"), luck.choice("ab")
            return seats.Cut(table_id, *cut, language=language)
        player_id, round_id, prompt = turn
        offer = luck.choice(prompt["offers"] + prompt["offers"][1:] * 4)
        move = {"round": round_id, "prompt": prompt["id"], "action": offer["action"]}
        if "amount" in offer:
            move["amount"] = offer["amount"][luck.choice(["min", "min", "max"])]
        if chance > 0.93:
            move |= luck.choice([{"action": "cheat"}, {"amount": 10**9}])
        return moves.Move(table_id, player_id, move, language=language)

    def _turn(self, table_id):
        """Return the player, round and prompt of one of the turns that are open, if any is."""
        views = self.invariants.views[table_id]
        turns = [
            (player_id, views.public["round"]["id"], own["prompt"])
            for player_id, own in sorted(views.private.items())
            if own["prompt"]
        ]
        return turns and self.luck.choice(turns)

    def wait(self, *_):
        seconds = self.luck.choices([0.25, 3, 6, 16, 26, 601], [2, 6, 6, 3, 3, 0.3])[0]
        self.clock.jump(seconds, house_up=self.luck.random() < 0.9)
        if self.luck.random() < 0.15:  # The worker is late, so the next input finds work overdue.
            return False
        with self.worker.active():
            for table_id in sorted(inputs.wake_together(self.tables)):
                locking.wake(table_id)
        assert not Table.objects.filter(due_at__lte=self.clock.now).exists()
        return True

    def sit(self, table_id, player):
        return seats.sit(table_id, player, self.luck.choice([1100, 6000]), key())

    def top_up(self, table_id, player):
        return seats.top_up(table_id, player, self.luck.choice([1, 1000]), key())

    def sit_out(self, table_id, player):
        return seats.set_sitting_out(table_id, player, self.luck.random() < 0.3)

    def post_blind(self, table_id, player):
        return seats.set_posting(table_id, player, self.luck.random() < 0.8)

    def set_options(self, table_id, player):
        options = [{"auto_top_up": 4000}, {"auto_top_up": 0}, {"sit_out_at_big_blind": True}]
        return seats.set_options(table_id, player, **self.luck.choices(options, [4, 1, 1])[0])

    def buy_top_ups(self, *_):
        with self.worker.active():
            top_ups.buy_due(None)

    def show_cards(self, table_id, player):
        return seats.show_cards(table_id, player, self.invariants.stored[table_id].table.round_id)

    def leave(self, table_id, player):
        return seats.leave(table_id, player)

    def queue(self, table_id, player):
        join = self.luck.random() < 0.8
        return (seats.join_waiting_list if join else seats.leave_waiting_list)(table_id, player)

    def use_time_bank(self, table_id, _):
        if turn := self._turn(table_id):
            return moves.use_time_bank(table_id, turn[0], turn[1], turn[2]["id"])

    def restrict(self, _, player):
        suspend = self.luck.random() < 0.3
        for each in [player] if suspend else self.players:
            with suppress(Refusal):
                (holds.suspend if suspend else holds.reinstate)(self.supervisor, each, "Why")
        return suspend

    def limit_losses(self, _, player):
        return limits.set_limit(player, "loss", "day", self.luck.choice([5000, 20_000]))

    def act(self, table_id, _, action=None):
        action = action or self.luck.choice([*dealer_actions.ACTIONS])
        details = {"seat": self.luck.randint(1, 3), "text": "Hello", "dealer": "dealer2"}
        request = dealer_actions.ActionRequest(self.dealer, **details)
        return dealer_actions.act(table_id, action, request)

    def move_on(self, table_id, player):
        """Do what the table needs in order to go on, so that it does not stand idle for long."""
        state = self.invariants.stored[table_id]
        if state.table.held:
            return dealer_actions.set_gaming_stopped(self.supervisor, False, "Why")
        if state.table.status != "open":
            return self.act(table_id, player, "resume" if state.table.paused_at else "open")
        for seat in state.seats:
            if seat.sitting_out:
                with suppress(Refusal):
                    seats.top_up(table_id, seat.player, 1000, key())
                return seats.set_sitting_out(table_id, seat.player, False)
        return self.act(table_id, player, "deal")

    def stop_gaming(self, *_):
        return dealer_actions.set_gaming_stopped(self.supervisor, True, "Why")

    def change_terms(self, table_id, _):
        changes = [
            {"terms": {"commission_bps": self.luck.choice([500, 1000])}},
            {"terms": {"ante": self.luck.choice([1, 100])}},
            {"decide_seconds": self.luck.choice([15, 25])},
            {"closes_at": self.clock.now + timedelta(seconds=self.luck.choice([5, 200]))},
            {"pace": self.luck.choice(["auto", "dealer"])},
        ]
        return setup.change_table(self.supervisor, table_id, self.luck.choice(changes))

    def void(self, table_id, _):
        if live := self.invariants.stored[table_id].live_round:
            asked = voids.ask(self.dealer, live.pk, "Why")
            return approvals.decide(
                VoidRequest, self.supervisor, asked.pk, self.luck.random() < 0.8
            )

    def _real_card(self, back=0):
        """Return a read of a card that is still in the deck, for the next place or an earlier."""
        state = self.invariants.stored[self.real]
        if not (live := state.live_round):
            raise Refusal("no_round", "No round is in play.")
        reads = decks.card_reads(live.pk)
        left = by_hand.cards_left(state.round_rules.deck(len(live.seats)), reads)
        position = max(len(by_hand.dealt_cards(reads)) - back, 0)
        card = self.luck.choice(sorted(left.elements()) or ["As"])
        return dealing.Read(live.pk, position, card, Source.TYPED, self.dealer)

    def deal_cards(self, *_):
        for _ in range(self.luck.randint(1, 8)):
            views = dealing.deal_card(self.real, self._real_card())
            if not views.public["round"]["next_card"]:
                break
        return views

    def burn(self, *_):
        return dealing.burn_card(self.real, self._real_card(), "Why", self.luck.random() < 0.5)

    def replace(self, *_):
        if self.luck.random() < 0.3:
            last, back = self._real_card(1), self.luck.randint(1, 2)
            both = last.position, max(last.position - back, 0)
            asked = replacements.ask_swap(self.real, self.dealer, last.round, both, "Why", None)
            return approvals.decide(Replacement, self.supervisor, asked.pk, True)
        asked = replacements.ask_replacement(
            self.real, self._real_card(self.luck.randint(1, 3)), "Why"
        )
        return approvals.decide(Replacement, self.supervisor, asked.pk, self.luck.random() < 0.8)

    def seal(self, *_):
        return seals.seal_until(self.clock.now)

    def tick(self, *_):
        (process := self.luck.choice(self.web)).tick()
        for where, viewer in self.viewers:
            if where is process:
                self.invariants.check_told_if_behind(viewer)

    def reconnect(self, *_):
        process, old = self.viewers.pop(self.luck.randrange(len(self.viewers)))
        with process.active():
            process.hub.leave(old)
        new = Viewer(old.table_id, old.credential, *self._viewer_options())
        self.viewers.append((process, process.join(new)))

    def restart(self, *_):
        self.luck.choice(self.web).states.clear()


@pytest.mark.parametrize(
    ("game", "seed", "steps"),
    [
        *((game, 0, 200) for game in ("asian-stud", "holdem")),
        *(pytest.param(game, 1, 1000, marks=pytest.mark.slow) for game in GAMES),
    ],
)
@slow_on_postgres
def test_memory_storage_and_views_agree_whatever_happens(
    either_database, clock, monkeypatch, settings, tmp_path, game, seed, steps
):
    # Nothing may depend on the time of day, or on the machine's speed.
    clock.now = datetime.combine(clock.now + timedelta(days=1), datetime.min.time(), UTC)
    monkeypatch.setattr(saving, "UNSENT_SECONDS", 600)
    monkeypatch.setattr(seals, "wait_for_writers", lambda moment: None)
    simulation = Simulation(game, seed, clock, Network(monkeypatch, settings))
    for _ in range(steps):
        simulation.step()
    simulation.network.settle()
    simulation.invariants.check("en")
    simulation.invariants.check_history()

    assert {*TROUBLES, "lost message", "under the lock", "shared commit"} <= set(+simulation.counts)
    assert Round.objects.filter(status="finished").exists()
    seals.verify_house()
    (pack := tmp_path / "pack").mkdir()
    write_pack(pack, Period(), lambda share: None)
    assert check_pack(Pack(pack)).rounds == Round.objects.exclude(ended_at=None).count()

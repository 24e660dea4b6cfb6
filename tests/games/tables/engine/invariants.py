"""What must be true of memory, storage and the views after every step of the simulation."""

from collections import Counter

import orjson
from django.db.models import F, Sum

from games.models import Round, Step
from games.tables.engine import lifecycle, loading, rounds
from games.tables.engine.view import views_in
from ledger.books import accounts
from ledger.models import Account, Transfer
from tests.support.patches import apply_patch
from tests.support.processes import frames_of
from tests.support.rounds import steps_of

LANGUAGES = ("en", "es", "fa")
_OPTIONS = orjson.OPT_NON_STR_KEYS | orjson.OPT_SORT_KEYS


def _plain(value):
    return orjson.loads(orjson.dumps(value, default=tuple, option=_OPTIONS))


def _encoded(views):
    parts = views.public | {"now": None}, views.private, views.events, views.pushed_version
    return orjson.dumps(parts, option=_OPTIONS)


def _contents(state):
    """A player's standing and limits are left out, since they change without the version."""
    *rows, seated = orjson.loads(loading.to_document(state))
    seats = [(chips, seat, player[:3]) for _, chips, _, seat, player in seated]
    deck = state.ended and state.ended.deck
    return _plain([rows, seats, state.stacks, state.steps, state.all_steps, deck])


class Invariants:
    def __init__(self, table_ids, processes):
        self.processes = processes
        # By table id, as last read from storage: the state, and its views in English.
        self.stored, self.views = {}, {}
        # By table, version and language.
        self._first_seen = {}
        # Each `Views` that the engine gave out, with its contents at that time.
        self._handed_out = []
        # By viewer, the view that a client has made from its frames.
        self.screens = {}
        self._acknowledged, self._moves_checked = [], 0
        self._chips = self._count_chips()
        for table_id in table_ids:
            self.read(table_id)

    def read(self, table_id, languages=()):
        """Load a table and build its views from nothing: in every language, if it has changed."""
        state, before = loading.load(table_id), self.stored.get(table_id)
        self.stored[table_id] = state
        if not before or before.table.version != state.table.version:
            languages = LANGUAGES
        for language in languages:
            self._compare(views := views_in(language, state), language)
            if language == "en":
                self.views[table_id] = views

    def handed_out(self, views, language):
        self._handed_out.append((views, self._compare(views, language)))

    def acknowledged(self, move):
        self._acknowledged.append(move)

    def _compare(self, views, language):
        key, encoded = (views.table_id, views.version, language), _encoded(views)
        if (first := self._first_seen.setdefault(key, encoded)) != encoded:
            assert orjson.loads(encoded) == orjson.loads(first), f"two views of {key} differ"
        return encoded

    def check(self, language):
        for table_id in self.stored:
            self.read(table_id, [language])
            self._check_memory(self.stored[table_id])
            self._check_table(self.stored[table_id])
        for process in self.processes:
            assert not process.sender._resting_until, "sending raised an error"
            for watching in process.hub.viewers.values():
                for viewer in watching:
                    self.read_frames(viewer)
        self._check_unchanged(self._handed_out[-25:])
        self._check_stored_once(self._acknowledged[self._moves_checked :])
        self._moves_checked = len(self._acknowledged)
        assert self._count_chips() == self._chips

    def check_history(self):
        self._check_unchanged(self._handed_out)
        self._check_stored_once(self._acknowledged)

    def _check_memory(self, stored):
        for process in self.processes:
            if kept := process.states.get(stored.table.pk, (0, None))[1]:
                assert kept.table.version <= stored.table.version, "memory is ahead of storage"
                if kept.table.version == stored.table.version:
                    assert _contents(kept) == _contents(stored), "memory differs from storage"

    def _check_table(self, state):
        table, live = state.table, state.live_round
        assert not table.fault
        on_seats = Account.objects.filter(kind="seat", table_id=table.pk)
        assert on_seats.aggregate(n=Sum("balance", default=0))["n"] == sum(state.stacks.values())
        middle = self.views[table.pk].public["round"]["middle"] if live else 0
        assert accounts.balance(accounts.wagers(table.pk)) == middle
        if live:
            staked = Transfer.objects.filter(round_id=live.pk).values_list("player", flat=True)
            asked = [live.players[seat] for seat in rounds.resume(state, live).waiting]
            assert all(map(state.find_seat, [*staked, *asked]))
        if table.status == "closed":
            assert (state.seats, live, table.due_at) == ([], None, None)
        can_start = table.pace == "auto" and lifecycle.can_start(state)
        if table.status == "open" and (can_start or (live and not live.next_card)):
            assert table.due_at, "nothing will wake the table"

    def read_frames(self, viewer):
        """Follow the frames as a client does. Returns the newest version that a tick named."""
        told = 0
        for frame in frames_of(viewer):
            before = self.screens.get(viewer, {}).get("version", -1)
            if frame["type"] == "view":
                self.screens[viewer] = frame["table"]
            elif frame["type"] == "changes":
                apply_patch(self.screens[viewer], frame["patch"])
            else:
                told = frame.get("version", told)
                continue
            screen = self.screens[viewer]
            assert screen["version"] > before
            key = viewer.table_id, screen["version"], viewer.language
            public, private, *_ = orjson.loads(self._first_seen[key])
            expected = public | {"you": private.get(str(viewer.user_id))}
            assert screen | {"now": None} == expected, "the frames do not add up to the view"
        return told

    def check_told_if_behind(self, viewer):
        """Call this after a tick. Nobody need be told of a cut."""
        told, screen = self.read_frames(viewer), self.screens[viewer]
        if screen["version"] < self.views[viewer.table_id].pushed_version:
            assert told > screen["version"]

    def _check_unchanged(self, handed_out):
        for views, then in handed_out:
            assert _encoded(views) == then, "a view changed after it was handed out"

    def _check_stored_once(self, moves):
        for round_ in Round.objects.filter(pk__in={move.asked["round"] for move in moves}):
            steps = [step for step in steps_of(round_) if step.move]
            assert set(Counter(step.prompt for step in steps).values()) <= {1}
            stored = {
                s.prompt: (s.by, round_.players[s.move["seat"]], s.move["action"]) for s in steps
            }
            for move in moves:
                if move.asked["round"] == round_.pk:
                    made = Step.By.PLAYER, move.player_id, move.asked["action"]
                    assert stored.get(move.asked["prompt"]) == made, "an acknowledged move is lost"

    def _count_chips(self):
        """Add up what the players have, what they have staked, and what the house took."""
        held = Account.objects.filter(kind__in=("wallet", "seat", "wagers"))
        taken = Round.objects.filter(status="finished")
        return (
            held.aggregate(n=Sum("balance"))["n"]
            + taken.aggregate(n=Sum(F("house") + F("commission"), default=0))["n"]
        )

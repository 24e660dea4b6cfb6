from datetime import timedelta
from typing import Any

from django.db import models
from django.db.models import Case, F, Q, When
from django.db.models.functions import Coalesce

from ledger.models import AppendOnly, Request, User

from ..rules.engine.game import Game
from ..rules.registry import stored_game
from ..tables.models.tables import Seat


class Tournament(AppendOnly):
    """Whatever changes a tournament or its entrants locks this row first, then tables, then
    accounts."""

    class Status(models.TextChoices):
        REGISTERING = "registering"
        RUNNING = "running"
        FINISHED = "finished"
        CANCELLED = "cancelled"

    class Repeats(models.TextChoices):
        NEVER = "never"
        # For a sit-and-go: another opens as each one starts.
        ALWAYS = "always"
        HOURLY = "hourly"
        DAILY = "daily"
        WEEKLY = "weekly"

    frozen_when = "OLD.ended_at IS NOT NULL"

    # What its organiser sets. None of it changes afterwards.
    name = models.CharField(max_length=30)
    game = models.CharField(max_length=30)
    terms = models.JSONField()
    # Each has `seconds`, and the `terms` that differ at that level. A break's are null.
    levels = models.JSONField()
    buy_in = models.BigIntegerField()
    fee = models.BigIntegerField()
    chips = models.BigIntegerField()
    seats = models.PositiveSmallIntegerField()
    # A sit-and-go has no starting time, and starts when it has its `most_entrants`.
    starts_at = models.DateTimeField(null=True)
    least_entrants = models.PositiveIntegerField()
    most_entrants = models.PositiveIntegerField()
    late_minutes = models.PositiveIntegerField(default=0)
    re_entries = models.PositiveSmallIntegerField(default=0)
    # It ends after these minutes on its clock, or against the house after these rounds.
    minutes = models.PositiveIntegerField(null=True)
    rounds = models.PositiveIntegerField(null=True)
    # Each place's share of the pool, in basis points. Null for the usual ones for its field.
    shares = models.JSONField(null=True)
    decide_seconds = models.PositiveSmallIntegerField()
    gap_seconds = models.PositiveSmallIntegerField()
    repeats = models.CharField(max_length=10, choices=Repeats, default=Repeats.NEVER)
    created_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    # The player who holds it, if it is private. Its tables have the same host.
    host = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    # Hashes of the idempotency key that it was created with, and of what was asked for.
    key = models.CharField(max_length=64, null=True, blank=True, unique=True)
    digest = models.CharField(max_length=64, default="")

    status = models.CharField(max_length=12, choices=Status, default=Status.REGISTERING)
    created_at = models.DateTimeField()
    started_at = models.DateTimeField(null=True)
    ended_at = models.DateTimeField(null=True, db_index=True)
    takes_entries = models.BooleanField(default=True)
    is_paused = models.BooleanField(default=False)
    # Once this is set, it is cancelled as soon as its rounds in play have ended.
    cancel_reason = models.CharField(max_length=500, default="")
    # The level clock: how long it had run when it was last read, and whether it was running then.
    elapsed = models.DurationField(default=timedelta)
    clock_read_at = models.DateTimeField(null=True)
    clock_runs = models.BooleanField(default=False)
    # When each hand-for-hand hand began and ended. The last one's end is null while it is in play.
    hands = models.JSONField(default=list)
    # When the director must next look at it. `turn` goes up each time that one does.
    due_at = models.DateTimeField(null=True, db_index=True)
    turn = models.BigIntegerField(default=0)

    def __str__(self) -> str:
        return self.name

    @property
    def rules(self) -> Game:
        """The game at its first level."""
        return stored_game(self.game, self.terms)

    @property
    def subject(self) -> str:
        return f"tournament:{self.pk}"


class Entrants(models.Manager["Entrant"]):
    def finished(self) -> models.QuerySet[Any]:
        """Return the entries that have a result, with `finished_at` and their `net` in money."""
        # One who is still in when it is cancelled gets the fee back.
        is_refunded = Q(status=Entrant.Status.IN, tournament__status=Tournament.Status.CANCELLED)
        fee = Case(
            When(is_refunded, then=0),
            default="tournament__fee",
            output_field=models.BigIntegerField(),
        )
        found = self.exclude(status=Entrant.Status.WITHDRAWN).annotate(
            finished_at=Coalesce("out_at", "tournament__ended_at"),
            net=F("prize") - F("tournament__buy_in") - fee,
        )
        return found.filter(finished_at__isnull=False)


class Entrant(AppendOnly):
    """One entry. A player who enters again has several, and each takes a place."""

    class Status(models.TextChoices):
        IN = "in"
        OUT = "out"
        # It was refunded, and takes no place.
        WITHDRAWN = "withdrawn"

    frozen_when = "OLD.is_final"

    tournament = models.ForeignKey(Tournament, models.PROTECT, related_name="entrants")
    player = models.ForeignKey(User, models.PROTECT, related_name="tournament_entries")
    # That of the transfer that paid for it.
    key = models.CharField(max_length=160, unique=True)
    entered_at = models.DateTimeField()
    status = models.CharField(max_length=10, choices=Status, default=Status.IN)
    # Their present or last seat, and how often they have been moved.
    seat = models.OneToOneField(Seat, models.PROTECT, null=True, related_name="entrant")
    moves = models.PositiveSmallIntegerField(default=0)
    is_disqualified = models.BooleanField(default=False)
    # For one who is out: when their last round ended, or its hand-for-hand hand began.
    out_at = models.DateTimeField(null=True)
    # What they began that round with, or else what they had at the end.
    chips = models.BigIntegerField(null=True)
    # These can still improve while the tournament runs. `prize` is what has been paid.
    place = models.PositiveIntegerField(null=True)
    prize = models.BigIntegerField(default=0)
    # Set as its tournament ends.
    is_final = models.BooleanField(default=False, db_default=False)

    objects = Entrants()

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["tournament", "player"], condition=Q(status="in"), name="one_entry_in_play"
            )
        ]

    @property
    def prize_key(self) -> str:
        """The key of the transfer that brings its prize up to `prize`."""
        return f"{self.key}:prize:{self.prize}"


class Cancellation(Request):
    handled_by = "games.tournaments.cancelling.CancellationApproval"

    tournament = models.ForeignKey(Tournament, models.PROTECT, related_name="cancellations")

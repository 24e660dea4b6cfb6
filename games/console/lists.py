"""The console's lists, and who may read each."""

from contextlib import suppress
from datetime import datetime, timedelta
from typing import Any

from django.db.models import Model, Q, QuerySet
from django.utils import timezone

from ledger.models import User
from ledger.money import format_money
from ledger.roles import DEALERS, READERS
from ledger.web.filters import signed
from ledger.web.listing import Listing, column, link, one_of, time_of

from ..filters import game_title
from ..models import Round, Table, Wager
from ..rules.registry import GAMES

BY_GAME = one_of("game", {key: game.title for key, game in GAMES.items()})


class Tables(Listing):
    slug, heading, roles = "tables", "All tables", DEALERS | READERS
    search_help_text = "Table name or number"
    list_filter = ("status", BY_GAME)
    list_select_related = ("dealer",)
    list_display = (
        column("Table", lambda table: link("admin:table", table.pk, table.name), "name"),
        column("Game", lambda table: game_title(table.game)),
        column("Limits", lambda table: table.rules.limits(format_money)),
        "dealer",
        "status",
    )

    def search(self, typed: str, number: int | None) -> Q:
        return Q(name__icontains=typed) | Q(pk=number)


class Rounds(Listing):
    slug, heading, roles, dated_by = "rounds", "Ended rounds", READERS, "ended_at"
    search_help_text = "Round number, player, or a time such as 2026-01-31 21:45"
    list_filter = (one_of("status", {"finished": "Finished", "void": "Void"}), BY_GAME)
    list_select_related = ("table", "dealer")
    list_display = (
        column("Round", lambda ended: link("round", ended.pk)),
        time_of("ended_at", "Ended"),
        "table",
        column("Players", lambda ended: ", ".join(seat["name"] for seat in ended.seats)),
        "dealer",
        "status",
        column("#House", lambda ended: signed(ended.house), "house"),
        column("#Commission", lambda ended: format_money(ended.commission), "commission"),
    )

    def rows(self) -> QuerySet[Any]:
        return Round.objects.filter(status__in=(Round.Status.FINISHED, Round.Status.VOID))

    def search(self, typed: str, number: int | None) -> Q:
        played = Wager.objects.filter(player__folded_name=User.objects.key_for(typed)).values(
            "round"
        )
        found = Q(pk=number) | Q(pk__in=played)
        with suppress(ValueError, OverflowError):
            minute = timezone.make_aware(datetime.strptime(typed, "%Y-%m-%d %H:%M"))  # noqa: DTZ007
            found |= Q(started_at__lt=minute + timedelta(minutes=1), ended_at__gte=minute)
        return found


LISTS: list[tuple[type[Model], type[Listing]]] = [
    (Table, Tables),
    (Round, Rounds),
]

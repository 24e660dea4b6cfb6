"""What every page tells a player: where their chips are, whose turn it is, and any answers."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.functional import cached_property

from ...cage.corrections import corrections
from ...controls import holds, oversight
from ...core.roles import PLAYERS, Role
from ...core.tables import Seated, tables
from ...models import User
from ...web.access import SignedIn, allow, unfinished

_MOST_ANSWERS = 3


class News:
    def __init__(self, player: User) -> None:
        self.player = player

    @cached_property
    def seats(self) -> list[Seated]:
        return sorted(tables().seats_of(self.player), key=lambda seat: not seat.your_turn)

    def on_tables(self) -> int:
        return sum(seat.chips for seat in self.seats)

    def answers(self) -> list[tuple[int | None, str]]:
        """Return each round that has an unread answer, with the outcome of its last dispute."""
        unread = oversight.unread_answers(self.player).order_by("-round_id", "pk")
        return list(dict(unread.values_list("round_id", "outcome")).items())[:_MOST_ANSWERS]

    @cached_property
    def owed(self) -> int:
        return self.player.debts.total()

    @cached_property
    def taken(self) -> int:
        return -sum(corrections.unread_by(self.player).values_list("amount", flat=True))

    @cached_property
    def hold(self) -> str:
        return holds.notice(self.player) if holds.on(self.player) else ""


def for_templates(request: HttpRequest) -> dict[str, Any]:
    """Give templates `news` for a player who has finished signing in. Its queries are lazy."""
    user = getattr(request, "user", None)
    if (
        isinstance(user, User)
        and Role.PLAYER in user.roles
        and not unfinished(user, request.session)
    ):
        return {"news": News(user)}
    return {}


@allow(PLAYERS)
def latest(request: SignedIn) -> HttpResponse:
    """Render only the news, for a page that polls. A table's page passes its id as `here`."""
    here = request.GET.get("here", "")
    return render(request, "parts/news.html", {"here": int(here[:15]) if here.isdecimal() else 0})

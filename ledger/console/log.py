"""The staff log, with names for its ids and money for its minor units."""

from collections.abc import Iterable, Iterator
from typing import Any

from django.db.models import Q
from django.utils.html import format_html_join

from ..models import LogLine, User
from ..money import format_money
from ..roles import READERS
from ..tables import tables
from ..web.listing import Listing, column, time_of

_MONEY = ("amount", "balance", "min_buy_in", "max_buy_in")


def _facts(state: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    for name, value in state.items():
        if name == "terms" and isinstance(value, dict):
            yield from _facts(value)
        elif term := tables().describe_term(name, value):
            yield term
        elif value not in (None, "", []):
            shown = ", ".join(map(str, value)) if isinstance(value, list) else value
            label = name.replace("_", " ").capitalize()
            yield label, format_money(value) if name in _MONEY else shown


def _state(name: str) -> Any:
    def show(line: LogLine) -> str:
        return format_html_join("", '<div class="fact">{}: {}</div>', _facts(getattr(line, name)))

    return column(name.capitalize(), show)


def _name_subjects(lines: Iterable[Any]) -> None:
    """Two queries for a page of any length."""
    ids = {int(key) for line in lines if (key := line.subject.partition(":")[2]).isdecimal()}
    people = User.objects.filter(pk__in=ids).values_list("pk", "username")
    names = {f"{kind}:{pk}": name for pk, name in people for kind in ("user", "wallet")}
    names |= {f"table:{pk}": name for pk, name in tables().names(ids).items()}
    for line in lines:
        name = names.get(line.subject)
        line.about = f"{name} ({line.subject})" if name else line.subject


class StaffLog(Listing):
    slug, heading, roles, dated_by = "log", "Staff log", READERS, "at"
    search_help_text = "Member of staff, action, or a subject such as table:3"
    list_select_related = ("actor",)
    list_display = (
        time_of("at"),
        column("Who", lambda line: line.actor or "command line"),
        "action",
        column("Subject", lambda line: line.about),
        *("reason", _state("before"), _state("after")),
    )

    def search(self, typed: str, number: int | None) -> Q:
        return (
            Q(actor__folded_name=User.objects.key_for(typed)) | Q(action=typed) | Q(subject=typed)
        )

    def get_changelist_instance(self, request: Any) -> Any:
        listed = super().get_changelist_instance(request)
        _name_subjects(listed.result_list)
        return listed

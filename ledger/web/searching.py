"""Parses the text in a list's search box. A row must match every term."""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta

from django.utils import timezone
from django.utils.functional import cached_property

from ..core import clock
from ..core.days import FIRST_DAY, LAST_DAY
from ..core.money import parse_money
from ..core.refusals import Invalid
from ..core.tables import tables
from ..models import Account, User, name_key

MOST_TERMS = 12
MOST_PEOPLE = 500
# The lists' own format, so that a time can be pasted from one.
_TIME = r"[0-9]{4}-[0-9]{2}-[0-9]{2}(?:[ T][0-9]{1,2}:[0-9]{2}(?::[0-9]{2})?)?"
_SPANS = {
    "%Y-%m-%d": timedelta(days=1),
    "%Y-%m-%d %H:%M": timedelta(minutes=1),
    "%Y-%m-%d %H:%M:%S": timedelta(seconds=1),
}


@dataclass
class Term:
    """A word, a quoted phrase, a table's name or a time, with each of its possible meanings."""

    text: str
    table_names: dict[int, str]
    # Set if it matches too many people's names to search for them all.
    too_common: bool = False

    @cached_property
    def number(self) -> int | None:
        return int(self.text) if self.text.isdecimal() and len(self.text) < 16 else None

    @cached_property
    def amount(self) -> int | None:
        """A bare number is not read as money, or a round's number would also match stakes."""
        with suppress(Invalid):
            return None if self.text.isdecimal() else parse_money(self.text.lstrip("+-−"))
        return None

    @cached_property
    def span(self) -> tuple[datetime, datetime] | None:
        for form, length in _SPANS.items():
            with suppress(ValueError):
                start = datetime.strptime(self.text.replace("T", " "), form)  # noqa: DTZ007
                if FIRST_DAY <= start.date() <= LAST_DAY:
                    return timezone.make_aware(start), timezone.make_aware(start + length)
        return None

    @cached_property
    def named(self) -> list[int]:
        found = User.objects.filter(folded_name=User.objects.key_for(self.text))
        return list(found.values_list("pk", flat=True))

    @cached_property
    def people(self) -> list[int]:
        """The user with this exact name, or else (unless it is a number) partial matches."""
        ids, found = User.objects.values_list("pk", flat=True), self.named
        if not found and self.number is None:
            found = list(ids.filter(folded_name__contains=name_key(self.text))[: MOST_PEOPLE + 1])
        self.too_common = len(found) > MOST_PEOPLE
        return [] if self.too_common else found

    @cached_property
    def staff(self) -> list[int]:
        """The matching people who have no wallet."""
        found = User.objects.filter(pk__in=self.people).exclude(accounts__kind=Account.Kind.WALLET)
        return list(found.values_list("pk", flat=True))

    @cached_property
    def tables(self) -> list[int]:
        """The table with this exact name, or else (unless it is a number) partial matches."""
        key = name_key(self.text)
        found = [pk for pk, name in self.table_names.items() if name == key]
        return found if found or self.number else self.tables_containing

    @property
    def tables_containing(self) -> list[int]:
        return [pk for pk, name in self.table_names.items() if name_key(self.text) in name]


def terms(typed: str) -> list[Term]:
    if not (typed := " ".join(typed.split())):
        return []
    names = {pk: name_key(" ".join(name.split())) for pk, name in tables().names().items()}
    # If a table is named "Table 7", those two words are one term.
    phrases = {name for name in names.values() if " " in name and name in name_key(typed)}
    whole = "".join(rf"{re.escape(name)}(?!\S)|" for name in sorted(phrases, key=len, reverse=True))
    now = timezone.localtime(clock.now())
    zones = {f"{now + timedelta(days=days):%Z}" for days in range(0, 365, 60)}
    zone = "|".join(map(re.escape, zones))
    pattern = rf'"([^"]+)"|({_TIME})(?: (?:{zone}))?(?!\S)|({whole}\S+)'
    found = ["".join(groups) for groups in re.findall(pattern, typed, re.IGNORECASE)]
    return [Term(text, names) for text in found[:MOST_TERMS]]

"""The columns of lists and reports. Each formats one value for the screen and for a download."""

from collections.abc import Callable
from operator import attrgetter, methodcaller
from typing import Any

from django.conf import settings
from django.utils import timezone
from django.utils.html import format_html, format_html_join

from ..core.days import calendar
from ..core.money import currency, format_money, in_units
from .filters import signed, when


class Column:
    """`value` is a function of the row, or the path of one of its attributes."""

    # The admin names a column's CSS class after this.
    style = "text"

    def __init__(
        self,
        heading: str,
        value: str | Callable[[Any], Any],
        order: str | None = None,
        *,
        link: Callable[[Any], str] | None = None,
    ) -> None:
        self.value = attrgetter(value) if isinstance(value, str) else value
        self.link = link
        self.short_description, self.admin_order_field = heading, order
        self.__name__ = self.style

    def __call__(self, row: Any) -> Any:
        value = self.value(row)
        if value is None:
            return None
        shown = self.show(value)
        return format_html('<a href="{}">{}</a>', self.link(row), shown) if self.link else shown

    def show(self, value: Any) -> Any:
        return value

    def headings(self) -> list[str]:
        return [self.short_description]

    def cells(self, row: Any) -> list[Any]:
        value = self.value(row)
        return [value if value is None or isinstance(value, int) else str(value)]


class Who(Column):
    """A foreign key to a user, sorted by name."""

    def __init__(self, heading: str, field: str, **options: Any) -> None:
        super().__init__(heading, field, f"{field}__username", **options)


class Label(Column):
    """A field with choices, shown by its label."""

    def __init__(self, heading: str, field: str) -> None:
        super().__init__(heading, methodcaller(f"get_{field}_display"), field)


class Number(Column):
    style = "number"


class Money(Number):
    def show(self, value: int) -> str:
        return format_money(value)

    def headings(self) -> list[str]:
        return [f"{self.short_description} ({currency().code})"]

    def cells(self, row: Any) -> list[Any]:
        amount = self.value(row)
        return [None if amount is None else in_units(amount)]


class Signed(Money):
    def show(self, value: int) -> str:
        return signed(value)


class Time(Column):
    style = "time"

    def __init__(self, heading: str, field: str) -> None:
        super().__init__(heading, field, field)

    def show(self, value: Any) -> str:
        return when(value, "Y-m-d H:i:s")

    def headings(self) -> list[str]:
        return [f"{self.short_description} ({settings.TIME_ZONE})", "Gaming day"]

    def cells(self, row: Any) -> list[Any]:
        if (at := self.value(row)) is None:
            return [None, None]
        return [timezone.localtime(at).replace(tzinfo=None, microsecond=0), calendar().day_of(at)]


class Lines(Column):
    def show(self, value: list[str]) -> str:
        return format_html_join("", '<div class="fact">{}</div>', ([line] for line in value))

    def cells(self, row: Any) -> list[Any]:
        return [". ".join(self.value(row))]

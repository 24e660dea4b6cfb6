"""Template filters, available in every template."""

from datetime import date, datetime
from typing import Any

from django import template
from django.conf import settings
from django.urls import reverse
from django.utils import dateformat, timezone
from django.utils.html import format_html
from django.utils.safestring import SafeString

from ..days import calendar
from ..money import currency, format_money, format_signed

register = template.Library()
register.filter("money", format_money)


@register.filter
def moment(iso_text: str) -> datetime:
    return timezone.localtime(datetime.fromisoformat(iso_text))


@register.filter
def signed(amount: int) -> SafeString:
    tone = "gain" if amount > 0 else "loss" if amount else "even"
    return format_html('<span class="{}">{}</span>', tone, format_signed(amount))


@register.filter
def when(at: datetime, form: str = "j M Y, H:i") -> SafeString:
    """A time with its zone, and with its gaming day wherever that is not its date."""
    local, day = timezone.localtime(at), gaming_day(at)
    shown = f"{dateformat.format(local, form)} {local:%Z}"
    if day == local.date():
        return format_html("{}", shown)
    return format_html("{} <small>(gaming day {})</small>", shown, dateformat.format(day, "j M"))


@register.filter
def gaming_day(at: datetime) -> date:
    return calendar().day_of(at)


@register.simple_tag
def house_facts() -> dict[str, Any]:
    return {"name": settings.CASINO_NAME, "now": timezone.now(), **calendar()._asdict()}


@register.simple_tag
def house_currency() -> dict[str, Any]:
    return currency()._asdict()


@register.simple_tag(takes_context=True)
def nav_link(context: template.Context, route: str, text: str) -> SafeString:
    address = reverse(route)
    current = "page" if context["request"].path == address else "false"
    return format_html('<a href="{}" aria-current="{}">{}</a>', address, current, text)

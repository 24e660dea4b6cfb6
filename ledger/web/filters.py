"""Template filters, available in every template."""

from datetime import datetime
from typing import Any

from django import template
from django.urls import reverse
from django.utils import timezone
from django.utils.html import format_html
from django.utils.safestring import SafeString

from ..money import currency, format_money

register = template.Library()
register.filter("money", format_money)


@register.filter
def moment(iso_text: str) -> datetime:
    return timezone.localtime(datetime.fromisoformat(iso_text))


@register.filter
def signed(amount: int) -> SafeString:
    tone = "gain" if amount > 0 else "loss" if amount else "even"
    return format_html(
        '<span class="{}">{}{}</span>', tone, "+" * (amount > 0), format_money(amount)
    )


@register.simple_tag
def house_currency() -> dict[str, Any]:
    return currency()._asdict()


@register.simple_tag(takes_context=True)
def nav_link(context: template.Context, route: str, text: str) -> SafeString:
    address = reverse(route)
    current = "page" if context["request"].path == address else "false"
    return format_html('<a href="{}" aria-current="{}">{}</a>', address, current, text)

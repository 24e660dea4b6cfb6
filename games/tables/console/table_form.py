"""The form for a table's settings. Its terms come from the game's own description of them."""

from typing import Any

from django import forms
from django.utils.timezone import get_current_timezone_name

from ledger.web.editing import EditForm
from ledger.web.forms import MoneyField

from ...models import Table
from ..staff.setup import SETTINGS, rules_to_edit
from ..terms_form import TermsForm

_BUY_IN_HINT = "Leave it empty to follow the terms."
_TYPING_HINT = (
    "Only a supervisor may allow typing. Players are then told that the dealer sees their cards."
)


class TableForm(EditForm, TermsForm):
    def __init__(self, data: Any, table: Table, may_consent: bool, **options: Any) -> None:
        plain = [name for name in SETTINGS if name != "terms"]
        initial = {name: getattr(table, name) for name in plain}
        initial["reader_only"] = table.reader_only or table.pk is None
        super().__init__(data, rules_to_edit(table), initial=initial, **options)
        self.is_new = table.pk is None
        settings: dict[str, Any] = forms.fields_for_model(Table, plain)
        for name in ("min_buy_in", "max_buy_in"):
            label = settings[name].label
            settings[name] = MoneyField(label=label, required=False, help_text=_BUY_IN_HINT)
        settings["capacity"].required = False
        settings["capacity"].help_text = "Leave it empty for as many as the game allows."
        settings["closes_at"].widget = forms.DateTimeInput(
            {"type": "datetime-local"}, "%Y-%m-%dT%H:%M"
        )
        settings["closes_at"].help_text = f"In the house's zone, {get_current_timezone_name()}."
        settings["stream_url"].help_text = "Optional: an HLS playlist (.m3u8), or a WHEP endpoint."
        # Not a checkbox, which a request that left it out would turn off.
        settings["reader_only"] = forms.TypedChoiceField(
            label="Real face-down cards",
            choices=[(True, "Reader or shoe only"), (False, "May also be typed")],
            coerce=lambda chosen: chosen == "True",
            required=False,
            empty_value=True,  # type: ignore[arg-type]
            help_text=_TYPING_HINT,
        )
        if self.is_new:
            kinds = Table.DeckKind.choices
            settings["deck"] = forms.ChoiceField(label="Cards", choices=kinds, required=False)
            plain.insert(plain.index("reader_only"), "deck")
        elif not table.by_hand:
            plain.remove("reader_only")
            del settings["reader_only"]
        closing: dict[str, forms.Field] = {
            "reason": forms.CharField(max_length=500, required=False)
        }
        if may_consent and not table.rules.is_poker:
            label = "I consent to these terms, even if they give players the advantage"
            closing["consent"] = forms.BooleanField(label=label, required=False)
        self.fields.update(settings | closing)
        self.groups = {"Table": plain, "Terms": self.term_names, "For the log": list(closing)}

    def clean(self) -> dict[str, Any]:
        """An untouched closing time would otherwise lose its seconds."""
        data = super().clean() or {}
        untouched = set() if self.is_new else set(self.groups["Table"]) - self.edited
        return {name: data[name] for name in data.keys() - untouched}

    def fieldsets(self) -> dict[str, list[forms.BoundField]]:
        return {title: [self[name] for name in names] for title, names in self.groups.items()}

"""A form that saves only what its user changed, and reports a conflict with a colleague."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

from django import forms
from django.core import signing
from django.db import transaction
from django.db.models import Model, QuerySet
from django.http import HttpRequest
from django.shortcuts import get_object_or_404
from django.utils.datastructures import MultiValueDict

from .forms import Form

Row = TypeVar("Row", bound=Model)


@contextmanager
def editing(request: HttpRequest, rows: QuerySet[Row], pk: int, do: str = "") -> Iterator[Row]:
    """Yield the row for an `EditForm`. On a POST, it stays locked until the block ends.

    `do` names that form, on a page whose other forms must not run in this transaction.
    """
    if request.method != "POST" or (do and request.POST.get("do", do) != do):
        yield get_object_or_404(rows, pk=pk)
        return
    with transaction.atomic():
        yield get_object_or_404(rows.select_for_update(no_key=True), pk=pk)


class EditForm(Form):
    """Its initial values are the stored ones, and `seen` carries those that it was rendered with.

    A field that was left alone takes the stored value. One that two people changed is refused,
    showing both values. Sending the form again then replaces the colleague's value.
    """

    edits = True
    seen = forms.CharField(widget=forms.HiddenInput, required=False)

    def get_initial_for_field(self, field: forms.Field, field_name: str) -> Any:
        if field_name == "seen":
            return signing.dumps(self._present(), salt="seen", compress=True)
        return super().get_initial_for_field(field, field_name)

    def full_clean(self) -> None:
        conflicts = self._merge() if self.is_bound else {}
        super().full_clean()
        for name, message in conflicts.items():
            self.add_error(name, message)
        if self.is_bound:
            self.cleaned_data.pop("seen", None)

    def _merge(self) -> dict[Any, str]:
        """Set `edited` to the names of the fields to save, and return the conflicts."""
        present, conflicts = self._present(), {}
        self.edited: set[str] = set()
        data = MultiValueDict(dict(self.data.lists()))  # type: ignore[attr-defined]
        try:
            seen = signing.loads(str(data["seen"]), salt="seen") if data.get("seen") else {}
        except signing.BadSignature:
            return {None: "This form can no longer be saved. Reload the page."}
        for name, now in present.items():
            then, sent = seen.get(name, now), data.getlist(name)
            if self._same(name, sent, then):
                data.setlist(name, now)
            elif not self._same(name, sent, now):
                self.edited.add(name)
                if not self._same(name, then, now):
                    was, theirs, ours = (self._words(name, texts) for texts in (then, now, sent))
                    conflicts[name] = (
                        f"Somebody changed this from {was} to {theirs} while your form was open."
                        f" You gave {ours}. Nothing was saved: save again to replace theirs."
                    )
        data["seen"] = self["seen"].initial
        self.data = data
        return conflicts

    def _present(self) -> dict[str, list[str]]:
        """Each field's value, as a browser would send it back."""
        present = {}
        for name, field in self.fields.items():
            if name == "seen":
                continue
            value = field.prepare_value(self[name].initial)
            if isinstance(field, forms.BooleanField):
                present[name] = ["on"] if value else []
            else:
                shown: Any = field.widget.format_value(value)
                present[name] = shown if isinstance(shown, list) else [shown or ""]
        return present

    def _read(self, name: str, texts: list[str]) -> Any:
        field = self.fields[name]
        sent = field.widget.value_from_datadict(MultiValueDict({name: texts}), {}, name)
        try:
            value = field.clean(sent)
        except forms.ValidationError:
            return sent or None
        return set(value) if isinstance(field, forms.MultipleChoiceField) else value

    def _same(self, name: str, one: list[str], other: list[str]) -> bool:
        return bool(self._read(name, one) == self._read(name, other))

    def _words(self, name: str, texts: list[str]) -> str:
        field, value = self.fields[name], self._read(name, texts)
        if isinstance(field, forms.BooleanField):
            return "yes" if value else "no"
        if hasattr(field, "show") and isinstance(value, int):
            return str(field.show(value))
        labels = {str(key): str(label) for key, label in getattr(field, "choices", ())}
        return (
            f"“{', '.join(labels.get(text, text) for text in texts)}”" if any(texts) else "nothing"
        )

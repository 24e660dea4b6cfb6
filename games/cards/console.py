"""A supervisor's page for card readers: the decks' code maps, and shoes' tokens."""

from typing import Any

from django import forms
from django.core.files.uploadedfile import UploadedFile
from django.http import HttpResponse

from ledger.core.refusals import Invalid
from ledger.core.roles import SUPERVISORS
from ledger.web.access import SignedIn, allow
from ledger.web.forms import Action, Form, IdField, Question, form_for, page_with_forms

from ..models import Shoe, Table
from ..rules.engine.errors import RuleError
from ..rules.jsonfile import decode
from . import readers
from .api import CodeMap, Named, NewShoe

MapForm = form_for(
    CodeMap,
    csv=None,
    file=forms.FileField(label="CSV file", help_text="With the columns card and code."),
)
_REAL_TABLES = Table.objects.filter(deck=Table.DeckKind.REAL).order_by("name")
ShoeForm = form_for(NewShoe, table=forms.ModelChoiceField(_REAL_TABLES))


class RevokeForm(Form):
    shoe_id = IdField()


@allow(SUPERVISORS)
def manage_readers(request: SignedIn) -> HttpResponse:
    user = request.user

    def upload(name: str, file: UploadedFile) -> str:
        try:
            count = readers.save_map(user, name, decode(file.read()))["cards"]
        except RuleError as error:
            raise Invalid("bad_code_map", f"The code map is refused: {error}.") from None
        return f"{name} is saved, with 52 cards and {'the' if count > 52 else 'no'} joker."

    def remove(name: str) -> str:
        readers.remove_map(user, name)
        return f"You removed the code map {name}."

    def add_shoe(name: str, table: Table) -> dict[str, Any]:
        return {"secret": readers.add_shoe(user, table.pk, name)[1]}

    actions = {
        "upload": Action(MapForm, upload),
        "remove": Action(Named, remove, confirm=lambda name: Question(f"Remove {name}?", "Remove")),
        "shoe": Action(ShoeForm, add_shoe),
        "revoke": Action(
            RevokeForm, lambda shoe_id: f"You revoked {readers.revoke_shoe(user, shoe_id).name}."
        ),
    }
    in_use = Shoe.objects.filter(revoked_at=None).select_related("table").order_by("pk")
    context = {"maps": readers.maps(), "shoes": in_use}
    return page_with_forms(request, "console/tables/readers.html", actions, context)

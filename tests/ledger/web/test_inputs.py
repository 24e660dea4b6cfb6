"""One declaration gives the API's serializer and the page's form."""

import pytest

from games.lobby.pages import HostsForm
from ledger import names
from ledger.users.pages.sign_in import SignUpForm
from ledger.web import fields
from ledger.web.forms import EditForm, ItemForm, KeyedForm, form_for


class Order(fields.Reason):
    amount = fields.Amount(label="Sum", hint="For both.")
    seats = fields.Whole(2, 9, required=False, help_text="For the API.")
    way = fields.Choice({"cash": "Notes", "card": "Plastic"}, default="cash")
    note = fields.optional_text(5)
    urgent = fields.Flag(default=False)


TYPED = {"amount": "12.50", "reason": "Why"}


def test_a_form_and_a_body_clean_to_the_same_values():
    form = form_for(Order)(TYPED | {"seats": "3"})
    assert form.is_valid()
    sent = {"amount": 1250, "reason": "Why", "seats": 3}
    assert form.cleaned_data == Order().run_validation(sent)


@pytest.mark.parametrize(
    ("name", "typed", "sent"),
    [
        ("amount", "0", 0),
        ("amount", "", None),
        ("seats", "1", 1),
        ("seats", "10", 10),
        ("way", "gold", "gold"),
        ("note", "sixsix", "sixsix"),
        ("reason", " ", " "),
    ],
)
def test_both_refuse_the_same_value(name, typed, sent):
    body = Order(data={"amount": 1250, "reason": "Why", name: sent})
    body.is_valid()
    assert list(form_for(Order)(TYPED | {name: typed}).errors) == list(body.errors) == [name]


def test_the_form_has_the_labels_and_hints_but_not_the_text_for_the_api():
    page = str(form_for(Order)())
    assert all(words in page for words in ("Sum", "For both.", "Plastic"))
    assert "For the API." not in page


def test_fields_can_be_removed_and_the_reason_comes_last():
    form = form_for(Order, KeyedForm, seats=None, urgent=None)()
    assert list(form.fields) == ["key", "amount", "way", "note", "reason"]


def test_a_form_that_edits_cannot_clear_what_the_api_cannot():
    assert form_for(Order, EditForm).base_fields["seats"].required


@pytest.mark.parametrize(
    ("form", "name", "limit", "expected"),
    [
        (SignUpForm, "username", "max_length", names.MAX_NAME),
        (HostsForm, "capacity", "min_value", 1),
        (HostsForm, "capacity", "max_value", 99),
        (ItemForm, "item", "max_value", fields.MAX_ID),
    ],
)
def test_a_page_has_the_apis_bound(form, name, limit, expected):
    assert getattr(form.base_fields[name], limit) == expected

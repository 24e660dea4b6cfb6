"""A manager's pages: the staff's accounts. Players never appear here."""

from typing import Any

from django import forms
from django.db import transaction
from django.http import HttpResponse
from django.shortcuts import get_object_or_404
from django_otp.plugins.otp_totp.models import TOTPDevice

from .. import oversight
from ..models import User
from ..people import users
from ..people.staff import change_staff, create_staff
from ..roles import STAFF
from ..web.access import SignedIn, for_managers
from ..web.forms import Action, Form, ReasonForm, page_with_forms


class RolesForm(Form):
    roles = forms.MultipleChoiceField(
        choices={role.value: role.capitalize() for role in sorted(STAFF)},
        widget=forms.CheckboxSelectMultiple,
    )


class NewStaffForm(RolesForm):
    name = forms.CharField(max_length=users.MAX_NAME)
    field_order = ("name", "roles")


class StandingForm(ReasonForm, RolesForm):
    is_active = forms.BooleanField(label="May sign in", required=False)
    field_order = ("roles", "is_active", "reason")

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        self.fields["roles"].required = False  # One who has left needs none.


@for_managers
def members(request: SignedIn) -> HttpResponse:
    def create(name: str, roles: list[str]) -> dict[str, Any]:
        password = users.temporary_password()
        return {
            "made": create_staff(request.user, name, password, roles),
            "password": password,
        }

    staff = User.objects.filter(is_staff=True).prefetch_related("groups").order_by("username")
    actions = {"main": Action(NewStaffForm, create)}
    return page_with_forms(request, "console/staff.html", actions, {"staff": staff})


@for_managers
def member(request: SignedIn, user_id: int) -> HttpResponse:
    person = get_object_or_404(User, pk=user_id, is_staff=True)

    def change(**standing: Any) -> str:
        change_staff(request.user, person, **standing)
        return "Saved."

    @transaction.atomic
    def reset(reason: str) -> dict[str, Any]:
        password = users.temporary_password()
        users.set_password(person, password, temporary=True)
        TOTPDevice.objects.filter(user=person).delete()
        oversight.log(request.user, "reset_credentials", f"user:{person.pk}", reason)
        return {"password": password}

    initial = {"roles": [role.value for role in person.roles], "is_active": person.is_active}
    actions = {
        "standing": Action(StandingForm, change, {"initial": initial}),
        "reset": Action(ReasonForm, reset),
    }
    return page_with_forms(request, "console/member.html", actions, {"person": person})

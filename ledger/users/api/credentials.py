"""The caller's credentials: signing up, the password and tokens."""

from typing import Any

from django import forms
from django.contrib.auth import authenticate
from django.utils.functional import lazy
from django.utils.translation import gettext_lazy as _
from django_otp import user_has_device
from rest_framework import serializers

from ... import names
from ...core.languages import say
from ...core.refusals import Forbidden, Unproven
from ...core.roles import EVERYONE
from ...models import Token, User
from ...web.access import PUBLIC, needs_second_factor
from ...web.fields import Body, Text, optional_text
from ...web.operations import Call, operation
from .. import authenticators, signing_up, tokens, users
from .me import Me
from .security import password_input

_PASSWORD_RULES = _(
    "At least 8 characters, in any script, and spaces are fine."
    " Not only digits, not a common password, and not like your name."
)


def _name_input(most: int, hint: Any = "") -> Text:
    widget = forms.TextInput({"autocomplete": "username", "autocapitalize": "none"})
    return Text(most, label=_("Name"), widget=widget, hint=hint)


class Credentials(Body):
    username = _name_input(150)
    password = password_input(_("Password"), "current-password")
    code = optional_text(10)
    recovery_code = optional_text(authenticators.LONGEST_CODE)


class TokenName(Body):
    name = Text(60, default="API", label=_("What is it for?"), help_text="What the token is for.")


class NewToken(Credentials, TokenName):
    pass


class NewPassword(Credentials):
    new_password = password_input(_("New password"), "new-password", _PASSWORD_RULES)


class SignUp(Body):
    username = _name_input(names.MAX_NAME, lazy(say, str)(names.RULES, most=names.MAX_NAME))
    password = password_input(_("Password"), "new-password", _PASSWORD_RULES)


class TokenRow(serializers.ModelSerializer):
    token = serializers.CharField(required=False, help_text="Shown once, when it is made.")

    class Meta:
        model = Token
        fields = ("id", "name", "created_at", "token")


def _prove(call: Call) -> User:
    """Require the password, so that a stolen token cannot be used to make another."""
    name, password = call.data["username"], call.data["password"]
    user = authenticate(call.request._request, username=name, password=password)
    if not isinstance(user, User):
        raise Unproven("authentication_failed", say("That name and password do not match."))
    code = call.data["code"] or call.data["recovery_code"]
    if needs_second_factor(user) and not authenticators.check(user, code):
        if user_has_device(user):
            raise Forbidden("code_needed", say("Send a `code` from your authenticator."))
        raise Forbidden("code_needed", "Sign in to the console to set up your authenticator.")
    users.forgive_guesses(user, call.request._request)
    return user


@operation(PUBLIC, SignUp, Me, status=201)
def sign_up(call: Call) -> Any:
    """Open a player's account, in a house that allows it"""
    return Me(signing_up.sign_up(**call.data)).data


@operation(PUBLIC, NewToken, TokenRow, status=201)
def create_token(call: Call) -> Any:
    """Make a token, to send as `Authorization: Bearer TOKEN`"""
    user = _prove(call)
    if user.must_change_password:
        raise Forbidden("password_change_needed", say("Change your temporary password first."))
    token, secret = tokens.issue(user, call.data["name"])
    return {**TokenRow(token).data, "token": secret}


@operation(PUBLIC, NewPassword, status=204)
def change_password(call: Call) -> None:
    """Change your password. This ends your sessions and revokes your tokens"""
    users.change_own_password(_prove(call), call.data["new_password"])


@operation(EVERYONE, gives=TokenRow(many=True))
def list_tokens(call: Call) -> Any:
    """Your tokens"""
    return TokenRow(call.user.tokens.filter(revoked_at=None).order_by("pk"), many=True).data


@operation(EVERYONE, status=204)
def revoke_token(call: Call, token_id: int) -> None:
    """Revoke a token, and close its sockets"""
    tokens.revoke(call.user, token_id)

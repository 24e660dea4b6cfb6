"""The caller's authenticator and sessions."""

from typing import Any

import django_otp
from django import forms
from django.utils.translation import gettext_lazy as _
from django_otp.plugins.otp_totp.models import TOTPDevice
from rest_framework import serializers

from ...core.roles import EVERYONE, PLAYERS
from ...web.fields import Body, Text, shape
from ...web.operations import Call, operation
from .. import authenticators, sessions, users


def password_input(label: Any, purpose: str, hint: Any = "") -> Text:
    """`purpose` is the value of its `autocomplete` attribute."""
    widget = forms.PasswordInput({"autocomplete": purpose})
    return Text(200, trim_whitespace=False, label=label, widget=widget, hint=hint)


def _code_input(attributes: dict[str, str], hint: Any = "") -> Text:
    widget = forms.TextInput({"autocomplete": "one-time-code", **attributes})
    return Text(authenticators.LONGEST_CODE, label=_("Code"), widget=widget, hint=hint)


class Password(Body):
    password = password_input(_("Password"), "current-password")


class Code(Body):
    code = _code_input({"inputmode": "numeric"})


class PasswordAndCode(Password):
    code = _code_input(
        {"autocapitalize": "none"}, _("From your authenticator app, or one of your recovery codes.")
    )


class SessionRow(serializers.Serializer):
    id = serializers.IntegerField()
    started_at = serializers.DateTimeField()
    active_at = serializers.DateTimeField()
    address = serializers.CharField()
    browser = serializers.CharField(allow_blank=True)
    current = serializers.BooleanField()


_KEY = shape(
    "AuthenticatorKey",
    secret=serializers.CharField(help_text="In base 32."),
    url=serializers.CharField(help_text="An `otpauth` address, for a QR code."),
)
_CODES = shape(
    "RecoveryCodes",
    recovery_codes=serializers.ListField(child=serializers.CharField(), help_text="Shown once."),
)


def _own_key(call: Call) -> str | None:
    return None if call.request.auth else call.request.session.session_key


def _prove(call: Call) -> None:
    users.require_password(call.request._request, call.user, call.data["password"])
    if "code" in call.data:
        authenticators.require_code(call.user, call.data["code"])


@operation(PLAYERS, Password, _KEY)
def begin_authenticator(call: Call) -> Any:
    """Get the key for an authenticator app. It is not on until you confirm it"""
    _prove(call)
    device = authenticators.begin(call.user)
    return {"secret": authenticators.secret_of(device), "url": device.config_url}


@operation(PLAYERS, Code, _CODES)
def confirm_authenticator(call: Call) -> Any:
    """Turn your authenticator on. This ends your other sessions, and revokes all your tokens"""
    codes = authenticators.confirm(call.user, call.data["code"], _own_key(call))
    if _own_key(call):
        django_otp.login(call.request._request, TOTPDevice.objects.get(user=call.user))
    return {"recovery_codes": codes}


@operation(PLAYERS, PasswordAndCode, _CODES)
def renew_recovery_codes(call: Call) -> Any:
    """Make new recovery codes, in place of those that are left"""
    _prove(call)
    return {"recovery_codes": authenticators.new_recovery_codes(call.user)}


@operation(PLAYERS, PasswordAndCode, status=204)
def remove_authenticator(call: Call) -> None:
    """Turn your authenticator off"""
    _prove(call)
    authenticators.turn_off(call.user)


@operation(EVERYONE, gives=SessionRow(many=True))
def list_sessions(call: Call) -> Any:
    """The browsers in which you are signed in"""
    return SessionRow(sessions.of(call.user, _own_key(call)), many=True).data


@operation(EVERYONE, status=204)
def end_session(call: Call, session_id: int) -> None:
    """End another of your sessions, and close its sockets"""
    sessions.end(call.user, session_id, _own_key(call))


@operation(EVERYONE, status=204)
def end_other_sessions(call: Call) -> None:
    """End all your other sessions, and close their sockets. Tokens are revoked one by one"""
    sessions.end_all(call.user, but=_own_key(call))

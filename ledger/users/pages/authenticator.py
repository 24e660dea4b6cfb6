"""Where a player turns their authenticator on and off."""

from typing import Any

import django_otp
from django.http import HttpResponse

from ...controls.restrictions import require_no_operator
from ...core.languages import say
from ...core.roles import PLAYERS
from ...models import Authenticator
from ...web.access import SignedIn, allow
from ...web.forms import Action, page_with_forms
from .. import authenticators, users
from ..api.security import Code, Password, PasswordAndCode
from .sign_in import key_to_scan

# The device whose key this session may see, having given the password for it.
_BEGUN = "authenticator_begun"


@allow(PLAYERS)
def authenticator(request: SignedIn) -> HttpResponse:
    user, session = request.user, request.session

    def begin(password: str) -> str:
        users.require_password(request, user, password)
        session[_BEGUN] = authenticators.begin(user).pk
        return say("Your authenticator is not on yet. Finish setting it up below.")

    def confirm(code: str) -> dict[str, Any]:
        codes = authenticators.confirm(user, code, session.session_key)
        session.cycle_key()
        django_otp.login(request, Authenticator.objects.get(user=user))
        return {"codes": codes}

    def renew(password: str, code: str) -> dict[str, Any]:
        users.require_password(request, user, password)
        authenticators.require_code(user, code)
        return {"codes": authenticators.new_recovery_codes(user)}

    def turn_off(password: str, code: str) -> str:
        users.require_password(request, user, password)
        authenticators.require_code(user, code)
        authenticators.turn_off(user)
        return say("Your authenticator is off.")

    require_no_operator(user, "it has no password here")
    begun = Authenticator.objects.filter(user=user, confirmed=False, pk=session.get(_BEGUN)).first()
    actions = {
        "begin": Action(Password, begin),
        "confirm": Action(Code, confirm),
        "renew": Action(PasswordAndCode, renew),
        "off": Action(PasswordAndCode, turn_off),
    }
    context = key_to_scan(begun) if begun else {}
    return page_with_forms(request, "account/authenticator.html", actions, context)

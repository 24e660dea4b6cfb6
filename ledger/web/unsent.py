"""Keeps a form that was posted after its session ended, so that its user can send it again.

The CSRF secret is derived from the user and the browser. So a page that was left open works again
once its user signs in, never works for anybody else, and identifies who posted it.
"""

import re
from secrets import token_hex
from typing import Any

from django.conf import settings
from django.http import HttpRequest, HttpResponseBase
from django.utils.crypto import salted_hmac

from ..models import User

_BROWSER, _KEPT = "browser", "unsent"
_MOST_FORMS = 5
_SECRET_FIELD = re.compile(
    "csrf|password|^(old|again|(approval_)?code|document|legal_name|date_of_birth)$"
)


def set_csrf_secret(request: HttpRequest, user: User, response: HttpResponseBase) -> None:
    """Call this after `login`, to replace its random CSRF secret with the user's own."""
    browser = browser_of(request) or token_hex(16)
    response.set_signed_cookie(
        _BROWSER,
        browser,
        max_age=settings.CSRF_COOKIE_AGE,
        secure=settings.CSRF_COOKIE_SECURE,
        httponly=True,
        samesite="Lax",
    )
    request.META["CSRF_COOKIE"] = secret = _secret(browser, user)
    kept = request.session.pop(_KEPT, [])
    if own := [form for form in kept if form["sender"] == secret]:
        request.session[_KEPT] = own


def is_anothers(request: HttpRequest, user: User, path: str) -> bool:
    """Return whether another user's form is waiting at this address."""
    secret = _secret(browser_of(request) or "", user)
    kept = request.session.get(_KEPT, [])
    return any(form["path"] == path and form["sender"] != secret for form in kept)


def keep(request: HttpRequest) -> None:
    """Store the posted form. It has passed the CSRF check, so no other site filled it in."""
    if browser_of(request):
        path = request.get_full_path()
        fields = {
            name: sent for name, sent in request.POST.lists() if not _SECRET_FIELD.search(name)
        }
        form = {"path": path, "sender": request.META.get("CSRF_COOKIE"), "fields": fields}
        others = [each for each in request.session.get(_KEPT, []) if each["path"] != path]
        request.session[_KEPT] = [*others, form][-_MOST_FORMS:]


def take(request: HttpRequest) -> dict[str, Any] | None:
    """Remove and return the form that is waiting at this page."""
    kept: list[dict[str, Any]] = request.session.get(_KEPT, [])
    if request.method != "GET" or "HTTP_X_BACKGROUND" in request.META:
        return None
    found = next((form for form in kept if form["path"] == request.get_full_path()), None)
    if found:
        request.session[_KEPT] = [form for form in kept if form is not found]
    return found


def browser_of(request: HttpRequest) -> str | None:
    return request.get_signed_cookie(_BROWSER, None)


def _secret(browser: str, user: User) -> str:
    return salted_hmac("csrf", f"{browser}:{user.pk}", algorithm="sha256").hexdigest()[:32]

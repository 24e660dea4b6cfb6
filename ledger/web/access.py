"""Who may use a page. Every page and operation declares its roles, and a test checks them all."""

from collections.abc import Callable, Set
from enum import Enum, auto
from functools import wraps
from typing import Any, TypeVar, cast

from django.conf import settings
from django.contrib.auth.views import redirect_to_login
from django.contrib.sessions.backends.base import SessionBase
from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import render
from django.urls import register_converter, reverse
from django.urls.converters import IntConverter
from django_otp import DEVICE_ID_SESSION_KEY, user_has_device

from ..core import languages
from ..core.languages import say
from ..core.roles import STAFF, Role
from ..core.tables import tables
from ..models import User
from . import unsent

View = TypeVar("View", bound=Callable[..., HttpResponseBase])
PUBLIC, OPERATORS = "public", "operators"


class Work(Enum):
    """The kind of work that a route does. The server chooses a thread pool by it."""

    PAGE = auto()
    # Hashes a password.
    PASSWORD = auto()
    # May compute for seconds.
    REPORT = auto()
    # The rest are quick, and are served beside the moves.
    PLAY = auto()
    # A table's page sends it by itself, and no table waits for it.
    BACKGROUND = auto()
    # Seats a new player.
    SEAT = auto()
    # If one of these two fails or is slow, nobody is timed out at its table.
    MOVE = auto()
    VIEW = auto()


def does(work: Work, *methods: str) -> Callable[[View], View]:
    """Declare a page's kind of work, for these methods or else for GET and POST."""

    def decorate(view: View) -> View:
        cast(Any, view).work = dict.fromkeys(methods or ("GET", "POST"), work)
        return view

    return decorate


class IdConverter(IntConverter):
    """`<id:name>` in a route: a number that fits a database column."""

    regex = "[0-9]{1,15}"


register_converter(IdConverter, "id")


class SignedIn(HttpRequest):
    user: User
    # A form that was posted to this page after the session had ended.
    unsent: dict[str, Any] | None


def needs_second_factor(user: User) -> bool:
    if user.roles & STAFF:
        return bool(settings.CASINO_STAFF_TOTP or user_has_device(user))
    return user.uses_authenticator


def unfinished(user: User, session: SessionBase | None) -> str | None:
    """Name the sign-in step that this user must finish first. `session` is None for a token."""
    if session is not None and DEVICE_ID_SESSION_KEY not in session and needs_second_factor(user):
        return "second-factor"
    return "password" if user.must_change_password else None


def public(view: View) -> View:
    cast(Any, view).roles = PUBLIC
    return view


def _send_to(step: str, request: HttpRequest) -> HttpResponseBase:
    """Redirect to a sign-in step, which then returns to this page."""
    if request.method != "POST":
        return redirect_to_login(request.get_full_path(), step)
    unsent.keep(request)
    return redirect_to_login(request.get_full_path(), f"{reverse(step)}?undone=1")


def allow(roles: Set[Role], *, finishes: str = "") -> Callable[[View], View]:
    """Open a page to these roles. If the page is a sign-in step, `finishes` names it."""

    def decorate(view: View) -> View:
        @wraps(view)
        def guarded(request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
            user = request.user
            if not isinstance(user, User):
                return _send_to("sign-in", request)
            if user.is_staff:
                languages.switch_to_english()
            step = unfinished(user, request.session)
            if step and step != finishes:
                return _send_to(step, request)
            if not user.roles & roles:
                return _refuse(request, user)
            if "table_id" in kwargs:
                tables().require_sight(user, kwargs["table_id"])
            cast(SignedIn, request).unsent = unsent.take(request)
            return view(request, *args, **kwargs)

        cast(Any, guarded).roles = roles
        return cast(View, guarded)

    return decorate


def _refuse(request: HttpRequest, user: User) -> HttpResponseBase:
    """Unlike the other error pages, this one has the menu and Sign out."""
    no_role = say("Your account has no role. Ask a manager for one.")
    message = say("Your role does not allow this.") if user.roles else no_role
    return render(request, "error.html", {"status": 403, "message": message}, status=403)

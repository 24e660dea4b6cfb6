"""Signing out. By itself, that leaves a player in their seats."""

from django.contrib import messages
from django.contrib.auth.views import LogoutView
from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import redirect, render

from ...core.languages import mark, say
from ...core.tables import tables
from ...models import User
from ...operators import pages as launch
from ...web import visits
from ...web.access import public, unfinished

_end_session = LogoutView.as_view(next_page="sign-in")
_OUTCOMES = {
    "leave": mark(
        "You are signed out, and leave your tables. Any round that you are in ends first."
    ),
    "sit-out": mark(
        "You are signed out, and sitting out. After ten minutes out, your chips go back"
        " to your wallet."
    ),
}


@public
def sign_out(request: HttpRequest) -> HttpResponseBase:
    """The field `seats` says what to do with their seats: `ask`, `leave`, `sit-out`, or nothing."""
    user, choice = request.user, request.POST.get("seats", "")
    if not isinstance(user, User):
        return _end_session(request) if request.method == "POST" else redirect("sign-in")
    seats = [] if unfinished(user, request.session) else tables().seats_of(user)
    seats = [seat for seat in seats if not seat.leaving or seat.your_turn]
    if request.method != "POST":
        return render(request, "account/sign_out.html", {"seats": seats})
    if seats and choice == "ask":
        return redirect("sign-out")
    if seats and choice in _OUTCOMES:
        (tables().stand_up if choice == "leave" else tables().sit_out)(user)
    if visit := visits.of(request, user):
        return launch.leave(request, visit)
    response = _end_session(request)
    if seats:
        outcome = _OUTCOMES.get(choice, mark("You are signed out, and still seated."))
        messages.info(request, say(outcome))
    return response

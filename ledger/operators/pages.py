"""The pages on which an operator's player arrives, and returns to the operator."""

from django.conf import settings
from django.contrib import auth
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_GET

from ..core import languages
from ..core.refusals import Missing
from ..web import unsent, visits
from ..web.access import public
from . import players


@public
@require_GET
def launch(request: HttpRequest) -> HttpResponse:
    """The code is in the query string, which is not logged. The redirect removes it."""
    found = players.find_launch(request.GET.get("code", ""))
    if found is None or found.player.operator_id is None:
        raise Missing("launch. Go back to the site that sent you, and start again")
    visit = visits.start(request, found.player.operator_id, found.return_url)
    language = languages.find(found.language)
    if not players.use(found):
        with languages.speaking(language or languages.current()):
            return way_back(request, visit, "launch_failed", status=403)
    auth.login(request, found.player, settings.AUTHENTICATION_BACKENDS[-1])
    if found.language:
        request.session["language"] = found.language
    response = redirect("table", found.table_id) if found.table_id else redirect("lobby")
    unsent.set_csrf_secret(request, found.player, response)
    visits.remember(visit, response)
    if language:
        visits.keep_language(language, response)
    return response


def leave(request: HttpRequest, visit: visits.Visit) -> HttpResponse:
    """Sign out and return to the operator. A frame cannot redirect, so it posts a message."""
    auth.logout(request)
    if visit.framed:
        return way_back(request, visit, "leave")
    response = redirect(visit.way_back)
    response.delete_cookie(visits.COOKIE)
    return response


def way_back(
    request: HttpRequest, visit: visits.Visit, why: str, status: int = 200
) -> HttpResponse:
    """Render the page that replaces sign-in. `why` is also posted to the parent page."""
    context = {"visit": visit, "why": why, "user": None, "news": None}
    response = render(request, "account/way_back.html", context, status=status)
    vars(response)["visit"] = visit
    return response


def in_place_of_sign_in(request: HttpRequest) -> HttpResponse | None:
    """Send an operator's player back. Outside a frame, `?house` still reaches the sign-in page."""
    if visits.of(request, request.user):
        return redirect("lobby")
    visit = None if request.user.is_authenticated else visits.last(request)
    wants_house = request.method != "GET" or "house" in request.GET
    if visit and visit.operator and (visit.framed or not wants_house):
        return way_back(request, visit, "session_ended")
    return None

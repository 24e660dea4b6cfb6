"""Lets an operator's own sites frame its players' pages, and makes cookies work there."""

from contextlib import suppress

from django.http import HttpRequest, HttpResponse

from ledger.web import visits

from . import errors


def sites_allowed(request: HttpRequest, response: HttpResponse) -> list[str]:
    """None may frame the console, the house's own players, or a page that asks for a password."""
    if request.path.startswith("/admin") or "text/html" not in response.get("Content-Type", ""):
        return []
    # Loading the user now could fail again, if the database is why this is an error page.
    user = vars(request).get("_cached_user")
    visit = vars(response).get("visit") or visits.of(request, user)
    if not visit and response.status_code >= 400 and not (user and user.is_authenticated):
        visit = visits.last(request)
    with suppress(*errors.DATABASE_ERRORS):
        return visit.sites if visit else []
    return []


def partition_cookies(request: HttpRequest, response: HttpResponse) -> None:
    """A browser that blocks third-party cookies keeps these, apart for each site that frames us."""
    if response.cookies and (visit := visits.last(request)) and visit.partitioned:
        for cookie in response.cookies.values():
            # Python has no name for the last of these before 3.14.
            cookie["secure"], cookie["samesite"] = True, "None; Partitioned"

"""The switch of language."""

from django.http import HttpRequest, HttpResponse

from ...core import languages
from ...core.languages import say
from ...core.refusals import Invalid
from ...web.access import public
from ...web.visits import keep_language
from .sign_in import onward


@public
def switch(request: HttpRequest) -> HttpResponse:
    """Kept in the session, which is all that a frame may have, and in a cookie that outlasts it."""
    language = languages.find(request.GET.get("to"))
    if language is None:
        raise Invalid("bad_language", say("The house does not have that language."))
    if request.user.is_authenticated:
        request.session["language"] = language.code
    response = onward(request)
    keep_language(language, response)
    return response

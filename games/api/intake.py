"""How a request is taken in: its token, its rate, its format and its body."""

import json
import re
from collections.abc import Iterator
from typing import IO, Any

from django.core.cache.backends.locmem import LocMemCache
from rest_framework import exceptions
from rest_framework.authentication import BaseAuthentication
from rest_framework.negotiation import DefaultContentNegotiation
from rest_framework.parsers import BaseParser
from rest_framework.request import Request
from rest_framework.throttling import UserRateThrottle

from ledger import tokens
from ledger.models import User
from ledger.refusals import Invalid

from ..rules.engine.errors import RuleError
from ..rules.jsonfile import no_repeats

MAX_DEPTH = 8
_UNSTORABLE = re.compile("[\0\ud800-\udfff]")


class BearerToken(BaseAuthentication):
    def authenticate(self, request: Request) -> tuple[User, str] | None:
        scheme, _, secret = request.META.get("HTTP_AUTHORIZATION", "").partition(" ")
        if scheme.lower() != "bearer":
            return None
        if holder := tokens.holder(secret.strip()):
            return holder, "token"
        raise exceptions.AuthenticationFailed("That token is unknown or revoked.")

    def authenticate_header(self, request: Request) -> str:
        return "Bearer"


class Throttle(UserRateThrottle):
    # Counted in each process, so that play goes on while Redis is down.
    cache = LocMemCache("requests", {"OPTIONS": {"MAX_ENTRIES": 5000}})


class AnyAccept(DefaultContentNegotiation):
    """An operation has one format, so `Accept: text/csv` on a CSV route is no error."""

    def select_renderer(self, request: Request, renderers: Any, format_suffix: Any = None) -> Any:
        if len(renderers) == 1:
            return renderers[0], renderers[0].media_type
        return super().select_renderer(request, renderers, format_suffix)


class StrictJSON(BaseParser):
    media_type = "application/json"

    def parse(self, stream: IO[Any], media_type: Any = None, parser_context: Any = None) -> Any:
        try:
            body = json.loads(stream.read(), object_pairs_hook=no_repeats)
        except RecursionError:
            raise _too_deep() from None
        except RuleError as error:
            raise Invalid("bad_json", f"In the body, {error}.") from None
        except ValueError as error:
            raise Invalid("bad_json", f"The body is not JSON: {error}.") from None
        if not isinstance(body, dict):
            raise Invalid("bad_json", "The body must be a JSON object.")
        if any(_UNSTORABLE.search(text) for text in _texts(body, 1)):
            raise Invalid("bad_json", "Text may not hold a NUL or half a surrogate pair.")
        return body


def _too_deep() -> Invalid:
    return Invalid("bad_json", f"The body may be nested {MAX_DEPTH} deep at most.")


def _texts(value: Any, depth: int) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        if depth > MAX_DEPTH:
            raise _too_deep()
        for item in (*value, *value.values()) if isinstance(value, dict) else value:
            yield from _texts(item, depth + 1)

"""Reads a request's body strictly, and chooses the format of the answer."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from typing import IO, Any

from rest_framework.negotiation import DefaultContentNegotiation
from rest_framework.parsers import BaseParser
from rest_framework.request import Request

from ..core.refusals import Invalid

MAX_DEPTH = 8
_UNSTORABLE = re.compile("[\0\ud800-\udfff]")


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
            body = json.loads(stream.read(), object_pairs_hook=_without_repeats)
        except RecursionError:
            raise _too_deep() from None
        except ValueError as error:
            raise Invalid("bad_json", f"The body is not JSON: {error}.") from None
        if not isinstance(body, dict):
            raise Invalid("bad_json", "The body must be a JSON object.")
        if any(_UNSTORABLE.search(text) for text in _texts(body, 1)):
            raise Invalid("bad_json", "Text may not hold a NUL or half a surrogate pair.")
        return body


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(found := dict(pairs)) < len(pairs):
        ((key, _),) = Counter(key for key, _ in pairs).most_common(1)
        raise Invalid("bad_json", f"In the body, the key {json.dumps(key[:40])} is given twice.")
    return found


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

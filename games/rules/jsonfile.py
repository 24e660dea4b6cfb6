"""Reads JSON files that people typed or saved: one value, or several one after another."""

import io
import json
import re
from collections.abc import Iterator
from typing import Any

from .engine.errors import RuleError, quote

_SPACE = re.compile(r"[\s\ufeff]*")
_NEXT_RECORD = re.compile(r"^\ufeff?\{", re.MULTILINE)


def decode(data: bytes) -> str:
    return "".join(read_lines(io.BufferedReader(io.BytesIO(data))))


def read_lines(data: io.BufferedReader) -> Iterator[str]:
    """A file's text, a line at a time, in any encoding that `json.loads` takes."""
    line = 1
    try:
        for text in io.TextIOWrapper(data, json.detect_encoding(data.peek(4))):
            yield text
            line += 1
    except UnicodeDecodeError as error:
        line += error.object.count(b"\n", 0, error.start)
        raise RuleError(f"line {line} is not UTF-8 text; save the file as UTF-8") from None


def read_values(text: str) -> Iterator[Any]:
    """Each value in turn. One that cannot be read is a `RuleError`, and the rest still follow."""
    decoder = json.JSONDecoder(object_pairs_hook=no_repeats)
    at = _skip_space(text, 0)
    while at < len(text):
        try:
            value, end = decoder.raw_decode(text, at)
        except (ValueError, RecursionError) as error:
            value = RuleError(_cause(error, text.count("\n", 0, at) + 1))
            following = _NEXT_RECORD.search(text, at + 1)
            end = following.start() if following else len(text)
        yield value
        at = _skip_space(text, end)


def _skip_space(text: str, at: int) -> int:
    space = _SPACE.match(text, at)
    return space.end() if space else at


def no_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    value: dict[str, Any] = {}
    for key, item in pairs:
        if key in value:
            raise RuleError(f"the key {quote(key)} is given twice")
        value[key] = item
    return value


def _cause(error: Exception, line: int) -> str:
    if isinstance(error, json.JSONDecodeError):
        found = error.doc[error.pos : error.pos + 1]
        hint = "; use straight double quotes" if found and found in "'“”‘’" else ""
        return f"not JSON at line {error.lineno}, column {error.colno}: {error.msg}{hint}"
    if isinstance(error, RuleError):
        return f"line {line}: {error}"
    if isinstance(error, RecursionError):
        return f"line {line}: the value is nested too deeply"
    return f"line {line}: a number has too many digits"

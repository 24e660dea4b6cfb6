"""Reads JSON files that people typed or saved: one value, or several one after another."""

import io
import json
import re
from collections.abc import Iterator
from typing import Any

from .engine.errors import RuleError, quote

LONGEST_LINE = 100_000_000
# The text after a bad value is read again. Reading stops once the total that has been read again is
# this many times the file's length.
MOST_REREADS = 20

_SPACE = re.compile(r"[\s\ufeff]*")
_NEXT_OBJECT = re.compile(r"^\ufeff?\{", re.MULTILINE)
_NEXT_RECORD = re.compile(r'^\ufeff?\{.*"game"', re.MULTILINE)


def decode(data: bytes) -> str:
    return "".join(read_lines(io.BufferedReader(io.BytesIO(data))))


def read_lines(data: io.BufferedReader) -> Iterator[str]:
    """A file's text, a line at a time, in any encoding that `json.loads` takes."""
    line, file = 1, io.TextIOWrapper(data, json.detect_encoding(data.peek(4)))
    try:
        while text := file.readline(LONGEST_LINE + 1):
            if len(text) > LONGEST_LINE:
                raise RuleError(f"line {line} has over {LONGEST_LINE:,} characters")
            yield text
            line += 1
    except UnicodeDecodeError as error:
        line += error.object.count(b"\n", 0, error.start)
        raise RuleError(f"line {line} is not UTF-8 text; save the file as UTF-8") from None


def read_values(text: str) -> Iterator[Any]:
    """Each value in turn. One that cannot be read is a `RuleError`, and reading goes on from the
    next line that starts with a brace.

    The decoder is given a window of whole lines, and not all the text, because each of its errors
    costs a scan from the start of what it was given.
    """
    decoder = json.JSONDecoder(object_pairs_hook=no_repeats)
    # The window starts at the start of this line, and `at` is a place in it.
    start, line, window, at = 0, 1, "", 0
    rereads_left = MOST_REREADS * len(text)
    while True:
        if (at := _skip_space(window, at)) >= len(window):
            start, line = start + len(window), line + window.count("\n")
            if start == len(text):
                return
            window, at = text[start : _next_object(text, start + 1)], 0
            continue
        try:
            value, at = decoder.raw_decode(window, at)
        except (ValueError, RecursionError) as error:
            ran_out = isinstance(error, json.JSONDecodeError) and error.pos == len(window)
            if ran_out and (wider := _widened(text, start, window, at)) != window:
                window = wider
                continue
            yield RuleError(_cause(error, window, at, line))
            end = _next_object(window, at + 1)
            rereads_left -= len(window) - end
            if rereads_left < 0:
                line += window.count("\n", 0, end)
                yield RuleError(f"line {line}: too much is not JSON, so the rest was not read")
                return
            window, at = window[:end], end
        else:
            yield value


def _next_object(text: str, at: int) -> int:
    found = _NEXT_OBJECT.search(text, at)
    return found.start() if found else len(text)


def _widened(text: str, start: int, window: str, at: int) -> str:
    """Double the window for a value that runs on. A truncated object stops at the next record."""
    old_end = start + len(window)
    end = _next_object(text, old_end + len(window))
    record = _NEXT_RECORD.search(text, old_end, end) if window[at] == "{" else None
    return text[start : record.start() if record else end]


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


def _cause(error: Exception, window: str, at: int, first_line: int) -> str:
    if isinstance(error, json.JSONDecodeError):
        found = window[error.pos : error.pos + 1]
        hint = "; use straight double quotes" if found and found in "'“”‘’" else ""
        # Report a truncated value where its text ends, and not on the next line.
        place = json.JSONDecodeError("", window, min(error.pos, len(window.rstrip())))
        line = first_line + place.lineno - 1
        return f"not JSON at line {line}, column {place.colno}: {error.msg}{hint}"
    line = first_line + window.count("\n", 0, at)
    if isinstance(error, RuleError):
        return f"line {line}: {error}"
    if isinstance(error, RecursionError):
        return f"line {line}: the value is nested too deeply"
    return f"line {line}: a number has too many digits"

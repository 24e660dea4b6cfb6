"""Reads a file of round records or of PHH hands, a piece at a time."""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

from ...rules.engine.errors import RuleError
from ...rules.jsonfile import read_values
from ...rules.phh.hand import read_tables
from .evidence import Evidence, weigh, weigh_hand

_HEADER = re.compile(r"""\s*\[\s*([\w-]+|"[^"]*"|'[^']*')\s*\]\s*(#.*)?$""")
_FIELD = re.compile(r"""\s*(#|["']?[\w-]+["']?\s*=)""")
_LINE = re.compile(r"\bline (\d+)")


def read(lines: Iterable[str]) -> Iterator[Evidence | RuleError | None]:
    """For each round, its evidence, or None if it has none, or its fault with its line."""
    numbered = ((number, line.lstrip("\ufeff")) for number, line in enumerate(lines, 1))
    for first in numbered:
        if first[1].strip():
            is_phh = _HEADER.match(first[1]) or _FIELD.match(first[1])
            yield from (_hands if is_phh else _records)(chain([first], numbered))


def _pieces(lines: Iterable[tuple[int, str]], starts: Any) -> Iterator[tuple[int, str]]:
    """Each with the number of its first line."""
    start, piece = 0, list[str]()
    for number, line in lines:
        if piece and starts(line):
            yield start, "".join(piece)
            piece = []
        start = start if piece else number
        piece.append(line)
    yield start, "".join(piece)


def _records(lines: Iterator[tuple[int, str]]) -> Iterator[Evidence | RuleError | None]:
    """A record may be spread over lines, and an array is read whole."""
    first = next(lines)
    in_array = first[1].lstrip().startswith("[")
    place = 0
    for start, text in _pieces(chain([first], lines), lambda line: not in_array and _opens(line)):
        for value in read_values(text):
            if isinstance(value, RuleError):
                yield _moved(value, start)
                continue
            for record in value if isinstance(value, list) else [value]:
                place += 1
                try:
                    yield weigh(record, place)
                except RuleError as error:
                    where = f"record {place}" if isinstance(value, list) else f"line {start}"
                    yield RuleError(f"{where}: {error}")


def _opens(line: str) -> bool:
    """Whether it starts a record, and not a seat or a move of one that is spread over lines."""
    text = line.strip()
    if text == "{":
        return line.startswith("{")
    return text.startswith("{") and (json.dumps("game") in text or json.dumps("seats") in text)


def _hands(lines: Iterator[tuple[int, str]]) -> Iterator[Evidence | RuleError | None]:
    place = 0
    for start, text in _pieces(lines, _HEADER.match):
        try:
            tables = list(read_tables(text))
        except RuleError as error:
            yield _moved(error, start)
            continue
        for table in tables if _HEADER.match(text.partition("\n")[0]) else filter(None, tables):
            place += 1
            try:
                yield weigh_hand(table, place)
            except RuleError as error:
                yield RuleError(f"line {start}: {error}")


def _moved(error: RuleError, start: int) -> RuleError:
    """With lines counted from the top of the file, not of the piece."""
    text, found = _LINE.subn(lambda line: f"line {int(line[1]) + start - 1}", str(error), 1)
    return RuleError(text if found else f"line {start}: {text}")

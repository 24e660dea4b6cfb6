"""Opens a pack, checks its signature and file hashes, and streams its rows."""

import csv
import heapq
import json
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any

import orjson

from ledger.books.chain import BooksFault
from ledger.core.sheets import escape, unescape

from .. import signing
from . import format

Marks = Iterable[tuple[int | str, str]]


@contextmanager
def reading(what: str) -> Iterator[None]:
    """Report any error from reading a malformed pack as a `BooksFault`."""
    try:
        yield
    except OSError as error:
        raise BooksFault(f"cannot read {error.filename}: {error.strerror}") from None
    except KeyError as error:
        raise BooksFault(f"{what}: {error} is missing or unknown") from None
    except (
        ValueError,
        TypeError,
        IndexError,
        AttributeError,
        ArithmeticError,
        RecursionError,
        csv.Error,
    ) as error:
        raise BooksFault(f"{what} is malformed: {error}") from None


class Pack:
    def __init__(self, folder: Path, keys: Sequence[str] = ()) -> None:
        """Require a signature by one of `keys`, which default to this house's."""
        self.folder = folder
        self.rows_read: Counter[str] = Counter()
        if folder.is_file():
            raise BooksFault(f"{folder} is a file; unzip the pack, and name its folder")
        with reading(format.MANIFEST):
            text = (folder / format.MANIFEST).read_bytes()
            self.manifest: dict[str, Any] = json.loads(text)
            self.keys = list(keys) or signing.house_keys()
            signature = (folder / format.SIGNATURE).read_text().strip()
            if not signing.is_signed(text, signature, self.keys):
                raise BooksFault(f"{format.MANIFEST} does not bear the house's signature")
            if not signing.is_signed(text, signature, [self.manifest["public_key"]]):
                raise BooksFault(f"{format.MANIFEST} names another key than the one that signed it")
            self.keys += self.manifest["old_public_keys"]  # The trusted key has signed these.
            form = self.manifest["format"], self.manifest.get("escape", format.ESCAPE)
            if form != (format.VERSION, format.ESCAPE):
                raise BooksFault("the pack is of a later format; upgrade Feltbook to check it")
            self.files = format.files_of(self.manifest)
            self.has_registers = format.PEOPLE in self.files
            for name in self.files:
                if format.file_sha256(folder / name) != self.manifest["files"][name]["sha256"]:
                    raise BooksFault(
                        f"{name} is not the file that was signed: it was edited, or saved again"
                    )

    def rows(self, name: str) -> Iterator[list[str]]:
        with reading(name), (self.folder / name).open(encoding="utf-8-sig", newline="") as file:
            rows = csv.reader(file)
            columns = tuple(next(rows, ()))
            if columns not in (format.COLUMNS[name], format.EARLIER_COLUMNS.get(name)):
                raise BooksFault(f"{name} has the wrong columns")
            texts = [place for place, column in enumerate(columns) if column in format.TEXT_COLUMNS]
            read_text = _unescaped if "escape" in self.manifest else _unescaped_at_start
            self.rows_read[name] = 0
            for count, row in enumerate(rows, 1):
                self.rows_read[name] = count
                if len(row) != len(columns):
                    raise BooksFault(f"{name}, row {count} has the wrong columns")
                for place in texts:
                    if row[place]:
                        row[place] = read_text(row[place])
                yield row

    def lines(self, name: str) -> Iterator[dict[str, Any]]:
        with reading(name), (self.folder / name).open(encoding="utf-8") as file:
            self.rows_read[name] = 0
            for text in file:
                self.rows_read[name] += 1
                yield _from_json(text)

    def register(self, name: str) -> Iterator[list[str]]:
        """Yield a register's rows as lists of text, from CSV or JSON lines, if the pack has it."""
        if name not in self.files:
            return
        if name.endswith(".csv"):
            yield from self.rows(name)
            return
        for line in self.lines(name):
            if tuple(line) != format.COLUMNS[name]:
                raise BooksFault(f"{name}, row {self.rows_read[name]} has the wrong keys")
            yield format.as_cells(line.values())

    def register_marks(self, name: str, start: str = "0", end: str = "9") -> Marks:
        return ((r[1], format.row_mark(r)) for r in self.register(name) if start <= r[0] < end)

    def rounds(self) -> Iterator[dict[str, Any]]:
        """Yield finished, void and unplayed rounds together, in the order in which they ended."""

        def of_status(status: str, name: str) -> Iterator[dict[str, Any]]:
            for line in self.lines(name):
                if line["status"] != status:
                    raise BooksFault(f"round {line['id']} does not belong in {name}")
                yield line

        files = [of_status(status, name) for status, name in format.ROUND_FILES.items()]
        return heapq.merge(*files, key=lambda line: (line["ended_at"], line["id"]))

    def round_marks(self, start: str = "", end: str = "9") -> Marks:
        lines = (line for line in self.rounds() if start <= line["ended_at"] < end)
        return ((line["id"], format.whole_round_mark(line)) for line in lines)

    def log_marks(self, start: str = "", end: str = "9") -> Marks:
        rows = (row for row in self.rows(format.STAFF_LOG) if start <= row[0] < end)
        return ((int(row[1]), format.row_mark(row)) for row in rows)

    def seal_marks(self, start: str = "", end: str = "9") -> Marks:
        """Yield the marks of the seals that belong in a pack from `start` to `end`."""
        for line in self.lines(format.SEALS):
            seal = json.loads(line["body"])
            if seal["until"] >= start and seal["since"] < end:
                yield seal["until"], format.sha256(line["body"])

    def closings(self) -> Iterator[tuple[str, int, int]]:
        """Each account that has an entry, with its last sequence number and its balance."""
        rows = self.rows(format.BALANCES)
        return ((row[0], int(row[8]), int(row[5])) for row in rows if int(row[8]))


@lru_cache(maxsize=1024)
def _unescaped(cell: str) -> str:
    text = unescape(cell)
    if escape(text) != cell:
        raise ValueError(f"{cell!r} is not escaped as it should be")
    return text


def _unescaped_at_start(cell: str) -> str:
    return cell.removeprefix("'")


def _from_json(text: str) -> Any:
    try:
        return orjson.loads(text)
    except ValueError:  # It is stricter than what wrote the pack.
        return json.loads(text)


def require_same_unit(stated: dict[str, Any], other: dict[str, Any], source: str) -> None:
    for key in ("currency", "minor_unit_digits"):
        if key in other and stated[key] != other[key]:
            raise BooksFault(f"{key} is {stated[key]} in the pack, but {other[key]} in {source}")


def require_within(earlier: Marks, later: Marks, what: str) -> None:
    """Require every mark of `earlier` to be in `later`. Both must be in the same order."""
    remaining = iter(later)
    for mark in earlier:
        if mark not in remaining:
            raise BooksFault(f"{what} {mark[0]} of the earlier pack has been changed or removed")

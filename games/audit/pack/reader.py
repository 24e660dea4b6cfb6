"""Opens a pack, checks its signature and file hashes, and streams its rows."""

import csv
import heapq
import json
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ledger.chain import BooksFault
from ledger.sheets import unescape

from .. import signing
from . import format

Marks = Iterable[tuple[int, str]]


@contextmanager
def reading(what: str) -> Iterator[None]:
    """Whatever is wrong with the shape of a pack is a fault in the pack, never a crash."""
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
        """With no `keys`, the pack's own public key is taken on trust."""
        self.folder = folder
        self.rows_read: Counter[str] = Counter()
        if folder.is_file():
            raise BooksFault(f"{folder} is a file; unzip the pack, and name its folder")
        with reading(format.MANIFEST):
            text = (folder / format.MANIFEST).read_bytes()
            self.manifest: dict[str, Any] = json.loads(text)
            self.keys = list(keys) or [self.manifest["public_key"]]
            signature = (folder / format.SIGNATURE).read_text().strip()
            if not signing.is_signed(text, signature, self.keys):
                raise BooksFault(f"{format.MANIFEST} does not bear the house's signature")
            self.keys += self.manifest["old_public_keys"]  # The key that signed vouches for these.
            if self.manifest["format"] != format.VERSION:
                raise BooksFault("the pack is of a later format; upgrade Feltbook to check it")
            for name in format.FILES:
                if format.file_sha256(folder / name) != self.manifest["files"][name]["sha256"]:
                    raise BooksFault(
                        f"{name} is not the file that was signed: it was edited, or saved again"
                    )

    def rows(self, name: str) -> Iterator[list[str]]:
        with reading(name), (self.folder / name).open(encoding="utf-8-sig", newline="") as file:
            rows = csv.reader(file)
            if tuple(next(rows, ())) != format.COLUMNS[name]:
                raise BooksFault(f"{name} has the wrong columns")
            self.rows_read[name] = 0
            for row in rows:
                self.rows_read[name] += 1
                yield [unescape(cell) for cell in row]

    def lines(self, name: str) -> Iterator[dict[str, Any]]:
        with reading(name), (self.folder / name).open(encoding="utf-8") as file:
            self.rows_read[name] = 0
            for text in file:
                self.rows_read[name] += 1
                yield json.loads(text)

    def rounds(self) -> Iterator[dict[str, Any]]:
        """Finished, void and unplayed together, in the order in which they ended."""

        def of_status(status: str, name: str) -> Iterator[dict[str, Any]]:
            for line in self.lines(name):
                if line["status"] != status:
                    raise BooksFault(f"round {line['id']} does not belong in {name}")
                yield line

        files = [of_status(status, name) for status, name in format.ROUND_FILES.items()]
        return heapq.merge(*files, key=lambda line: (line["ended_at"], line["id"]))

    def round_marks(self, start: str = "", end: str = "9") -> Marks:
        lines = (line for line in self.rounds() if start <= line["ended_at"] < end)
        return ((line["id"], format.round_mark(line)) for line in lines)

    def log_marks(self, start: str = "", end: str = "9") -> Marks:
        rows = (row for row in self.rows(format.STAFF_LOG) if start <= row[0] < end)
        return ((int(row[1]), format.log_mark(row)) for row in rows)


def require_within(earlier: Marks, later: Marks, what: str) -> None:
    """Both are in the same order, and `later` may hold more."""
    remaining = iter(later)
    for mark in earlier:
        if mark not in remaining:
            raise BooksFault(f"{what} {mark[0]} of the earlier pack has been changed or removed")

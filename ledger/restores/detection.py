"""Notices that the database has been restored from a backup.

Every server process raises a counter in the database each second, and then notes it in a marker
file in its data directory. The database counts as restored if:

- its tables have new object ids, as they do after `pg_restore`;
- its counter is lower than the marker's, so it has lost commits; or
- its server has started again, and this machine has no marker that shows that nothing was lost.

A restart or a failover to a synchronous replica passes, because the markers agree with it. In the
last case nothing is stored, so any machine that has a recent marker clears it for all.
"""

import os
import tempfile
import time
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from uuid import UUID, uuid4

from django.conf import settings
from django.db import connection
from django.db.models import F
from django.db.models.functions import Greatest

from ..core import clock
from ..core.languages import say
from ..core.refusals import Refusal
from ..models import Checkpoint, Transfer

# Stored in `Checkpoint.copy` once a restore has been detected.
_RESTORED = "restored"
# How far other machines may have raised the counter past a marker that still counts as recent.
_MOST_BEHIND = 100
# A marker whose file changed this long after it was written is a copy, and proves nothing.
_COPIED_AFTER_SECONDS = 2
# Shorter than any restore, and longer than the time between two calls of `advance`.
_TRUSTED_SECONDS = 1.5
# SQLite has no server, so each process counts as a new run of one.
_THIS_PROCESS = uuid4().hex

# The last result and its monotonic time. Only servers set it, so commands are never blocked.
_verdict: tuple[bool, float] | None = None


class Restored(Refusal):
    status = 503

    def __init__(self) -> None:
        why = say("The house is closed while it is restored from a backup. Try again later.")
        super().__init__("restored", why)


def blocks_work() -> bool:
    """Return whether this server must refuse all work. The answer is cached briefly."""
    global _verdict
    if _verdict and time.monotonic() - _verdict[1] > _TRUSTED_SECONDS:
        asked_at = time.monotonic()
        _verdict = is_restored(), asked_at
    return bool(_verdict and _verdict[0])


def is_restored() -> bool:
    return _examine()[1]


def advance() -> bool:
    """Raise the counter, unless the database is a restored one. Returns whether it is."""
    global _verdict
    asked_at = time.monotonic()
    row, restored, lost_commits, place = _examine()
    _verdict = restored, asked_at
    unchanged = Checkpoint.objects.filter(copy=row.copy, counter__gte=row.counter)
    if lost_commits:
        # Record it for machines that have no marker, unless the restore has since been finished.
        unchanged.filter(counter__lte=row.counter + _MOST_BEHIND).update(copy=_RESTORED)
    elif not restored and unchanged.update(counter=F("counter") + 1, at=clock.now(), **place):
        _write_marker(row.house, row.counter + 1)
    return restored


def create_checkpoint() -> None:
    Checkpoint.objects.get_or_create(pk=1, defaults={"counter": 0, "at": clock.now()})


def mark_restored() -> None:
    Checkpoint.objects.update(copy=_RESTORED)


def last_served() -> datetime | None:
    row = Checkpoint.objects.get()
    return row.at if row.counter else None


def accept() -> None:
    """Accept this copy as the live database. Call `note_counter` after the commit."""
    now = clock.now()
    # The counter rises by less than one a millisecond, so this exceeds every machine's marker.
    counter = Greatest(F("counter") + 1, int(now.timestamp() * 1000))
    Checkpoint.objects.update(counter=counter, at=now, **_place())


def note_counter() -> None:
    row = Checkpoint.objects.get()
    _write_marker(row.house, row.counter)


def _examine() -> tuple[Checkpoint, bool, bool, dict[str, str]]:
    """Return the checkpoint, whether it is restored, whether a marker proves it, and `_place()`."""
    # Read the markers first, or another process could raise one past the row that we read.
    markers = _read_markers()
    row, place = Checkpoint.objects.get(), _place()
    if not row.copy:
        # It has never been served, or it is a backup from before it was.
        lost_commits = bool(markers) and Transfer.objects.exists()
        return row, lost_commits, lost_commits, place
    noted, is_original = markers.get(row.house.hex, (0, False))
    lost_commits = row.copy != _RESTORED and noted > row.counter
    vouches = is_original and row.counter - noted <= _MOST_BEHIND
    unproven = row.run != place["run"] and not vouches
    return row, row.copy != place["copy"] or lost_commits or unproven, lost_commits, place


def _place() -> dict[str, str]:
    if connection.vendor != "postgresql":
        return {"copy": "sqlite", "run": _THIS_PROCESS}
    with connection.cursor() as cursor:
        cursor.execute(
            "SELECT oid || '/' || 'ledger_checkpoint'::regclass::oid,"
            " extract(epoch FROM pg_postmaster_start_time())::text"
            " FROM pg_database WHERE datname = current_database()"
        )
        return dict(zip(("copy", "run"), cursor.fetchone(), strict=True))


def _folder() -> Path:
    return Path(settings.CASINO_DATA_DIR) / "markers"


def _read_markers() -> dict[str, tuple[int, bool]]:
    """Return, for each house, its marker's counter and whether the file is the original."""
    markers = {}
    for path in _folder().glob("*.marker"):
        with suppress(OSError, ValueError), path.open() as file:
            counter, inode, written = file.read().split()
            # No copying program can set an inode or a ctime. Replacing the file changes its ctime.
            found = os.fstat(file.fileno())
            touched = found.st_nlink and found.st_ctime - float(written) > _COPIED_AFTER_SECONDS
            markers[path.stem] = int(counter), found.st_ino == int(inode) and not touched
    return markers


def _write_marker(house: UUID, counter: int) -> None:
    _folder().mkdir(exist_ok=True)
    handle, draft = tempfile.mkstemp(dir=_folder())
    try:
        made = os.fstat(handle)
        os.write(handle, f"{counter} {made.st_ino} {made.st_ctime}\n".encode())
        os.replace(draft, _folder() / f"{house.hex}.marker")
        os.fsync(handle)
    finally:
        os.close(handle)
        Path(draft).unlink(missing_ok=True)

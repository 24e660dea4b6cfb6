"""Takes backups into `CASINO_BACKUP_DIR`, deletes the old ones, and alerts when none is recent."""

import shutil
from datetime import UTC, datetime, timedelta
from pathlib import Path

from django.conf import settings
from django.db import Error as DatabaseError
from django.db.models import Q
from django.utils import timezone

from ledger.books import house
from ledger.controls import oversight
from ledger.core import clock
from ledger.models import Checkpoint, House

from . import archive

# Every backup is kept for `ALL_KEPT`, and each day's first backup for `DAILY_KEPT`.
ALL_KEPT, DAILY_KEPT = timedelta(days=1), timedelta(days=30)
_RETRY = timedelta(minutes=5)
_STAMP = "%Y%m%d-%H%M%S"


def interval() -> timedelta:
    return timedelta(hours=settings.CASINO_BACKUP_HOURS)


def take(folder: Path, *, scheduled: bool = False) -> Path:
    """Write a backup into the folder. Only `scheduled` backups are ever deleted."""
    began = clock.now()
    stamp = began.astimezone(UTC).strftime(_STAMP if scheduled else f"{_STAMP}-%f")
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    archive.write(path := folder / f"{_prefix() if scheduled else 'feltbook-'}{stamp}.zip")
    return path


def take_if_due() -> None:
    folder, now = settings.CASINO_BACKUP_DIR, clock.now()
    due = House.objects.filter(Q(backup_due_at=None) | Q(backup_due_at__lte=now))
    # If several workers try at once, only one of them updates the row.
    if not (folder and due.update(backup_due_at=now + interval())):
        return
    try:
        take(folder, scheduled=True)
    except (OSError, DatabaseError) as error:
        House.objects.update(backup_due_at=now + _RETRY)
        # A database's own message might quote a row.
        cause = getattr(error, "strerror", None) or "the database could not be read"
        message = f"A backup to {folder} failed: {cause}. It is tried again every five minutes."
        oversight.alert("backup", "failed", message)
        return
    note_taken(now)
    oversight.withdraw_alert("backup", "failed", "A backup has been taken.")
    _delete_old(folder, now)


def note_taken(at: datetime) -> None:
    House.objects.update(backed_up_at=at)
    oversight.withdraw_alert("backup", "old", "A backup has been taken.")


def alert_if_old() -> None:
    last = house.current().backed_up_at
    if settings.CASINO_BACKUP_DIR and last and clock.now() - last > 2 * interval():
        message = (
            f"The last backup was taken at {timezone.localtime(last):%Y-%m-%d %H:%M %Z}. Check that"
            " the export worker is running, and take one now with `casino backup`."
        )
        oversight.alert("backup", "old", message)


def _prefix() -> str:
    """Name backups after the installation, so that two sharing a folder delete only their own."""
    return f"scheduled-{Checkpoint.objects.get().house.hex[:8]}-"


def _delete_old(folder: Path, now: datetime) -> None:
    prefix, days = _prefix(), set()
    for path in sorted(folder.glob(f"{prefix}{'[0-9]' * 8}-{'[0-9]' * 6}.zip")):
        taken = datetime.strptime(f"{path.stem.removeprefix(prefix)}Z", f"{_STAMP}%z")
        if now - taken > (ALL_KEPT if taken.date() in days else DAILY_KEPT):
            path.unlink()
        days.add(taken.date())
    # Left by a process that was killed while it wrote.
    for path in folder.glob(".*.partial"):
        if now.timestamp() - path.stat().st_mtime > ALL_KEPT.total_seconds():
            shutil.rmtree(path)

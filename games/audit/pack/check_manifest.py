"""Checks what a manifest says of itself. What it says of the rows is checked with the rows."""

import re
from datetime import date, datetime, timedelta
from typing import Any

from ledger.books.chain import BooksFault
from ledger.core.days import Period
from ledger.core.refusals import Invalid

from . import format

_KEYS = {
    *("format", "period", "start", "end", "taken_at", "complete", "zone", "day_start_hour"),
    *("currency", "unit", "minor_unit_digits", "public_key", "old_public_keys", "note"),
    *("totals", "files", "heads"),
}
# A pack has all of these, or none.
_LATER_KEYS = {"escape", "zone_data", "day_starts"}
# `complete` is decided just before the snapshot is taken.
_MOMENT = timedelta(minutes=10)


def check_manifest(manifest: dict[str, Any]) -> Period:
    keys = _KEYS | _LATER_KEYS if manifest.keys() & _LATER_KEYS else _KEYS
    if odd := manifest.keys() ^ keys:
        raise BooksFault(f"the manifest's {min(odd)} is missing or unknown")
    _, end, taken_at = (format.moment(manifest[key]) for key in ("start", "end", "taken_at"))
    files, digits = manifest["files"], manifest["minor_unit_digits"]
    holds = {
        "complete": _may_be_complete(manifest["complete"], end, taken_at),
        "period": manifest["period"].keys() == {"from", "to"},
        "currency": re.fullmatch("[A-Z]{3}", manifest["currency"]),
        "unit": manifest["unit"] == "minor",
        "minor_unit_digits": type(digits) is int and 0 <= digits <= 4,
        "old_public_keys": all(
            re.fullmatch("[0-9a-f]{64}", k) for k in manifest["old_public_keys"]
        ),
        "files": files.keys() == {*format.files_of(manifest)}
        and all(about.keys() == {"rows", "sha256"} for about in files.values()),
    }
    if keys is not _KEYS:
        holds["zone_data"] = re.fullmatch("[0-9]{4}[a-z]+", manifest["zone_data"])
    for key, sound in holds.items():
        if not sound:
            raise BooksFault(f"the manifest's {key} cannot be right")
    days = (manifest["period"][edge] for edge in ("from", "to"))
    try:
        return Period(*(None if day is None else date.fromisoformat(day) for day in days))
    except Invalid:
        raise BooksFault("the manifest's period cannot be right") from None


def _may_be_complete(complete: object, end: datetime, taken_at: datetime) -> bool:
    return end <= taken_at if complete is True else complete is False and taken_at < end + _MOMENT

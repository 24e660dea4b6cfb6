"""Replaces the time in a test."""

from functools import cache

from django.db.migrations.loader import MigrationLoader
from django.utils import timezone

from ledger.core import clock


@cache
def _import_migrations():
    """One that was imported during a test would keep that test's `now` as a field's default."""
    MigrationLoader(None)


def set_time(monkeypatch, now):
    """Make both our clock and Django's return `now()`."""
    _import_migrations()
    monkeypatch.setattr(clock, "now", now)
    monkeypatch.setattr(timezone, "now", now)

"""Replaces the time in a test."""

from django.utils import timezone

from ledger.core import clock


def set_time(monkeypatch, now):
    """Make both our clock and Django's return `now()`."""
    monkeypatch.setattr(clock, "now", now)
    monkeypatch.setattr(timezone, "now", now)

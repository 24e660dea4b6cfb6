"""Backups: their format, and the schedule that takes them."""

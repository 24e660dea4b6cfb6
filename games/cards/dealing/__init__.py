"""Dealing real cards at a table."""

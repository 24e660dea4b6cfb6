"""Kills and freezes the production processes during play, and then audits the database."""

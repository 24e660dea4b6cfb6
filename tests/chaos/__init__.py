"""Kills and freezes the production processes under play, then audits the house."""

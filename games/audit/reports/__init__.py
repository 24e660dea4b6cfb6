"""Figures by gaming day, each tied to the ledger."""

"""Registers: what a pack holds of the cage and of people, beside its entries and rounds.

A row is a fact that never changes, and starts with its time. It is sealed by that time.
"""

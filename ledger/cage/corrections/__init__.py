"""Corrections to players' money, and the debts that they leave."""

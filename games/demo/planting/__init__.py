"""Simulated honest players, and cheats to plant among them."""

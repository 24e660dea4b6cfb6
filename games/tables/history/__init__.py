"""Ended rounds: their history, proofs and replays."""

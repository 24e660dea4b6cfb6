"""Deposits and withdrawals, from the request to the receipt."""

"""Operators: businesses whose own players sit at the tables, and pay from their own wallets."""

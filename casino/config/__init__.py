"""Reads and checks what `casino.settings` is made from."""

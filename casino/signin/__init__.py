"""Signing in and up, passwords, and the staff's second factor."""

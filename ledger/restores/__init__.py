"""Detects a restored database, and books the payments that the restore lost."""

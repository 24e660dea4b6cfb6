"""Noticing a restored database, and entering the payments that the restore lost."""

"""Finishing a restore, and its console page. The rest is in `ledger.restores`."""

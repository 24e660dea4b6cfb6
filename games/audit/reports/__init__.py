"""Reports by gaming day, with their totals checked against the ledger."""

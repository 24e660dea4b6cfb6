"""Each gaming day's totals, which are computed once and added up by every report."""

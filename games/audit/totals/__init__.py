"""Each gaming day's totals, counted once, from which every report is added up."""

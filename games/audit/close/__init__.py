"""A gaming day's close: its figures, what stands out or is still open, and its sign-off."""

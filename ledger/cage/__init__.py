"""Money into and out of the house, and corrections to it."""

"""Cashiers' drawers: floats, counts, variances, and cash to and from the safe."""

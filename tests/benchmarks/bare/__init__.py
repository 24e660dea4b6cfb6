"""The peer of a move: the least that Django and DRF can do to take a bet."""

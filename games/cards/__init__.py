"""Where a round's cards come from."""

"""What staff do to tables."""

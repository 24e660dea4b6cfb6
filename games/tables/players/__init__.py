"""What players do at tables."""

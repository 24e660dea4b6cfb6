"""What every route shares, in this app and those above it."""

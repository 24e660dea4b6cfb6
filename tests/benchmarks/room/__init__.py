"""A room of players on the production processes, for `make load`."""

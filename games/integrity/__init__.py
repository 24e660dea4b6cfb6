"""Finding cheats."""

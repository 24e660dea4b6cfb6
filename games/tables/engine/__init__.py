"""One table under its lock: its state, rounds, clocks and views."""

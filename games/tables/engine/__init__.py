"""One table: its state, its inputs, how they are saved, and its rounds, clocks and views."""

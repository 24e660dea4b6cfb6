"""What can be proved about a game: the sealed deck, a deal's proof, and exact odds."""

"""What surrounds the game: the lobby, waiting lists, private tables, bars and chat."""

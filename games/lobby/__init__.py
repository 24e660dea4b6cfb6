"""The lobby, waiting lists, private tables, bars and chat."""

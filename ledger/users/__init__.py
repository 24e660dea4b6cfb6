"""Players and staff: their names, credentials, standing and limits."""

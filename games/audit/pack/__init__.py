"""The audit pack: its format, its writer, and a checker that needs no database."""

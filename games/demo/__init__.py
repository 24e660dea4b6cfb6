"""Sample accounts and practice players. They exist only in a database made as a demo."""

"""Money, and the people and records that it answers to. Knows no cards."""

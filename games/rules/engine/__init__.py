"""What every game is built from: cards, terms, prompts and the felt."""

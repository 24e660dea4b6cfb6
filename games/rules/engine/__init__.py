"""What every game is built from: cards, terms, prompts, phrases and the felt."""

"""What poker games share: hand ranking, betting, pots and the showdown."""

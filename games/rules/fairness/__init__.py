"""What can be proved about a deal: the committed deck, its proof, and tests of real cards."""

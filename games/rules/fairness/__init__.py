"""What can be proved about a deal: the sealed deck, and its proof."""

"""The audit pack, seals and reports, which need both the books and the rules."""

"""The console's pages for the cage, the books and the staff."""

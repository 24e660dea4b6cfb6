"""The API of accounts, the cage and the books."""

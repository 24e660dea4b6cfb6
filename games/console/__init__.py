"""The staff's console, as a Django admin site."""

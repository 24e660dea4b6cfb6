"""Running tables. Every change goes through `locking.locked`."""

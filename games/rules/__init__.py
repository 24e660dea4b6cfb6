"""The games themselves. Standard library only: no Django, no clock, no random source."""

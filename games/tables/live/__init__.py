"""Pushes table views to WebSockets."""

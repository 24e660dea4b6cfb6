"""Wiring: settings, routes, servers, sign-in and the `casino` command."""

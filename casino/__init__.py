"""The Django project: settings, routes, servers, sign-in and the `casino` command."""

__version__ = "0.2.0"

"""A released migration imports `Users` from this path."""

from ..users.models.accounts import Users as Users

"""A released migration imports `JSONText` from this path."""

from ..tables.models import JSONText as JSONText

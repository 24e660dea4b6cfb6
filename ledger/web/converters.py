"""`<id:name>` in a route: a number that is sure to fit a database column."""

from django.urls import register_converter
from django.urls.converters import IntConverter


class Id(IntConverter):
    regex = "[0-9]{1,15}"


register_converter(Id, "id")

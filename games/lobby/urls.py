from django.urls import path

from .. import converters  # noqa: F401
from . import account, tables

urlpatterns = [
    path("", tables.lobby, name="lobby"),
    path("tables/<id:table_id>/", tables.table, name="table"),
    path("tables/<id:table_id>/rules/", tables.rules, name="rules"),
    path("rounds/", account.rounds, name="rounds"),
    path("rounds/<id:round_id>/", tables.past_round, name="round"),
    path("account/", account.security, name="account"),
    path("account/statement/", account.statement, name="statement"),
    path("account/limits/", account.safer_play, name="limits"),
]

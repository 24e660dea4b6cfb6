from django.urls import path

from ..lobby.pages import front, private
from ..tables import pages as tables

urlpatterns = [
    path("", front.lobby, name="lobby"),
    path("tables/<id:table_id>/", tables.table, name="table"),
    path("tables/<id:table_id>/rules/", tables.rules, name="rules"),
    path("tables/<id:table_id>/host/", private.host, name="host"),
    path("tables/private/", private.new_table, name="new-private-table"),
    path("fair-play/", front.fair_play, name="fair-play"),
    path("join/", private.join, name="join"),
    path("replay/", tables.replay, name="replay"),
    path("rounds/", tables.rounds, name="rounds"),
    path("rounds/<id:round_id>/", tables.past_round, name="round"),
]

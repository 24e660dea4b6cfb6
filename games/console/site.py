"""The console's routes. Nothing here edits a row: changes go through the floor or the cage."""

from typing import Any

from django.contrib import admin
from django.urls import path

from ledger.roles import STAFF

from .. import converters  # noqa: F401
from ..access import allow
from . import books, cage, lists, oversight, staff, tables


class Console(admin.AdminSite):
    site_header = site_title = "Feltbook console"

    def has_permission(self, request: Any) -> bool:
        return bool(request.user.is_authenticated and request.user.roles & STAFF)

    def each_context(self, request: Any) -> dict[str, Any]:
        return {}

    def get_urls(self) -> list[Any]:
        listings = [listing(model, self) for model, listing in lists.LISTS]
        return [
            path("", tables.home, name="index"),
            path("tables/new/<slug:game>/", tables.new_table, name="new-table"),
            path("tables/odds/<slug:game>/", tables.odds_preview, name="odds"),
            path("tables/<id:table_id>/", tables.run_table, name="table"),
            path("tables/<id:table_id>/settings/", tables.table_settings, name="settings"),
            path("shift/", tables.shift, name="shift"),
            path("floor/", oversight.floor, name="floor"),
            path("queue/", oversight.queue, name="queue"),
            path("players/new/", cage.open_account, name="new-player"),
            path("players/<id:player_id>/", cage.player, name="player"),
            path("receipts/<id:number>/", cage.receipt, name="receipt"),
            path("reports/", books.takings_report, name="takings"),
            path("reports/return/", books.return_report, name="returns"),
            path("exports/", books.export, name="exports"),
            path("staff/", staff.members, name="staff"),
            path("staff/<id:user_id>/", staff.member, name="member"),
            *[
                path(f"{each.slug}/", allow(each.roles)(each.changelist_view), name=each.slug)
                for each in listings
            ],
        ]


console = Console()

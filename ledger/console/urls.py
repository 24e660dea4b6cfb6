from django.urls import path

from ..web import converters  # noqa: F401
from ..web.listing import listing_routes
from . import cage, corrections, drawers, lists, operators, people, policy, staff

urlpatterns = [
    path("players/new/", cage.open_account, name="new-player"),
    path("players/<id:player_id>/", cage.player, name="player"),
    path("players/<id:player_id>/statement/", cage.statement, name="statement"),
    path("receipts/<id:number>/", cage.receipt, name="receipt"),
    path("drawer/", drawers.drawer, name="drawer"),
    path("shifts/<id:shift_id>/", drawers.shift, name="cage-shift"),
    path("policy/", policy.house_policy, name="policy"),
    path("players/<id:player_id>/person/", people.person, name="person"),
    path("debts/<id:debt_id>/", corrections.debt, name="debt"),
    path("staff/", staff.members, name="staff"),
    path("staff/<id:user_id>/", staff.member, name="member"),
    path("operators/", operators.operators, name="operators"),
    path("operators/<id:operator_id>/", operators.operator, name="operator"),
    *listing_routes(lists.LISTS),
]

from django.urls import path

from ledger.web import converters  # noqa: F401
from ledger.web.operations import route

from . import account, books, cards, dealing, operator, play, rounds

urlpatterns = [
    # The busiest first: routes are tried in order.
    path("tables/<id:table_id>/moves/", route(post=play.move)),
    path(
        "tables/<id:table_id>/",
        route(get=play.get_table, patch=dealing.change_table, delete=dealing.remove_table),
    ),
    path("tables/<id:table_id>/cards/", route(get=cards.get_wanted_card, post=cards.deal_card)),
    path("tables/<id:table_id>/cut/", route(post=play.cut)),
    path("tables/<id:table_id>/buy-in/", route(get=play.get_buy_in_range)),
    path("tables/<id:table_id>/sit/", route(post=play.sit)),
    path("tables/<id:table_id>/top-up/", route(post=play.top_up)),
    path("tables/<id:table_id>/sit-out/", route(post=play.sit_out)),
    path("tables/<id:table_id>/leave/", route(get=play.get_cash_out, post=play.leave)),
    path("tables/<id:table_id>/actions/<slug:action>/", route(post=dealing.run_table)),
    path("tables/<id:table_id>/decks/<id:number>/", route(get=rounds.get_deck)),
    path("tables/", route(get=play.list_tables, post=dealing.create_table)),
    path("games/", route(get=play.list_games)),
    path("odds/", route(post=dealing.get_odds)),
    path("rounds/<id:round_id>/proof/", route(get=rounds.get_proof), name="proof"),
    path("rounds/<id:round_id>/", route(get=rounds.get_round)),
    path("rounds/<id:round_id>/replay/", route(get=rounds.get_replay)),
    path("rounds/<id:round_id>/record/", route(get=rounds.get_record), name="record"),
    path("rounds/<id:round_id>/dispute/", route(post=rounds.dispute)),
    path("rounds/<id:round_id>/void/", route(post=dealing.ask_void)),
    path("tables/<id:table_id>/cards/burn/", route(post=cards.burn_card)),
    path("tables/<id:table_id>/cards/replace/", route(post=cards.ask_replacement)),
    path("replacements/", route(get=cards.list_replacements)),
    path("replacements/<id:request_id>/decision/", route(post=cards.decide_replacement)),
    path("code-maps/", route(get=cards.list_code_maps, put=cards.save_code_map)),
    path("code-maps/remove/", route(post=cards.remove_code_map)),
    path("shoes/", route(get=cards.list_shoes, post=cards.add_shoe)),
    path("shoes/<id:shoe_id>/", route(delete=cards.revoke_shoe)),
    path("voids/", route(get=dealing.list_voids)),
    path("voids/<id:request_id>/decision/", route(post=dealing.decide_void)),
    path("alerts/", route(get=dealing.list_alerts)),
    path("alerts/<id:alert_id>/resolve/", route(post=dealing.resolve_alert)),
    path("gaming/", route(put=dealing.stop_gaming)),
    path("me/rounds/", route(get=rounds.list_my_rounds)),
    path("players/<id:player_id>/wagers/", route(get=rounds.list_wagers)),
    path("me/sitting/", route(get=account.get_sitting)),
    path("exports/", route(get=books.list_exports, post=books.create_export)),
    path("exports/<id:export_id>/", route(get=books.get_export)),
    path("exports/<id:export_id>/file/", route(get=books.download_export), name="export-file"),
    path("reports/takings/", route(get=books.get_takings)),
    path("reports/returns/", route(get=books.get_returns)),
    path("reports/cards/", route(get=books.get_card_report)),
    path("reports/operators/", route(get=operator.get_operator_statements)),
    path("operator/rounds/", route(get=operator.list_operators_rounds)),
    path("operator/statement/", route(get=operator.get_own_statement)),
    path("reports/shift/", route(get=books.get_shift)),
]

from django.urls import path

from ..web import converters  # noqa: F401
from ..web.operations import route
from . import account, books, cage, operator, policy

urlpatterns = [
    path("sign-up/", route(post=account.sign_up)),
    path("tokens/", route(post=account.create_token)),
    path("password/", route(post=account.change_password)),
    path("me/", route(get=account.get_me)),
    path("me/wallet/", route(get=account.get_wallet_state)),
    path("me/tokens/", route(get=account.list_tokens)),
    path("me/tokens/<id:token_id>/", route(delete=account.revoke_token)),
    path("me/statement/", route(get=account.get_statement)),
    path("me/statement.csv", route(get=account.download_statement), name="statement-csv"),
    path("me/limits/", route(get=account.list_limits, put=account.set_limit)),
    path("me/limits/confirm/", route(post=account.confirm_limit)),
    path("me/limits/cancel/", route(post=account.cancel_limit_change)),
    path("me/disputes/", route(get=account.list_disputes)),
    path("me/break/", route(post=account.stay_away)),
    path("me/reminder/", route(put=account.set_reminder)),
    path("players/", route(get=cage.list_players, post=cage.open_account)),
    path("players/<id:player_id>/", route(get=cage.get_player)),
    path("players/<id:player_id>/deposits/", route(post=cage.deposit)),
    path("players/<id:player_id>/withdrawals/", route(post=cage.withdraw)),
    path("players/<id:player_id>/adjustments/", route(post=cage.ask_adjustment)),
    path("players/<id:player_id>/password/", route(post=cage.reset_password)),
    path("players/<id:player_id>/suspension/", route(put=cage.suspend)),
    path("players/<id:player_id>/unlock/", route(post=cage.unlock)),
    path("adjustments/", route(get=cage.list_adjustments)),
    path("adjustments/<id:adjustment_id>/decision/", route(post=cage.decide_adjustment)),
    path("policy/", route(get=policy.get_house_policy, patch=policy.change_house_policy)),
    path("policy/recommended/", route(post=policy.take_recommended_policy)),
    path("accounts/", route(get=books.list_accounts)),
    path("accounts/<id:account_id>/entries/", route(get=books.list_entries)),
    path("operator/launches/", route(post=operator.launch)),
    path("operator/players/", route(get=operator.get_own_player)),
    path("operator/players/standing/", route(put=operator.set_standing)),
    path("operator/players/sign-out/", route(post=operator.sign_player_out)),
    path("operator/transactions/", route(get=operator.list_transactions)),
    path("staff-log/", route(get=books.list_staff_log)),
]

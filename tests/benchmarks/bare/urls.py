from django.db import transaction
from django.db.models import F
from django.urls import path
from rest_framework.response import Response
from rest_framework.views import APIView

from casino import urls

from .models import Account, Entry, Event, Table


class Bet(APIView):
    """No sign-in, throttle, validation, rules, key, hash, funds check, view or push."""

    authentication_classes = permission_classes = throttle_classes = ()

    def post(self, request, table_id):
        bet = request.data
        with transaction.atomic():
            table = Table.objects.select_for_update().get(pk=table_id)
            event = Event.objects.create(table=table, body=bet)
            for account, amount in ((bet["from"], -bet["amount"]), (bet["to"], bet["amount"])):
                Entry.objects.create(account_id=account, amount=amount)
                Account.objects.filter(pk=account).update(balance=F("balance") + amount)
        return Response({"event": event.pk})


urlpatterns = [path("api/v1/bare/<int:table_id>/", Bet.as_view()), *urls.urlpatterns]

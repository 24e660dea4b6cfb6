"""An operator and its players, as they call the house."""

from urllib.parse import urlencode

from django.test import Client
from django.utils import timezone

from ledger.models import Operator, Reconciliation, WalletCall
from ledger.operators import delivery, setup
from ledger.restores import wallet_calls

from . import cast


def call(token, line, body=None, key=None):
    method, path = line.split()
    headers = {"Authorization": f"Bearer {token}"} | ({"Idempotency-Key": key} if key else {})
    send = getattr(Client(headers=headers), method.lower())
    as_json = {} if method == "GET" else {"content_type": "application/json"}
    return send(f"/api/v1/{path}", body or {}, **as_json)


def outcome(response):
    return response.status_code, response.json().get("error", {}).get("code")


class Partner:
    def __init__(self, name, wallet):
        self.wallet, self.site = wallet, f"https://{name.lower()}.example"
        self.id, self.token, wallet.secret = setup.add(None, name, wallet.url, [self.site])

    @property
    def row(self):
        return Operator.objects.get(pk=self.id)

    def ask(self, line, body=None):
        return call(self.token, line.replace(" ", " operator/"), body)

    def get(self, path, **query):
        answer = self.ask(f"GET {path}/?{urlencode(query)}")
        assert answer.status_code == 200, answer.text
        return answer.json()

    def launch(self, player="u-1", nickname="Ada", **more):
        answer = self.ask("POST launches/", {"player": player, "nickname": nickname, **more})
        assert answer.status_code == 201, answer.text
        return Guest(player, self.wallet, **answer.json())

    def bar(self, player="u-1", barred=True):
        body = {"player": player, "barred": barred, "reason": "Asked to be"}
        return self.ask("PUT players/standing/", body)

    def feed(self, name, after=0):
        """To its end, with the cursor to come back with."""
        rows = []
        while (page := self.get(name, after=after))["results"]:
            rows, after = rows + page["results"], page["next"]
        return rows, after

    def reconcile(self):
        """After a restore that lost none of its calls."""
        waiting = Reconciliation.objects.get(operator=self.id, confirmed_at=None)
        wallet_calls.confirm(cast.user("supervisor"), waiting.pk)

    def catch_up(self):
        """As the worker would, once every wait has passed."""
        WalletCall.objects.pending().update(due_at=timezone.now())
        delivery.send_due(self.id)


class Guest:
    def __init__(self, player, wallet, url, token, name, **_):
        self.player, self.wallet, self.url, self.token, self.name = player, wallet, url, token, name

    @property
    def funds(self):
        return self.wallet.balances[self.player]

    def ask(self, *request, **options):
        return call(self.token, *request, **options)

    def sit(self, scene, amount=10_000, key=None, **more):
        body = {"amount": amount, **more}
        return self.ask(f"POST tables/{scene.id}/sit/", body, key or cast.key())

    def top_up(self, scene, amount=1000):
        return self.ask(f"POST tables/{scene.id}/top-up/", {"amount": amount}, cast.key())

    def leave(self, scene):
        return self.ask(f"POST tables/{scene.id}/leave/")

"""The people in every test's house, and short ways to set a scene."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from uuid import uuid4

from django.db import connection

from games.tables.engine.view import current_views
from games.tables.players import moves, seats
from games.tables.staff import dealer_actions, setup
from ledger.books import accounts
from ledger.cage.payments import cashier
from ledger.controls import approvals
from ledger.core.refusals import Refusal
from ledger.models import Policy, Reset, User
from ledger.users import resets, users
from ledger.users.staff import create_staff

PASSWORD = "a test password"
PLAYERS = ("player1", "player2", "player3")
STAFF = ("dealer", "dealer2", "cashier", "supervisor", "supervisor2", "auditor")
FUNDS = 100_000


def hire():
    """With every control off, so that a test turns on only those that it is about."""
    Policy.objects.create(pk=1)
    for name in STAFF:
        create_staff(None, name, PASSWORD, [name.rstrip("2")])
    create_staff(None, "manager", PASSWORD, [], manager=True)
    for name in PLAYERS:
        deposit(users.create_player(name, PASSWORD).username, FUNDS)


def user(name):
    return User.objects.get(username=name)


def key():
    return uuid4().hex


def new_player(name, funds=FUNDS):
    """One who has no password, which saves hashing it."""
    users.create_player(name, None)
    deposit(name, funds)
    return name


def deposit(name, amount):
    return cashier.deposit(user("cashier"), user(name), amount, key())


def reset_password(cashier, player, reason):
    """Return the temporary password, after a supervisor's approval if that is needed."""
    if isinstance(outcome := resets.reset_password(cashier, player, reason), Reset):
        approvals.decide(Reset, user("supervisor"), outcome.pk, True)
        return resets.reset_password(cashier, player, reason)
    return outcome


def wallet(name):
    return accounts.balance(accounts.wallet(user(name).pk))


class Scene:
    """An open table that the dealer paces, unless the settings say otherwise."""

    def __init__(self, game="asian-stud", players=(), stack=10_000, **settings):
        settings = {"name": "Test", "pace": "dealer"} | settings
        self.id = setup.create_table(user("dealer"), game, settings).pk
        self.act("open")
        for name in players:
            self.sit(name, stack)

    def act(self, action, by="dealer", **order):
        return dealer_actions.act(
            self.id, action, dealer_actions.ActionRequest(user(by), **order)
        ).seen_by(None)

    def sit(self, name, amount=10_000, seat=None):
        return seats.sit(self.id, user(name), amount, key(), seat)

    def leave(self, name):
        return seats.leave(self.id, user(name))

    def view(self, name=None):
        return current_views(self.id).seen_by(name and user(name).pk)

    @property
    def round(self):
        return self.view()["round"]

    def stacks(self):
        return {seat["name"]: seat["stack"] for seat in self.view()["seats"]}

    def asked(self, name):
        """The round and prompt that the player's next move must name."""
        view = self.view(name)
        return {"round": view["round"]["id"], "prompt": view["you"]["prompt"]["id"]}

    def move(self, name, action, **more):
        return moves.make_move(self.id, user(name).pk, self.asked(name) | {"action": action} | more)

    def on_turn(self):
        shown = self.round
        return [seat["name"] for seat in shown["seats"] if seat["seat"] in shown["waiting"]]

    def finish(self):
        """Everyone stays in for the least, to the end of the round in play."""
        while waiting := self.on_turn():
            offer = self.view(waiting[0])["you"]["prompt"]["offers"][1]
            amount = {"amount": offer["amount"]["min"]} if "amount" in offer else {}
            self.move(waiting[0], offer["action"], **amount)
        return self.round

    def play(self):
        self.act("deal")
        return self.finish()


def at_once(*jobs):
    """Each on a connection of its own. Any may be refused."""

    def run(job):
        with suppress(Refusal):
            job()
        connection.close()

    with ThreadPoolExecutor(len(jobs)) as pool:
        list(pool.map(run, jobs))

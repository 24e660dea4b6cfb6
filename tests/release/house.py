"""Plays the kept house. `make.py` runs this against the released code, and no other.

`before FOLDER` fills an empty database and notes what the API then answers. `after FOLDER` comes
back an hour later, as an upgrade would, and notes how the live rounds play out.
"""

import json
import secrets
import sys
from collections import Counter
from datetime import UTC, datetime, timedelta
from itertools import count
from pathlib import Path
from random import Random

import django
from django.utils import timezone

STAGE, OUT = sys.argv[1], Path(sys.argv[2])
now = datetime(2026, 12, 1, 20, tzinfo=UTC)
timezone.now = lambda: now
chance = Random(STAGE)
secrets.token_urlsafe, secrets.choice = lambda size: chance.randbytes(size).hex(), chance.choice
django.setup()

from django.core.management import call_command  # noqa: E402
from django.test import Client  # noqa: E402

from games.audit import daily  # noqa: E402
from games.floor import decks, locking, pulse  # noqa: E402
from games.models import Pulse, Round, Table  # noqa: E402
from ledger import people  # noqa: E402

decks.source.set(chance)
PASSWORD = "a released password"
PLAYERS = ("ada", "bo", "Zoë")
STAFF = ("dealer", "cashier", "supervisor", "auditor")
client, tokens, noted, keys = Client(), {}, [], count()


def call(who, line, body=None, key=None):
    global now
    now += timedelta(milliseconds=10)
    method, path = line.split()
    headers = {"Idempotency-Key": key or f"{STAGE}-{next(keys)}"}
    headers |= {"Authorization": f"Bearer {tokens[who]}"} if who else {}
    sent = json.dumps(body) if body else ""
    answer = client.generic(method, f"/api/v1/{path}", sent, "application/json", headers=headers)
    assert answer.status_code < 300, (line, body, answer.content)
    if "csv" in answer["Content-Type"]:
        return answer.getvalue().decode("utf-8-sig").splitlines()[0].split(",")
    return answer.json()


def note(who, line, body=None, key=None, only=None):
    """Keep a call and its answer, or `only` the parts that do not hang on a deck yet to be made."""
    answer = call(who, line, body, key)
    kept = {name: answer[name] for name in only} if only else answer
    noted.append({"who": who, "line": line, "body": body, "key": key, "answer": kept})
    return answer


def wait(**time):
    """With the house up."""
    global now
    now += timedelta(**time)
    Pulse.objects.filter(pk=Pulse.WEB).update(at=now)
    for table in Table.objects.filter(due_at__lte=now).order_by("pk"):
        locking.wake(table.pk)


def least(offers):
    """Stay in for the least."""
    offer = offers[1]
    amount = {"amount": offer["amount"]["min"]} if "amount" in offer else {}
    return {"action": offer["action"], **amount}


def most(offers):
    offer = offers[-1]
    amount = {"amount": offer["amount"]["max"]} if "amount" in offer else {}
    three = {"three": " ".join(offer["threes"][-1])} if offer.get("threes") else {}
    return {"action": offer["action"], **amount, **three}


class Scene:
    def __init__(self, id):
        self.id, self.path = id, f"tables/{id}/"

    @classmethod
    def open(cls, name, game, stacks, **terms):
        settings = {"name": name, "game": game, "terms": terms, "pace": "dealer"}
        settings["min_buy_in"] = 100 if game == "as-nas" else 1_000
        scene = cls(call("dealer", "POST tables/", settings)["id"])
        scene.act("open")
        for player, amount in zip(PLAYERS, stacks, strict=False):
            call(player, f"POST {scene.path}sit/", {"amount": amount})
        return scene

    def act(self, action, **order):
        return call("dealer", f"POST {self.path}actions/{action}/", order)

    def view(self, who="dealer"):
        return call(who, f"GET {self.path}")

    def cut_for(self, wanted):
        """The first seat's cut under which the cards, from the first seat on, come as `wanted`."""
        table = Table.objects.get(pk=self.id)
        cards = decks.load(self.id, table.deck_number)
        sets = table.rules.sets_in_play(len(self.view()["seats"]))
        for cut in map("cut {}".format, count()):
            order = decks.in_dealing_order(cards, sets, table.commitment, {"1": cut})
            if wanted([card.card[0] for card in order]):
                return cut

    def deal(self, wanted=None):
        if wanted:
            cut = {"number": self.view()["next_deck"]["number"], "cut": self.cut_for(wanted)}
            call("ada", f"POST {self.path}cut/", cut)
        self.act("deal")
        return self

    def move(self, choose=least, send=call, **more):
        """The first player who is asked moves. False when the round is over."""
        shown = self.view()["round"]
        for seat in shown["seats"]:
            if seat["seat"] in shown["waiting"]:
                prompt = self.view(seat["name"])["you"]["prompt"]
                move = {"round": shown["id"], "prompt": prompt["id"]} | choose(prompt["offers"])
                send(seat["name"], f"POST {self.path}moves/", move | more)
                return True
        return False

    def moves(self, number, choose=least):
        for _ in range(number):
            assert self.move(choose)
        return self

    def finish(self, choose=least, send=call):
        while self.move(choose, send):
            pass

    def void(self):
        line = f"POST rounds/{self.view()['round']['id']}/void/"
        asked = call("dealer", line, {"reason": "A player was shown a card"})
        call("supervisor", f"POST voids/{asked['id']}/decision/", {"approve": True})


def fold(_):
    return {"action": "fold"}


DEPOSIT = {"amount": 200_000, "reason": "desk 2;=3*4;"}


def hire():
    call_command("migrate", verbosity=0)
    pulse.beat()
    ids = {name: people.create_player(name, PASSWORD).pk for name in PLAYERS}
    for name in STAFF:
        people.create_staff(None, name, PASSWORD, [name])
    for name in PLAYERS + STAFF:
        tokens[name] = call(None, "POST tokens/", {"username": name, "password": PASSWORD})["token"]
    for id in ids.values():
        call("cashier", f"POST players/{id}/deposits/", DEPOSIT, f"first-{id}")
    call("cashier", "POST players/2/withdrawals/", {"amount": 1_234})
    call("ada", "PUT me/limits/", {"kind": "deposit", "period": "week", "amount": 250_000})
    for amount in (150_000, 180_000):  # The second waits to be confirmed.
        call("bo", "PUT me/limits/", {"kind": "loss", "period": "day", "amount": amount})


def play_asian_stud():
    table = Scene.open("Jade", "asian-stud", [10_000] * 2).deal()
    # Three of a kind, which are also a three that qualifies.
    table.move(bonus=100, cut=table.cut_for(lambda cards: set(cards[0:9:3]) == {"K"}))
    table.move(bonus=200)
    table.move(most)
    table.move(fold)
    table.deal().moves(3)
    wait(seconds=26)
    table.deal().act("no-more-bets")
    table.deal().moves(3).void()
    table.deal().moves(1).void()
    table.deal().finish()
    return table


def play_poker():
    nas = Scene.open("Isfahan", "as-nas", [5_000] * 2, commission_cap=25)
    nas.deal(lambda cards: sorted(cards[0:10:2]) == sorted(cards[1:10:2])).finish()
    nas.deal().moves(1, most).move(fold)
    nas.deal().moves(1, most).void()
    call("Zoë", f"POST {nas.path}sit/", {"amount": 350})
    nas.deal().finish(most)
    call("Zoë", f"POST {nas.path}top-up/", {"amount": 2_000})

    five = Scene.open("Fenway", "baseball", [6_000, 6_000, 1_000], match_cap=250)
    five.deal(lambda cards: cards[3:5] == ["3", "4"]).finish()
    five.deal().moves(2).void()
    seven = Scene.open("Wrigley", "baseball", [8_000] * 2, cards=7)
    seven.deal(lambda cards: cards[0] == "4" and cards[1] == "9").finish()
    seven.deal().moves(1, most).void()
    seven.deal().moves(1, most)
    wait(seconds=26)
    return nas, five, seven


def before():
    hire()
    jade = play_asian_stud()
    nas, five, seven = play_poker()
    Scene.open("Shut", "as-nas", [5_000]).act("close")  # Its deck is never played.
    wait(hours=5)
    daily.close_day(now)

    call("bo", "POST rounds/1/dispute/", {"reason": "I did not mean to fold"})
    call("cashier", "POST players/2/adjustments/", {"amount": 500, "reason": "Slip", "round": 1})
    call("cashier", "POST players/1/adjustments/", {"amount": 9_000, "reason": "Promotion"})
    jade.deal().move(bonus=100, cut="ünïcode cut")
    Scene.open("Pearl", "asian-stud", [10_000] * 3).deal().moves(3).move(most)
    nas.deal().moves(2, most)
    five.deal(lambda cards: cards[4] == "3" and not {"3", "4"} & set(cards[:4]))
    seven.deal().moves(3).act("announce", text="Last orders")
    Scene.open("Next", "baseball", [5_000] * 2)  # Its deck waits for a round.
    call("Zoë", f"POST {nas.path}leave/")
    wait(seconds=1)
    call_command("seal_ledger")
    wait(seconds=1)
    call_command("export_ledger", out=OUT / "pack")

    browser = Client()
    assert browser.post("/sign-in/", {"username": "ada", "password": PASSWORD}).status_code == 302
    session = browser.cookies["sessionid"].value
    house = {"now": now.isoformat(), "password": PASSWORD, "session": session, "tokens": tokens}
    (OUT / "house.json").write_text(json.dumps(house, indent=1) + "\n")
    read_everything()


def read_rounds(rounds):
    for ended in rounds.order_by("pk"):
        note("auditor", f"GET rounds/{ended.pk}/record/")
        for who in ("auditor", *(seat["name"] for seat in ended.seats)):
            note(who, f"GET rounds/{ended.pk}/")
            note(who, f"GET rounds/{ended.pk}/proof/")


def read_everything():
    for table in Table.objects.order_by("pk"):
        for who in (*PLAYERS, "dealer"):
            note(who, f"GET tables/{table.pk}/")
        note("ada", f"GET tables/{table.pk}/decks/{table.deck_number}/")
    read_rounds(Round.objects.filter(status__in=("finished", "void")))
    for who in PLAYERS:
        for path in ("", "tokens/", "statement/", "rounds/", "limits/", "sitting/"):
            note(who, f"GET me/{path}")
    lists = "games tables players adjustments voids alerts accounts accounts/1/entries staff-log"
    for path in (*lists.split(), "reports/takings"):
        note("auditor", f"GET {path}/")
    note("dealer", "GET reports/shift/")

    for kind, who in (("proof", "ada"), ("record", "auditor")):
        found = [n["answer"] for n in noted if n["line"].endswith(f"{kind}/") and n["who"] == who]
        lines = [f"{json.dumps(one, sort_keys=True)}\n" for one in found]
        (OUT / f"{kind}s.jsonl").write_text("".join(lines))
    with (OUT / "replayed.jsonl").open("w") as replayed:
        call_command("replay", OUT / "records.jsonl", "--json", stdout=replayed)
    told = json.dumps(noted)
    for sign in ("runs out of time", "on the bonus", " share ", "side pot", "keep the three"):
        assert sign in told, sign
    for sign in ("has a four", "nobody called", '"three": ["K'):
        assert sign in told, sign
    print(Counter(Round.objects.values_list("game", "status")), file=sys.stderr)


def after():
    global now
    house = json.loads((OUT / "house.json").read_text())
    tokens.update(house["tokens"])
    now = datetime.fromisoformat(house["now"]) + timedelta(hours=1)
    live = list(Round.objects.filter(status="live").order_by("pk").values_list("pk", "table"))
    note("cashier", "POST players/1/deposits/", DEPOSIT, "first-1")
    for _, table_id in live:
        Scene(table_id).finish(send=lambda *move: note(*move, only=("round", "you", "seats")))
    read_rounds(Round.objects.filter(pk__in=[pk for pk, _ in live]))
    note("supervisor", "POST adjustments/2/decision/", {"approve": True}, only=("status",))
    for who in PLAYERS:
        note(who, "GET me/", only=("balance", "tables"))

    columns = {"statement": call("ada", "GET me/statement.csv")}
    for kind in ("entries", "wagers"):
        made = call("auditor", "POST exports/", {"export": kind})
        columns[kind] = call("auditor", f"GET exports/{made['id']}/file/")
    (OUT / "columns.json").write_text(json.dumps(columns, indent=1) + "\n")


{"before": before, "after": after}[STAGE]()
(OUT / f"answers-{STAGE}.json").write_text(json.dumps(noted, sort_keys=True))

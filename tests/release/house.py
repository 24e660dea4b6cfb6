"""Plays the newest kept house. `make.py` runs this against that release's code, and no other.

`fill FOLDER` fills an empty database, and leaves something of every kind half done. `before FOLDER`
records what the API then answers. `after FOLDER` comes back an hour later, as an upgrade would, and
records the calls that finish those things. An earlier house's script is in this file's git history.
"""

import json
import os
import random
import re
import sys
from base64 import b32decode
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from itertools import count
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

import django
from django.core import signing
from django.utils import timezone

from ledger.core import clock

STAGE, OUT = sys.argv[1], Path(sys.argv[2])
now = datetime(2026, 12, 1, 20, tzinfo=UTC)
# Time and chance are fixed, so that SQLite and PostgreSQL get the same house.
timezone.now = lambda: now
signing.time = SimpleNamespace(time=lambda: now.timestamp())
os.urandom = random._urandom = random.Random(STAGE).randbytes
clock.now = timezone.now
django.setup()

from django.core.management import call_command  # noqa: E402
from django.test import Client  # noqa: E402
from django_otp.oath import totp  # noqa: E402
from drf_spectacular.generators import SchemaGenerator  # noqa: E402

from games.audit import daily  # noqa: E402
from games.cards import decks  # noqa: E402
from games.integrity import watch  # noqa: E402
from games.models import Heartbeat, Round, Table  # noqa: E402
from games.tables.engine import locking, outages  # noqa: E402
from ledger.models import LogLine, Operator, User, WalletCall  # noqa: E402
from ledger.operators import delivery, setup, wallet  # noqa: E402
from ledger.users import authenticators, staff, users  # noqa: E402

decks.source.set(random.Random(f"decks {STAGE}"))
PASSWORD = "a released password"
PLAYERS = ("ada", "bo", "Zoë", "cy", "dee", "eve", "flo", "gus")
ID = {name: number for number, name in enumerate(PLAYERS, 1)}
STAFF = ("dealer", "cashier", "cashier2", "supervisor", "supervisor2", "auditor")
IDENTITIES = {
    "ada": ("Ada Quillfeather", "1985-12-10", "P-4471 9023"),
    "bo": ("Bo Marchetti-Oyelaran", "1979-03-02", "DL 5520-1187"),
    "Zoë": ("Zoë Ångström 李", "1992-07-21", "ID 7730 0941"),
    "dee": ("Dee Vanterpool", "1968-01-30", "P-9018 2246"),
}
CARDS = [rank + suit for rank in "23456789TJQKA" for suit in "cdhs"]
CODES = {card: f"4A{number:04X}" for number, card in enumerate([*CARDS, "joker"])}
client, tokens, noted, keys = Client(), {}, [], count()
house = {"password": PASSWORD, "tokens": tokens, "authenticators": {}}


def answer_as_wallet(url, secrets, body):
    """Stands in for the operator's wallet. It is down once `wallet_is_up` is false."""
    if not wallet_is_up:
        return wallet.Answer(trouble="HTTP 503")
    return wallet.Answer(50_000, reference=f"w-{body['id'][:8]}")


wallet.send, wallet_is_up = answer_as_wallet, True


def call(who, line, body=None, key=None, refused=None):
    global now
    now += timedelta(milliseconds=10)
    method, path = line.split()
    headers = {"Idempotency-Key": key or f"{STAGE}-{next(keys)}"}
    headers |= {"Authorization": f"Bearer {tokens[who]}"} if who else {}
    sent = json.dumps(body) if body else ""
    answer = client.generic(method, f"/api/v1/{path}", sent, "application/json", headers=headers)
    if refused:
        assert answer.json().get("error", {}).get("code") == refused, (line, answer.content)
        return {"error": {"code": refused}}
    assert answer.status_code < 300, (who, line, body, answer.content)
    return answer.json() if "json" in answer["Content-Type"] else answer.getvalue().decode()


def note(who, line, body=None, key=None, only=None, refused=None):
    """Record a call and its answer, or `only` the parts that do not depend on a future shuffle."""
    key = key or (None if line.startswith("GET") else f"{STAGE}-{next(keys)}")
    answer = call(who, line, body, key, refused)
    kept = {name: answer[name] for name in only} if only else answer
    asked = {"who": who, "line": line, "body": body, "key": key}
    noted.append(asked | {"at": now.isoformat(), "answer": kept})
    return answer


def note_step(who, line, body):
    note(who, line, body, only=None if line.endswith("cards/") else ("round", "you", "seats"))


def wait(**time):
    """Let time pass with the house up."""
    global now
    outages.beat("house", {}, {})
    now += timedelta(**time)
    Heartbeat.objects.update(at=now)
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
    return {"action": offer["action"], **amount}


class Scene:
    def __init__(self, id):
        self.id, self.path = id, f"tables/{id}/"

    @classmethod
    def open(cls, name, game, players, stack=10_000, **settings):
        settings |= {"name": name, "game": game, "pace": "dealer"}
        scene = cls(call("dealer", "POST tables/", settings)["id"]).act("open")
        for player in players:
            scene.sit(player, stack)
        return scene

    def sit(self, player, amount=10_000, **options):
        return call(player, f"POST {self.path}sit/", {"amount": amount}, **options)

    def act(self, action):
        call("dealer", f"POST {self.path}actions/{action}/")
        return self

    def view(self, who="dealer"):
        return call(who, f"GET {self.path}")

    def next_card(self):
        """The place of the real card that is wanted, and a card that the deck still holds."""
        shown = self.view()["round"]
        position = shown["next_card"]["position"]
        return {"round": shown["id"], "position": position}, CARDS[position * 19 % 49]

    def step(self, choose=least, send=call, **more):
        """Read the next real card, or make the next move. False when the round is over."""
        shown = self.view()["round"]
        if wanted := shown.get("next_card"):
            place, card = self.next_card()
            shoe = f"shoe {self.id}"
            if shoe in tokens and not wanted["up"]:
                send(shoe, f"POST {self.path}cards/", place | {"code": CODES[card]})
            else:
                send("dealer", f"POST {self.path}cards/", place | {"card": card})
            return True
        for seat in shown["seats"]:
            if seat["seat"] in shown["waiting"]:
                prompt = self.view(seat["name"])["you"]["prompt"]
                move = {"round": shown["id"], "prompt": prompt["id"]} | choose(prompt["offers"])
                send(seat["name"], f"POST {self.path}moves/", move | more)
                return True
        return False

    def steps(self, number, choose=least):
        for _ in range(number):
            assert self.step(choose)
        return self

    def finish(self, choose=least, send=call):
        while self.step(choose, send):
            pass
        return self.view()["round"]["id"]

    def ask_void(self):
        line = f"POST rounds/{self.view()['round']['id']}/void/"
        return call("dealer", line, {"reason": "A player was shown a card"})["id"]


YES, WHY = {"approve": True}, {"reason": "For the kept house"}
DEPOSIT = {"amount": 300_000, "reason": "desk 2;=3*4;"}


def identity(name):
    return dict(zip(("legal_name", "date_of_birth", "document"), IDENTITIES[name], strict=True))


def launch(player, nickname):
    made = call("Acme", "POST operator/launches/", {"player": player, "nickname": nickname})
    tokens[nickname], ID[nickname] = made["token"], User.objects.get(username=nickname).pk
    return made


def hire():
    call_command("migrate", verbosity=0)
    for name in PLAYERS:
        users.create_player(name, PASSWORD)
    for name in STAFF:
        staff.create_staff(None, name, PASSWORD, [name.rstrip("2")])
    manager = staff.create_staff(None, "manager", PASSWORD, [], manager=True)
    for name in (*PLAYERS, *STAFF, "manager"):
        tokens[name] = call(None, "POST tokens/", {"username": name, "password": PASSWORD})["token"]
    device = manager.totpdevice_set.create(name="authenticator")
    house["authenticators"]["manager"] = authenticators.secret_of(device)

    # Three controls stay set, two are set and then turned off, and seven are never set.
    chosen = {"withdrawal_approval_above": 50_000, "minimum_age": 21, "case_withdrawals_wait": True}
    call("manager", "PATCH policy/", chosen | {"dormant_days": 10, "refuse_duplicates": True} | WHY)
    call("manager", "PATCH policy/", {"dormant_days": None, "refuse_duplicates": False} | WHY)
    call("manager", "PATCH private-tables/policy/", {"allowed": True, "tables_per_host": 3} | WHY)
    rows = "".join(f"{card},{code}\n" for card, code in CODES.items())
    call("supervisor", "PUT code-maps/", {"name": "Blue deck", "csv": f"card,code\n{rows}"})

    house["wallet_url"] = "https://wallet.acme.example/feltbook"
    made = setup.add(None, "Acme", house["wallet_url"], ["https://www.acme.example"])
    tokens["Acme"], house["wallet_secrets"] = made.token, [made.secret]


def first_day():
    """A whole day, which is then sealed and signed off."""
    shift = call("cashier", "POST shifts/", {"opening_float": 100_000})["id"]
    for name in IDENTITIES:
        call("cashier", f"PUT players/{ID[name]}/identity/", identity(name))
    for name in PLAYERS:
        call("cashier", f"POST players/{ID[name]}/deposits/", DEPOSIT, f"first-{ID[name]}")
    by_bank = {"amount": 1_234, "method": "bank", "reference": "SEPA 77"}
    call("cashier", "POST players/2/withdrawals/", by_bank)
    call("cashier", "POST players/2/notes/", {"text": "Prefers to be paid by bank"})
    drop = call("cashier", "POST cash-movements/", {"kind": "drop", "amount": 2_000_000})
    call("supervisor", f"POST cash-movements/{drop['id']}/decision/", YES)
    call("ada", "PUT me/limits/", {"kind": "deposit", "period": "week", "amount": 350_000})
    for amount in (150_000, 180_000):  # The second waits to be confirmed.
        call("bo", "PUT me/limits/", {"kind": "loss", "period": "day", "amount": amount})

    launch("u-1", "Lucky")
    table = Scene.open("Lone Star", "holdem", ["ada", "bo", "Lucky"])
    table.act("deal").finish()
    void = table.act("deal").steps(2).ask_void()
    call("supervisor", f"POST voids/{void}/decision/", YES)
    call("Lucky", f"POST {table.path}leave/")
    delivery.send_due(1)
    table.act("close")

    terms = {"small_blind": 500, "big_blind": 1_000}
    table = Scene.open("High", "omaha", ["eve", "flo"], 100_000, terms=terms)
    table.act("deal").finish(most)
    table.act("close")
    with mock.patch("django.conf.settings.CASINO_LARGE_WIN", 50_000):
        watch.read_new_rounds()

    table = Scene.open("Old studio", "holdem", ["ada", "bo"], deck="real").act("deal").steps(1)
    burned = table.next_card()[0] | {"card": "As", "exposed": True, "reason": "Dropped"}
    call("dealer", f"POST {table.path}cards/burn/", burned)
    table.finish()
    table.act("close")

    call("cashier", f"POST shifts/{shift}/count/", {"counted": 499_900, "note": "A dollar short"})
    call("supervisor", f"POST shifts/{shift}/approval/", WHY)
    wait(hours=5)
    daily.close_day(now)
    call("supervisor", "POST closes/2026-12-01/sign-off/", {"note": "One case is open"})
    wait(minutes=1)
    daily.close_day(now)


def leave_the_cage_half_done():
    call("cashier", "POST shifts/", {"opening_float": 499_900})
    call("cashier", "POST players/1/withdrawals/", {"amount": 60_000}, "waiting")
    call("Zoë", "POST me/withdrawals/", {"amount": 7_000, "method": "bank"}, "own-request")
    call("cashier", "POST cash-movements/", {"kind": "fill", "amount": 30_000, "note": "Change"})
    call("cashier2", "POST shifts/", {"opening_float": 5_000})
    call("cashier2", "POST shifts/3/count/", {"counted": 5_050, "note": "Found under the tray"})
    call("cashier", "POST players/1/adjustments/", {"amount": 9_000, "reason": "Promotion"})
    call("supervisor", "PUT players/4/hold/", {"held": True, "reason": "Source of funds"})
    call("cashier", "POST players/5/exclusions/", {"days": 180, "reason": "Asked at the desk"})
    call("gus", "POST me/break/", {"days": 7})
    call("supervisor", "POST cases/1/hold/", WHY)

    call("bo", "POST rounds/1/dispute/", {"reason": "I did not mean to call"})
    call("cashier", "POST players/2/adjustments/", {"amount": 500, "reason": "Slip", "round": 1})
    # The first correction takes more than the wallet holds, which leaves a debt. The second waits.
    too_much = call("bo", "GET me/")["balance"] + 3_000
    lines = [{"player": ID["bo"], "amount": -too_much}, {"player": ID["ada"], "amount": 4_000}]
    call("supervisor", "POST rounds/1/corrections/", {"lines": lines} | WHY)
    call("supervisor2", "POST corrections/1/decision/", YES)
    lines = [{"player": ID["ada"], "amount": -700}, {"player": ID["bo"], "amount": 700}]
    call("supervisor", "POST rounds/1/corrections/", {"lines": lines} | WHY)
    call("cashier", "POST debts/1/write-off/", WHY)


def leave_the_tables_half_done():
    global wallet_is_up
    for player, nickname in (("u-1", "Lucky"), ("u-2", "Dusty"), ("u-3", "Misty")):
        house["launch"] = launch(player, nickname)["url"]

    private = {"name": "Friday", "game": "holdem"}
    made = call("ada", "POST private-tables/", private)
    friday = Scene(made["table"])
    house["invitation"] = made["invitation"]
    call("bo", "POST private-tables/join/", {"invitation": house["invitation"]})
    for name in ("ada", "bo"):
        friday.sit(name)
    wait(seconds=16)
    friday.steps(2)

    texas = Scene.open("Texas", "holdem", ["ada", "bo", "Lucky"], capacity=3)
    cut = {"number": texas.view()["next_deck"]["number"], "cut": "ünïcode cut"}
    call("ada", f"POST {texas.path}cut/", cut)
    texas.act("deal").steps(4)
    call("Zoë", f"POST {texas.path}wait/", {"waiting": True})
    call("dealer", f"POST {texas.path}bars/", {"player": "gus"} | WHY)
    said = call("bo", f"POST {texas.path}chat/", {"text": "nice hand ♠ <b>"})
    call("ada", f"POST {texas.path}chat/{said['id']}/report/", {"reason": "Rude"})
    call("ada", "POST me/mutes/", {"player": "bo", "muted": True})

    # A shoe's table waits for a face-down card, and another for a decision on a wrong card.
    studio = Scene.open("Studio", "holdem", ["ada", "Zoë"], deck="real").act("deal").steps(1)
    shoe = call("supervisor", "POST shoes/", {"name": "Shoe", "table": studio.id})
    tokens[f"shoe {studio.id}"] = shoe["token"]
    studio.steps(2)
    jade = Scene.open("Jade", "asian-stud", ["Zoë"], deck="real").act("deal").steps(3)
    wrong = jade.next_card()[0]
    wrong |= {"position": wrong["position"] - 1, "card": "Ah", "reason": "Misread"}
    call("dealer", f"POST {jade.path}cards/replace/", wrong)

    Scene.open("Fenway", "baseball", ["bo", "Zoë"], 5_000).act("deal").steps(1).ask_void()
    pearl = Scene.open("Pearl", "asian-stud", ["Zoë"]).act("deal")
    pearl.step(bonus=100)
    idle = Scene.open("Next", "omaha", ["ada", "bo", "Dusty"])  # Its deck waits for a round.

    # The old token and secret overlap with the new ones for a day.
    manager = User.objects.get(username="manager")
    made = setup.rotate(manager, Operator.objects.get(), timedelta(hours=24), "Routine")
    tokens["Acme's old token"], tokens["Acme"] = tokens["Acme"], made.token
    house["wallet_secrets"].append(made.secret)

    # The wallet goes down, which leaves a credit and a rollback. A crash then leaves a debit.
    wallet_is_up = False
    call("Dusty", f"POST {idle.path}leave/")
    idle.sit("Misty", 8_000, refused="wallet_unavailable")
    delivery.send_due(1)
    with mock.patch.object(delivery, "send_debit", side_effect=SystemExit), suppress(SystemExit):
        idle.sit("Misty", 9_000)
    house["wallet_calls"] = [each.body for each in WalletCall.objects.pending().order_by("pk")]
    assert [each["type"] for each in house["wallet_calls"]] == ["credit", "rollback", "debit"]


def turn_on_an_authenticator(name):
    secret = call(name, "POST me/authenticator/", {"password": PASSWORD})["secret"]
    with mock.patch("time.time", now.timestamp), mock.patch("django_otp.oath.time", now.timestamp):
        code = f"{totp(b32decode(secret)):06}"
        codes = call(name, "POST me/authenticator/confirm/", {"code": code})["recovery_codes"]
    signing_in = {"username": name, "password": PASSWORD, "recovery_code": codes[0]}
    tokens[name] = call(None, "POST tokens/", signing_in)["token"]
    house["authenticators"][name], house["recovery_code"] = secret, codes[1]


def fill():
    hire()
    first_day()
    call_command("export_ledger", "--out", OUT / "day-pack", "--to", "2026-12-01")
    turn_on_an_authenticator("cy")
    leave_the_tables_half_done()
    leave_the_cage_half_done()
    call("auditor", "POST exports/", {"export": "wagers"})
    wait(seconds=1)
    call_command("seal_ledger")
    wait(seconds=1)
    call_command("export_ledger", out=OUT / "pack")

    browser = Client()
    assert browser.post("/sign-in/", {"username": "ada", "password": PASSWORD}).status_code == 302
    house["session"] = browser.cookies["sessionid"].value
    house["now"] = now.isoformat()
    (OUT / "house.json").write_text(json.dumps(house, indent=1) + "\n")


def read_rounds(rounds):
    for ended in rounds.order_by("pk"):
        note("auditor", f"GET rounds/{ended.pk}/record/")
        for who in ("auditor", *(seat["name"] for seat in ended.seats)):
            note(who, f"GET rounds/{ended.pk}/")
            if not ended.table.by_hand:
                note(who, f"GET rounds/{ended.pk}/proof/")


def read(who, paths, under=""):
    for path in paths.split():
        note(who, f"GET {under}{path}{'' if '?' in path else '/'}")


def come_back(**time):
    global now
    house.update(json.loads((OUT / "house.json").read_text()))
    tokens.update(house["tokens"])
    now = datetime.fromisoformat(house["now"]) + timedelta(**time)


def before():
    come_back()
    # These pages stay the same when an upgrade, or a read that is logged, adds lines to the log.
    page = LogLine.objects.latest("pk").pk + 1
    while page:
        page = note("auditor", f"GET staff-log/?before={page}")["next"]
    for table in Table.objects.order_by("pk"):
        seated = [seat["name"] for seat in Scene(table.pk).view()["seats"]]
        for who in (*seated, "dealer"):
            note(who, f"GET tables/{table.pk}/")
        if table.by_hand:
            read("dealer", "cards", f"tables/{table.pk}/")
        else:
            read("dealer", f"decks/{table.deck_number}", f"tables/{table.pk}/")
    read("ada", "4/hosting 5/chat 1/leave", "tables/")
    note("Zoë", "GET tables/4/", refused="not_found")
    read("Zoë", "tables/5 tables/10/buy-in lobby private-tables/policy")
    read_rounds(Round.objects.filter(status__in=("finished", "void")))
    for who in PLAYERS:
        note(who, "GET me/")
        read(who, "statement limits withdrawals debts", "me/")
        note("cashier", f"GET players/{ID[who]}/")
        read("cashier", "identity exclusions", f"players/{ID[who]}/")
    for who in ("ada", "bo"):
        read(who, "tokens sessions rounds sitting disputes hands", "me/")
    read("Dusty", "me/wallet")
    read("Acme", "players/?player=u-1 players/?player=u-2 rounds statement", "operator/")
    read("Acme's old token", "operator/transactions")
    read("supervisor", "code-maps shoes tables/5/bars players/2/notes players/1/wagers")
    read("auditor", "games tables players adjustments voids alerts accounts accounts/1/entries")
    read("auditor", "cases cases/1 cash-movements chat closes closes/2026-12-01 closes/2026-12-02")
    read("auditor", "corrections debts write-offs exports exports/1 policy replacements seals")
    read("auditor", "shifts shifts/1 shifts/2 withdrawals withdrawals/1 rounds/1/phh")
    read("auditor", "rounds/1/replay players/1/identity")
    for report in ("takings", "returns", "voids", "cards", "operators"):
        note("auditor", f"GET reports/{report}/?from=2026-12-01&to=2026-12-02")
    note("dealer", "GET reports/shift/")

    asked = [one["line"].partition("?")[0] for one in noted]
    unread = [
        path
        for path, methods in SchemaGenerator().get_schema(public=True)["paths"].items()
        if "get" in methods
        and not any(re.fullmatch(re.sub("{.*?}", "[^/]+", f"GET {path[8:]}"), n) for n in asked)
    ]
    assert unread == ["/api/v1/exports/{export_id}/file/", "/api/v1/me/statement.csv"], unread

    for kind, who in (("proof", "ada"), ("record", "auditor")):
        found = [n["answer"] for n in noted if n["line"].endswith(f"{kind}/") and n["who"] == who]
        lines = [f"{json.dumps(one, sort_keys=True)}\n" for one in found]
        (OUT / f"{kind}s.jsonl").write_text("".join(lines))
    with (OUT / "replayed.jsonl").open("w") as replayed:
        call_command("replay", OUT / "records.jsonl", "--json", stdout=replayed)


def finish_at_the_tables():
    live = list(Round.objects.filter(status="live").order_by("pk").values_list("pk", "table"))
    note("supervisor", "POST replacements/1/decision/", YES)
    note("supervisor", "POST voids/2/decision/", YES)
    for _, table_id in live:
        Scene(table_id).finish(send=note_step)
    rounds = Round.objects.filter(pk__in=[pk for pk, _ in live])
    assert sorted(rounds.values_list("status", flat=True)) == ["finished"] * 5 + ["void"]
    read_rounds(rounds)

    note("bo", "POST tables/5/leave/", only=("seats", "waiting"))
    note("Zoë", "POST tables/5/sit/", {"amount": 10_000}, only=("seats", "waiting"))
    note("Zoë", "POST private-tables/join/", {"invitation": house["invitation"]}, only=("seats",))
    note("ada", "POST tables/4/hosting/close/")


def finish_at_the_cage():
    note("cashier", "POST players/1/deposits/", DEPOSIT, "first-1")
    note("cashier", "POST players/1/deposits/", {"amount": 60_000}, refused="deposit_limit")
    note("bo", "POST me/limits/cancel/", {"kind": "loss", "period": "day"})
    note("dee", "POST tables/10/sit/", {"amount": 10_000}, refused="excluded")
    note("gus", "POST tables/10/sit/", {"amount": 10_000}, refused="on_break")
    # The stored hash of a document still finds its holder, and so does a stored name.
    stranger = {"legal_name": "Sam Stranger", "date_of_birth": "1990-01-01"}
    taken = identity("ada") | stranger
    note("cashier", "PUT players/4/identity/", taken, refused="document_taken")
    note("cashier", "PUT players/8/identity/", identity("dee") | {"document": "NEW 1234 5678"})
    note("gus", "POST tables/10/sit/", {"amount": 10_000}, refused="excluded")

    note("cashier", "POST players/4/withdrawals/", {"amount": 1_000}, refused="funds_held")
    note("supervisor", "PUT players/4/hold/", {"held": False} | WHY)
    note("cy", "POST tables/10/sit/", {"amount": 10_000}, only=("seats",))
    note("cashier", "POST players/1/withdrawals/", {"amount": 60_000}, "waiting")
    note("supervisor", "POST withdrawals/1/decision/", YES)
    note("cashier", "POST withdrawals/1/payment/")
    note("cashier", "POST withdrawals/2/payment/", {"reference": "SEPA 78"})
    note("supervisor", "POST adjustments/1/decision/", YES)
    note("supervisor2", "POST corrections/2/decision/", YES)
    note("supervisor", "POST write-offs/1/decision/", {"approve": False} | WHY)
    note("cashier", "POST players/2/deposits/", {"amount": 5_000})
    note("bo", "POST me/debts/1/repayments/", {"amount": 3_000})
    note("supervisor", "POST cases/1/decision/", {"outcome": "cleared"} | WHY)
    for alert in call("supervisor", "GET alerts/")["results"]:
        if alert["kind"] == "dispute":
            note("supervisor", f"POST alerts/{alert['id']}/resolve/", {"outcome": "upheld"} | WHY)

    note("supervisor", "POST cash-movements/2/decision/", YES)
    counted = note("cashier", "POST shifts/2/count/", {"counted": 474_900})
    assert counted["status"] == "closed", counted
    note("supervisor", "POST shifts/3/approval/", WHY)


def after():
    come_back(hours=1)
    finish_at_the_tables()
    finish_at_the_cage()
    for who in PLAYERS:
        note(who, "GET me/", only=("balance", "on_tables"))
        note("cashier", f"GET players/{ID[who]}/")
    read("auditor", "withdrawals shifts corrections debts cases")

    files = {"statement": call("ada", "GET me/statement.csv")}
    for kind in ("entries", "wagers"):
        made = call("auditor", "POST exports/", {"export": kind})
        files[kind] = call("auditor", f"GET exports/{made['id']}/file/")
    columns = {kind: text[1:].splitlines()[0].split(",") for kind, text in files.items()}
    (OUT / "columns.json").write_text(json.dumps(columns, indent=1) + "\n")


{"fill": fill, "before": before, "after": after}[STAGE]()
if noted:
    (OUT / f"answers-{STAGE}.json").write_text(json.dumps(noted, sort_keys=True))

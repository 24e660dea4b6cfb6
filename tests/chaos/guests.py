"""An operator with an unreliable wallet, and its players (the guests), who come and go."""

import json
import ssl
import subprocess
import time
from collections import Counter
from contextlib import suppress
from itertools import cycle
from random import Random
from uuid import uuid4

from ..support import servers
from ..support.wallets import Wallet
from .clients import FUNDS, choose

GUESTS = 6
# This is longer than the five seconds that Feltbook waits.
HANG_SECONDS = 6
FAULTS = ("hang before", "hang after", "500 before", "500 after", "rubbish", "late", "hang up")


def certificate(folder, name, *addresses):
    make = f"openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN={name}"
    make += (
        f" -addext subjectAltName=IP:{',IP:'.join(addresses)} -keyout {name}.key -out {name}.pem"
    )
    subprocess.run(make.split(), cwd=folder, check=True, capture_output=True)


def wallet_over_tls(folder, host="127.0.0.1"):
    """Production calls a wallet only over TLS. Feltbook trusts this one through `SSL_CERT_FILE`."""
    certificate(folder, "wallet", host)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(folder / "wallet.pem", folder / "wallet.key")
    return Wallet(FUNDS, context, host)


class Guests:
    def __init__(self, served, crowd, wallet):
        self.served, self.crowd, self.wire, self.wallet = served, crowd, crowd.wire, wallet
        self.faults, self.tables, self.players, self.threads = Counter(), [], {}, []
        # The keys of the buy-ins that were acknowledged, and the feed as read while it grew.
        self.bought, self.followed, self._cursor = set(), {}, 0
        # Every kind comes early, and then about two calls in five meet one.
        faults = [*FAULTS, *[None] * 10]
        self._luck = cycle(Random(crowd.seed).sample(faults, len(faults)))

    def arrive(self):
        words = "Chaos", "--wallet-url", self.wallet.url, "--site", "https://operator.example"
        added = json.loads(
            servers.casino("add_operator", *words, "--json", env=self.served.env).stdout
        )
        self.token, self.wallet.secret, self.wallet.trick = (
            added["token"],
            added["secret"],
            self._fail,
        )
        for game in ("asian-stud", "as-nas"):
            table = self.crowd.as_dealer(
                "tables/", {"name": f"Guests, {game}", "game": game} | self.crowd.clocks
            )
            self.crowd.as_dealer(f"tables/{table['id']}/actions/open/")
            self.tables.append(table)
        for number in range(GUESTS):
            name = f"guest{number}"
            token = self._ask("POST", "launches/", {"player": name, "nickname": name})["token"]
            (found,) = self.served.sql(f"SELECT id FROM ledger_user WHERE username = '{name}'")
            self.players[found[0]] = name
            self.threads.append(self.crowd.spawn(self._come_and_go, name, token))
        self.threads += [self.crowd.spawn(self._go_down), self.crowd.spawn(self._keep_following)]

    def settle(self):
        """Call this once the crowd is leaving. The wallet then works, so every call must end."""
        for table in self.tables:
            self.crowd.as_dealer(f"tables/{table['id']}/actions/close/")
        for thread in self.threads:
            thread.join(90)
        left = (
            "SELECT 1 FROM ledger_walletcall WHERE status = 'pending'"
            " UNION SELECT 1 FROM games_table WHERE status NOT IN ('new', 'closed')"
        )
        with suppress(TimeoutError):  # The audit will name what is left.
            servers.wait_for(lambda: not self.served.sql(left), seconds=90)
        self._follow()
        self.statement = self._ask("GET", "statement/")

    def breaches(self, steps):
        yield from self.wallet.breaches
        won = Counter()
        for step in steps:
            for event in step.events:
                if event["kind"] == "chips":
                    way = (event["to"] == "stack") - (event["from"] == "stack")
                    won[step.players[event["seat"]]] += way * event["amount"]
        for player, name in self.players.items():
            if (balance := self.wallet.balances[name]) != FUNDS + won[player]:
                yield f"wallet: {name} has {balance}, and should have {FUNDS + won[player]}"
        standing, totals = self.wallet.standing(), self.wallet.totals()
        for call_id in standing.keys() | self.followed.keys():
            ours = self.followed.get(call_id, {"status": "not in the feed", "type": ""})
            stands = ours["status"] == "accepted" and ours["type"] != "rollback"
            agrees = stands == (call_id in standing) and ours["status"] != "pending"
            if not (agrees and standing.get(call_id, {}).items() <= ours.items()):
                yield f"wallet: it has {standing.get(call_id)}, where Feltbook has {ours}"
        stated = {kind: self.statement[f"{kind}s"] for kind in ("debit", "credit")}
        if Counter(stated) != totals:
            yield f"wallet: its totals are {dict(totals)}, and the statement's {stated}"
        keys = self.served.sql("SELECT key FROM ledger_transfer WHERE kind = 'buy_in'")
        for key in self.bought - {key.split(":")[-1] for (key,) in keys}:
            yield f"an acknowledged buy-in is missing: {key}"

    def counts(self):
        ended = Counter(f"{call['type']}s {call['status']}" for call in self.followed.values())
        return {"Wallet's faults": self.faults, "Wallet's calls": ended}

    def _fail(self, call, apply):
        fault = None if self.crowd.leaving.is_set() else next(self._luck)
        if fault:
            self.faults[fault] += 1
        if fault in ("hang after", "500 after", "rubbish", "hang up"):
            apply()
        time.sleep(
            {"hang before": HANG_SECONDS, "hang after": HANG_SECONDS, "late": 4}.get(fault, 0)
        )
        wrong = {"500 before": (500, b""), "500 after": (500, b""), "rubbish": (200, b"<html>")}
        return None if fault == "hang up" else wrong.get(fault) or apply()

    def _go_down(self):
        chance = Random(self.crowd.seed)
        while not self.crowd.leaving.wait(chance.uniform(10, 25)):
            self.wallet.stop()
            self.faults["down"] += 1
            self.crowd.leaving.wait(chance.uniform(2, 8))
            self.wallet.start()

    def _ask(self, method, path, body=None):
        return self.wire.ask(self.token, method, f"operator/{path}", body).raise_for_status().json()

    def _follow(self):
        while (page := self._ask("GET", f"transactions/?after={self._cursor}"))["results"]:
            self.followed |= {call["id"]: call for call in page["results"]}
            self._cursor = page["next"]

    def _keep_following(self):
        while not self.crowd.leaving.wait(1):
            self._follow()

    def _come_and_go(self, name, token):
        chance = Random(f"{self.crowd.seed}:{name}")
        while not self.crowd.leaving.wait(0.3):
            table = chance.choice(self.tables)
            path, tops_up = f"tables/{table['id']}/", chance.random() < 0.5
            self._buy(token, f"{path}sit/", table["buy_in"]["max"] // 2 + chance.randrange(999))
            leaves_at = time.time() + chance.uniform(0.5, 5)
            while ((view := self.wire.ask(token, "GET", path).json())["you"] or {}).get("seat"):
                if prompt := view["you"]["prompt"]:
                    asked = {"round": view["round"]["id"], "prompt": prompt["id"]}
                    self.wire.ask(
                        token, "POST", f"{path}moves/", asked | choose(prompt["offers"], chance)
                    )
                elif tops_up:
                    tops_up = self._buy(token, f"{path}top-up/", chance.randint(1, 999))
                elif time.time() > leaves_at:
                    self.wire.ask(token, "POST", f"{path}leave/", {})
                time.sleep(0.3 * self.crowd.slowness)

    def _buy(self, token, path, amount):
        key = uuid4().hex
        answers = self.wire.ask_doubled(token, "POST", path, {"amount": amount}, key)
        if any(answer.is_success for answer in answers):
            self.bought.add(key)

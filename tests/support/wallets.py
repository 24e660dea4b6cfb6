"""An operator's wallet on loopback. It keeps its own record, and misbehaves when told to."""

import json
import threading
import time
from collections import Counter, defaultdict
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from standardwebhooks import Webhook, WebhookVerificationError

FUNDS = 100_000


class Wallet:
    """`trick(call, apply)` may stand in for the plain answer. It gives a status and a body, which
    may come in pieces, or nothing to hang up."""

    def __init__(self, funds=FUNDS, tls=None, host="127.0.0.1"):
        self.host = host
        self.balances = defaultdict(lambda: funds)
        self.secret, self.trick, self.barred, self.tls, self.port = "", None, set(), tls, 0
        # Every call that was well signed, and by id: what it moved, and how it was answered.
        self.heard, self.moved, self.answers = [], {}, {}
        self.breaches, self._bodies, self._lock = [], {}, threading.Lock()

    @property
    def url(self):
        return f"http{'s' if self.tls else ''}://{self.host}:{self.port}/wallet?v=1"

    def start(self):
        self._server = _Server((self.host, self.port), _Handler)
        self._server.wallet, self.port = self, self._server.server_port
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def stop(self, *_):
        self._server.shutdown()
        self._server.server_close()

    __enter__, __exit__ = start, stop

    def calls(self, kind):
        return [call for call in self.heard if call["type"] == kind]

    def standing(self):
        """By id: the debits that were not rolled back, and the credits."""
        undone = {call["reverses"] for call in self.calls("rollback") if call["id"] in self.moved}
        return {
            call["id"]: call
            for call in self.heard
            if self.moved.get(call["id"]) and call["id"] not in undone and "reverses" not in call
        }

    def totals(self):
        totals = Counter()
        for call in self.standing().values():
            totals[call["type"]] += call["amount"]
        return totals

    def hear(self, text, headers):
        try:
            call = Webhook(self.secret).verify(text, headers)
        except WebhookVerificationError:
            return 401, b"{}"
        if self._bodies.setdefault(call["id"], text) != text or headers["webhook-id"] != call["id"]:
            self.breaches.append(f"the id {call['id']} was used for other content")
        self.heard.append(call)
        return self.trick(call, lambda: self.apply(call)) if self.trick else self.apply(call)

    def apply(self, call):
        with self._lock:
            if call["id"] not in self.answers:
                self.answers[call["id"]] = self._decide(call, call["player"], call.get("amount"))
            return self.answers[call["id"]]

    def _decide(self, call, player, amount):
        if call["type"] == "debit" and player in self.barred:
            return refusal(403, "player_barred")
        if call["type"] == "debit" and amount > self.balances[player]:
            return refusal(402, "insufficient_funds")
        if call["type"] == "rollback":
            self.answers.setdefault(call["reverses"], refusal(402, "limit_reached"))
            change = -self.moved.get(call["reverses"], 0)
        else:
            change = {"balance": 0, "credit": amount, "debit": -(amount or 0)}[call["type"]]
        self.moved[call["id"]] = change
        self.balances[player] += change
        answer = {"balance": self.balances[player], "reference": f"w-{len(self.moved)}"}
        return 200, json.dumps(answer).encode()


def refusal(status, code):
    return status, json.dumps({"error": {"code": code}}).encode()


def dripping(seconds):
    """A sound answer, so slowly that no one read waits for long."""
    for _ in range(int(seconds * 10)):
        time.sleep(0.1)
        yield b" "
    yield b'{"balance": 1}'


class _Server(ThreadingHTTPServer):
    request_queue_size = 128

    def finish_request(self, request, address):
        with suppress(OSError):  # The house has hung up.
            tls = self.wallet.tls
            with tls.wrap_socket(request, server_side=True) if tls else request.dup() as line:
                super().finish_request(line, address)


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        assert self.path == "/wallet?v=1"
        text = self.rfile.read(int(self.headers["Content-Length"]))
        if answer := self.server.wallet.hear(text, dict(self.headers)):
            status, body = answer
            self.send_response(status)
            self.send_header("Location", self.path)
            self.end_headers()
            for piece in [body] if isinstance(body, bytes) else body:
                self.wfile.write(piece)

    def log_message(self, *_):
        pass

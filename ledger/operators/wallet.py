"""One signed call to an operator's wallet, and what its answer means."""

import json
import socket
import ssl
import threading
import time
from collections.abc import Sequence
from contextlib import closing, suppress
from datetime import datetime
from functools import cache
from http.client import HTTPConnection, HTTPException, HTTPSConnection
from typing import Any, NamedTuple
from urllib.parse import urlsplit, urlunsplit
from uuid import uuid4

from django.db import connection
from standardwebhooks import Webhook

from ..core import clock, refusals
from ..core.languages import mark, say
from ..core.money import currency
from ..core.refusals import Refusal
from ..models import User
from . import network, setup

SECONDS = 5
MAX_BYTES = 16 * 1024
REFUSALS = ("insufficient_funds", "limit_reached", "player_barred")


class Answer(NamedTuple):
    """A wallet's answer: accepted if it has a balance, refused if a refusal, else unknown."""

    balance: int | None = None
    refusal: str = ""
    # Shown to staff. It never quotes the response, since the URL could name an internal server.
    trouble: str = ""
    reference: str = ""

    @property
    def accepted(self) -> bool:
        return self.balance is not None


class Unavailable(Refusal):
    status = 503

    def __init__(self, outcome: str = mark("Nothing was taken from it.")) -> None:
        sentences = (
            say("Your wallet is not answering."),
            say(outcome),
            say("Try again in a moment."),
        )
        super().__init__("wallet_unavailable", " ".join(sentences))


def call(operator_id: int | None, body: dict[str, Any]) -> Answer:
    """Call an operator's wallet.

    It first closes the database connection, so that a slow wallet ties up no connection or lock.
    """
    if connection.in_atomic_block:
        raise RuntimeError("a wallet is never called inside a transaction")
    keys = list(setup.live_keys().filter(operator=operator_id))
    secrets = [key.secret for key in keys]  # Decrypting may have to read the data key.
    connection.close()
    return send(keys[0].operator.wallet_url, secrets, body)


def balance_of(player: User) -> int | None:
    """Return None if the wallet gives no balance, or its operator is switched off."""
    if player.operator_off:
        return None
    about = {"player": player.external_id, "currency": currency().code}
    return call(player.operator_id, {"type": "balance", "id": str(uuid4()), **about}).balance


def send(
    url: str, secrets: Sequence[str], body: dict[str, Any], signed_at: datetime | None = None
) -> Answer:
    text, at = json.dumps(body).encode(), signed_at or clock.now()
    headers = {
        "Content-Type": "application/json",
        "User-Agent": "Feltbook",
        "webhook-id": body["id"],
        "webhook-timestamp": str(int(at.timestamp())),
        "webhook-signature": " ".join(Webhook(each).sign(body["id"], at, text) for each in secrets),
    }
    deadline = time.monotonic() + SECONDS
    try:
        return _read(*_post(url, text, headers, deadline))
    except network.NotPublic as refusal:
        return Answer(trouble=str(refusal))
    except socket.gaierror:
        return Answer(trouble="its host name does not resolve")
    except (OSError, HTTPException, ValueError) as error:
        if time.monotonic() >= deadline:
            return Answer(trouble=f"no answer in {SECONDS} seconds")
        return Answer(trouble=refusals.describe_fault(error, "the connection failed"))


@cache
def _tls() -> ssl.SSLContext:
    return ssl.create_default_context()


def _post(url: str, text: bytes, headers: dict[str, str], deadline: float) -> tuple[int, bytes]:
    """Send with `http.client`, which follows no redirect and uses no proxy.

    Its timeout applies to each read, so a timer disconnects a wallet that answers slowly.
    """
    parts = urlsplit(url)
    secure = parts.scheme == "https"
    http = HTTPSConnection(parts.netloc, context=_tls()) if secure else HTTPConnection(parts.netloc)
    with closing(http):
        # Given a socket, `http.client` makes no lookup or connection of its own.
        http.sock = network.connect(network.resolve(http.host, http.port, deadline), deadline)
        if secure:  # The socket's timeout is the time remaining, and covers the whole handshake.
            http.sock = _tls().wrap_socket(http.sock, server_hostname=http.host)
        timer = threading.Timer(deadline - time.monotonic(), _disconnect, [http.sock])
        timer.daemon = True
        timer.start()
        try:
            path = urlunsplit(("", "", parts.path or "/", parts.query, ""))
            http.request("POST", path, text, headers)
            with http.getresponse() as response:
                answer = response.status, response.read(MAX_BYTES + 1)
        finally:
            timer.cancel()
    if time.monotonic() >= deadline:
        raise TimeoutError
    return answer


def _disconnect(sock: socket.socket) -> None:
    with suppress(OSError):
        socket.socket.shutdown(sock, socket.SHUT_RDWR)  # On the raw socket, bypassing TLS.


def _read(status: int, text: bytes) -> Answer:
    if len(text) > MAX_BYTES:
        return Answer(trouble=f"HTTP {status}, with over {MAX_BYTES} bytes")
    with suppress(ValueError, RecursionError, LookupError, TypeError):
        body = json.loads(text)
        if status == 200 and type(body["balance"]) is int and abs(body["balance"]) < 2**53:
            given = body.get("reference")
            theirs = str(given) if type(given) in (str, int) else ""
            fits = len(theirs) <= 128 and theirs.isprintable()
            return Answer(body["balance"], reference=theirs if fits else "")
        if status in (402, 403) and (code := body["error"]["code"]) in REFUSALS:
            return Answer(refusal=code, trouble=code)
    return Answer(
        trouble="HTTP 200, with no integer balance" if status == 200 else f"HTTP {status}"
    )

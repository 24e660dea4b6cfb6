"""Resolves a wallet's host, checks that its addresses are allowed, and connects by a deadline.

`socket.create_connection` is unsuitable: its lookup has no time limit, it gives each address the
whole timeout in turn, and it would resolve the name again after the addresses were checked.
"""

import os
import selectors
import socket
import threading
import time
from collections import deque
from concurrent.futures import Future
from contextlib import ExitStack, suppress
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network
from itertools import chain, zip_longest
from typing import Any, NamedTuple

from django.conf import settings

# The delay before the next address is tried in parallel, as in RFC 8305.
HEAD_START_SECONDS = 0.25

_NAT64 = ip_network("64:ff9b::/96")
_GLOBAL_UNICAST = ip_network("2000::/3")
# Special-purpose ranges that some supported versions of Python count as global.
_SPECIAL = [ip_network(each) for each in "192.0.0.0/24 192.88.99.0/24 2001::/23 3fff::/20".split()]

_lookups: dict[tuple[str, int], Future[Any]] = {}
_lookups_lock = threading.Lock()


class Endpoint(NamedTuple):
    family: socket.AddressFamily
    # As `socket.connect` takes it. The IP address comes first.
    address: tuple[Any, ...]


class NotPublic(Exception):
    """Its message is shown to staff, and fits a wallet call's `trouble` column."""


def require_allowed(address: str) -> None:
    """In production, a wallet's IP address must be public or in `CASINO_WALLET_NETWORKS`."""
    if not settings.CASINO_PRODUCTION:
        return
    given = ip_address(address.partition("%")[0])
    reached = _carried_ipv4(given) or given
    listed = map(ip_network, settings.CASINO_WALLET_NETWORKS)
    if not (_is_public(reached) or any(given in each or reached in each for each in listed)):
        raise NotPublic(f"{given} is not public, and CASINO_WALLET_NETWORKS does not list it")


def _carried_ipv4(address: IPv4Address | IPv6Address) -> IPv4Address | None:
    """The IPv4 address that an IPv4-mapped, NAT64 or 6to4 address leads to."""
    if isinstance(address, IPv4Address):
        return None
    if address in _NAT64:
        return IPv4Address(address.packed[-4:])
    return address.ipv4_mapped or address.sixtofour


def _is_public(address: IPv4Address | IPv6Address) -> bool:
    unicast = address in _GLOBAL_UNICAST if address.version == 6 else not address.is_multicast
    return unicast and address.is_global and not any(address in each for each in _SPECIAL)


def resolve(host: str, port: int, deadline: float) -> list[Endpoint]:
    """Raises `NotPublic` unless every address is allowed. Deadlines are in `time.monotonic`."""
    found = _lookup(host, port).result(seconds_until(deadline))
    endpoints = list(dict.fromkeys(Endpoint(family, address) for family, *_, address in found))
    for endpoint in endpoints:
        require_allowed(endpoint.address[0])
    return endpoints


def _lookup(host: str, port: int) -> Future[Any]:
    """`getaddrinfo` cannot be interrupted, so it runs on a thread that its callers may abandon.

    Callers share a lookup that is under way, so a resolver that hangs uses one thread per wallet.
    """

    def look_up() -> None:
        try:
            try:
                found = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)
            finally:
                with _lookups_lock:
                    del _lookups[host, port]
            lookup.set_result(found)
        except Exception as error:
            lookup.set_exception(error)

    with _lookups_lock:
        if (host, port) not in _lookups:
            lookup = Future[Any]()
            threading.Thread(target=look_up, name="wallet-lookup", daemon=True).start()
            _lookups[host, port] = lookup
        return _lookups[host, port]


def connect(endpoints: list[Endpoint], deadline: float) -> socket.socket:
    """Return the first connection to open. Attempts are staggered, and overlap."""
    untried = deque(_alternating(endpoints))
    # However many there are, the last is tried with half of the time still left.
    head_start = min(HEAD_START_SECONDS, seconds_until(deadline) / 2 / len(untried))
    failure = OSError()
    with selectors.DefaultSelector() as attempts, ExitStack() as opened:
        while untried or attempts.get_map():
            if untried:
                family, address = untried.popleft()
                try:
                    sock = opened.enter_context(socket.socket(family, socket.SOCK_STREAM))
                    sock.setblocking(False)
                    with suppress(BlockingIOError):
                        sock.connect(address)
                except OSError as error:
                    failure = error
                    continue
                attempts.register(sock, selectors.EVENT_WRITE, sock)
            left = seconds_until(deadline)
            for attempt, _ in attempts.select(min(head_start, left) if untried else left):
                attempts.unregister(sock := attempt.data)
                if code := sock.getsockopt(socket.SOL_SOCKET, socket.SO_ERROR):
                    failure = OSError(code, os.strerror(code))
                    continue
                sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
                sock.settimeout(seconds_until(deadline))
                kept: socket.socket = sock.dup()  # Leaving the block closes every attempt.
                return kept
    raise failure


def _alternating(endpoints: list[Endpoint]) -> list[Endpoint]:
    """Interleave IPv6 and IPv4, since often a whole family is unreachable."""
    families = dict.fromkeys(endpoint.family for endpoint in endpoints)
    groups = [[each for each in endpoints if each.family == family] for family in families]
    return list(filter(None, chain.from_iterable(zip_longest(*groups))))


def seconds_until(deadline: float) -> float:
    """Raise `TimeoutError` if the deadline has passed."""
    if (left := deadline - time.monotonic()) <= 0:
        raise TimeoutError
    return left

"""The clients' HTTP requests, which are resent until answered and sometimes sent twice."""

import ssl
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from copy import copy
from random import Random

import httpx


class Over(Exception):
    """The run ended while a request was still unanswered."""


class Wire:
    """All clients share one. Like a proxy, it tries each web process in turn."""

    def __init__(self, urls, seed):
        self.urls, self.chance = urls, Random(seed)
        self.http = httpx.Client(
            headers={"X-Forwarded-Proto": "https"}, timeout=3, trust_env=False, verify=False
        )
        self.tls = ssl.create_default_context() if urls[0].startswith("https") else None
        if self.tls:  # With TLS 1.3, the sockets' client now and then hangs as it connects.
            self.tls.maximum_version = ssl.TLSVersion.TLSv1_2
        self.over, self.counts, self.breaches = threading.Event(), Counter(), []
        self._twins, self._counting = ThreadPoolExecutor(16), threading.Lock()

    def to(self, urls):
        """Return a wire that shares these counts, but has its own servers and its own end."""
        other = copy(self)
        other.urls, other.over = urls, threading.Event()
        return other

    def count(self, what):
        with self._counting:
            self.counts[what] += 1

    def once(self, url, token, method, path, body=None, key=None):
        """Return the answer, or None if the request must be sent again."""
        headers = {"Authorization": f"Bearer {token}"} | ({"Idempotency-Key": key} if key else {})
        try:
            answer = self.http.request(method, f"{url}/api/v1/{path}", json=body, headers=headers)
        except httpx.TransportError:
            return None
        if answer.status_code >= 500 and answer.status_code != 503:
            self.breaches.append(f"{method} {path} got a {answer.status_code}")
        return answer if answer.status_code < 500 and answer.status_code != 429 else None

    def ask(self, *request):
        turn = self.chance.randrange(len(self.urls))
        while not self.over.is_set():
            turn = (turn + 1) % len(self.urls)
            if (answer := self.once(self.urls[turn], *request)) is not None:
                return answer
            self.count("resent")
            time.sleep(0.2)
        raise Over

    def ask_doubled(self, *request):
        """Return every answer. The request may be sent twice at once, or again after its answer."""
        luck = self.chance.random()
        twin = self._twins.submit(self.ask, *request) if luck < 0.2 else None
        answers = [self.ask(*request)]
        if twin or luck > 0.9:
            self.count("doubled")
            answers.append(twin.result() if twin else self.ask(*request))
        return answers

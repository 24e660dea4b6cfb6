"""An auditor who asks for exports all through the run, and what must be true of them afterwards."""

import threading
import time
from collections import Counter
from contextlib import suppress
from itertools import cycle

from ...support import servers
from .machines import APPS

EVERY_SECONDS = 20


class Exports:
    def __init__(self, cluster, crowd):
        self.cluster, self.crowd, self.soon = cluster, crowd, threading.Event()
        self.token = cluster.users["auditor"]["token"]

    def keep_asking(self):
        # Once entries are many a worker builds them, while a web process still builds the wagers.
        wanted = cycle([{"export": "wagers"}, {"export": "entries", "player": "player1"}])
        while not self.crowd.leaving.is_set():
            self.soon.clear()
            self.crowd.wire.ask(self.token, "POST", "exports/", next(wanted))
            self.soon.wait(EVERY_SECONDS)

    def settle(self):
        """A build that was killed is taken up after five minutes, which are not waited for here."""
        unfinished = "status IN ('queued', 'building')"

        def all_ended():
            self.cluster.sql(
                "UPDATE games_export SET started_at = started_at - interval '5 min', progress_at ="
                f" NULL WHERE {unfinished} AND started_at < now() - interval '20 s'"
            )
            time.sleep(1)
            return not self.cluster.sql(f"SELECT 1 FROM games_export WHERE {unfinished}")

        with suppress(TimeoutError):  # The audit will name what is left.
            servers.wait_for(all_ended, seconds=90)
        self.rows = self.cluster.sql("SELECT id, status, cause FROM games_export")
        self.files = {
            number: self.crowd.wire.ask(self.token, "GET", f"exports/{number}/file/")
            for number, status, _ in self.rows
            if status == "ready"
        }

    def counts(self):
        return Counter(
            f"{status}{' on a full disk' * ('disk is full' in cause)}"
            for _, status, cause in self.rows
        )

    def breaches(self):
        for number, status, cause in self.rows:
            if status != "ready" and not (status == "failed" and cause):
                yield f"export {number} is {status}, and gives no cause"
            drafts = [self.cluster.disk(name).glob(f"exports/*-{number}-*") for name in APPS]
            if "disk is full" in cause and any(map(any, drafts)):
                yield f"export {number} left a draft on a full disk"
        for number, answer in self.files.items():
            if not (answer.is_success and answer.content.endswith(b"\r\n")):
                yield f"export {number} is ready, but its file is not whole ({answer.status_code})"
        if strays := set(self.cluster.store.names()) - {f"exports/{n}.csv" for n in self.files}:
            yield f"the store contains {sorted(strays)}, which are not ready exports"

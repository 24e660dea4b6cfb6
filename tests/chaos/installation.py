"""The production processes on throwaway servers, and the faults that can be injected into them."""

import json
import os
import signal
import socket
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from ..support import servers
from .schedule import PARTS, WEBS

# As in `docker stop`.
GRACE_SECONDS = 10


class Part:
    stop_signal = signal.SIGTERM

    def __init__(self, process):
        self.process, self.busy, self.launched_at = process, threading.Lock(), time.time()
        # The periods in which it certainly served nobody. If in doubt, they are too short.
        self.down = []

    def inject(self, fault):
        with self.busy:
            if fault.kind == "restart":
                self.process.send(self.stop_signal)
                with suppress(subprocess.TimeoutExpired):
                    self.process.popen.wait(GRACE_SECONDS)
            if fault.kind == "freeze":
                self.send(signal.SIGSTOP)
            else:
                self.kill()
            began = time.time()
            time.sleep(fault.seconds)
            self.down.append((began, time.time()))
            if fault.kind == "freeze":
                self.send(signal.SIGCONT)
            else:
                self.launch()

    def send(self, number):
        self.process.send(number)

    def kill(self):
        self.process.stop()

    def launch(self):
        self.launched_at = time.time()
        self.process.start()

    def watch(self):
        """Called several times a second while the part has no fault."""


class WebPart(Part):
    def __init__(self, process, port):
        super().__init__(process)
        self.port, self.listening = port, False

    def launch(self):
        self.listening = False
        super().launch()

    def watch(self):
        if not self.listening:
            # It sends a heartbeat just before it listens, so the last moments are not counted.
            surely_down = time.time() - 0.5
            try:
                socket.create_connection(("127.0.0.1", self.port), 1).close()
                self.listening = True
            except OSError:
                if self.down:
                    began, ended = self.down[-1]
                    self.down[-1] = began, max(ended, surely_down)


class PostgresPart(Part):
    stop_signal = signal.SIGINT

    def send(self, number):
        """Each backend has a process group of its own, so each must be told by its id."""
        self.process.send(signal.SIGSTOP)  # No new backend may slip through.
        backends = [pid for pid, _, parent in _processes() if parent == self.process.popen.pid]
        for pid in backends:
            with suppress(ProcessLookupError):
                os.kill(pid, number)
        self.process.send(number)
        return backends

    def kill(self):
        backends = set(self.send(signal.SIGKILL)) if self.process.popen.poll() is None else set()
        self.process.stop()
        # A new server refuses to start while one of them is attached to the old shared memory.
        servers.wait_for(
            lambda: not any(pid in backends and state != "Z" for pid, state, _ in _processes())
        )


def _processes():
    for stat in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError, ValueError):
            state, parent = stat.read_text().rpartition(")")[2].split()[:2]
            yield int(stat.parent.name), state, int(parent)


class Installation:
    def __init__(self, parts, env, users):
        self.parts, self.env, self.users = parts, env, users
        self.urls = [f"http://127.0.0.1:{parts[name].port}" for name in WEBS]
        self.crashes, self.closing = [], threading.Event()
        self._database_back_at = 0

    def sql(self, statement):
        return self.parts["postgres"].process.sql(statement, "house")

    def strike(self, wave):
        """Returns once the last fault has ended: every part has been resumed or launched again."""
        began = time.time()

        def strike_part(name):
            for fault in wave:
                if fault.part == name:
                    time.sleep(max(began + fault.at - time.time(), 0))
                    self.parts[name].inject(fault)
                    if name == "postgres":
                        self._database_back_at = time.time()

        with ThreadPoolExecutor(len(PARTS)) as threads:
            list(threads.map(strike_part, PARTS))

    def supervise(self):
        """Like `restart: unless-stopped`. A server exits if it starts with no database."""
        while not self.closing.wait(0.1):
            for name, part in self.parts.items():
                if part.busy.acquire(blocking=False):
                    try:
                        self._restart_if_ended(name, part)
                    finally:
                        part.busy.release()

    def _restart_if_ended(self, name, part):
        part.watch()
        if (status := part.process.popen.poll()) is not None:
            database = self.parts["postgres"]
            if not database.busy.locked() and self._database_back_at < part.launched_at:
                self.crashes.append(f"{name} exited by itself with status {status}")
            part.launch()

    def webs_listen(self):
        return all(self.parts[name].listening for name in WEBS)

    def outages(self):
        """Return the periods in which PostgreSQL was down, or both web processes were."""
        first, second = (_merged(self.parts[name].down) for name in WEBS)
        both = [(max(a, c), min(b, d)) for a, b in first for c, d in second if a < d and c < b]
        return _merged(both + self.parts["postgres"].down)


def _merged(spans):
    merged = []
    for began, ended in sorted(spans):
        if merged and began <= merged[-1][1]:
            merged[-1] = merged[-1][0], max(ended, merged[-1][1])
        else:
            merged.append((began, ended))
    return merged


@contextmanager
def running(folder, entry=None):
    """`entry` names a module to run in place of manage.py."""
    casino = [sys.executable, "-m", entry] if entry else servers.MANAGE
    with ExitStack() as stack:
        postgres = stack.enter_context(servers.Postgres(durable=True))
        redis = stack.enter_context(servers.Redis(folder))
        parts = {"postgres": PostgresPart(postgres), "redis": Part(redis)}
        stack.callback(parts["postgres"].kill)  # Even if it is frozen.
        env = servers.production(folder, postgres.create("house"), redis.url)
        env["SSL_CERT_FILE"] = str(folder / "wallet.pem")
        env["CASINO_WALLET_NETWORKS"] = "127.0.0.1"
        options = {"env": env, "cwd": servers.ROOT}
        make_people = [sys.executable, "-m", "tests.chaos.people"]
        users = json.loads(
            subprocess.run(make_people, stdout=subprocess.PIPE, check=True, **options).stdout
        )
        for name in sorted(set(PARTS) - set(parts)):
            port = servers.free_port()
            words = ["serve", "--port", port] if name in WEBS else [name.rstrip("12")]
            process = servers.Process([*casino, *words], folder / f"{name}.log", **options)
            stack.enter_context(process)
            parts[name] = WebPart(process, port) if name in WEBS else Part(process)
        served = Installation(parts, env, users)
        supervisor = threading.Thread(target=served.supervise, daemon=True)
        supervisor.start()
        stack.callback(supervisor.join)
        stack.callback(served.closing.set)
        servers.wait_for(served.webs_listen, "the web processes", 90)
        yield served

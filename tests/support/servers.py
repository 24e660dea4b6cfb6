"""Throwaway servers on loopback: PostgreSQL, Redis, and the house's own processes."""

import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import httpx
import psycopg
import redis

ROOT = Path(__file__).resolve().parents[2]
MANAGE = [sys.executable, str(ROOT / "manage.py")]


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def wait_for(condition, what="it", seconds=40, ignoring=()):
    """The condition's first true value. The limit only ends a hang; it measures nothing."""
    deadline, pause = time.monotonic() + seconds, 0.02
    while time.monotonic() < deadline:
        with suppress(*ignoring):
            if value := condition():
                return value
        time.sleep(pause)
        pause = min(pause * 1.2, 0.2)  # Polling through a long wait would slow the other tests.
    raise TimeoutError(f"gave up waiting for {what}")


def postgres_programs():
    """The folder that holds initdb, if PostgreSQL is installed."""
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    initdb = debian[-1] if debian else shutil.which("initdb")
    return initdb and Path(initdb).resolve().parent


class Process:
    """A program in a process group of its own, with its output in `log`."""

    def __init__(self, command, log, **options):
        self.command, self.log, self.options = [str(word) for word in command], Path(log), options
        self.popen = None

    def start(self):
        with self.log.open("ab") as output:
            self.popen = subprocess.Popen(
                self.command,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=subprocess.STDOUT,
                start_new_session=True,
                **self.options,
            )
        return self

    def send(self, number):
        if self.popen and self.popen.returncode is None:
            with suppress(ProcessLookupError):
                os.killpg(self.popen.pid, number)

    def stop(self, number=signal.SIGKILL):
        """Returns the exit status."""
        self.send(number)
        try:
            return self.popen and self.popen.wait(30)
        except subprocess.TimeoutExpired:
            self.stop()
            raise

    def output(self):
        return self.log.read_text()

    def __enter__(self):
        try:
            return self.start()
        except BaseException:
            self.__exit__()
            raise

    def __exit__(self, *_):
        self.stop()


class Postgres(Process):
    """With `durable`, commits reach the disk as they do in production."""

    def __init__(self, durable=False, settings=()):
        programs, self.port = postgres_programs(), free_port()
        self.folder = Path(tempfile.mkdtemp(prefix="feltbook-postgres-"))
        options = {"cwd": self.folder}
        if os.geteuid() == 0:  # PostgreSQL refuses to run as root.
            shutil.chown(self.folder, "nobody")
            options["user"] = "nobody"
        data = self.folder / "data"
        initdb = [
            programs / "initdb",
            data,
            "-U",
            "house",
            "-A",
            "trust",
            "-E",
            "UTF8",
            "--no-sync",
        ]
        subprocess.run([*initdb, "--locale=C", "-N"], check=True, capture_output=True, **options)
        settings = ["listen_addresses=127.0.0.1", "unix_socket_directories=", *settings]
        settings += [] if durable else ["fsync=off"]
        command = [
            programs / "postgres",
            "-D",
            data,
            "-p",
            self.port,
            *(f"--{s}" for s in settings),
        ]
        super().__init__(command, self.folder / "log", **options)

    def start(self):
        super().start()
        wait_for(lambda: self.sql("SELECT 1"), "PostgreSQL", ignoring=[psycopg.OperationalError])
        return self

    def url(self, name):
        return f"postgres://house@127.0.0.1:{self.port}/{name}"

    def sql(self, statement, database="postgres"):
        with psycopg.connect(self.url(database), autocommit=True) as connection:
            cursor = connection.execute(statement)
            return cursor.fetchall() if cursor.description else None

    def create(self, name, template="template0"):
        self.sql(f"CREATE DATABASE {name} TEMPLATE {template} STRATEGY FILE_COPY")
        return self.url(name)

    def dump(self, name, path):
        command = postgres_programs() / "pg_dump", "-Fc", "--file", path, self.url(name)
        subprocess.run(command, check=True)

    def restore(self, name, path):
        """Creates a database from a dump, and returns its URL."""
        url = self.create(name)
        subprocess.run([postgres_programs() / "pg_restore", "--dbname", url, path], check=True)
        return url

    def __exit__(self, *_):
        self.stop(signal.SIGQUIT)
        shutil.rmtree(self.folder, ignore_errors=True)


class Redis(Process):
    """Keeps nothing on disk, so it comes back empty."""

    def __init__(self, folder):
        port = free_port()
        self.url = f"redis://127.0.0.1:{port}/0"
        command = ["redis-server", "--bind", "127.0.0.1", "--port", port, "--save", ""]
        super().__init__(command, Path(folder) / "redis.log", cwd=folder)

    def start(self):
        super().start()
        with redis.Redis.from_url(self.url) as client:
            wait_for(client.ping, "Redis", ignoring=[redis.RedisError])
        return self


def environment(data_dir, **settings):
    """For a process of the house, with nothing inherited from another house."""
    ours = ("CASINO_", "DJANGO_", "DATABASE_URL", "REDIS_URL", "PORT")
    ours += ("PYTHONDONTWRITEBYTECODE",)  # Every process would compile the project again.
    inherited = {name: value for name, value in os.environ.items() if not name.startswith(ours)}
    return inherited | {"CASINO_DATA_DIR": str(data_dir)} | {k: str(v) for k, v in settings.items()}


def casino(*words, env, **options):
    """Run a command of the house to its end."""
    command = [*MANAGE, *map(str, words)]
    return subprocess.run(command, env=env, capture_output=True, text=True, check=False, **options)


class Web(Process):
    """`casino serve`, or another command that takes --port."""

    def __init__(self, env, log, command=(*MANAGE, "serve"), **options):
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        super().__init__([*command, "--port", self.port], log, env=env, **options)

    def start(self):
        super().start()
        wait_for(self._answers, "the web server", 90, ignoring=[httpx.TransportError])
        return self

    def _answers(self):
        assert self.popen.poll() is None, self.output()
        # There is no TLS here, and loading the certificate authorities would slow every poll.
        return httpx.get(f"{self.url}/healthz?only=database", trust_env=False, verify=False)


def production(data_dir, database_url, redis_url, **more):
    """The environment of a production process that stands behind a proxy on loopback."""
    settings = {
        "CASINO_ENV": "production",
        "CASINO_SECRET_KEY": "a throwaway key for one test run, 0123456789 ABCDEFGHIJ",
        "CASINO_SIGNING_KEY": "5e" * 32,
        "CASINO_HOSTS": "127.0.0.1",
        "CASINO_TRUSTED_PROXIES": "127.0.0.1",
        "DATABASE_URL": database_url,
        "REDIS_URL": redis_url,
    }
    return environment(data_dir, **settings | more)

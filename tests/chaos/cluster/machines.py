"""Runs the files in deploy/cluster/ on each machine. Only addresses and folders are changed."""

import json
import os
import pwd
import re
import runpy
import secrets
import shutil
import signal
import ssl
import subprocess
import sys
import threading
import time
from contextlib import ExitStack, suppress
from functools import cache
from pathlib import Path

import httpx
import psycopg
import redis

from ...support import neighbours, servers
from ..guests import certificate
from .network import ADDRESS, DATABASES, MACHINES, WEBS, WORKERS, on, signal_all

FAKETIME = next(Path("/usr/lib").glob("*/faketime/libfaketimeMT.so.1"), None)
APPS, PORT = (*WEBS, *WORKERS), 8001
_SCRIPT = runpy.run_path(neighbours.CLUSTER / "configure.py")
_FOLDERS = (
    r"/var/lib/(postgresql|redis)|/var/lib(?=/etcd)|/etc/(pgbouncer|feltbook)"
    r"|/var/(cache|log)/nginx|/run(?=/nginx)|/var/run/postgresql"
)
# Every program that needs no root runs as this user, whom PostgreSQL's peer rule knows.
_USER = "postgres"


class Part(servers.Process):
    """A process that is started again when it ends, unless a fault has locked `busy`."""

    def __init__(self, *args, **options):
        super().__init__(*args, **options)
        self.busy = threading.Lock()

    def start(self):
        self.started_at = time.time()
        return super().start()


class Cluster:
    def __init__(self, folder, asynchronous):
        self.folder, self.parts, self.crashes = folder, {}, []
        # The database machines that the run's own queries should not wait for.
        self.lost, self._primary = set(), DATABASES[0]
        self.urls = [f"https://{ADDRESS[name]}" for name in WEBS]
        self.asynchronous = asynchronous
        # pgBackRest reads only a certificate's DNS names.
        certificate(folder, "store", f"{ADDRESS['store']},DNS:{ADDRESS['store']}")
        tls = folder / "store.pem", folder / "store.key"
        self.store = neighbours.Store(folder / "store", ADDRESS["store"], on("store"), tls)
        example = _SCRIPT["read"](neighbours.CLUSTER / "example.env")
        self.given = {name: value or secrets.token_hex(32) for name, value in example.items()}
        self.given |= self.store.settings | {
            "DATABASE_MACHINES": " ".join(map(ADDRESS.get, DATABASES)),
            "APP_MACHINES": " ".join(map(ADDRESS.get, WEBS)),
            "WORKER_MACHINES": " ".join(map(ADDRESS.get, WORKERS)),
            "WEB_PORTS": str(PORT),
            "CASINO_HOSTS": " ".join(map(ADDRESS.get, WEBS)),
            "CASINO_WALLET_NETWORKS": ADDRESS["wallet"],
            "BACKUP_URL": f"{self.store.endpoint}/backups/cluster",
            "BACKUP_KEY_ID": self.store.KEY_ID,
            "BACKUP_SECRET": self.store.SECRET,
            "STORE_CA_FILE": self.store.certificate,
        }
        certificate(folder, "site", *map(ADDRESS.get, WEBS))
        os.environ["SSL_CERT_FILE"] = str(folder / "site.pem")
        for name in (*DATABASES, *APPS, "prometheus"):
            self._configure(name)
        self.certs = folder / "prometheus/certs"
        trust = self.tls("prometheus", "prometheus")
        self.http = httpx.Client(trust_env=False, timeout=2, verify=trust)
        # For commands that the run gives itself, with no pooler beside it.
        hosts = ",".join(map(ADDRESS.get, DATABASES))
        self.env = servers.environment("", **self._settings(WEBS[0]))
        self.env["DATABASE_URL"] = self.env["DATABASE_URL"].replace("127.0.0.1:6432", hosts)
        self.env["DATABASE_URL"] += f"?sslmode=verify-full&sslrootcert={self.certs}/database-ca.crt"
        self.env["CASINO_DATA_DIR"] = str(folder / "data")

    def _configure(self, name, restore=""):
        home, authorities = self.folder / name, self.folder / "authorities"
        _SCRIPT["configure"](self.given, ADDRESS.get(name, name), home, authorities, restore)
        for path in filter(Path.is_file, home.iterdir()):
            text = re.sub(_FOLDERS, str(home), path.read_text())
            text = text.replace("/usr/lib/postgresql/15/bin", str(servers.postgres_programs()))
            text = text.replace("user www-data;", f"user {_USER};")
            if self.asynchronous:
                text = re.sub(r"(synchronous_mode\w*): true", r"\1: false", text)
            path.write_text(text)
            shutil.chown(path, _USER)
        shutil.chown(home, _USER)
        # As install.sh leaves them.
        for path in (home / "certs").iterdir():
            shutil.chown(path, "root", _USER)
            path.chmod(0o640)
        if name in DATABASES:
            (home / "conf.d").mkdir()
            (home / "repository.conf").rename(home / "conf.d/repository.conf")

    def tls(self, machine, kind):
        """Return a client's context with one of that machine's certificates."""
        certs = self.folder / machine / "certs"
        context = ssl.create_default_context(cafile=certs / "cluster-ca.crt")
        context.load_cert_chain(certs / f"{kind}.crt", certs / f"{kind}.key")
        return context

    def _settings(self, name, file="feltbook.env"):
        return _SCRIPT["read"](self.folder / name / file)

    def _run(self, machine, name, command, as_root=False, env=None):
        home, user = self.folder / machine, None if as_root else pwd.getpwnam(_USER)
        words = command.split() if isinstance(command, str) else command
        env = env or {
            "PATH": f"{os.environ['PATH']}:/usr/sbin",
            "PGHOST": str(home),
            "PGBACKREST_CONFIG_PATH": str(home),
            "PGBACKREST_LOCK_PATH": str(home / "locks"),
        }
        part = Part([*on(machine, user), *words], home / f"{name}.log", cwd=home, env=env)
        self.parts[machine, name] = part.start()

    def _run_feltbook(self, machine, name, words):
        settings = self._settings(machine) | self._settings(machine, "feltbook-services.env")
        env = servers.environment("", **settings) | {
            "CASINO_DATA_DIR": str(self.disk(machine)),
            "SSL_CERT_FILE": str(self.folder / "wallet.pem"),
            "PYTHONPATH": os.pathsep.join(sys.path),
            "LD_PRELOAD": str(FAKETIME),
            "FAKETIME_TIMESTAMP_FILE": str(self.folder / machine / "clock"),
            "FAKETIME_CACHE_DURATION": "1",
            "FAKETIME_DONT_FAKE_MONOTONIC": "1",
            "FAKETIME_FORCE_MONOTONIC_FIX": "0",
        }
        casino = [sys.executable, "-m", "tests.chaos.cluster.under_faketime"]
        self._run(machine, name, [*casino, *words.split()], as_root=True, env=env)

    def _start_databases(self):
        for name in DATABASES:
            self._run(name, "etcd", [shutil.which("etcd")], env=self._settings(name, "etcd.env"))
            self._run(name, "redis", "redis-server redis.conf")
            self._run(name, "sentinel", "redis-server sentinel.conf --sentinel")
            self._run(name, "patroni", "patroni patroni.yml")
            self._run(name, "backups", "sh feltbook-backups")
            self._run(name, "haproxy", "haproxy -db -f haproxy.cfg", as_root=True)

    def rebuild_databases(self):
        """Nothing of the database machines is kept. The new ones start from the backups."""
        with ExitStack() as stack:
            for (machine, _), part in self.parts.items():
                if machine in DATABASES:
                    stack.enter_context(part.busy)
            for name in DATABASES:
                signal_all(name, signal.SIGSTOP)
            for name in DATABASES:
                signal_all(name, signal.SIGKILL)
            for key in [key for key in self.parts if key[0] in DATABASES]:
                self.parts.pop(key).stop()
            for name in DATABASES:
                (self.folder / name).rename(self.folder / f"{name}-destroyed")
                self._configure(name, restore="latest")
            self._start_databases()
        servers.wait_for(self.is_redundant, "the restored database machines", 300)

    def start(self):
        self.store.start().bucket("backups").create()
        self._start_databases()
        for name in APPS:
            self._run(name, "haproxy", "haproxy -db -f haproxy.cfg", as_root=True)
            self._run(name, "pgbouncer", "pgbouncer pgbouncer.ini")
        threading.Thread(target=self._supervise, daemon=True).start()
        self.parts["store", "store"] = self.store
        self.store.busy = threading.Lock()
        servers.wait_for(self.is_redundant, "the database machines", 180)
        for statement in (self.folder / WEBS[0] / "create.sql").read_text().splitlines():
            self.sql(statement, "postgres")
        people = [sys.executable, "-m", "tests.chaos.people"]
        self.users = json.loads(subprocess.check_output(people, env=self.env, cwd=servers.ROOT))
        for name in APPS:
            self.disk(name).mkdir()
            subprocess.run(
                ["mount", "-t", "tmpfs", "-o", "size=64m", name, self.disk(name)], check=True
            )
            self.set_clock(name, 0)
        for name in WORKERS:
            self._run_feltbook(name, "worker", "worker")
            self._run_feltbook(name, "beat", "beat")
        for name in WEBS:
            self._run_feltbook(name, "web", f"serve --port {PORT}")
            (tls := self.folder / name / "tls").mkdir()
            (tls / "fullchain.pem").symlink_to(self.folder / "site.pem")
            (tls / "privkey.pem").symlink_to(self.folder / "site.key")
            nginx = ["nginx", "-e", "stderr", "-c", tls.parent / "nginx.conf", "-g", "daemon off;"]
            self._run(name, "nginx", nginx, as_root=True)
        servers.wait_for(self.is_healthy, "Feltbook", 180)

    def _supervise(self):
        while not time.sleep(1):
            for (machine, name), part in list(self.parts.items()):
                if part is not self.store and part.busy.acquire(blocking=False):
                    ours = self.parts.get((machine, name)) is part
                    if ours and (status := part.popen.poll()) is not None:
                        # A server exits if it starts while the database is away.
                        if time.time() - part.started_at > 45:
                            self.crashes.append(f"{name} on {machine} exited with status {status}")
                        part.start()
                    part.busy.release()

    def discard(self):
        """Delete the run's files. Its processes end with this one, and are frozen until then."""
        for machine in MACHINES:
            signal_all(machine, signal.SIGSTOP)
        subprocess.run(["umount", "--lazy", *map(self.disk, APPS)], check=True)
        shutil.rmtree(self.folder)

    def disk(self, machine):
        return self.folder / machine / "disk"

    def set_clock(self, machine, seconds_ahead):
        (draft := self.folder / machine / "clock.new").write_text(f"{seconds_ahead:+}\n")
        draft.replace(draft.with_suffix(""))

    def ask_web(self, machine, path):
        token = {"Authorization": f"Bearer {self.given['CASINO_METRICS_TOKEN']}"}
        headers = token | {"X-Forwarded-Proto": "https"}
        return self.http.get(f"https://{ADDRESS[machine]}:{PORT}/{path}", headers=headers)

    def is_healthy(self):
        with suppress(httpx.TransportError, ssl.SSLError):
            return all(self.ask_web(name, "healthz").is_success for name in WEBS)

    def connect(self, machine, database="postgres", sslmode="verify-full"):
        return psycopg.connect(
            f"host={ADDRESS[machine]} dbname={database} user=postgres connect_timeout=2",
            password=self.given["POSTGRES_ADMIN_PASSWORD"],
            sslmode=sslmode,
            sslrootcert=self.certs / "database-ca.crt",
            target_session_attrs="read-write",
            autocommit=True,
        )

    def sql(self, statement, database="feltbook"):
        """Run a statement on the primary."""
        for name in sorted(set(DATABASES) - self.lost, key=lambda name: name != self._primary):
            with suppress(psycopg.OperationalError), self.connect(name, database) as connection:
                self._primary, cursor = name, connection.execute(statement)
                return cursor.fetchall() if cursor.description else None
        raise psycopg.OperationalError("no machine is primary")

    def replicas(self):
        """Return the state of each streaming replica, such as `sync`."""
        found = "SELECT application_name, sync_state FROM pg_stat_replication"
        return dict(self.sql(f"{found} WHERE state = 'streaming'", "postgres"))

    def primary(self):
        self.replicas()
        return self._primary

    @cache  # noqa: B019  (There is one cluster, and a TLS connection is slow to make.)
    def redis(self, machine, port=6379):
        password = self.given["REDIS_PASSWORD"]
        patience = {"socket_timeout": 1, "socket_connect_timeout": 1, "retry": None}
        tls = {
            "ssl_ca_certs": self.certs / "database-ca.crt",
            "ssl_certfile": self.certs / "prometheus.crt",
            "ssl_keyfile": self.certs / "prometheus.key",
        }
        return redis.Redis(ADDRESS[machine], port, password=password, ssl=True, **patience | tls)

    def redis_master(self):
        """Return the master that all remaining Sentinels name, or None while they differ."""
        named = {
            self.redis(name, 26379).sentinel_master("feltbook")["ip"]
            for name in set(DATABASES) - self.lost
        }
        return next((name for name in DATABASES if named == {ADDRESS[name]}), None)

    def is_redundant(self):
        """Return whether the cluster can survive the loss of any one machine."""
        with suppress(psycopg.OperationalError, redis.RedisError, httpx.TransportError):
            replicas, master = self.replicas(), self.redis_master()
            known = self.http.get(f"https://{ADDRESS[self._primary]}:8008/cluster").json()
            roles = {member["name"]: member["role"] for member in known["members"]}
            strict = self.sql("SHOW synchronous_standby_names", "postgres") != [("",)]
            sentinels = [self.redis(name, 26379).sentinel_master("feltbook") for name in DATABASES]
            return (
                len(replicas) == 2
                and (not strict or all(roles.get(name) == "sync_standby" for name in replicas))
                and master
                and self.redis(master).info("replication")["connected_slaves"] == 2
                and all(s["num-slaves"] == s["num-other-sentinels"] == 2 for s in sentinels)
            )

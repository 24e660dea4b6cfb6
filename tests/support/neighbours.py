"""What stands beside the house in a cluster, on loopback: PgBouncer, Sentinel and an S3 store."""

import json
import os
import re
import shutil
import socket
import tempfile
from pathlib import Path

import psycopg
import redis

from . import servers

CLUSTER = servers.ROOT / "deploy/cluster"


def program(name):
    return shutil.which(name) or shutil.which(name, path="/usr/sbin")


def unprivileged(folder):
    """For a program that refuses to run as root."""
    if os.geteuid():
        return {"cwd": folder}
    for path in (folder, *folder.iterdir()):
        shutil.chown(path, "nobody")
    return {"cwd": folder, "user": "nobody"}


class PgBouncer(servers.Process):
    """As in deploy/, less the settings named in `without`, in front of a test's database."""

    def __init__(self, database_url, without=()):
        self.folder, port = Path(tempfile.mkdtemp(prefix="feltbook-pool-")), servers.free_port()
        there = psycopg.conninfo.conninfo_to_dict(database_url)
        # As the cluster's services have it, and as its commands and tools do.
        self.url, self.tools_url = (
            re.search(r'DATABASE_URL="?([^"\n]+)', (CLUSTER / "app" / name).read_text())[1]
            .replace("feltbook:${POSTGRES_PASSWORD}", "house:secret")
            .replace("6432", str(port))
            for name in ("feltbook-services.env", "feltbook.env")
        )
        self.libpq_url = self.url.partition("?")[0]
        text = (CLUSTER / "app/pgbouncer.ini").read_text()
        for theirs, ours in {
            "port=5433 dbname=feltbook": f"port={there['port']} dbname={there['dbname']}",
            "6432": str(port),
            "/etc/pgbouncer": str(self.folder),
        }.items():
            text = text.replace(theirs, ours)
        for name in (*without, "server_tls_sslmode", "server_tls_ca_file"):
            text = re.sub(rf"{name} ?=.*", "", text)
        # So that one transaction after another does not find the same connection.
        (self.folder / "pgbouncer.ini").write_text(f"{text}server_round_robin = 1\n")
        (self.folder / "userlist.txt").write_text('"house" "secret"\n')
        command = [program("pgbouncer"), "pgbouncer.ini"]
        super().__init__(command, self.folder / "log", **unprivileged(self.folder))

    def start(self):
        super().start()
        away = [psycopg.OperationalError]
        servers.wait_for(
            lambda: psycopg.connect(self.libpq_url), "PgBouncer", ignoring=away
        ).close()
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self.folder)


class Sentinel(servers.Process):
    def __init__(self, folder, master_port, password):
        self.port, self.password = servers.free_port(), password
        (folder / "sentinel.conf").write_text(
            f"bind 127.0.0.1\nport {self.port}\nrequirepass {password}\n"
            f"sentinel monitor house 127.0.0.1 {master_port} 1\n"
            "sentinel down-after-milliseconds house 1000\n"
        )
        command = ["redis-server", folder / "sentinel.conf", "--sentinel"]
        super().__init__(command, folder / "sentinel.log", cwd=folder)

    def replicas(self):
        with redis.Redis("127.0.0.1", self.port, password=self.password) as client:
            return client.sentinel_slaves("house")


class Store(servers.Process):
    """SeaweedFS. `before` is a command to run it under. `tls` is a certificate and its key."""

    KEY_ID, SECRET = "feltbook", "a-throwaway-secret"

    def __init__(self, folder, host="127.0.0.1", before=(), tls=()):
        folder.mkdir()
        keys = [{"accessKey": self.KEY_ID, "secretKey": self.SECRET}]
        allowed = {"name": "house", "credentials": keys, "actions": ["Admin", "Read", "Write"]}
        (folder / "s3.json").write_text(json.dumps({"identities": [allowed]}))
        ports = {
            f"{part}.port{kind}": servers.free_port()
            for part in ("master", "volume", "filer", "s3")
            for kind in ("", ".grpc")
        }
        self.address = host, ports["s3.port"]
        self.endpoint = "{}://{}:{}".format("https" if tls else "http", *self.address)
        self.certificate = str(tls[0]) if tls else None
        self.settings = {
            "CASINO_EXPORTS_URL": f"{self.endpoint}/house/exports",
            "CASINO_EXPORTS_KEY_ID": self.KEY_ID,
            "CASINO_EXPORTS_SECRET": self.SECRET,
        }
        command = f"weed server -dir=. -ip={host} -ip.bind={host} -s3 -s3.config=s3.json"
        command += " -s3.port.iceberg=0 -master.telemetry=false -master.volumeSizeLimitMB=64"
        command += " -volume.max=50 -volume.minFreeSpace=0"
        command += " -s3.cert.file={} -s3.key.file={}".format(*tls) if tls else ""
        words = [*before, *command.split(), *(f"-{name}={port}" for name, port in ports.items())]
        super().__init__(words, folder / "log", cwd=folder)

    def start(self):
        super().start()
        listens = lambda: socket.create_connection(self.address, 1)  # noqa: E731
        servers.wait_for(listens, "SeaweedFS", 90, ignoring=[OSError]).close()
        self.bucket().create()
        return self

    def bucket(self, name="house"):
        import boto3

        session = boto3.Session(self.KEY_ID, self.SECRET, region_name="us-east-1")
        store = session.resource("s3", endpoint_url=self.endpoint, verify=self.certificate)
        return store.Bucket(name)

    def names(self):
        return [each.key for each in self.bucket().objects.all()]

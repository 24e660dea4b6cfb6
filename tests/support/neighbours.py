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
        self.url = f"postgres://house:secret@127.0.0.1:{port}/feltbook"
        text = (CLUSTER / "app/pgbouncer.ini").read_text()
        for theirs, ours in {
            "port=5433": f"port={there['port']} dbname={there['dbname']}",
            "6432": str(port),
            "/etc/pgbouncer": str(self.folder),
        }.items():
            text = text.replace(theirs, ours)
        for name in without:
            text = re.sub(rf"{name} ?=.*", "", text)
        # So that one transaction after another does not find the same connection.
        (self.folder / "pgbouncer.ini").write_text(f"{text}server_round_robin = 1\n")
        (self.folder / "userlist.txt").write_text('"house" "secret"\n')
        command = [program("pgbouncer"), "pgbouncer.ini"]
        super().__init__(command, self.folder / "log", **unprivileged(self.folder))

    def start(self):
        super().start()
        away = [psycopg.OperationalError]
        servers.wait_for(lambda: psycopg.connect(self.url), "PgBouncer", ignoring=away).close()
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
    """SeaweedFS. `before` is a command to run it under."""

    KEY_ID, SECRET = "feltbook", "a-throwaway-secret"

    def __init__(self, folder, host="127.0.0.1", before=()):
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
        self.endpoint = "http://{}:{}".format(*self.address)
        self.settings = {
            "CASINO_EXPORTS_URL": f"{self.endpoint}/house/exports",
            "CASINO_EXPORTS_KEY_ID": self.KEY_ID,
            "CASINO_EXPORTS_SECRET": self.SECRET,
        }
        command = f"weed server -dir=. -ip={host} -ip.bind={host} -s3 -s3.config=s3.json"
        command += " -s3.port.iceberg=0 -master.telemetry=false -master.volumeSizeLimitMB=64"
        command += " -volume.max=50 -volume.minFreeSpace=0"
        words = [*before, *command.split(), *(f"-{name}={port}" for name, port in ports.items())]
        super().__init__(words, folder / "log", cwd=folder)

    def start(self):
        super().start()
        listens = lambda: socket.create_connection(self.address, 1)  # noqa: E731
        servers.wait_for(listens, "SeaweedFS", 90, ignoring=[OSError]).close()
        self.bucket().create()
        return self

    def bucket(self):
        import boto3

        session = boto3.Session(self.KEY_ID, self.SECRET, region_name="us-east-1")
        return session.resource("s3", endpoint_url=self.endpoint).Bucket("house")

    def names(self):
        return [each.key for each in self.bucket().objects.all()]

"""Checks that each of the cluster's servers requires TLS, and the right kind of certificate."""

import socket
import ssl
from contextlib import suppress

import psycopg

from .machines import PORT
from .network import ADDRESS, DATABASES, WEBS

DATABASE, WEB = DATABASES[0], WEBS[0]
_PING = b"PING\r\n"


def _get(path):
    return f"GET {path} HTTP/1.0\r\n\r\n".encode()


# Each server's machine, port, a request, and the kinds of certificate that it should answer.
SERVERS = {
    "etcd": (DATABASE, 2379, _get("/v2/keys/"), {"database"}),
    # It also requires that the certificate name the caller's address, which is not this one.
    "etcd's peer port": (DATABASE, 2380, _get("/version"), set()),
    "etcd's metrics": (DATABASE, 2381, _get("/metrics"), {"app", "prometheus"}),
    "Patroni": (DATABASE, 8008, _get("/cluster"), {"database", "app", "prometheus"}),
    "Redis": (DATABASE, 6379, _PING, {"database", "app", "prometheus"}),
    "Sentinel": (DATABASE, 26379, _PING, {"database", "app", "prometheus"}),
    "the web process": (WEB, PORT, _get("/healthz"), {"app", "prometheus"}),
}


def breaches(cluster):
    clients = {
        "no TLS": None,
        "no certificate": ssl.create_default_context(cafile=cluster.certs / "cluster-ca.crt"),
        "database": cluster.tls(DATABASE, "database"),
        "app": cluster.tls(WEB, "app"),
        "prometheus": cluster.tls("prometheus", "prometheus"),
    }
    for name, (machine, port, request, wanted) in SERVERS.items():
        served = {kind for kind, tls in clients.items() if _answers(machine, port, request, tls)}
        if served != wanted:
            yield f"{name} answers clients with {sorted(served)}, and not {sorted(wanted)}"
    with suppress(psycopg.OperationalError), cluster.connect(cluster.primary(), sslmode="disable"):
        yield "PostgreSQL takes a connection without TLS"


def _answers(machine, port, request, tls):
    with suppress(OSError), socket.create_connection((ADDRESS[machine], port), 10) as plain:
        with tls.wrap_socket(plain, server_hostname=ADDRESS[machine]) if tls else plain as stream:
            stream.sendall(request)
            answer = stream.recv(1000)
        # Go's TLS servers answer a plain client with an HTTP error.
        return answer.startswith((b"HTTP/", b"-NOAUTH")) and b"HTTPS server" not in answer
    return False

"""A private network routed through this process's namespace, which can drop or delay packets.

Nothing here is seen from outside, and all of it ends with the run: see `isolate`.
"""

import fcntl
import os
import queue
import struct
import subprocess
import sys
import threading
import time
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

DATABASES, WEBS, WORKERS = ("db1", "db2", "db3"), ("web1", "web2"), ("worker1", "worker2")
MACHINES = (*DATABASES, *WEBS, *WORKERS, "store")
# The clients and the operator's wallet live on the router.
ADDRESS = {name: f"10.214.0.{n}" for n, name in enumerate(("clients", "wallet", *MACHINES), 1)}
DELAYS_MS = (20, 100, 300)
_TUNSETIFF, _BARE_IP_PACKETS = 0x400454CA, 0x1001
_INSIDE = "FELTBOOK_CHAOS_ISOLATED"


def isolate():
    """Start again with a network, mounts and process ids of our own. When the first process there
    ends, however it does, the kernel ends the rest. It is a shell, which reaps the orphans."""
    if not os.environ.get(_INSIDE):
        os.environ[_INSIDE] = "1"
        unshare = "unshare --net --mount --pid --fork --kill-child --mount-proc".split()
        os.execvp("unshare", [*unshare, "sh", "-c", '"$@"; exit $?', "sh", *sys.orig_argv])
    if os.getppid() != 1:
        sys.exit(f"Unset {_INSIDE}: this run changes the network that it is in.")


def _ip(*lines, inside=None):
    command = ["ip", *(["-n", inside] if inside else []), "-batch", "-"]
    subprocess.run(command, input="\n".join(lines), text=True, check=True)


class Network:
    def __init__(self):
        subprocess.run("mount -t tmpfs run /run".split(), check=True)
        for name, value in (
            ("ip_forward", 1),
            ("conf/all/rp_filter", 0),
            ("conf/default/rp_filter", 0),
        ):
            Path("/proc/sys/net/ipv4", name).write_text(str(value))
        router = ADDRESS["clients"]
        _ip(
            "link set lo up",
            *(f"address add {ADDRESS[n]}/32 dev lo" for n in ("clients", "wallet")),
        )
        # Last, so that the rules below apply to the wallet too.
        _ip("rule add pref 32000 lookup local", "rule del pref 0")
        for name in MACHINES:
            _ip(
                f"netns add {name}",
                f"link add name {name} type veth peer name eth0 netns {name}",
                f"link set dev {name} up",
                f"route add {ADDRESS[name]} dev {name} src {router}",
            )
            _ip(
                "link set lo up",
                f"address add {ADDRESS[name]}/32 dev eth0",
                "link set eth0 up",
                f"route add default via {router} dev eth0 onlink",
                inside=name,
            )
        for ms in DELAYS_MS:
            _delay_line(ms)
        self._numbers = count()

    def drop(self, one, *others):
        """Packets vanish both ways, and neither end is told."""
        pairs = [(ADDRESS[one], ADDRESS[other]) for other in others if other != one]
        both = [way for a, b in pairs for way in ((a, b), (b, a))]
        return self._rules(1, [f"from {a} to {b} blackhole" for a, b in both])

    def delay(self, one, other, ms):
        return self._rules(
            16_000, [f"from {ADDRESS[one]} to {ADDRESS[other]} iif {one} table {ms}"]
        )

    @contextmanager
    def _rules(self, first, rules):
        rules = [f"pref {first + next(self._numbers) % 15_000} {rule}" for rule in rules]
        _ip(*(f"rule add {rule}" for rule in rules))
        try:
            yield
        finally:
            _ip(*(f"rule del {rule}" for rule in rules))


def _delay_line(ms):
    """What is routed by table `ms` comes out again that much later. Not every kernel has netem."""
    device, delayed = os.open("/dev/net/tun", os.O_RDWR), queue.SimpleQueue()
    fcntl.ioctl(device, _TUNSETIFF, struct.pack("16sH22x", f"slow{ms}".encode(), _BARE_IP_PACKETS))
    _ip(f"link set slow{ms} up", f"route add default dev slow{ms} table {ms}")

    def take():
        while packet := os.read(device, 65536):
            delayed.put((time.monotonic() + ms / 1000, packet))

    def give():
        for due, packet in iter(delayed.get, None):
            time.sleep(max(due - time.monotonic(), 0))
            os.write(device, packet)

    for work in (take, give):
        threading.Thread(target=work, daemon=True).start()


def on(machine, user=None):
    """Return the prefix that runs a command on that machine."""
    as_user = [f"--setuid={user.pw_uid}", f"--setgid={user.pw_gid}"] if user else []
    return ["nsenter", f"--net=/run/netns/{machine}", *as_user]


def signal_all(machine, number, program=None):
    """Signal each of the run's processes on a machine, or only those of one program."""
    namespace = os.stat(f"/run/netns/{machine}").st_ino
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            there = (process / "ns/net").stat().st_ino == namespace
            if there and program in (None, (process / "comm").read_text().strip()):
                os.kill(int(process.name), number)

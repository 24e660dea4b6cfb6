"""Writes one machine's configuration files: python3 configure.py .env ADDRESS FOLDER"""

import re
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent


def read(path: Path) -> dict[str, str]:
    found = re.findall(r"^(\w+)=(.*)$", path.read_text(), re.MULTILINE)
    return {name: value.strip().strip('"') for name, value in found}


def configure(given: dict[str, str], address: str, folder: Path) -> None:
    needed = [name for name in read(HERE / "example.env") if name != "WORKER_MACHINES"]
    if empty := [name for name in needed if not given.get(name)]:
        sys.exit(f"Fill in {', '.join(empty)}.")
    for name, value in given.items():
        # They go into addresses, SQL and four kinds of file as they are.
        if name.endswith("_PASSWORD") and not re.fullmatch(r"[\w-]+", value, re.ASCII):
            sys.exit(f"{name} may hold only letters, digits, - and _.")
    databases, webs = given["DATABASE_MACHINES"].split(), given["APP_MACHINES"].split()
    apps = webs + given.get("WORKER_MACHINES", "").split()
    if len(databases) < 3:
        sys.exit("DATABASE_MACHINES must list three or more, so that two can outvote a lost one.")
    if address not in databases + apps:
        sys.exit(f"{address} is in none of the lists of machines.")
    values = given | _derived(given, address, databases)
    texts = {
        path.name: _filled(path.read_text(), values, databases)
        for kind, machines in (("database", databases), ("app", apps))
        if address in machines
        for path in (HERE / kind).iterdir()
    }
    if address in webs:
        ports = given["WEB_PORTS"].split()
        texts["nginx.conf"] = _nginx([f"{web}:{port}" for web in webs for port in ports])
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    for name, text in texts.items():
        (folder / name).write_text(text)


def _derived(given: dict[str, str], address: str, databases: list[str]) -> dict[str, str]:
    names = {each: f"db{number}" for number, each in enumerate(databases, 1)}
    others = [name for name in given if name.startswith("CASINO_") and name != "CASINO_HOSTS"]
    return {
        "ADDRESS": address,
        "NAME": names.get(address, ""),
        "ETCD_PEERS": ",".join(f"{name}=http://{each}:2380" for each, name in names.items()),
        "SENTINELS": ",".join(f"{each}:26379" for each in databases),
        "MAJORITY": str(len(databases) // 2 + 1),
        "FIRST_DATABASE": databases[0],
        "REPLICA_OF_THE_FIRST": "" if address == databases[0] else f"replicaof {databases[0]} 6379",
        "OTHER_SETTINGS": "\n".join(f'{name}="{given[name]}"' for name in others),
    }


def _nginx(servers: list[str]) -> str:
    """The one that Compose uses, as a service of the system and not a container."""
    text = _repeated((HERE.parent / "nginx.conf").read_text(), "web:8000", servers)
    text = text.replace("pid /var/cache/nginx/", "user www-data;\npid /run/")
    text = text.replace("error_log stderr", "error_log /var/log/nginx/error.log")
    return text.replace("/dev/stdout", "/var/log/nginx/access.log")


def _filled(text: str, values: dict[str, str], databases: list[str]) -> str:
    text = _repeated(text, "${EACH_DATABASE}", databases)
    return re.sub(r"\$\{(\w+)\}", lambda found: values[found[1]], text)


def _repeated(text: str, mark: str, values: list[str]) -> str:
    """A line with the mark is written once for each value."""
    return "".join(
        "".join(line.replace(mark, value) for value in values) if mark in line else line
        for line in text.splitlines(keepends=True)
    )


if __name__ == "__main__":
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    configure(read(Path(sys.argv[1])), sys.argv[2], Path(sys.argv[3]))

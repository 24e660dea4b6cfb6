"""Writes one machine's configuration files and certificates, and the script that installs them."""

import argparse
import re
import shutil
import subprocess
import sys
from ipaddress import IPv4Address
from pathlib import Path
from urllib.parse import urlsplit

HERE = Path(__file__).resolve().parent
OPTIONAL = ("WORKER_MACHINES", "STORE_CA_FILE")
# Each kind of machine has its own certificate authority, so that an app machine's key neither opens
# etcd nor passes for a database. A certificate names its machine's address and one more name:
# PgBouncer reaches PostgreSQL through HAProxy on loopback, and nginx verifies only DNS names.
SECOND_NAME = {"database": "IP:127.0.0.1", "app": "DNS:app.feltbook.internal"}
AUTHORITY_DAYS, CERTIFICATE_DAYS = 30 * 365, 10 * 365
# Files to which both kinds of machine contribute, after a common start.
JOINED = ("haproxy.cfg", "install.sh")


def read(path: Path) -> dict[str, str]:
    found = re.findall(r"^(\w+)=(.*)$", path.read_text(), re.MULTILINE)
    return {name: value.strip().strip('"') for name, value in found}


def configure(
    given: dict[str, str], address: str, folder: Path, authorities: Path, restore: str = ""
) -> None:
    """`address` may be "prometheus". `restore` is "latest" or a time, to start from the backups."""
    _check(given, restore)
    databases, webs = given["DATABASE_MACHINES"].split(), given["APP_MACHINES"].split()
    apps = webs + given.get("WORKER_MACHINES", "").split()
    ports = given["WEB_PORTS"].split()
    lists = {
        "EACH_DATABASE": databases,
        "EACH_WEB": [f"{web}:{port}" for web in webs for port in ports],
        "EACH_PORT": ports if address in webs else [],
    }
    values = given | _derived(given, address, databases) | _bootstrap(restore)
    kinds = [kind for kind, those in (("database", databases), ("app", apps)) if address in those]
    if address == "prometheus":
        templates = [HERE / "prometheus.yml"]
    elif kinds:
        templates = [path for kind in ("common", *kinds) for path in (HERE / kind).iterdir()]
    else:
        sys.exit(f"{address} is in none of the lists of machines.")
    texts: dict[str, str] = {}
    if "database" in kinds:
        for name in ("pgbackrest.conf", "feltbook-backups"):
            texts[name] = (HERE.parent / "backups" / name).read_text()
    for path in templates:
        before = texts[path.name] + "\n" if path.name in JOINED and path.name in texts else ""
        texts[path.name] = before + _filled(path.read_text(), values, lists)
    if address in webs:
        texts["nginx.conf"] = _nginx(lists["EACH_WEB"])
    folder.mkdir(parents=True, exist_ok=True)
    folder.chmod(0o700)
    for name, text in texts.items():
        (folder / name).write_text(text)
    _certify(address, kinds, folder / "certs", authorities)
    if given.get("STORE_CA_FILE"):
        shutil.copyfile(given["STORE_CA_FILE"], folder / "certs/store-ca.crt")


def _check(given: dict[str, str], restore: str) -> None:
    needed = [name for name in read(HERE / "example.env") if name not in OPTIONAL]
    if empty := [name for name in needed if not given.get(name)]:
        sys.exit(f"Fill in {', '.join(empty)}.")
    for name, value in given.items():
        # They go into addresses, SQL and four kinds of file as they are.
        secret = name.endswith(("_PASSWORD", "_PASSPHRASE"))
        if secret and not re.fullmatch(r"[\w-]+", value, re.ASCII):
            sys.exit(f"{name} may hold only letters, digits, - and _.")
        for word in value.split() if name.endswith("_MACHINES") else ():
            try:
                IPv4Address(word)
            except ValueError:
                sys.exit(f"{name} must list IPv4 addresses, and {word} is not one.")
    if len(given["DATABASE_MACHINES"].split()) < 3:
        sys.exit("DATABASE_MACHINES must list three or more, so that two can outvote a lost one.")
    for name in ("CASINO_EXPORTS_URL", "BACKUP_URL"):
        if not re.fullmatch(r"https://[\w.-]+(:\d+)?/[\w.-][\w./-]*", given[name]):
            sys.exit(f"{name} must look like https://host/bucket or https://host/bucket/folder.")
    if given.get("STORE_CA_FILE") and not Path(given["STORE_CA_FILE"]).is_file():
        sys.exit(f"STORE_CA_FILE names {given['STORE_CA_FILE']}, which is not a file.")
    if not re.fullmatch(r"|latest|\d{4}-\d\d-\d\d \d\d:\d\d:\d\d[+-]\d\d(:\d\d)?", restore):
        sys.exit('--restore takes "latest", or a time such as "2026-01-31 21:45:00+00".')
    if not shutil.which("openssl"):
        sys.exit("Install OpenSSL 3, which makes the certificates.")


def _derived(given: dict[str, str], address: str, databases: list[str]) -> dict[str, str]:
    names = {each: f"db{number}" for number, each in enumerate(databases, 1)}
    others = [name for name in given if name.startswith("CASINO_") and name != "CASINO_HOSTS"]
    store = urlsplit(given["BACKUP_URL"])
    bucket, _, path = store.path.strip("/").partition("/")
    store_ca = "/etc/feltbook/certs/store-ca.crt" if given.get("STORE_CA_FILE") else ""
    return {
        "ADDRESS": address,
        "NAME": names.get(address, ""),
        "ETCD_PEERS": ",".join(f"{name}=https://{each}:2380" for each, name in names.items()),
        "SENTINELS": ",".join(f"{each}:26379" for each in databases),
        "MAJORITY": str(len(databases) // 2 + 1),
        "FIRST_DATABASE": databases[0],
        "REPLICA_OF_THE_FIRST": "" if address == databases[0] else f"replicaof {databases[0]} 6379",
        "OTHER_SETTINGS": "\n".join(f'{name}="{given[name]}"' for name in others),
        "BACKUP_HOST": store.hostname or "",
        "BACKUP_PORT": str(store.port or 443),
        "BACKUP_BUCKET": bucket,
        "BACKUP_PATH": f"/{path}",
        "BACKUP_CA": store_ca and f"repo1-storage-ca-file={store_ca}",
        "EXPORTS_CA": store_ca and f"AWS_CA_BUNDLE={store_ca}",
    }


def _bootstrap(restore: str) -> dict[str, str]:
    until = f' --type=time --target="{restore}" --target-action=promote'
    return {
        "BOOTSTRAP_METHOD": "pgbackrest" if restore else "initdb",
        "RESTORE_TARGET": "" if restore in ("", "latest") else until,
    }


def _certify(address: str, kinds: list[str], folder: Path, authorities: Path) -> None:
    """Give the machine a new key and certificate for each of its kinds, and the authorities'."""
    folder.mkdir(exist_ok=True)
    authorities.mkdir(mode=0o700, parents=True, exist_ok=True)
    for kind in SECOND_NAME:
        if not (authorities / f"{kind}.crt").exists():
            signs = "basicConstraints=critical,CA:TRUE,pathlen:0", "keyUsage=critical,keyCertSign"
            _certificate(authorities / kind, f"Feltbook {kind} authority", AUTHORITY_DAYS, signs)
            print(f"Made a new certificate authority: {authorities / kind}.key")
        shutil.copyfile(authorities / f"{kind}.crt", folder / f"{kind}-ca.crt")
    both = "".join((folder / f"{kind}-ca.crt").read_text() for kind in SECOND_NAME)
    (folder / "cluster-ca.crt").write_text(both)
    leaf = "basicConstraints=critical,CA:FALSE", "keyUsage=critical,digitalSignature"
    for kind in kinds:
        names = f"subjectAltName=IP:{address},{SECOND_NAME[kind]}"
        uses = *leaf, "extendedKeyUsage=serverAuth,clientAuth", names
        _certificate(folder / kind, address, CERTIFICATE_DAYS, uses, authorities / kind)
        # HAProxy wants the two in one file.
        parts = [(folder / f"{kind}.{part}").read_text() for part in ("crt", "key")]
        (folder / f"{kind}.pem").write_text("".join(parts))
    if address == "prometheus":
        uses = *leaf, "extendedKeyUsage=clientAuth"
        _certificate(folder / address, address, CERTIFICATE_DAYS, uses, authorities / "app")


def _certificate(
    stem: Path, name: str, days: int, extensions: tuple[str, ...], issuer: Path | None = None
) -> None:
    """Write `stem`.key and `stem`.crt. With no issuer, the certificate signs itself."""
    command = "openssl req -config /dev/null -x509 -noenc -newkey ec".split()
    command += ["-pkeyopt", "ec_paramgen_curve:P-256", "-subj", f"/CN={name}", "-days", str(days)]
    command += ["-keyout", f"{stem}.key", "-out", f"{stem}.crt"]
    command += ["-CA", f"{issuer}.crt", "-CAkey", f"{issuer}.key"] if issuer else []
    command += [word for extension in extensions for word in ("-addext", extension)]
    made = subprocess.run(command, capture_output=True, text=True, check=False)
    if made.returncode:
        sys.exit(f"OpenSSL 3 is needed, and could not make {stem}.crt:\n{made.stderr}")


def _nginx(servers: list[str]) -> str:
    """The one that Compose uses, as a service of the system, with TLS to the web processes."""
    text = _repeated((HERE.parent / "nginx.conf").read_text(), "web:8000", servers)
    tls = """proxy_ssl_verify on;
        proxy_ssl_name app.feltbook.internal;
        proxy_ssl_protocols TLSv1.3;
        proxy_ssl_trusted_certificate /etc/feltbook/certs/app-ca.crt;
        proxy_ssl_certificate /etc/feltbook/certs/app.crt;
        proxy_ssl_certificate_key /etc/feltbook/certs/app.key;
        proxy_http_version"""
    text = text.replace("proxy_http_version", tls).replace("proxy_pass http:", "proxy_pass https:")
    text = text.replace("pid /var/cache/nginx/", "user www-data;\npid /run/")
    text = text.replace("error_log stderr", "error_log /var/log/nginx/error.log")
    return text.replace("/dev/stdout", "/var/log/nginx/access.log")


def _filled(text: str, values: dict[str, str], lists: dict[str, list[str]]) -> str:
    for name, each in lists.items():
        text = _repeated(text, f"${{{name}}}", each)
    return re.sub(r"\$\{(\w+)\}", lambda found: values[found[1]], text)


def _repeated(text: str, mark: str, values: list[str]) -> str:
    """Each run of lines with the mark is written once for each value."""
    return re.sub(
        rf"(?:^.*{re.escape(mark)}.*\n)+",
        lambda lines: "".join(lines[0].replace(mark, value) for value in values),
        text,
        flags=re.MULTILINE,
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("env", type=Path, help="the authorities are kept in a folder beside it")
    parser.add_argument("address", help='the machine\'s, or "prometheus"')
    parser.add_argument("folder", type=Path)
    parser.add_argument("--restore", default="", help='"latest", or a time with its offset')
    asked = parser.parse_args()
    if not asked.env.is_file():
        sys.exit(f"{asked.env} is not a file. Copy example.env and fill it in.")
    kept = asked.env.parent / "authorities"
    configure(read(asked.env), asked.address, asked.folder, kept, asked.restore)

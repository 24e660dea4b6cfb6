"""What configure.py writes. `make chaos-cluster` runs the programs from these files."""

import re
import runpy
import shutil
import subprocess

import pytest
import yaml

from ..conftest import need
from ..support.neighbours import CLUSTER

SCRIPT = runpy.run_path(CLUSTER / "configure.py")
EXAMPLE = SCRIPT["read"](CLUSTER / "example.env")
FILLED = {name: value or f"the-{name}" for name, value in EXAMPLE.items()}
FILLED |= dict.fromkeys(SCRIPT["OPTIONAL"], "")
DATABASE, APP = "10.214.0.12", "10.214.0.21"


@pytest.fixture
def configure(tmp_path):
    need("openssl", shutil.which("openssl"))

    def run(address, restore="", **changed):
        folder = tmp_path / address
        SCRIPT["configure"](FILLED | changed, address, folder, tmp_path / "authorities", restore)
        return folder

    return run


@pytest.mark.parametrize(
    ("address", "changed", "cause"),
    [
        (DATABASE, EXAMPLE, "Fill in POSTGRES_PASSWORD"),
        ("10.214.0.99", {}, "in none of"),
        (DATABASE, {"REDIS_PASSWORD": "a@b"}, "REDIS_PASSWORD may hold only"),
        (DATABASE, {"DATABASE_MACHINES": DATABASE}, "three or more"),
        (DATABASE, {"APP_MACHINES": "web1"}, "web1 is not one"),
        (APP, {"CASINO_EXPORTS_URL": "http://store/exports"}, "CASINO_EXPORTS_URL must .* https"),
        (APP, {"BACKUP_URL": "https://store/"}, "BACKUP_URL must"),
        (APP, {"STORE_CA_FILE": "absent.pem"}, "absent.pem, which is not a file"),
        (DATABASE, {"restore": "2026-01-31 21:45:00"}, "--restore takes"),
    ],
)
def test_a_mistake_is_named(configure, address, changed, cause):
    with pytest.raises(SystemExit, match=cause):
        configure(address, **changed)


def test_each_machine_gets_its_own_files_and_secrets(configure):
    patroni = yaml.safe_load((configure(DATABASE) / "patroni.yml").read_text())
    assert (patroni["name"], len(patroni["etcd"]["hosts"])) == ("db2", 3)
    assert patroni["bootstrap"]["method"] == "initdb"
    app = configure(APP)
    assert (app / "nginx.conf").read_text().count("server 10.214.0.22:8002 ") == 2
    assert re.findall(r"(?m)^listen (\w+)", (app / "haproxy.cfg").read_text()) == [
        "primary",
        "web8001",
        "web8002",
    ]
    everything = "".join(path.read_text() for path in app.rglob("*") if path.is_file())
    assert re.findall("the-(?:POSTGRES_ADMIN|BACKUP)|proxy_pass http:", everything) == []
    assert [path.name for path in app.rglob("*.key")] == ["app.key"]
    scraped = yaml.safe_load((configure("prometheus") / "prometheus.yml").read_text())
    assert [len(job["static_configs"][0]["targets"]) for job in scraped["scrape_configs"]] == [4, 3]


def test_a_restore_starts_the_cluster_from_the_backups(configure):
    text = (configure(DATABASE, restore="2026-01-31 21:45:00+00") / "patroni.yml").read_text()
    bootstrap = yaml.safe_load(text)["bootstrap"]
    assert '--target="2026-01-31 21:45:00+00"' in bootstrap[bootstrap["method"]]["command"]


def test_a_certificate_passes_only_for_its_own_machine_and_kind(configure):
    database, app = configure(DATABASE) / "certs", configure(APP) / "certs"

    def passes(certificate, authority, address):
        verify = ["openssl", "verify", "-x509_strict", "-CAfile", authority, "-verify_ip", address]
        return not subprocess.run(
            [*verify, certificate], capture_output=True, check=False
        ).returncode

    assert passes(database / "database.crt", app / "database-ca.crt", DATABASE)
    assert passes(app / "app.crt", database / "app-ca.crt", APP)
    assert not passes(database / "database.crt", app / "database-ca.crt", "10.214.0.11")
    assert not passes(app / "app.crt", database / "database-ca.crt", APP)


def test_a_machine_of_both_kinds_has_every_file_installed_and_every_program_restarted(configure):
    folder = configure(DATABASE, APP_MACHINES=DATABASE)
    script = (folder / "install.sh").read_text()
    subprocess.run(["sh", "-n", folder / "install.sh"], check=True)
    left = {p.name for p in folder.iterdir() if p.suffix != ".service" and p.name not in script}
    assert left == {"install.sh", "create.sql"}
    restarted = " ".join(re.findall(r"^ *drop_in (.*)", script, re.MULTILINE)).split()
    programs = "etcd haproxy nginx patroni pgbouncer redis-sentinel redis-server"
    assert sorted(restarted) == programs.split()
    assert {"listen primary", "listen etcd-metrics"} <= set(
        (folder / "haproxy.cfg").read_text().splitlines()
    )

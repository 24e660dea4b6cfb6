"""The alert rules and the dashboard, and the script that fills in a cluster's files."""

import json
import re
import runpy
import shutil
import subprocess

import pytest
import yaml

from ..conftest import need
from ..support.neighbours import CLUSTER
from ..support.servers import ROOT

MONITORING = ROOT / "deploy/monitoring"


def metrics_in(text):
    return {re.sub("_bucket$", "", name) for name in re.findall(r"feltbook_\w+", text)}


def test_the_dashboard_and_the_rules_cover_the_metrics_of_the_guide():
    guide = (ROOT / "docs/monitoring.md").read_text()
    listed = set(re.findall(r"^\| `(feltbook_\w+)`", guide, re.MULTILINE))
    rules = (MONITORING / "alerts.yml").read_text()
    assert metrics_in((MONITORING / "dashboard.json").read_text()) == listed
    assert metrics_in(rules) == listed - {"feltbook_sockets"}
    tested = re.findall(r"alertname: (\w+)", (MONITORING / "alerts.test.yml").read_text())
    assert set(tested) == set(re.findall(r"alert: (\w+)", rules))


@pytest.mark.slow
def test_promtool_passes_the_rules_and_reads_the_dashboards_queries(tmp_path):
    need("promtool", shutil.which("promtool"))
    panels = json.loads((MONITORING / "dashboard.json").read_text())["panels"]
    queries = [target["expr"] for panel in panels for target in panel["targets"]]
    rules = [
        {"record": f"query{number}", "expr": query.replace("$__rate_interval", "1m")}
        for number, query in enumerate(queries)
    ]
    (tmp_path / "panels.yml").write_text(yaml.dump({"groups": [{"name": "x", "rules": rules}]}))
    for words in (
        ["check", "rules", "alerts.yml", tmp_path / "panels.yml"],
        ["test", "rules", "alerts.test.yml"],
    ):
        subprocess.run(["promtool", *words], cwd=MONITORING, check=True)


def test_each_machine_gets_its_files_or_is_told_what_is_wrong(tmp_path):
    script = runpy.run_path(CLUSTER / "configure.py")
    configure, example = script["configure"], script["read"](CLUSTER / "example.env")
    filled = {name: value or "secret" for name, value in example.items()}
    filled["WORKER_MACHINES"] = ""
    for given, address, cause in (
        (example, "10.214.0.11", "Fill in POSTGRES_PASSWORD"),
        (filled, "10.214.0.99", "in none of"),
        (filled | {"REDIS_PASSWORD": "a@b"}, "10.214.0.11", "REDIS_PASSWORD may hold only"),
        (filled | {"DATABASE_MACHINES": "10.214.0.11"}, "10.214.0.11", "three or more"),
    ):
        with pytest.raises(SystemExit, match=cause):
            configure(given, address, tmp_path)
    configure(filled, "10.214.0.12", tmp_path / "database")
    patroni = yaml.safe_load((tmp_path / "database/patroni.yml").read_text())
    assert (patroni["name"], len(patroni["etcd"]["hosts"])) == ("db2", 3)
    configure(filled, "10.214.0.21", tmp_path / "app")
    assert (tmp_path / "app/nginx.conf").read_text().count("server 10.214.0.22:8002 ") == 2
    assert "ADMIN" not in (tmp_path / "app/feltbook.env").read_text()

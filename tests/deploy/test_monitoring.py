"""The alert rules and the dashboard."""

import json
import re
import shutil
import subprocess

import pytest
import yaml

from ..conftest import need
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

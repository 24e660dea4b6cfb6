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
# These need Sentinel or pgBackRest, so test_sentinel.py and test_archiving.py scrape them.
CONDITIONAL = {
    "feltbook_sentinel_up",
    "feltbook_archive_wait_seconds",
    "feltbook_backup_overdue_seconds",
    "feltbook_backup_failed",
}


def metrics_in(text):
    return {re.sub("_bucket$", "", name) for name in re.findall(r"feltbook_\w+", text)}


@pytest.fixture
def served(sqlite, client, settings):
    """The name of each metric that /metrics serves."""
    settings.CASINO_METRICS_TOKEN = "token"
    text = client.get("/metrics", headers={"Authorization": "Bearer token"}).text
    return set(re.findall(r"^# TYPE (\w+)", text, re.MULTILINE)) | CONDITIONAL


def test_the_dashboard_shows_the_metrics_that_are_served(served):
    assert metrics_in((MONITORING / "dashboard.json").read_text()) == served


def test_the_rules_watch_the_metrics_that_are_served(served):
    only_charted = {"feltbook_sockets", "feltbook_lock_fallbacks_total"}
    assert metrics_in((MONITORING / "alerts.yml").read_text()) == served - only_charted


def test_promtool_has_a_case_for_each_rule():
    tested = re.findall(r"alertname: (\w+)", (MONITORING / "alerts.test.yml").read_text())
    assert set(tested) == set(re.findall(r"alert: (\w+)", (MONITORING / "alerts.yml").read_text()))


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

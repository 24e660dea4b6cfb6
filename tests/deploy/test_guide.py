"""The operations guide leaves out no setting, alert or metric."""

import re

import pytest

from ..support.servers import ROOT

PATTERNS = {
    "setting": r'env\.\w+\(\s*"([A-Z_]+)"',
    "alert": r'oversight\.alert\(\s*"(\w+)"',
    "metric": r'"(feltbook_\w+)"',
}


@pytest.mark.parametrize("kind", PATTERNS)
def test_the_guide_names_each(kind):
    sources = [path for app in ("casino", "games", "ledger") for path in (ROOT / app).rglob("*.py")]
    names = {name for path in sources for name in re.findall(PATTERNS[kind], path.read_text())}
    guide = "".join((ROOT / f"docs/{page}.md").read_text() for page in ("operations", "monitoring"))
    assert names
    assert {name for name in names if not re.search(rf"`{name}(_total)?`", guide)} == set()

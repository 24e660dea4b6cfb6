import csv
import io
import re
from decimal import Decimal
from itertools import product

import pytest

from ledger.core.sheets import csv_chunks, escape, unescape
from tests.support.servers import ROOT

TEXTS = ["".join(text) for size in range(6) for text in product("a=;\t\n '\",", repeat=size)]
TEXTS += [f"a{gap}{sign}1" for gap in (";", "\r", "\r\n", ";\u00a0") for sign in "=+-@＝＋－＠"]


@pytest.mark.parametrize("delimiter", ",;\t")
def test_no_text_becomes_a_formula_however_the_file_is_split(delimiter):
    written = b"".join(csv_chunks(["a", "b", "c"], ([text, 1, text] for text in TEXTS))).decode()
    rows = csv.reader(io.StringIO(written, newline=""), delimiter=delimiter)
    assert not [cell for row in rows for cell in row if re.match(r'[\s"]*[-=+@＝＋－＠]', cell)]


def test_the_escape_is_undone_by_the_code_and_by_the_auditors_guide():
    guide = (ROOT / "docs" / "audit.md").read_text(encoding="utf-8")
    recipe = compile(re.search(r"^re\.sub.*", guide, re.MULTILINE)[0], "guide", "eval")
    for text in TEXTS:
        cell = escape(text)
        assert unescape(cell) == eval(recipe, {"re": re, "cell": cell}) == text


def test_numbers_and_harmless_text_are_left_alone():
    for cell in (-5, Decimal("-2.50"), None, "a; b", "desk 2 - late", '{"amount": -5}', "a;'b'"):
        assert escape(cell) == cell
    assert escape("desk 2;=3*4;") == "desk 2;'=3*4;"


def test_rows_are_written_as_the_csv_module_would_write_them():
    cells = [*TEXTS[:900], *TEXTS[-32:], " -1", "a-b", "é", None, -5, 1.5, True, Decimal("-2.50")]
    tables = [[[cell, "a", -1], ["b", cell, None]] for cell in cells]
    for rows in (*tables, [[""], [None]], [[]], [["No activity"], [1, 2]]):
        due = io.StringIO()
        csv.writer(due).writerows(map(escape, row) for row in [["a", "b"], *rows])
        assert b"".join(csv_chunks(["a", "b"], rows)).decode("utf-8-sig") == due.getvalue()

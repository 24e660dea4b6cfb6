"""A database error is answered and logged as what it is."""

import pytest
from django.db import connection

from games.tables.engine import view

UNFIT = 503, "The house's database is not set up correctly. Try again later.", "casino migrate"
FAULTY = 500, "Something went wrong in the house.", "statement is faulty"
AWAY = 503, "The house cannot reach its database. Send the request again.", "away: AdminShutdown"


def check(api, monkeypatch, caplog, statement, expected):
    monkeypatch.setattr(view, "lobby", lambda: connection.cursor().execute(statement))
    caplog.clear()
    answer = api("player1", "GET tables/")
    assert (answer.status_code, answer.json()["error"]["message"]) == expected[:2]
    assert expected[2] in caplog.messages[0]


@pytest.mark.usefixtures("either_database")
def test_a_missing_table_and_a_faulty_statement_are_no_outage(api, monkeypatch, caplog):
    check(api, monkeypatch, caplog, "SELECT 1 FROM not_migrated", UNFIT)
    check(api, monkeypatch, caplog, "SELECT not_migrated FROM games_table", UNFIT)
    check(api, monkeypatch, caplog, "INSERT INTO games_table (not_migrated) VALUES (1)", UNFIT)
    check(api, monkeypatch, caplog, "SELECT FROM FROM", FAULTY)


@pytest.mark.usefixtures("postgres")
def test_a_missing_privilege_is_told_from_a_lost_connection(api, monkeypatch, caplog):
    check(api, monkeypatch, caplog, "SET LOCAL ROLE pg_monitor; SELECT 1 FROM games_table", UNFIT)
    check(api, monkeypatch, caplog, "SELECT pg_terminate_backend(pg_backend_pid())", AWAY)


@pytest.mark.usefixtures("either_database")
def test_a_missing_session_table_is_reported_before_any_view_runs(signed_in, caplog):
    client = signed_in("player1")
    connection.cursor().execute("DROP TABLE django_session")
    answer = client.get("/api/v1/me/")
    assert (answer.status_code, answer.json()["error"]["message"]) == UNFIT[:2]
    assert UNFIT[2] in caplog.messages[0]

import json
import logging
from collections import Counter

import pytest
from django.db.models import F
from prometheus_client.parser import text_string_to_metric_families

from casino.server import logs
from games import tasks
from games.audit import daily
from games.tables.engine import locking, rounds
from ledger.core.refusals import Refusal
from ledger.models import Account

from ..support import cast


@pytest.fixture
def scrape(sqlite, client, settings):
    settings.CASINO_METRICS_TOKEN = "token"

    def read():
        text = client.get("/metrics", headers={"Authorization": "Bearer token"}).text
        return Counter(
            {
                (name, labels.get("result") or labels.get("kind")): value
                for family in text_string_to_metric_families(text)
                for name, labels, value, *_ in family.samples
            }
        )

    return read


def test_there_are_no_metrics_without_a_token_set(sqlite, client):
    assert client.get("/metrics", headers={"Authorization": "Bearer "}).status_code == 404


@pytest.mark.parametrize("sent", ["", "Bearer", "Bearer toke", "token", "Bearer tökén"])
def test_no_role_and_no_other_token_opens_the_metrics(scrape, signed_in, sent):
    assert signed_in("manager").get("/metrics", headers={"Authorization": sent}).status_code == 401


def test_a_refused_move_is_counted_apart(scrape):
    scene, before = cast.Scene(players=["player1"]), scrape()
    scene.act("deal")
    with pytest.raises(Refusal):
        scene.move("player1", "raise")
    scene.move("player1", "pass")
    grown = scrape() - before
    assert grown["feltbook_moves_total", "refused"] == grown["feltbook_moves_total", "played"] == 1
    assert grown["feltbook_move_seconds_count", None] == 2


def test_clock_lateness_is_the_time_past_due(scrape, clock):
    cast.Scene(players=["player1"], pace="auto", gap_seconds=5)
    before = scrape()
    clock.pass_(5.75)
    late = (scrape() - before)["feltbook_clock_lateness_seconds_sum", None]
    assert late == pytest.approx(0.75)


def test_ledger_checks_show_sound_books_and_then_a_fault(scrape, clock):
    before = scrape()
    clock.jump(2 * 86_400)
    daily.close_day(clock.now)
    sound = scrape()
    assert (sound - before)["feltbook_ledger_checks_total", "sound"] == 1
    assert sound["feltbook_sealed_until_timestamp_seconds", None] > clock.now.timestamp() - 86_401
    assert sound["feltbook_ledger_imbalance", None] == 0

    Account.objects.filter(name="cage").update(balance=F("balance") + 7)
    clock.jump(2 * 86_400)
    daily.close_day(clock.now)
    faulty = scrape()
    assert (faulty - sound)["feltbook_ledger_checks_total", "fault"] == 1
    assert faulty["feltbook_ledger_imbalance", None] == 7
    assert faulty["feltbook_open_alerts", "books"] == 1


def failing_on_a_card(*_):
    raise KeyError("Qs")


@pytest.mark.parametrize("formatter", [logs.JsonLine, logs.PlainLine])
def test_a_failed_task_is_logged_without_the_errors_text(sqlite, caplog, monkeypatch, formatter):
    monkeypatch.setattr(tasks.dealer_actions, "apply_gaming_stop", failing_on_a_card)
    caplog.handler.setFormatter(formatter())
    tasks.run_checks.apply()
    assert "KeyError" in caplog.text
    assert "Qs" not in caplog.text


def test_a_tables_fault_is_logged_with_its_request_and_no_card(sqlite, api, caplog, monkeypatch):
    scene = cast.Scene(players=["player1"])
    scene.act("deal")
    move = scene.asked("player1") | {"action": "pass"}
    monkeypatch.setattr(rounds, "play_move", failing_on_a_card)
    caplog.handler.setFormatter(logs.JsonLine())
    with caplog.at_level(logging.ERROR, locking.logger.name):
        answer = api("player1", f"POST tables/{scene.id}/moves/", move)
    line = json.loads(caplog.text.splitlines()[0])
    assert (line["error"], line["table"]) == ("KeyError", scene.id)
    assert line["request"] == answer["X-Request-ID"]
    assert "Qs" not in caplog.text

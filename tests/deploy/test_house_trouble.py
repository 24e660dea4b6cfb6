"""Whatever keeps the house from taking a move, the player's turn starts again."""

import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import httpx
import psycopg
import pytest
from django.db import connection
from django.utils import timezone

from games.models import Heartbeat, Table
from ledger.users import sessions
from tests.support.rounds import all_steps

from ..support import servers
from ..support.cast import Scene, user


@pytest.fixture
def web(postgres, house_env, tmp_path):
    with servers.Web(house_env(postgres), tmp_path / "log") as served:
        servers.wait_for(Heartbeat.objects.exists, "the first beat")
        yield served


def asked_to_raise(web):
    """A table, and a way to send its player's raise. They have three seconds."""
    scene = Scene(players=["player1"], decide_seconds=3)
    scene.act("deal")
    headers = {"Authorization": f"Bearer {sessions.issue_token(user('player1'), 'test')[1]}"}
    client = httpx.Client(headers=headers, trust_env=False, timeout=30)
    scene.move("player1", "ante", amount=500)
    move = scene.asked("player1") | {"action": "raise"}

    def send(headers=None, **changes):
        url = f"{web.url}/api/v1/tables/{scene.id}/moves/"
        return client.post(url, json=move | changes, headers=headers)

    return scene, send


def until_past_the_deadline(send):
    deadline, answers = Table.objects.get().deadline, []
    while timezone.now() < deadline:
        answers.append(send())
        time.sleep(0.05)
    return answers


def timed_out():
    return bool(all_steps("clock"))


@pytest.mark.parametrize(
    "trouble",
    [
        "SELECT 1 FROM games_table FOR UPDATE",
        pytest.param(
            "SELECT 1 FROM ledger_account WHERE kind = 'seat' FOR UPDATE", marks=pytest.mark.slow
        ),
        pytest.param("LOCK ledger_token", marks=pytest.mark.slow),
    ],
)
def test_a_turn_in_which_moves_met_a_lock_starts_again(web, postgres, trouble):
    _, send = asked_to_raise(web)
    with psycopg.connect(postgres) as holder:
        holder.execute(trouble)
        answers = until_past_the_deadline(send)
    assert {(a.status_code, a.headers["Retry-After"]) for a in answers} == {(503, "1")}
    servers.wait_for(lambda: timed_out() or Table.objects.get().deadline > timezone.now())
    assert (send().status_code, timed_out()) == (200, False)


@pytest.mark.slow
def test_a_turn_starts_again_when_only_the_requests_get_no_connection(
    web, postgres, postgres_server
):
    _, send = asked_to_raise(web)
    allow = f"ALTER DATABASE {postgres.rpartition('/')[2]} ALLOW_CONNECTIONS"
    postgres_server.sql(f"{allow} false")
    with connection.cursor() as cursor:
        cursor.execute(
            "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE datname ="
            " current_database() AND pid <> pg_backend_pid() AND query NOT LIKE '%games_heartbeat%'"
        )
    answers = until_past_the_deadline(send)
    postgres_server.sql(f"{allow} true")
    assert {answer.status_code for answer in answers} == {503}
    servers.wait_for(lambda: timed_out() or Table.objects.get().deadline > timezone.now())
    assert (send().status_code, timed_out()) == (200, False)


def test_a_move_that_came_in_time_is_taken_though_it_waited_past_the_deadline(web, postgres):
    _, send = asked_to_raise(web)
    with ThreadPoolExecutor(1) as player:
        with psycopg.connect(postgres) as holder:
            holder.execute("LOCK ledger_token")
            sent = player.submit(send)
            until_past_the_deadline(lambda: None)
            time.sleep(0.3)  # The worker is free to play the time-out.
        answer = sent.result()
    assert (answer.status_code, timed_out()) == (200, False)


@pytest.mark.slow
def test_a_process_that_has_lost_the_database_reports_through_redis(
    postgres, postgres_server, redis_server, house_env, tmp_path
):
    postgres_server.sql("DROP ROLE IF EXISTS other; CREATE ROLE other LOGIN SUPERUSER")
    urls = postgres, postgres.replace("house@", "other@")
    with ExitStack() as stack:
        _, cut_off = [
            stack.enter_context(
                servers.Web(house_env(url, REDIS_URL=redis_server.url), tmp_path / "log")
            )
            for url in urls
        ]
        servers.wait_for(lambda: Heartbeat.objects.count() == 2)
        postgres_server.sql("ALTER ROLE other NOLOGIN")
        postgres_server.sql(
            "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE usename = 'other'"
        )
        servers.wait_for(lambda: Heartbeat.objects.count() == 1, "it to be written off")
        _, send = asked_to_raise(cut_off)
        assert {answer.status_code for answer in until_past_the_deadline(send)} == {503}
        servers.wait_for(lambda: timed_out() or Table.objects.get().deadline > timezone.now())
        assert not timed_out()


def test_requests_that_a_player_makes_fail_buy_no_time(web):
    scene, send = asked_to_raise(web)
    deadline = Table.objects.get().deadline
    slips = [
        {"action": "call"},
        {"prompt": 99},
        {"three": "x" * 70_000},
        {"headers": {"Authorization": "Bearer no"}},
        {"headers": {"Content-Type": "application/json; charset*=bogus''%41"}},
    ]
    with ThreadPoolExecutor(20) as flood:
        statuses = until_past_the_deadline(
            lambda: {a.status_code for a in flood.map(lambda slip: send(**slip), slips * 4)}
        )
    servers.wait_for(lambda: timed_out() or Table.objects.get().deadline != deadline)
    assert max(set().union(*statuses)) < 500
    assert scene.round["status"] == "finished"

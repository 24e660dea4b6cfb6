"""The commands in compose.yaml behind the nginx configuration, in production mode, from the wheel.

One test, in the order of an operator's first day, since starting the stack is what takes time.
"""

import json
import re
import shutil
import signal
import ssl
import subprocess
import time
from base64 import b32decode
from collections import Counter
from itertools import cycle
from pathlib import Path

import httpx
import pytest
from django_otp.oath import totp
from prometheus_client.parser import text_string_to_metric_families
from websockets.sync.client import connect

from ..conftest import need
from ..support import servers
from . import stack

PASSWORD = "correct horse battery"


@pytest.fixture
def house(postgres_server, installed, tmp_path):
    for program in ("redis-server", "openssl", stack.NGINX or "nginx"):
        need(program, shutil.which(program))
    with stack.running(tmp_path, postgres_server.create("deployed"), installed) as running:
        running.sql = lambda statement: postgres_server.sql(statement, "deployed")
        yield running


def test_the_compose_commands_serve_every_game_through_nginx(house, tmp_path):
    house.casino(*"check --deploy --database default --fail-level WARNING".split())
    manager = enrol_the_first_manager(house)
    export = queue_an_export(house, manager)
    player, table = seat_a_player(house, manager)
    cards = play_a_round_watched_on_a_socket(house, manager, player, table)
    check_metrics(house)
    check_health(house)
    play_every_game_by_the_clock(house, manager, [player, open_an_account(house, manager, "bo")])
    check_the_books(house, tmp_path / "pack")
    download = servers.wait_for(lambda: house.http.get(export).json()["url"], "the export worker")
    assert house.http.get(download).content.startswith(b"PK")
    check_what_nginx_refuses(house)
    secrets = [manager, player, PASSWORD, stack.METRICS_TOKEN, house.http.cookies["sessionid"]]
    check_logs(house, table, secrets, cards)
    for name, process in house.processes.items():
        assert process.stop(signal.SIGTERM) == 0, f"{name}: {process.output()}"


def call(house, token, path, body=None, method="POST"):
    headers = {"Idempotency-Key": path} | ({"Authorization": f"Bearer {token}"} if token else {})
    # Not the browser's client, whose cookie would sign the request in.
    answer = httpx.request(
        method,
        f"{house.url}/api/v1/{path}",
        json=None if method == "GET" else body or {},
        headers=headers,
        verify=house.trust,
        trust_env=False,
        timeout=30,
    )
    assert answer.is_success, answer.text
    return answer.json() if answer.content else None


def submit(house, path, **fields):
    token = re.search(r'name="csrfmiddlewaretoken" value="(\w+)"', house.http.get(path).text)[1]
    data = fields | {"csrfmiddlewaretoken": token}
    assert house.http.post(path, data=data, headers={"Origin": house.url}).status_code == 302


def enrol_the_first_manager(house):
    house.casino("create_staff", "boss", input=PASSWORD)
    submit(house, "/sign-in/", username="boss", password=PASSWORD)
    assert house.http.get("/admin/").headers["Location"].startswith("/sign-in/code/")
    page = house.http.get("/sign-in/code/").text
    key = b32decode(re.search(r'class="secret">(\w+)<', page)[1])
    submit(house, "/sign-in/code/", code=f"{totp(key):06}")
    assert house.http.get("/admin/", follow_redirects=True).url.path.startswith("/admin/")
    # A code is good once, so this is the next.
    proof = {"username": "boss", "password": PASSWORD, "code": f"{totp(key, drift=1):06}"}
    return call(house, None, "tokens/", proof)["token"]


def queue_an_export(house, manager):
    """One this small is built at once, so it is put back in the queue as a large one would be."""
    asked = call(house, manager, "exports/", {"export": "pack"})
    (Path(house.env["CASINO_DATA_DIR"]) / f"exports/{asked['id']}.zip").unlink()
    house.sql("UPDATE games_export SET status = 'queued', started_at = NULL")
    return f"/api/v1/exports/{asked['id']}/"


def open_an_account(house, manager, name):
    opened = call(house, manager, "players/", {"name": name})
    proof = {"username": name, "password": opened["password"]}
    call(house, None, "password/", proof | {"new_password": PASSWORD})
    identity = {"legal_name": name, "date_of_birth": "1980-01-01", "document": f"PASSPORT-{name}"}
    call(house, manager, f"players/{opened['id']}/identity/", identity, "PUT")
    call(house, manager, f"players/{opened['id']}/deposits/", {"amount": 50_000})
    return call(house, None, "tokens/", proof | {"password": PASSWORD})["token"]


def seat_a_player(house, manager):
    player = open_an_account(house, manager, "ada")
    settings = {"pace": "dealer", "bet_seconds": 600, "decide_seconds": 3}
    table = call(house, manager, "tables/", {"name": "One", "game": "asian-stud"} | settings)["id"]
    call(house, manager, f"tables/{table}/actions/open/")
    call(house, player, f"tables/{table}/sit/", {"amount": 10_000})
    return player, table


def socket(house, table, **options):
    url = f"{house.url.replace('https', 'wss')}/api/v1/tables/{table}/socket/"
    # This client reads and writes on two threads, and under TLS 1.3 about one handshake in a
    # hundred then hangs, even with nginx alone.
    trust = ssl.create_default_context(cafile=house.certificate)
    trust.maximum_version = ssl.TLSVersion.TLSv1_2
    return connect(url, ssl=trust, proxy=None, open_timeout=30, **options)


def next_view(live, wanted):
    deadline = time.monotonic() + 60
    while True:
        frame = json.loads(live.recv(deadline - time.monotonic()))
        if frame["type"] == "view" and wanted(frame["table"]):
            return frame["table"]


def play_a_round_watched_on_a_socket(house, manager, player, table):
    """The player antes and then lets the clock fold the hand. Returns the cards, never shown."""
    cookie = {"Cookie": f"sessionid={house.http.cookies['sessionid']}"}
    with (
        socket(house, table, additional_headers={"Authorization": f"Bearer {player}"}) as own,
        socket(house, table, additional_headers=cookie, origin=house.url) as dealers,
    ):
        servers.wait_for(lambda: totals(house)["feltbook_sockets",] == 2, "the sockets' count")
        call(house, manager, f"tables/{table}/actions/deal/")
        view = next_view(own, lambda view: view["you"]["prompt"])
        prompt = view["you"]["prompt"]
        move = {"round": view["round"]["id"], "prompt": prompt["id"], "action": "ante"}
        move["amount"] = prompt["offers"][1]["amount"]["min"]
        for _ in range(2):
            call(house, player, f"tables/{table}/moves/", move)
        cards = next_view(own, lambda view: view["you"]["cards"])["you"]["cards"]
        ended = next_view(dealers, lambda v: v["round"] and v["round"]["status"] == "finished")
    assert ended["seats"][0]["stack"] == 10_000 - move["amount"]
    return [card["card"] for card in cards]


def play_every_game_by_the_clock(house, manager, players):
    """At each, a round starts by itself and is played out. In the next, nobody moves."""
    tables = []
    for game in ("asian-stud", "as-nas", "baseball"):
        settings = {"pace": "dealer", "gap_seconds": 1, "bet_seconds": 600, "decide_seconds": 600}
        table = call(house, manager, "tables/", {"name": game, "game": game} | settings)["id"]
        call(house, manager, f"tables/{table}/actions/open/")
        for player in players:
            call(house, player, f"tables/{table}/sit/", {"amount": 10_000})
        tables.append(table)
    for table in tables:
        play_a_round(house, manager, players, table)

    def timed_out_by_the_worker():
        # A web process steps in for a late worker, so the players stay for another try.
        for table in tables:
            for player in players:
                call(house, player, f"tables/{table}/sit-out/", {"out": False})
        time.sleep(1)
        lines = map(json.loads, house.processes["clock-worker"].output().split("\n")[:-1])
        return {line["table"] for line in lines if "timed_out" in line["message"]} >= set(tables)

    servers.wait_for(timed_out_by_the_worker, "a time-out at each table", 90)
    for table in tables:
        call(house, manager, f"tables/{table}/actions/pause/")


def play_a_round(house, manager, players, table):
    """Everyone stays in for the least. The rounds after it have short clocks."""
    path = f"tables/{table}/"
    call(house, manager, path, {"pace": "auto"}, "PATCH")
    first = servers.wait_for(lambda: call(house, manager, path, method="GET")["round"], "a round")
    call(house, manager, path, {"bet_seconds": 3, "decide_seconds": 3}, "PATCH")
    for player in cycle(players):
        view = call(house, player, path, method="GET")
        assert view["round"]["id"] == first["id"]
        if prompt := view["you"]["prompt"]:
            offer = prompt["offers"][1]
            move = {"round": first["id"], "prompt": prompt["id"], "action": offer["action"]}
            move |= {"amount": offer["amount"]["min"]} if "amount" in offer else {}
            shown = call(house, player, f"{path}moves/", move)["round"]
            if shown["status"] == "finished":
                break
    assert [bool(seat["hand"]) for seat in shown["seats"]] == [True, True], "a showdown"


def check_the_books(house, pack):
    house.casino("seal_ledger")
    house.casino("export_ledger", "--out", pack)
    assert "The pack is sound" in house.casino("verify_ledger", "--pack", pack)
    rounds = map(json.loads, (pack / "rounds.jsonl").read_text().splitlines())
    assert {played["game"] for played in rounds} == {"asian-stud", "as-nas", "baseball"}


def scrape(house, token=stack.METRICS_TOKEN):
    headers = {"Host": "web:8000", "Authorization": f"Bearer {token}"}
    url = f"http://127.0.0.1:{house.web_port}/metrics"
    return httpx.get(url, headers=headers, trust_env=False, verify=False, timeout=30)


def samples(house):
    families = text_string_to_metric_families(scrape(house).raise_for_status().text)
    return [sample for family in families for sample in family.samples]


def totals(house):
    """Summed over the processes, by name and the other labels' values."""
    summed = Counter()
    for name, labels, value, *_ in samples(house):
        summed[name, *(v for label, v in labels.items() if label != "process")] += value
    return summed


def check_metrics(house):
    expected = {
        ("feltbook_moves_total", "played"): 1,
        ("feltbook_moves_total", "repeated"): 1,
        ("feltbook_move_seconds_count",): 2,
        ("feltbook_turns_run_out_total", "timed_out"): 1,
        ("feltbook_sockets",): 0,
        ("feltbook_ledger_imbalance",): 0,
        ("feltbook_up", "redis"): 1,
        ("feltbook_up", "database"): 1,
    }

    def complete():
        # Two web processes and three workers.
        processes = {sample.labels.get("process") for sample in samples(house)} - {None}
        return len(processes) == 5 and expected.items() <= totals(house).items()

    servers.wait_for(complete, "every process's counts")
    assert totals(house)["feltbook_clock_lateness_seconds_count",] >= 1
    assert scrape(house, "a guess").status_code == 401
    headers = {"Authorization": f"Bearer {stack.METRICS_TOKEN}"}
    assert house.http.get("/metrics", headers=headers).status_code == 404

    house.redis.stop()
    assert totals(house)["feltbook_up", "database"] == 1
    assert totals(house)["feltbook_up", "redis"] == 0
    unwell = house.http.get("/healthz")
    assert (unwell.status_code, unwell.json()["redis"]) == (503, "down")
    assert house.http.get("/healthz?only=database").status_code == 200
    house.redis.start()
    servers.wait_for(complete, "the same counts from an emptied Redis")


def check_health(house):
    swept = "SELECT at FROM games_pulse WHERE id = 2"
    before = house.sql(swept)
    servers.wait_for(lambda: house.sql(swept) > before, "a sweep through the new Redis")
    report = house.http.get("/healthz").json()
    assert (report["ok"], report["database"], report["redis"]) == (True, "ok", "ok")
    _, _, *words = house.described["web"]["healthcheck"]["test"]
    probe = [word.replace("8000", str(house.web_port)) for word in words]
    assert subprocess.run([house.python, *probe], env={}, check=False).returncode == 0


def check_what_nginx_refuses(house):
    moved = httpx.get(f"{house.plain_url}/sign-in/", trust_env=False, verify=False)
    assert moved.headers["Location"] == "https://localhost/sign-in/"
    large = house.http.post("/api/v1/tables/1/moves/", content=b" " * 70_000)
    assert (large.status_code, large.json()["error"]["code"]) == (413, "too_large")
    assert "X-Request-ID" not in large.headers, "it should never reach the house"

    forged = {"X-Forwarded-For": "203.0.113.9"}
    guess = {"username": "ada", "password": "a wrong guess"}
    for host in ("127.0.0.1", "[::1]"):
        url = f"{house.url.replace('localhost', host)}/api/v1/tokens/"
        headers = forged | {"Host": "localhost"}
        house.http.post(url, json=guess, headers=headers, extensions={"sni_hostname": "localhost"})
    seen = house.sql("SELECT host(ip_address) FROM axes_accessattempt ORDER BY id")
    assert seen == [("127.0.0.1",), ("::1",)]

    answers = (house.http.post("/sign-up/") for _ in range(1000))
    throttled = next(answer for answer in answers if answer.status_code == 429)
    assert throttled.json()["error"]["code"] == "throttled"
    assert "X-Request-ID" not in throttled.headers


def check_logs(house, table, secrets, cards):
    logs = {name: process.output() for name, process in house.processes.items()}
    everything = "\n".join(logs.values())
    assert [secret for secret in secrets if secret in everything] == []
    assert re.findall(rf"\b(?:{'|'.join(cards)})\b", everything) == []
    nginx = logs.pop("nginx")
    lines = [json.loads(line) for log in logs.values() for line in log.splitlines()]
    lines = [line for line in lines if line.get("table") == table]
    move = next(line for line in lines if line["message"].endswith("/moves/"))
    assert (move["round"], move["status"]) == (1, 200)
    assert move["request"] in nginx
    time_out = next(line for line in lines if line["message"].endswith("timed_out"))
    assert time_out["round"] == 1

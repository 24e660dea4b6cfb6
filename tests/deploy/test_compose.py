"""The commands in compose.yaml behind the nginx configuration, in production mode, from the wheel.

The tests share one stack, because it is slow to start. Each can run alone, but their order matters:
metrics are counted before more games are played, and the last tests throttle and stop the stack.
"""

import json
import re
import shutil
import signal
import ssl
import subprocess
import time
from collections import Counter
from itertools import cycle
from pathlib import Path
from types import SimpleNamespace

import httpx
import pytest
from prometheus_client.parser import text_string_to_metric_families
from websockets.sync.client import connect

from ..conftest import need
from ..support import servers
from ..support.authenticator import AuthenticatorApp
from . import stack

PASSWORD = "correct horse battery"


pytestmark = pytest.mark.xdist_group("compose")


@pytest.fixture(scope="module")
def house(postgres_server, installed, tmp_path_factory):
    for program in ("redis-server", "openssl", stack.NGINX or "nginx"):
        need(program, shutil.which(program))
    folder = tmp_path_factory.mktemp("compose")
    with stack.running(folder, postgres_server.create("deployed"), installed) as running:
        running.sql = lambda statement: postgres_server.sql(statement, "deployed")
        yield running


@pytest.fixture(scope="module")
def manager(house):
    """The first manager's token. `house.http` is left signed in as them."""
    house.casino("create_staff", "boss", input=PASSWORD)
    submit(house, "/sign-in/", username="boss", password=PASSWORD)
    assert house.http.get("/admin/").headers["Location"].startswith("/sign-in/code/")
    page = house.http.get("/sign-in/code/").text
    app = AuthenticatorApp(re.search(r'class="secret">(\w+)<', page)[1])
    submit(house, "/sign-in/code/", code=app.code())
    assert house.http.get("/admin/", follow_redirects=True).url.path.startswith("/admin/")
    proof = {"username": "boss", "password": PASSWORD, "code": app.code()}
    return call(house, None, "tokens/", proof)["token"]


@pytest.fixture(scope="module")
def first_round(house, manager):
    player, table = seat_a_player(house, manager)
    cards = play_a_round_watched_on_a_socket(house, manager, player, table)
    return SimpleNamespace(player=player, table=table, cards=cards)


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
    """At each table, a round starts by itself and is played out. In the next, nobody moves."""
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


def has_counted_the_first_round(house):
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
    # Two web processes and three workers.
    processes = {sample.labels.get("process") for sample in samples(house)} - {None}
    return len(processes) == 5 and expected.items() <= totals(house).items()


def test_the_settings_pass_djangos_deployment_checks(house):
    checked = house.casino(*"check --deploy --database default --fail-level WARNING".split())
    assert "no issues" in checked


def test_the_metrics_add_up_over_every_process(house, first_round):
    servers.wait_for(lambda: has_counted_the_first_round(house), "every process's counts")
    assert totals(house)["feltbook_clock_lateness_seconds_count",] >= 1


def test_the_metrics_need_their_token_and_nginx_hides_them(house):
    assert scrape(house, "a guess").status_code == 401
    headers = {"Authorization": f"Bearer {stack.METRICS_TOKEN}"}
    assert house.http.get("/metrics", headers=headers).status_code == 404


def test_losing_redis_is_reported_and_an_empty_one_takes_over(house, first_round):
    house.redis.stop()
    try:
        assert totals(house)["feltbook_up", "database"] == 1
        assert totals(house)["feltbook_up", "redis"] == 0
        unwell = house.http.get("/healthz")
        assert (unwell.status_code, unwell.json()["redis"]) == (503, "down")
        assert house.http.get("/healthz?only=database").status_code == 200
    finally:
        house.redis.start()
    servers.wait_for(lambda: has_counted_the_first_round(house), "the same counts")
    swept = "SELECT at FROM games_pulse WHERE id = 2"
    before = house.sql(swept)
    servers.wait_for(lambda: house.sql(swept) > before, "a sweep through the new Redis")
    report = house.http.get("/healthz").json()
    assert (report["ok"], report["database"], report["redis"]) == (True, "ok", "ok")


def test_the_web_containers_health_check_passes(house):
    _, _, *words = house.described["web"]["healthcheck"]["test"]
    probe = [word.replace("8000", str(house.web_port)) for word in words]
    assert subprocess.run([house.python, *probe], env={}, check=False).returncode == 0


def test_the_export_worker_builds_a_queued_pack(house, manager):
    # A pack this small is built at once, so it is put back in the queue as a large one would be.
    asked = call(house, manager, "exports/", {"export": "pack"})
    (Path(house.env["CASINO_DATA_DIR"]) / f"exports/{asked['id']}.zip").unlink()
    house.sql("UPDATE games_export SET status = 'queued', started_at = NULL")
    export = f"/api/v1/exports/{asked['id']}/"
    download = servers.wait_for(lambda: house.http.get(export).json()["url"], "the export worker")
    assert house.http.get(download).content.startswith(b"PK")


def test_every_game_runs_by_the_clock_into_a_sound_pack(house, manager, first_round, tmp_path):
    players = [first_round.player, open_an_account(house, manager, "bo")]
    play_every_game_by_the_clock(house, manager, players)
    house.casino("seal_ledger")
    house.casino("export_ledger", "--out", pack := tmp_path / "pack")
    assert "The pack is sound" in house.casino("verify_ledger", "--pack", pack)
    rounds = map(json.loads, (pack / "rounds.jsonl").read_text().splitlines())
    assert {played["game"] for played in rounds} == {"asian-stud", "as-nas", "baseball"}


def test_nginx_redirects_plain_http(house):
    moved = httpx.get(f"{house.plain_url}/sign-in/", trust_env=False, verify=False)
    assert moved.headers["Location"] == "https://localhost/sign-in/"


def test_nginx_refuses_a_large_body_itself(house):
    large = house.http.post("/api/v1/tables/1/moves/", content=b" " * 70_000)
    assert (large.status_code, large.json()["error"]["code"]) == (413, "too_large")
    assert "X-Request-ID" not in large.headers


def test_a_forged_forwarding_header_does_not_hide_the_clients_address(house):
    headers = {"X-Forwarded-For": "203.0.113.9", "Host": "localhost"}
    guess = {"username": "ada", "password": "a wrong guess"}
    for host in ("127.0.0.1", "[::1]"):
        url = f"{house.url.replace('localhost', host)}/api/v1/tokens/"
        house.http.post(url, json=guess, headers=headers, extensions={"sni_hostname": "localhost"})
    seen = house.sql("SELECT host(ip_address) FROM axes_accessattempt ORDER BY id")
    assert seen == [("127.0.0.1",), ("::1",)]


def test_nginx_throttles_sign_ups_itself(house):
    answers = (house.http.post("/sign-up/") for _ in range(1000))
    throttled = next(answer for answer in answers if answer.status_code == 429)
    assert throttled.json()["error"]["code"] == "throttled"
    assert "X-Request-ID" not in throttled.headers


def test_no_log_contains_a_secret_or_a_hidden_card(house, manager, first_round):
    session = house.http.cookies["sessionid"]
    secrets = [manager, first_round.player, PASSWORD, stack.METRICS_TOKEN, session]
    everything = "\n".join(process.output() for process in house.processes.values())
    assert [secret for secret in secrets if secret in everything] == []
    assert re.findall(rf"\b(?:{'|'.join(first_round.cards)})\b", everything) == []


def test_log_lines_name_their_table_round_and_request(house, first_round):
    logs = {name: process.output() for name, process in house.processes.items()}
    nginx = logs.pop("nginx")
    lines = [json.loads(line) for log in logs.values() for line in log.splitlines()]
    lines = [line for line in lines if line.get("table") == first_round.table]
    move = next(line for line in lines if line["message"].endswith("/moves/"))
    assert (move["round"], move["status"]) == (1, 200)
    assert move["request"] in nginx
    time_out = next(line for line in lines if line["message"].endswith("timed_out"))
    assert time_out["round"] == 1


def test_every_process_stops_cleanly_on_sigterm(house):
    for name, process in house.processes.items():
        assert process.stop(signal.SIGTERM) == 0, f"{name}: {process.output()}"

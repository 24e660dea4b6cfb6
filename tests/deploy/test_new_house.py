"""From the installed wheel: a real house is opened, played in, destroyed and restored."""

import re
import shutil
import signal
import ssl
import subprocess
from contextlib import contextmanager
from types import SimpleNamespace

import httpx
import pytest
from hatchling.builders.wheel import WheelBuilder

from casino import __version__

from ..conftest import need
from ..support import cast, servers
from ..support.authenticator import AuthenticatorApp
from ..support.cast import PASSWORD


@pytest.fixture
def owner(installed, tmp_path):
    """Runs `casino` as somebody who has set nothing, in a home directory of their own."""
    (home := tmp_path / "home").mkdir()
    env = servers.environment("", HOME=home, XDG_DATA_HOME="", XDG_CONFIG_HOME="")
    program = installed / "bin/casino"

    def casino(*words, status=0, **options):
        command = [program, *map(str, words)]
        done = subprocess.run(command, env=env, cwd=home, text=True, capture_output=True, **options)
        assert (done.returncode, "Traceback" in done.stderr) == (status, False), done.stderr
        return done.stdout + done.stderr

    def init(*flags, password=PASSWORD, status=0):
        usual = "--name", "Jade Club", "--currency", "eur", "--zone", "europe/malta"
        return casino("init", *usual, "--manager", "boss", *flags, input=password, status=status)

    def serve():
        web = servers.Web(env, tmp_path / "log", (program, "serve"), cwd=home)
        web.command[-1], web.url = env["PORT"], f"http://127.0.0.1:{env['PORT']}"
        return web

    env["PORT"] = str(servers.free_port())
    data = home / ".local/share/feltbook"
    return SimpleNamespace(casino=casino, init=init, serve=serve, env=env, data=data)


@contextmanager
def caddy(owner, tmp_path):
    """On the file that `init` wrote. Its own authority signs for localhost."""
    need("Caddy", shutil.which("caddy"))
    options = "admin off", "skip_install_trust", "auto_https disable_redirects"
    lines = "{", *options, "default_bind 127.0.0.1", "}", (owner.data / "Caddyfile").read_text()
    (config := tmp_path / "Caddyfile").write_text("\n".join(lines))
    root = owner.data.parent / "caddy/pki/authorities/local/root.crt"
    with servers.Process(["caddy", "run", "--config", config], tmp_path / "caddy", env=owner.env):
        yield servers.wait_for(lambda: ssl.create_default_context(cafile=root), ignoring=[OSError])


class Person:
    """Somebody's browser, whose session also serves for the API."""

    def __init__(self, url, trust=True):
        options = {"verify": trust, "trust_env": False, "timeout": 30, "follow_redirects": True}
        self.http = httpx.Client(base_url=url, headers={"Origin": url}, **options)
        self.app = None

    def submit(self, path, **fields):
        token = re.search(r'name="csrfmiddlewaretoken" value="(\w+)"', self.http.get(path).text)[1]
        return self.http.post(path, data=fields | {"csrfmiddlewaretoken": token})

    def sign_in(self, name):
        """Sets up an authenticator the first time that a code is asked for."""
        self.submit("/sign-in/", username=name, password=PASSWORD)
        page = self.http.get("/admin/")
        if page.url.path == "/sign-in/code/":
            self.app = self.app or AuthenticatorApp(
                re.search(r'class="secret">(\w+)<', page.text)[1]
            )
            self.submit("/sign-in/code/", code=self.app.code())

    def call(self, line, body=None):
        method, path = line.split()
        headers = {
            "X-CSRFToken": self.http.cookies.get("csrftoken", ""),
            "Idempotency-Key": cast.key(),
        }
        body = None if method == "GET" else body or {}
        answer = self.http.request(method, f"/api/v1/{path}", json=body, headers=headers)
        return answer.json() if answer.content else {}


def play_a_round(boss, game, players):
    table = f"tables/{boss.call('POST tables/', {'name': game, 'game': game})['id']}/"
    boss.call(f"POST {table}actions/open/")
    for player in players:
        assert "error" not in player.call(f"POST {table}sit/", {"amount": 10_000})

    def over():
        for player in players:
            view = player.call(f"GET {table}")
            if view["round"] and view["round"]["status"] == "finished":
                return True
            if prompt := view["you"]["prompt"]:
                offer = prompt["offers"][1]
                move = {"round": view["round"]["id"], "prompt": prompt["id"]}
                move |= {"amount": offer["amount"]["min"]} if "amount" in offer else {}
                player.call(f"POST {table}moves/", move | {"action": offer["action"]})
        return False

    servers.wait_for(over, f"a round of {game}", 90)
    boss.call(f"POST {table}actions/close/", {"reason": "Time"})
    servers.wait_for(lambda: boss.call(f"GET {table}")["status"] == "closed", "the table to close")


def test_the_installed_command_tells_its_version(owner):
    assert owner.casino("--version") == f"{__version__}\n"


@pytest.mark.slow
def test_a_real_house_is_opened_played_in_destroyed_and_restored(owner, tmp_path):
    url = f"https://localhost:{servers.free_port()}"
    assert "\n  casino serve\n" in owner.init("--chips", "money", "--address", url)
    assert "already contains a house" in owner.init(status=1)
    assert (owner.data / "settings.env").stat().st_mode & 0o077 == 0
    assert len(list(owner.data.with_name("feltbook-backups").glob("*.zip"))) == 1
    owner.casino("check", "--deploy", "--database", "default", "--fail-level", "WARNING")

    with caddy(owner, tmp_path) as trust:
        boss, players = Person(url, trust), [Person(url, trust), Person(url, trust)]
        with owner.serve() as web:
            door = servers.wait_for(lambda: boss.http.get("/sign-in/"), ignoring=[httpx.HTTPError])
            assert door.headers["Strict-Transport-Security"] == "max-age=31536000"
            assert "Secure" in door.headers["Set-Cookie"]
            assert boss.http.get("/sign-up/").status_code == 403
            boss.sign_in("boss")
            assert boss.app
            for name, player in zip(("ada", "bo"), players, strict=True):
                opened = boss.call("POST players/", {"name": name})
                proof = {"username": name, "password": opened["password"]}
                player.call("POST password/", proof | {"new_password": PASSWORD})
                account, deposit = f"players/{opened['id']}/", {"amount": 50_000}
                assert "error" in boss.call(f"POST {account}deposits/", deposit)
                identity = {"legal_name": name, "date_of_birth": "1980-01-01", "document": name * 4}
                boss.call(f"PUT {account}identity/", identity)
                boss.call(f"POST {account}deposits/", deposit)
                player.sign_in(name)
            play_a_round(boss, "asian-stud", players[:1])
            play_a_round(boss, "holdem", players)

            backup, balance = owner.casino("backup").strip(), players[1].call("GET me/")["balance"]
            receipt = boss.call(f"POST {account}withdrawals/", {"amount": balance})
            assert web.stop(signal.SIGTERM) == 0

        shutil.rmtree(owner.data)
        assert "The books are sound" in owner.casino("restore", backup)
        with owner.serve():

            def refusal():
                return boss.call(f"POST {account}withdrawals/", {"amount": 1})["error"]["code"]

            assert refusal() == "restored"
            owner.casino("finish_restore")
            servers.wait_for(lambda: refusal() == "not_authenticated", "the house to open")
            boss.sign_in("boss")
            assert refusal() == "not_reconciled"
            typed = {"number": receipt["reference"], "kind": "withdrawal", "player": "bo"}
            typed |= {"amount": f"{balance / 100:.2f}", "method": "cash", "cashier": "boss"}
            page = boss.submit("/admin/backups/", do="receipt", **typed).text
            boss.submit("/admin/backups/", do=re.search(r'value="(confirm\d+)"', page)[1])
            assert refusal() == "insufficient_funds"
    assert "The books are sound" in owner.casino("verify_ledger")


@pytest.mark.slow
def test_a_play_chip_house_opens_beside_a_demo_and_cashes_nothing_in(owner):
    owner.casino("simulate", "--rounds", 1, "--game", "asian-stud")
    url = f"http://localhost:{owner.env['PORT']}"
    flags = "--chips", "play", "--address", url.removeprefix("http://")
    assert "too short" in owner.init(*flags, password="short", status=1)
    owner.init(*flags)
    with owner.serve():
        boss, ada, stranger = Person(url), Person(url), Person(url)
        refused = stranger.submit("/sign-in/", username="manager", password="green-felt-52")
        assert "do not match" in refused.text
        boss.sign_in("boss")
        assert boss.app
        ada.submit("/sign-up/", username="ada", password=PASSWORD, again=PASSWORD)
        me = ada.call("GET me/")
        assert me["balance"] == 500_000
        play_a_round(boss, "asian-stud", [ada])


def test_the_wheel_carries_the_deployment_files_and_none_of_their_secrets(tmp_path):
    for name in ("pyproject.toml", "hatch_build.py", "README.md", ".gitignore"):
        shutil.copy(servers.ROOT / name, tmp_path)
    for name in ("casino", "deploy"):
        shutil.copytree(servers.ROOT / name, tmp_path / name)
    secrets = ".env backups.env tls/cert cluster/.env cluster/out/a/env cluster/authorities/ca"
    for name in secrets.split():
        (path := tmp_path / "deploy" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text("a secret")
    carried = {
        file.distribution_path for file in WheelBuilder(str(tmp_path)).recurse_included_files()
    }
    wanted = "Caddyfile nginx.conf cluster/configure.py cluster/example.env monitoring/alerts.yml"
    assert {f"casino/deploy/{name}" for name in wanted.split()} <= carried
    assert not {f"casino/deploy/{name}" for name in secrets.split()} & carried

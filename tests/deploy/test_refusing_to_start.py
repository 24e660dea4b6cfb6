import pytest
from django.core.exceptions import ImproperlyConfigured
from django.core.management import CommandError, call_command
from django.utils import timezone

from casino.checks import require_fit_database
from games.audit import seals, signing
from games.models import Seal
from ledger.core.days import ZONE_DATA
from ledger.models import House

from ..support import servers

# Never reached: each of these is refused before anything is asked of Redis.
REDIS_URL = "redis://127.0.0.1:1/0"


@pytest.fixture
def refusal(tmp_path):
    def start(database_url, *command, **changes):
        env = servers.production(tmp_path, database_url, REDIS_URL, PORT=0, **changes)
        done = servers.casino(*command or ["serve"], env=env, timeout=60)
        assert done.returncode == 1
        assert "Traceback" not in done.stderr
        return done.stderr

    return start


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("CASINO_SECRET_KEY", ""),
        ("CASINO_SECRET_KEY", "short"),
        ("CASINO_SIGNING_KEY", ""),
        ("CASINO_DEBUG", "1"),
    ],
)
def test_production_refuses_a_bad_setting_by_name(refusal, name, value):
    assert name in refusal("postgres://nobody@127.0.0.1:1/none", **{name: value})


def test_production_refuses_a_demo_database(postgres, refusal):
    House.objects.update(is_demo=True)
    assert "demo database" in refusal(postgres)


def test_serve_refuses_a_demo_database_in_any_mode(sqlite, house_env):
    House.objects.update(is_demo=True)
    done = servers.casino("serve", env=house_env(sqlite, PORT=0, CASINO_ENV="local"), timeout=60)
    assert (done.returncode, "only `casino demo` serves it" in done.stderr) == (1, True)


@pytest.mark.parametrize(
    ("host", "changes"),
    [
        ("0.0.0.0", {}),
        ("127.0.0.1", {"ALLOWED_HOSTS": ["casino.example.com"]}),
        ("127.0.0.1", {"CASINO_TRUSTED_PROXIES": ["127.0.0.1"]}),
    ],
)
def test_a_house_without_tls_serves_only_its_own_machine(settings, host, changes):
    for name, value in ({"ALLOWED_HOSTS": ["localhost"]} | changes).items():
        setattr(settings, name, value)
    with pytest.raises(CommandError, match="serves only this machine"):
        call_command("serve", "--host", host)


def test_play_chips_never_become_money(sqlite, settings):
    House.objects.update(play_chips=True)
    call_command("migrate", verbosity=0)
    with pytest.raises(ImproperlyConfigured, match="Set CASINO_PLAY_CHIPS=1"):
        require_fit_database()


@pytest.mark.parametrize("command", ["serve", "worker", "beat"])
def test_no_server_starts_with_a_guard_switched_off(postgres, postgres_server, refusal, command):
    statement = "ALTER TABLE ledger_entry DISABLE TRIGGER ledger_entry_no_update"
    postgres_server.sql(statement, postgres.rpartition("/")[2])
    assert "ledger_entry_no_update" in refusal(postgres, command)


def test_production_refuses_a_data_directory_that_cannot_be_made(postgres, refusal, tmp_path):
    (tmp_path / "file").touch()
    assert "CASINO_DATA_DIR" in refusal(postgres, CASINO_DATA_DIR=tmp_path / "file" / "data")


def test_production_notes_its_key_and_refuses_another_unless_told_of_the_change(postgres, settings):
    settings.CASINO_PRODUCTION, first = True, signing.public_key()
    require_fit_database()
    settings.CASINO_SIGNING_KEY = "77" * 32
    with pytest.raises(ImproperlyConfigured, match=first):
        require_fit_database()
    settings.CASINO_OLD_PUBLIC_KEYS = [first]
    require_fit_database()
    assert House.objects.get().public_key == signing.public_key() != first


def test_other_zone_data_serves_seals_and_exports_nothing_until_migrate_has_run(
    sqlite, tmp_path, api
):
    House.objects.update(zone_data="2019a")
    cause = f"time-zone data 2019a, and this process has {ZONE_DATA}"
    with pytest.raises(ImproperlyConfigured, match=cause):
        require_fit_database()
    for words in (["seal_ledger"], ["export_ledger", "--out", tmp_path / "pack"]):
        with pytest.raises(CommandError, match=cause):
            call_command(*words)
    assert cause in api("auditor", "POST exports/", {"export": "wagers"}).json()["error"]["message"]
    assert not Seal.objects.exists()
    assert not (tmp_path / "pack").exists()
    call_command("migrate", verbosity=0)
    require_fit_database()


def seal_with_each(settings, *secrets):
    used = []
    for secret in secrets:
        settings.CASINO_SIGNING_KEY, settings.CASINO_OLD_PUBLIC_KEYS = secret * 32, used.copy()
        seals.seal_until(timezone.now())
        used.append(signing.public_key())
    return used


def test_dropping_a_key_that_any_seal_needs_is_refused_by_name(either_database, settings):
    _, middle, _ = seal_with_each(settings, "5e", "77", "5e")
    require_fit_database()
    settings.CASINO_OLD_PUBLIC_KEYS = []
    with pytest.raises(ImproperlyConfigured, match=f"{middle}. Add that to CASINO_OLD_PUBLIC_KEYS"):
        require_fit_database()


def test_seals_whose_keys_were_never_noted_are_read_once(sqlite, settings, monkeypatch):
    first, _ = seal_with_each(settings, "5e", "77")
    House.objects.update(seal_keys={})
    settings.CASINO_OLD_PUBLIC_KEYS = []
    with pytest.raises(ImproperlyConfigured, match="No key that this house lists signed the seal"):
        require_fit_database()
    settings.CASINO_OLD_PUBLIC_KEYS = [first]
    require_fit_database()
    monkeypatch.setattr(signing, "is_signed", lambda *_: pytest.fail("a seal was read again"))
    require_fit_database()
    settings.CASINO_OLD_PUBLIC_KEYS = []
    with pytest.raises(ImproperlyConfigured, match=first):
        require_fit_database()

"""What is encrypted at rest, and what happens when the house's keys change or are wrong."""

import hmac
from base64 import urlsafe_b64encode
from contextlib import suppress
from datetime import date, timedelta
from io import StringIO
from pathlib import Path

import pytest
from cryptography.fernet import Fernet
from django.contrib.auth import BACKEND_SESSION_KEY, HASH_SESSION_KEY, SESSION_KEY
from django.contrib.sessions.models import Session
from django.core.management import CommandError, call_command
from django.db import connection, transaction
from django.db.migrations.executor import MigrationExecutor
from django.test import Client
from django.utils import timezone
from django_otp.oath import totp

from casino.signin.sessions import SessionStore
from games.audit import signing
from ledger import tasks
from ledger.controls import policy
from ledger.core.db import encryption
from ledger.core.db.encryption import Keyring, Undecryptable
from ledger.core.refusals import Refusal
from ledger.models import Authenticator, DataKey, House, Operator, OperatorKey, Person
from ledger.operators import setup
from ledger.users import authenticators, identities, sessions
from tests.support.cast import PASSWORD, deposit, user
from tests.support.pages import words

DETAILS = identities.Details("Zoë Quillfeather", date(1980, 2, 29), "XK48ZQWJ")
OTHER_SECRET_KEY, OTHER_SIGNING_KEY = "another secret " * 4, "7a" * 32
SECRET, SEED, RECOVERY_CODE = "whsec_c2VjcmV0c2VjcmV0", b"a seed of 20 bytes..", "abcdefghjkmn"
COOKIE = "c00k1e" * 5


def add_operator(name="Acme"):
    return setup.add(None, name, "https://acme.example/wallet", ["https://acme.example"])


def fill():
    """Stores one of everything, and gives a function that checks that all of it can be read."""
    secret = add_operator().secret
    seed = Authenticator.objects.create(user=user("dealer")).bin_key
    person = identities.record(user("cashier"), user("player1"), DETAILS).person

    def check():
        assert OperatorKey.objects.earliest("pk").secret == secret
        assert Authenticator.objects.get().bin_key == seed
        assert Person.objects.get(pk=person.pk).legal_name == DETAILS.legal_name
        assert identities.would_join(user("player2"), DETAILS) == [user("player1")]

    return check


def stored_bytes():
    """The database's own files, with whatever was left in their unused parts."""
    with connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)")
            return Path(connection.settings_dict["NAME"]).read_bytes()
        cursor.execute("CHECKPOINT")
        cursor.execute(
            "SELECT pg_read_binary_file(pg_relation_filepath(oid)) FROM pg_class"
            " WHERE relnamespace = 'public'::regnamespace AND relkind IN ('r', 'i')"
        )
        return b"".join(each for (each,) in cursor.fetchall())


def test_nothing_secret_is_in_the_database_or_a_dump_of_it(sqlite):
    fill()()
    code = authenticators.new_recovery_codes(user("dealer"))[0].replace("-", "")
    call_command("dumpdata", stdout=(dump := StringIO()))
    seed, secret = Authenticator.objects.get().bin_key, OperatorKey.objects.get().secret
    for stored in (stored_bytes(), dump.getvalue().encode()):
        assert b"acme.example" in stored
        for text in (
            secret,
            seed.hex(),
            "Quillfeather",
            "1980-02-29",
            "ZQWJ",
            sessions.digest(code),
        ):
            assert text.encode() not in stored
    assert authenticators.check(user("dealer"), code)


def test_a_session_cannot_be_taken_from_the_database(sqlite):
    browser, thief = Client(), Client()
    browser.post("/sign-in/", {"username": "player1", "password": PASSWORD})
    cookie, row = browser.cookies["sessionid"].value, Session.objects.get()
    assert cookie.encode() not in stored_bytes() + str(row.get_decoded()).encode()
    thief.cookies["sessionid"] = row.pk
    assert [each.get("/api/v1/me/").status_code for each in (browser, thief)] == [200, 401]


def test_a_ciphertext_hides_its_length_and_decrypts_only_whole_and_for_its_purpose(sqlite):
    short, again, long = (Keyring().encrypt_text(name, "name") for name in ("Li", "Li", "x" * 60))
    assert short != again
    assert len(short) == len(long)
    for stored, purpose in ((short, "secret"), (short[:-4], "name"), ("Li", "name")):
        with pytest.raises(Undecryptable, match="must be replaced"):
            encryption.decrypt(stored, purpose)


def test_both_house_keys_can_be_changed_one_after_the_other(sqlite, settings):
    check = fill()
    settings.SECRET_KEY = OTHER_SECRET_KEY
    check()
    tasks.run_checks()
    settings.CASINO_SIGNING_KEY = OTHER_SIGNING_KEY
    check()
    tasks.run_checks()
    settings.SECRET_KEY = "a third secret " * 4
    check()
    assert DataKey.objects.count() == 1


def test_with_both_keys_wrong_everything_is_refused_and_nothing_is_lost(sqlite, settings):
    check, right, stored = fill(), settings.SECRET_KEY, list(DataKey.objects.values())
    settings.SECRET_KEY, settings.CASINO_SIGNING_KEY = OTHER_SECRET_KEY, OTHER_SIGNING_KEY
    tasks.run_checks()
    for attempt in (
        check,
        lambda: add_operator("Other"),
        lambda: identities.record(user("cashier"), user("player2"), DETAILS),
        lambda: Authenticator.objects.create(user=user("cashier")),
    ):
        with pytest.raises(Undecryptable, match="Neither CASINO_SECRET_KEY nor"):
            attempt()
    assert list(DataKey.objects.values()) == stored
    settings.SECRET_KEY = right
    check()


def test_a_key_from_a_transaction_that_was_rolled_back_is_not_used_again(sqlite):
    with suppress(ZeroDivisionError), transaction.atomic():
        add_operator()
        raise ZeroDivisionError
    check = fill()
    encryption._seen_keys.cache_clear()
    check()


def test_a_house_that_has_lost_both_keys_can_go_on_and_may_find_one(sqlite, settings, signed_in):
    check, lost = fill(), settings.SECRET_KEY
    policy.change(None, {"minimum_age": 18}, "Test")
    identities.record(
        user("cashier"), user("player3"), identities.Details("Al Other", date(1970, 1, 1), "AB1234")
    )
    settings.SECRET_KEY, settings.CASINO_SIGNING_KEY = OTHER_SECRET_KEY, OTHER_SIGNING_KEY
    call_command("new_data_key", "Both were lost", stdout=StringIO())

    made = setup.rotate(None, Operator.objects.get(), timedelta(), "Lost")
    assert [key.secret for key in setup.live_keys()] == [made.secret]
    page = signed_in("cashier").get(f"/admin/players/{user('player3').pk}/person/")
    assert "cannot be decrypted. Record the identity again" in words(page)
    with pytest.raises(Refusal, match="Record it again"):
        deposit("player3", 100)
    identities.record(
        user("cashier"), user("player3"), identities.Details("Al Other", date(1970, 1, 1), "AB1234")
    )
    deposit("player3", 100)

    settings.SECRET_KEY = lost
    tasks.run_checks()
    settings.SECRET_KEY = OTHER_SECRET_KEY
    check()
    assert [key.secret for key in setup.live_keys()] == [made.secret]


def released_house(settings, *, with_key):
    """Takes the database back to the tables of before, and fills them in clear."""
    House.objects.update(public_key=signing.public_key())
    dealer, cashier, player = (user(name).pk for name in ("dealer", "cashier", "player1"))
    signed_in_with = user("player1").get_session_auth_hash()
    before = [("ledger", "0003_data"), ("otp_totp", "0003_add_timestamps")]
    MigrationExecutor(connection).migrate(before[:1])
    apps = MigrationExecutor(connection).loader.project_state(before).apps
    now, key = timezone.now(), b"k" * 32

    def make(model, **fields):
        return apps.get_model(model).objects.create(**fields)

    session = SessionStore()
    session.update(
        {SESSION_KEY: str(player), BACKEND_SESSION_KEY: "casino.signin.sessions.Passwords"}
    )
    session[HASH_SESSION_KEY] = signed_in_with
    data, until = session.encode(dict(session.items())), now + timedelta(hours=1)
    Session.objects.create(session_key=COOKIE, session_data=data, expire_date=until)
    make("ledger.SignIn", user_id=player, session_key=COOKIE, at=now)
    operator = make("ledger.Operator", name="Acme", wallet_url="https://acme.example")
    make("ledger.OperatorKey", operator=operator, digest="d", secret=SECRET, created_at=now)
    make("otp_totp.TOTPDevice", user_id=dealer, key=SEED.hex())
    make("ledger.RecoveryCode", user_id=dealer, digest=sessions.digest(RECOVERY_CODE))
    if with_key:
        houses = settings.SECRET_KEY, settings.CASINO_SIGNING_KEY
        locks = (hmac.digest(each.encode(), b"document key", "sha256") for each in houses)
        copies = [Fernet(urlsafe_b64encode(lock)).encrypt(key).decode() for lock in locks]
        make("ledger.DocumentKey", copies=copies)
        person = make("ledger.Person", legal_name=DETAILS.legal_name, born_on=DETAILS.date_of_birth)
        digest = hmac.new(key, DETAILS.document.encode(), "sha256").hexdigest()
        make("ledger.Document", person=person, digest=digest, ends_in="ZQWJ")
        recorded = {"recorded_by_id": cashier, "recorded_at": now}
        make("ledger.Identity", user_id=player, person=person, **recorded)


def upgrade_after_a_refusal(settings, refusal):
    right = settings.SECRET_KEY, settings.CASINO_SIGNING_KEY
    settings.SECRET_KEY, settings.CASINO_SIGNING_KEY = OTHER_SECRET_KEY, OTHER_SIGNING_KEY
    with pytest.raises(CommandError, match=refusal):
        call_command("migrate", verbosity=0)
    assert SECRET.encode() in stored_bytes()
    settings.SECRET_KEY, settings.CASINO_SIGNING_KEY = right
    call_command("migrate", verbosity=0)
    encryption._seen_keys.cache_clear()
    assert DataKey.objects.count() == 1
    assert OperatorKey.objects.get().secret == SECRET
    assert authenticators.check(user("dealer"), str(totp(SEED)))
    assert authenticators.check(user("dealer"), RECOVERY_CODE)
    listed = Client(headers={"Cookie": f"sessionid={COOKIE}"}).get("/api/v1/me/sessions/")
    # The upgrade ends every session, since its row held its cookie.
    assert listed.status_code == 401


@pytest.mark.slow
def test_an_upgrade_encrypts_what_was_in_clear_and_leaves_no_copy(either_database, settings):
    released_house(settings, with_key=True)
    upgrade_after_a_refusal(settings, "Neither CASINO_SECRET_KEY nor")
    stored = stored_bytes()
    for text in (SECRET, SEED.hex(), "Quillfeather", "1980-02-29", "ZQWJ"):
        assert text.encode() not in stored
    person = Person.objects.get()
    assert (person.legal_name, person.born_on) == (DETAILS.legal_name, DETAILS.date_of_birth)
    assert person.documents.get().ends_in == "ZQWJ"
    by_document = identities.Details("Another Name", DETAILS.date_of_birth, DETAILS.document)
    by_name = identities.Details("quillfeather, zoe", DETAILS.date_of_birth, "OTHER-55")
    for details in (by_document, by_name):
        assert identities.would_join(user("player2"), details) == [user("player1")]
    with pytest.raises(CommandError, match="Restore a backup"):
        call_command("migrate", "ledger", "0003_data", verbosity=0)


@pytest.mark.slow
def test_an_upgrade_makes_the_first_key_only_with_the_houses_own_settings(sqlite, settings):
    released_house(settings, with_key=False)
    upgrade_after_a_refusal(settings, "these are not its settings")


def test_a_shell_without_the_houses_settings_makes_no_key(sqlite, settings):
    House.objects.update(public_key=(old := signing.public_key()))
    settings.CASINO_SIGNING_KEY = OTHER_SIGNING_KEY
    with pytest.raises(Undecryptable, match="these are not its settings"):
        add_operator()
    assert (DataKey.objects.count(), Operator.objects.count()) == (0, 0)
    settings.CASINO_OLD_PUBLIC_KEYS = [old]
    assert add_operator().secret == OperatorKey.objects.get().secret

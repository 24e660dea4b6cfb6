import unicodedata

import pytest
from django.contrib.auth.hashers import make_password
from django.core.management import call_command
from django.db import connection
from django.db.migrations.loader import MigrationLoader
from django.test import Client

from ledger import names
from ledger.core.refusals import Refusal
from ledger.models import User
from ledger.users import staff, users
from tests.support.cast import PASSWORD


def signs_in_as(name, password=PASSWORD):
    client = Client()
    client.post("/sign-in/", {"username": name, "password": password})
    return client.get("/api/v1/me/").json().get("name")


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        *(
            (name, "an invisible character")
            for name in ("\u3164", "player1\u3164", "\uffa0", "a\u115f")
        ),
        *(
            (name, "only letters")
            for name in ("a b", "a\u200cb", "a\u17b4", "\u202eab", "a♠", "<b>")
        ),
        ("abcعلی", "right-to-left"),
        ("e\u0301\u0301", "pile accents"),
        ("d\u0435aler", "mix Cyrillic and Latin"),
        *((name, "reserved") for name in ("House", "H0USE", "the_house", "Ｄealer", "ADMlN")),
    ],
)
def test_a_name_that_could_mislead_is_refused_with_its_cause(name, cause):
    with pytest.raises(Refusal, match=cause):
        names.new_name(name, for_staff=False)


def test_peoples_own_names_are_taken_and_told_apart(sqlite):
    for name in (
        *("ian", "lan", "Zoë", "Zoe", "Nguyễn", "İskambil", "Иван_poker", "Σοφία", "gal·la"),
        *(
            "علی\u200cرضا",
            "שרה7",
            "प्रिया",
            "สมศักดิ์",
            "山田たろうX",
            "김민준",
            "housecat",
            "a@b.example",
        ),
    ):
        assert users.create_player(name, None).username == name


def test_a_look_alike_of_a_player_or_of_staff_is_refused_to_both(sqlite):
    for name in ("Bob", "cop", "İskambil", "علی", "modern"):
        users.create_player(name, None)
    for name in ("pIayer1", "playerl", "ВОВ", "сор", "iskambil", "علي", "rnodern", "deaIer2"):
        with pytest.raises(Refusal, match="is taken"):
            users.create_player(name, None)
    for name, cause in (("DEA1ER", "is taken"), ("House", "reserved"), ("\u3164", "only letters")):
        with pytest.raises(Refusal, match=cause):
            staff.create_staff(None, name, PASSWORD, ["dealer"])


def test_a_name_from_another_keyboard_signs_in_is_found_and_shares_its_guesses(sqlite, api):
    for name, typed in (("İskambil", "iskambil"), ("ışık", "IŞIK"), ("علی\u200cرضا", "عليرضا")):
        users.create_player(name, PASSWORD)
        assert signs_in_as(typed) == name
        assert api("cashier", "GET players/", {"name": typed}).json()["results"][0]["name"] == name
    assert api("cashier", "GET players/", {"name": "playerl"}).json()["results"] == []
    for typed in ("İskambil", "iskambil", "ISKAMBIL", "ıskambıl", "İSKAMBİL"):
        signs_in_as(typed, "guess")
    assert signs_in_as("İskambil") is None


def test_a_password_is_the_same_however_its_accents_and_spaces_are_written(sqlite, settings):
    settings.CASINO_SIGN_UP, password = True, "crème brûlée"
    other = unicodedata.normalize("NFD", password).replace(" ", "\u00a0")
    Client().post("/sign-up/", {"username": "cook", "password": other, "again": password})
    assert [signs_in_as("cook", each) for each in (password, other, "creme brulee")] == [
        *("cook", "cook", None)
    ]
    for bad, cause in (
        ("pasted\u200b phrase", "an invisible character"),
        ("e\u0301" * 4, "too short"),
    ):
        with pytest.raises(Refusal, match=cause):
            users.create_player("other", bad)


@pytest.mark.slow
def test_older_accounts_keep_their_names_and_passwords(either_database):
    before = ("ledger", "0001_initial")
    call_command("migrate", *before, verbosity=0)
    older = MigrationLoader(connection).project_state(before).apps.get_model("ledger", "User")
    typed = "cre\u0300me\u00a0brulee\u200b"
    stored = make_password(typed)
    odd = ("İskambil", "iskambil", "\u1160", "player1\u1160", "d\u0435aler", "House", "İzmir")
    for name in odd:
        older.objects.create(username=name, folded_name=names.name_key(name), password=stored)
    call_command("migrate", verbosity=0)
    for name in (*odd, "player1", "dealer"):
        assert User.objects.get_by_natural_key(name.upper()).username == name
    assert User.objects.get_by_natural_key("izmir").username == "İzmir"
    for name in ("\u3164", "İskambil"):
        assert Client().post("/sign-in/", {"username": name, "password": typed}).status_code == 302
    with pytest.raises(Refusal, match="is taken"):
        users.create_player("IZMIR", None)


def test_sign_up_states_its_rules_and_returns_to_the_link_that_was_followed(sqlite, settings):
    settings.CASINO_SIGN_UP, client = True, Client()
    assert 'href="/sign-up/?next=/tables/3/"' in client.get("/tables/3/", follow=True).text
    page = client.get("/sign-up/?next=/tables/3/").text
    for words in ("Up to 30 letters", "At least 8 characters", 'href="/sign-in/?next=/tables/3/"'):
        assert words in page
    form = {"password": PASSWORD, "again": PASSWORD}
    for name, wanted, reached in (("a", "/tables/3/", "/tables/3/"), ("b", "//b.example/", "/")):
        assert Client().post(f"/sign-up/?next={wanted}", form | {"username": name}).url == reached

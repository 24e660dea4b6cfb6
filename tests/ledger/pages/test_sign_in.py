import io
import sys
from datetime import timedelta
from math import ceil

import pytest
from axes.models import AccessAttempt, AccessFailureLog
from django.apps import apps
from django.core.management import call_command
from django.db.models import F
from django.test import Client
from django_otp.oath import totp

from ledger.core.refusals import Refusal
from ledger.models import Authenticator, House, User
from ledger.users import authenticators, users
from ledger.users.staff import create_staff
from tests.support.authenticator import AuthenticatorApp
from tests.support.cast import PASSWORD, Scene, user, wallet

pytestmark = pytest.mark.usefixtures("sqlite")


def sign_in(name, password=PASSWORD, address="127.0.0.1", page="/sign-in/"):
    client = Client(REMOTE_ADDR=address)
    return client, client.post(page, {"username": name, "password": password})


def test_passwords_are_kept_with_argon2_and_pages_carry_a_strict_policy():
    assert user("player1").password.startswith("argon2$")
    policy = Client().get("/sign-in/")["Content-Security-Policy"]
    assert "default-src 'none'" in policy
    assert "unsafe" not in policy


def test_a_strangers_guesses_lock_out_only_the_stranger(api):
    scene, (seated, _) = Scene(players=["player1"]), sign_in("player1")
    stranger = "192.0.2.7"
    statuses = [sign_in("player1", "guess", stranger)[1].status_code for _ in range(5)]
    assert statuses == [200] * 4 + [429]
    assert sign_in("player1", address=stranger)[1].status_code == 429
    assert sign_in("player1")[1].status_code == 302
    # Nor does a lock-out from the player's own address touch the session that is playing.
    guesses = [
        api(None, "POST tokens/", {"username": "player1", "password": "x"}) for _ in range(5)
    ]
    assert guesses[-1].json()["error"]["code"] == "locked_out"
    assert seated.get(f"/api/v1/tables/{scene.id}/").json()["you"]["seat"] == 1


@pytest.mark.parametrize(
    "target", ["//elsewhere.example/", "https://elsewhere.example/", "admin:log"]
)
def test_signing_in_never_leads_off_the_site(target):
    assert sign_in("player1", page=f"/sign-in/?next={target}")[1].url == "/"


def test_acting_keeps_a_session_alive_and_polling_does_not(clock):
    client, _ = sign_in("player1")
    for _ in range(3):
        clock.jump(20 * 60)
        assert client.get("/rounds/").status_code == 200
    clock.jump(29 * 60)
    assert client.get("/api/v1/me/").status_code == 200
    assert client.get("/", headers={"X-Background": "1"}).status_code == 200
    clock.jump(2 * 60)
    assert client.get("/api/v1/me/").status_code == 401


def test_changing_a_password_ends_other_sessions_and_the_last_sign_in_is_shown():
    (other, _), (client, _) = sign_in("player1"), sign_in("player1")
    assert "Your last sign-in before this one" in client.get("/account/").text
    form = {"old": PASSWORD, "password": "12345678", "again": "12345678"}
    assert "too common" in client.post("/account/password/", form).text
    client.post("/account/password/", form | dict.fromkeys(("password", "again"), "a new phrase"))
    assert [each.get("/api/v1/me/").status_code for each in (client, other)] == [200, 401]


def test_sign_up_is_closed_in_a_real_house_and_gives_play_money_only_in_a_demo(settings):
    def sign_up(name):
        return Client().post(
            "/sign-up/", {"username": name, "password": PASSWORD, "again": PASSWORD}
        )

    assert sign_up("first").status_code == 403
    settings.CASINO_SIGN_UP = True
    assert "is taken" in sign_up("PLAYER1").text
    assert "only letters" in sign_up("=1+1").text
    sign_up("second")
    settings.CASINO_SIGN_UP = None
    House.objects.update(is_demo=True)
    sign_up("第三")
    assert (wallet("second"), wallet("第三")) == (0, 500_000)
    assert not User.objects.filter(username="first").exists()


def test_where_it_is_required_staff_do_nothing_without_a_code_and_a_code_is_good_once(
    settings, api
):
    settings.CASINO_STAFF_TOTP = True
    credentials = {"username": "dealer", "password": PASSWORD}
    client, _ = sign_in("dealer")
    assert client.get("/api/v1/tables/").json()["error"]["code"] == "code_needed"
    assert api(None, "POST tokens/", credentials).json()["error"]["code"] == "code_needed"
    assert "QR code" in client.get("/admin/", follow=True).text
    app = AuthenticatorApp(authenticators.secret_of(Authenticator.objects.get()))
    code = app.code()
    client.post("/sign-in/code/", {"code": code})
    assert client.get("/admin/").status_code == 200

    with_next_code = credentials | {"code": app.code()}
    assert api(None, "POST tokens/", with_next_code).status_code == 201
    thief, _ = sign_in("dealer")
    assert "QR code" not in thief.get("/account/password/", follow=True).text
    assert "wrong or used" in thief.post("/sign-in/code/", {"code": code}).text
    assert sign_in("player1")[0].get("/api/v1/tables/").status_code == 200


@pytest.mark.parametrize(
    ("name", "also"), [("Zoë", "ZOE\u0308"), ("Дмитрий", "дмитрий"), ("प्रिया", "प्रिया")]
)
def test_a_name_in_any_script_is_one_name_however_it_is_written(api, signed_in, name, also):
    made = users.create_player(name, PASSWORD)
    with pytest.raises(Refusal, match="is taken"):
        users.create_player(also, None)
    assert sign_in(also)[1].status_code == 302
    found = api("cashier", "GET players/", {"name": also}).json()["results"]
    assert [player["id"] for player in found] == [made.pk]
    assert f">{name}</a>" in signed_in("cashier").get("/admin/players/", {"q": also[1:]}).text


@pytest.mark.parametrize("name", ["\u0301", "player1\ufe0f", "player1\u034f", "player1\u200d"])
def test_a_name_holds_nothing_unseen(name):
    with pytest.raises(Refusal, match="only letters"):
        users.create_player(name, None)


def test_writing_a_name_another_way_buys_no_more_guesses():
    names = "player1", "Player1", "PLAYER1", "pLayer1", "ｐlayer1"
    assert [sign_in(name, "guess")[1].status_code for name in names] == [200] * 4 + [429]


def guess(name, times, address="127.0.0.1"):
    return [sign_in(name, "guess", address)[1].status_code for _ in range(times)]


def kept_by_axes():
    return str([list(model.objects.values()) for model in apps.get_app_config("axes").get_models()])


def test_nothing_that_was_typed_is_kept_of_a_failed_sign_in(api, caplog):
    client, _ = sign_in("player1")
    for _ in range(2):
        form = {"old": "secret 1", "password": "secret 2", "again": "secret 2", "more": "secret 3"}
        assert "is wrong" in client.post("/account/password/?q=secret4", form).text
        sign_in("secret in the name box", page="/sign-in/?next=/secret5")
        api(None, "POST tokens/?q=secret6", {"username": "player2", "password": "secret 7"})
    assert [each.failures_since_start for each in AccessAttempt.objects.all()] == [2, 2, 2]
    assert "secret" not in kept_by_axes() + caplog.text


def test_a_name_that_is_nobodys_is_locked_out_like_any_other():
    assert guess("nobody", 4) + guess("NOBODY", 1) == [200] * 4 + [429]
    assert guess("nobody-else", 1) == [200]


def test_migrating_wipes_what_was_typed_and_keeps_the_lock_outs(either_database):
    call_command("migrate", "casino", "zero", verbosity=0)
    guess("player1", 5)
    AccessAttempt.objects.update(get_data="q=secret", post_data="old=secret")
    AccessAttempt.objects.create(username="secret", failures_since_start=1)
    AccessFailureLog.objects.create(username="secret")
    call_command("migrate", verbosity=0)
    assert "secret" not in kept_by_axes()
    assert sign_in("player1")[1].status_code == 429


@pytest.mark.parametrize("proof", ["sign-in", "form", "POST tokens/", "POST password/"])
def test_the_right_password_starts_the_count_again_at_that_address_alone(api, proof):
    users.create_player("Zoë", PASSWORD)
    client, _ = sign_in("Zoë")
    guess("Zoë", 4)
    guess("Zoë", 4, "192.0.2.7")
    if proof == "sign-in":
        sign_in("ZOË")
    elif proof == "form":
        client.post("/account/password/", {"old": PASSWORD, "password": "a", "again": "b"})
    else:
        more = {"new_password": "a new phrase"} if "password" in proof else {}
        assert api(None, proof, {"username": "ZOË", "password": PASSWORD} | more).status_code < 300
    assert guess("Zoë", 5) == [200] * 4 + [429]
    assert guess("Zoë", 1, "192.0.2.7") == [429]


@pytest.mark.parametrize("by", ["page", "api"])
@pytest.mark.parametrize(("code", "then"), [("right", 200), ("wrong", 429), ("", 429)])
def test_a_password_without_its_code_does_not_start_the_count_again(api, by, code, then):
    device = Authenticator.objects.create(user=user("dealer"), name="authenticator")
    given = {"code": f"{totp(device.bin_key):06}" if code == "right" else code} if code else {}
    guess("dealer", 4)
    if by == "page":
        sign_in("dealer")[0].post("/sign-in/code/", given)
    else:
        api(None, "POST tokens/", {"username": "dealer", "password": PASSWORD} | given)
    assert guess("dealer", 1) == [then]


@pytest.mark.parametrize("by", ["cashier", "manager", "command"])
def test_a_reset_lifts_that_names_lock_outs_at_every_address(api, signed_in, monkeypatch, by):
    create_staff(None, "owner", PASSWORD, [], manager=True)
    if by == "cashier":
        person = users.create_player("Zoë", PASSWORD)
    else:
        person = create_staff(None, "Zoë", PASSWORD, ["dealer"])
    addresses, why, password = ("127.0.0.1", "192.0.2.7"), {"reason": "Forgot it"}, "a new phrase"
    for name, address in (*(("zoë", each) for each in addresses), ("player2", addresses[0])):
        assert guess(name, 5, address)[-1] == 429
    monkeypatch.setattr(users, "temporary_password", lambda: password)
    monkeypatch.setattr(sys, "stdin", io.StringIO(password))
    if by == "cashier":
        api("cashier", f"POST players/{person.pk}/password/", why)
    elif by == "manager":
        signed_in("owner").post(f"/admin/staff/{person.pk}/", why | {"do": "reset"})
    else:
        call_command("changepassword", "ZOË", stdout=io.StringIO())
    assert [sign_in("Zoë", password, each)[1].status_code for each in addresses] == [302, 302]
    assert sign_in("player2")[1].status_code == 429


def test_a_lock_out_says_when_it_ends(api):
    def age(minutes):
        AccessAttempt.objects.update(attempt_time=F("attempt_time") - timedelta(minutes=minutes))

    guess("player1", 4)
    age(10)
    form = {"username": "player1", "password": "guess"}
    fifth = Client(HTTP_USER_AGENT="another").post("/sign-in/", form)
    for refused in (fifth, api(None, "POST tokens/", form)):
        assert (refused.status_code, ceil(int(refused["Retry-After"]) / 60)) == (429, 5)
    age(5)
    assert sign_in("player1")[1].status_code == 302

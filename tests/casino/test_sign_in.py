import pytest
from django.test import Client
from django_otp.oath import totp
from django_otp.plugins.otp_totp.models import TOTPDevice

from ledger import people
from ledger.models import House, User
from ledger.refusals import Refusal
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
    secret = TOTPDevice.objects.get().bin_key
    code = f"{totp(secret):06}"
    client.post("/sign-in/code/", {"code": code})
    assert client.get("/admin/").status_code == 200

    with_next_code = credentials | {"code": f"{totp(secret, drift=1):06}"}
    assert api(None, "POST tokens/", with_next_code).status_code == 201
    thief, _ = sign_in("dealer")
    assert "QR code" not in thief.get("/account/password/", follow=True).text
    assert "wrong or used" in thief.post("/sign-in/code/", {"code": code}).text
    assert sign_in("player1")[0].get("/api/v1/tables/").status_code == 200


@pytest.mark.parametrize(
    ("name", "also"), [("Zoë", "ZOE\u0308"), ("Дмитрий", "дмитрий"), ("प्रिया", "प्रिया")]
)
def test_a_name_in_any_script_is_one_name_however_it_is_written(api, signed_in, name, also):
    made = people.create_player(name, PASSWORD)
    with pytest.raises(Refusal, match="is taken"):
        people.create_player(also, None)
    assert sign_in(also)[1].status_code == 302
    found = api("cashier", "GET players/", {"name": also}).json()["results"]
    assert [player["id"] for player in found] == [made.pk]
    assert f">{name}</a>" in signed_in("cashier").get("/admin/players/", {"q": also[1:]}).text


@pytest.mark.parametrize("name", ["\u0301", "player1\ufe0f", "player1\u034f", "player1\u200d"])
def test_a_name_holds_nothing_unseen(name):
    with pytest.raises(Refusal, match="only letters"):
        people.create_player(name, None)


def test_writing_a_name_another_way_buys_no_more_guesses():
    names = "player1", "Player1", "PLAYER1", "pLayer1", "ｐlayer1"
    assert [sign_in(name, "guess")[1].status_code for name in names] == [200] * 4 + [429]

import json

import psycopg
import pytest
from django.db import DatabaseError

from games.lobby import chat, policy, private
from games.models import ChatMessage
from ledger.models import Alert
from tests.games.tables.engine.test_races import race
from tests.games.tables.live.test_sockets import bearer, close_code, frames, watch
from tests.games.tables.live.test_sockets import house as served  # noqa: F401
from tests.support import pages
from tests.support.cast import Scene, user

from .conftest import Private, code_of


@pytest.fixture
def talk(house, api):
    scene = Scene("as-nas", ["player1", "player2"])
    scene.at = f"tables/{scene.id}/chat/"
    scene.say = lambda name, text: api(name, f"POST {scene.at}", {"text": text})
    scene.heard = lambda name: [m["text"] for m in api(name, f"GET {scene.at}").json()["messages"]]
    return scene


def test_who_may_write_and_when(talk, api):
    talk.say("player3", "Good luck")
    talk.act("deal")
    version = talk.view()["version"]
    assert code_of(talk.say("player3", "He has aces")) == (403, "spectator")
    talk.say("player1", "Thanks")
    assert talk.say("dealer", "Your turn").json()["staff"]
    assert talk.heard("auditor") == ["Good luck", "Thanks", "Your turn"]
    assert talk.view()["version"] == version

    api("dealer", f"PATCH tables/{talk.id}/", {"chat": False})
    assert code_of(talk.say("player1", "Hello?")) == (409, "chat_off")
    assert talk.heard("player1") == []
    assert len(api("supervisor", f"GET chat/?table={talk.id}").json()["results"]) == 3


def test_a_message_is_one_line_of_plain_text(talk):
    persian = "می\u200cخواهم 👩\u200d🚀"
    assert talk.say("player1", persian).json()["text"] == persian
    assert talk.say("player1", "a\n\u202eb\x1b \u200b c").json()["text"] == "a b c"
    assert len(talk.say("player1", "a" + "\u0301" * 150).json()["text"]) == 5
    for wrong in ("", "\u200b\u200d", "x" * 201, "a\0", "\ud800", 5):
        assert talk.say("player1", wrong).status_code == 400


BLANKS = ["\u3164", "\u2800 \u115f\u1160", "\uffa0", "\U000e0041", "\u0301\u20e3", "\ufe0f\u200c"]
SCOTLAND = "🏴\U000e0067\U000e0062\U000e0073\U000e0063\U000e0074\U000e007f"
EMOJI = [
    SCOTLAND,
    "👨\u200d👩\u200d👧",
    "🇲🇽",
    "1\ufe0f\u20e3",
    "❤\ufe0f\u200d🔥",
    "👍🏽",
    "\U0001fae8",
]


def test_text_with_nothing_visible_is_refused(talk, api, signed_in):
    policy.change(user("manager"), {"allowed": True}, "For a test")
    for blank in BLANKS:
        assert code_of(talk.say("player1", blank)) == (400, "empty_message")
        for name, line, body in [
            ("player1", "POST private-tables/", {"game": "as-nas", "name": blank}),
            ("dealer", "POST tables/", {"game": "as-nas", "name": blank}),
            ("dealer", f"POST tables/{talk.id}/actions/announce/", {"text": blank}),
        ]:
            assert "can be seen" in api(name, line, body).json()["error"]["message"]
    assert "can be seen" in signed_in("player1").post("/tables/private/", {"name": "\u3164"}).text


def test_an_emoji_of_several_code_points_arrives_whole_or_not_at_all(talk, clock):
    for emoji in EMOJI:
        longest = emoji.rjust(chat.LONGEST, "x")
        assert [talk.say("player1", text).json()["text"] for text in (emoji, longest)] == [
            emoji,
            longest,
        ]
        assert talk.say("player1", f"x{longest}").status_code == 400
        clock.jump(30)


def test_a_writer_is_slowed_over_all_tables_and_a_repeat_is_said_once(talk, api, clock):
    other = Scene()
    statuses = [talk.say("player1", text).status_code for text in "aabcdef"]
    assert statuses == [201] * 6 + [429]
    assert api("player1", f"POST tables/{other.id}/chat/", {"text": "g"}).status_code == 429
    assert talk.say("player2", "h").status_code == 201
    clock.jump(10)
    talk.say("player1", "e")
    assert talk.heard("player2") == list("abcdehe")


def test_a_player_mutes_and_reports_and_a_supervisor_reads_it(talk, api, signed_in):
    rude = talk.say("player2", "=1+1 <b>fool</b>").json()
    talk.say("dealer", "Be civil")
    api("player1", "POST me/mutes/", {"player": "player2", "muted": True})
    assert api("player1", "POST me/mutes/", {"player": "dealer", "muted": True}).status_code == 400
    assert (talk.heard("player1"), len(talk.heard("player3"))) == (["Be civil"], 2)
    api("player1", "POST me/mutes/", {"player": "player2", "muted": False})
    assert len(talk.heard("player1")) == 2

    for _ in range(2):
        api("player1", f"POST {talk.at}{rude['id']}/report/", {"reason": "Rude"})
    assert Alert.objects.get().message.count("fool") == 1
    elsewhere = f"POST tables/{Scene().id}/chat/{rude['id']}/report/"
    assert api("player1", elsewhere).status_code == 404
    supervisor = signed_in("supervisor")
    assert "&lt;b&gt;fool" in supervisor.get("/admin/queue/").text
    assert pages.rows(supervisor.get("/admin/chat/?q=player2"))[0][-1] == rude["text"]
    assert pages.sheet(supervisor.get("/admin/chat/download/"))[-1][-1] == f"'{rude['text']}"
    with pytest.raises(DatabaseError):
        ChatMessage.objects.all().delete()


def test_chat_does_not_wait_for_a_locked_table_and_a_burst_is_counted(postgres):
    scene, author = Scene(), user("player1")
    with psycopg.connect(postgres) as other:
        other.execute("SET idle_in_transaction_session_timeout = '20s'")
        other.execute("SELECT 1 FROM games_table FOR UPDATE")
        ends = race(*(lambda n=n: chat.write(author, scene.id, f"{n}") for n in range(8)))
        other.execute("SELECT 1")  # It fails if the writers had to wait for that time-out.
    assert sorted(ends) == ["ok"] * 5 + ["throttled"] * 3


def test_a_private_tables_socket_is_for_its_guests_and_tells_of_chat(served):  # noqa: F811
    scene = Private()
    for name, table_id in (("player3", scene.id), ("cashier", scene.id), ("player3", 999)):
        with watch(served, table_id, bearer(name)) as socket:
            assert (close_code(socket), socket.close_reason) == (4404, "")
    with (
        watch(served, scene.id, bearer("player2"), query="?chat=1") as guest,
        watch(served, scene.id, bearer("supervisor")) as unasked,
    ):
        next(frames(guest, "view"))
        chat.write(user("player1"), scene.id, "From another process, so the push is lost")
        next(frames(guest, "chat"))
        private.set_removed(user("player1"), scene.id, "player2", True)
        assert close_code(guest) == 4404
        assert "chat" not in {json.loads(unasked.recv(30))["type"] for _ in range(2)}

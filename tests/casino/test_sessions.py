import pytest
from django.contrib.sessions.backends.base import UpdateError

from casino.signin.sessions import SessionStore


def test_a_cookie_that_spells_a_nul_is_no_session(postgres):
    assert SessionStore("abcdefgh\0abcdefgh").is_empty()
    assert SessionStore("abcdefgh\0abcdefgh").get("seen") is None


def test_saving_does_not_bring_back_a_session_that_was_signed_out(sqlite):
    session = SessionStore()
    session.create()
    session["seen"] = 1
    session.save()
    assert SessionStore(session.session_key)["seen"] == 1
    SessionStore(session.session_key).delete()
    with pytest.raises(UpdateError):
        session.save()

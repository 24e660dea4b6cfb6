"""Guesses at one password that are spread over many addresses."""

import pytest
from django.test import Client

from ledger.users import lockouts
from tests.support.cast import PASSWORD, user


def sign_in(name, password, address):
    typed = {"username": name, "password": password}
    return Client(REMOTE_ADDR=f"192.0.2.{address}").post("/sign-in/", typed)


@pytest.mark.parametrize("name", ["player1", "nobody"])
def test_many_addresses_lock_a_name_to_all_but_its_known_ones(sqlite, clock, name):
    assert sign_in("player1", PASSWORD, 200).status_code == 302
    for address in range(1, lockouts.FAILURES_FROM_ANYWHERE + 1):
        assert sign_in(name, "a guess", address).status_code == 200
    clock.jump(60)
    refused = sign_in(name.upper(), PASSWORD, 100)
    assert (refused.status_code, refused["Retry-After"]) == (429, str(14 * 60))
    proof = {"username": name, "password": PASSWORD}
    assert Client().post("/api/v1/tokens/", proof, "application/json").status_code == 429
    assert bool(lockouts.locked_until(user("player1"))) == (name == "player1")
    assert sign_in("player1", PASSWORD, 200).status_code == 302
    assert sign_in("player2", PASSWORD, 100).status_code == 302
    clock.jump(14 * 60 + 1)
    assert sign_in(name, PASSWORD, 100).status_code == (302 if name == "player1" else 200)


def test_an_address_that_made_a_token_is_a_known_one(sqlite):
    def make_token(address):
        proof = {"username": "player1", "password": PASSWORD}
        client = Client(REMOTE_ADDR=f"192.0.2.{address}")
        return client.post("/api/v1/tokens/", proof, "application/json").status_code

    assert make_token(200) == 201
    for address in range(1, lockouts.FAILURES_FROM_ANYWHERE + 1):
        sign_in("player1", "a guess", address)
    assert (make_token(100), make_token(200)) == (429, 201)

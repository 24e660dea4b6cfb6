"""Refusals are in words, with no code points or Python structures."""

import pytest
from rest_framework.exceptions import ValidationError

from casino.errors import api_error
from ledger import names
from ledger.core.refusals import Invalid


@pytest.mark.parametrize(
    ("character", "words"),
    [
        (" ", "a space"),
        ("\N{NO-BREAK SPACE}", "a space"),
        ("\N{ZERO WIDTH SPACE}", "an invisible character"),
        ("\N{HANGUL FILLER}", "an invisible character"),
        ("\t", "an invisible character"),
        ("\ud800", "an invisible character"),
        ("♠", "“♠”"),
    ],
    ids=ascii,
)
def test_a_refused_name_says_which_character_in_words(character, words):
    with pytest.raises(Invalid) as refused:
        names.new_name(f"ada{character}king", for_staff=False)
    assert refused.value.message.endswith(f", and not {words}.")


def test_a_refused_password_says_which_character_in_words():
    with pytest.raises(Invalid, match=r"an invisible character\.$"):
        names.require_typable("pasted\N{ZERO WIDTH SPACE}password")


@pytest.mark.parametrize(
    ("detail", "message"),
    [
        ({"amount": ["Too large.", "Too odd."]}, "amount: Too large. Too odd."),
        ({"lines": [{}, {"amount": ["Too large."]}]}, "lines: amount: Too large."),
        ({"sites": {0: ["Too long."]}}, "sites: 0: Too long."),
        (["Not now."], "Not now."),
    ],
)
def test_a_nested_validation_error_is_flattened_into_words(detail, message):
    assert api_error(ValidationError(detail), {}).data["error"]["message"] == message

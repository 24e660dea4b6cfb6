"""Facts, and the one place where they become words.

An event contains a fact, such as `{"code": "pot.side", "number": 2}`, and never a sentence. So a
phrase can be reworded or translated without touching a stored round. Codes and the names of their
values are stored, and must never change.
"""

from functools import cache
from string import Formatter
from typing import Any

from .cards import face
from .language import voice
from .sheet import Money
from .terms import percent

Fact = dict[str, Any]
# Plain text is shown as it is: a name such as a wager's, or the English of an older round.
Text = Fact | str

ENGLISH: dict[str, str] = {}


class Phrase:
    """Declares a code and its English. Calling it with the values gives the fact.

    A value is written `{amount:money}`, `{rate:percent}`, `{card:face}`, or `{top:rank}` for the
    phrase whose code is `rank.` and the value. A value may itself be a fact. Each of `variants`,
    such as `short`, words the same fact for another place.
    """

    def __init__(self, code: str, english: str, **variants: str) -> None:
        self.code = code
        others = {f"{code}.{variant}": text for variant, text in variants.items()}
        for key, text in (others | {code: english}).items():
            if ENGLISH.setdefault(key, text) != text:
                raise ValueError(f"the phrase {key} is declared twice")

    def __call__(self, **values: Any) -> Fact:
        return {"code": self.code, **values}


def phrases(family: str, english: dict[Any, str]) -> None:
    """Declare phrases that are looked up by a value, as `rank.14` is."""
    for key, text in english.items():
        Phrase(f"{family}.{key}", text)


def words(text: Text, money: Money = str, variant: str = "") -> str:
    if isinstance(text, str):
        return text
    code: str = text["code"]
    if variant and f"{code}.{variant}" in ENGLISH:
        code = f"{code}.{variant}"
    if code not in ENGLISH:  # Its game is gone, and its history must still open.
        return " ".join(str(value) for value in text.values())
    speaker, said = voice.get(), ""
    for plain, name, style in _parts(speaker.translate(ENGLISH[code], code)):
        said += plain
        if name is None:
            continue
        if isinstance(value := text[name], dict):
            said += words(value, money)
        elif style == "money":
            said += money(value)
        elif style == "percent":
            said += percent(value)
        elif style == "face":
            said += speaker.show(face(value))
        else:
            said += named(style, value) if style else speaker.show(value)
    return said


def named(family: str, value: object) -> str:
    """The phrase for a value, such as `rank.14`, or else the value itself."""
    code = f"{family}.{value}"
    speaker = voice.get()
    return speaker.translate(ENGLISH[code], code) if code in ENGLISH else speaker.show(value)


@cache
def _parts(template: str) -> list[tuple[str, str | None, str | None]]:
    """Each run of plain text, with the name and the style of any value that follows it."""
    return [part[:3] for part in Formatter().parse(template)]

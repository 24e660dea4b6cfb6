"""The hook by which the rules speak another language. `games/wording.py` fills it.

It is English unless a view is being made, so that nothing in play can depend on who is reading.
"""

from collections.abc import Iterable
from contextvars import ContextVar
from functools import reduce


class Voice:
    def translate(self, text: str, code: str = "") -> str:
        """`code` is that of a phrase."""
        return text

    def plural(self, one: str, many: str, count: int) -> str:
        return one if count == 1 else many

    def show(self, value: object) -> str:
        """A whole number or a name, to stand in a sentence."""
        return str(value)

    def number(self, written: str) -> str:
        """Takes it as English writes it, such as `2.5%`."""
        return written


voice = ContextVar("voice", default=Voice())  # noqa: B039


def mark(text: str) -> str:
    """Puts a constant in the catalogues, to be given to `say` later."""
    return text


def say(text: str, /, **values: object) -> str:
    """A whole sentence in the reader's language, with each `{name}` filled in."""
    said = voice.get().translate(text)
    return _filled(said, values) if values else said


def say_count(one: str, many: str, count: int, /, **values: object) -> str:
    """As `say`, for a sentence whose form depends on its `{count}`."""
    return _filled(voice.get().plural(one, many, count), values | {"count": count})


def either(options: Iterable[str]) -> str:
    return reduce(lambda one, other: say("{first} or {second}", first=one, second=other), options)


def sentence(text: str) -> str:
    """With a capital and a full stop."""
    return say("{text}.", text=text[:1].upper() + text[1:])


def _filled(text: str, values: dict[str, object]) -> str:
    show = voice.get().show
    return text.format_map({name: show(value) for name, value in values.items()})

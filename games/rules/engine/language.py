"""The rules' translation hook, which `games/wording.py` connects to Django.

It gives English unless a view is being made, so that play never depends on who is reading.
"""

from collections.abc import Iterable
from contextvars import ContextVar
from functools import reduce


class Voice:
    def translate(self, text: str, code: str = "") -> str:
        """Translate text. If it is a phrase, `code` is the phrase's code."""
        return text

    def plural(self, one: str, many: str, count: int) -> str:
        return one if count == 1 else many

    def show(self, value: object) -> str:
        """Format a whole number or a name for use inside a sentence."""
        return str(value)

    def number(self, written: str) -> str:
        """Convert a number from its English form, such as `2.5%`."""
        return written


voice = ContextVar("voice", default=Voice())  # noqa: B039


def mark(text: str) -> str:
    """Mark a constant for translation, like `gettext_noop`. Pass it to `say` later."""
    return text


def say(text: str, /, **values: object) -> str:
    """Translate a whole sentence into the reader's language, and fill in each `{name}`."""
    said = voice.get().translate(text)
    return _filled(said, values) if values else said


def say_count(one: str, many: str, count: int, /, **values: object) -> str:
    """Like `say`, for a sentence whose plural form depends on its `{count}`."""
    return _filled(voice.get().plural(one, many, count), values | {"count": count})


def either(options: Iterable[str]) -> str:
    return reduce(lambda one, other: say("{first} or {second}", first=one, second=other), options)


def sentence(text: str) -> str:
    """Add a capital letter and a full stop."""
    return say("{text}.", text=text[:1].upper() + text[1:])


def _filled(text: str, values: dict[str, object]) -> str:
    show = voice.get().show
    return text.format_map({name: show(value) for name, value in values.items()})

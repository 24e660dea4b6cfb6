"""Connects the rules, which do not import Django, to Django's translations."""

from collections.abc import Callable
from functools import wraps
from typing import ParamSpec, TypeVar

from django.utils import translation

from ledger.core import languages

from .rules.engine.language import Voice, voice

Given = ParamSpec("Given")
Result = TypeVar("Result")


class _Reader(Voice):
    def translate(self, text: str, code: str = "") -> str:
        return translation.pgettext(code, text) if code else languages.say(text)

    def plural(self, one: str, many: str, count: int) -> str:
        return translation.ngettext(one, many, count)

    def show(self, value: object) -> str:
        return languages.show(value)

    def number(self, written: str) -> str:
        return languages.current().number(written)


_READER = _Reader()


def for_the_reader(function: Callable[Given, Result]) -> Callable[Given, Result]:
    """Make the rules use the reader's language inside this function. Never store its result."""

    @wraps(function)
    def worded(*args: Given.args, **kwargs: Given.kwargs) -> Result:
        if languages.current() is languages.ENGLISH:
            return function(*args, **kwargs)
        token = voice.set(_READER)
        try:
            return function(*args, **kwargs)
        finally:
            voice.reset(token)

    return worded

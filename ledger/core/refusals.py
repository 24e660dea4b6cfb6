"""The exceptions that refuse a request, each with a stable code and a sentence for people."""

from typing import NamedTuple

from .languages import mark, say

# The messages of `Missing` that a player can see, which need translating. The rest are for staff.
mark("There is no such change to cancel.")
mark("There is no such change to confirm.")
mark("There is no such debt.")
mark("There is no such deck.")
mark("There is no such ended round.")
mark("There is no such launch. Go back to the site that sent you, and start again.")
mark("There is no such message.")
mark("There is no such past stay at this table.")
mark("There is no such proof, since the round was dealt by hand.")
mark("There is no such session.")
mark("There is no such table.")
mark("There is no such token.")


class Refusal(Exception):
    """The request is understood, but not possible as things stand."""

    status = 409

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code
        self.message = message


class Invalid(Refusal):
    """The request is wrong in itself."""

    status = 400


class Unproven(Refusal):
    status = 401


class Forbidden(Refusal):
    status = 403


class Missing(Refusal):
    status = 404

    def __init__(self, what: str) -> None:
        english = f"There is no such {what}."
        super().__init__("not_found", say(english))


class Caution(NamedTuple):
    """A safety warning about a request that is allowed.

    A service computes it. The console shows it before acting, and the API returns it in `warnings`.
    """

    code: str
    message: str


def in_words(cautions: list[Caution]) -> str:
    return " ".join(caution.message for caution in cautions)

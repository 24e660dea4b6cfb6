"""How the house says no: a stable code for programs, and a sentence for people."""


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
        super().__init__("not_found", f"There is no such {what}.")

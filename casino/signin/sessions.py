"""Django's sessions and sign-in, with the queries that a player's requests make as prepared SQL."""

from typing import Any

from django.contrib.auth.backends import ModelBackend
from django.contrib.sessions.backends import db
from django.contrib.sessions.backends.base import UpdateError
from django.utils import timezone

from ledger.db import sql
from ledger.models import User, name_key
from ledger.people import callers


class SessionStore(db.SessionStore):
    def load(self) -> dict[str, Any]:
        key = self.session_key or ""
        read = "SELECT session_data FROM django_session WHERE session_key = %s AND expire_date > %s"
        # A cookie can spell a NUL, which PostgreSQL would refuse with an error.
        if key.isalnum():
            for (stored,) in sql.read_first(read, [key, sql.stored_time(timezone.now())]):
                return self.decode(stored)
        self._session_key = None
        return {}

    def save(self, must_create: bool = False) -> None:
        if must_create or self.session_key is None:
            return super().save(must_create)
        stored, expiry = self.encode(dict(self.items())), sql.stored_time(self.get_expiry_date())
        write = (
            "UPDATE django_session SET session_data = %s, expire_date = %s WHERE session_key = %s"
        )
        if not sql.run(f"{write} RETURNING 1", [stored, expiry, self.session_key]):
            raise UpdateError  # It was signed out meanwhile.


class Passwords(ModelBackend):
    def get_user(self, user_id: int) -> User | None:
        return callers.by_id(user_id)


def name_guessed_at(request: object, credentials: dict[str, Any] | None) -> str:
    """For the lock-out, which must count every way of writing a name as one."""
    return name_key((credentials or {}).get("username") or "")

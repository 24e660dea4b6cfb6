"""Django's sessions and sign-in, with the two reads that each request makes as prepared SQL."""

from typing import Any

from django.contrib.auth.backends import ModelBackend
from django.contrib.sessions.backends import db
from django.utils import timezone

from ledger import callers, sql
from ledger.models import User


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


class Passwords(ModelBackend):
    def get_user(self, user_id: int) -> User | None:
        return callers.by_id(user_id)

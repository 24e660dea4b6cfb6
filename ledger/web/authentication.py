"""Authentication and rate limiting for the API."""

from types import SimpleNamespace
from typing import Any

from django.contrib.auth.models import AnonymousUser
from django.core.cache.backends.locmem import LocMemCache
from drf_spectacular.extensions import OpenApiAuthenticationExtension
from rest_framework import exceptions
from rest_framework.authentication import BaseAuthentication
from rest_framework.request import Request
from rest_framework.throttling import UserRateThrottle

from ..core.languages import say
from ..models import Operator, User
from ..operators import setup
from ..users import tokens


class BearerToken(BaseAuthentication):
    prefix = ""

    def find(self, secret: str) -> tuple[Any, Any] | None:
        return (holder, "token") if (holder := tokens.holder(secret)) else None

    def authenticate(self, request: Request) -> tuple[Any, Any] | None:
        scheme, _, secret = request.META.get("HTTP_AUTHORIZATION", "").partition(" ")
        if scheme.lower() != "bearer" or not secret.strip().startswith(self.prefix):
            return None
        if found := self.find(secret.strip()):
            return found
        raise exceptions.AuthenticationFailed(say("That token is unknown, expired or revoked."))

    def authenticate_header(self, request: Request) -> str:
        return "Bearer"


class OperatorToken(BearerToken):
    """An operator is not a user, so its token works only on the operators' routes."""

    def find(self, secret: str) -> tuple[Any, Any] | None:
        return (AnonymousUser(), operator) if (operator := setup.holder(secret)) else None


class Throttle(UserRateThrottle):
    # Counted in each process, so that play goes on while Redis is down.
    cache = LocMemCache("requests", {"OPTIONS": {"MAX_ENTRIES": 5000}})

    @classmethod
    def count(cls, user: User) -> None:
        """Count a request that arrived on a WebSocket."""
        as_request: Any = SimpleNamespace(user=user, auth=None)
        if not (throttle := cls()).allow_request(as_request, as_request):
            raise exceptions.Throttled(throttle.wait())

    def get_cache_key(self, request: Request, view: Any) -> str | None:
        if isinstance(request.auth, Operator):
            return f"operator-{request.auth.pk}"
        return super().get_cache_key(request, view)


class BearerTokenScheme(OpenApiAuthenticationExtension):
    target_class = BearerToken
    name = "token"

    def get_security_definition(self, auto_schema: Any) -> dict[str, str]:
        return {"type": "http", "scheme": "bearer"}


class OperatorTokenScheme(BearerTokenScheme):
    target_class = OperatorToken
    name = "operator_token"

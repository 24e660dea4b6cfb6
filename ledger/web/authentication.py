"""Who sent a request to the API, and how many they may send."""

from typing import Any

from django.core.cache.backends.locmem import LocMemCache
from drf_spectacular.extensions import OpenApiAuthenticationExtension
from rest_framework import exceptions
from rest_framework.authentication import BaseAuthentication
from rest_framework.request import Request
from rest_framework.throttling import UserRateThrottle

from ..models import User
from ..people import tokens


class BearerToken(BaseAuthentication):
    def authenticate(self, request: Request) -> tuple[User, str] | None:
        scheme, _, secret = request.META.get("HTTP_AUTHORIZATION", "").partition(" ")
        if scheme.lower() != "bearer":
            return None
        if holder := tokens.holder(secret.strip()):
            return holder, "token"
        raise exceptions.AuthenticationFailed("That token is unknown or revoked.")

    def authenticate_header(self, request: Request) -> str:
        return "Bearer"


class Throttle(UserRateThrottle):
    # Counted in each process, so that play goes on while Redis is down.
    cache = LocMemCache("requests", {"OPTIONS": {"MAX_ENTRIES": 5000}})


class BearerTokenScheme(OpenApiAuthenticationExtension):
    target_class = BearerToken
    name = "token"

    def get_security_definition(self, auto_schema: Any) -> dict[str, str]:
        return {"type": "http", "scheme": "bearer"}

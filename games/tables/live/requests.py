"""Moves and cuts that arrive on a WebSocket. They get the same checks as over REST."""

import json
from io import BytesIO
from typing import Any, NamedTuple

from rest_framework.exceptions import NotAuthenticated

from ledger.core import clock
from ledger.core.languages import say
from ledger.core.roles import PLAYERS
from ledger.users import sessions
from ledger.web.drf import StrictJSON, Throttle
from ledger.web.operations import admit

from ..api import play
from ..engine.pushes import Push
from ..players import moves, seats
from . import credentials
from .viewers import Viewer

# By a frame's type: the route that it stands for, and its operation.
_ROUTES = {"move": ("moves", play.move), "cut": ("cut", play.cut)}


class SocketRequest(NamedTuple):
    viewer: Viewer
    kind: str
    # Chosen by the client, and repeated in the answer.
    id: object
    frame: bytes

    @classmethod
    def read(cls, viewer: Viewer, frame: bytes) -> "SocketRequest | None":
        """Parse a frame. Return None for any other kind, such as a client's own ping."""
        try:
            sent = json.loads(frame)
            kind, label = sent["type"], sent.get("id")
            known = kind in _ROUTES
        except (ValueError, TypeError, KeyError, RecursionError):
            return None
        plain = type(label) is int and abs(label) < 2**53
        plain |= type(label) is str and label.isprintable()
        return cls(viewer, kind, label if plain else None, frame) if known else None

    @property
    def path(self) -> str:
        return f"/api/v1/tables/{self.viewer.table_id}/{_ROUTES[self.kind][0]}/"

    def carry_out(self) -> Push:
        viewer, table_id = self.viewer, self.viewer.table_id
        player = credentials.holder(viewer.credential)
        if player is None:
            raise NotAuthenticated(say("Sign in, or send a token as `Authorization: Bearer`."))
        Throttle.count(player)
        admit(player, PLAYERS, None)
        body: dict[str, Any] = StrictJSON().parse(BytesIO(self.frame))
        del body["type"]
        body.pop("id", None)
        data = _ROUTES[self.kind][1].validated(body)
        if self.kind == "cut":  # A page cuts automatically, so a cut does not renew the session.
            return seats.set_cut(table_id, player, **data).push
        minute = int(clock.now().timestamp() // 60)
        if viewer.credential.session_key and viewer.active_minute != minute:
            sessions.renew(viewer.credential.session_key)
            viewer.active_minute = minute
        return moves.make_move(table_id, player.pk, data).push

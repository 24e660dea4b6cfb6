"""A change to a table, on its way to the web processes whose viewers watch it."""

from typing import NamedTuple
from urllib.parse import urlsplit

from django.conf import settings

from ...cards import vault

# Bytes set aside for each player's own part, so that its length tells nothing of their hand.
ROOM = 2048


class Push(NamedTuple):
    """A table's views, as JSON."""

    table_id: int
    version: int
    language: str
    public: bytes
    # By player id.
    private: dict[int, bytes]

    def seen_by(self, user_id: int) -> bytes:
        return b'%s,"you":%s}' % (self.public[:-1], self.private.get(user_id, b"null"))

    def for_redis(self) -> bytes:
        """A first line that says what it is, and the views encrypted."""
        head = f"{self.table_id} {self.version} {self.language}"
        lines = [self.public, *(b"%d %s" % part for part in self.private.items())]
        room = len(self.public) + ROOM * len(self.private)
        return b"%s\n%s" % (head.encode(), vault.encrypt(b"\n".join(lines), head, room))

    @classmethod
    def from_redis(cls, message: bytes) -> "Push":
        head, hidden = message.split(b"\n", 1)
        table_id, version, language = head.decode().split()
        public, *lines = vault.decrypt(hidden, head.decode()).split(b"\n")
        private = {int(player): own for player, own in (line.split(b" ", 1) for line in lines)}
        return cls(int(table_id), int(version), language, public, private)


class ChatNotice(NamedTuple):
    """Only that there is chat to fetch, since each reader has their own mutes."""

    table_id: int
    message_id: int

    def for_redis(self) -> bytes:
        return b"chat %d %d" % self


def from_redis(message: bytes) -> Push | ChatNotice:
    if message.startswith(b"chat "):
        return ChatNotice(*map(int, message.split()[1:]))
    return Push.from_redis(message)


def version_in(message: bytes) -> tuple[int, int] | None:
    """A push's table and version, without opening it."""
    first, second, _ = message.split(b" ", 2)
    return None if first == b"chat" else (int(first), int(second))


def channel(table_id: int) -> str:
    """Pub/sub ignores database numbers, so two houses on one Redis need different names."""
    return f"feltbook:tables:{urlsplit(settings.REDIS_URL).path.strip('/') or 0}:{table_id}"

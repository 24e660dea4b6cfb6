"""A player's connection to the house, kept lean because it shares the machine with the house."""

import asyncio
import json

from websockets.asyncio.client import connect

from ledger import tokens

HOST = "127.0.0.1"
PATIENCE_SECONDS = 30


class Failed(Exception):
    """The house refused a request, or did not answer it."""


class Client:
    def __init__(self, port, user):
        self.port = port
        secret = tokens.issue(user, "benchmark")[1]
        self.headers = {"Authorization": f"Bearer {secret}", "X-Forwarded-Proto": "https"}
        self._idle = []

    async def call(self, line, body=None, key=None):
        """`call("POST tables/1/sit/", {...})` gives the answer's JSON, or raises `Failed`."""
        try:
            async with asyncio.timeout(PATIENCE_SECONDS):
                status, answer = await self._exchange(self._request(line, body, key))
        except (OSError, EOFError) as error:
            raise Failed(type(error).__name__) from None
        if status >= 500:
            raise Failed(f"status {status}")
        if status >= 300:
            raise Failed(json.loads(answer)["error"]["code"])
        return json.loads(answer)

    def socket(self, table_id):
        return connect(
            f"ws://{HOST}:{self.port}/api/v1/tables/{table_id}/socket/",
            additional_headers=self.headers,
            compression=None,
            proxy=None,
            ping_interval=None,
            open_timeout=PATIENCE_SECONDS,
            close_timeout=1,
        )

    def close(self):
        while self._idle:
            self._idle.pop()[1].close()

    def _request(self, line, body, key):
        method, path = line.split()
        content = json.dumps(body) if body else ""
        headers = self.headers | {
            "Host": HOST,
            "Content-Type": "application/json",
            "Content-Length": len(content),
            **({"Idempotency-Key": key} if key else {}),
        }
        head = "".join(f"{name}: {value}\r\n" for name, value in headers.items())
        return f"{method} /api/v1/{path} HTTP/1.1\r\n{head}\r\n{content}".encode()

    async def _exchange(self, request):
        while self._idle and self._idle[-1][0].at_eof():  # The server let it go.
            self._idle.pop()[1].close()
        reader, writer = (
            self._idle.pop() if self._idle else await asyncio.open_connection(HOST, self.port)
        )
        try:
            writer.write(request)
            head = (await reader.readuntil(b"\r\n\r\n")).lower()
            length = head.partition(b"content-length:")[2].partition(b"\r\n")[0]
            answer = await reader.readexactly(int(length or 0))
        except BaseException:
            writer.close()
            raise
        self._idle.append((reader, writer))
        return int(head[9:12]), answer

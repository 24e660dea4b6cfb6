"""Log formats. They give an error's class and frames, but not its text, which may name a card."""

import json
import logging
import traceback
from contextvars import ContextVar
from datetime import UTC, datetime
from typing import Any

request_id: ContextVar[str | None] = ContextVar("request_id", default=None)
_EXTRAS = ("table", "round", "user", "status", "ms")


def _fields(record: logging.LogRecord) -> dict[str, Any]:
    fields = {
        "at": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
        "level": record.levelname,
        "logger": record.name,
        "message": record.getMessage(),
        "request": request_id.get(),
        **{name: getattr(record, name, None) for name in _EXTRAS},
    }
    if record.exc_info and (error := record.exc_info[1]):
        if record.name.startswith("celery.app"):  # Its message repeats the error's text.
            fields["message"] = "a task failed"
        fields["error"] = type(error).__name__
        frames = traceback.extract_tb(record.exc_info[2])
        fields["frames"] = [f"{frame.filename}:{frame.lineno} {frame.name}" for frame in frames]
    return {name: value for name, value in fields.items() if value is not None}


class JsonLine(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return json.dumps(_fields(record))


class PlainLine(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        fields = _fields(record)
        frames = fields.pop("frames", [])
        head = [fields.pop(name) for name in ("at", "level", "logger", "message")]
        line = " ".join([*head, *[f"{name}={value}" for name, value in fields.items()]])
        return "\n  ".join([line.replace("\n", " "), *frames])

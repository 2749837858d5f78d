"""The service's log: a JSON object a line, without secrets or users' text.

Our own messages quote neither. An exception's or a library's may, so only the level `debug` shows those.
"""

import json
import logging
import os
import traceback
from collections.abc import Iterator
from contextvars import ContextVar
from datetime import UTC, datetime
from logging.handlers import RotatingFileHandler
from pathlib import Path

from neo4j.exceptions import Neo4jError

from embeddings.backend import EmbeddingError
from graph.errors import BadInput, Unavailable

request_id: ContextVar[str | None] = ContextVar("request_id", default=None)

MOST_BYTES = 20_000_000
_LEVELS = ("debug", "info", "warning", "error")
_OURS = ("api", "embeddings", "evolve", "graph", "ingest")
_WITHHELD = "(shown with LOREBASE_LOG_LEVEL=debug)"
_MOST_FRAMES = 30


def start_logging(file: Path | None = None) -> None:
    """To standard error, or to a file that is kept from growing without end."""
    level = log_level()
    handler = _rotating(file) if file else logging.StreamHandler()
    handler.setFormatter(JsonLines(quotes=level == "debug"))
    # Libraries stay at `warning`: below it, they log headers and the parameters of queries.
    logging.basicConfig(handlers=[handler], level=logging.ERROR if level == "error" else logging.WARNING, force=True)
    logging.captureWarnings(True)
    for package in _OURS:
        logging.getLogger(package).setLevel(level.upper())


def log_level() -> str:
    level = os.environ.get("LOREBASE_LOG_LEVEL", "").strip().lower() or "info"
    if level not in _LEVELS:
        raise BadInput(f"LOREBASE_LOG_LEVEL is {level!r}. Give one of {', '.join(_LEVELS)}.")
    return level


def _rotating(file: Path) -> logging.Handler:
    handler = RotatingFileHandler(file, maxBytes=MOST_BYTES, backupCount=1, encoding="utf-8")
    handler.namer = lambda _: str(file.with_suffix(".previous.log"))
    return handler


class JsonLines(logging.Formatter):
    def __init__(self, *, quotes: bool = False) -> None:
        super().__init__()
        self._quotes = quotes

    def format(self, record: logging.LogRecord) -> str:
        error = record.exc_info[1] if record.exc_info else None
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": self._message(record),
            "request_id": request_id.get(),
            **getattr(record, "fields", {}),
            "exception": [self._described(each) for each in _chain(error)] or None,
        }
        return json.dumps({name: value for name, value in line.items() if value is not None}, default=str)

    def _message(self, record: logging.LogRecord) -> str:
        if self._quotes:
            return record.getMessage()
        package = record.name.partition(".")[0]
        if package in _OURS and record.args and isinstance(record.args, tuple):
            return str(record.msg) % tuple(_safe(each) if isinstance(each, Exception) else each for each in record.args)
        if package in _OURS or (package == "uvicorn" and "Traceback" not in str(record.msg)):
            return record.getMessage().strip()
        return f"a message from {record.filename}:{record.lineno} {_WITHHELD}"

    def _described(self, error: BaseException) -> dict[str, object]:
        described: dict[str, object] = {"type": type(error).__name__}
        described["message"] = str(error) if self._quotes else _harmless_text(error) or _WITHHELD
        frames = list(traceback.walk_tb(error.__traceback__))[-_MOST_FRAMES:]
        described["stack"] = [
            f"{frame.f_globals.get('__name__')}:{line} {frame.f_code.co_name}" for frame, line in frames
        ]
        return described


def _chain(error: BaseException | None) -> Iterator[BaseException]:
    """An error, then what caused it."""
    pending, seen = [error], set()
    while pending:
        if (error := pending.pop()) is not None and id(error) not in seen:
            seen.add(id(error))
            yield error
            pending.append(error.__cause__ if error.__suppress_context__ else error.__context__)
            pending += error.exceptions if isinstance(error, BaseExceptionGroup) else ()


def _safe(error: BaseException) -> str:
    return _harmless_text(error) or f"{type(error).__name__} {_WITHHELD}"


def _harmless_text(error: BaseException) -> str | None:
    for each in (error, error.__cause__):
        # Neo4j quotes the values that it refuses.
        if isinstance(each, Neo4jError):
            return each.code
    if isinstance(error, Unavailable | EmbeddingError):
        return str(error)
    return error.strerror if isinstance(error, OSError) else None

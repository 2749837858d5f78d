"""Every call of a model: from the cache on disk if it was made before, and otherwise only within the budget."""

import json
import os
import shutil
import tempfile
import time
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, Field

from graph.errors import BadInput, Unavailable
from graph.folders import home_folder
from graph.query.excerpts import shortened
from graph.text.hashing import digest
from graph.text.redaction import redacted
from ingest.llm.endpoint import Completion, Endpoint
from ingest.llm.questions import Question, Unanswered, object_in

# What a chat template adds around two messages.
_TEMPLATE_TOKENS = 100

_KEPT_SECONDS = 30 * 24 * 3600

T = TypeVar("T")


class CapReached(BadInput):
    pass


class Spending(BaseModel):
    calls: int = 0
    tokens_in: int = 0
    tokens_out: int = 0
    cost: float | None = Field(default=None, description="Null without prices.")

    def __str__(self) -> str:
        cost = "" if self.cost is None else f", cost {self.cost:,.4f}"
        return f"{self.calls:,} calls, {self.tokens_in:,} tokens in and {self.tokens_out:,} out{cost}"


@dataclass(frozen=True)
class Prices:
    """For a million tokens, in any currency."""

    tokens_in: float
    tokens_out: float


@dataclass
class Budget:
    max_tokens: int
    max_cost: float | None = None
    prices: Prices | None = None

    def __post_init__(self) -> None:
        if self.max_cost is not None and self.prices is None:
            raise BadInput("--max-cost needs --price-in and --price-out, since Lorebase knows no prices")
        self.spent = self.plus(Spending(), 0, 0, calls=0)

    def plus(self, spent: Spending, tokens_in: int, tokens_out: int, *, calls: int = 1) -> Spending:
        tokens_in, tokens_out = spent.tokens_in + tokens_in, spent.tokens_out + tokens_out
        prices = self.prices
        cost = (tokens_in * prices.tokens_in + tokens_out * prices.tokens_out) / 1e6 if prices else None
        return Spending(calls=spent.calls + calls, tokens_in=tokens_in, tokens_out=tokens_out, cost=cost)

    def allow(self, text: str, reply_tokens: int) -> None:
        """Refuses a call that could pass a cap. No token is shorter than a byte."""
        worst = self.plus(self.spent, len(text.encode()) + _TEMPLATE_TOKENS, reply_tokens)
        if (tokens := worst.tokens_in + worst.tokens_out) > self.max_tokens:
            raise CapReached(f"the next call could make it {tokens:,} tokens, past the cap (--max-tokens)")
        if self.max_cost is not None and (worst.cost or 0) > self.max_cost:
            raise CapReached(f"the next call could bring the cost to {worst.cost:.4g}, past the cap (--max-cost)")

    def charge(self, tokens_in: int, tokens_out: int) -> None:
        self.spent = self.plus(self.spent, tokens_in, tokens_out)


def tokens_of(text: str) -> int:
    """A guess that needs no model's tokenizer: 3.5 ASCII characters to a token, and one of any other."""
    plain = len(text.encode("ascii", "ignore"))
    return round(plain / 3.5) + len(text) - plain


def forget_replies() -> None:
    """Deletes the cached replies. They quote sources, so an erasure must drop them all."""
    _remove(_root())


class ReplyCache:
    """A model's replies on disk, by a hash of the request."""

    def __init__(self, *, service: str, erasures: str) -> None:
        """`erasures` changes whenever the service erases something, at whoever's request."""
        own = _root() / digest(service)
        self._folder = own / digest(erasures)
        self.fault: str | None = None
        for folder in own.glob("*"):
            if folder != self._folder:
                _remove(folder)
        for file in self._folder.glob("*"):
            with suppress(OSError):
                if time.time() - file.stat().st_mtime > _KEPT_SECONDS:
                    file.unlink()

    def get(self, key: str) -> str | None:
        try:
            return (self._folder / key).read_bytes().decode()
        except (OSError, UnicodeDecodeError):
            return None

    def put(self, key: str, reply: str) -> None:
        """A reply that was paid for is still used if it cannot be kept."""
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
            descriptor, draft = tempfile.mkstemp(dir=self._folder)  # Only its owner can read it.
            with os.fdopen(descriptor, "wb") as file:
                file.write(reply.encode())
            Path(draft).replace(self._folder / key)
        except OSError as error:
            self.fault = f"replies could not be cached in {_root()}: {error.strerror}"


def _root() -> Path:
    return home_folder() / "model-replies"


def _remove(folder: Path) -> None:
    try:
        shutil.rmtree(folder)
    except (FileNotFoundError, NotADirectoryError):
        pass
    except OSError as error:
        raise Unavailable(f"{folder} may hold erased text, and cannot be removed: {error.strerror}") from error


class Asker:
    def __init__(
        self,
        endpoint: Endpoint,
        cache: ReplyCache,
        budget: Budget,
        *,
        reply_tokens: int,
        check: Sequence[str],
        retry: bool,
    ) -> None:
        """Before the first call, the endpoint is asked whether it serves the models in `check`."""
        self._endpoint = endpoint
        self._reply_tokens = reply_tokens
        self._unchecked = check
        self._retry = retry
        self.cache = cache
        self.budget = budget
        self.cached = 0
        self.uncounted = 0

    def ask(self, question: Question, read: Callable[[dict[str, Any]], T], *, corrects: Question | None = None) -> T:
        """Returns `read` of the model's reply, and caches the reply unless `read` raises Unanswered.

        `corrects` is an earlier question whose reply was refused. The new reply is then cached as the answer to that.
        """
        key, names = key_of(self._endpoint.url, corrects or question), question.schema["properties"]
        if not corrects and (found := object_in(self.cache.get(key) or "", names)) is not None:
            self.cached += 1
            return read(found)
        # Failures are cached too: the question would most likely fail again, and a capped run would never get past it.
        failed = digest(key, self._reply_tokens)
        if not self._retry and (fault := self.cache.get(failed)):
            self.cached += 1
            raise Unanswered(f"{fault}; that was an earlier run, and --retry asks again")
        completion = self._call(question)
        try:
            found = self._object_in(completion, names)
            answer = read(found)
        except Unanswered as error:
            self.cache.put(failed, str(error))
            raise
        self.cache.put(key, json.dumps({name: found[name] for name in names if name in found}, ensure_ascii=False))
        return answer

    def notes(self) -> list[str]:
        uncounted = f"the endpoint counted no tokens for {self.uncounted:,} calls, so theirs are estimated"
        return [*[uncounted] * bool(self.uncounted), *filter(None, [self.cache.fault])]

    def _call(self, question: Question) -> Completion:
        if self._unchecked:
            self._endpoint.check_serves(self._unchecked)
            self._unchecked = []
        # An endpoint may bill the schema as input.
        self.budget.allow(question.text + json.dumps(question.schema), self._reply_tokens)
        done = redacted(self._endpoint.complete(redacted(question), max_tokens=self._reply_tokens))
        self.budget.charge(done.tokens_in or tokens_of(question.text), done.tokens_out or tokens_of(done.text))
        self.uncounted += done.tokens_in is None
        return done

    def _object_in(self, completion: Completion, names: Collection[str]) -> dict[str, Any]:
        if completion.is_cut:
            raise Unanswered(f"the reply was cut off; its limit is {self._reply_tokens:,} tokens (--reply-tokens)")
        if (found := object_in(completion.text, names)) is None:
            shown = shortened(" ".join(completion.text.split()), 80)
            raise Unanswered(f"the reply is not the JSON that was asked for: {shown!r}")
        return found


def key_of(url: str, question: Question) -> str:
    return digest(url, json.dumps(question))

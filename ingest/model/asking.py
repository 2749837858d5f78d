"""Every call of a model: from the cache if it was made before, and else only within the budget."""

import json
from collections.abc import Callable, Collection, Sequence
from typing import Any, TypeVar

from graph.ids import digest
from graph.redaction import redacted
from graph.retrieve.excerpts import shortened
from ingest.model.budget import Budget, tokens_of
from ingest.model.cache import ReplyCache
from ingest.model.endpoint import Completion, Endpoint
from ingest.model.questions import Question, Unanswered, object_in

T = TypeVar("T")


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

    def ask(self, question: Question, read: Callable[[dict[str, Any]], T], *, mends: Question | None = None) -> T:
        """`read` may raise Unanswered. A reply that it could read is cached: as that to `mends`, if given."""
        key, names = key_of(self._endpoint.url, mends or question), question.schema["properties"]
        if not mends and (found := object_in(self.cache.get(key) or "", names)) is not None:
            self.cached += 1
            return read(found)
        # It would most likely fail again, and a capped run would never get past it.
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

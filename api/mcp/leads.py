"""The calls that are most likely to help after an answer."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

from pydantic import BaseModel

from graph.wire.check import HIDDEN_RULE, Checked
from graph.wire.govern import Outcome
from graph.wire.impact import Impact
from graph.wire.joins import SqlChecked
from graph.wire.reads import Browsed, Located, Resolved, ResolveRequest
from graph.wire.recall import Recalled
from graph.wire.tools import NextCall

_MOST = 2
_CARRIED = {"at", "known_at", "run"}
_DEEPER = {"summary": ("detail", "its source, or how to check it"), "detail": ("evidence", "what it rests on")}


def next_calls(request: BaseModel, answer: BaseModel) -> list[NextCall]:
    """They ask about the same time as the request did, and in the same run."""
    carried = request.model_dump(include=_CARRIED, exclude_none=True)
    leads = islice(_leads(request, answer), _MOST)
    return [each.model_copy(update={"arguments": each.arguments | carried}) for each in leads]


def _leads(request: BaseModel, answer: BaseModel) -> Iterator[NextCall]:
    match answer:
        case Located():
            for place in [*answer.symbols, *answer.files][:1]:
                yield _call("resolve", "its source and what broke there before", id=place.id, depth="detail")
            for past in [*(each.id for each in answer.lessons), *(each.id for each in answer.incidents)][:1]:
                yield _call("resolve", "whether it is the same bug", id=past, depth="detail")
        case Browsed():
            yield from (_call("resolve", "its links and past", id=each.id) for each in answer.items[:1])
        case Resolved() if isinstance(request, ResolveRequest):
            if answer.path:
                yield _call("impact", "before you edit it", id=answer.id)
            if request.links:
                yield _call("resolve", "its rules and past bugs", id=answer.id)
            elif deeper := _DEEPER.get(request.depth):
                yield _call("resolve", deeper[1], id=answer.id, depth=deeper[0])
        case Recalled(anchored=True):
            yield from (_call("resolve", "its evidence", id=each[0], depth="evidence") for each in answer.bundles[:1])
        case Recalled():
            yield from (_call("resolve", "if this is what you meant", id=each.id) for each in answer.near_misses[:1])
            yield _call("feedback", "if the team should record it", verdict="missing", text="<what you needed>")
        case Impact():
            yield from (_call("resolve", "how to check it", id=each.id, depth="detail") for each in answer.lessons[:1])
            yield _call("check", "after you edit", diff="<git diff>")
        case Checked():
            ids = (each.id for found in (answer.blocking, answer.undone, answer.lessons) for each in found)
            ids = (each for each in ids if each != HIDDEN_RULE)
            yield from (_call("resolve", "why it matters", id=each, depth="detail") for each in islice(ids, 1))
        case SqlChecked():
            doubted = (each.id for each in answer.joins if each.id and each.outcome != "verified")
            yield from (_call("resolve", "its figures", id=each, depth="detail") for each in islice(doubted, 1))
        case Outcome():
            for twin in answer.duplicates[:1]:
                yield _call("resolve", "whether it is known already", id=twin.id, depth="detail")


def _call(tool: str, why: str, **arguments: Any) -> NextCall:
    return NextCall(tool=tool, arguments=arguments, why=why)

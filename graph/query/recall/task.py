"""The statements that bear on a task, for an agent that has not asked."""

from collections.abc import Iterator

from graph.model.memory import Sourced, TaskMemoryRequest
from graph.model.recall import RecallRequest
from graph.model.records import Statement
from graph.query.conditions import Situation
from graph.query.context import ReadContext
from graph.query.memory import is_accepted, is_read_from, sourced
from graph.query.recall.entries import enter
from graph.query.recall.relevance import SURE_OF_RULE
from graph.text.prose import MARKDOWN_SENTENCE_END
from graph.text.terms import count_terms

_READ_CHARS = 4000
# "Yes", "go on" and "run the tests" state no task.
_LEAST_TERMS = 3
# In a longer text, the one sentence that a rule bears on is lost among the others.
_MOST_TERMS_AS_ONE = 25
_MOST_PARTS = 4
# Nobody asked, so a guess must be better than in an answer.
_LIKELY = 0.8 * SURE_OF_RULE
_MOST_STATEMENTS = 4


def known_of_task(context: ReadContext, request: TaskMemoryRequest) -> list[Sourced]:
    """The closest first."""
    situation, scores = Situation.in_view(context.view), dict[str, float]()
    for part in _parts(request.text[:_READ_CHARS]):
        entries = enter(context, RecallRequest(text=part), situation, passages=False)
        likely = [each for each in entries.unconfirmed if entries.scores.get(each.id, 0) >= _LIKELY]
        for each in (*(each.document for each in entries.chosen), *likely):
            scores[each.id] = max(scores.get(each.id, 0), entries.scores.get(each.id, 0))
    records = map(context.knowledge.get, sorted(scores, key=lambda each: -scores[each]))
    statements = (each for each in records if isinstance(each, Statement) and situation.admits(each))
    wanted = [
        each for each in statements if is_accepted(context, each) and not is_read_from(context, each, request.loaded)
    ]
    return [sourced(context, each) for each in wanted[:_MOST_STATEMENTS]]


def _parts(text: str) -> Iterator[str]:
    sentences = [each for each in MARKDOWN_SENTENCE_END.split(text) if len(count_terms(each)) >= _LEAST_TERMS]
    size = len(count_terms(text))
    if size > _MOST_TERMS_AS_ONE and len(sentences) > 1:
        step = -(-len(sentences) // _MOST_PARTS)
        yield from (" ".join(sentences[start : start + step]) for start in range(0, len(sentences), step))
    elif size >= _LEAST_TERMS:
        yield text

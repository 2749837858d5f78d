"""Drafts a lesson from an incident's own texts. Each part is a quote, or is left empty."""

from collections.abc import Iterator
from typing import NamedTuple

from more_itertools import chunked

from graph.model.incidents import Story
from graph.model.operations import AddClaim
from graph.model.parts import Condition, Evidence, LessonParts
from graph.query.context import ReadContext
from graph.query.incidents.telling import stories_of
from graph.snapshot.corpus import Corpus
from graph.snapshot.documents import Document

_BATCH = 100
_MOST_PLACES = 8
_MOST_TESTS = 3


class Draft(NamedTuple):
    incident: Document
    lesson: AddClaim | str  # or why there is none


def drafts_of(context: ReadContext, incidents: list[Document]) -> Iterator[Draft]:
    for batch in chunked(incidents, _BATCH):
        stories = stories_of(context, batch)
        for each in batch:
            if corpus := context.corpus_of(each.id):
                yield Draft(each, _lesson(corpus, each, stories[each.id]))


def _lesson(corpus: Corpus, incident: Document, story: Story) -> AddClaim | str:
    history = corpus.history
    places = history.present(history.touched(incident))
    if story.superseded:
        return "the fix was superseded"
    # A symptom alone says no more than the incident does.
    if not (story.cause or (story.symptom and story.conditions and story.fix)):
        return "no cause is told, nor a symptom with its trigger and remedy"
    if not places:
        return "the fixed code is gone"
    if len(places) > _MOST_PLACES:
        return f"the fix is spread over more than {_MOST_PLACES} places"
    quotes = {
        "symptom": story.symptom,
        "trigger": story.conditions,
        "reason": story.cause,
        "remedy": story.fix,
        "check": story.check,
    }
    if all(each.text in incident.name for each in quotes.values() if each):
        return "nothing is told beyond its title"
    parts = {name: each.text + (" …" if each.cut else "") for name, each in quotes.items() if each}
    tests = history.present(history.tests_of(incident))
    if "check" not in parts and 0 < len(tests) <= _MOST_TESTS:
        parts["check"] = f"Run {', '.join(each.partition(':')[2] for each in tests)}, which the fix added or edited."
    sources = dict.fromkeys((each.source, each.text) for each in (*quotes.values(), story.exception) if each)
    return AddClaim(
        op="add_claim",
        kind="lesson",
        text=incident.name,
        about=places,
        lesson=LessonParts.model_validate(parts),
        exceptions=[Condition(text=story.exception.text)] if story.exception else [],
        learned_from=[incident.id],
        evidence=[Evidence(source=source, quote=text) for source, text in sources],
    )

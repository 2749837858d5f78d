"""The lessons and past incidents that bear on a bug report."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from graph.model.ids import repo_of, symbol_id
from graph.model.knowledge import Shown
from graph.model.reads import FileHit, IncidentHit, LocateRequest
from graph.model.records import Claim, Concept
from graph.query.bug_report import Report
from graph.query.conditions import Situation
from graph.query.context import ReadContext
from graph.query.excerpts import best_lines
from graph.query.incidents.card import incident_hit, with_stories
from graph.query.knowledge import Knowledge, form_key, taught_key
from graph.query.recall.anchors import named_concepts, resembling
from graph.query.statements import is_current, shown_in, subjects_of, trust_order
from graph.query.tickets import fixed_tickets
from graph.snapshot.corpus import Corpus
from graph.snapshot.documents import Document, Partition
from graph.text.terms import count_terms

_READ_CHARS = 600
_CLOSE_COSINE = 0.55
_SHARED, _LEAST_TERMS = 0.6, 3

Route = tuple[Claim, float, str]  # a lesson, how strongly something leads to it, and what

_LEAST_SIMILAR = 0.5
_LEAST_SHARED = 2
_CANDIDATES = 200
_TITLE_WEIGHT = 2


def lessons_for(
    context: ReadContext,
    request: LocateRequest,
    *,
    resembled: Sequence[Route],
    places: Iterable[Sequence[FileHit]],
    incidents: Sequence[IncidentHit],
) -> list[Shown]:
    """`places` are rankings. A lesson that several ways lead to comes first, and `via` names the strongest."""
    knowledge = context.knowledge
    if not knowledge.ids_under(form_key(Claim.label)):
        return []
    routes = [
        *resembled,
        *(
            (lesson, 1 / rank, f"learned from the similar incident {hit.id}")
            for rank, hit in enumerate(incidents, 1)
            for lesson in taught_by(knowledge, [hit.id])
        ),
        *(route for hits in places for rank, hit in enumerate(hits, 1) for route in _by_place(context, hit, 1 / rank)),
    ]
    situation = Situation.in_view(context.view)
    ways: dict[str, list[Route]] = {}
    for route in sorted(routes, key=lambda each: -each[1]):
        if situation.admits(route[0]):
            ways.setdefault(route[0].id, []).append(route)
    best = sorted(ways.values(), key=lambda each: (-_strength(each), *trust_order(each[0][0]), each[0][0].id))
    if best[request.limit :]:
        context.notes.append(f"{len(best) - request.limit:,} more lessons bear on this; raise --limit")
    return [shown_in(context, each[0][0]).model_copy(update={"via": each[0][2]}) for each in best[: request.limit]]


def lessons_resembling(context: ReadContext, report: Report, *, vectors: bool) -> list[Route]:
    """The lessons that match the report's text."""
    claims = (
        each for corpus in context.statement_corpora.values() for each in corpus.postings(Partition.CLAIM).documents
    )
    if not any(each.kind == "lesson" for each in claims):
        return []
    situation = Situation.in_view(context.view)
    return [each for each in _by_text(context, report, vectors=vectors) if situation.admits(each[0])]


def taught_by(knowledge: Knowledge, incidents: Iterable[str]) -> list[Claim]:
    lessons = {each.id: each for incident in incidents for each in knowledge.under(taught_key(incident), Claim)}
    return [each for each in lessons.values() if is_current(each, knowledge.moment)]


def _strength(routes: Sequence[Route]) -> float:
    """Each further route counts half as much, or a lesson about ten places would always come first."""
    return sum(strength / 2**place for place, (_, strength, _) in enumerate(routes))


def _by_text(context: ReadContext, report: Report, *, vectors: bool) -> Iterator[Route]:
    terms = report.query.weights.keys()
    text = report.text[:_READ_CHARS]
    for document, cosine, _ in resembling(context, text if report.title in text else report.title, vectors=vectors):
        lesson = context.knowledge.get(document.id)
        if isinstance(lesson, Claim) and lesson.kind == "lesson" and is_current(lesson, context.view.moment):
            symptom = count_terms((lesson.lesson and lesson.lesson.symptom) or lesson.text).keys()
            if len(symptom & terms) >= max(_SHARED * len(symptom), min(_LEAST_TERMS, len(symptom)), 2):
                yield lesson, 1.5, "the report has the words of its symptom"
            elif cosine >= _CLOSE_COSINE:
                yield lesson, 2 * cosine, "near in meaning"
    for concept, _ in named_concepts(context, text):
        for lesson in _about(context.knowledge, concept.id):
            yield lesson, 0.8, f"the report names {concept.name}"


def _by_place(context: ReadContext, hit: FileHit, strength: float) -> Iterator[Route]:
    """What holds for a class holds for its methods, and what holds for a concept holds for its code."""
    knowledge, document = context.knowledge, context.document(hit.id)
    parts = document.qualname.split(".") if document else []
    around = [symbol_id(repo_of(hit.id), hit.path, ".".join(parts[:count])) for count in range(1, len(parts))]
    for place in (hit.id, *around):
        share = strength if place == hit.id else strength / 2
        yield from ((lesson, share, f"about {place}") for lesson in _about(knowledge, place))
        for concept in knowledge.under(place, Concept):
            if place in subjects_of(concept) and is_current(concept, knowledge.moment):
                via = f"about {concept.name}, which {place} implements"
                yield from ((lesson, share / 2, via) for lesson in _about(knowledge, concept.id))


def _about(knowledge: Knowledge, subject: str) -> Iterator[Claim]:
    lessons = (each for each in knowledge.under(subject, Claim) if each.kind == "lesson")
    return (each for each in lessons if subject in subjects_of(each) and is_current(each, knowledge.moment))


class _Match(NamedTuple):
    incident: Document
    corpus: Corpus
    text: Document  # the commit or the ticket that resembles the report
    score: float


def similar_incidents(
    context: ReadContext, report: Report, commits: Sequence[tuple[Document, float]], limit: int
) -> list[IncidentHit]:
    """`commits` are those whose message resembles the report, with their scores, best first."""
    strengths: dict[str, float] = {}
    matches: dict[str, _Match] = {}
    # Commits and tickets are scored by different statistics, so each is weighed by the share of the title that it has.
    for found in (_by_message(context, commits), _by_ticket(context, report)):
        telling = list(islice((each for each in found if _is_telling(each, report)), limit))
        for each in (each for each in telling if each.score >= _LEAST_SIMILAR * telling[0].score):
            strength = each.score / telling[0].score * _coverage(telling[0], report)
            if strength > strengths.get(each.incident.id, 0):
                strengths[each.incident.id], matches[each.incident.id] = strength, each
    least = _LEAST_SIMILAR * max(strengths.values(), default=0)
    best = [matches[each] for each in sorted(strengths, key=lambda each: -strengths[each]) if strengths[each] >= least]
    versions = context.versions(each.incident.id for each in best[:limit])
    return with_stories(
        context, [_hit(context, report, each, versions[each.incident.id]["doc"]) for each in best[:limit]]
    )


def _by_message(context: ReadContext, commits: Sequence[tuple[Document, float]]) -> Iterator[_Match]:
    for commit, score in commits:
        if (corpus := context.corpus_of(commit.id)) and (fix := corpus.history.incidents.get(commit.past.sha)):
            yield _Match(fix, corpus, commit, score)


def _by_ticket(context: ReadContext, report: Report) -> list[_Match]:
    """Incidents whose ticket matches the report. A report resembles earlier reports more than commit messages."""
    matches = []
    for repo in context.view.focused_steps:
        fixed, incidents = fixed_tickets(context, repo), context.code(repo).history.incidents
        for corpus in {each.corpus.timeline: each.corpus for each in fixed.values()}.values():
            tickets = [each.document for each in fixed.values() if each.corpus.timeline == corpus.timeline]
            scores = corpus.score(tickets, report.query.weights)
            scores += _TITLE_WEIGHT * corpus.score(tickets, report.title_query.weights)
            matches += [
                _Match(incidents[commit.past.sha], corpus, tickets[place], float(scores[place]))
                for place in (-scores).argsort(kind="stable")[:_CANDIDATES]
                for commit in fixed[tickets[place].id].commits
                if commit.past.sha in incidents
            ]
    return sorted(matches, key=lambda each: (-round(each.score, 9), each.incident.id))


def _is_telling(match: _Match, report: Report) -> bool:
    """Whether enough words are shared. A single one counts only if the report is very short."""
    asked = report.query.weights
    return len(match.corpus.matched(match.text, asked)) >= (_LEAST_SHARED if len(asked) > _LEAST_SHARED else 1)


def _coverage(match: _Match, report: Report) -> float:
    title = report.title_query.weights
    return (1 + len(match.corpus.matched(match.text, title))) / (1 + len(title))


def _hit(context: ReadContext, report: Report, match: _Match, message: str) -> IncidentHit:
    code, lines = context.code(repo_of(match.incident.id)), message.split("\n")
    excerpt = best_lines(lines, [(1, len(lines))], code.weights(Partition.COMMIT, report.query.weights), count=2)
    words = report.query.spell(match.corpus.matched(match.text, report.query.weights))
    reason = f"words: {words}" if match.text.past.sha else f"words of {match.text.id}: {words}"
    return incident_hit(code.history, match.incident, reason=reason, excerpt=excerpt)

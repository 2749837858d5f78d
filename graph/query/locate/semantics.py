"""Clues from the semantic layer: a report's concepts, the documents that it resembles, and lessons on what it names."""

from collections.abc import Iterable, Iterator, Mapping

import numpy as np

from graph.model.documents import Section
from graph.model.ids import repo_of
from graph.model.records import Claim, Concept, Relation, Statement
from graph.query.bug_report import Report
from graph.query.conditions import Situation
from graph.query.context import ReadContext
from graph.query.locate.clues import Clues
from graph.query.locate.words import TELLING, TITLE
from graph.query.recall.anchors import distinct, named_concepts
from graph.query.sections import holding, sections_mentioning, sections_quoted_by
from graph.query.statements import is_current, subjects_of
from graph.snapshot.corpus import Corpus
from graph.snapshot.documents import Document, Partition
from graph.snapshot.postings import best_places

_SECTIONS = 30
_SECTIONS_PER_SEED = 8
_CONCEPTS = 10
_IN_THE_BODY = 0.5

Vote = tuple[Document, float, str]


def note_semantics(context: ReadContext, clues: Clues, report: Report, seeds: Mapping[str, float]) -> None:
    """`seeds` are the symbols that the report names or matches best."""
    if not (context.statement_corpora and clues.corpus.files):
        return
    walk = _Walk(context, clues.corpus)
    concepts = list(concepts_in(context, report))
    clues.note_sums("concept", (vote for concept, share in concepts for vote in walk.from_concept(concept, share)))
    clues.note_sums("lesson_on_named", (vote for seed in seeds.items() for vote in walk.through_lessons(*seed)))
    defining = (
        (section, share, f"the report names {concept.name}, whose definition mentions it")
        for concept, share in concepts
        for section in sections_quoted_by(context, concept)
    )
    similar = (
        (section, share, f"the report resembles {section.address}, which mentions it")
        for corpus in walk.about_code(context)
        for section, share in _similar_sections(context, corpus, report)
    )
    beside = (
        (section, share, f"{section.address} mentions it with {clues.corpus.documents[seed].name}")
        for seed, share in seeds.items()
        for section in sections_mentioning(context, seed)[:_SECTIONS_PER_SEED]
    )
    clues.note_sums("defined_with", walk.mentioned(defining))
    clues.note_sums("documented", walk.mentioned(similar))
    clues.note_sums("documented_with", (vote for vote in walk.mentioned(beside) if vote[0].id not in seeds))


class _Walk:
    """Follows only statements that are active, are not gaps, and apply to this repo."""

    def __init__(self, context: ReadContext, code: Corpus) -> None:
        self._knowledge, self._code = context.knowledge, code
        self._situation = Situation(version=None, repo=repo_of(next(iter(code.files.values())).id), path=None)

    def about_code(self, context: ReadContext) -> Iterator[Corpus]:
        """A record that refers to a repo's code has that repo among its scopes."""
        names = (each.name for each in context.view.timelines if self._situation.repo in each.scopes)
        return filter(None, map(context.statement_corpora.get, names))

    def from_concept(self, concept: Concept, share: float) -> Iterator[Vote]:
        if self._counts(concept):
            yield from self._votes(
                subjects_of(concept), 3 * share, f"it implements {concept.name}, which the report names"
            )
            for each in self._about(concept.id):
                is_code = isinstance(each, Relation) and each.verb in ("IMPLEMENTED_BY", "STORED_IN")
                reason = f"the report names {concept.name}, which {each.id} ties to it"
                yield from self._votes(subjects_of(each), 3 * share if is_code else share, reason)

    def through_lessons(self, seed: str, share: float) -> Iterator[Vote]:
        for each in self._about(seed):
            if isinstance(each, Claim) and each.kind == "lesson":
                others = [subject for subject in subjects_of(each) if subject != seed]
                reason = f"the lesson {each.id} is about it and {self._code.documents[seed].name}"
                yield from self._votes(others, share, reason)

    def mentioned(self, sections: Iterable[tuple[Section, float, str]]) -> Iterator[Vote]:
        for section, share, reason in sections:
            yield from self._votes(section.targets, share, reason)

    def _about(self, subject: str) -> Iterator[Statement]:
        statements = self._knowledge.under(subject, Statement)
        return (each for each in statements if subject in subjects_of(each) and self._counts(each))

    def _counts(self, statement: Statement) -> bool:
        is_sound = statement.status == "active" and not statement.gap
        return is_sound and is_current(statement, self._knowledge.moment) and self._situation.admits(statement)

    def _votes(self, ids: Iterable[str], share: float, reason: str) -> list[Vote]:
        places = [each for each in map(self._code.documents.get, ids) if each and each.path]
        places = [each for each in places if each.partition != Partition.OTHER_FILE]
        return [(each, share / len(places) ** 0.5, reason) for each in places]


def concepts_in(context: ReadContext, report: Report) -> Iterator[tuple[Concept, float]]:
    titled = list(named_concepts(context, report.title))
    in_title = {each.document.id for each in titled}
    for found in distinct([*titled, *named_concepts(context, report.text)])[:_CONCEPTS]:
        concept = context.knowledge.get(found.document.id)
        if isinstance(concept, Concept) and is_current(concept, context.knowledge.moment):
            yield concept, 1 if concept.id in in_title else _IN_THE_BODY


def _similar_sections(context: ReadContext, corpus: Corpus, report: Report) -> list[tuple[Section, float]]:
    """The best matching sections, scored as shares of the best, raised to a power that widens the gaps."""
    partition = corpus.postings(Partition.SECTION)
    if not partition.documents:
        return []
    terms = report.query.weights
    scores = partition.scores(
        terms.ids(corpus), report.weights[[TITLE, TELLING]] * terms.rarity(corpus, Partition.SECTION)
    )
    summed = (scores / np.maximum(scores.max(axis=1, keepdims=True), 1e-9)).sum(axis=0) / 2
    shares = {partition.documents[place].id: float(summed[place]) ** 4 for place in best_places(summed, _SECTIONS)}
    sections = (each for each in map(context.knowledge.get, shares) if isinstance(each, Section))
    return [(each, shares[each.id]) for each in holding(context, sections)]

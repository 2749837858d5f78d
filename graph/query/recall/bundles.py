"""From anchors to bundles: statements that are shown together or not at all."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate
from typing import NamedTuple

from graph.model.ids import file_id, repo_of, symbol_id
from graph.model.knowledge import Shown
from graph.model.records import Claim, Concept, Record, Relation, Statement
from graph.model.table_names import tables_of
from graph.model.tables import Column, Table, Tabular
from graph.query.conditions import Situation
from graph.query.context import ReadContext
from graph.query.data.finding import connecting, joins_of
from graph.query.statement_text import column_text, token_count
from graph.query.statements import is_current, shown_in, subjects_of, trust_order
from graph.snapshot.documents import Document

_ASKED = "the question"
_HOPS = 2
_MOST_SUBJECTS = 200
_TOKENS_OF_COLUMNS = 400


class Bundle(NamedTuple):
    statements: list[Record]  # the first is why it is here
    via: str
    after: str | None = None  # a metric without whose card these tables and joins would be half a meaning


class Bundler:
    def __init__(
        self, context: ReadContext, situation: Situation, relevance: Mapping[str, float], *, expired: bool
    ) -> None:
        self._context = context
        self._knowledge = context.knowledge
        self._situation = situation
        self._relevance = relevance
        self._with_expired = expired
        self._asked: dict[str, Tabular] = {}
        self.filtered: set[str] = set()
        self.subjects: dict[str, str] = {}

    def bundles(self, anchors: Sequence[Document]) -> list[Bundle]:
        """The bundles, nearest to an anchor first.

        The walk continues only through active statements that are not gaps.
        """
        named = (self._knowledge.get(each.id) for each in anchors)
        self._asked = {each.id: each for each in named if isinstance(each, Tabular) and each.is_live}
        entries: list[tuple[Record, str]] = [
            (record, _ASKED) for each in anchors if (record := self._asked.get(each.id) or self._usable(each.id))
        ]
        entries[:0] = [(each, _ASKED) for each in self._between([record for record, _ in entries])]
        frontier = {subject: each.name for each in anchors for subject in self._subjects_of_anchor(each)}
        found: dict[str, Bundle] = {}
        for _ in range(_HOPS):
            frontier = dict(list(frontier.items())[:_MOST_SUBJECTS])
            self.subjects |= frontier
            reached = [*entries, *sorted(self._about(frontier), key=lambda each: self._order(each[0]))]
            for statement, via in reached:
                if statement.id not in found and (bundle := self._bundle(statement, via)):
                    found[statement.id] = bundle
            onward = (each for statement, _ in reached if statement.id in found for each in self._onward(statement))
            entries, frontier = [], {subject: via for subject, via in onward if subject not in self.subjects}
        return _metrics_first(list(found.values()))

    def shown(self, record: Record) -> Shown:
        """A table lists its columns only if the question is about it, and fewer if it is about several."""
        result = shown_in(self._context, record)
        if isinstance(record, Table):
            columns = result.card.pop("columns", [])
            if record.id in self._asked:
                room = _TOKENS_OF_COLUMNS / len(self._asked) ** 2
                costs = accumulate(token_count(column_text(each)) + 2 for each in columns)
                count = sum(cost <= room for cost in costs)
                result.card |= {"columns": columns[:count], "more_columns": len(columns) - count}
            else:
                result.card = {
                    name: value for name, value in result.card.items() if name not in ("made_from", "read_from")
                }
        return result

    def _between(self, asked: Sequence[Record]) -> list[Relation]:
        """How the tables of one question join, with what the data refused."""
        if not self._asked:
            return []
        tables = tables_of(ref for each in asked for ref in (each.sources if isinstance(each, Concept) else [each.id]))
        direct = [
            join for each in tables for join in joins_of(self._knowledge, each) if set(join.tables) <= set(tables)
        ]
        joins = [*connecting(self._knowledge, tables)[0], *(each for each in direct if each.tables[1:])]
        return [each for each in joins if self._usable(each.id)]

    def _subjects_of_anchor(self, anchor: Document) -> list[str]:
        if asked := self._asked.get(anchor.id):
            columns = asked.columns if isinstance(asked, Table) else []
            return [anchor.id, *(each for each in columns if self._knowledge.ids_under(each))]
        if not anchor.path:
            return [anchor.id] if not anchor.body or self._usable(anchor.id) else []
        return places_of(self._context, anchor)

    def _about(self, subjects: Mapping[str, str]) -> Iterator[tuple[Statement, str]]:
        for subject, via in ((each, via) for own, via in subjects.items() for each in self._context.stated_as(own)):
            if concept := self._usable(subject):
                yield concept, via
            for statement in self._knowledge.under(subject, Statement):
                if subject in subjects_of(statement) and self._usable(statement.id) and self._bears(statement, subject):
                    yield statement, via

    def _bears(self, statement: Statement, subject: str) -> bool:
        """Whether a statement is relevant to a subject.

        Two metrics are not related by sharing a table, and an unverified join is shown only if its table was asked
        about.
        """
        is_asked = subject in self._asked or any(each in self._asked for each in tables_of([subject]))
        if isinstance(statement, Relation) and statement.join:
            grade = statement.grade_at(self._knowledge.moment)
            return grade in ("verified", "asserted") or (is_asked and (self._with_expired or grade == "gap"))
        return is_asked or not (isinstance(statement, Concept) and statement.sources and tables_of([subject]))

    def _onward(self, statement: Record) -> Iterator[tuple[str, str]]:
        if not isinstance(statement, Statement) or statement.status != "active" or statement.gap:
            return
        if isinstance(statement, Concept):
            yield from ((each, statement.name) for each in (statement.id, *subjects_of(statement)))
        elif isinstance(statement, Claim):
            concepts = (each for each in map(self._usable, statement.about) if isinstance(each, Concept))
            yield from ((each.id, each.name) for each in concepts)

    def _bundle(self, record: Record, via: str) -> Bundle | None:
        members = [record]
        if isinstance(record, Relation) and not record.join:
            ends = filter(None, map(self._knowledge.get, (record.source, record.target)))
            usable = [each if isinstance(each, Tabular) else self._usable(each.id) for each in ends]
            if not all(usable):
                return None
            members += filter(None, usable)
        return Bundle([*members, *(each for member in members for each in self._data_of(member))], via)

    def _data_of(self, record: Record) -> list[Record]:
        """A metric's tables, the joins between them, and how they reconcile. A join's or a column's tables."""
        knowledge = self._knowledge
        if isinstance(record, Relation | Column):
            return list(
                filter(None, map(knowledge.get, record.tables if isinstance(record, Relation) else [record.table]))
            )
        own = tables_of(record.sources) if isinstance(record, Concept) else []
        joins = connecting(knowledge, own)[0]
        tables = map(knowledge.get, dict.fromkeys([*own, *(end for each in joins for end in each.tables)]))
        checks = (
            each
            for table in own
            for each in knowledge.under(table, Claim)
            if each.reconciled and each.about[0] == table
        )
        return [
            *(each for each in tables if each and each.is_live),
            *joins,
            *(each for each in checks if self._usable(each.id)),
        ]

    def _usable(self, record_id: str) -> Statement | None:
        record, moment = self._knowledge.get(record_id), self._knowledge.moment
        if not isinstance(record, Statement):
            return None
        if not (record.holds_at(moment) if self._with_expired else is_current(record, moment)):
            return None
        if not self._situation.admits(record):
            self.filtered.add(record_id)
            return None
        return record

    def _order(self, statement: Statement) -> tuple[object, ...]:
        is_concept, is_join = isinstance(statement, Concept), isinstance(statement, Relation) and bool(statement.join)
        return (
            not is_concept,
            is_join,
            -round(self._relevance.get(statement.id, 0), 1),
            *trust_order(statement),
            statement.id,
        )


def places_of(context: ReadContext, code: Document) -> list[str]:
    """What holds for a class or a file holds inside it, and a question about one is about its members."""
    repo, parts = repo_of(code.id), code.qualname.split(".")
    members = context.code(repo).members(code)
    around = [symbol_id(repo, code.path, ".".join(parts[:count])) for count in range(len(parts) - 1, 0, -1)]
    known = [each.id for each in members if any(map(context.knowledge.ids_under, context.stated_as(each.id)))]
    return [code.id, *around, file_id(repo, code.path), *known]


def _metrics_first(bundles: list[Bundle]) -> list[Bundle]:
    """Orders each bundle that has a table of a metric that was asked about after that metric's own bundle."""
    metrics: dict[str, str] = {}
    for bundle in (each for each in bundles if each.via == _ASKED):
        if isinstance(metric := bundle.statements[0], Concept):
            metrics = {each.id: metric.id for each in bundle.statements if isinstance(each, Table)} | metrics
    placed: dict[str, Bundle] = {}
    by_id = {each.statements[0].id: each for each in bundles}
    for key, bundle in by_id.items():
        is_asked_card = isinstance(bundle.statements[0], Concept) and bundle.via == _ASKED
        after = (
            None
            if is_asked_card
            else next((metrics[each.id] for each in bundle.statements if each.id in metrics), None)
        )
        if after:
            placed.setdefault(after, by_id[after])
        placed.setdefault(key, bundle._replace(after=after))
    return list(placed.values())

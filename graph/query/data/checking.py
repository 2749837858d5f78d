"""`check --sql`: which joins of a query are verified, which are not, and which were retracted."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from sqlglot import Dialect, exp

from graph.errors import BadInput
from graph.model.joins import CheckedJoin, SqlChecked, SqlCheckRequest
from graph.model.records import Relation
from graph.model.table_names import column_id, folded, joins_key
from graph.query.context import ReadContext
from graph.query.data.cards import reasons_of
from graph.query.data.finding import rank, tables_named
from graph.query.data.listing import NO_TABLES, tables_in_focus
from graph.query.data.sql.parsing import UnparsableError, dialects_for, name_of, parsed, statements
from graph.query.data.sql.sources import Origin
from graph.query.data.sql.tracing import Known, Pair, Tracer

_WORST_FIRST = ("blocked", "flagged", "verified")
_STATEMENTS = (exp.Query, exp.DML, exp.DDL)
_HARMLESS = (exp.Set, exp.Use, exp.Transaction, exp.Commit, exp.Rollback, exp.Drop, exp.Pragma, exp.Declare)
_EXPLAIN = re.compile(r"(?i)explain\s+(?:\([^()]*\)\s*|analy[sz]e\s+|verbose\s+|query\s+plan\s+)*")
_REFERENCE = re.compile(r"""\{\{\s*(?:ref|source)\([^()]*?['"](\w+)['"]\s*\)\s*\}\}""")


class _Query(NamedTuple):
    optional: set[frozenset[Origin]]
    catalogs: set[tuple[str, str]]  # each table, with the database that it is said to lie in


def check_sql(context: ReadContext, request: SqlCheckRequest) -> SqlChecked:
    found: dict[tuple[str, str], CheckedJoin] = {}
    for tree in _trees(_REFERENCE.sub(r"\1", request.sql), request.dialect):
        tracer = Tracer(lambda name: _known(context, name))
        try:
            tracer.trace(tree)
        except RecursionError:
            raise BadInput("the SQL is nested too deeply, so nothing was checked") from None
        query = _Query(tracer.optional, {(name_of(each), each.catalog.casefold()) for each in tree.find_all(exp.Table)})
        checked = [each for pairs in tracer.joins for each in _checked(context, pairs, query)]
        checked += [
            CheckedJoin(on=f"{one} with {other}", outcome="flagged", reason="no equality of their columns joins them")
            for one, other in tracer.loose
        ]
        found |= {(each.on, each.outcome): each for each in checked}
        unknown = [each for each in tracer.tables if not tables_named(context, each)]
        context.notes += [f"unknown tables: {', '.join(unknown)}" if tables_in_focus(context) else NO_TABLES] * bool(
            unknown
        )
    joins = sorted(found.values(), key=lambda each: _WORST_FIRST.index(each.outcome))
    return context.complete(SqlChecked(passed=all(each.outcome != "blocked" for each in joins), joins=joins))


def _trees(sql: str, dialect: str | None) -> list[exp.Expr]:
    if dialect:
        try:
            Dialect.get_or_raise(dialect := dialect.lower().replace("postgresql", "postgres"))
        except ValueError:
            raise BadInput(f"there is no dialect {dialect!r}; try {', '.join(dialects_for(''))}") from None
    dialects, trees = [dialect] if dialect else dialects_for(sql), list[exp.Expr]()
    for text, line in statements(sql, dialects[0]):
        try:
            tree = parsed(text[prefix.end() :] if (prefix := _EXPLAIN.match(text)) else text, dialects).tree
            if not isinstance(tree, (*_STATEMENTS, *_HARMLESS)) or any(
                not each.expressions for each in tree.find_all(exp.Select)
            ):
                raise UnparsableError("it is no query")
        except UnparsableError as error:
            raise BadInput(f"nothing was checked, since the statement at line {line} cannot be read: {error}") from None
        trees.append(tree)
    if not any(isinstance(each, _STATEMENTS) for each in trees):
        raise BadInput("nothing was checked, since the SQL has no query")
    return trees


def _known(context: ReadContext, name: str) -> Known:
    facts = [each for table in tables_named(context, name) for each in table.facts]
    is_complete = any(each.complete for each in facts)
    columns = (column.name for each in facts if each.basis != "query" for column in each.columns)
    return Known(name, list(dict.fromkeys(columns)), is_complete)


def _checked(context: ReadContext, pairs: Sequence[Pair], query: _Query) -> Iterator[CheckedJoin]:
    on = " and ".join(f"{one.table}.{one.column} = {other.table}.{other.column}" for one, other in pairs)
    made = list(_joins_made(context, pairs))
    if retracted := next((join for join, _ in made if join.is_withdrawn), None):
        yield CheckedJoin(
            on=on, outcome="blocked", id=retracted.id, reason=f"it was retracted: {retracted.status_reason}"
        )
        return
    standing = [each for each in made if each[0].holds_at(context.knowledge.moment)]
    if not standing:
        if not _is_on_own_key(context, pairs) or _departure(context, pairs, query):
            yield CheckedJoin(on=on, outcome="flagged", reason="no such join is known")
        return
    join, used = min(standing, key=lambda each: rank(context.knowledge, each[0]))
    assert join.join
    grade = join.grade_at(context.knowledge.moment)
    doubt = (
        _departure(context, used, query) or _doubt(join, used)
        if grade == "verified"
        else "; ".join(filter(None, [join.status_reason, *reasons_of(join.join)]))
    )
    if not doubt and any(tables_named(context, each.table)[1:] for each in pairs[0]):
        doubt = f"several tables have these names, and it is verified as {join.sentence} in {join.scope}; pass --repo"
    reason = doubt or reasons_of(join.join)[0]
    yield CheckedJoin(on=on, outcome="flagged" if doubt else "verified", id=join.id, grade=grade, reason=reason)


def _joins_made(context: ReadContext, pairs: Sequence[Pair]) -> Iterator[tuple[Relation, list[Pair]]]:
    """The stored joins all of whose columns the query compares. Further conditions only narrow a join."""
    ones, others = (tables_named(context, each.table) for each in pairs[0])
    for one, other in ((one, other) for one in ones for other in others if one.scope == other.scope):
        compared = {frozenset([column_id(one.id, a.column), column_id(other.id, b.column)]): (a, b) for a, b in pairs}
        for join in context.knowledge.under(joins_key(one.id), Relation):
            if all(frozenset(each) in compared for each in join.pairs):
                yield join, [compared[frozenset(each)] for each in join.pairs]


def _departure(context: ReadContext, used: Sequence[Pair], query: _Query) -> str | None:
    """Why the query may match other rows than an equality of these stored columns would."""
    if any(frozenset(each) in query.optional for each in used):
        return "the condition can hold where these columns differ, as with OR or CASE"
    names = [each.table for each in used[0]]
    for name in (each for each in names if "." in each):
        # A query that was read for its JOINs does not show that its schema exists.
        known = [each.name for table in tables_named(context, name) for each in table.facts if each.basis != "query"]
        if not any(folded(each) == folded(name) for each in known):
            return f"no table {name} is known, and what holds in another schema need not hold in this one"
    if len({catalog for name, catalog in query.catalogs if name in names}) > 1:
        return "the tables may lie in different databases, and a join is measured within one"
    return None


def _doubt(join: Relation, used: Sequence[Pair]) -> str | None:
    """Why the query's join may not be the one that was verified."""
    rewrite = join.join.measured.figures.rewrite if join.join and join.join.measured else None
    is_plain = all(each.is_plain for pair in used for each in pair)
    if rewrite:
        fault = "the query compares them as they are" if is_plain else "the query's own rewrite was not measured"
        return f"the ids differ ({rewrite.description}), and {fault}; `lorebase resolve {join.id}` has the condition"
    if not all(each.is_sure for pair in used for each in pair):
        return "which table a column is of cannot be told; name it"
    return None if is_plain else "it was verified for the columns as they are, and the query computes on them"


def _is_on_own_key(context: ReadContext, pairs: Sequence[Pair]) -> bool:
    """Whether a table is joined to itself by its primary key, as to a CTE of it. Each row then matches itself."""
    tables = tables_named(context, pairs[0][0].table)
    same = {
        a.column.casefold()
        for a, b in pairs
        if a.column.casefold() == b.column.casefold() and a.is_plain and b.is_plain
    }
    is_itself = tables == tables_named(context, pairs[0][1].table)
    return is_itself and any(
        each.primary_key and same.issuperset(map(str.casefold, each.primary_key)) for each in tables
    )

"""Follows a SQL statement's columns through aliases, CTEs and subqueries to stored tables and their joins."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from itertools import product
from math import prod
from typing import NamedTuple, TypeVar

from sqlglot import exp

from graph.query.data.sql.parsing import HOLE, UnparsableError, name_of
from graph.query.data.sql.sources import MOST_OPEN, Bound, Origin, Output, Source, bound, computed, united, unsure

T = TypeVar("T", bound=Hashable)
_WRAPPERS = (exp.Paren, exp.Where, exp.Having, exp.Qualify)
_EQUAL = (exp.EQ, exp.NullSafeEQ, exp.In)
_UNEQUAL = (exp.NEQ, exp.NullSafeNEQ)

Frames = Sequence[Sequence[Source]]
Ctes = Mapping[str, Source]
Pair = tuple[Origin, Origin]
Equality = frozenset[tuple[Source, Origin]]
_CHANGES = (exp.Update, exp.Delete, exp.Merge)
_QUERIES = (exp.Select, exp.SetOperation)
_CONDITIONS = ("where", "having", "qualify", "on")
_MOST_WORK = 1_000_000
_QUERY_COST = 200  # against a pair of columns or of sources


def _may_equate(node: exp.Expr, clause: exp.Expr) -> bool:
    """`not (a = b)` is `a <> b`, and the reverse. Inside a function or a CASE, an equality may count either way."""
    if not isinstance(node, (*_EQUAL, *_UNEQUAL)):
        return False
    above: list[exp.Expr] = []
    each: exp.Expr = node
    while each is not clause and each.parent:
        above.append(each := each.parent)
    denials = sum(isinstance(each, exp.Not) for each in above)
    if not all(isinstance(each, (*_WRAPPERS, exp.Not, exp.And, exp.Or)) for each in above):
        return isinstance(node, _EQUAL) or denials > 0
    return _is_lookup(node) or isinstance(node, _UNEQUAL) == bool(denials % 2)


def _is_lookup(node: exp.Expr) -> bool:
    """`IN` a subquery matches by equality, whatever is then made of the answer."""
    is_any = isinstance(node, exp.EQ) and isinstance(node.expression, exp.Any) and node.expression.find(exp.Select)
    return bool(is_any or (isinstance(node, exp.In) and node.args.get("query")))


def required(node: exp.Expr, equated: Callable[[exp.Expr], set[T]], *, is_denied: bool = False) -> set[T]:
    """Of the values that `equated` gives for each equality, those that must hold for any row to pass."""
    if isinstance(node, (*_WRAPPERS, exp.Not)):
        return required(node.this, equated, is_denied=is_denied != isinstance(node, exp.Not))
    if isinstance(node, exp.And | exp.Or):
        first, *rest = (required(each, equated, is_denied=is_denied) for each in node.flatten(unnest=False))
        return first.union(*rest) if isinstance(node, exp.And) != is_denied else first.intersection(*rest)
    is_choice = len(node.expressions) > 1 or isinstance(node.args.get("expression"), exp.All)
    return equated(node) if isinstance(node, _UNEQUAL if is_denied else _EQUAL) and not is_choice else set()


class Known(NamedTuple):
    name: str
    columns: Sequence[str] = ()
    is_complete: bool = False


class Tracer:
    def __init__(self, known: Callable[[str], Known]) -> None:
        self._known = known
        self._work = 0
        self._join_pairs: defaultdict[tuple[object, ...], dict[Pair, None]] = defaultdict(dict)
        self._equalities: set[Equality] = set()
        self._required: set[Equality] = set()
        self._linked: list[tuple[Source, Source]] = []
        self.tables: dict[str, None] = {}
        self.used: set[Origin] = set()
        self.loose: list[tuple[str, str]] = []  # tables that are joined by no equality of their columns

    @property
    def joins(self) -> list[list[Pair]]:
        """For each two tables, the pairs of columns that must all be equal."""
        return [list(each) for each in dict.fromkeys(tuple(pairs) for pairs in self._join_pairs.values())]

    @property
    def optional(self) -> set[frozenset[Origin]]:
        """The pairs of columns that need not be equal for two rows to meet, as in one arm of an OR."""
        return {frozenset(origin for _, origin in each) for each in self._equalities - self._required}

    def trace(self, node: exp.Expr, ctes: Ctes | None = None, outer: Frames = ()) -> Source:
        """What the statement selects."""
        self._spend(_QUERY_COST)
        ctes = self._with_ctes(node, ctes or {}, outer)
        if isinstance(node, exp.SetOperation):
            return united([self.trace(each, ctes, outer) for each in _branches(node)])
        if isinstance(node, (exp.Select, *_CHANGES)):
            return self._select(node, ctes, outer)
        if isinstance(node, exp.Insert) and (table := node.this.find(exp.Table)):
            target = self._source(table, {}, ())
            for column in node.this.expressions:
                self.used |= target.origins(column.name)
        inner = [self.trace(each, ctes, outer) for each in _own(node) if isinstance(each, (*_QUERIES, *_CHANGES))]
        return inner[0] if inner else Source()

    def _spend(self, work: int) -> None:
        """A recursive CTE is traced twice, and a column without a table may be of any source."""
        self._work += work
        if self._work > _MOST_WORK:
            raise UnparsableError("it has too many subqueries and joins to follow")

    def _with_ctes(self, node: exp.Expr, ctes: Ctes, outer: Frames) -> Ctes:
        clause, ctes = node.args.get("with_"), dict(ctes)
        for cte in clause.expressions if clause else []:
            key, body = cte.alias.casefold(), cte.this.unnest()
            if clause and clause.args.get("recursive") and isinstance(body, exp.SetOperation):
                ctes[key] = self.trace(_branches(body)[0], ctes, outer).named("", cte.alias_column_names)
            ctes[key] = self.trace(body, ctes, outer).named("", cte.alias_column_names)
        return ctes

    def _select(self, node: exp.Expr, ctes: Ctes, outer: Frames) -> Source:
        sources: list[Source] = []
        frames = [sources, *outer]
        start, using = node.args.get("from_"), node.args.get("using") or []
        parts = [start.this] if start else []
        if isinstance(node, _CHANGES):
            # T-SQL names its target by an alias that the FROM clause gives.
            aliases = {each.alias.casefold() for part in parts for each in part.find_all(exp.Table)}
            parts += [node.this] if node.this.name.casefold() not in aliases else []
            parts += using if isinstance(using, list) else [using]
        for part in [*parts, *(node.args.get("joins") or []), *(node.args.get("laterals") or [])]:
            self._add(part, sources, ctes, outer)
        result = Source(tables=list(dict.fromkeys(table for each in sources for table in each.tables)))
        for each in node.expressions if isinstance(node, exp.Select) else []:
            self._project(each, result, ctes, frames)
        for key, held in node.args.items():
            is_done = key in ("with_", "from_", "joins", "laterals", "using", "this", "tables")
            if not is_done and not (key == "expressions" and isinstance(node, exp.Select)):
                for clause in (
                    each for each in (held if isinstance(held, list) else [held]) if isinstance(each, exp.Expr)
                ):
                    self._read(
                        clause, ctes, frames, filters=sources if key in _CONDITIONS else None, aliases=result.outputs
                    )
        self._note_loose(sources)
        return result

    def _add(self, node: exp.Expr, sources: list[Source], ctes: Ctes, outer: Frames) -> None:
        before = list(sources)
        self._spend(len(before))
        is_nest = isinstance(node, exp.Subquery) and isinstance(node.this, exp.Table | exp.Subquery) and not node.alias
        if isinstance(node, exp.Join) or is_nest:
            self._add(node.this, sources, ctes, outer)
        else:
            sources.append(self._source(node, ctes, [before, *outer]))
        if isinstance(node, exp.Join):
            added = sources[len(before) :]
            names = [each.name for each in node.args.get("using") or []]
            if node.method.upper() == "NATURAL":
                names = [key for each in added for key in each.outputs if any(key in old.outputs for old in before)]
            for name in names:
                left, right = (bound(name, "", [side]) or _anywhere(name, side) for side in (before, added))
                self.used.update(origin for _, origins in (*left, *right) for origin in origins)
                left = [*left[:1], *((each, unsure(origins)) for each, origins in left[1:])]
                self._add_join(left, right, None)
                self._required |= _equalities(left, right)
            if condition := node.args.get("on"):
                self._read(condition, ctes, [sources, *outer], filters=added if node.side else sources)
        for join in node.args.get("joins") or []:
            self._add(join, sources, ctes, outer)

    def _source(self, node: exp.Expr, ctes: Ctes, frames: Frames) -> Source:
        if isinstance(node, exp.Table) and isinstance(node.this, exp.Identifier | exp.Dot):
            source = None if node.db else ctes.get(node.name.casefold())
            if source is None and HOLE not in node.name and not node.this.args.get("temporary"):
                name, columns, is_complete = self._known(name_of(node))
                outputs = {each.casefold(): Output(each, frozenset([Origin(name, each)])) for each in columns}
                source = Source("", outputs, [] if is_complete else [name], [name], name)
                self.tables[name] = None
            return (source or Source()).named(node.alias_or_name, node.alias_column_names)
        if isinstance(node, exp.Subquery) and isinstance(node.this, exp.Table):
            return self.trace(exp.select("*").from_(node.this.copy()), ctes, frames).named(node.alias)
        linked_before = len(self._linked)
        inner = [self.trace(each, ctes, frames) for each in _own(node) if isinstance(each, _QUERIES)]
        source = (inner[0] if inner else Source()).named(node.alias, node.alias_column_names)
        # A lateral subquery is joined by the conditions inside it.
        self._linked += [(source, end) for pair in self._linked[linked_before:] for end in pair if end in frames[0]]
        return source

    def _project(self, node: exp.Expr, result: Source, ctes: Ctes, frames: Frames) -> None:
        star = node if isinstance(node, exp.Star) else node.this if isinstance(node, exp.Column) else None
        if not isinstance(star, exp.Star):
            origins = frozenset(origin for _, found in self._read(node, ctes, frames) for origin in found)
            name = node.output_name or f"{HOLE}{len(result.outputs)}"
            result.outputs[name.casefold()] = Output(name, origins if _is_plain(node) else computed(origins))
            return
        qualifier = node.table.casefold() if isinstance(node, exp.Column) else ""
        left_out = {each.name.casefold() for each in star.args.get("except_") or []}
        renamed = {each.this.name.casefold(): each.alias for each in star.args.get("rename") or []}
        for source in (each for each in frames[0] if qualifier in ("", each.alias.casefold())):
            result.open = [*result.open, *source.open][:MOST_OPEN]
            for key, each in source.outputs.items():
                if key not in left_out:
                    name = renamed.get(key, each.name)
                    result.outputs.setdefault(name.casefold(), Output(name, each.origins))
        for each in star.args.get("replace") or []:
            self._project(each, result, ctes, frames)

    def _read(
        self,
        clause: exp.Expr,
        ctes: Ctes,
        frames: Frames,
        *,
        filters: Sequence[Source] | None = None,
        aliases: Mapping[str, Output] | None = None,
    ) -> Bound:
        """Takes in an expression, and returns its columns. A condition `filters` the rows of some sources."""
        values: dict[int, list[Bound]] = {}  # of a column; or of each column of a subquery
        for node in [clause] if isinstance(clause, _QUERIES) else [clause, *_own(clause)]:
            if isinstance(node, _QUERIES):
                inner = self.trace(node, ctes, frames)
                values[id(node)] = [[(inner, each.origins)] for each in inner.outputs.values()]
            # `""` is MySQL's empty string, which other dialects take for a column.
            elif isinstance(node, exp.Column) and node.name and HOLE not in node.name and not node.is_star:
                found, alias = bound(node.name, node.table, frames), (aliases or {}).get(node.name.casefold())
                is_stored = any(node.name.casefold() in each.outputs for each, _ in found)
                if alias and not node.table and not is_stored:
                    owners = [each for each in frames[0] if any(one.table in each.tables for one in alias.origins)]
                    found = [(each, alias.origins) for each in owners[:1]]
                values[id(node)] = [found]
                self._spend(sum(len(origins) for _, origins in found))
                self.used.update(origin for _, origins in found for origin in origins)
        if filters is not None:
            self._read_condition(clause, values, filters)
        return [each for columns in values.values() for found in columns for each in found]

    def _read_condition(self, clause: exp.Expr, values: Mapping[int, list[Bound]], filters: Sequence[Source]) -> None:
        def equated(node: exp.Expr) -> set[Equality]:
            found = (each for sides in _compared(node, values) for each in _equalities(*sides))
            return {each for each in found if any(source in filters for source, _ in each)}

        for node in (each for each in (clause, *_own(clause)) if _may_equate(each, clause)):
            for left, right in _compared(node, values):
                self._add_join(left, right, _branch_of(node, clause))
            self._required |= equated(node) if _is_lookup(node) else set()
        self._required |= required(clause, equated)

    def _add_join(self, left: Bound, right: Bound, branch: int | None) -> None:
        self._spend(10 * prod(sum(len(origins) + 1 for _, origins in side) for side in (left, right)))
        self._equalities |= _equalities(left, right)
        for (one, ones), (other, others) in product(left, right):
            pairs = [(a, b) for a, b in product(sorted(ones), sorted(others)) if one is not other or a.table != b.table]
            if pairs or not (one.tables and other.tables):
                self._linked.append((one, other))
            for a, b in pairs:
                is_turned = (other, one, branch, b.table, a.table) in self._join_pairs
                key = (other, one, branch, b.table, a.table) if is_turned else (one, other, branch, a.table, b.table)
                self._join_pairs[key][(b, a) if is_turned else (a, b)] = None

    def _note_loose(self, sources: Sequence[Source]) -> None:
        groups = {each: {each} for each in sources}
        for one, other in self._linked:
            if other not in groups.get(one, ()):
                group = groups.get(one, {one}) | groups.get(other, {other})
                groups |= dict.fromkeys(group, group)
        stored = [each for each in sources if each.tables]
        for place, source in enumerate(stored[1:], 1):
            if groups[source].isdisjoint(stored[:place]):
                self.loose.append((stored[0].tables[0], source.tables[0]))


def _own(node: exp.Expr) -> Iterator[exp.Expr]:
    """The nodes inside `node`, including subqueries but not their contents."""
    stops = (*_QUERIES, *_CHANGES, exp.With)
    found = node.dfs(prune=lambda each: each is not node and isinstance(each, stops))
    return (each for each in found if each is not node)


def _branches(node: exp.Expr) -> list[exp.Expr]:
    found: list[exp.Expr] = []
    while isinstance(node, exp.SetOperation) and not (found and node.args.get("with_")):
        found.append(node.expression)
        node = node.this
    return [node, *reversed(found)]


def _anywhere(name: str, sources: Sequence[Source]) -> Bound:
    """Binds a column that no table is known to have to the last source."""
    return [(each, each.origins(name)) for each in sources[-1:]]


def _is_plain(node: exp.Expr) -> bool:
    while isinstance(node, exp.Alias | exp.Paren | exp.Cast | exp.Collate | exp.Subquery | exp.Any | exp.All):
        node = node.this
    return isinstance(node, (exp.Column, *_QUERIES))


def _compared(node: exp.Expr, values: Mapping[int, list[Bound]]) -> Iterator[tuple[Bound, Bound]]:
    listed = [node.args["query"]] if node.args.get("query") else node.expressions
    others = listed if isinstance(node, exp.In) else [node.expression]
    for other in others:
        yield from zip(_operands(node.this, values), _operands(other, values), strict=False)


def _equalities(left: Bound, right: Bound) -> set[Equality]:
    ones, others = ([(source, each) for source, origins in side for each in origins] for side in (left, right))
    return set(map(frozenset, product(ones, others)))


def _operands(node: exp.Expr, values: Mapping[int, list[Bound]]) -> list[Bound]:
    """The columns behind an operand, or behind each element of a tuple."""
    if isinstance(node, exp.Tuple):
        return [each for part in node.expressions for each in _operands(part, values)[:1]]
    parts = [values[id(each)] for each in (node, *_own(node)) if id(each) in values]
    if _is_plain(node) and parts:
        return parts[0]
    return [[(source, computed(origins)) for part in parts for found in part for source, origins in found]]


def _branch_of(node: exp.Expr, clause: exp.Expr) -> int | None:
    """Equalities hold together only within one arm of an OR or a CASE."""
    while node is not clause and node.parent:
        if isinstance(node.parent, exp.Or | exp.If):
            return id(node)
        node = node.parent
    return None

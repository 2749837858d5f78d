"""Searches one database for joins: which to measure, in what order, and which to keep."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from itertools import combinations, groupby

from graph.model.data import End, Ground, Join, MeasuredJoin, Survey, Table, Thresholds, Unmeasured
from graph.model.join_verdicts import judge
from ingest.data.database import Database, QueryFailed
from ingest.data.hints import Hint, Hints, Rule
from ingest.data.lookalikes import are_telling, could_refer, lookalikes
from ingest.data.measuring import JoinMeasurer
from ingest.data.naming import Field, Names
from ingest.data.rivalry import Pair, name_rivals, weigh_prefixes, weigh_samples
from ingest.data.schema import Schema
from ingest.data.spellings import spelling_of

_LEADING_COLUMNS = 4

# By stem and marker, each table's column of that name.
ColumnsByName = dict[tuple[str, str | None], dict[str, str]]

_MAX_GUESSES = 6

DEFAULTS = Thresholds()


def _composite_joins(schema: Schema, *, is_unique: Callable[[End], bool]) -> Iterator[Join]:
    by_name: ColumnsByName = defaultdict(dict)
    for names in schema.searched:
        for column, field in names.fields.items():
            for stem, marker in field.readings:
                by_name["".join(stem), marker].setdefault(names.table.name, column)
    for parent in schema.searched:
        for key in _possible_keys(schema, parent):
            children = _repeating(parent, key, by_name)
            end = End(table=parent.table.name, columns=tuple(field.column.name for field in key))
            if children and _is_minimal_key(end, is_unique):
                # Any two columns of a small table are unique by chance, so only a key that starts the table is firm.
                leads = end.columns in _declared_keys(parent) or set(end.columns) == set(
                    list(parent.fields)[: len(key)]
                )
                ground = Ground(kind="names", detail="the columns of the two keys have the same names", weak=not leads)
                yield from (Join(child=child, parent=end, grounds=[ground]) for child in children)
                break


def _declared_keys(names: Names) -> list[tuple[str, ...]]:
    return [key for key in (names.table.primary_key, *names.table.unique_keys) if len(key) > 1]


def _possible_keys(schema: Schema, names: Names) -> Iterator[tuple[Field, ...]]:
    declared = (key for key in _declared_keys(names) if set(key) <= names.fields.keys())
    yield from (tuple(names.fields[name] for name in key) for key in declared)
    leading = list(names.fields.values())[:_LEADING_COLUMNS]
    parts = [each for each in leading if each.is_keylike or each.column.kind == "text"]
    parts = [each for each in parts if schema.may_refer(names, each)]
    for size in (2, 3):
        yield from (key for key in combinations(parts, size) if any(each.is_keylike for each in key))


def _repeating(parent: Names, key: tuple[Field, ...], by_name: ColumnsByName) -> list[End]:
    holders = []
    for part in key:
        # The parent's bare `id` is `order_id` elsewhere.
        wanted = [(stem, marker) for each, marker in part.readings for stem in ([each] if each else parent.entities)]
        found = (by_name.get(("".join(stem), marker), {}) for stem, marker in wanted)
        holders.append({table: column for each in found for table, column in each.items()})
    tables = sorted(set.intersection(*map(set, holders)) - {parent.table.name})
    ends = (End(table=table, columns=tuple(each[table] for each in holders)) for table in tables)
    return [end for end in ends if len(set(end.columns)) == len(key)]


def _is_minimal_key(end: End, is_unique: Callable[[End], bool]) -> bool:
    parts = combinations(end.columns, len(end.columns) - 1)
    return not any(is_unique(End(table=end.table, columns=part)) for part in parts) and is_unique(end)


class _Search:
    def __init__(self, schema: Schema, thresholds: Thresholds) -> None:
        self.schema = schema
        self._thresholds = thresholds
        self._measurer = JoinMeasurer(schema.database, schema.tables, thresholds)
        self._hints = Hints({each.table.name: each for each in schema.searched}, may_be_key=schema.may_be_key)
        self._measured: dict[Pair, MeasuredJoin] = {}
        self._ranks: dict[Pair, tuple[int, ...]] = {}
        self._unmeasured: dict[str, str] = {}
        self._missing: list[Join] = []

    def take(self, joins: Iterable[Join]) -> None:
        """Measures the joins that are already known."""
        given: defaultdict[Pair, list[Ground]] = defaultdict(list)
        # Joins that have a direction come first, and those from code follow it.
        for join in sorted(joins, key=_is_undirected):
            unreadable = self.schema.database.unreadable
            if reason := unreadable.get(join.child.table.lower()) or unreadable.get(join.parent.table.lower()):
                self._unmeasured[str(join)] = reason
            elif (placed := self.schema.placed(join)) is None:
                self._missing.append(join)
            elif placed.child == placed.parent:
                self._unmeasured[str(placed)] = "both ends are the same column"
            else:
                pair = _in_order(placed.child, placed.parent)
                if _is_undirected(placed) and pair not in given:
                    turned = _in_order(placed.parent, placed.child)
                    pair = turned if turned in given or self._is_backwards(*pair) else pair
                given[pair] += placed.grounds
        for (child, parent), grounds in given.items():
            if measured := self._measure(child, parent, grounds):
                self._measured[child, parent] = measured
                if hint := self._hint(child, parent):
                    self._add_names(measured, hint)

    def explore(self) -> None:
        """Measures the joins that the names of columns suggest."""
        for names, field in self.schema.references():
            child, hints = End(table=names.table.name, columns=(field.column.name,)), self._hints.of(names, field)
            if not hints and (prefix := spelling_of(field.column, self.schema.sample(names, field)).letters):
                is_own = field.is_generic or (names.leads(field) and self.schema.may_be_key(names, field))
                hints = [] if is_own else self._hints.of_prefix(names, field, prefix)
            if field in names.own_keys and self.schema.may_be_key(names, field):
                hints = [hint for hint in hints if hint.strength != "weak"]
            self._follow(child, hints)
        for join in _composite_joins(self.schema, is_unique=lambda end: self._uniqueness(end) == 1):
            pair = _in_order(join.child, join.parent)
            if (known := self._measured.get(pair)) is not None:
                known.join.grounds += join.grounds
            elif (measured := self._measure(*pair, join.grounds)) and self._is_promising(measured):
                self._measured[pair] = measured

    def follow_values(self) -> None:
        """Measures the joins that only values suggest, for the columns that still have no parent."""
        settled = {child for (child, _), each in self._measured.items() if self._is_not_refused(each)}
        # Numbers that failed the table they are named after would fit another only by chance.
        settled |= {child for child, _ in self._measured if self._field(child)[1].column.kind != "text"}
        settled |= {parent for _, parent in self._measured}
        orphans = [
            (names, field)
            for names, field in self.schema.references()
            if End(table=names.table.name, columns=(field.column.name,)) not in settled
        ]
        try:
            found = lookalikes(self.schema, orphans)
        except QueryFailed as error:
            self._unmeasured["joins that only values suggest"] = str(error)
            return
        for child, parents in found.items():
            for parent in parents:
                if (child, parent) not in self._measured and (measured := self._measure(child, parent, [])):
                    names, field = self._field(child)
                    telling = are_telling(measured.figures, self.schema.sample(names, field), keylike=field.is_keylike)
                    many = measured.figures.child_uniqueness <= self._thresholds.max_child_uniqueness
                    if telling and many and self._is_promising(measured):
                        self._measured[child, parent] = measured

    def survey(self) -> Survey:
        weigh_samples(self._measured, self._thresholds)
        name_rivals(self._measured, self._ranks, self._thresholds)
        weigh_prefixes(self._measured, self._named_by, self._thresholds)
        failures = [Unmeasured(subject=subject, reason=reason) for subject, reason in self._unmeasured.items()]
        return Survey(
            joins=sorted(self._measured.values(), key=lambda each: str(each.join)),
            unmeasured=[*self.schema.unreadable.values(), *failures],
            missing=self._missing,
        )

    def _follow(self, child: End, hints: list[Hint]) -> None:
        """Tries the best names first, and stops at the first that the data bears out."""
        refused: list[tuple[Hint, MeasuredJoin]] = []
        tried = hints[: sum(hint.strength != "weak" for hint in hints) + _MAX_GUESSES]
        for _, tied in groupby(tried, key=lambda hint: hint.rank):
            unrefused = []
            for hint in tied:
                # Once a better-named parent was refused, a worse one may fit only by chance.
                outranked = any(each.rule > hint.rule for each, _ in refused)
                measured = self._measured.get((child, hint.parent))
                measured = measured or self._try(child, hint.outranked() if outranked else hint)
                if measured and self._is_not_refused(measured):
                    self._measured[child, hint.parent] = measured
                    unrefused.append(measured)
                elif measured and _has_firm_names(measured):
                    refused.append((hint, measured))
            if any(map(_has_firm_names, unrefused)):
                return
            if unrefused:
                break
        # The join that the names suggest best is reported even when it is refused, since people would guess it.
        for hint, measured in refused[:1]:
            self._measured[child, hint.parent] = measured

    def _try(self, child: End, hint: Hint) -> MeasuredJoin | None:
        reverse = self._hints.between(*self._field(hint.parent), *self._field(child))
        mirror = self._measured.get((hint.parent, child))
        # A table's own key is not the child of a column named after it, and a one-to-one join is reported once.
        if (reverse and reverse.rank > hint.rank) or (mirror and self._is_promising(mirror)):
            return None
        if hint.strength == "weak" and not self._could_refer(child, hint.parent):
            return None
        measured = self._measure(child, hint.parent, [])
        if measured is None or (hint.rule == Rule.PERSON and measured.figures.rewrite):
            return None
        self._add_names(measured, hint)
        return measured if _has_firm_names(measured) or self._is_promising(measured) else None

    def _add_names(self, measured: MeasuredJoin, hint: Hint) -> None:
        child = measured.join.child
        telling = are_telling(measured.figures, self.schema.sample(*self._field(child)))
        firm = hint.strength == "strong" or (hint.strength == "fair" and telling)
        if not any(each.kind == "names" for each in measured.join.grounds):
            measured.join.grounds.append(Ground(kind="names", detail=hint.why, weak=not firm))
        self._ranks[child, hint.parent] = hint.rank

    def _measure(self, child: End, parent: End, grounds: list[Ground]) -> MeasuredJoin | None:
        earlier = self._measured[child, parent].join.grounds if (child, parent) in self._measured else []
        unique = {each.model_dump_json(): each for each in (*earlier, *grounds)}
        join = Join(child=child, parent=parent, grounds=list(unique.values()))
        try:
            return MeasuredJoin(join=join, figures=self._measurer.figures(child, parent))
        except QueryFailed as error:
            self._unmeasured[str(join)] = str(error)
            return None

    def _hint(self, child: End, parent: End) -> Hint | None:
        """For a join that was given. Its names are weak if they point more firmly at another parent."""
        if len(child.columns) > 1:
            return None
        hint = self._hints.between(*self._field(child), *self._field(parent))
        if hint and any(each.rank[:2] > hint.rank[:2] for each in self._hints.of(*self._field(child))):
            return hint.outranked()
        return hint

    def _named_by(self, child: End, prefix: str) -> list[End]:
        hints = [] if child.columns[1:] else self._hints.of_prefix(*self._field(child), prefix)
        return [each.parent for each in hints]

    def _field(self, end: End) -> tuple[Names, Field]:
        names = self.schema.names[end.table]
        return names, names.fields[end.columns[0]]

    def _uniqueness(self, end: End) -> float:
        """All shares past the threshold count as 1."""
        try:
            key = self._measurer.key(end)
        except QueryFailed as error:
            self._unmeasured[str(end)] = str(error)
            return 0
        share = key.distinct / max(key.filled, 1)
        return 1 if share >= self._thresholds.min_parent_uniqueness else share

    def _could_refer(self, child: End, parent: End) -> bool:
        try:
            return could_refer(self.schema, self._field(child), self._field(parent))
        except QueryFailed:
            return True  # Measuring it meets the same failure, and reports it.

    def _is_backwards(self, child: End, parent: End) -> bool:
        """The unique side is the parent. If both are, it is the one with more keys, or else the one that is named."""
        ours, theirs = self._uniqueness(child), self._uniqueness(parent)
        if ours and theirs and ours != theirs:
            return ours > theirs
        ranks = [hint.rank if (hint := self._hint(*pair)) else () for pair in ((child, parent), (parent, child))]
        sizes = [self._measurer.key(end).distinct if ours and theirs else 0 for end in (child, parent)]
        return (sizes[0], ranks[1]) > (sizes[1], ranks[0])

    def _is_not_refused(self, measured: MeasuredJoin) -> bool:
        return judge(measured, self._thresholds).grade != "refused"

    def _is_promising(self, measured: MeasuredJoin) -> bool:
        """A guess is reported only if its values pass."""
        figures = measured.figures
        unique = figures.parent_uniqueness >= self._thresholds.min_parent_uniqueness
        return unique and figures.overlap >= self._thresholds.min_overlap


def _has_firm_names(measured: MeasuredJoin) -> bool:
    return any(ground.kind == "names" and not ground.weak for ground in measured.join.grounds)


def _is_undirected(join: Join) -> bool:
    return {ground.kind for ground in join.grounds} - {"names"} == {"code"}


def _in_order(child: End, parent: End) -> Pair:
    """One spelling for a composite key, in whichever order its columns were written."""
    ours, theirs = zip(*sorted(zip(child.columns, parent.columns, strict=True)), strict=True)
    return End(table=child.table, columns=ours), End(table=parent.table, columns=theirs)


def find_joins(
    database: Database, tables: list[Table], known: Iterable[Join] = (), *, thresholds: Thresholds = DEFAULTS
) -> Survey:
    """Measures the declared keys and the known joins, which are always reported, and searches for likely others."""
    search = _Search(Schema(database, tables), thresholds)
    search.take([*_declared(tables), *known])
    search.explore()
    search.follow_values()
    return search.survey()


def _declared(tables: list[Table]) -> list[Join]:
    return [
        Join(child=End(table=table.name, columns=key.columns), parent=key.parent, grounds=[Ground(kind="declared")])
        for table in tables
        for key in table.foreign_keys
    ]

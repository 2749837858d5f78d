"""Stores joins between tables. Anybody may give grounds for a join, but only measured data gives it a verdict."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import TypeVar, get_args

from pydantic import BaseModel

from graph.errors import BadInput
from graph.govern.changes import Changes
from graph.govern.data.tables import Namespace
from graph.govern.dependants import flag_derived, flag_referrers
from graph.model import data
from graph.model.join_verdicts import judge
from graph.model.measurements import REVIEW_ORIGIN, JoinMeasurement, JoinState
from graph.model.operations import Retract, Supersede
from graph.model.parts import RelationBody, with_refs
from graph.model.records import Proposal, Relation, Statement
from graph.model.schemas import Measurements, Schema
from graph.model.table_names import JOINS, join_key, origin_key
from graph.model.tables import Column, Table
from graph.query.data.finding import tabular_named

Pairs = list[tuple[Column, Column]]
_MOST_GROUNDS = 5

M = TypeVar("M", bound=BaseModel)


def state_joins(names: Namespace, schema: Schema) -> None:
    """Replaces the grounds that came from the schema's origins. A join with no grounds or measurements left ends."""
    changes = names.changes
    pairs: dict[str, Pairs] = {}
    said: defaultdict[str, dict[str, list[data.Ground]]] = defaultdict(dict)
    # A declared key comes first, since it knows which side is the parent.
    for join in sorted(schema.joins, key=lambda each: all(ground.kind != "declared" for ground in each.grounds)):
        if found := _pairs(names, join):
            pairs.setdefault(key := _key(found), found)
            grounds = said[key].setdefault(join.origin, [])
            new = [each for each in join.grounds if each.kind in ("declared", "code") and each not in grounds]
            grounds += new[: _MOST_GROUNDS - len(grounds)]
    read = {table.id for each in schema.tables if (table := names.table(each.name))}
    for origin in schema.origins:
        for link in changes.under(origin_key(names.scope, origin), Relation):
            if not schema.is_partial or read.issuperset(link.tables):
                pairs.setdefault(join_key(link.pairs), _columns(changes, link))
    for key, found in pairs.items():
        old = known_join(changes, key)
        state = old.join if old and old.join else _state(found)
        grounds_now = {name: each for name, each in state.grounds.items() if name not in schema.origins} | said[key]
        is_turned = any(each.kind == "declared" for grounds in said[key].values() for each in grounds)
        ends = _columns(changes, old) if old and (state.measured or not is_turned) else found
        _put(names, old, ends, grounds_now, state.measured)


def judge_joins(names: Namespace, measured: Measurements, thresholds: data.Thresholds) -> None:
    """Stores the measurements of each join, with the verdict that follows from them."""
    changes = names.changes
    tried: defaultdict[str, list[tuple[Pairs, JoinMeasurement]]] = defaultdict(list)
    for each in measured.survey.joins:
        if found := _pairs(names, each.join):
            rivals = [rival for rival in each.figures.rivals if not _is_retracted(names, each.join.child, rival.parent)]
            claimants = [one for one in each.figures.claimants if not _is_retracted(names, one.child, each.join.parent)]
            figures = each.figures.model_copy(update={"rivals": rivals, "claimants": claimants})
            measurement = JoinMeasurement(
                source=measured.source,
                figures=figures,
                thresholds=thresholds,
                verdict=judge(data.MeasuredJoin(join=each.join, figures=figures), thresholds),
                names=[ground for ground in each.join.grounds if ground.kind == "names"],
            )
            tried[_key(found)].append((found, measurement))
    for key, results in tried.items():
        # Where both directions were measured, the better one is the join.
        found, measurement = min(results, key=lambda each: get_args(data.JoinGrade).index(each[1].verdict.grade))
        old = known_join(changes, key)
        _put(names, old, found, old.join.grounds if old and old.join else {}, measurement)
    for join in measured.survey.missing:
        old = known_join(changes, _key(found)) if (found := _pairs(names, join)) else None
        # DDL may keep a column alive that the database has lost.
        is_lost = not all(names.has_data(column, measured.source) for pair in found for column in pair)
        if is_lost and old and old.join and old.join.measured and old.join.measured.source == measured.source:
            _put(names, old, found, old.join.grounds, None)


def adopt_join(changes: Changes, link: Relation) -> Relation:
    """Makes an approved JOINS link replace the stored join of the same columns, keeping its measurements."""
    if link.verb != JOINS:
        if link.also:
            raise BadInput(f"only {JOINS} has `also`")
        return link
    if link.join:
        return link
    found = _checked(changes, link)
    old = known_join(changes, key := _key(found))
    if old and old.is_withdrawn:
        raise BadInput(f"this join was retracted ({old.status_reason}); see `lorebase history {old.id}` and `undo`")
    replaced = (each for each in map(changes.get, link.supersedes) if isinstance(each, Relation))
    old = old or next((each for each in replaced if join_key(each.pairs) == key), None)
    state = old.join if old and old.join else _state(found)
    grounds = state.grounds | {REVIEW_ORIGIN: [data.Ground(kind="proposed", detail=f"by {link.author}")]}
    ends = _columns(changes, old) if old and state.measured else found
    link = _with_state(link, ends, grounds, state.measured).model_copy(update={"scope": found[0][0].scope})
    if old and old.is_live:
        # Not `direct`, or each new measurement would make the proposal stale.
        changes.update(old, status="superseded", status_reason=f"proposed again as {link.id}")
        link = changes.put(link.model_copy(update={"supersedes": [*link.supersedes, old.id]}))
        for each in list(changes.under(old.id, Statement)):
            if each.is_live and old.id not in each.supersedes:
                changes.put(with_refs(each, lambda ref: link.id if ref == old.id else ref))
    if not state.measured:
        changes.notes.append("no data has been measured for this join; run `lorebase ingest DATABASE`")
    return link


def known_join(changes: Changes, key: str) -> Relation | None:
    """The stored join with this key. A retracted one is preferred to a live one."""
    found = [each for each in changes.under(key, Relation) if each.is_live or each.is_withdrawn]
    return min(found, key=lambda each: each.is_live, default=None)


def proposed_joins(changes: Changes, scope: str) -> Iterator[data.Join]:
    """The joins that await review, so that they can be measured before a reviewer decides."""
    for proposal in (each for each in changes.live(Proposal) if each.scopes == [scope]):
        for body in (getattr(op, "by", op) for op in proposal.operations):
            if isinstance(body, RelationBody) and body.verb == JOINS and (found := _columns(changes, body)):
                state, ground = _state(found), data.Ground(kind="proposed", detail=f"by {proposal.author}")
                yield data.Join(child=state.child, parent=state.parent, grounds=[ground])


def with_data_ids(changes: Changes, operation: M) -> M:
    """Resolves names to tables and columns in the fields that take nothing else, even if a class has the same name."""

    def placed(ref: str) -> str:
        found = tabular_named(changes.visible, ref)
        return found[0].id if len(found) == 1 else ref

    if isinstance(operation, Supersede):
        return operation.model_copy(update={"by": with_data_ids(changes, operation.by)})
    if isinstance(operation, RelationBody) and operation.verb == JOINS:
        (source, target), *also = [(placed(child), placed(parent)) for child, parent in operation.pairs]
        return operation.model_copy(update={"source": source, "target": target, "also": also})
    sources = getattr(operation, "sources", None)
    return operation.model_copy(update={"sources": list(map(placed, sources))}) if sources else operation


def retract_columns(changes: Changes, op: Retract) -> None:
    """Retracts the columns of a table that is being retracted."""
    table = changes.get(op.id)
    for column in map(changes.get, table.columns if isinstance(table, Table) else []):
        if column and column.is_live:
            changes.update(column, status="retracted", status_reason=op.reason)
            flag_referrers(changes, [column.id], "was retracted")


def _is_retracted(names: Namespace, child: data.End, parent: data.End) -> bool:
    found = _pairs(names, data.Join(child=child, parent=parent)) if len(child.columns) == len(parent.columns) else []
    return bool(found and (known := known_join(names.changes, _key(found))) and known.is_withdrawn)


def _put(
    names: Namespace,
    old: Relation | None,
    ends: Pairs,
    grounds: dict[str, list[data.Ground]],
    measured: JoinMeasurement | None,
) -> None:
    changes = names.changes
    if not ends or (old and old.is_withdrawn):
        return
    if not (grounds or measured):
        if old:
            changes.update(old, direct=True, status="superseded", status_reason="nothing gives grounds for it now")
            flag_referrers(changes, [old.id], "was superseded")
        return
    link = old or Relation.model_validate(
        {"form": "relation", "id": f"join-{_key(ends)[-12:]}", "scope": names.scope, "verb": JOINS}
        | {"source": ends[0][0].id, "target": ends[0][1].id}
    )
    link = changes.put(_with_state(link, ends, grounds, measured), direct=True)
    if old and old.is_verified and not link.is_verified:
        changes.notes.append(f"no longer verified: {link.sentence} ({link.id})")
        flag_derived(changes, link.id, "is no longer verified")


def _with_state(
    link: Relation, ends: Pairs, grounds: dict[str, list[data.Ground]], measured: JoinMeasurement | None
) -> Relation:
    """The link with new grounds and measurements. Its verdict depends on both, so it is computed again."""
    state = _state(ends).model_copy(update={"grounds": grounds, "measured": measured})
    if measured:
        join = data.Join(child=state.child, parent=state.parent, grounds=state.all_grounds)
        verdict = judge(data.MeasuredJoin(join=join, figures=measured.figures), measured.thresholds)
        state.measured = measured.model_copy(update={"verdict": verdict})
    (source, target), *also = [(child.id, parent.id) for child, parent in ends]
    fields = {"source": source, "target": target, "also": also, "join": state, "sentence": state.sentence}
    return link.model_copy(update=fields)


def _checked(changes: Changes, link: Relation) -> Pairs:
    found = _columns(changes, link)
    if not found:
        raise BadInput(f"{JOINS} joins two columns, each written as table.column; see `lorebase tables`")
    if any(len({pair[side].table for pair in found}) > 1 for side in (0, 1)):
        raise BadInput("the columns of a composite key lie in one table")
    if found[0][0].scope != found[0][1].scope:
        raise BadInput("the two tables lie in different repos, so no database can check the join")
    if all(child.id == parent.id for child, parent in found):
        raise BadInput("a column cannot be joined to itself")
    return found


def _pairs(names: Namespace, join: data.Join) -> Pairs:
    """Empty if a column is unknown."""
    ends = zip(join.child.columns, join.parent.columns, strict=True)
    found = _whole(
        [(names.column(join.child.table, one), names.column(join.parent.table, other)) for one, other in ends]
    )
    return found if any(child.id != parent.id for child, parent in found) else []


def _columns(changes: Changes, link: RelationBody) -> Pairs:
    return _whole([(changes.get(child), changes.get(parent)) for child, parent in link.pairs])


def _whole(pairs: Sequence[tuple[object, object]]) -> Pairs:
    found = [(one, other) for one, other in pairs if isinstance(one, Column) and isinstance(other, Column)]
    return found if len(found) == len(pairs) else []


def _key(pairs: Pairs) -> str:
    return join_key((child.id, parent.id) for child, parent in pairs)


def _state(pairs: Pairs) -> JoinState:
    def end(columns: Sequence[Column]) -> data.End:
        table = columns[0].name.removesuffix(f".{columns[0].facts.name}")
        return data.End(table=table, columns=tuple(each.facts.name for each in columns))

    return JoinState(child=end([child for child, _ in pairs]), parent=end([parent for _, parent in pairs]))

"""Updates the stored tables and columns from their sources, and stores the results of `reconcile`."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence

from graph.errors import BadInput
from graph.govern.changes import Changes
from graph.govern.dependants import flag_derived, flag_referrers
from graph.model.data import Amount
from graph.model.ids import file_id, repo_of, symbol_id
from graph.model.join_verdicts import judge_reconciliation
from graph.model.measurements import Reconciled
from graph.model.records import Claim, Relation
from graph.model.schemas import REPO_ORIGIN, ColumnFacts, MeasuredReconciliation, Schema, TableFacts
from graph.model.table_names import TableNames, column_id, origin_key, plain, table_id
from graph.model.tables import Column, Table
from graph.text.hashing import digest

_GONE = "no source has it any longer"


class Namespace:
    """The tables of one scope, by any name that SQL may give them."""

    def __init__(self, changes: Changes, scope: str) -> None:
        self.changes = changes
        self.scope = scope
        self._names = TableNames(each.name for each in changes.live(Table) if each.scope == scope)

    def table(self, name: str) -> Table | None:
        own = self.changes.get(table_id(self.scope, name))
        if not (own and (own.is_live or own.is_withdrawn)):
            own = self.changes.get(table_id(self.scope, self._names.find(name) or name))
        return own if isinstance(own, Table) and own.is_live else None

    def column(self, table: str, name: str) -> Column | None:
        found = self.changes.get(column_id(owner.id, name)) if (owner := self.table(table)) else None
        return found if isinstance(found, Column) and found.is_live else None

    def has_data(self, column: Column, origin: str) -> bool:
        table = self.changes.get(column.table)
        facts = table.origins.get(origin) if isinstance(table, Table) else None
        return bool(facts and facts.column(column.facts.name))


def describe_tables(changes: Changes, scope: str, schema: Schema) -> None:
    said = _by_table(Namespace(changes, scope), schema.tables)
    origins_read = [] if schema.is_partial else schema.origins
    earlier = [each for origin in origins_read for each in changes.under(origin_key(scope, origin), Table)]
    tables = []
    for key in dict.fromkeys([*said, *(each.id for each in earlier)]):
        old = changes.get(key)
        if old and old.is_withdrawn:
            continue
        kept = old.origins if isinstance(old, Table) and old.is_live else {}
        origins = {name: each for name, each in kept.items() if name not in schema.origins}
        origins |= {each.origin: each for each in said.get(key, [])}
        if origins:
            name = old.name if isinstance(old, Table) else plain(said[key][0].name)
            fields = {"id": key, "scope": scope, "scopes": [scope], "name": name, "origins": origins}
            tables.append(changes.put(Table.model_validate({"form": "table", **fields}), direct=True))
        elif isinstance(old, Table):
            _end(changes, [*old.columns, old.id])
    # Lineage needs every table's name, and then every column, to be in place.
    names = Namespace(changes, scope)
    columns = [each for table in tables for each in _settle(names, table)]
    for column in columns:
        if upstream := [each.id for each in (names.column(*pair) for pair in column.facts.made_from) if each]:
            changes.update(column, made_from=upstream)


def keep_reconciliation(names: Namespace, source: str, measured: MeasuredReconciliation) -> str:
    """Stores the result as a claim, and returns its id. The id depends on the two amounts, not on the tolerance."""
    changes, sides = names.changes, (measured.asked.summary, measured.asked.detail)
    tables = [names.table(each.table) for each in sides]
    if not all(tables):
        raise BadInput(f"{names.scope} does not know both {sides[0].table} and {sides[1].table}")
    text = f"Reconciliation of the summary {_amount(sides[0])} with its detail {_amount(sides[1])}"
    claim_id = f"reconciliation-{digest(names.scope, text.casefold())[:12]}"
    old = changes.get(claim_id)
    if old and old.is_withdrawn:
        changes.notes.append(f"{claim_id} was retracted, so this result is not kept")
        return claim_id
    verdict = judge_reconciliation(measured.figures)
    fields = {
        "form": "claim",
        "id": claim_id,
        "kind": "reconciliation",
        "scope": names.scope,
        "text": text,
        "about": list(dict.fromkeys(each.id for each in tables if each)),
        "reconciled": Reconciled(source=source, asked=measured.asked, figures=measured.figures, verdict=verdict),
    }
    claim = changes.put(Claim.model_validate(fields), direct=True)
    if isinstance(old, Claim) and old.is_verified and not claim.is_verified:
        changes.notes.append(f"no longer verified: {text} ({claim_id})")
        flag_derived(changes, claim_id, "is no longer verified")
    return claim_id


def _by_table(names: Namespace, tables: Sequence[TableFacts]) -> dict[str, list[TableFacts]]:
    """Groups facts by table id. `orders` matches a stored `sales.orders` only if no other uploaded name does."""
    near = {each.name: stored.id for each in tables if (stored := names.table(each.name))}
    claims = Counter(near.values())
    found = defaultdict(list)
    for each in tables:
        is_sole = each.name in near and claims[near[each.name]] == 1
        found[near[each.name] if is_sole else table_id(names.scope, each.name)].append(each)
    return found


def _settle(names: Namespace, table: Table) -> list[Column]:
    changes, facts = names.changes, table.facts
    columns = [each for each in _columns(changes, table) if not ((old := changes.get(each.id)) and old.is_withdrawn)]
    before = changes.base.get(table.id)
    ids = [each.id for each in columns]
    _end(changes, sorted(set(before.columns if isinstance(before, Table) else []).difference(ids)))
    changes.update(
        table,
        columns=ids,
        comment=next((each.comment for each in facts if each.comment), None),
        caveat=next((each.caveat for each in facts if each.caveat), None),
        is_defined=facts[0].basis != "query",
        made_from=sorted({found.id for each in facts for found in map(names.table, each.made_from) if found}),
        defined_at=_places(changes, table, None),
        used_by=_present(changes, table, (user for each in facts for user in each.uses)),
    )
    return [changes.put(each) for each in columns]


def _columns(changes: Changes, table: Table) -> Iterator[Column]:
    """The table's columns. Those known only from queries are dropped once some source lists all columns."""
    facts = table.facts
    whole = [each for each in facts if each.complete]
    said: defaultdict[str, list[tuple[TableFacts, ColumnFacts]]] = defaultdict(list)
    users = defaultdict(list)
    for origin in facts:
        for column in origin.columns if origin.basis != "query" or not whole else []:
            said[column.name.casefold()].append((origin, column))
        for user, used in origin.uses.items():
            for name in used:
                users[name.casefold()].append(user)
    for name, accounts in said.items():
        merged = _merged([column for _, column in accounts])
        has = {origin.origin for origin, _ in accounts}
        lacking = [each.origin for each in whole if each.origin not in has]
        yield Column(
            form="column",
            id=column_id(table.id, name),
            scope=table.scope,
            scopes=table.scopes,
            name=f"{table.name}.{merged.name}",
            table=table.id,
            facts=merged,
            comment=merged.comment,
            caveat=f"not in {', '.join(lacking)}" if lacking else None,
            is_defined=accounts[0][0].basis != "query",
            defined_at=_places(changes, table, merged.name),
            used_by=_present(changes, table, users[name]),
        )


def _merged(accounts: Sequence[ColumnFacts]) -> ColumnFacts:
    parts = [each.model_dump(exclude_defaults=True) for each in reversed(accounts)]
    return ColumnFacts.model_construct(**{name: value for each in parts for name, value in each.items()})


def _places(changes: Changes, table: Table, column: str | None) -> list[str]:
    """The symbols that define the table or column in SQL files. A table without a symbol gets the file."""
    if not (facts := table.origins.get(REPO_ORIGIN)) or (column and not (spelt := facts.column(column))):
        return []
    qualname = facts.name.rpartition(".")[2] + (f".{spelt.name}" if column and spelt else "")
    places = []
    for path in facts.defined_in:
        choices = [symbol_id(table.scope, path, qualname), *([] if column else [file_id(table.scope, path)])]
        places += [each for each in choices if changes.code.document(each)][:1]
    return places


def _present(changes: Changes, table: Table, ids: Iterable[str]) -> list[str]:
    return sorted({each for each in ids if repo_of(each) == table.scope != each and changes.code.document(each)})


def _end(changes: Changes, ids: Sequence[str]) -> None:
    ended = [each for each in map(changes.get, ids) if each and each.is_live]
    for record in ended:
        changes.update(record, direct=True, status="superseded", status_reason=_GONE)
        for link in list(changes.under(record.id, Relation)):
            if link.join and link.is_live:
                changes.update(link, status="superseded", status_reason=f"{record.id} is gone")
                flag_referrers(changes, [link.id], "was superseded")
    flag_referrers(changes, [each.id for each in ended], "is gone")


def _amount(side: Amount) -> str:
    grain = f" by {', '.join(side.grain)}" if side.grain else ""
    return f"{side.value} of {side.table}{grain}" + (f" where {side.where}" if side.where else "")

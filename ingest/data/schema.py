"""The tables of one database, ready to be searched: by name, and by which columns could be keys."""

from graph.model.data import End, Join, Table, Unmeasured
from ingest.data.database import Database, QueryFailed
from ingest.data.naming import Field, Names, names_of


class Schema:
    def __init__(self, database: Database, tables: list[Table]) -> None:
        self.database = database
        self.unreadable: dict[str, Unmeasured] = {}
        given = {table.name: table for table in tables}
        self.tables = {each.name: _with_notes(each, given.get(each.name)) for each in database.tables()}
        self.names = names_of(list(self.tables.values()))
        # A view repeats its tables' keys and may cost any time to read, so it is measured only on request.
        wanted = [names for name, names in self.names.items() if name in given]
        self.searched = [each for each in wanted if not each.table.view] or wanted

    def sample(self, names: Names, field: Field) -> list[str]:
        """Empty for a column that cannot hold a key."""
        if field.column.kind not in ("integer", "decimal", "text") or names.table.name in self.unreadable:
            return []
        try:
            return self.database.sample(names.table, field.column)
        except QueryFailed as error:
            self.unreadable[names.table.name] = Unmeasured(subject=names.table.name, reason=str(error))
            return []

    def references(self) -> list[tuple[Names, Field]]:
        """The columns that could point at a key."""
        return [
            (each, field) for each in self.searched for field in each.fields.values() if self.may_refer(each, field)
        ]

    def may_refer(self, names: Names, field: Field) -> bool:
        if field.column.kind == "decimal":
            return all(not each.partition(".")[2].strip("0") for each in self.sample(names, field))
        return field.column.kind in ("integer", "text")

    def may_be_key(self, names: Names, field: Field) -> bool:
        sample = self.sample(names, field)
        return len(set(sample)) > 0.9 * len(sample) and self.may_refer(names, field) and not field.is_measure

    def placed(self, join: Join) -> Join | None:
        """The join in this database's spelling, if both ends are here."""
        child, parent = self._end(join.child), self._end(join.parent)
        grounds = [ground for ground in join.grounds if ground.kind != "names"]
        return Join(child=child, parent=parent, grounds=grounds) if child and parent else None

    def _end(self, end: End) -> End | None:
        if (table := self.database.table_named(end.table)) is None:
            return None
        names = [column.name for column in table.columns]
        spelt = {name.lower(): name for name in names} | {name: name for name in names}
        columns = [spelt.get(column) or spelt.get(column.lower(), "") for column in end.columns]
        return End(table=table.name, columns=tuple(columns)) if all(columns) else None


def _with_notes(actual: Table, given: Table | None) -> Table:
    """Takes columns and types from the database, and comments and keys from the caller, who may add or hide some."""
    if given is None:
        return actual
    comments = {column.name: column.comment for column in given.columns}
    columns = [each.model_copy(update={"comment": comments.get(each.name, each.comment)}) for each in actual.columns]
    return given.model_copy(update={"columns": columns})

"""PostgreSQL. Each query has a read-only transaction of its own, so no snapshot is held on a busy server."""

import psycopg

from graph.errors import BadInput, Unavailable
from graph.model.data import Column, End, ForeignKey, Table
from ingest.data.addresses import split_password
from ingest.data.database import Database, QueryFailed, Row, first_line, kind_of

_RELATIONS = """
select c.oid, n.nspname, c.relname, c.relkind, obj_description(c.oid, 'pg_class'),
       has_schema_privilege(n.oid, 'usage') and has_table_privilege(c.oid, 'select'), row_security_active(c.oid)
from pg_class c join pg_namespace n on n.oid = c.relnamespace
where c.relkind in ('r', 'p', 'v', 'm', 'f') and not c.relispartition
  and n.nspname !~ '^pg_' and n.nspname != 'information_schema'
  and not exists (select from pg_depend where classid = 'pg_class'::regclass and objid = c.oid and deptype = 'e')
order by 2, 3"""
_COLUMNS = """
select a.attrelid, a.attnum, a.attname, format_type(a.atttypid, a.atttypmod),
       case t.typtype when 'e' then 'enum' when 'd' then format_type(t.typbasetype, t.typtypmod) end,
       not a.attnotnull, pg_get_expr(d.adbin, d.adrelid), col_description(a.attrelid, a.attnum)
from pg_attribute a join pg_type t on t.oid = a.atttypid
left join pg_attrdef d on (d.adrelid, d.adnum) = (a.attrelid, a.attnum)
where a.attnum > 0 and not a.attisdropped and a.attrelid = any('{%s}'::oid[]) order by 1, 2"""
_UNIQUE = """
select indrelid, indisprimary, (indkey::int2[])[0:indnkeyatts - 1] from pg_index
where indisunique and indisvalid and indpred is null and indexprs is null order by indexrelid"""
_FOREIGN = "select conrelid, conkey, confrelid, confkey from pg_constraint where contype = 'f' order by conname"


class Postgres(Database):
    engine = "postgresql"
    dialect = "postgres"
    default_schema = "public"

    def __init__(self, url: str, *, timeout: float) -> None:
        address, password = split_password(url)
        super().__init__(address, timeout=timeout)
        try:
            self._connection = psycopg.connect(
                address,
                password=password,
                connect_timeout=10,
                client_encoding="utf8",
                fallback_application_name="lorebase",
                prepare_threshold=None,
            )
        except psycopg.ProgrammingError as error:
            raise BadInput(f"{address} is not a PostgreSQL address: {first_line(error)}") from None
        except psycopg.Error as error:
            raise Unavailable(f"could not connect to {address}: {first_line(error)}") from None
        self._connection.read_only = True

    def rows(self, sql: str) -> list[Row]:
        try:
            with self._connection.transaction(force_rollback=True):
                self._connection.execute(
                    f"set local statement_timeout = {max(1, round(self.timeout * 1000))};"
                    " set local standard_conforming_strings = on; set local datestyle = iso;"
                    # With the usual 4 MB, counting a million keys spills to disk.
                    " set local work_mem = '64MB'"
                )
                return self._connection.execute(sql.encode()).fetchall()
        except psycopg.errors.QueryCanceled as error:
            raise self._too_slow() from error
        except psycopg.Error as error:
            if self._connection.closed:
                raise Unavailable(f"lost the connection to {self.source}: {first_line(error)}") from error
            raise QueryFailed(first_line(error)) from error

    def close(self) -> None:
        self._connection.close()

    def _read_tables(self) -> list[Table]:
        tables: dict[int, Table] = {}
        for oid, schema, name, kind, comment, readable, filtered in self.rows(_RELATIONS):
            if readable and not filtered:
                # A foreign table counts as a view: reading it makes another server work.
                tables[oid] = Table(name=self._register(schema, name), view=kind in "vf", comment=comment, columns=[])
            else:
                reason = "row security hides rows from this user" if readable else "this user may not read it"
                self._skip(self._name(schema, name), reason)
        names: dict[tuple[int, int], str] = {}
        for oid, number, name, declared, base, nullable, default, comment in self.rows(
            _COLUMNS % ",".join(map(str, tables))
        ):
            names[oid, number], kind = name, kind_of(base or declared)
            tables[oid].columns.append(
                Column(name=name, type=declared, kind=kind, nullable=nullable, default=default, comment=comment)
            )

        def named(oid: int, numbers: list[int]) -> tuple[str, ...]:
            return tuple(names[oid, number] for number in numbers)

        for oid, primary, numbers in self.rows(_UNIQUE):
            if oid in tables and primary:
                tables[oid].primary_key = named(oid, numbers)
            elif oid in tables:
                tables[oid].unique_keys.append(named(oid, numbers))
        for oid, numbers, parent, targets in self.rows(_FOREIGN):
            if oid in tables and parent in tables:
                end = End(table=tables[parent].name, columns=named(parent, targets))
                tables[oid].foreign_keys.append(ForeignKey(columns=named(oid, numbers), parent=end))
        return list(tables.values())

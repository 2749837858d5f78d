"""A database's tables as they may be stored: counts, keys, comments, and no row values but small enumerations."""

import re

from graph.model.data import Catalog, Column, Table, Unmeasured
from graph.text.redaction import REDACTED, secret_spans
from ingest.data.database import Database, QueryFailed, literal
from ingest.data.words import MEASURES, PEOPLE, PRIVATE, ROLES, mentions

MAX_VALUES = 20
MIN_ROWS = 20
MIN_ROWS_PER_VALUE = 4

# Too long for a label, or like an e-mail, a URL, a phone or card number, an IP address, a date or a hash.
_NO_LABEL = re.compile(r".{41}|[@\n]|://|(?:\d[-. /]?){6}|\d+\.\d+\.\d+\.\d|(?=[a-z]*\d)[a-z0-9]{16}", re.IGNORECASE)
_NO_ENUMERATION = PRIVATE | PEOPLE | ROLES | MEASURES | {"id", "uuid", "by", "编号"}
# `user_type` is a kind of user, where `user` is somebody.
_CLASSIFIERS = frozenset({"type", "status", "state", "kind", "level", "tier", "role", "类型", "状态", "等级", "类别"})
_CATEGORIES = _CLASSIFIERS | frozenset(
    {"category", "class", "channel", "currency", "unit", "method", "mode", "stage", "phase", "step", "priority"}
    | {"severity", "result", "outcome", "source", "platform", "plan", "region", "flag", "is", "enabled", "deleted"}
    | {"分类", "渠道", "币种", "单位", "方式", "阶段", "结果", "来源", "标志", "是否", "lx", "zt"}
)


def read_catalog(database: Database) -> Catalog:
    tables, skipped = [], []
    for declared in database.tables():
        table = declared.model_copy(deep=True)
        try:
            if not table.view:
                ((table.rows,),) = database.rows(f"select count(*) from {database.relation(table.name)}")
                for column in table.columns:
                    column.values = _enumeration(database, table, column)
        except QueryFailed as error:
            skipped.append(Unmeasured(subject=table.name, reason=str(error)))
        for column in table.columns:
            column.default = column.default and _default(column.name, column.default)
        tables.append(table)
    return Catalog(source=database.source, engine=database.engine, tables=tables, skipped=database.skipped + skipped)


def _default(column: str, default: str) -> str:
    secret = re.search("passw|pwd|secret|token|api_?key|密码|密钥", column, re.IGNORECASE) and re.match(
        "'[^']", default
    )
    return REDACTED if secret else default


def _enumeration(database: Database, table: Table, column: Column) -> list[str] | None:
    if column.kind not in ("text", "integer", "boolean") or (table.rows or 0) < MIN_ROWS or _is_sensitive(column):
        return None
    sample = database.sample(table, column)
    if len(set(sample)) > MAX_VALUES or not sample:
        return None
    if any(map(_NO_LABEL.search, sample)):
        return None
    value, seen = database.value(column), ", ".join(map(literal, set(sample)))
    unseen = f"{database.stored(column) or f'cast({value} as text)'} not in ({seen})"
    found = database.rows(
        f"select distinct cast({value} as text) from {database.relation(table.name)}"
        f" where {unseen} and {value} is not null limit {MAX_VALUES + 1}"
    )
    values = sorted(
        {*sample, *(each for (each,) in found)}, key=lambda text: (len(text) * (column.kind == "integer"), text)
    )
    if len(values) > MAX_VALUES or len(sample) < MIN_ROWS_PER_VALUE * len(values):
        return None
    return None if any(_NO_LABEL.search(each) or secret_spans(each) for each in values) else values


def _is_sensitive(column: Column) -> bool:
    # A comment goes on to explain the values, in words that say nothing about the column.
    labels = [column.name, re.split(r"[:：,，(（;；\d]", column.comment or "")[0]]
    # What a column with an obscure name holds is unknown, so it may be private.
    return not any(mentions(label, _CATEGORIES) for label in labels) or any(
        mentions(label, PRIVATE) or (mentions(label, _NO_ENUMERATION) and not mentions(label, _CLASSIFIERS))
        for label in labels
    )

"""A script as statements, and a statement as a tree, in whichever dialect it fits."""

import logging
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import sqlglot
from sqlglot import exp
from sqlglot.errors import ParseError, SqlglotError

from graph.errors import BadInput

HOLE = "_hole_"
MOST_CHARS = 200_000
_SPARE_NODES = 5000
_DIALECTS = ("postgres", "mysql", "sqlite", "tsql", "duckdb", "snowflake", "bigquery", "oracle", "spark", "clickhouse")
_MARKS = {
    "clickhouse": r"ENGINE\s*=\s*\w*MergeTree|\bLowCardinality\(|\bNullable\(",
    "doris": r"\bDISTRIBUTED BY HASH\b",
    "spark": r"\bSTORED AS\b|\bTBLPROPERTIES\b|\bPARTITIONED BY\b|\bLATERAL VIEW\b|\bROW FORMAT DELIMITED\b",
    "bigquery": r"\b(?:INT64|FLOAT64|SAFE_CAST)\b|`[\w-]+\.[\w-]+\.\w+`",
    "sqlite": r"\bAUTOINCREMENT\b|\bWITHOUT ROWID\b|^PRAGMA\b",
    "mysql": r"`\w+`|\bAUTO_INCREMENT\b|\bENGINE\s*=",
    "tsql": r"(?:\b(?:TABLE|FROM|JOIN) |\.)\[[^\W\d][^\]\n]*\]|^GO\s*$|\bIDENTITY\s*\(\d|\bSELECT TOP \d",
    "oracle": r"\bN?VARCHAR2\b|\(\+\)",
}
# Each tag that is never closed is searched for anew, so the search gives up after some hundred dollar signs.
_DOLLARS = r"\$\$[\s\S]*?\$\$|(?P<tag>\$[A-Za-z_]++\$)(?:[^$]*+\$){0,500}?[^$]*+(?P=tag)"
_SKIPPED = rf"""--[^\n]*|/\*[\s\S]*?(?:\*/|\Z)|"[^"\n]*"|`[^`\n]*`|{_DOLLARS}"""
# T-SQL needs no semicolon before the next definition.
_NEXT = r"\n(?=[ \t]*(?:(?:CREATE|ALTER)\s+(?:TABLE|VIEW)|CREATE\s+(?:UNIQUE\s+)?(?:\w*CLUSTERED\s+)?INDEX)\s)"
_ENDS = rf"(?P<end>;|(?im:^[ \t]*(?:GO|/)[ \t]*$|{_NEXT})|\Z)"
_TOKENS = re.compile(rf"{_SKIPPED}|'[^']*+'|{_ENDS}")
_ESCAPING_TOKENS = re.compile(rf"{_SKIPPED}|(?m:^[ \t]*#[^\n]*)|'(?>[^'\\]|\\[\s\S])*+'|\\['\\]|{_ENDS}")
_LEAD = re.compile(r"(?>\s+|\$\{[^}]*\}|--[^\n]*|#[^\n]*|\\[a-z][^\n]*|/\*[\s\S]*?\*/)*+")
_PLACEHOLDER = re.compile(
    rf"{_SKIPPED}|'[^']*'|(?P<hole>\$\d+|%\(\w+\)s|%[sdv]\b|[#$]?\{{[^{{}}]*\}}|(?<![:@\w\])])[:@][^\W\d]\w*|\?\d*)"
)
_DEFINITION = re.compile(r"(?i)(?:create|alter|comment)\b")
# It warns of each statement that it takes for an opaque command.
logging.getLogger("sqlglot").setLevel(logging.ERROR)


class Parsed(NamedTuple):
    tree: exp.Expr
    dialect: str


class UnparsableError(BadInput):
    pass


def dialects_for(text: str) -> list[str]:
    """The SQL dialects to try, the likeliest first."""
    marked = (name for name, mark in _MARKS.items() if re.search(mark, text[:MOST_CHARS], re.IGNORECASE | re.MULTILINE))
    return list(dict.fromkeys([*marked, *_DIALECTS]))


def statements(text: str, dialect: str) -> Iterator[tuple[str, int]]:
    """Each statement and the number of its first line. Nothing is parsed, so the rows of a dump cost little."""
    tokens = _ESCAPING_TOKENS if dialect in ("mysql", "doris", "bigquery", "spark", "clickhouse") else _TOKENS
    start = counted = 0
    line = 1
    for token in (each for each in tokens.finditer(text) if each["end"] is not None):
        lead = _LEAD.match(text, start, token.start())
        first = lead.end() if lead else start
        line += text.count("\n", counted, counted := first)
        if first < token.start():
            yield text[first : token.start()].rstrip(), line
        start = token.end()


def parsed(statement: str, dialects: Sequence[str]) -> Parsed:
    """A driver's placeholders are taken for values. The error is that of the likeliest dialect."""
    if len(statement) > MOST_CHARS:
        raise UnparsableError(f"it has more than {MOST_CHARS:,} characters")
    faults, statement = [], statement if _DEFINITION.match(statement) else _filled(statement)
    for dialect in dialects:
        try:
            tree = tree_of(statement, dialect)
        except ParseError as error:
            first = error.errors[0] if error.errors else {}
            faults.append(
                f"a syntax error in its line {first.get('line', 1)}, near {first.get('highlight', '')[:40]!r}"
            )
        except SqlglotError:
            faults.append("a quote or a comment is not closed")
        else:
            if not isinstance(tree, exp.Command):
                return Parsed(tree, dialect)
            faults.append("the parser does not know this kind of statement")
    raise UnparsableError(faults[0])


def tree_of(statement: str, dialect: str) -> exp.Expr:
    """Raises SqlglotError where another dialect may do better, and UnparsableError where none will."""
    try:
        # The parser tries each reading of nested types and of joins without ON, which doubles its work at each level.
        return sqlglot.parse_one(statement, read=dialect, max_nodes=_SPARE_NODES + 2 * len(statement))
    except RecursionError:
        raise UnparsableError("it is nested too deeply") from None
    except ParseError as error:
        if "Maximum number of AST nodes" in str(error):
            raise UnparsableError("it is nested too deeply") from None
        raise
    except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError) as error:
        # The builders of functions raise these on too few or odd arguments.
        raise ParseError(str(error)) from error


def _filled(statement: str) -> str:
    return _PLACEHOLDER.sub(lambda match: HOLE if match["hole"] else match[0], statement)


def name_of(table: exp.Table) -> str:
    """With its schema, and without its catalog."""
    return f"{table.db}.{table.name}" if table.db and HOLE not in table.db else table.name

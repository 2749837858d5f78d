"""Keeps tables, joins and metrics in line with a repo's DDL, its dbt projects and the SQL in its code."""

import html
import posixpath
import re
from collections.abc import Iterator, Mapping
from functools import lru_cache, partial
from itertools import islice, product
from typing import TYPE_CHECKING

from graph.govern.changes import Changes
from graph.govern.extraction import SourceUpdater
from graph.model.ids import file_id, symbol_id
from graph.model.index import Skipped
from graph.model.schemas import METRICS, REPO_ORIGIN
from graph.model.table_names import origin_key
from graph.model.tables import Table
from graph.query.data.sql.parsing import HOLE, MOST_CHARS
from graph.text.path_kinds import ATTRIBUTES_FILE, is_fixture
from ingest.code import chains
from ingest.code.contracts.tracing import spine
from ingest.code.forms import EITHER, JOINED, QUERY, Call, Form, decode_form
from ingest.code.languages import is_source, is_test_path
from ingest.code.model import FileParse
from ingest.code.packs import parse_in
from ingest.data.schemas.files import PROJECT_FILE
from ingest.data.schemas.intake import store_schema
from ingest.data.schemas.scripts import Sql
from ingest.sources.intake import Work
from ingest.sources.tree import Tree
from ingest.text.escapes import without_endless_references

if TYPE_CHECKING:
    from ingest.data.schemas.reading import Read

_SCRIPT = re.compile(r"(?i)\.(?:sql|ddl|hql|pgsql|psql)$|(?:mapper|dao)\.xml$|/mappers?/.*\.xml$")
_PACKAGED = re.compile(r"(?:^|/)(?:dbt_packages|dbt_modules|integration_tests)/")
_OF_DBT = (".sql", ".yml", ".yaml", ".md", ".csv")

_SITES = chains.sites_key("")
_MOST_TEXTS = 4
_STATEMENT = re.compile(r"<(select|insert|update|delete|sql)\b([^<>]*+)(?<!/)>(.*?)(?:</\1>|\Z)", re.DOTALL)
_INCLUDE = re.compile(r'<include\s+refid="(?:[\w.]{1,300}\.)?([^"]{1,300})"\s*/>')
_MOST_INCLUDED_CHARS = 10 * MOST_CHARS  # in one file
_TOO_MUCH_INCLUDED = f"its includes past {_MOST_INCLUDED_CHARS:,} characters were left out"
_CLAUSES = {"where": " where 1 = 1 and ", "set": " set "}


def follow_schemas(tree: Tree) -> Iterator[Work]:
    context, repo, files = tree.context, tree.repo, tree.code.files
    ports = context.sources.corpora.ports(context.view.steps[repo])
    ends = {
        path: {end.line for end in each.ends if end.kind == "table" and end.role != "maps"}
        for path, each in ports.items()
    }
    lines = {path: each for path, each in ends.items() if each and is_source(path) and not is_fixture(path)}
    own = sorted(path for path in files if _is_wanted(path) and tree.code.origin_of(path) != "vendored")
    roots = tuple(each.removesuffix(PROJECT_FILE) for each in own if posixpath.basename(each) == PROJECT_FILE)
    in_dbt = [path for path in files if path.startswith(roots) and path.lower().endswith(_OF_DBT)] if roots else []
    if _has_changed(tree, {*own, *lines, *in_dbt}, roots):
        yield partial(_store, repo, _read(tree, own, in_dbt, lines))


def _has_changed(tree: Tree, inputs: set[str], roots: tuple[str, ...]) -> bool:
    """Whether any file changed that is an input now, or was one the last time."""
    key, new = origin_key(tree.repo, REPO_ORIGIN), tree.code.files
    if tree.previous is None or not tree.knowledge.has(key):
        return bool(inputs) or tree.knowledge.has(key)
    old = tree.previous.files
    changed = {path for path, file in old.items() if path not in new or new[path].text_hash != file.text_hash}
    touched = changed | (new.keys() - old.keys())
    if not inputs.isdisjoint(touched) or ATTRIBUTES_FILE in map(posixpath.basename, touched):
        return True
    ids = (each for table in tree.knowledge.under(key, Table) for each in (*table.used_by, *table.defined_at))
    users = map(tree.previous.documents.get, ids)
    is_gone = any(_is_wanted(path) or (path.startswith(roots) and path.lower().endswith(_OF_DBT)) for path in changed)
    return is_gone or any(each and each.path in changed for each in users)


@lru_cache(maxsize=65536)
def _is_wanted(path: str) -> bool:
    is_named = _SCRIPT.search(path) or posixpath.basename(path) == PROJECT_FILE
    return bool(is_named) and not (is_test_path(path) or is_fixture(path) or _PACKAGED.search(path))


def _read(tree: Tree, own: list[str], in_dbt: list[str], lines: Mapping[str, set[int]]) -> "Read":
    # The parser is slow to import, and most repos have no SQL.
    from ingest.data.schemas.dbt_project import project_files
    from ingest.data.schemas.reading import read_schema

    repo, texts = tree.repo, tree.texts(own)
    settings = [path for path in own if path.endswith(PROJECT_FILE)]
    projects = [tree.texts(list(project_files(each, texts[each], in_dbt))) for each in settings]
    roots, scripts = tuple(each.removesuffix(PROJECT_FILE) for each in settings), list[Sql]()
    for path, text in texts.items():
        is_template = path.startswith(roots) and re.search(r"\{[{%]", text)
        if path.lower().endswith(".xml"):
            scripts += in_mapper(repo, path, text)
        elif not (is_template or path in settings or any(path in each for each in projects)):
            scripts.append(Sql(path, text, file_id(repo, path)))
    blobs = {path: key for path in lines if path in tree.code.files and (key := tree.code.files[path].blob)}
    parses = {key: parse_in(pack) for key, pack in tree.context.store.blobs.packs(blobs.values())}
    for path, key in blobs.items():
        scripts += _in_code(repo, path, parse, lines[path]) if (parse := parses.get(key)) else []
    read = read_schema(scripts, projects, partial(file_id, repo))
    unread = ((path, tree.code.files[path].skip) for path in own if not path.lower().endswith(".xml"))
    read.skipped.extend(Skipped(path=path, reason=f"its tables were not read: {why}") for path, why in unread if why)
    return read


def _store(repo: str, read: "Read", changes: Changes, updater: SourceUpdater) -> None:
    updater.skipped += read.skipped
    store_schema(changes, updater, repo, read.schema, read.metrics)
    kept = {*read.unread, *(each.name for each in read.metrics)}
    for source in [each for each in updater.files_read_by(METRICS) if each.name not in kept]:
        updater.forget(source.name, METRICS)


def _in_code(repo: str, path: str, parse: FileParse, lines: set[int]) -> Iterator[Sql]:
    """`lines` are those at which the index found a string to be SQL."""
    for key, sites in parse.bindings.items():
        calls = (call for site in (sites if key.endswith(_SITES) else ()) for call in spine(decode_form(site)))
        for call in (each for each in calls if each.name == QUERY and each.line in lines):
            user = symbol_id(repo, path, key.removesuffix(_SITES))
            yield from (Sql(path, text, user, call.line) for text in _texts(call.argument(0)))


def in_mapper(repo: str, path: str, text: str) -> Iterator[Sql]:
    """Every optional part of a statement is taken to be there."""
    found = list(_STATEMENT.finditer(text)) if "<mapper" in text else []
    fragments = {
        name[1]: each[3] for each in found if each[1] == "sql" and (name := re.search(r'id="([^"]+)"', each[2]))
    }
    room, line, counted = _MOST_INCLUDED_CHARS, 1, 0
    for each in (one for one in found if one[1] != "sql"):
        pieces = _INCLUDE.split(each[3])
        included = [fragments.get(name, HOLE) for name in pieces[1::2]]
        room -= sum(map(len, included))
        pieces[1::2] = included if room >= 0 else [HOLE] * len(included)
        body = without_endless_references("".join(pieces))
        body = re.sub(
            r"(?s)<!--.*?(?:-->|\Z)|<(foreach|selectKey)\b.*?(?:</\1>|\Z)",
            lambda tag: f"({HOLE})" * (tag[1] == "foreach"),
            body,
        )
        body = re.sub(r"<(where|set)>", lambda tag: _CLAUSES[tag[1]], body)
        body = html.unescape(re.sub(r"""<!\[CDATA\[|\]\]>|</?[a-z]+(?:\s+\w+=(?:"[^"]*"|'[^']*'))*\s*/?>""", " ", body))
        body = re.sub(r"(?i),\s*(?=where\b)|(?<=1 = 1) and\s+(?=(?:and|or|order|group|limit)\b|$)", " ", body)
        line += text.count("\n", counted, counted := each.start())
        yield Sql(path, body, file_id(repo, path), line, _TOO_MUCH_INCLUDED if room < 0 else None)


def _texts(form: Form) -> list[str]:
    if isinstance(form, Call) and form.name == JOINED:
        return ["".join(each) for each in islice(product(*map(_texts, form.arguments)), _MOST_TEXTS)]
    if isinstance(form, Call) and form.name == EITHER:
        return [text for each in form.arguments for text in _texts(each)][:_MOST_TEXTS] or [HOLE]
    return [form if isinstance(form, str) else HOLE]

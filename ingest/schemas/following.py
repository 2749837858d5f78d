"""Keeps tables, joins and metrics in line with a repo's DDL, its dbt projects and the SQL in its code."""

import posixpath
import re
from collections.abc import Iterator, Mapping
from functools import lru_cache, partial
from typing import TYPE_CHECKING

from graph.data.names import origin_key
from graph.govern.changes import Changes
from graph.govern.extraction import Harvester
from graph.ids import file_id
from graph.wire.index import Skipped
from graph.wire.schemas import METRICS, REPO_ORIGIN
from graph.wire.tables import Table
from ingest.code.languages import is_source, is_test_path
from ingest.code.packs import parse_in
from ingest.schemas.files import PROJECT_FILE
from ingest.schemas.intake import store_schema
from ingest.sources.intake import Work
from ingest.sources.tree import Tree, is_foreign

if TYPE_CHECKING:
    from ingest.schemas.reading import Read

_SCRIPT = re.compile(r"(?i)\.(?:sql|ddl|hql|pgsql|psql)$|(?:mapper|dao)\.xml$|/mappers?/.*\.xml$")
_PACKAGED = re.compile(r"(?:^|/)(?:dbt_packages|dbt_modules|integration_tests)/")
_OF_DBT = (".sql", ".yml", ".yaml", ".md", ".csv")


def follow_schemas(tree: Tree) -> Iterator[Work]:
    reading, repo, files = tree.reading, tree.repo, tree.code.files
    ports = reading.sources.corpora.ports(reading.view.steps[repo])
    ends = {
        path: {end.line for end in each.ends if end.kind == "table" and end.role != "maps"}
        for path, each in ports.items()
    }
    lines = {path: each for path, each in ends.items() if each and is_source(path) and not is_foreign(path)}
    own = sorted(filter(_is_wanted, files))
    roots = tuple(each.removesuffix(PROJECT_FILE) for each in own if posixpath.basename(each) == PROJECT_FILE)
    in_dbt = [path for path in files if path.startswith(roots) and path.lower().endswith(_OF_DBT)] if roots else []
    if _has_changed(tree, {*own, *lines, *in_dbt}, roots):
        yield partial(_store, repo, _read(tree, own, in_dbt, lines))


def _has_changed(tree: Tree, inputs: set[str], roots: tuple[str, ...]) -> bool:
    """Whether a file did that is read now, or was read the last time."""
    key, new = origin_key(tree.repo, REPO_ORIGIN), tree.code.files
    if tree.previous is None or not tree.knowledge.has(key):
        return bool(inputs) or tree.knowledge.has(key)
    old = tree.previous.files
    changed = {path for path, file in old.items() if path not in new or new[path].text_hash != file.text_hash}
    if not inputs.isdisjoint(changed | (new.keys() - old.keys())):
        return True
    ids = (each for table in tree.knowledge.under(key, Table) for each in (*table.used_by, *table.defined_at))
    users = map(tree.previous.documents.get, ids)
    is_gone = any(_is_wanted(path) or (path.startswith(roots) and path.lower().endswith(_OF_DBT)) for path in changed)
    return is_gone or any(each and each.path in changed for each in users)


@lru_cache(maxsize=65536)
def _is_wanted(path: str) -> bool:
    is_named = _SCRIPT.search(path) or posixpath.basename(path) == PROJECT_FILE
    return bool(is_named) and not (is_test_path(path) or is_foreign(path) or _PACKAGED.search(path))


def _read(tree: Tree, own: list[str], in_dbt: list[str], lines: Mapping[str, set[int]]) -> "Read":
    # The parser is slow to import, and most repos have no SQL.
    from ingest.schemas.dbt_project import project_files
    from ingest.schemas.embedded import in_code, in_mapper
    from ingest.schemas.reading import read_schema
    from ingest.schemas.scripts import Sql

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
    parses = {key: parse_in(pack) for key, pack in tree.reading.store.blobs.packs(blobs.values())}
    for path, key in blobs.items():
        scripts += in_code(repo, path, parse, lines[path]) if (parse := parses.get(key)) else []
    read = read_schema(scripts, projects, partial(file_id, repo))
    unread = ((path, tree.code.files[path].skip) for path in own if not path.lower().endswith(".xml"))
    read.skipped.extend(Skipped(path=path, reason=f"its tables were not read: {why}") for path, why in unread if why)
    return read


def _store(repo: str, read: "Read", changes: Changes, harvester: Harvester) -> None:
    harvester.skipped += read.skipped
    store_schema(changes, harvester, repo, read.schema, read.metrics)
    kept = {*read.unread, *(each.name for each in read.metrics)}
    for source in [each for each in harvester.files_read_by(METRICS) if each.name not in kept]:
        harvester.forget(source.name, METRICS)

"""SQL scripts and dbt projects that are given to `ingest`. Only what they say of tables is sent, never their rows."""

import posixpath
import re
from collections.abc import Iterator, Sequence

from graph.model.files import ReadOptions
from graph.model.index import Skipped
from graph.model.schemas import SchemaUpload
from ingest.sources.reader import Content, Reader, Upload
from ingest.text.decoding import Skip, decode

_SCRIPTS = (".sql", ".ddl", ".hql", ".pgsql", ".psql")
_YAML = (".yml", ".yaml")
PROJECT_FILE = "dbt_project.yml"
_SECTION = re.compile(r"(?m)^(?:models|sources|seeds|snapshots|semantic_models|metrics):\s*+(?>#.*+\s*+)*+[-\[]")
_DOCS_BLOCK = re.compile(rb"\W{0,200}\{%-?\s*docs\s")
_SEED = re.compile(r"(?:^|[/\\])seeds[/\\].*\.csv$")
_TEMPLATE = re.compile(r"\{\{-?\s*(?:ref|source|config)\s*\(|\{%-?\s*(?:macro|snapshot|test)\b")


def _claims(content: Content) -> bool:
    name = content.name.lower()
    if name.endswith(".md"):
        return _DOCS_BLOCK.match(content.data[:1000].replace(b"\0", b"")) is not None
    return name.endswith((*_SCRIPTS, *_YAML)) or _SEED.search(name) is not None


def _read(contents: Sequence[Content], options: ReadOptions) -> Iterator[Upload | Skipped | str]:
    # The parser is slow to import.
    from ingest.data.schemas.dbt_project import project_files
    from ingest.data.schemas.reading import read_schema
    from ingest.data.schemas.scripts import Sql

    texts = {}
    for each in contents:
        if isinstance(text := decode(each.data), Skip):
            yield Skipped(path=each.name, reason=text.reason)
        else:
            texts[each.source] = text.partition("\n")[0] if each.name.lower().endswith(".csv") else text
    roots = [path for path in texts if posixpath.basename(path) == PROJECT_FILE]
    projects = [list(project_files(each, texts[each], texts)) for each in roots]
    rest = [path for path in texts if not path.startswith(tuple(each.removesuffix(PROJECT_FILE) for each in roots))]
    strays = [path for path in rest if path.lower().endswith(_YAML) and not _SECTION.search(texts[path])]
    yield from (Skipped(path=path, reason="it is YAML, and has no dbt models, sources or metrics") for path in strays)
    loose = [path for path in rest if path not in strays and (options.format == "dbt" or _is_dbt(path, texts[path]))]
    scripts = [Sql(path, texts[path]) for path in rest if path not in loose and path not in strays]
    read = read_schema(scripts, [{path: texts[path] for path in each} for each in (*projects, loose) if each])
    yield from read.skipped
    if not read.schema.tables and not read.metrics:
        silent = sorted(texts.keys() - {*strays, *(each.path for each in read.skipped)})
        yield from (Skipped(path=path, reason="it defines and queries no table") for path in silent)
        return
    metrics = [each.model_copy(update={"text": texts[each.name]}) for each in read.metrics]
    yield Upload("ingest/data", SchemaUpload(described=read.schema, metrics=metrics))


def _is_dbt(path: str, text: str) -> bool:
    return path.lower().endswith((*_YAML, ".md", ".csv")) or _TEMPLATE.search(text) is not None


SQL_READER = Reader("sql", _SCRIPTS, _claims, _read)
DBT_READER = Reader("dbt", (".sql", *_YAML), _claims, _read)

"""From SQL and dbt projects to one schema and its metrics."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

from graph.model.extraction import Extraction
from graph.model.index import Skipped
from graph.model.schemas import Schema
from ingest.data.schemas.dbt_metrics import read_metrics
from ingest.data.schemas.dbt_models import read_models
from ingest.data.schemas.dbt_project import Project
from ingest.data.schemas.dbt_semantics import semantic_models
from ingest.data.schemas.draft import FAULTS, Draft, cause_of
from ingest.data.schemas.scripts import Sql, read_definitions, read_queries


class Read(NamedTuple):
    schema: Schema
    metrics: list[Extraction]
    skipped: list[Skipped]
    unread: set[str]  # YAML files with a syntax error, whose metrics stay as they were


def read_schema(
    scripts: Sequence[Sql], projects: Iterable[Mapping[str, str]], file_ids: Callable[[str], str] | None = None
) -> Read:
    """Each project is its files' texts by path. `file_ids` is given for the files of a repo."""
    draft = Draft(is_repo=file_ids is not None)
    paths, metrics, unread = [each.path for each in scripts], list[Extraction](), set[str]()
    queries = read_definitions(draft, scripts)
    for texts in projects:
        project = Project(texts, draft)
        try:
            read_models(project, draft, file_ids or (lambda _: None))
            metrics += read_metrics(project, draft, semantic_models(project, draft))
        except FAULTS as error:
            draft.skip(min(texts), f"its dbt project was not read in full: {cause_of(error)}")
            project.unread |= texts.keys()
        paths += texts.keys() - project.unread
        unread |= project.unread
    read_queries(draft, queries)
    return Read(draft.schema(sorted(set(paths))), metrics, draft.skipped, unread)

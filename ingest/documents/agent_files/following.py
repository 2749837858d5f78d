"""`index` reads a repo's own skills and rules."""

from collections.abc import Iterator

from graph.text.path_kinds import is_foreign
from ingest.documents.agent_files.files import EXTRACTOR, VERSION, form_of, read_file
from ingest.sources.intake import Work
from ingest.sources.tree import Extractor, Tree


def follow_agent_files(tree: Tree) -> Iterator[Work]:
    return Extractor(EXTRACTOR, VERSION, _is_wanted, lambda _, path, text: read_file(path, text))(tree)


def _is_wanted(path: str) -> bool:
    return form_of(path) is not None and not is_foreign(path)

"""`dotnet test` on the project that holds a file."""

import re
from collections.abc import Iterator, Sequence

from graph.query.impact.hierarchy import last_name
from graph.query.impact.runners.project import Invocation, NoCommand, Project, Selection, folders_above, no_option
from graph.query.impact.runners.shortening import or_their_classes
from graph.snapshot.documents import Document

_NAMESPACE = re.compile(r"^[ \t]*namespace\s+([\w.]+)", re.MULTILINE)


def select(project: Project, test: Document) -> Iterator[Selection]:
    for owner in project.classes_running(test):
        namespaces = _NAMESPACE.findall(project.text(owner.path))
        name = [*(namespaces if len(namespaces) == 1 else []), owner.qualname.replace(".", "+"), last_name(test)]
        yield suite(project, owner)._replace(selecting=_filter), ".".join(name)


def suite(project: Project, test: Document) -> Invocation:
    files = next(filter(None, (project.paths_in(each, ".csproj") for each in folders_above(test.path))), None)
    if not files:
        raise NoCommand("no .csproj lies above it")
    file = next((each for each in files if "test" in each.rpartition("/")[2].lower()), files[0])
    return Invocation("", ("dotnet", "test", no_option(file)))


def _filter(names: Sequence[str]) -> list[str]:
    """`~` is "contains": NUnit appends a case's arguments to the name."""
    return ["--filter", "|".join(f"FullyQualifiedName~{each}" for each in or_their_classes(names))]

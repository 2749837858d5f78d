"""Shell commands for the tests of compiled languages, which a build tool runs by name."""

import posixpath
import shlex
from collections import defaultdict
from collections.abc import Sequence

from graph.model.impact import TestCommand
from graph.query.context import ReadContext
from graph.query.impact.builds import cargo, ctest, dotnet, go, jvm
from graph.query.impact.builds.project import Invocation, NoCommand, Project, Selection, in_folder
from graph.snapshot.documents import Document

_SELECTORS = {
    ".go": go.select,
    ".rs": cargo.select,
    ".java": jvm.select,
    ".cs": dotnet.select,
    **dict.fromkeys((".c", ".cc", ".cpp", ".cxx", ".h", ".hh", ".hpp"), ctest.select),
}


def is_built(path: str) -> bool:
    return posixpath.splitext(path)[1] in _SELECTORS


def build_commands(context: ReadContext, repo: str, tests: Sequence[Document]) -> list[TestCommand]:
    project = Project(context, repo)
    groups: defaultdict[Invocation, list[tuple[str, str]]] = defaultdict(list)
    for test in tests:
        try:
            for invocation, name in _selections(project, test):
                groups[invocation].append((name, test.id))
        except NoCommand as reason:
            context.notes.append(f"no command runs {test.path}: {reason}")
    return [
        TestCommand(
            repo=repo,
            command=_command(invocation, list(dict.fromkeys(name for name, _ in chosen))),
            tests=list(dict.fromkeys(test for _, test in chosen)),
        )
        for invocation, chosen in groups.items()
    ]


def _selections(project: Project, test: Document) -> list[Selection]:
    """A statement may be checked by a whole file or class."""
    cases = [test] if test.kind == "test" else [each for each in project.corpus.members(test) if each.kind == "test"]
    if not cases:
        raise NoCommand("no test is known in it")
    select = _SELECTORS[posixpath.splitext(test.path)[1]]
    return [selection for case in cases for selection in select(project, case)]


def _command(invocation: Invocation, names: Sequence[str]) -> str:
    selection = invocation.selecting(names)
    if invocation.variable:
        command = f"{invocation.variable}={shlex.join(selection)} {shlex.join(invocation.words)}"
    else:
        command = shlex.join([*invocation.words, *selection])
    return in_folder(invocation.folder, command)

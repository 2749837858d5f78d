"""Shell commands that run some tests, or a whole suite. To add a runner, write its module and list it in `_RUNNERS`."""

import posixpath
import shlex
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import lru_cache, partial
from typing import NamedTuple

from graph.query.impact.runners import cargo, ctest, dotnet, go, jvm, node, php, python, ruby
from graph.query.impact.runners.project import (
    Batch,
    Invocation,
    NoCommand,
    Project,
    Selection,
    folders_above,
    in_folder,
)
from graph.snapshot.documents import Document
from graph.text.path_kinds import C_ENDINGS


class Runner(NamedTuple):
    select: Callable[[Project, Sequence[Document]], Iterable[Batch]]
    suite: Callable[[Project, Document], Invocation]  # for the whole suite that a test belongs to
    # Code with different values is never built together, so each value gets commands of its own.
    variant: Callable[[Project, str], Hashable] = lambda _project, _path: None
    is_run: Callable[[Project, Document], bool] = lambda _project, _test: True  # as a part of the whole suite
    settings: tuple[str, ...] = ()  # the names of the files that `is_run` reads
    is_compiled: bool = True
    selects_files: bool = True  # whether a file of tests, or its class or module, has a name in a command


def _batches(
    select: Callable[[Project, Document], Iterable[Selection]], project: Project, tests: Sequence[Document]
) -> Iterable[Batch]:
    """For a runner that selects one test case at a time."""
    batches: dict[Invocation, Batch] = {}
    for test in tests:
        # A statement may be checked by a whole file or class.
        cases = [test] if test.kind == "test" else [x for x in project.corpus.members(test) if x.kind == "test"]
        try:
            if not cases:
                raise NoCommand("no test is known in it")
            for invocation, name in (selection for case in cases for selection in select(project, case)):
                batch = batches.setdefault(invocation, Batch(invocation, [], []))
                batch.names.append(name)
                batch.tests.append(test)
        except NoCommand as reason:
            project.context.notes.append(f"no command runs {test.path}: {reason}")
    return batches.values()


_RUNNERS = {
    ".py .pyi": Runner(python.select, python.suite, is_run=python.is_run, settings=python.SETTINGS, is_compiled=False),
    ".js .jsx .mjs .cjs .ts .tsx .mts .cts .vue .svelte": Runner(
        partial(_batches, node.select), node.suite, is_compiled=False
    ),
    ".go": Runner(partial(_batches, go.select), go.suite, go.constraint_of, go.is_run, selects_files=False),
    ".rs": Runner(partial(_batches, cargo.select), cargo.suite),
    ".java .kt": Runner(partial(_batches, jvm.select), jvm.suite),
    ".rb .rake .ru": Runner(partial(_batches, ruby.select), ruby.suite, is_compiled=False),
    ".php .phtml": Runner(partial(_batches, php.select), php.suite, is_compiled=False),
    ".cs": Runner(partial(_batches, dotnet.select), dotnet.suite),
    " ".join(C_ENDINGS): Runner(partial(_batches, ctest.select), ctest.suite),
}
_BY_SUFFIX = {suffix: runner for suffixes, runner in _RUNNERS.items() for suffix in suffixes.split()}


@lru_cache(maxsize=65536)
def runner_of(path: str) -> Runner | None:
    return _BY_SUFFIX.get(posixpath.splitext(path)[1])


def is_built(path: str) -> bool:
    return (runner := runner_of(path)) is not None and runner.is_compiled


def commands_running(project: Project, runner: Runner, tests: Sequence[Document]) -> dict[str, list[Document]]:
    """Each command, with those of the tests that it runs."""
    return {_command(x.invocation, list(dict.fromkeys(x.names))): x.tests for x in runner.select(project, tests)}


def suite_commands(project: Project, runner: Runner, path: str) -> dict[str, list[Document]]:
    suites = suites_of(project, runner, path).items()
    return {_command(each, []): [test for file in files for test in project.tests[file]] for each, files in suites}


def suites_of(project: Project, runner: Runner, path: str) -> dict[Invocation, list[str]]:
    """The suite of the innermost project that holds `path` and has tests, or else every suite, with its files."""
    suites = project.memo(runner, partial(_suites, project, runner))
    folders = {each.folder for each in suites}
    home = next((each for each in folders_above(path) if each in folders), None)
    return {each: files for each, files in suites.items() if home in (None, each.folder)}


def _suites(project: Project, runner: Runner) -> dict[Invocation, list[str]]:
    suites: defaultdict[Invocation, list[str]] = defaultdict(list)
    refusals = []
    for file, tests in project.tests.items():
        try:
            if runner_of(file) == runner:
                suites[runner.suite(project, tests[0])].append(file)
        except NoCommand as reason:
            refusals.append(f"no command runs {file}: {reason}")
    project.context.notes += [] if suites else refusals[:1]
    return suites


def _command(invocation: Invocation, names: Sequence[str]) -> str:
    selection = invocation.selecting(names)
    if invocation.variable:
        command = f"{invocation.variable}={shlex.join(selection)} {shlex.join(invocation.words)}"
    else:
        command = shlex.join([*invocation.words, *selection])
    return in_folder(invocation.folder, command)

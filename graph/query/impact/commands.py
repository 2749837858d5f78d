"""Shell commands that run some tests, and little else."""

import json
import re
import shlex
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Literal, NamedTuple

from graph.model.ids import repo_of
from graph.model.impact import TestCommand
from graph.query.context import ReadContext
from graph.query.impact.builds.commands import build_commands, is_built
from graph.query.impact.builds.project import Project, folders_above, in_folder, no_option
from graph.query.impact.hierarchy import ClassHierarchy, class_of, last_name, member_of
from graph.snapshot.documents import Document

_PYTHON_PROJECTS = ("pytest.ini", "pyproject.toml", "setup.cfg", "setup.py", "tox.ini")
_DJANGO_RUNNER = re.compile(r"\b(?:get_runner|DiscoverRunner)\b")
# With `--no`, npx runs what is installed and downloads nothing.
_NODE_RUNNERS = {
    "vitest": ("npx", "--no", "--", "vitest", "run"),
    "jest": ("npx", "--no", "--", "jest", "--runTestsByPath"),
    "mocha": ("npx", "--no", "--", "mocha"),
}

# A file, and a name in it or nothing for all of it.
Target = tuple[str, str]
# With more, a command names their files, to stay short enough to show.
_MOST_NAMES = 20


class Runner(NamedTuple):
    folder: str  # where it runs, and what its arguments are relative to
    words: tuple[str, ...]
    takes: Literal["node ids", "labels", "files"]


class Runners:
    def __init__(self, context: ReadContext, repo: str) -> None:
        self._project = Project(context, repo)

    def of(self, path: str) -> Runner | None:
        if path.endswith(".py"):
            return self._python(list(folders_above(path)))
        if re.search(r"\.[cm]?[jt]sx?$", path):
            return next(filter(None, map(self._node, folders_above(path))), None)
        return None

    def _python(self, folders: list[str]) -> Runner:
        for folder in folders:
            if _DJANGO_RUNNER.search(self._project.text(folder, "runtests.py")):
                return Runner(folder, ("python", "runtests.py"), "labels")
        site = next((each for each in folders if self._project.has(each, "manage.py")), None)
        if site is not None and not any(map(self._sets_up_pytest, folders)):
            return Runner(site, ("python", "manage.py", "test"), "labels")
        project = next(
            (each for each in folders if any(self._project.has(each, name) for name in _PYTHON_PROJECTS)), ""
        )
        return Runner(project, ("python", "-m", "pytest"), "node ids")

    def _sets_up_pytest(self, folder: str) -> bool:
        return self._project.has(folder, "conftest.py") or any(
            "pytest" in self._project.text(folder, x) for x in _PYTHON_PROJECTS
        )

    def _node(self, folder: str) -> Runner | None:
        """The runner in a folder's package.json. Its test script outranks its dependencies."""
        try:
            manifest = json.loads(self._project.text(folder, "package.json"))
            script = str(manifest.get("scripts", {}).get("test", ""))
            installed = [*manifest.get("devDependencies", {}), *manifest.get("dependencies", {})]
        except (ValueError, AttributeError, TypeError, RecursionError):
            return None
        if re.search(r"\bnode\b.* --test\b", script):
            return Runner(folder, ("node", "--test"), "files")
        name = next((each for each in [*re.findall(r"[\w-]+", script), *installed] if each in _NODE_RUNNERS), None)
        return Runner(folder, _NODE_RUNNERS[name], "files") if name else None


def commands_for(context: ReadContext, ids: Sequence[str]) -> list[TestCommand]:
    runners = cache(lambda repo: cache(Runners(context, repo).of))
    groups: defaultdict[tuple[str, Runner], list[Document]] = defaultdict(list)
    built: defaultdict[str, list[Document]] = defaultdict(list)
    for test in filter(None, map(context.document, ids)):
        if is_built(test.path):
            built[repo_of(test.id)].append(test)
        elif runner := runners(repo_of(test.id))(test.path):
            groups[repo_of(test.id), runner].append(test)
        else:
            context.notes.append(f"no command runs {test.path}: its test runner is not known")
    return [
        TestCommand(repo=repo, command=_command(context, repo, runner, tests), tests=[each.id for each in tests])
        for (repo, runner), tests in groups.items()
    ] + [command for repo, tests in built.items() for command in build_commands(context, repo, tests)]


def _command(context: ReadContext, repo: str, runner: Runner, tests: Sequence[Document]) -> str:
    targets = [(each.path, "") for each in tests] if runner.takes == "files" else [*_targets(context, runner, tests)]
    symbols, chosen = context.code(repo).symbols_by_path, set(targets)
    whole = {path for path, name in targets if not name or len(chosen) > _MOST_NAMES}
    for path in {path for path, _ in targets}:
        own = {(path, each.qualname) for each in symbols.get(path, []) if each.kind == "test"}
        whole |= {path} if len(own) > 1 and own <= chosen else set()
    arguments = (_argument(runner, path, "" if path in whole else name) for path, name in targets)
    command = shlex.join([*runner.words, *dict.fromkeys(arguments)])
    return in_folder(runner.folder, command)


def _targets(context: ReadContext, runner: Runner, tests: Sequence[Document]) -> Iterator[Target]:
    """A mixin's test runs only in the classes that inherit it, and a runner refuses the name of any other."""
    owners = {test.id: owner for test in tests if (owner := class_of(context, test))}
    subclasses, bases = ClassHierarchy(context, "in"), ClassHierarchy(context, "out")
    subclasses.load(owners.values())

    def is_named_as_test(owner: Document) -> bool:
        return runner.takes == "node ids" and last_name(owner).startswith("Test")

    classes = [
        each for owner in owners.values() for each in (owner, *subclasses.of(owner)) if not is_named_as_test(each)
    ]
    bases.load(classes)
    versions = context.versions({each.id for owner in classes for each in (owner, *bases.of(owner))})

    def is_collected(owner: Document) -> bool:
        if is_named_as_test(owner):
            return True
        heads = (versions[each.id].get("signature", "") for each in (owner, *bases.of(owner)))
        return any(re.search(r"\(.*TestCase\b", each) for each in heads)

    for test in tests:
        if not (owner := owners.get(test.id)):
            is_named = runner.takes == "node ids" and test.kind == "test" and "." not in test.qualname
            yield test.path, test.qualname if is_named else ""
            continue
        name = last_name(test)
        family = [owner, *(each for each in subclasses.of(owner) if not member_of(context, each, name))]
        family = [each for each in family if each.path.startswith(_prefix(runner.folder))]
        named = [(each.path, f"{each.qualname}.{name}") for each in family if is_collected(each)]
        yield from named or [(each.path, "") for each in family]


def _argument(runner: Runner, path: str, name: str) -> str:
    path, parts = path.removeprefix(_prefix(runner.folder)), name.split(".") if name else []
    if runner.takes == "labels":
        return no_option(".".join([*path.removesuffix(".py").removesuffix("/__init__").split("/"), *parts]))
    return "::".join([no_option(path), *parts])


def _prefix(folder: str) -> str:
    return f"{folder}/" if folder else ""

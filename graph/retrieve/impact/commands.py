"""Shell commands that run some tests, and little else."""

import re
import shlex
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache

from graph.ids import repo_of
from graph.retrieve.documents import Document
from graph.retrieve.impact.builds.commands import build_commands, is_built
from graph.retrieve.impact.builds.project import in_folder, no_option
from graph.retrieve.impact.hierarchy import ClassHierarchy, class_of, last_name, member_of
from graph.retrieve.impact.runners import Runner, Runners
from graph.retrieve.reading import Reading
from graph.wire.impact import TestCommand

# A file, and a name in it or nothing for all of it.
Target = tuple[str, str]
# With more, a command names their files, to stay short enough to show.
_MOST_NAMES = 20


def commands_for(reading: Reading, ids: Sequence[str]) -> list[TestCommand]:
    runners = cache(lambda repo: cache(Runners(reading, repo).of))
    groups: defaultdict[tuple[str, Runner], list[Document]] = defaultdict(list)
    built: defaultdict[str, list[Document]] = defaultdict(list)
    for test in filter(None, map(reading.document, ids)):
        if is_built(test.path):
            built[repo_of(test.id)].append(test)
        elif runner := runners(repo_of(test.id))(test.path):
            groups[repo_of(test.id), runner].append(test)
        else:
            reading.notes.append(f"no command runs {test.path}: its test runner is not known")
    return [
        TestCommand(repo=repo, command=_command(reading, repo, runner, tests), tests=[each.id for each in tests])
        for (repo, runner), tests in groups.items()
    ] + [command for repo, tests in built.items() for command in build_commands(reading, repo, tests)]


def _command(reading: Reading, repo: str, runner: Runner, tests: Sequence[Document]) -> str:
    targets = [(each.path, "") for each in tests] if runner.takes == "files" else [*_targets(reading, runner, tests)]
    symbols, chosen = reading.code(repo).symbols_by_path, set(targets)
    whole = {path for path, name in targets if not name or len(chosen) > _MOST_NAMES}
    for path in {path for path, _ in targets}:
        own = {(path, each.qualname) for each in symbols.get(path, []) if each.kind == "test"}
        whole |= {path} if len(own) > 1 and own <= chosen else set()
    arguments = (_argument(runner, path, "" if path in whole else name) for path, name in targets)
    command = shlex.join([*runner.words, *dict.fromkeys(arguments)])
    return in_folder(runner.folder, command)


def _targets(reading: Reading, runner: Runner, tests: Sequence[Document]) -> Iterator[Target]:
    """A mixin's test runs only in the classes that inherit it, and a runner refuses the name of any other."""
    owners = {test.id: owner for test in tests if (owner := class_of(reading, test))}
    heirs, bases = ClassHierarchy(reading, "in"), ClassHierarchy(reading, "out")
    heirs.load(owners.values())

    def is_named_as_test(owner: Document) -> bool:
        return runner.takes == "node ids" and last_name(owner).startswith("Test")

    classes = [each for owner in owners.values() for each in (owner, *heirs.of(owner)) if not is_named_as_test(each)]
    bases.load(classes)
    versions = reading.versions({each.id for owner in classes for each in (owner, *bases.of(owner))})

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
        family = [owner, *(each for each in heirs.of(owner) if not member_of(reading, each, name))]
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

"""Vitest, Jest, Mocha and `node --test`, which get whole files."""

import json
import re
from collections.abc import Iterator

from graph.query.impact.runners.project import (
    Invocation,
    NoCommand,
    Project,
    Selection,
    below,
    folders_above,
    no_option,
)
from graph.snapshot.documents import Document

# With `--no`, npx runs what is installed and downloads nothing.
_WORDS = {
    "vitest": ("npx", "--no", "--", "vitest", "run"),
    "jest": ("npx", "--no", "--", "jest", "--runTestsByPath"),
    "mocha": ("npx", "--no", "--", "mocha"),
}


def select(project: Project, test: Document) -> Iterator[Selection]:
    for folder, script, installed in _packages(project, test.path):
        name = next((each for each in [*re.findall(r"[\w-]+", script), *installed] if each in _WORDS), "")
        if words := ("node", "--test") if re.search(r"\bnode\b.* --test\b", script) else _WORDS.get(name):
            yield Invocation(folder, words, list), no_option(below(folder, test.path))
            return
    yield suite(project, test), ""


def suite(project: Project, test: Document) -> Invocation:
    """The package's own script knows where its tests lie, and with which options they run."""
    for folder, script, installed in _packages(project, test.path):
        if script and "no test specified" not in script:
            # Vitest and others wait for edits unless CI is set.
            return Invocation(folder, ("env", "CI=true", "npm", "test"))
        if name := next((each for each in installed if each in _WORDS), None):
            return Invocation(folder, tuple(each for each in _WORDS[name] if each != "--runTestsByPath"))
    raise NoCommand("its test runner is not known")


def _packages(project: Project, path: str) -> Iterator[tuple[str, str, list[str]]]:
    """Each package.json above a file: its folder, its test script and its dependencies."""
    for folder in folders_above(path):
        try:
            manifest = json.loads(project.text(folder, "package.json"))
            script = str(manifest.get("scripts", {}).get("test", ""))
            installed = [*manifest.get("devDependencies", {}), *manifest.get("dependencies", {})]
        except (ValueError, AttributeError, TypeError, RecursionError):
            continue
        yield folder, script, installed

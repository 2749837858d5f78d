"""What a task or a command line is for, by the names that the field has settled on."""

import re

from graph.model.brief import Purpose

_TASKS: dict[Purpose, str] = {
    "install": "bootstrap deps",
    "build": "build compile assemble",
    "test": "test tests spec unit unittest unittests pytest phpunit e2e",
    "lint": "lint linting linters style vet clippy eslint flake8 pylint ruff rubocop phpstan pre-commit mypy typing "
    "typecheck type-check check-types fmt-check format-check check-format check-fmt",
    "format": "fmt format prettier",
}
_PURPOSES = {name: purpose for purpose, names in _TASKS.items() for name in names.split()}
_TASK_NAME = re.compile(r"[a-z][a-z0-9]*(?:[:_-][a-z0-9]+)*")
# With one of these words a task never ends, rewrites files, or does something else altogether.
_OTHER_JOB = re.compile(
    r"(?:^|[:_-])(?:watch|dev|serve|server|debug|ui|fix|update|write|docs?|clean|release|publish|deploy|install|deps"
    r"|setup|prepare|upload|report|version)(?:$|[:_-])"
)
_LINTERS = "ruff flake8 pylint mypy pyright eslint rubocop phpstan psalm phpcs staticcheck shellcheck"
_TESTERS = "pytest jest vitest mocha rspec phpunit pest ctest tox nox"
_PROGRAMS: dict[str, Purpose] = {
    each: "lint" if each in _LINTERS.split() else "test" for each in f"{_LINTERS} {_TESTERS}".split()
}
_LAUNCHER = re.compile(
    r"(?:\w+=\S*\s+)*(?:(?:uv|poetry|pdm|pipenv)\s+run\s+(?:--(?:group|extra|with|python)\s+\S+\s+|-\S+\s+)*"
    r"|python3?\s+-m\s+|npx\s+|bundle\s+exec\s+)?"
)
_TASK_RUNNERS = frozenset(
    "make just task npm yarn pnpm bun composer rake rails go cargo dotnet mvn mvnw gradle gradlew tox nox".split()  # noqa: SIM905
)
_JVM_GOALS: dict[str, Purpose] = {"verify": "test", "check": "test", "package": "build", "install": "build"}


def is_plain_task(name: str) -> bool:
    """Whether it is the main task of its purpose, as `test` is and `test:browser` is not."""
    return name in _PURPOSES


def purpose_of_task(name: str) -> Purpose | None:
    if not _TASK_NAME.fullmatch(name):
        return None
    if whole := _PURPOSES.get(re.sub("[:_]", "-", name)):
        return whole
    first, *others = (_PURPOSES.get(each) for each in re.split("[:_-]", name))
    if _OTHER_JOB.search(name) or first in (None, "install"):
        return None
    return "lint" if "lint" in others or (first == "format" and "check" in name) else first


def purpose_of_line(line: str) -> Purpose | None:
    launcher = _LAUNCHER.match(line)
    path, *arguments = line[launcher.end() if launcher else 0 :].split() or [""]
    program = path.rpartition("/")[2]
    words = [each for each in arguments if not each.startswith(("-", "+")) and each != "run"]
    if {"--version", "--help", "--notest", "--collect-only", "--no-run", "-DskipTests", "-x"} & set(arguments):
        return None
    if program == "pip" and words[:1] == ["install"] and {"-e", "--editable"} & set(arguments):
        return "install"
    if program in ("pre-commit", "golangci-lint"):
        return "lint" if "run" in arguments else None
    if (program, *words[:1]) in (("ruff", "format"), ("cargo", "fmt")):
        return "lint" if {"--check", "--diff"} & set(arguments) else None
    if program in ("mvn", "mvnw", "gradle", "gradlew"):
        return next(filter(None, (_JVM_GOALS.get(each) or purpose_of_task(each) for each in words)), None)
    if program in _TASK_RUNNERS and words:
        return purpose_of_task(words[0])
    if "/" in path and is_plain_task(name := program.removesuffix(".sh")) and program not in _PROGRAMS:
        return _PURPOSES[name]
    return _PROGRAMS.get(program)

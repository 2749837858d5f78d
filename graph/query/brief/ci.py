"""The lines of CI configuration that build, test or lint, and that mean the same outside CI."""

import posixpath
import re
from collections.abc import Iterator

from graph.model.brief import ProjectCommand
from graph.query.brief.purposes import purpose_of_line
from graph.query.brief.tree import Folder, Tree, items, table

_WORKFLOWS = ".github/workflows"
_MOST_WORKFLOWS = 20
_MOST_LINE_CHARS = 140
_ON_CHANGES = {"push", "pull_request", "merge_group", "workflow_call"}
_SHIPS = re.compile(r"(?i)release|publish|deploy|codeql|docs?\b|pages")
# After one of these, a line no longer stands alone.
_CHANGES_STATE = re.compile(r"^(?:cd|pushd|if|for|while|case|export|source|\.)\s|<<|\{$")
# A variable, a pipe, a redirection, a further command, or what redaction left of a secret.
_NOT_SELF_CONTAINED = re.compile(r"[$`|;<>&]|%\w+%|\{\{|(?i:redacted)")

# A script, and the folder that it runs in.
Script = tuple[object, object]


def ci_commands(tree: Tree) -> Iterator[ProjectCommand]:
    root = tree.folder("")
    workflows = [each for each in tree.names_in(_WORKFLOWS) if each.endswith((".yml", ".yaml"))]
    sources = {
        f"{_WORKFLOWS}/{name}": _github for name in [x for x in workflows if not _SHIPS.search(x)][:_MOST_WORKFLOWS]
    } | {".gitlab-ci.yml": _gitlab, ".circleci/config.yml": _circle, ".travis.yml": _travis}
    for source, scripts in sources.items():
        for script, where in scripts(root, source):
            folder = posixpath.normpath(f"/{where or ''}").strip("/")
            # The folder may be a variable, or one that CI makes.
            if isinstance(script, str) and any(each.startswith(f"{folder}/".lstrip("/")) for each in tree.paths):
                for line in _lines(script):
                    if purpose := purpose_of_line(line):
                        yield ProjectCommand(purpose=purpose, command=line, source=source, folder=folder)


def _lines(script: str) -> Iterator[str]:
    for line in map(str.strip, re.sub(r"[ \t]*\\\n\s*", " ", script).split("\n")):
        if _CHANGES_STATE.search(line):
            return
        if len(line) <= _MOST_LINE_CHARS and not _NOT_SELF_CONTAINED.search(line):
            yield line


def _github(root: Folder, source: str) -> Iterator[Script]:
    workflow = root.data(source)
    events = list(table(workflow, "on")) or items(workflow.get("on"))
    for name, job in table(workflow, "jobs").items():
        steps = [table(each) for each in items(table(job).get("steps"))]
        # A job that checks out another repo, or this one elsewhere, does not run its lines in this root.
        is_elsewhere = any(
            "checkout" in _text(each.get("uses")) and table(each, "with").keys() & {"repository", "path"}
            for each in steps
        )
        if _ON_CHANGES & set(map(_text, events)) and not (is_elsewhere or _SHIPS.search(name)):
            defaults = table(workflow, "defaults", "run") | table(job, "defaults", "run")
            yield from ((each.get("run"), _text((defaults | each).get("working-directory"))) for each in steps)


def _gitlab(root: Folder, source: str) -> Iterator[Script]:
    settings = root.data(source)
    for name, job in settings.items():
        if not (name.startswith(".") or _SHIPS.search(name)):
            before = (settings | table(settings, "default") | table(job)).get("before_script")
            if lines := items(table(job).get("script")):
                moves = [each for each in map(_text, items(before)) if each.startswith(("cd ", "pushd "))]
                yield "\n".join([*moves, *map(_text, lines)]), ""


def _circle(root: Folder, source: str) -> Iterator[Script]:
    for name, job in table(root.data(source), "jobs").items():
        for step in [] if _SHIPS.search(name) else items(table(job).get("steps")):
            run = table(step, "run")
            yield run.get("command") or table(step).get("run"), _text(run.get("working_directory"))


def _travis(root: Folder, source: str) -> Iterator[Script]:
    yield "\n".join(map(_text, items(root.data(source).get("script")))), ""


def _text(value: object) -> str:
    """Not `str`: YAML's aliases let a short file hold a list that is too large to print."""
    return value if isinstance(value, str) else ""

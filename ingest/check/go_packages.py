"""What a new name in a Go file's `package` clause breaks. The resolver goes by folders, and so does not notice it."""

import posixpath
import re
from collections.abc import Iterator

from graph.model.check import Breakage
from ingest.check.trees import Tree, Trees

_IGNORED = re.compile(r"^// ?(?:go:build|\+build) .*\bignore\b", re.MULTILINE)


def mismatched_packages(trees: Trees, path: str) -> Iterator[Breakage]:
    """A changed file that names another package than the rest of its folder."""
    after, folder = trees.after, posixpath.dirname(path)
    if not (new := _package(after, path)) or new == _package(trees.before, path):
        return
    beside = (each for each in after.corpus.files if each.endswith(".go") and posixpath.dirname(each) == folder)
    if other := next((each for each in beside if _package(after, each) not in ("", new)), None):
        usage, cause = after.usage(path), f"{other} is in package {_package(after, other)}"
        yield trees.breakage("import", (path, ""), usage.line_at(usage.find("package")), cause, f"is in package {new}")


def renamed_packages(trees: Trees) -> dict[str, tuple[str, str]]:
    """By each file whose clause has changed, the old and the new name."""
    names = {path: (_package(trees.before, path), _package(trees.after, path)) for path in trees.paths}
    return {path: (old, new) for path, (old, new) in names.items() if old and new and old != new}


def stale_qualifiers(trees: Trees, path: str) -> Iterator[Breakage]:
    """An importer that still calls a package by its former name, and has not made that an alias."""
    for file, (old, new) in renamed_packages(trees).items() if path.endswith(".go") else ():
        text, folder = trees.after.blob(path).text, posixpath.dirname(file)
        links = (each for each in trees.after.resolver.link(path).links if each.type == "IMPORTS")
        if any(posixpath.dirname(each.target_path) == folder != posixpath.dirname(path) for each in links):
            used = re.search(rf"(?<![\w./]){old}\.[A-Z]", text)
            if used and not re.search(rf'\b{old} +"', text):
                line = text.count("\n", 0, used.start()) + 1
                yield trees.breakage("use", (path, ""), line, f"the package {old} was renamed to {new}", "uses it")


def _package(tree: Tree, path: str) -> str:
    """Empty for a file that is not built. External tests count as their package."""
    if not (path.endswith(".go") and (parse := tree.parse(path))) or posixpath.basename(path).startswith(("_", ".")):
        return ""
    name = "".join(parse.settings.get("package", ()))
    return "" if _IGNORED.search(tree.blob(path).text) else name.removesuffix("_test" * path.endswith("_test.go"))

"""What a new name in a Go file's `package` clause breaks. The resolver goes by folders, and so does not notice it."""

import posixpath
import re
from collections.abc import Iterator

from graph.model.check import Breakage
from ingest.check.trees import Tree, Trees
from ingest.code import chains

Renamed = dict[str, tuple[str, str]]  # by each file whose clause has changed, the old and the new name
_CONSTRAINT = re.compile(r"^// ?(?:go:build|\+build) ", re.MULTILINE)


def mismatched_packages(trees: Trees, path: str) -> Iterator[Breakage]:
    """A changed file that names another package than the rest of its folder."""
    after, folder = trees.after, posixpath.dirname(path)
    if not (new := _package(after, path)) or new == _package(trees.before, path):
        return
    beside = (each for each in after.corpus.files if each.endswith(".go") and posixpath.dirname(each) == folder)
    if other := next((each for each in beside if _package(after, each) not in ("", new)), None):
        usage, cause = after.usage(path), f"{other} is in package {_package(after, other)}"
        yield trees.breakage("import", (path, ""), usage.line_at(usage.find("package")), cause, f"is in package {new}")


def renamed_packages(trees: Trees) -> Renamed:
    names = {path: (_package(trees.before, path), _package(trees.after, path)) for path in trees.paths}
    return {path: (old, new) for path, (old, new) in names.items() if old and new and old != new}


def stale_qualifiers(trees: Trees, path: str, renamed: Renamed) -> Iterator[Breakage]:
    """An importer that still calls a package by its former name, and has not made that an alias."""
    if not (renamed and path.endswith(".go")):
        return
    links = (each for each in trees.after.resolver.link(path).links if each.type == "IMPORTS")
    folders = {posixpath.dirname(each.target_path) for each in links} - {posixpath.dirname(path)}
    usage, text = trees.after.usage(path), trees.after.blob(path).text
    for old, new in dict.fromkeys(names for file, names in renamed.items() if posixpath.dirname(file) in folders):
        heads = (chains.VARIABLE + old, chains.GLOBAL + old)
        used = next((each for each in usage.references if chains.head_of(each.chain) in heads), None)
        if used and not re.search(rf'\b{old} +"|^(?:var|const|func|type) {old}\b', text, re.MULTILINE):
            cause = f"the package {old} was renamed to {new}"
            yield trees.breakage("use", (path, used.owner), usage.line_at(used.start), cause, "uses it")


def _package(tree: Tree, path: str) -> str:
    """Empty for a file that may not be built. External tests count as their package."""
    if not (path.endswith(".go") and (parse := tree.parse(path))) or posixpath.basename(path).startswith(("_", ".")):
        return ""
    name = "".join(parse.settings.get("package", ()))
    return "" if _CONSTRAINT.search(tree.blob(path).text) else name.removesuffix("_test" * path.endswith("_test.go"))

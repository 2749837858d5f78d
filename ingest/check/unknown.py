"""What new code names, though it never was there. A build or a trick may supply it, so each finding is `possible`."""

import posixpath
import re
from collections.abc import Sequence

from more_itertools import flatten

from graph.snapshot.documents import Partition
from graph.text.terms import terms_of
from ingest.check.trees import Missing, Trees
from ingest.code import chains
from ingest.code.languages import family_of
from ingest.code.resolve.values import ANYTHING, Kind, Value, Values
from ingest.code.usage import name_in

_TAKES_ANY_NAME = re.compile(r'import \*|\b(?:globals|exec)\(|^(?:import|\t) *\. "', re.MULTILINE)
_GIVES_ANY_NAME = re.compile(r"__getattr__|globals\(\)|import \*$|export \*|\bexports\b|export =", re.MULTILINE)
_GENERATED = re.compile(r"(?i)version|generated|_pb2?|\b(?:dist|build|out|target|pkg)\b|[./][_$+]|^\.*$")
_ENDING = re.compile(r"\.(?:[cm]?[jt]sx?|h\w*)$")


def module_name(head: str) -> str:
    return re.split(r"[./\\<\"]", _ENDING.sub("", head[1:]).rstrip("/"))[-1]


def unknown_head(trees: Trees, path: str, head: str, steps: Sequence[str]) -> Missing | None:
    """For the first part of a chain, which leads nowhere."""
    if path not in trees.paths:
        return None
    if head[0] == chains.MODULE:
        return _module(trees, path, head)
    is_closed = head[0] == chains.GLOBAL and path.endswith((".py", ".go"))
    return _name(trees, path, head, is_called=list(steps[:1]) == [chains.CALL]) if is_closed else None


def _module(trees: Trees, path: str, head: str) -> Missing | None:
    """One that could only be the repo's own."""
    family, specifier = family_of(path), head[1:]
    if family == "python":
        package = trees.after.evaluate(path, chains.MODULE + specifier.partition(".")[0])
        is_own = specifier[:1] == "." or [each.kind for each in package] == [Kind.MODULE]
        stem = "/" + specifier.strip(".").replace(".", "/")
    else:
        stem = "/" + posixpath.normpath(posixpath.join(posixpath.dirname(path), _ENDING.sub("", specifier)))
        is_own = family == "javascript" and specifier.startswith(("./", "../")) and not re.search(r"[.?!]", stem)
    is_old = head in map(chains.head_of, trees.before.imports(trees.origin(path)[0]))
    if not is_own or is_old or _GENERATED.search(specifier):
        return None
    is_there = any(f"{stem}." in f"/{each}" or f"{stem}/" in f"/{each}" for each in trees.after.corpus.files)
    return None if is_there else Missing(module_name(head), f"there is no module {specifier}", "possible")


def _name(trees: Trees, path: str, head: str, *, is_called: bool) -> Missing | None:
    """Unless it is called, a changed file must have bound it, as when code is moved without its imports."""
    name, old_path, text = name_in(head), trees.origin(path)[0], trees.after.blob(path).text
    word, old = re.escape(name), trees.before.parse(old_path)
    if is_called:
        is_new = not re.search(rf"\b{word}\(", trees.before.blob(old_path).text)
    else:
        was_bound = any(each and name in each.bindings for each in map(trees.before.parse, trees.paths))
        was_unknown = old and head in map(chains.head_of, flatten(old.references.values()))
        # A Go package need not have the name that its path ends in.
        may_be_imported = path.endswith(".go") and re.search(rf'"[^"\s]*\b{word}\b[^"\s]*"', text)
        is_new = was_bound and not (was_unknown or may_be_imported)
    if not is_new or name[0] == "_" or _TAKES_ANY_NAME.search(text) or trees.may_hide(name):
        return None
    return Missing(name, f"{name} is neither defined nor imported", "possible")


def unknown_member(trees: Trees, path: str, holder: Value, name: str, values: Values) -> Missing | None:
    if path not in trees.paths:
        return None
    if holder.kind == Kind.SELF and family_of(path) == "python":
        return _of_self(trees, holder, name)
    if values != ANYTHING or name.startswith("_"):
        return None
    if holder.kind == Kind.MODULE and family_of(holder.path) in ("python", "javascript"):
        text = trees.after.blob(holder.path).text
        is_closed = not _GIVES_ANY_NAME.search(text)
    else:
        text, is_closed = "", holder.kind == Kind.FOLDER and holder.name == "go"
    # A name that the file had is not to blame, unless it led somewhere and is now imported from another place.
    old_path = trees.origin(path)[0]
    was = trees.before.evaluate(old_path, chains.VARIABLE + name) if trees.before.parse(old_path) else ANYTHING
    text += "" if any(each.path for each in was) else trees.before.blob(old_path).text
    if not is_closed or re.search(rf"\b{re.escape(name)}\b", text):
        return None
    return Missing(name, f"{holder.path.replace(chr(9), '.') or 'the package'} has no {name}", "possible")


def _of_self(trees: Trees, holder: Value, name: str) -> Missing | None:
    """A name that is new to the repo, and that no symbol has."""
    order, terms = trees.after.evaluator.classes.order(holder), terms_of(name)[-1:]
    is_open = name.startswith("__") or any(each.kind != Kind.CLASS for each in order)
    if is_open or not terms or name.lower() in trees.after.corpus.symbols_by_name:
        return None
    if any(trees.before.corpus.having(each, terms) for each in (Partition.SOURCE_FILE, Partition.TEST_FILE)):
        return None
    if any(trees.after.has(each.path, f"{each.name}.__getattr__") for each in order):
        return None
    is_dynamic = re.compile(rf"""["']{re.escape(name)}["']|\.{re.escape(name)} *=[^=]""")
    texts = trees.after.blobs([*trees.paths, *(each.path for each in order)]).values()
    if any(is_dynamic.search(each.text) for each in texts):
        return None
    return Missing(name, f"{holder.name} has no {name}", "possible")

"""`cargo test`: the package, the target that holds a file, and the file's module path in it."""

import posixpath
import re
import tomllib
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any

from graph.query.impact.runners.project import Invocation, NoCommand, Project, Selection, below, folders_above
from graph.query.impact.runners.shortening import MOST_NAMES
from graph.snapshot.documents import Document

_FOLDERS = {"bin": "src/bin", "test": "tests", "example": "examples", "bench": "benches"}
_AUTOMATIC = {"bin": "autobins", "test": "autotests", "example": "autoexamples", "bench": "autobenches"}
# These make a module of cases out of a function.
_CASES = re.compile(r"#\[(?:rstest|test_case)\b")
_GATED = re.compile(r"#(!?)\[cfg\(([^\]]{1,500})\)\](?=(?>\s*(?:#\[[^\]]*\]|//.*\n))*+([^{;(=]{0,200}))")
_NEGATED = re.compile(r"\bnot\((?:[^()]|\([^()]*\))*\)")
_FEATURE = re.compile(r'\bfeature\s*=\s*"([\w.+-]+)"')


def select(project: Project, test: Document) -> Iterator[Selection]:
    folder, manifest = _package(project, test.path)
    words = _words(project, folder, manifest, [test])
    name, path = test.qualname.replace(".", "::"), below(folder, test.path)
    roots = _roots(project, folder, manifest, path)
    for root in [path] if path in roots else sorted(roots, key=lambda each: -each.count("/")):
        modules = [] if root == path else _modules(root, path)
        if root == path or (modules and re.search(rf"\bmod\s+{re.escape(modules[0])}\b", project.text(folder, root))):
            selecting = _containing if _CASES.search(project.text(test.path)) else _exactly
            yield Invocation(folder, (*words, roots[root]), selecting), "::".join([*modules, name])
            return
    # `#[path]` or a macro brings the file in, under a name that cannot be told.
    yield Invocation(folder, words, _containing), name


def suite(project: Project, test: Document) -> Invocation:
    folder, manifest = _package(project, test.path)
    return Invocation(folder, _words(project, folder, manifest, []))


def _words(project: Project, folder: str, manifest: dict[str, Any], tests: Sequence[Document]) -> tuple[str, ...]:
    """With the features of this package that the changed code and the tests are built under."""
    code = [each for each in (*project.changed, *tests) if project.nearest(each.path, "Cargo.toml") == folder]
    wanted = {feature for each in code for feature in _features(project, each)}
    targets = manifest.get("test")
    for target in (each for each in targets if isinstance(each, dict)) if isinstance(targets, list) else ():
        if any(f"/{target.get('name')}" in each.path for each in tests):
            wanted.update(map(str, target.get("required-features") or ()))
    features = [f"--features={','.join(sorted(wanted))}"] if wanted else []
    return ("cargo", "test", f"--package={manifest['package']['name']}", *features)


def _features(project: Project, code: Document) -> Iterator[str]:
    """Those named on the item, on what encloses it, at the top of its file, and on the `mod` lines that lead there."""
    modules = code.path.removesuffix(".rs").removesuffix("/mod").split("/")
    declaring = [each + end for each in folders_above(code.path) for end in (".rs", "/mod.rs", "/lib.rs", "/main.rs")]
    searched = [
        (code.path, {"!", *code.qualname.split(".")}),
        *((each.lstrip("/"), set(modules)) for each in declaring),
    ]
    for path, names in searched:
        for condition, item in _gated_items(project.text(path)):
            if item & names:
                yield from _FEATURE.findall(_NEGATED.sub("", condition))


@lru_cache(maxsize=64)
def _gated_items(text: str) -> list[tuple[str, set[str]]]:
    """Each `cfg` attribute, with the names in the head of its item, or `!` for the file."""
    found = _GATED.findall(text)
    return [(condition, {inner} if inner else set(re.findall(r"\w+", head))) for inner, condition, head in found]


def _package(project: Project, path: str) -> tuple[str, dict[str, Any]]:
    for folder in folders_above(path):
        try:
            manifest = tomllib.loads(project.text(folder, "Cargo.toml"))
        except (ValueError, RecursionError):
            raise NoCommand("its Cargo.toml cannot be read") from None
        if isinstance(package := manifest.get("package"), dict) and isinstance(package.get("name"), str):
            return folder, manifest
    raise NoCommand("no Cargo.toml of a package lies above it")


def _roots(project: Project, folder: str, manifest: dict[str, Any], path: str) -> dict[str, str]:
    """The first file of each target that may hold `path`, and the option that chooses that target."""
    package, library = manifest["package"], manifest.get("lib")
    library_path = library.get("path") if isinstance(library, dict) else None
    roots = {str(library_path or "src/lib.rs"): "--lib", "src/main.rs": f"--bin={package['name']}"}
    for kind, home in _FOLDERS.items():
        if package.get(_AUTOMATIC[kind], True):
            files = [below(folder, each) for each in project.paths_in(posixpath.join(folder, home), ".rs")]
            roots |= {each: f"--{kind}={posixpath.basename(each).removesuffix('.rs')}" for each in files}
            own = below(home, path).partition("/")[0]
            roots[f"{home}/{own}/main.rs"] = f"--{kind}={own}"
        for target in manifest[kind] if isinstance(manifest.get(kind), list) else []:
            if isinstance(target, dict) and (name := target.get("name")):
                roots[str(target.get("path", f"{home}/{name}.rs"))] = f"--{kind}={name}"
    roots = {posixpath.normpath(root): option for root, option in roots.items()}
    return {root: option for root, option in roots.items() if project.has(folder, root)}


def _modules(root: str, path: str) -> list[str]:
    home = posixpath.dirname(root)
    return below(home, path).removesuffix(".rs").removesuffix("/mod").split("/") if home in folders_above(path) else []


def _exactly(names: Sequence[str]) -> list[str]:
    if not names[MOST_NAMES:]:
        return ["--", "--exact", *names]
    modules = dict.fromkeys("".join(each.rpartition("::")[:2]) for each in names)
    return [] if "" in modules else ["--", *modules]


def _containing(names: Sequence[str]) -> list[str]:
    return ["--", *names]

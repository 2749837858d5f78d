"""Matches a case of a test report to the indexed tests that it may be. Each runner has its own way of naming."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import takewhile
from typing import NamedTuple

from graph.query.context import ReadContext
from graph.query.impact.hierarchy import last_name, member_of
from graph.query.impact.runners.project import Project, below, folders_above
from graph.snapshot.documents import Document
from graph.snapshot.memo import cached_property
from graph.text.terms import words
from ingest.code.languages import family_of
from ingest.reports.junit import Case

_PARAMETERS = re.compile(r"\s*[(\[{<].*", re.DOTALL)
_SEPARATOR = re.compile(r"::|[.$+#/]")
_NAMESPACE = re.compile(r"^[ \t]*(?:package|namespace)\s+([\w.]+)", re.MULTILINE)
_PHP_NAMESPACE = re.compile(r"^(?:<\?php)?[ \t]*namespace\s+([\w\\]+)", re.MULTILINE)
_DATA_SET = " with data set "
_SHARED_EXAMPLES = re.compile(r"""\bshared_(?:examples(?:_for)?|context)[ (]+(?:"(.+?)"|'(.+?)'|:(\w+))""")
# Where a runner puts a case's arguments in a title: `%i`, `$name`, `${name}` and `{0}`.
_PLACEHOLDER = re.compile(r"%[sdifjop#$]|\$?\{[^{}]*\}|\$\w[\w.]*")
_DISPLAY_NAME = re.compile(r'(?:DisplayName\s*[(=]|\bname\s*=|TestName\s*=|TestMethod\s*\()\s*"((?:[^"\\\n]|\\.)+)"')
_DEFAULT_NAMES = {"@ParameterizedTest": r"\[\d+\].*", "@RepeatedTest": r"repetition \d+ of \d+"}


class _Test(NamedTuple):
    """A test as it runs, which may be in a class that inherits it."""

    path: str
    qualname: str
    text: Callable[[str], str] = lambda _: ""  # of any file of its repo, by path


class TestMatcher:
    def __init__(self, context: ReadContext, repo: str) -> None:
        self._project = Project(context, repo)
        self._by_name: defaultdict[str, list[Document]] = defaultdict(list)
        self._templates: list[tuple[Document, re.Pattern[str]]] = []
        self._ruby: list[Document] = []
        for test in (each for tests in self._project.tests.values() for each in tests):
            if family_of(test.path) == "javascript" and _PLACEHOLDER.search(test.qualname):
                self._templates.append((test, _template(test.qualname)))
            keys = {_key(test.name), _key(test.qualname)}
            if family_of(test.path) in ("ruby", "php"):
                keys = {_spaced(test.name), *_without_modules(test.qualname)}
                self._ruby += [test] if family_of(test.path) == "ruby" else []
            for key in keys:
                self._by_name[key].append(test)

    def matches(self, case: Case) -> list[Document]:
        for find in (self._named, self._in_classes, self._from_templates, self._interpolated, self._shared):
            if found := {each.id: each for each in find(case)}:
                return list(found.values())
        return []

    def _named(self, case: Case) -> list[Document]:
        keys = dict.fromkeys([*_titles(case), *map(_key, _parts(case.name)), *_written_names(case)])
        named = (test for key in keys for test in self._by_name.get(key, ()))
        found = [each for each in named if _is_case_of(case, _Test(each.path, each.qualname, self._project.text))]
        # A whole title outranks its end, and a method of a Go suite the function that starts the suite.
        whole = [each for each in found if _key(each.qualname) in _titles(case)]
        return whole or [each for each in found if each.path.endswith(".go") and "." in each.qualname] or found

    def _in_classes(self, case: Case) -> Iterator[Document]:
        """A test that the case's class inherits, or that has a display name."""
        context, corpus = self._project.context, self._project.corpus
        method = (_parts(case.name.partition(_DATA_SET)[0]) or [""])[-1]
        for name in _parts(case.classname)[-1:]:
            for owner in (each for each in corpus.symbols_by_name.get(name.lower(), ()) if each.kind == "class"):
                running = _Test(owner.path, f"{owner.qualname}.test", self._project.text)
                if not _is_case_of(case._replace(name="test", file=""), running):
                    continue
                family = [owner, *self._project.hierarchy.bases(owner)]
                # Some runners give the file of the class, and others that of the method.
                if not any(_in_file(each.path, case.file) for each in family):
                    continue
                inherited = next(filter(None, (member_of(context, each, method) for each in family)), None)
                if inherited and inherited.kind == "test":
                    yield inherited
                else:
                    members = (x for each in family for x in corpus.members(each) if x.kind == "test")
                    yield from (each for each in members if self._is_shown_as(each, case))

    def _is_shown_as(self, test: Document, case: Case) -> bool:
        name = case.name
        if family_of(test.path) == "ruby":
            return _spaced(test.name) in _written_names(case)
        head = re.split(rf"\s{re.escape(last_name(test))}\s*\(", self._project.blob(test.path).text_of(test.qualname))[
            0
        ]
        if any(_template(each).fullmatch(f" {_key(name)}") for each in _DISPLAY_NAME.findall(head)):
            return True
        return any(mark in head and re.fullmatch(pattern, name) for mark, pattern in _DEFAULT_NAMES.items())

    def _from_templates(self, case: Case) -> Iterator[Document]:
        titles = [f" {each}" for each in _titles(case)]
        for test, template in self._templates:
            if any(map(template.fullmatch, titles)) and _in_script(case, test.path):
                yield test

    def _interpolated(self, case: Case) -> Iterator[Document]:
        for test in (each for each in self._ruby if "#{" in each.qualname and _in_file(each.path, case.file)):
            template = _template(test.qualname.replace("_", " "))
            if any(template.fullmatch(f" {each}") for each in _ruby_titles(case, test.path)):
                yield test

    def _shared(self, case: Case) -> list[Document]:
        """RSpec reports a shared example in the spec that includes it. Only `it_behaves_like` names its group."""
        title = f" {_spaced(case.name)}"
        found = [each for each in self._shared_examples if case.file.endswith(".rb") and title.endswith(f" {each[2]}")]
        named = [test for test, group, own in found if title.endswith(f" {group} {own}")]
        return named or [test for test, _, _ in found]

    @cached_property
    def _shared_examples(self) -> list[tuple[Document, str, str]]:
        """Each with its group's title, and its own within that group."""
        paths = {each.path for each in self._ruby}
        self._project.load(paths)
        groups = {path: list(map("".join, _SHARED_EXAMPLES.findall(self._project.text(path)))) for path in paths}
        return [
            (test, _spaced(group), _spaced(own))
            for test in self._ruby
            for group in groups[test.path]
            if (own := f".{test.qualname}".partition(f".{group}.")[2])
        ]


def is_case_of(case: Case, path: str, qualname: str) -> bool:
    """Whether the case is the test with that path and name, which need not be indexed."""
    return _is_case_of(case, _Test(path, qualname))


def _is_case_of(case: Case, test: _Test) -> bool:
    return _in_file(test.path, case.file) and _BY_FAMILY.get(family_of(test.path), _is_titled)(case, test)


def _is_python(case: Case, test: _Test) -> bool:
    """The class name is a dotted module and class."""
    holder, _, name = test.qualname.rpartition(".")
    place = ".".join(filter(None, [posixpath.splitext(test.path)[0].replace("/", "."), holder]))
    is_there = not case.classname or _either_ends_with(f".{place}", f".{case.classname}")
    return is_there and _PARAMETERS.sub("", case.name) in (name, test.qualname)


def _is_method(case: Case, test: _Test) -> bool:
    """The class name has its package or namespace. Some loggers repeat it in the name, or give it only there."""
    given, own = _parts(case.name), test.qualname.split(".")
    if len(given) < len(own) or len(given) <= len(_parts(case.classname)):
        given = [*_parts(case.classname), *given[-1:]]
    scope, declared = ".".join(given[: -len(own)]), _NAMESPACE.findall(test.text(test.path))
    is_there = not (scope and declared) or scope in (*declared, ".".join(declared))
    return is_there and bool(given) and given[-len(own) :] == own[-len(given) :]


def _is_go(case: Case, test: _Test) -> bool:
    """The class name is the package's import path or its end. A slash in the name leads to a subtest."""
    suite, _, name = test.qualname.rpartition(".")
    if case.name.split("/")[bool(suite) :][:1] != [name]:
        return False
    folder, package = posixpath.dirname(test.path), case.classname.removeprefix("./")
    for home in folders_above(test.path):
        if module := re.search(r'^module\s+"?([^\s"]+)', test.text(posixpath.join(home, "go.mod")), re.MULTILINE):
            inner = below(home, folder)
            return package in ("", inner or ".") or f"/{module[1]}/{inner}".rstrip("/").endswith(f"/{package}")
    return not (package and folder) or _either_ends_with(f"/{folder}", f"/{package}")


def _is_rust(case: Case, test: _Test) -> bool:
    """nextest's class name is the crate and the target, and cargo2junit's is the start of the module path."""
    file = re.fullmatch(r"(?:.*/)??(?:src/bin/|(?:tests|benches|examples)/|(src/))(.*)\.rs", test.path)
    folders = re.sub(r"(?:^|/)(?:mod|lib|main)$", "", file[2]).split("/") if file else [""]
    target = "" if not file or file[1] else folders.pop(0)
    own = [*filter(None, folders), *test.qualname.split(".")]
    given, scope = case.name.split("::"), case.classname.split("::") if case.classname else []
    # Macros such as rstest make a module of cases out of a function.
    if scope and [*scope, *given][: len(own)] == own:
        return True
    if given[: len(own)] != own:
        return False
    if not scope:
        return True
    manifests = (test.text(posixpath.join(each, "Cargo.toml")) for each in folders_above(test.path))
    names = re.findall(r"""^name\s*=\s*["']([^"']+)""", next(filter(None, manifests), ""), re.MULTILINE)
    is_of_crate = not names or scope[0].replace("-", "_") in (each.replace("-", "_") for each in names)
    named = scope[1].rpartition("/")[2] if scope[1:] else ""
    is_of_target = named == target or (not target and scope[-1].startswith("bin/"))
    return (is_of_crate and is_of_target) or scope == [target]


def _is_native(case: Case, test: _Test) -> bool:
    """GoogleTest and CTest put an instance before a suite and a parameter after a name. Catch2 appends sections."""
    name = case.name if case.classname in ("", case.name) or "." in case.name else f"{case.classname}.{case.name}"
    suite, _, own = (re.escape(each) for each in test.qualname.rpartition("."))
    if suite and re.fullmatch(rf"(?:\w+/)?{suite}(?:/\w+)?\.{own}(?:[/<\s].*)?", name):
        return True
    title = case.name.removeprefix("Scenario: ")
    return f"{title}/".startswith(f"{test.qualname}/")


def _is_ruby(case: Case, test: _Test) -> bool:
    """A class's name has the modules around it. The title of a `describe` need not."""
    own, is_of_class = _without_modules(test.qualname), re.match(r"test(?:$|_(?!\d{4}_))", case.name)
    return any(title in (own[:1] if is_of_class else own) for title in _ruby_titles(case, test.path))


def _ruby_titles(case: Case, path: str) -> list[str]:
    """RSpec gives the whole title, and a dotted path as the class name. Minitest makes a method's name of a title."""
    if not case.classname or _either_ends_with(f".{case.classname}", f".{path[:-3].replace('/', '.')}"):
        return [_spaced(case.name)]
    return [_spaced(f"{case.classname} {each}") for each in _written_names(case)]


def _is_php(case: Case, test: _Test) -> bool:
    """PHPUnit gives a class with its namespace, and Pest makes one of the file's path."""
    scope, _, given = case.classname.replace("\\", ".").rpartition(".")
    if _spaced(test.qualname) in _written_names(case):
        return given in ("", posixpath.basename(test.path).partition(".")[0])
    holder, _, name = test.qualname.rpartition(".")
    declared = [each.replace("\\", ".") for each in _PHP_NAMESPACE.findall(test.text(test.path))]
    is_there = given in (holder, "" if case.file else None) and (not (scope and declared) or scope in declared)
    return is_there and _spaced(name) in _written_names(case)


def _written_names(case: Case) -> list[str]:
    """Without a data set. Minitest makes a method's name of a title, and Pest puts `it` before one."""
    name = case.name.partition(_DATA_SET)[0]
    return [_spaced(name), _spaced(re.sub(r"^test_(?:\d{4}_)?|(?:^|(?<=→ ))it ", "", name))]


def _is_titled(case: Case, test: _Test) -> bool:
    """JavaScript runners put a path, the suite or the whole title in the class name. Node's own puts `test` there."""
    whole = _key(test.qualname)
    if case.classname == "test":
        return _key(f"{case.suite} {case.name}") == whole or (whole in _titles(case)[:2] and not case.suite)
    if whole not in _titles(case) and _key(case.name) != _key(test.qualname.rpartition(".")[2]):
        return False
    return _in_file(test.path, case.classname) or f" {_key(case.classname)} " in f" {whole} "


_BY_FAMILY = {
    "python": _is_python,
    "java": _is_method,
    "csharp": _is_method,
    "go": _is_go,
    "rust": _is_rust,
    "c": _is_native,
    "ruby": _is_ruby,
    "php": _is_php,
}


def _in_script(case: Case, path: str) -> bool:
    is_path = family_of(case.classname) == "javascript"
    return _in_file(path, case.file) and (not is_path or _in_file(path, case.classname))


def _titles(case: Case) -> list[str]:
    """What the case's whole title may be."""
    return [_key(f"{start} {case.name}") for start in ("", case.classname, case.suite)]


def _template(title: str) -> re.Pattern[str]:
    """Matches a space and the key of each title that comes from this one."""
    literals = [re.escape(f" {key}") if (key := _key(each)) else "" for each in _PLACEHOLDER.split(title, maxsplit=4)]
    return re.compile(".*?".join(literals).replace(".*?\\ ", ".*?"))


def _parts(name: str) -> list[str]:
    return [each for each in _SEPARATOR.split(_PARAMETERS.sub("", name)) if each]


def _key(name: str) -> str:
    return " ".join(words(name))


def _spaced(name: str) -> str:
    """Minitest writes underscores for a title's spaces."""
    return _key(name.replace("_", " "))


def _without_modules(qualname: str) -> list[str]:
    """The key of the whole name, and of what follows each of the constants that it starts with."""
    parts = qualname.split(".")
    constants = len(list(takewhile(lambda each: each.isidentifier() and each[0].isupper(), parts[:-2])))
    return [_spaced(" ".join(parts[start:])) for start in range(constants + 1)]


def _in_file(path: str, file: str) -> bool:
    return not file or _either_ends_with(f"/{path}", "/" + re.sub(r"^(?:\.{0,2}/)+", "", file))


def _either_ends_with(one: str, other: str) -> bool:
    """A runner's root folder may lie above or below the repo's."""
    return one.endswith(other) or other.endswith(one)

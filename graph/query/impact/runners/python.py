"""pytest, which takes node ids, and Django's runners, which take dotted labels."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache, partial

from graph.query.context import ReadContext
from graph.query.impact.hierarchy import ClassHierarchy, class_of, last_name, member_of
from graph.query.impact.runners.project import Batch, Invocation, Project, below, folders_above, no_option
from graph.query.impact.runners.shortening import AllPlaces, Place, fewest
from graph.snapshot.documents import Document

_PROJECTS = ("pytest.ini", "pyproject.toml", "setup.cfg", "setup.py", "tox.ini")
_DJANGO_RUNNER = re.compile(r"\b(?:get_runner|DiscoverRunner)\b")
_TEST_FILE = re.compile(r"(?:(?:^|/)test[^/]*|_test)\.py$")
_PYTEST = ("python", "-m", "pytest")


def select(project: Project, tests: Sequence[Document]) -> Iterator[Batch]:
    suite_of = cache(lambda path: suite(project, project.corpus.files[path]))
    groups: defaultdict[Invocation, list[Document]] = defaultdict(list)
    for test in tests:
        groups[suite_of(test.path)].append(test)
    for whole, members in groups.items():
        folder, is_pytest = whole.folder, whole.words == _PYTEST
        chosen = dict.fromkeys(_place(folder, *each) for each in _targets(project.context, whole, members))
        files, everything = project.corpus.derived(("places of tests", folder), partial(_places, project, folder))
        whole_files = (file for file, own in files.items() if own[1:] and all(map(chosen.__contains__, own)))
        filled = {each: file for file in whole_files for each in files[file]}
        places = fewest((filled.get(each, each) for each in chosen), everything)
        invocation = whole._replace(selecting=list) if all(places) else whole
        yield Batch(invocation, [_argument(each, is_pytest=is_pytest) for each in places], members)


def suite(project: Project, test: Document) -> Invocation:
    return project.corpus.derived(("python suite", posixpath.dirname(test.path)), partial(_suite, project, test))


def _suite(project: Project, test: Document) -> Invocation:
    folders = list(folders_above(test.path))
    for folder in folders:
        if _DJANGO_RUNNER.search(project.text(folder, "runtests.py")):
            return Invocation(folder, ("python", "runtests.py"))
    site = project.nearest(test.path, "manage.py")
    if site is not None and not any(_sets_up_pytest(project, each) for each in folders):
        return Invocation(site, ("python", "manage.py", "test"))
    return Invocation(project.nearest(test.path, *_PROJECTS) or "", _PYTEST)


def is_run(project: Project, test: Document) -> bool:
    """A function counts only in a file that is named as tests are. A method may be inherited by a class in one."""
    if "." in test.qualname or _TEST_FILE.search(test.path):
        return True
    return any(
        "python_files" in project.text(folder, each) for folder in folders_above(test.path) for each in _PROJECTS
    )


def _sets_up_pytest(project: Project, folder: str) -> bool:
    return project.has(folder, "conftest.py") or any("pytest" in project.text(folder, each) for each in _PROJECTS)


def _targets(context: ReadContext, runner: Invocation, tests: Sequence[Document]) -> Iterator[tuple[str, str]]:
    """Files, each with a name in it or nothing for all of it.

    A mixin's test runs only in the classes that inherit it, and a runner refuses the name of any other.
    """
    is_pytest = runner.words == _PYTEST
    owners = {test.id: owner for test in tests if (owner := class_of(context, test))}
    subclasses, bases = ClassHierarchy(context, "in"), ClassHierarchy(context, "out")
    subclasses.load(owners.values())
    families = {owner.id: [owner, *subclasses.of(owner)] for owner in {x.id: x for x in owners.values()}.values()}

    def is_named_as_test(owner: Document) -> bool:
        return is_pytest and last_name(owner).startswith("Test")

    def is_collected(owner: Document) -> bool:
        return is_named_as_test(owner) or any(
            re.search(r"\(.*TestCase\b", each.signature) for each in (owner, *bases.of(owner))
        )

    classes = {each.id: each for family in families.values() for each in family}
    bases.load(each for each in classes.values() if not is_named_as_test(each))
    collected = {each.id for each in classes.values() if is_collected(each)}
    for test in tests:
        if not (owner := owners.get(test.id)):
            yield test.path, test.qualname if is_pytest and test.kind == "test" and "." not in test.qualname else ""
            continue
        name = last_name(test)
        family = [each for each in families[owner.id] if each.id == owner.id or not member_of(context, each, name)]
        family = [each for each in family if runner.folder in folders_above(each.path)]
        named = [(each.path, f"{each.qualname}.{name}") for each in family if each.id in collected]
        yield from named or [(each.path, "") for each in family]


def _places(project: Project, folder: str) -> tuple[dict[Place, list[Place]], AllPlaces]:
    """Of the tests below a folder: by file, and all together."""
    files = {
        _place(folder, path, ""): [_place(folder, path, each.qualname) for each in own]
        for path, own in project.tests.items()
        if path.endswith(".py") and folder in folders_above(path)
    }
    return files, AllPlaces(each for own in files.values() for each in own)


def _place(folder: str, path: str, qualname: str) -> Place:
    """Each part has the separator that goes before it in a node id."""
    names = qualname.split(".") if qualname else []
    return (*(f"/{each}" for each in below(folder, path).split("/")), *(f"::{each}" for each in names))


def _argument(place: Place, *, is_pytest: bool) -> str:
    path, *names = "".join(place).removeprefix("/").split("::")
    if is_pytest:
        return "::".join([no_option(path), *names])
    return no_option(".".join([*path.removesuffix(".py").removesuffix("/__init__").split("/"), *names]))

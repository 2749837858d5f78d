"""pytest, which takes node ids, and Django's runners, which take dotted labels."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache, partial
from operator import itemgetter

from more_itertools import map_reduce

from graph.query.impact.hierarchy import class_of, last_name, member_of
from graph.query.impact.runners.project import Batch, Invocation, Project, below, folders_above, no_option
from graph.query.impact.runners.shortening import AllPlaces, Place, fewest
from graph.snapshot.documents import Document

_PROJECTS = ("pytest.ini", "pyproject.toml", "setup.cfg", "setup.py", "tox.ini")
SETTINGS = (*_PROJECTS, "runtests.py", "manage.py", "conftest.py")
_DJANGO_RUNNER = re.compile(r"\b(?:get_runner|DiscoverRunner)\b")
_TEST_FILE = re.compile(r"(?:(?:^|/)test[^/]*|_test)\.py$")
_TEST_CASE = re.compile(r"\(.*TestCase\b")
_PYTEST = ("python", "-m", "pytest")


def select(project: Project, tests: Sequence[Document]) -> Iterator[Batch]:
    suite_of = cache(lambda path: suite(project, project.corpus.files[path]))
    groups: defaultdict[Invocation, list[Document]] = defaultdict(list)
    for test in tests:
        groups[suite_of(test.path)].append(test)
    for whole, members in groups.items():
        folder, is_pytest = whole.folder, whole.words == _PYTEST
        targets = list(dict.fromkeys(_targets(project, whole, members)))
        names = map_reduce(targets, itemgetter(0), itemgetter(1), set)
        whole_files = {
            path
            for path, chosen in names.items()
            if (own := project.tests.get(path, []))[1:] and chosen.issuperset(each.qualname for each in own)
        }
        places = fewest(
            (_place(folder, path, "" if path in whole_files else name) for path, name in targets),
            project.of_tests(("places", folder), partial(_places, project, folder)),
        )
        invocation = whole._replace(selecting=list) if all(places) else whole
        yield Batch(invocation, [_argument(each, is_pytest=is_pytest) for each in places], members)


def suite(project: Project, test: Document) -> Invocation:
    by_folder = project.of_tests("python suites", dict[str, Invocation], settings=SETTINGS)
    if (folder := test.path.rpartition("/")[0]) not in by_folder:
        by_folder[folder] = _suite(project, test)
    return by_folder[folder]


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


def _targets(project: Project, runner: Invocation, tests: Sequence[Document]) -> Iterator[tuple[str, str]]:
    """Files, each with a name in it or nothing for all of it.

    A mixin's test runs only in the classes that inherit it, and a runner refuses the name of any other.
    """
    context, hierarchy, is_pytest = project.context, project.hierarchy, runner.words == _PYTEST
    inside = f"{runner.folder}/" if runner.folder else ""
    families: dict[tuple[str, str], list[tuple[Document, bool]] | None] = {}

    def is_collected(owner: Document) -> bool:
        if (is_pytest and last_name(owner).startswith("Test")) or _TEST_CASE.search(owner.signature):
            return True
        return any(_TEST_CASE.search(each.signature) for each in hierarchy.bases(owner))

    def family_of(test: Document) -> list[tuple[Document, bool]] | None:
        """Its class and the subclasses, with whether the runner collects each. None if it is in no class."""
        if not (owner := class_of(context, test)):
            return None
        return [(x, is_collected(x)) for x in (owner, *hierarchy.subclasses(owner)) if x.path.startswith(inside)]

    for test in tests:
        holder, _, name = test.qualname.rpartition(".")
        if (test.path, holder) not in families:
            families[test.path, holder] = family_of(test)
        if (family := families[test.path, holder]) is None:
            yield test.path, test.qualname if is_pytest and test.kind == "test" and not holder else ""
            continue
        running = [*family[:1], *(each for each in family[1:] if not member_of(context, each[0], name))]
        named = [(each.path, f"{each.qualname}.{name}") for each, is_named in running if is_named]
        yield from named or [(each.path, "") for each, _ in running]


def _places(project: Project, folder: str) -> AllPlaces:
    """Of the tests below a folder."""
    files = (each for each in project.tests.items() if each[0].endswith(".py") and folder in folders_above(each[0]))
    return AllPlaces(
        file + _names(each.qualname) for path, own in files for file in [_place(folder, path, "")] for each in own
    )


def _place(folder: str, path: str, qualname: str) -> Place:
    """Each part has the separator that goes before it in a node id."""
    return (*(f"/{each}" for each in below(folder, path).split("/")), *_names(qualname))


def _names(qualname: str) -> Place:
    return tuple(["::" + each for each in qualname.split(".")]) if qualname else ()


def _argument(place: Place, *, is_pytest: bool) -> str:
    path, *names = "".join(place).removeprefix("/").split("::")
    if is_pytest:
        return "::".join([no_option(path), *names])
    return no_option(".".join([*path.removesuffix(".py").removesuffix("/__init__").split("/"), *names]))

"""Maven and Gradle, through the project's wrapper if it has one."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from graph.query.impact.hierarchy import last_name
from graph.query.impact.runners.project import Invocation, NoCommand, Project, Selection, below, folders_above
from graph.query.impact.runners.shortening import MOST_NAMES, or_their_classes
from graph.snapshot.documents import Document

_GRADLE_BUILDS = ("build.gradle", "build.gradle.kts")
_GRADLE_SETTINGS = ("settings.gradle", "settings.gradle.kts")
_PACKAGE = re.compile(r"^[ \t]*package\s+([\w.]+)[ \t]*(?:;|$)", re.MULTILINE)
_MODULE = re.compile(r"<(?:module|subproject)>([^<]*)<")
_SOURCE_SET = re.compile(r"(?:(?P<module>.*)/)?src/(?P<name>[A-Za-z]\w*)/(?:java|kotlin)/.*")


def select(project: Project, test: Document) -> Iterator[Selection]:
    for owner in project.classes_running(test):
        text = project.text(owner.path)
        package = f"{match[1]}." if (match := _PACKAGE.search(text)) else ""
        name = package + owner.qualname.replace(".", "$")
        # Kotest's tests are no methods, and a filter would take the signs in a Kotlin name for its own.
        is_named = re.fullmatch(r"[\w$ ]+", last_name(test)) and "io.kotest.core" not in text
        if (build := _build(project, owner.path)).selecting is _surefire_filter and not is_named:
            yield build, f"{name}#*"
        elif not is_named:
            yield build, name
        elif build.selecting is _surefire_filter:
            # JUnit 4 appends a case's parameters to the name.
            yield build, f"{name}#{last_name(test)}{'*' * ('Parameterized.class' in text)}"
        else:
            yield build, f"{name}.{last_name(test)}"


def suite(project: Project, test: Document) -> Invocation:
    invocation = _build(project, test.path)
    return Invocation(invocation.folder, (invocation.words[0], "jvmTest" if "/commonTest/" in test.path else "test"))


def _build(project: Project, path: str) -> Invocation:
    if (folder := project.nearest(path, "pom.xml", *_GRADLE_BUILDS, *_GRADLE_SETTINGS)) is None:
        is_ant = project.nearest(path, "build.xml") is not None
        raise NoCommand("Ant has no standard way to run one test" if is_ant else "its test runner is not known")
    return _maven(project, folder) if project.has(folder, "pom.xml") else _gradle(project, folder, path)


def _maven(project: Project, module: str) -> Invocation:
    root = module
    for folder in folders_above(module):
        listed = {posixpath.normpath(each.strip()) for each in _MODULE.findall(project.text(folder, "pom.xml"))}
        root = folder if below(folder, root) in listed else root
    words = [_wrapper(project, root, "mvnw") or "mvn", "test"]
    if root != module:
        # The modules that it needs are built too, and they have none of these tests.
        words += ["-pl", f"./{below(root, module)}", "-am"]
        words += ["-Dsurefire.failIfNoSpecifiedTests=false", "-DfailIfNoTests=false"]
    return Invocation(root, tuple(words), _surefire_filter)


def _gradle(project: Project, folder: str, path: str) -> Invocation:
    if any("android" in project.text(folder, each) for each in _GRADLE_BUILDS) and project.has(
        folder, "src/main/AndroidManifest.xml"
    ):
        raise NoCommand("an Android test needs the name of a build variant")
    settings, source_set = project.nearest(path, *_GRADLE_SETTINGS), _SOURCE_SET.fullmatch(path)
    root = folder if settings is None else settings
    # A subproject needs no build file of its own, and its name need not be that of its folder.
    module = below(root, max(folder, (source_set and source_set["module"]) or "", key=len))
    task = source_set["name"] if source_set and source_set["name"].endswith("Test") else "test"
    task = "jvmTest" if task == "commonTest" else task  # Kotlin Multiplatform runs them on each platform
    words = ("-p", f"./{module}", task) if module else (f":{task}",)
    return Invocation(root, (_wrapper(project, root, "gradlew") or "gradle", *words), _gradle_filter)


def _wrapper(project: Project, root: str, name: str) -> str | None:
    folder = project.nearest(posixpath.join(root, name), name)
    if folder is None:
        return None
    return f"./{name}" if folder == root else "../" * len(below(folder, root).split("/")) + name


def _surefire_filter(names: Sequence[str]) -> list[str]:
    methods = defaultdict(list)
    for owner, _, method in (each.partition("#") for each in names):
        methods[owner].append(method)
    named = methods if names[MOST_NAMES:] else (f"{owner}#{'+'.join(each)}" for owner, each in methods.items())
    return [f"-Dtest={','.join(named)}"]


def _gradle_filter(names: Sequence[str]) -> list[str]:
    return [word for name in or_their_classes(names) for word in ("--tests", name)]

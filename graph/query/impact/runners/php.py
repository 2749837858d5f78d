"""PHPUnit, and Pest, which also runs PHPUnit's classes."""

from collections.abc import Iterator, Sequence

from graph.query.impact.hierarchy import class_of, last_name
from graph.query.impact.runners.project import Invocation, NoCommand, Project, Selection, below, no_option
from graph.query.impact.runners.shortening import MOST_NAMES
from graph.snapshot.documents import Document

_CONFIGS = ("phpunit.xml", "phpunit.xml.dist", "phpunit.dist.xml")


def select(project: Project, test: Document) -> Iterator[Selection]:
    """Before version 10.4, PHPUnit takes only one path."""
    whole = suite(project, test)
    if class_of(project.context, test) is None:
        yield Invocation(whole.folder, (whole.words[0], no_option(below(whole.folder, test.path)))), ""
        return
    for owner in project.classes_running(test):
        yield whole._replace(selecting=_filter), f"{last_name(owner)}::{last_name(test)}"


def suite(project: Project, test: Document) -> Invocation:
    if (folder := project.nearest(test.path, "composer.json")) is None:
        raise NoCommand("its test runner is not known")
    manifest = project.text(folder, "composer.json")
    if '"codeception/codeception"' in manifest:
        raise NoCommand("Codeception's commands are not known")
    program = "vendor/bin/pest" if '"pestphp/pest"' in manifest else "vendor/bin/phpunit"
    is_configured = any(project.has(folder, each) for each in _CONFIGS)
    top = no_option(below(folder, test.path).partition("/")[0])
    return Invocation(folder, (program,) if is_configured else (program, top))


def _filter(names: Sequence[str]) -> list[str]:
    """A data set's name may follow that of the method."""
    chosen = dict.fromkeys(each.partition("::")[0] for each in names) if names[MOST_NAMES:] else names
    return ["--filter", rf"/\b({'|'.join(chosen)})\b/"]

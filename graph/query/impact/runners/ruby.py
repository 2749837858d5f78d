"""RSpec and Minitest. They run whole files, since a title may be computed and a line may have moved."""

from collections.abc import Iterator, Sequence

from graph.query.impact.hierarchy import class_of
from graph.query.impact.runners.project import Invocation, Project, Selection, below, no_option
from graph.snapshot.documents import Document

# Not `load`: a file that another requires would run twice, and Rails refuses a second test of one name.
_LOADS_ARGUMENTS = "require File.expand_path(ARGV.shift) until ARGV.empty?"
_LOADS_ALL = 'Dir["{test,spec}/**/{test_*,*_test,*_spec}.rb"].each { |file| require File.expand_path(file) }'


def select(project: Project, test: Document) -> Iterator[Selection]:
    folder, words = _start(project, test)
    name = test.path.rpartition("/")[2]
    if not (name.endswith(("_spec.rb", "_test.rb")) or name.startswith(("test_", "spec_"))):
        yield suite(project, test), ""  # shared examples, which other files include
        return
    # A subclass in another file runs the tests that it inherits.
    heirs = project.classes_running(test) if words[-1] != "rspec" and class_of(project.context, test) else []
    invocation = Invocation(folder, (*words, _LOADS_ARGUMENTS) if words[-1] == "-e" else words, _files)
    yield from ((invocation, below(folder, each.path)) for each in [test, *heirs])


def suite(project: Project, test: Document) -> Invocation:
    folder, words = _start(project, test)
    return Invocation(folder, (*words, _LOADS_ALL) if words[-1] == "-e" else words)


def _start(project: Project, test: Document) -> tuple[str, tuple[str, ...]]:
    bundle = project.nearest(test.path, "Gemfile")
    folder = project.nearest(test.path, "Gemfile", ".rspec", "Rakefile") or ""
    prefix = () if bundle is None else ("bundle", "exec")
    if (test.path.endswith("_spec.rb") or "spec/" in test.path) and _is_rspec(project, folder, test.path):
        return folder, (*prefix, "rspec")
    if project.has(folder, "bin/rails") and project.has(folder, "config/application.rb"):
        return folder, ("bin/rails", "test")
    return folder, (*prefix, "ruby", "-Ilib:test:spec", "-e")


def _is_rspec(project: Project, folder: str, path: str) -> bool:
    """Minitest has specs too. The nearest file that names either decides."""
    for text in (project.text(path), *(project.text(folder, each) for each in ("spec/spec_helper.rb", "Gemfile"))):
        if (is_named := "rspec" in text.lower()) or "minitest" in text.lower() or "test_helper" in text:
            return is_named
    return True


def _files(names: Sequence[str]) -> list[str]:
    return list(map(no_option, names))

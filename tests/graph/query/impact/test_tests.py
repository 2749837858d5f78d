import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.graph.query.impact.conftest import impact, listed

UNIT = "from unittest import TestCase\nfrom app import f\nclass T(TestCase):\n    def test_f(self): f()\n"
OTHER = "    def test_other(self): pass\n"


def passed(repo, answer):
    """Runs the command as a user would, and returns the tests that pytest passed."""
    (command,) = answer["commands"]
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    env = {"PATH": path, "PYTEST_ADDOPTS": "-rp -p no:cacheprovider", "PYTHONDONTWRITEBYTECODE": "1"}
    done = subprocess.run(command["command"], shell=True, cwd=repo.path, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return set(re.findall(r"^PASSED (.*)", done.stdout, re.MULTILINE))


def test_a_test_that_goes_through_a_registry_is_found_by_its_neighbour(lore, site):
    answer = impact(lore, site, "site_/text.py::slug")
    assert listed(answer, "tests") == {
        "tests/test_text.py::test_slug": "reaches slug",
        "tests/test_slug.py::Direct.test_spaces": "reaches slug through site_/filters.py::slug",
        "tests/test_slug.py::Rendered.test_spaces": "named after slug, which test_spaces beside it reaches",
    }
    assert answer["commands"][0]["command"] == "python -m pytest tests/test_text.py::test_slug tests/test_slug.py"
    assert len(passed(site, answer)) == 3


def test_a_mixins_test_runs_in_the_classes_that_inherit_it(lore, site):
    assert passed(site, impact(lore, site, "Page.show", hops=1)) == {
        "tests/test_pages.py::FirstTests::test_shows",
        "tests/test_pages.py::TestSecond::test_shows",
    }


def test_what_the_framework_calls_stands_for_the_tests_that_it_serves(lore, site):
    assert listed(impact(lore, site, "Note.title", hops=1), "tests") == {
        "tests/test_pages.py::NoteTests.test_title": "may reach Note.title through Base.setUp"
    }
    assert "tests/test_pages.py::test_posts" in passed(site, impact(lore, site, "publish_all"))


def test_paths_stay_text_in_a_command(lore, repo):
    folder = "-a b;$(touch x)'"
    files = {"setup.py": "", "app.py": "def f(): pass\n", "-x_test.py": UNIT + OTHER}
    repo.commit({f"{folder}/{name}": text for name, text in files.items()})
    lore.index(repo)
    assert passed(repo, impact(lore, repo, "f")) == {"-x_test.py::T::test_f"}
    assert not (repo.path / "x").exists()


@pytest.mark.parametrize(
    ("files", "command"),
    [
        ({"manage.py": ""}, "python manage.py test tests.unit.test_a.T.test_f"),
        ({"manage.py": "", "tox.ini": "[pytest]\n"}, "python -m pytest tests/unit/test_a.py::T::test_f"),
        ({"tests/runtests.py": "get_runner(settings)\n"}, "(cd tests && python runtests.py unit.test_a.T.test_f)"),
        ({"runtests.py": "import pytest\n"}, "python -m pytest tests/unit/test_a.py::T::test_f"),
    ],
)
def test_the_python_runner_follows_the_project(lore, repo, files, command):
    repo.commit({"app.py": "def f(): pass\n", "tests/unit/test_a.py": UNIT + OTHER, **files})
    lore.index(repo)
    assert [each["command"] for each in impact(lore, repo, "f")["commands"]] == [command]


@pytest.mark.parametrize(
    ("manifest", "runner"),
    [
        ({"scripts": {"test": "vitest"}, "devDependencies": {"jest": "1"}}, "npx --no -- vitest run"),
        ({"devDependencies": {"jest": "1"}}, "npx --no -- jest --runTestsByPath"),
        ({"scripts": {"test": "node --test"}}, "node --test"),
        ({"scripts": None}, None),
    ],
)
def test_the_node_runner_follows_the_package(lore, repo, manifest, runner):
    test = "import { f } from './a.js'\ndescribe('a', () => { beforeEach(() => f()); it('works', () => {}) })\n"
    repo.commit({"web/package.json": json.dumps(manifest), "web/a.js": "export function f() {}", "web/a.test.js": test})
    lore.index(repo)
    answer = impact(lore, repo, "f")
    assert list(listed(answer, "tests")) == ["web/a.test.js::a.works"]
    assert [each["command"] for each in answer["commands"]] == ([f"(cd web && {runner} a.test.js)"] if runner else [])
    assert answer["notes"] == ([] if runner else ["no command runs web/a.test.js: its test runner is not known"])

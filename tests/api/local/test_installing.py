"""Lorebase as a newcomer gets it: by the quickstart, from a wheel and from a git URL. pip really installs it."""

import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

import httpx
import pytest

from api.local.browser import setup_page
from api.local.neo4j.installation import Installation
from graph.folders import cache_folder
from tests.api.local.shells import Shell, copy_of_checkout
from tests.repos import GitRepo

FLASK_URL = "https://github.com/pallets/flask"
REPORT = "find_cycle misses a cycle when a node points at itself"
SHADOW = 'raise SystemExit("the package of the user was imported")\n'
SHOP = {
    "api/__init__.py": SHADOW,
    "api/orders.py": "def list_orders(customer):\n    return customer.orders\n",
    "graph/__init__.py": SHADOW,
    "graph/cycles.py": "def find_cycle(nodes):\n    return [node for node in nodes if node.next in nodes]\n",
}


@pytest.fixture(scope="module")
def scratch(tmp_path_factory: pytest.TempPathFactory) -> Path:
    return tmp_path_factory.mktemp("installing")


@pytest.fixture(scope="module")
def home(scratch: Path) -> Iterator[Path]:
    yield scratch / "home"
    Shell(scratch / "home").run("down")


@pytest.fixture(scope="module")
def clone(scratch: Path) -> Path:
    repo = GitRepo(copy_of_checkout(scratch / "lorebase"))
    repo.commit({})
    return repo.path


@pytest.fixture(scope="module")
def shop(scratch: Path) -> Path:
    repo = GitRepo(scratch / "shop")
    repo.commit(dict(SHOP))
    return repo.path


@pytest.fixture(scope="module")
def installed(scratch: Path, clone: Path) -> Path:
    """The `bin` folder of a new environment that holds the wheel and only its declared dependencies."""
    programs = scratch / "venv" / "bin"
    subprocess.run([sys.executable, "-m", "venv", programs.parent], check=True)
    pip(programs, "wheel", "--no-deps", "--wheel-dir", scratch / "dist", clone)
    pip(programs, "install", "--no-compile", *(scratch / "dist").glob("*.whl"))
    return programs


@pytest.fixture
def quickstart(home: Path, clone: Path, tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> Shell:
    # A stand-in for Flask must not stay in the real cache, but the downloads there are worth sharing.
    Installation(home).download()
    (tmp_path / "cache").mkdir()
    for entry in cache_folder().iterdir():
        if entry.name != "clones":
            (tmp_path / "cache" / entry.name).symlink_to(entry)
    monkeypatch.setenv("LOREBASE_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("PIP_NO_COMPILE", "false")  # pip reads this option the wrong way round: false skips compiling.
    return Shell(home, sys.executable, "-I", "-S", clone / "examples" / "quickstart.py", cwd=clone)


def pip(programs: Path, *arguments: str | Path) -> None:
    subprocess.run([programs / "pip", "--quiet", *arguments], cwd=programs, check=True)


def flask_at(path: Path) -> dict[str, str]:
    return {"GIT_CONFIG_COUNT": "1", "GIT_CONFIG_KEY_0": f"url.{path}.insteadOf", "GIT_CONFIG_VALUE_0": FLASK_URL}


def best_file(shell: Shell, **variables: str) -> str:
    shell.run("index", ".", **variables)
    return shell.json("locate", REPORT, **variables)["files"][0]["path"]


def test_the_wheel_works_inside_a_repo_with_packages_named_like_ours(installed: Path, home: Path, shop: Path) -> None:
    assert best_file(Shell(home, installed / "lorebase", cwd=shop)) == "graph/cycles.py"


def test_the_wheel_carries_what_browser_is_given(installed: Path, home: Path) -> None:
    entry = Shell(home, installed / "lorebase").json("browser", "--no-open")
    assert httpx.get(entry["url"], trust_env=False).text == setup_page()


def test_an_install_from_a_git_url_works_even_with_that_repo_on_pythonpath(
    installed: Path, clone: Path, home: Path, shop: Path
) -> None:
    pip(installed, "install", "--force-reinstall", "--no-deps", f"git+{clone.as_uri()}")
    assert best_file(Shell(home, installed / "lorebase", cwd=shop), PYTHONPATH=".") == "graph/cycles.py"


def test_the_quickstart_clones_flask_and_locates_the_bug(quickstart: Shell, tmp_path: Path) -> None:
    flask = GitRepo(tmp_path / "stand-in")
    signing = "def get_signing_serializer(app):\n    return [app.secret_key, *app.config['SECRET_KEY_FALLBACKS']]\n"
    flask.commit({"src/flask/sessions.py": signing, "src/flask/cli.py": "def main():\n    pass\n"})
    result = quickstart.run(**flask_at(flask.path))
    assert "src/flask/sessions.py" in result.stdout
    assert "lorebase down" in result.stderr


def test_the_quickstart_falls_back_on_its_own_checkout(quickstart: Shell, tmp_path: Path) -> None:
    result = quickstart.run(**flask_at(tmp_path / "nowhere"))
    assert f"Could not clone {FLASK_URL}" in result.stderr
    assert "api/local/neo4j/download.py" in result.stdout


def test_the_quickstart_takes_a_url_and_a_report(quickstart: Shell, shop: Path) -> None:
    assert "graph/cycles.py" in quickstart.run(shop.as_uri(), REPORT).stdout


def test_the_quickstart_refuses_a_missing_folder(quickstart: Shell) -> None:
    assert "neither a folder nor a git URL" in quickstart.run("no/such/folder", expect=2).stderr

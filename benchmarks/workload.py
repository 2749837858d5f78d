"""The repository that a speed benchmark works on, and the edits that it makes there."""

import json
import random
import shutil
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path

from api.client import Client
from ingest.code.languages import is_test_path

Symbols = Sequence[Mapping[str, str]]


def working_copy(source: Path, target: Path) -> Path:
    if source.is_dir():
        git(target.parent, "clone", "--quiet", str(source), str(target))
        git(target, "remote", "remove", "origin")  # Or its commits, never pushed, would stay beside the head.
        return target
    shutil.unpack_archive(source, target, filter="data")
    (repo,) = target.iterdir()
    return imported(repo)


def imported(folder: Path) -> Path:
    for arguments in (["init", "--quiet"], ["add", "--all", "--force"], ["commit", "--quiet", "-m", "Import"]):
        git(folder, *arguments)
    return folder


def last_commits(repo: Path, count: int) -> list[str]:
    """Along first parents, oldest first."""
    return git(repo, "rev-list", "--first-parent", "--reverse", f"--max-count={count}", "HEAD").split()


def product_files(repo: Path, pattern: str = "*.py") -> list[str]:
    paths = git(repo, "ls-files", "-z", pattern).split("\0")[:-1]
    return [path for path in paths if not is_test_path(path) and (repo / path).stat().st_size > 2000]


def files_to_edit(repo: Path, count: int) -> list[str]:
    return random.Random(1).sample(product_files(repo), count)


def add_function(repo: Path, path: str) -> None:
    with (repo / path).open("a") as file:
        file.write("\n\ndef added_by_the_benchmark(value):\n    return value\n")


def commit(repo: Path) -> None:
    git(repo, "commit", "--quiet", "--all", "-m", "Add a function")


def questions(symbols: Symbols, text: str) -> dict[str, list[dict[str, object]]]:
    """By command, one for each symbol. Reports are passages of `text`."""
    chance = random.Random(0)
    return {
        "browse": [{"text": each["name"].replace("_", " ")} for each in symbols],
        "resolve": [{"id": each["id"]} for each in symbols],
        "traverse": [{"id": each["id"], "hops": 2} for each in symbols],
        "impact": [{"id": each["id"]} for each in symbols],
        "recall": [{"text": f"How does {each['name'].replace('_', ' ')} work?"} for each in symbols],
        "locate": [{"text": passage(text, chance.randrange(200, 4000), chance)} for _ in symbols],
    }


def passage(text: str, length: int, chance: random.Random) -> str:
    return text[(start := chance.randrange(len(text) - length)) : start + length]


def random_symbols(
    client: Client, repo: Path, count: int, *, name: str | None = None, pattern: str = "*.py"
) -> Symbols:
    chance = random.Random(0)
    walk = {"via": "DEFINES", "direction": "out", "hops": 2, "repo": name}
    walks = (
        client.post("traverse", {"id": path, **walk}) for path in chance.choices(product_files(repo, pattern), k=count)
    )
    return [chance.choice(json.loads(each)["nodes"]) for each in walks]


def prose(repo: Path) -> str:
    """Passages of the project's own docs stand in for reports: its vocabulary, at a report's length."""
    files = (file for file in sorted(repo.glob("docs/**/*")) if file.suffix in (".rst", ".txt", ".md"))
    return "".join(file.read_text(errors="replace") for file in files)


def git(repo: Path, *arguments: str) -> str:
    identity = ["-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.com", "-c", "gc.auto=0"]
    return subprocess.run(["git", "-C", repo, *identity, *arguments], check=True, capture_output=True, text=True).stdout

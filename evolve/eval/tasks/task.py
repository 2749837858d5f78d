"""A coding task with hidden tests, and what those tests say of a change."""

from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import NamedTuple

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, ValidationError, field_validator

from evolve.eval.tasks.attempt import run_shell
from graph.errors import BadInput
from ingest.git.checkout import Checkout
from ingest.git.process import offline_environment, run_git


class Task(BaseModel):
    model_config = ConfigDict(extra="forbid")

    id: str = Field(pattern=r"^\w[\w.-]{0,99}$")
    repo: str
    base_commit: str
    text: str = Field(min_length=1)
    files: dict[str, str] = {}  # hidden tests, by path
    test: str  # a shell command that passes once the task is done
    guard: str  # one that fails if a past mistake was repeated
    solution: str | None = None  # a patch that passes both
    mistake: str | None = None  # one that passes only `test`
    origin: str = ""

    @field_validator("files")
    @classmethod
    def _inside_the_checkout(cls, files: dict[str, str]) -> dict[str, str]:
        for path in map(PurePosixPath, files):
            if path.is_absolute() or not path.parts or {"..", ".git"}.intersection(path.parts):
                raise ValueError(f"{path} is not a file of the checkout")
        return files


class Verdict(NamedTuple):
    is_done: bool
    is_guarded: bool


def read_tasks(entries: object, name: str) -> list[Task]:
    try:
        tasks = TypeAdapter(list[Task]).validate_python([entries] if isinstance(entries, dict) else entries)
    except ValidationError as error:
        first = error.errors()[0]
        place = [f"task {each + 1}" if isinstance(each, int) else each for each in first["loc"]]
        raise BadInput(f"{', '.join([name, *place])}: {first['msg']}") from error
    if not tasks or len({each.id for each in tasks}) < len(tasks):
        raise BadInput(f"{name} needs at least one task, and each needs an id of its own")
    return tasks


def git(folder: Path, *arguments: str, stdin: str = "") -> str:
    data = run_git(arguments, cwd=folder, env=offline_environment(), stdin=stdin.encode(errors="surrogateescape"))
    return data.decode(errors="surrogateescape")


def check_out(clone: Checkout, commit: str, folder: Path) -> None:
    """A shallow clone with that one commit, so that git tells neither the past nor the future."""
    folder.mkdir(parents=True)
    git(folder, "init", "--quiet", "--initial-branch=main")
    fetch = ("fetch", "--quiet", "--depth=1", "--no-write-fetch-head", str(clone.root.absolute()), commit)
    run_git(fetch, cwd=folder, env=offline_environment() | {"GIT_ALLOW_PROTOCOL": "file"})
    git(folder, "reset", "--quiet", "--hard", commit)


def judge(task: Task, clone: Checkout, patch: str, *, seconds: float) -> Verdict:
    with TemporaryDirectory(prefix="lorebase-") as scratch:
        check_out(clone, task.base_commit, folder := Path(scratch) / "repo")
        if patch.strip():
            git(folder, "apply", "--whitespace=nowarn", stdin=patch)
        for path, text in task.files.items():
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).write_text(text, encoding="utf-8")
        return Verdict(*(run_shell(each, folder, seconds=seconds).status == 0 for each in (task.test, task.guard)))


def flaw_of(task: Task, clone: Checkout, *, seconds: float) -> str | None:
    """Why its tests could not tell a right change from a wrong one."""
    try:
        if judge(task, clone, "", seconds=seconds).is_done:
            return "its test passes with no change"
        if task.solution and not all(verdict := judge(task, clone, task.solution, seconds=seconds)):
            return f"its solution fails its {'guard' if verdict.is_done else 'test'}"
        if task.mistake and judge(task, clone, task.mistake, seconds=seconds) != (True, False):
            return "its mistake must pass its test and fail its guard"
    except BadInput as error:
        return str(error)
    return None

"""`eval --tasks`: connects the attempts of the arm `lorebase` to the user's own store."""

import os
import shlex
import sys
from pathlib import Path

from api.agents.setup import skill_parts
from api.checkout.place import git
from api.cli.attempt import hook_text
from api.cli.eval import TIMEOUT_SECONDS
from api.cli.index import Indexing, await_background
from api.client import Client
from api.inputs import structured_file
from api.local.record import OWN_COMMAND
from evolve.eval.questions.agent import WITHHELD_URL
from evolve.eval.run import clones_in
from evolve.eval.tasks.attempt import Attempt
from evolve.eval.tasks.task import Task, read_tasks
from evolve.eval.tasks.trial import Experiment, trial_text
from graph.errors import BadInput
from graph.folders import home_path
from graph.progress import announce
from ingest.git.checkout import Checkout
from ingest.index.push import Push


def try_tasks(file: str, *, repos: Path, work: Path, timeout: float | None, as_json: bool) -> None:
    experiment = Experiment(work.absolute(), clones_in(repos), _OwnStore(), seconds=timeout or TIMEOUT_SECONDS)
    trial = experiment.trial(read_tasks(structured_file(file), file), announce)
    print(trial.model_dump_json() if as_json else trial_text(trial))


class _OwnStore:
    def script(self, attempt: Attempt, *, is_withheld: bool) -> str:
        url = WITHHELD_URL if is_withheld else os.environ.get("LOREBASE_URL", "")
        settings = {"PATH": os.environ["PATH"], "LOREBASE_HOME": str(home_path()), "LOREBASE_URL": url}
        command = [sys.executable, "-P", "-m", "api.cli.attempt", str(attempt.folder), "" if is_withheld else "hooks"]
        lines = [f"export {name}={shlex.quote(value)}" for name, value in settings.items()]
        lines += [] if is_withheld else [f'lorebase() {{ {shlex.join(OWN_COMMAND)} "$@"; }}', "export -f lorebase"]
        return "\n".join(["#!/usr/bin/env bash", *lines, f'exec {shlex.join(command)} "$@"', ""])

    def briefing(self, task: Task, clone: Checkout, attempt: Attempt) -> str:
        """Indexes the task's base beside the head, which must not know the task's future."""
        base, client = task.base_commit, Client.connect()
        indexing = Indexing(clone, base, client, name=None)
        if not (head := indexing.repo.head):
            raise BadInput(f"{task.repo} is not indexed; index and study it at a commit before its tasks")
        if git(clone.root, "merge-base", head, base) != head:
            raise BadInput(f"the head of {indexing.name} is not before this task, so the memory may hold its solution")
        push = Push(clone, repo=indexing.name, commit=base, post=client.post, report=lambda _: None)
        await_background(client, push.blame_fixes(push.run(head="keep", deep=True, marks=[])))
        told = [hook_text(attempt, "SessionStart"), hook_text(attempt, "UserPromptSubmit", prompt=task.text)]
        return "\n".join([skill_parts()[2], *told, ""])

"""A team's git work: a bare origin, clones, worktrees and CI jobs, with reflogs that tell the real time."""

import json
import os
import uuid
from contextlib import chdir
from unittest.mock import patch

from api.checkout.place import Repository, checkout_marks
from api.cli.ci.run import run_job
from api.cli.index import Indexing
from ingest.git.checkout import Checkout
from tests.repos import GitRepo

PAY = "def charge(amount):\n    fee = round(amount * 0.03, 2)\n    return amount + fee\n\n\ndef refund(amount):\n    return -amount\n"  # noqa: E501


def agents(*rules):
    return "# Rules\n\n" + "".join(f"- {each}\n" for each in rules)


class Work(GitRepo):
    """A folder that git has made already."""

    def __init__(self, path):
        self.path, self._commits, self._date = path, 0, ""

    def _environment(self):
        return {name: value for name, value in super()._environment().items() if not name.endswith("_DATE")}

    def clone(self, path, *options):
        self.git("clone", "-q", *options, self.path.as_uri(), str(path))
        return Work(path)

    def worktree(self, path, branch):
        self.git("worktree", "add", "-q", "-b", branch, str(path))
        return Work(path)

    def push(self, *options):
        self.git("push", "-q", *options, "origin", "HEAD:main")
        return self.tip

    def pull(self):
        self.git("fetch", "-q")
        self.git("checkout", "-q", "-B", "main", "origin/main")

    @property
    def tip(self):
        return self.git("rev-parse", "HEAD")


def started(path, branch="main"):
    """With a history that no other test has."""
    GitRepo(path, f"--initial-branch={branch}")
    work = Work(path)
    work.commit({"pay.py": PAY, "AGENTS.md": agents("Never log a card number.")}, f"Start {uuid.uuid4()}")
    return work


def origins_out_of_reach():
    """As with an origin on a host, of which a clone knows only what it fetched."""
    return patch.object(Repository, "source", lambda self: self)


class Team:
    def __init__(self, lore, folder):
        self.lore, self.folder, self.name = lore, folder, f"shop{uuid.uuid4().hex[:8]}"
        self.origin = started(folder / "seed").clone(folder / "hosted" / f"{self.name}.git", "--bare")
        self.ada = self.clone(self.name)

    def clone(self, name, *options):
        return self.origin.clone(self.folder / name, *options)

    def index(self, work, *, name=None, rev=None, branch=None):
        checkout = Checkout.open(work.path)
        indexing = Indexing(checkout, checkout.commit(rev), self.lore.client, name=name)
        *_, (_, result) = indexing.run(indexing.default_branch(branch), catches_up=not rev, deep=True)
        return result

    def job(self, commit, branch="main", *, offline=False, **event):
        """A push's job on GitHub, in a clone of depth 1."""
        work = GitRepo(self.folder / f"job{uuid.uuid4().hex[:8]}")
        work.git("remote", "add", "origin", self.origin.path.as_uri())
        work.git("fetch", "-q", "--depth=1", "origin", commit)
        work.git("checkout", "-q", commit)
        repository = {"full_name": f"acme/{self.name}", "default_branch": "main", "pushed_at": event.pop("at", None)}
        (file := work.path / ".git/event.json").write_text(json.dumps(event | {"repository": repository}))
        variables = {"ACTIONS": "true", "EVENT_NAME": "push", "EVENT_PATH": str(file), "SHA": commit}
        variables |= {"REF": f"refs/heads/{branch}", "REPOSITORY": f"acme/{self.name}"}
        env = {f"GITHUB_{name}": value for name, value in variables.items()} | {"LOREBASE_URL": self.lore.url}
        env |= {"LOREBASE_TOKEN": self.lore.token} | ({"GIT_ALLOW_PROTOCOL": ""} if offline else {})
        with chdir(work.path), patch.dict(os.environ, env):
            assert run_job(name=None, out=work.path) == 0

    def ask(self, command, work, **fields):
        return self.lore.ask(command, checkout=checkout_marks(work.path), **fields)

    def repos_of(self, work):
        return self.ask("index/names", work)["repos"]

    def head(self, name=None):
        return self.lore.ask("status", name or self.name)["repos"][0]["commit"]

    def guard(self, name=None):
        name = name or self.name
        return self.lore.claim(name, "The fee is three percent.", about=[f"{name}:pay.py::charge"], blocking=True)

    def rules(self, name=None):
        layers = self.lore.ask("memory", name or self.name)["layers"].values()
        return sorted(each["text"].removeprefix("Rules: ") for layer in layers for each in layer)

    def passes(self, work, old="0.03", new="0.05"):
        """The verdict on an uncommitted edit, wherever the checkout has the code."""
        (file,) = (each for each in work.path.glob("*.py") if old in each.read_text())
        file.write_text(file.read_text().replace(old, new))
        diff = work.git("diff") + "\n"
        work.git("checkout", "--", ".")
        return self.ask("check", work, diff=diff)["passed"]

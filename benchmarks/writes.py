"""Large writes for the fault script. One read tells of each whether none of it, a part or all of it is there."""

import json
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from api.client import Client
from benchmarks import workload

REPO = "faults"
PARTS = 40
_HUB = f"{REPO}:hub.py::hub"
State = Literal["none", "part", "all"]


@dataclass(frozen=True)
class Write:
    arguments: tuple[str, ...]
    state: Callable[[Client], State]


class Writes:
    def __init__(self, folder: Path) -> None:
        self._folder, self._repo = folder, folder / REPO
        self._number = 0
        self._repo.mkdir()
        (self._repo / "hub.py").write_text("def hub():\n    return 1\n")
        workload.imported(self._repo)
        self.first = "index", str(self._repo)
        self.kinds = {"index": self._index, "tickets": self._tickets, "review": self._review, "retract": self._retract}

    def next(self, kind: str, client: Client) -> Write:
        self._number += 1
        return self.kinds[kind](client)

    def _index(self, _: Client) -> Write:
        """Every file and every caller of one function is replaced."""
        shutil.rmtree(package := self._repo / "parts", ignore_errors=True)
        package.mkdir()
        for part in range(PARTS):
            calls = "".join(f"def call_{n}():\n    return {part}, hub()\n" for n in range(10))
            (package / f"p{part}_{self._number}.py").write_text(f"from hub import hub\n{calls}")
        workload.git(self._repo, "add", "--all")
        workload.commit(self._repo)
        commit, mark = workload.git(self._repo, "rev-parse", "HEAD").strip(), f"_{self._number}.py"
        known_at: list[int] = []

        def state(client: Client) -> State:
            walk = _ask(
                client,
                "traverse",
                id=_HUB,
                via="CALLS",
                direction="in",
                max_nodes=1000,
                known_at=min(known_at, default=None),
            )
            new, callers = sum(mark in edge["source"] for edge in walk["edges"]), len(walk["edges"])
            if walk["commit"] != commit:
                return "none" if new == 0 and callers in (0, 10 * PARTS) else "part"
            # Later rounds replace it, and it must then still be there in the past.
            known_at.append(walk["revision"])
            return "all" if new == callers == 10 * PARTS else "part"

        return Write(self.first, state)

    def _tickets(self, _: Client) -> Write:
        word, file = _word(self._number), self._folder / "tickets.csv"
        rows = (f"T-{self._number * 100 + n},The {word} is wrong in part {n},open,2024-01-02" for n in range(PARTS))
        file.write_text("\n".join(["id,title,status,created", *rows]))

        def state(client: Client) -> State:
            found = _ask(client, "browse", text=word, kind="ticket", limit=100, vectors=False)["items"]
            return _share(sum(word in each["name"] for each in found), PARTS)

        return Write(("ingest", str(file), "--repo", REPO), state)

    def _review(self, client: Client) -> Write:
        proposed = self._propose(client)
        return Write(("review", "approve", proposed["id"]), self._changed(proposed["revision"]))

    def _retract(self, client: Client) -> Write:
        """Of a claim on which all the others of its proposal rest."""
        root = self._propose(client)["id"]
        revision = json.loads(client.post("review/approve", {"id": root}))["revision"]
        return Write(("retract", root, "--reason", "wrong"), self._changed(revision))

    def _propose(self, client: Client) -> Any:
        claim = {"op": "add_claim", "kind": "constraint"}
        texts = [f"Keep {_word(self._number)} apart from {_word(10_000 + n)}." for n in range(PARTS)]
        rest = [claim | {"text": text, "derived_from": ["$root"]} for text in texts[1:]]
        return _ask(client, "propose", operations=[claim | {"text": texts[0], "ref": "root"}, *rest])

    def _changed(self, since: int) -> Callable[[Client], State]:
        word = f" {_word(self._number)} "

        def state(client: Client) -> State:
            changes = json.loads(client.post("diff", {"old": since}))["changes"]
            return _share(sum(word in json.dumps(each) for each in changes), PARTS)

        return state


def _ask(client: Client, command: str, **fields: object) -> Any:
    return json.loads(client.post(command, {"repo": REPO, **fields}))


def _share(count: int, whole: int) -> State:
    return "none" if count == 0 else "all" if count == whole else "part"


def _word(number: int) -> str:
    return "zq" + f"{number:05}".translate(str.maketrans("0123456789", "bcfghjkmpx"))

"""Reviewing in a terminal: one item after another, and editing one in $EDITOR."""

import json
import os
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import typer
import yaml

from api.client import Client
from api.inputs import structured_file
from api.render.governance import item_text, outcome_text
from graph.errors import BadInput
from graph.model.govern import Outcome, Queue, QueueItem
from graph.text.terminal import printable

_KEYS = "[a]pprove, [e]dit and approve, [r]eject, [s]kip or [q]uit? "
_HINT = "# Save to approve it in these words. Empty the file to leave it waiting.\n"


def walk(filters: Mapping[str, object]) -> None:
    walker = _Walker(Client.connect())
    queue = Queue.model_validate_json(walker.client.post("review/list", {**filters, "limit": 1000}))
    for number, item in enumerate(queue.items, 1):
        print(f"\n{number:,} of {queue.total:,}\n{item_text(item)}")
        if not walker.decide(item):
            break
    print(f"\n{walker.decided:,} decided, {queue.total - walker.decided:,} left")


class _Walker:
    def __init__(self, client: Client) -> None:
        self.client = client
        self.decided = 0
        self._reason = ""

    def decide(self, item: QueueItem) -> bool:
        """Asks until the item is decided or skipped. False to quit."""
        try:
            shown = json.loads(self.client.post("review/show", {"id": item.id}))
            print(outcome_text(Outcome.model_validate(shown), 0))
        except BadInput as refusal:
            shown = {"state": "pending"}
            print(f"no preview: {printable(str(refusal))}")
        while shown["state"] == "pending" and (key := _key()) != "s":
            if key == "q":
                return False
            try:
                outcome = self._reject(item) if key == "r" else self._approve(item, shown, is_edited=key == "e")
            except BadInput as refusal:
                print(f"not done: {printable(str(refusal))}")
                continue
            print(outcome_text(outcome.model_copy(update={"changes": []}), 0))
            self.decided += outcome.state != "pending"
            break
        return True

    def _approve(self, item: QueueItem, shown: dict[str, Any], *, is_edited: bool) -> Outcome:
        if "revision" not in shown:
            raise BadInput("what has no preview cannot be approved")
        edits = edits_from_editor(shown) if is_edited else None
        return self._send("review/approve", {"id": item.id, "base_revision": shown["revision"], "edits": edits})

    def _reject(self, item: QueueItem) -> Outcome:
        print(f"Reason [{self._reason}]: " if self._reason else "Reason: ", end="", flush=True)
        line = sys.stdin.readline()
        self._reason = line.strip() or self._reason
        if not (line and self._reason):
            raise BadInput("a rejection needs a reason")
        return self._send("review/reject", {"id": item.id, "reason": self._reason})

    def _send(self, command: str, body: dict[str, object]) -> Outcome:
        return Outcome.model_validate_json(self.client.post(command, body | {"idempotency_key": os.urandom(16).hex()}))


def _key() -> str:
    """A terminal needs no Enter. A pipe gives a line for each key, and its end quits."""
    while True:
        print(_KEYS, end="", flush=True)
        key = typer.getchar() if sys.stdin.isatty() else (sys.stdin.readline() or "q").strip()
        print(printable(key))
        if key in list("aersq"):
            return key


def edits_from_editor(shown: Mapping[str, Any]) -> list[Any]:
    """`shown` is the answer of `review/show`."""
    parts = [{name: each for name, each in one.items() if each is not None} for one in shown.get("editable", [])]
    if not parts:
        raise BadInput(f"{shown['id']} has no words that can be edited")
    editor = os.environ.get("VISUAL") or os.environ.get("EDITOR") or "vi"
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "edit.yaml")
        file.write_text(_HINT + yaml.safe_dump(parts, allow_unicode=True, sort_keys=False, width=110), encoding="utf-8")
        # Through the shell, as git does, since the variable may hold arguments.
        if subprocess.run(f"{editor} {shlex.quote(str(file))}", shell=True).returncode:
            raise BadInput(f"the editor {editor} failed, so nothing was approved; set EDITOR to another")
        if not (edits := structured_file(str(file))):
            raise BadInput("the file was emptied, so nothing was approved")
    return edits if isinstance(edits, list) else [edits]

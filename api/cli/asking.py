"""Sends a command to the service, and prints its answer."""

import json
from collections.abc import Mapping
from pathlib import Path
from threading import Thread

from api.cli.checkout import checkout_marks, local_commit
from api.cli.client import Client, Reply
from api.cli.staleness import Comparison, flagged_report
from graph.errors import NotIndexed


def send(command: str, body: Mapping[str, object] | str, as_json: bool) -> None:
    print(Client.connect().post(command, body, as_text=not as_json).rstrip("\n"))


def ask(command: str, *, as_json: bool, **flags: object) -> None:
    print(answer_to(command, as_json=as_json, **flags).rstrip("\n"))


def answer_to(command: str, *, as_json: bool, **flags: object) -> str:
    """For a read, whose flags are its JSON fields. The answer flags the files that have changed here since."""
    marks = checkout_marks(Path())
    reads_the_present = flags.get("at") is None and flags.get("known_at") is None
    # In a large tree git takes as long as the service, and an answer mostly reflects the checkout's own commit.
    expected = next((each.removeprefix("line:") for each in marks if each.startswith("line:")), "")
    compared: dict[str, Comparison] = {}
    comparing = Thread(
        target=lambda: compared.update({expected: Comparison(Path(), expected)} if reads_the_present else {})
    )
    comparing.start()
    reply = _reply(command, flags | {"checkout": marks}, as_text=not as_json)
    if not reply.repo or not reads_the_present:
        return reply.text
    comparing.join()
    answer = json.loads(reply.text) if as_json else reply.text
    comparison = compared.get(reply.commit) or Comparison(Path(), reply.commit)
    if not (stale := comparison.staleness(answer, reply.repo)):
        return reply.text
    if isinstance(answer, str):
        return flagged_report(answer, "text", stale)
    if form := flags.get("format"):
        answer["report"] = flagged_report(answer["report"], str(form), stale)
    return json.dumps(stale.added_to(answer), ensure_ascii=False, separators=(",", ":"))


def _reply(command: str, flags: dict[str, object], *, as_text: bool) -> Reply:
    try:
        return Client.connect().exchange(command, flags, as_text=as_text)
    except NotIndexed as refusal:
        # The service knows commits and indexed tags. Only the checkout knows its branches.
        if not (commit := local_commit(str(flags["at"]))) or commit.startswith(str(flags["at"])):
            raise
        try:
            return Client.connect().exchange(command, flags | {"at": commit}, as_text=as_text)
        except NotIndexed:
            raise refusal from None

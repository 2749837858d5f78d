"""`lorebase eval --questions`. It reads the usual Lorebase, where the team's knowledge is, and writes nothing."""

from collections.abc import Sequence
from contextlib import nullcontext
from pathlib import Path

from api.cli.checkout import checkout_marks
from api.cli.client import Client
from api.inputs import structured_file
from evolve.questions.agent import Agent
from evolve.questions.gold import Gold, calibrated
from evolve.questions.text import trial_text
from evolve.questions.trial import trial
from graph.server.progress import announce
from graph.wire.recall import Recalled
from ingest.data.sources import connect

_TIMEOUT_SECONDS = 120


def ask_questions(
    file: str,
    *,
    data: Sequence[str],
    agent: str | None,
    repo: str | None,
    max_tokens: int | None,
    timeout: float | None,
    as_json: bool,
) -> None:
    entries, seconds = structured_file(file), timeout or _TIMEOUT_SECONDS
    with connect(*data, timeout=seconds) if data else nullcontext() as database:
        asker = None if agent is None else Agent(agent, timeout=seconds, database=database)
        golds, skipped = calibrated(entries, file, database)
        result = trial(golds, _recalled(golds, repo, max_tokens), asker, database, announce)
    result.skipped = skipped
    print(result.model_dump_json() if as_json else trial_text(result))


def _recalled(golds: Sequence[Gold], repo: str | None, max_tokens: int | None) -> list[Recalled]:
    """All at the revision of the first."""
    client, answers = Client.connect(), list[Recalled]()
    flags = {"repo": repo, "checkout": checkout_marks(Path()), "max_tokens": max_tokens}
    for gold in golds:
        body = flags | {"text": gold.asked.question, "known_at": answers[0].revision if answers else None}
        answers.append(Recalled.model_validate_json(client.post("recall", body)))
    return answers

"""`lorebase eval`: measures `locate` on past bugs, and `recall` on a team's questions."""

import signal
import sys
from collections.abc import Sequence
from contextlib import nullcontext
from pathlib import Path
from tempfile import TemporaryDirectory

from api.checkout.place import checkout_marks
from api.cli.ingest import files_named
from api.cli.scratch import scratch_product
from api.client import Client
from api.inputs import structured_file
from evolve.eval import own_fixes
from evolve.eval.cases import Cases, read_cases
from evolve.eval.questions.agent import Agent
from evolve.eval.questions.gold import Gold, calibrated
from evolve.eval.questions.trial import trial, trial_text
from evolve.eval.results import results_text
from evolve.eval.run import Evaluation, clones_in
from graph.errors import BadInput
from graph.folders import cache_folder
from graph.model.files import ReadOptions
from graph.model.govern import Ingested
from graph.model.index import Skipped
from graph.model.recall import Recalled
from graph.model.ticket import Delivery
from graph.progress import announce
from ingest.data.sources import connect
from ingest.files import ingest_files
from ingest.git.checkout import Checkout

_LAST = 50

TIMEOUT_SECONDS = 120


def evaluate(
    path: Path | None,
    *,
    case_file: Path | None,
    repos: Path | None,
    ticket_paths: Sequence[Path],
    last: int | None,
    work: Path | None,
    as_json: bool,
) -> None:
    """Measures `locate` in a scratch Lorebase. It never reads or writes the user's own store."""
    if (path is None) == (repos is None) or (repos and not case_file):
        raise BadInput("give a repository, as in `lorebase eval .`, or else --cases FILE --repos FOLDER")
    if case_file and last:
        raise BadInput("--last chooses among a repository's own fixes; it does not go with --cases")
    exit_on_sigterm()
    checkouts = [Checkout.open(path)] if path else []
    find_clones = clones_in(repos) if repos else lambda _: checkouts
    tickets, unread = read_tickets(ticket_paths)
    cases = read_cases(case_file) if case_file else own_cases(checkouts[0], last or _LAST, tickets)
    if tickets and len({each.repo for each in cases.cases}) > 1:
        raise BadInput("--tickets are those of one repo, and these cases are of several; split the file")
    evaluation = Evaluation(work_folder(work), find_clones, scratch_product, announce, tickets)
    results = evaluation.results(cases._replace(skipped=[*unread, *cases.skipped]))
    print(results.model_dump_json() if as_json else results_text(results))


def exit_on_sigterm() -> None:
    """Turns SIGTERM into a normal exit, so that the scratch server is stopped too."""
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))


def work_folder(named: Path | None) -> Path:
    return (named or cache_folder() / "eval").absolute()


def own_cases(checkout: Checkout, last: int, tickets: Sequence[Delivery], *, rev: str | None = None) -> Cases:
    announce("Looking for past fixes")
    if not tickets:
        return own_fixes.from_messages(checkout, last, rev=rev)
    with TemporaryDirectory(prefix="lorebase-") as home, scratch_product(Path(home)) as product:
        return own_fixes.from_tickets(checkout, last, tickets, product, rev=rev)


def read_tickets(paths: Sequence[Path]) -> tuple[list[Delivery], list[Skipped]]:
    """Reads tickets as `ingest` does, but returns them instead of sending them to the service."""
    deliveries: list[Delivery] = []

    def keep(batch: list[Delivery]) -> Ingested:
        deliveries.extend(batch)
        return Ingested(revision=0, read=len(batch), skipped=[], changes=[], notes=[])

    def refuse(_: object) -> Ingested:
        raise BadInput("--tickets takes no test report and no trace")

    read = ingest_files(
        files_named(list(map(str, paths))), ReadOptions(), store_reports=refuse, store_tickets=keep, store_traces=refuse
    )
    if paths and not deliveries:
        raise BadInput("--tickets holds no ticket")
    return deliveries, read.skipped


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
    """Measures `recall` on the user's own store, where the team's knowledge is. It writes nothing."""
    entries, seconds = structured_file(file), timeout or TIMEOUT_SECONDS
    with connect(*data, timeout=seconds) if data else nullcontext() as database:
        asker = None if agent is None else Agent(agent, timeout=seconds, database=database)
        golds, skipped = calibrated(entries, file, database)
        result = trial(golds, _recalled(golds, repo, max_tokens), asker, database, announce)
    result.skipped = skipped
    print(result.model_dump_json() if as_json else trial_text(result))


def _recalled(golds: Sequence[Gold], repo: str | None, max_tokens: int | None) -> list[Recalled]:
    """The answer of `recall` to each question, all at the revision of the first answer."""
    client, answers = Client.connect(), list[Recalled]()
    flags = {"repo": repo, "checkout": checkout_marks(Path()), "max_tokens": max_tokens}
    for gold in golds:
        body = flags | {"text": gold.asked.question, "known_at": answers[0].revision if answers else None}
        answers.append(Recalled.model_validate_json(client.post("recall", body)))
    return answers

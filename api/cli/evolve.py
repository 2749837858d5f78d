"""`lorebase evolve`. Tasks are replayed here, in a scratch home. The service runs the gate."""

import secrets
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from api.cli.eval import exit_on_sigterm, own_cases, read_tickets, work_folder
from api.cli.index import Indexing, valid_name
from api.cli.scratch import scratch_product
from api.client import Client
from evolve.eval import own_fixes
from evolve.eval.cases import Cases
from evolve.eval.run import Evaluation
from evolve.learn.results import Evolved, evolved_text, log_text
from evolve.learn.run import evolve
from graph.model.evolution import FinishedRuns, Judged, JudgeRequest, LearnedRecall, State
from graph.model.ticket import Delivery
from graph.progress import announce
from ingest.git.checkout import Checkout

if TYPE_CHECKING:
    from evolve.learn.llm_candidates import ModelProposer


class ServedMemory:
    def __init__(self, client: Client, repo: str) -> None:
        self._client = client
        self._repo = repo

    def state(self) -> State:
        return State.model_validate_json(self._client.post("evolve/state", {"repo": self._repo}))

    def runs(self) -> FinishedRuns:
        return FinishedRuns.model_validate_json(self._client.post("evolve/runs", {"repo": self._repo}))

    def learn_recall(self, last: int) -> LearnedRecall:
        return LearnedRecall.model_validate_json(self._client.post("evolve/recall", {"repo": self._repo, "last": last}))

    def judge(self, request: JudgeRequest) -> Judged:
        # The client repeats a request after it has restarted the local service.
        once = request.model_copy(update={"idempotency_key": secrets.token_hex(16)})
        return Judged.model_validate_json(self._client.post("evolve/judge", once.model_dump_json()))


def show_log(path: Path, *, name: str | None, as_json: bool) -> None:
    state = ServedMemory(Client.connect(), _name(Checkout.open(path), name)).state()
    print(state.model_dump_json() if as_json else log_text(state))


def evolve_checkout(
    path: Path,
    *,
    name: str | None,
    rev: str | None,
    ticket_paths: Sequence[Path],
    last: int,
    only_recall: bool,
    work: Path | None,
    model: "Callable[[str], ModelProposer] | None",
    as_json: bool,
) -> None:
    exit_on_sigterm()
    checkout = Checkout.open(path)
    repo, commit, (tickets, unread) = _name(checkout, name), checkout.commit(rev), read_tickets(ticket_paths)
    memory = ServedMemory(Client.connect(), repo)
    proposer = model(repo) if model and not only_recall else None
    learned = memory.learn_recall(last)
    if only_recall:
        result = Evolved(repo=repo, commit=commit, revision=memory.state().revision)
    else:
        result = evolve(
            memory,
            Evaluation(work_folder(work), lambda _: [checkout], scratch_product, announce, tickets),
            checkout,
            commit,
            fixes=_fixes(checkout, commit, last, tickets)._replace(skipped=unread),
            runs=memory.runs().runs,
            last=last,
            propose_more=proposer or (lambda *_: []),
        )
    result.recall = learned
    result.notes += proposer.notes() if proposer else []
    print(result.model_dump_json() if as_json else evolved_text(result))


def _name(checkout: Checkout, name: str | None) -> str:
    return valid_name(name) if name else Indexing(checkout, checkout.commit(None), Client.connect(), name=None).name


def _fixes(checkout: Checkout, commit: str, last: int, tickets: Sequence[Delivery]) -> Cases:
    try:
        return own_cases(checkout, last, tickets, rev=commit)
    except own_fixes.NoFixes as lack:
        # Runs may still be enough.
        return Cases([], [], [str(lack)])

"""The state of the store: what it holds, what is still being filled in, and what can no longer be relied on."""

from collections.abc import Mapping

from graph.model.access import Caller
from graph.model.govern import Gaps, GapsRequest
from graph.model.index import Followed
from graph.model.knowledge import Shown
from graph.model.records import Statement
from graph.model.status import RepoStatus, Status, StatusRequest
from graph.query.context import ReadContext
from graph.query.statements import shown_in
from graph.query.vector_worker import VectorWorker
from graph.store.migrate import current_format
from graph.store.progress import followed_steps
from graph.store.store import Store
from graph.store.timelines import knowledge_timeline


def status(
    store: Store, worker: VectorWorker, latest: Mapping[str, Followed], caller: Caller, request: StatusRequest
) -> Status:
    heads = store.steps.heads(store.ledger.revision(), repo=request.repo)
    heads = [each for each in heads if caller.sees([each.step.repo])]
    followed = followed_steps(store.database, [head.repo for head, _ in heads])
    # Asked after that, so that the last sections of a finished read count among what needs vectors.
    revision = store.ledger.revision()
    needed = {each.name: each.summarised for each in store.timelines.by(revision) if worker.embeds_knowledge}
    names = [name for head, _ in heads for name in (head.timeline, knowledge_timeline([head.repo]))]
    progress = worker.vectors.progress(names)
    repos = []
    for head, newest in heads:
        vectors, known = progress[head.timeline], progress[own := knowledge_timeline([head.repo])]
        repos.append(
            RepoStatus(
                repo=head.repo,
                commit=head.commit,
                steps=newest,
                history_gaps=head.history_gaps,
                vectors_done=vectors.position >= newest and known.position >= needed.get(own, 0),
                vectors_stored=vectors.stored,
                vectors_pending=vectors.pending + known.pending,
                documents_done=followed[head.repo] == head.number,
                documents=latest.get(head.repo),
            )
        )
    return Status(
        revision=revision, format=current_format(), model=worker.embedder.model, vector_error=worker.error, repos=repos
    )


def gaps(context: ReadContext, request: GapsRequest) -> Gaps:
    live, view = context.knowledge.live_statements(), context.view
    standing = [each for each in live if view.is_in_focus(each.scopes) and each.holds_at(view.moment)]
    unknown = [each for each in standing if each.grade_at(view.moment) == "gap"]
    stale = [each for each in standing if each.status == "needs_review"]
    expired = [each for each in standing if each.has_expired(view.moment)]

    def first(statements: list[Statement]) -> list[Shown]:
        return [shown_in(context, each, evidence=True) for each in statements[: request.limit]]

    answer = Gaps(
        gaps=first(unknown),
        gap_count=len(unknown),
        stale=first(stale),
        stale_count=len(stale),
        expired=first(expired),
        expired_count=len(expired),
    )
    return context.complete(answer)

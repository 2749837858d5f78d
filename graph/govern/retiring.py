"""What becomes of a repo's knowledge when the repo is retired."""

from typing import Any

from graph.govern.changes import Changes
from graph.govern.dependants import flag_referrers
from graph.model.govern import Outcome
from graph.model.origins import Source
from graph.model.records import Snapshot, Statement


def end_knowledge(changes: Changes, repo: str) -> Outcome:
    """Supersedes every record that belongs to this repo alone, so that a new repo of that name inherits nothing.

    They are not retracted, since that would stop a source from ever stating them again.
    """
    timelines = changes.everything.view.timelines
    own = (each.name for each in timelines if [scope for scope in each.scopes if scope[0] != "@"] == [repo])
    records = (changes.get(each) for name in own for each in changes.corpora[name].documents)
    ending = [each for each in records if each and each.is_live and not isinstance(each, Snapshot)]
    for record in ending:
        unread: dict[str, Any] = {"harvests": {}} if isinstance(record, Source) else {}
        is_seen = changes.caller.sees(record.scopes)
        changes.update(record, direct=is_seen, status="superseded", status_reason=f"{repo} was retired", **unread)
    flag_referrers(changes, [each.id for each in ending], "was superseded")
    count = sum(isinstance(each, Statement) and each.id in changes.direct for each in ending)
    notes = [f"{count:,} of its statements ended; read them with --known-at {changes.revision}"] if count else []
    return Outcome(id=repo, revision=changes.revision, state="applied", notes=notes)

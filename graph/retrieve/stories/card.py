"""An incident's card: its story, the commits that brought the bug in, and what is not known of it."""

from collections.abc import Iterator, Sequence

from graph.ids import commit_id, proposal_key, repo_of
from graph.retrieve.documents import Document
from graph.retrieve.history import History
from graph.retrieve.knowledge import taught_key
from graph.retrieve.reading import Reading, day_of
from graph.retrieve.stories.telling import stories_of
from graph.retrieve.stories.tracked import Told, told_of
from graph.wire.incidents import CommitRef, IncidentCard, SourceText, Story
from graph.wire.options import Depth
from graph.wire.reads import Link, LinkGroup
from graph.wire.records import Proposal

_DETAIL = ("environment", "check", "account")
_TEXT_CHARS = 4000
_NEVER_BLAMED = "only a commit whose own message says that it fixes a bug is blamed"
_NOT_TRACED = "no symbols are on record for its commit, so it may have one"
_NOT_BLAMED = {
    None: "this fix has not been blamed; see `lorebase index --blame N`",
    "partly": "the clone that was indexed lacked the history",
    "wholly": "blame found no earlier line, or its finding was retracted",
}


def incident_card(reading: Reading, incident: Document, links: Sequence[LinkGroup], depth: Depth) -> IncidentCard:
    story = stories_of(reading, [incident])[incident.id]
    edges = {group.type: group.edges for group in links if group.direction == "out"}
    card = IncidentCard(**dict(at_depth(story, depth)))
    card.introduced_by = list(_commits(reading, edges.get("INTRODUCED_BY", [])))
    missing = _why_missing(incident, story, reading.code(repo_of(incident.id)).history)
    card.edge_gaps = {kind: why for kind, why in missing.items() if kind not in edges}
    card.gone = sorted({link.target for each in edges.values() for link in each if not reading.document(link.target)})
    proposals = reading.knowledge.under(taught_key(incident.id), Proposal)
    card.proposed_lessons = [each.id.removeprefix(proposal_key("")) for each in proposals if each.is_live]
    if depth == "evidence":
        card.texts = [_text(each) for each in told_of(reading, commit_id(repo_of(incident.id), incident.past.sha))]
    return card


def at_depth(story: Story, depth: Depth) -> Story:
    """Where no cause was found, the author's account is the nearest thing to one, and stays in a summary."""
    deeper = [each for each in _DETAIL if each != "account" or story.cause]
    return story.model_copy(update=dict.fromkeys(deeper)) if depth == "summary" else story


def _text(told: Told) -> SourceText:
    whole = f"{told.ref.title}\n\n{told.text.body or ''}".strip()
    return SourceText(id=told.ref.id, text=whole[:_TEXT_CHARS], cut=len(whole) > _TEXT_CHARS)


def _commits(reading: Reading, links: Sequence[Link]) -> Iterator[CommitRef]:
    for link in links:
        if commit := reading.document(link.target):
            yield CommitRef(id=commit.id, date=day_of(commit.past.time), title=commit.name, confidence=link.confidence)


def _why_missing(incident: Document, story: Story, history: History) -> dict[str, str]:
    unblamed = _NEVER_BLAMED if incident.past.by_ticket else _NOT_BLAMED[incident.past.blamed]
    untested = _NOT_TRACED if history.is_untraced(incident) else "none is known to have come with the fix"
    return {
        "SURFACED_AT": "no traceback in its tickets leads into the code" if story.tickets else "no ticket is linked",
        "CAUSED_AT": unblamed,
        "INTRODUCED_BY": unblamed,
        "FIXED_AT": "no place is on record",
        "CHECKED_BY": untested,
    }

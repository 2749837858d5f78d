"""A commit's story, from its message and from the tickets and pull requests that speak for it."""

from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from graph.model.ids import commit_id, repo_of
from graph.model.incidents import CORE_PARTS, Quote, Story, TicketRef
from graph.model.ticket import Delivery
from graph.query.context import ReadContext
from graph.query.incidents.cues import names_repair
from graph.query.incidents.story import Part, Passage, Voice, labelled, read_story
from graph.query.statements import kind_of
from graph.query.tickets import fixes_of, links_of_ticket, superseded, text_of, tickets_of
from graph.snapshot.documents import Document

_MOST_TICKETS = 5

# Of two passages that are equally plain, whoever met the bug knows these best, and whoever fixed it the rest.
_THE_REPORTERS = ("version", "environment", "symptom", "conditions", "exception")
_MOST_COMMENTS = 20


class Told(NamedTuple):
    ref: TicketRef
    text: Delivery


def told_of(context: ReadContext, commit: str) -> list[Told]:
    records = tickets_of(context, commit)
    if records[_MOST_TICKETS:]:
        context.notes.append(f"only {_MOST_TICKETS} of the {len(records):,} tickets of {commit} were read")
    ties = [each for each in links_of_ticket(context, commit) if each.verb != "MENTIONED_BY"] if records else []
    certain = {each.source for each in ties if each.confidence == "certain"}
    texts = {each.id: text_of(context, each) for each in records[:_MOST_TICKETS]}
    sure = [each for each in texts if each in certain]
    pulls = [each for each in sure if texts[each].kind == "pull" and _is_its_point(context, each, texts[each], commit)]
    # Where a pull request has several commits, each is only possibly the fix of the ticket that it closes.
    closing = (tie for each in pulls for tie in links_of_ticket(context, each) if tie.verb == "FIXED_BY")
    quoted = {*pulls, *(each for each in sure if texts[each].kind != "pull")}
    quoted |= {tie.source for tie in closing if tie.confidence == "certain"}
    return [
        Told(
            TicketRef(
                id=record.id,
                kind=kind_of(record),
                title=text.title or "",
                url=text.url,
                confidence="certain" if record.id in certain else "possible",
                quoted=record.id in quoted,
            ),
            text,
        )
        for record, text in zip(records, texts.values(), strict=False)
    ]


def _is_its_point(context: ReadContext, pull: str, text: Delivery, commit: str) -> bool:
    """A feature's pull request may hold a small fix, and says nothing of it."""
    brought = (each for each in map(context.document, fixes_of(context, pull)) if each)
    others = [each for each in brought if each.id != commit and len(each.past.parents) < 2]
    own = context.document(commit)
    if not others or (own and own.name == text.title):
        return True
    incidents = context.code(repo_of(commit)).history.incidents
    return names_repair(text.title or "") and not any(each.past.sha in incidents for each in others)


class _Said(NamedTuple):
    source: str
    voice: Voice
    parts: dict[Part, Passage]


def stories_of(context: ReadContext, pasts: Sequence[Document]) -> dict[str, Story]:
    """By the id of each incident or commit."""
    commits = {each.id: commit_id(repo_of(each.id), each.past.sha) for each in pasts}
    versions = context.versions(commits.values())
    stories = {past: _story(context, commit, versions[commit]["doc"]) for past, commit in commits.items()}
    for each in pasts:
        stories[each.id].superseded = superseded(context, repo_of(each.id)).get(each.past.sha)
    return stories


def _story(context: ReadContext, commit: str, message: str) -> Story:
    told = told_of(context, commit)
    projects = [repo_of(commit), *((each.text.project or "").rpartition("/")[2] for each in told)]
    names = {each.lower() for each in projects if each}
    subject, _, body = message.strip().partition("\n")
    said = [_Said(commit, "fix", read_story(subject, body, voice="fix", names=names))]
    said += [part for each in told if each.ref.quoted for part in _of_ticket(each, names)]
    quotes = dict(_plainest(said))
    gaps = [each for each in CORE_PARTS if each not in quotes]
    return Story.model_validate(quotes | {"gaps": gaps, "tickets": [each.ref for each in told]})


def _of_ticket(told: Told, names: Collection[str]) -> Iterator[_Said]:
    source, ticket = told.ref.id, told.text
    voice: Voice = "fix" if ticket.kind == "pull" else "report"
    fields: dict[Part, str | None] = {"version": ", ".join(ticket.versions or []), "environment": ticket.environment}
    yield _Said(source, voice, {part: labelled(text.strip()) for part, text in fields.items() if text and text.strip()})
    yield _Said(source, voice, read_story(ticket.title or "", ticket.body or "", voice=voice, names=names))
    # The last word on a cause is more often right than the first.
    for comment in [each for each in reversed(ticket.comments) if not each.deleted][:_MOST_COMMENTS]:
        yield _Said(source, "comment", read_story("", comment.text, voice="comment"))


def _plainest(said: Sequence[_Said]) -> Iterator[tuple[str, Quote]]:
    for part in {part for each in said for part in each.parts}:
        best = "report" if part in _THE_REPORTERS else "fix"
        ranks = [(each.parts[part].strength, each.voice == best) if part in each.parts else (0, False) for each in said]
        chosen = said[ranks.index(max(ranks))]
        yield part, Quote(text=chosen.parts[part].text, source=chosen.source, cut=chosen.parts[part].cut)

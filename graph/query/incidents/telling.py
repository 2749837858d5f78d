"""A commit's story, from its message and from the tickets and pull requests that are linked to it."""

import re
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from graph.model.ids import commit_id, repo_of
from graph.model.incidents import CORE_PARTS, Quote, Story, TicketRef
from graph.model.ticket import Delivery
from graph.query.context import ReadContext
from graph.query.incidents.story import Part, Passage, Voice, labelled, read_story
from graph.query.statements import kind_of
from graph.query.tickets import fixes_of, links_of_ticket, superseded, text_of, tickets_of
from graph.snapshot.documents import Document

_MOST_TICKETS = 5
_REPAIR = re.compile(r"(?ai)\b(?:(?:bug|hot)?fix\w{0,3}|bugs?|regression)\b|修复|修正|解决")

# Between equally clear passages, the reporter's is preferred for these parts, and the fixer's for the others.
_REPORTER_PARTS = ("version", "environment", "symptom", "conditions")
_MOST_COMMENTS = 20


class TicketText(NamedTuple):
    ref: TicketRef
    text: Delivery


def told_of(context: ReadContext, commit: str) -> list[TicketText]:
    """The tickets and pull requests of a commit, with their text and whether its story may quote them."""
    records = tickets_of(context, commit)
    if records[_MOST_TICKETS:]:
        context.notes.append(f"only {_MOST_TICKETS} of the {len(records):,} tickets of {commit} were read")
    links = [each for each in links_of_ticket(context, commit) if each.verb != "MENTIONED_BY"] if records else []
    certain = {each.source for each in links if each.confidence == "certain"}
    texts = {each.id: text_of(context, each) for each in records[:_MOST_TICKETS]}
    sure = [each for each in texts if each in certain]
    pulls = [each for each in sure if texts[each].kind == "pull" and _is_purpose_of(context, each, texts[each], commit)]
    # Where a pull request has several commits, each is only possibly the fix of the ticket that it closes.
    closing = (link for each in pulls for link in links_of_ticket(context, each) if link.verb == "FIXED_BY")
    quoted = {*pulls, *(each for each in sure if texts[each].kind != "pull")}
    quoted |= {link.source for link in closing if link.confidence == "certain"}
    return [
        TicketText(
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


def _is_purpose_of(context: ReadContext, pull: str, text: Delivery, commit: str) -> bool:
    """Whether the commit is the purpose of the pull request. One for a feature may also hold a small fix."""
    brought = (each for each in map(context.document, fixes_of(context, pull)) if each)
    others = [each for each in brought if each.id != commit and len(each.past.parents) < 2]
    own = context.document(commit)
    if not others or (own and own.name == text.title):
        return True
    incidents = context.code(repo_of(commit)).history.incidents
    return bool(_REPAIR.search(text.title or "")) and not any(each.past.sha in incidents for each in others)


class _Extracted(NamedTuple):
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
        stories[each.id].lacking = context.lacks(each)
    return stories


def _story(context: ReadContext, commit: str, message: str) -> Story:
    told = told_of(context, commit)
    projects = [repo_of(commit), *((each.text.project or "").rpartition("/")[2] for each in told)]
    names = {each.lower() for each in projects if each}
    body = message.strip().partition("\n")[2]
    extracted = [_Extracted(commit, "fix", read_story(body, voice="fix", names=names))]
    extracted += [part for each in told if each.ref.quoted for part in _of_ticket(each, names)]
    quotes = dict(_clearest(extracted))
    gaps = [each for each in CORE_PARTS if each not in quotes]
    return Story.model_validate(quotes | {"gaps": gaps, "tickets": [each.ref for each in told]})


def _of_ticket(told: TicketText, names: Collection[str]) -> Iterator[_Extracted]:
    source, ticket = told.ref.id, told.text
    voice: Voice = "fix" if ticket.kind == "pull" else "report"
    fields: dict[Part, str | None] = {"version": ", ".join(ticket.versions or []), "environment": ticket.environment}
    yield _Extracted(
        source, voice, {part: labelled(text.strip()) for part, text in fields.items() if text and text.strip()}
    )
    yield _Extracted(source, voice, read_story(ticket.body or "", voice=voice, names=names))
    # The last word on a cause is more often right than the first.
    for comment in [each for each in reversed(ticket.comments) if not each.deleted][:_MOST_COMMENTS]:
        yield _Extracted(source, "comment", read_story(comment.text, voice="comment"))


def _clearest(extracted: Sequence[_Extracted]) -> Iterator[tuple[str, Quote]]:
    for part in {part for each in extracted for part in each.parts}:
        best = "report" if part in _REPORTER_PARTS else "fix"
        ranks = [
            (each.parts[part].strength, each.voice == best) if part in each.parts else (0, False) for each in extracted
        ]
        chosen = extracted[ranks.index(max(ranks))]
        yield part, Quote(text=chosen.parts[part].text, source=chosen.source, cut=chosen.parts[part].cut)

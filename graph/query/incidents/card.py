"""Incidents as answers show them: the card of one, and the fixes that explain why code is as it is."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import dropwhile

from graph.model.ids import commit_id, proposal_key, repo_of
from graph.model.incidents import CommitRef, IncidentCard, SourceText, Story
from graph.model.options import Depth
from graph.model.reads import IncidentHit, Line, Link, LinkGroup, Rationale
from graph.model.records import Proposal
from graph.query.context import ReadContext, day_of
from graph.query.excerpts import numbered
from graph.query.hops import hop
from graph.query.incidents.telling import TicketText, stories_of, told_of
from graph.query.knowledge import taught_key
from graph.snapshot.corpus import Corpus
from graph.snapshot.documents import Document
from graph.snapshot.history import History
from graph.store.blobs import Blob
from graph.text.fingerprints import code_of, fingerprint, squeezed

_DETAIL = ("environment", "check", "account")
_TEXT_CHARS = 4000
_NEVER_BLAMED = "only a commit whose own message says that it fixes a bug is blamed"
_NOT_TRACED = "no symbols are on record for its commit, so it may have one"
_NOT_BLAMED = {
    None: "this fix has not been blamed; see `lorebase index --blame N`",
    "partly": "the clone that was indexed lacked the history",
    "wholly": "blame found no earlier line, or its finding was retracted",
}

_MOST_COMMITS = 100
_LINES = {"summary": 3, "detail": 10, "evidence": 40}
# Lines as short as `else:` or `return None` come and go unseen, so they count only beside a longer one.
_TELLING_CHARS = 12

_MOST_SURFACED = 1000


def incident_card(context: ReadContext, incident: Document, links: Sequence[LinkGroup], depth: Depth) -> IncidentCard:
    story = stories_of(context, [incident])[incident.id]
    edges = {group.type: group.edges for group in links if group.direction == "out"}
    card = IncidentCard(**dict(_at_depth(story, depth)))
    card.introduced_by = list(_commits(context, edges.get("INTRODUCED_BY", [])))
    missing = _why_missing(incident, story, context.code(repo_of(incident.id)).history)
    card.edge_gaps = {kind: why for kind, why in missing.items() if kind not in edges}
    card.gone = sorted({link.target for each in edges.values() for link in each if not context.document(link.target)})
    proposals = context.knowledge.under(taught_key(incident.id), Proposal)
    card.proposed_lessons = [each.id.removeprefix(proposal_key("")) for each in proposals if each.is_live]
    if depth == "evidence":
        card.texts = [_text(each) for each in told_of(context, commit_id(repo_of(incident.id), incident.past.sha))]
    return card


def _at_depth(story: Story, depth: Depth) -> Story:
    """Drops details from a summary. If no cause was found, the author's account stays in its place."""
    deeper = [each for each in _DETAIL if each != "account" or story.cause]
    return story.model_copy(update=dict.fromkeys(deeper)) if depth == "summary" else story


def _text(told: TicketText) -> SourceText:
    whole = f"{told.ref.title}\n\n{told.text.body or ''}".strip()
    return SourceText(id=told.ref.id, text=whole[:_TEXT_CHARS], cut=len(whole) > _TEXT_CHARS)


def _commits(context: ReadContext, links: Sequence[Link]) -> Iterator[CommitRef]:
    for link in links:
        if commit := context.document(link.target):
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


def rationales(context: ReadContext, corpus: Corpus, symbol: Document, *, limit: int, depth: Depth) -> list[Rationale]:
    """The commits that wrote a symbol's lines, newest first.

    A line is credited only to the last commit known to have added or removed an equal line. A commit that
    wrote nothing but signatures is left out, since they do not explain what the code does.
    """
    places = {each.id: each for each in (symbol, *corpus.members(symbol))}
    commits = _changers(corpus, list(places))
    if not commits:
        return []
    if commits[_MOST_COMMITS:]:
        context.notes.append(f"lines were traced through the newest {_MOST_COMMITS} of {len(commits):,} changes")
    blob = context.blobs([symbol])[symbol.id]
    found = list(_credited(context, corpus, commits[:_MOST_COMMITS], places, blob))
    if found[limit:]:
        context.notes.append(f"{len(found) - limit:,} older commits also added lines that are here; raise --limit")
    stories = stories_of(context, [commit for commit, _ in found[:limit]])
    return [
        Rationale(
            id=corpus.history.incidents.get(commit.past.sha, commit).id,
            commit=commit.past.sha,
            date=day_of(commit.past.time),
            title=commit.name,
            lines=numbered(blob.lines, numbers[: _LINES[depth]]),
            line_count=len(numbers),
            story=_at_depth(stories[commit.id], depth),
        )
        for commit, numbers in found[:limit]
    ]


def _changers(corpus: Corpus, ids: Sequence[str]) -> list[Document]:
    history = corpus.history
    names = {*ids, *(former for each in ids for former in history.former_ids(each))}
    return [each for each in reversed(history.commits) if not names.isdisjoint(each.past.symbols)]


def _credited(
    context: ReadContext, corpus: Corpus, commits: Sequence[Document], places: dict[str, Document], blob: Blob
) -> Iterator[tuple[Document, list[int]]]:
    history, versions = corpus.history, context.versions(each.id for each in commits)
    code = code_of(blob.lines, next(iter(places.values())).path)
    present: dict[str, dict[str, list[int]]] = {}
    taken: set[int] = set()
    signatures = {number for each in places.values() for number in _signature_lines(code, blob, each)}
    for commit in commits:
        parts, numbers = versions[commit.id].get("lines", []), set()
        for then, added, removed in zip(parts[::3], parts[1::3], parts[2::3], strict=True):
            if place := places.get(history.follow(then, commit.past.sha)):
                if place.id not in present:
                    present[place.id] = _by_fingerprint(code, blob, place)
                lines, counts = present[place.id], Counter(added.split())
                # Of more such lines than it added, nobody can tell which were its own.
                numbers |= {
                    n for mark in counts if len(lines.get(mark, ())) <= counts[mark] for n in lines.get(mark, ())
                }
                for mark in (*counts, *removed.split()):
                    lines.pop(mark, None)
        numbers -= taken
        taken |= numbers
        is_telling = any(len(squeezed(code[each - 1])) >= _TELLING_CHARS for each in numbers - signatures)
        if is_telling and _stands(corpus, commit, places):
            yield commit, sorted(numbers)


def _signature_lines(code: Sequence[str], blob: Blob, symbol: Document) -> Iterator[int]:
    """From the line with its name to where the brackets close or the body opens. A one-liner is all body."""
    name = symbol.qualname.rpartition(".")[2]
    for first, last in blob.outline[symbol.qualname] if symbol.kind in ("function", "class", "test") else ():
        lines = ((number, line.strip()) for number, line in enumerate(code[first - 1 : last], first))
        depth = 0
        for number, line in dropwhile(lambda each: name not in each[1] or each[1].startswith("@"), lines):
            if number < last or line.endswith("..."):
                yield number
            depth += line.count("(") - line.count(")")
            if depth <= 0 or line.endswith((") {", "=> {")):
                break


def _stands(corpus: Corpus, commit: Document, places: dict[str, Document]) -> bool:
    """False if it was retracted that the commit fixed anything in these places."""
    incident = corpus.history.incidents.get(commit.past.sha)
    return incident is None or not places.keys().isdisjoint(corpus.history.touched(incident))


def _by_fingerprint(code: Sequence[str], blob: Blob, symbol: Document) -> dict[str, list[int]]:
    lines = defaultdict(list)
    for first, last in blob.outline[symbol.qualname]:
        for number, line in enumerate(code[first - 1 : last], first):
            if squeezed(line):
                lines[fingerprint(line)].append(number)
    return dict(lines)


def incident_hit(history: History, incident: Document, *, reason: str, excerpt: list[Line]) -> IncidentHit:
    return IncidentHit(
        id=incident.id,
        commit=incident.past.sha,
        date=day_of(incident.past.time),
        title=incident.name,
        reasons=[reason],
        fixed_at=history.present(history.touched(incident)),
        tests=history.present(history.tests_of(incident)),
        excerpt=excerpt,
    )


def with_stories(context: ReadContext, hits: Sequence[IncidentHit], depth: Depth = "summary") -> list[IncidentHit]:
    stories = stories_of(context, [incident for each in hits if (incident := context.document(each.id))])
    return [each.model_copy(update={"story": _at_depth(stories[each.id], depth)}) for each in hits]


def incidents_at(context: ReadContext, corpus: Corpus, place: Document) -> list[tuple[Document, list[str]]]:
    """The incidents of a file or symbol and its members, newest first, each with whether it was fixed, caused or seen
    there.
    """
    history = corpus.history
    ids = [place.id, *(each.id for each in corpus.members(place))]
    parts: defaultdict[str, list[str]] = defaultdict(list)
    for incident_id in {fix.id for each in ids for fix in history.fixes.get(each, [])}:
        parts[incident_id].append("fixed here")
    caused = [(fix.id, origin.confidence) for each in ids for fix, origin in history.caused.get(each, [])]
    for incident_id, confidence in dict(sorted(caused, reverse=True)).items():
        parts[incident_id].append("caused here" if confidence == "certain" else "possibly caused here")
    # Only knowledge tells where a bug surfaced.
    known = [each for each in ids if context.knowledge.ids_under(each)]
    surfaced = hop(context, known, types=["SURFACED_AT"], direction="in", fan_out=_MOST_SURFACED)
    for incident_id in {link.source for groups in surfaced.values() for group in groups for link in group.edges}:
        parts[incident_id].append("surfaced here")
    incidents = (corpus.documents[each] for each in parts if each in corpus.documents)
    return [(each, parts[each.id]) for each in sorted(incidents, key=lambda each: -history.order[each.past.sha])]

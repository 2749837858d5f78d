"""The ticket that a run is about, or that the text of a `locate` plainly is. Resemblance never counts."""

import re
from collections import defaultdict
from contextlib import suppress

from graph.errors import BadInput, NotFound
from graph.retrieve.corpus import Corpus
from graph.retrieve.lookup import look_up
from graph.retrieve.reading import Reading
from graph.retrieve.shelves import Shelf
from graph.retrieve.tickets import fixes_of
from graph.tickets.references import sole_reference
from graph.wire.reads import LocateRequest
from graph.wire.records import Ticket, Tracked

# A bare `#1` also begins a frame of a stack trace, so a label needs a colon, brackets or a line of its own.
_LABEL = re.compile(r"\[(\S{2,300})\]|(\S{2,300}?)(?::\s|：|:?[ \t]*(?:\r?\n|$))")
_TITLE_KEY_CHARS = 60


def tracked_named(reading: Reading, name: str) -> Tracked | None:
    with suppress(BadInput):
        record = reading.knowledge.get(look_up(reading, name)[0].id)
        return record if isinstance(record, Tracked) else None
    return None


def ticket_name(reading: Reading, repo: str, asked: str) -> str:
    """Its id. One that is not ingested yet keeps a name by which it will be found."""
    if isinstance(found := tracked_named(reading, asked), Ticket):
        return found.id
    if found:
        raise BadInput(f"{found.id} is a pull request; give it as the fix when you close the run")
    if (reference := sole_reference(asked.removeprefix(repo) if asked.startswith(f"{repo}#") else asked)) is None:
        raise NotFound(f"{asked} names no ticket; write it as #12, SHOP-12, owner/name#12 or its address")
    return asked if reference.project or reference.is_keyed else repo + reference.name


def ticket_asked(reading: Reading, request: LocateRequest) -> str | None:
    """The unfixed ticket that a report begins by naming, or whose own text it is."""
    if request.at is not None or request.known_at is not None or len(reading.view.focused_steps) != 1:
        return None
    if request.checkout and reading.view.focus is None:
        return None
    (repo,) = reading.view.focused_steps
    text = request.text.strip()
    found = _labelled(reading, repo, text) or _pasted(reading, text)
    return None if found is None or fixes_of(reading, found) else found


def _labelled(reading: Reading, repo: str, text: str) -> str | None:
    label = _LABEL.match(text)
    if not label or not (reference := sole_reference(name := label[1] or label[2])):
        return None
    if found := tracked_named(reading, name):
        return found.id if isinstance(found, Ticket) else None
    # UTF-8 and SHA-256 look like the keys of tickets.
    return None if reference.is_keyed else name if reference.project else repo + reference.name


def _pasted(reading: Reading, text: str) -> str | None:
    key = _title_key(text.partition("\n")[0])
    ids = [each for corpus in reading.knowledge.corpora.values() for each in _by_title(corpus).get(key, ())]
    tickets = [each for each in map(reading.knowledge.get, ids) if isinstance(each, Ticket) and each.is_live]
    said = _plain(text) if tickets else ""
    same = [
        each.id
        for each in tickets
        if reading.view.is_in_focus(each.scopes)
        and said in (_plain(each.title), _plain(f"{each.title} {each.delivery.body or ''}"))
    ]
    return same[0] if len(same) == 1 else None


def _by_title(corpus: Corpus) -> dict[str, list[str]]:
    def make() -> dict[str, list[str]]:
        found = defaultdict(list)
        for document in corpus.postings(Shelf.TICKET).documents:
            if document.kind == "ticket":
                found[_title_key(document.name)].append(document.id)
        return found

    return corpus.derived("tickets by title", make)


def _title_key(title: str) -> str:
    """A document's name is only the start of a long title."""
    return _plain(title[:1000])[:_TITLE_KEY_CHARS]


def _plain(text: str) -> str:
    return " ".join(re.findall(r"\w+", text.casefold()))

"""Rewrites stored text: for `erase`, for stricter redaction rules, or for a ticket that became confidential."""

import json
import zlib
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import cached_property, partial
from typing import Any, NamedTuple, Protocol

from neo4j import Record
from pydantic import ValidationError

from graph.errors import BadInput
from graph.govern.record_facts import all_refs, content_of, lookup_keys
from graph.model.access import EVERYTHING, Caller
from graph.model.govern import Erased, EraseRequest
from graph.model.ids import incident_id, repo_of
from graph.model.ontology import CODE_KINDS
from graph.model.records import Record as StoredRecord
from graph.model.sources import MAX_AUTHOR_CHARS, MAX_MESSAGE_CHARS, Pack
from graph.model.stored import RECORDS
from graph.query.context import Sources
from graph.store.blobs import blob_language, pack, unpack
from graph.store.erasures import (
    MARK,
    Erasure,
    changed_json,
    holds,
    known_erasures,
    plain,
    scrubbed,
    secrets_in,
    strings_in,
)
from graph.store.fact_packs import links_in, packed, versions_in
from graph.store.facts import embedded_texts, version_prefix
from graph.store.leases import Lease
from graph.store.ledger import Cause, lock
from graph.store.nodes import version_row
from graph.store.progress import documents_lease
from graph.store.seals import add_records, resealed
from graph.store.store import Store
from graph.store.task_runs import LogEntry, StoredRun
from graph.store.timelines import record_of
from graph.text.hashing import digest
from graph.text.redaction import REDACTED, RULES_VERSION, Span, copies_of, redact, redacted, replaced, secret_spans
from graph.text.terms import count_terms, plain_words

FileSecrets = Callable[[str, str | None], list[Span]]  # from a file's text and its language

_PAGE = 500
_WAIT_SECONDS = 3600
_FEWEST_CHARS = 6
# What cannot be read is not served either. `verify` reports it, so it must not keep the service from starting.
_DAMAGED = (zlib.error, json.JSONDecodeError)
_TEXT_PROPERTIES = ("name", "signature", "doc", "author")


def erase(sources: Sources, caller: Caller, request: EraseRequest) -> Erased:
    """Removes a text from the whole store. If it is interrupted, running it again completes it."""
    caller.require("admin", [EVERYTHING])
    store, spellings = sources.store, sorted({request.text.strip(), plain(request.text)}, key=len, reverse=True)
    if len(spellings[-1]) < _FEWEST_CHARS:
        raise BadInput("that text is too short without its white space and comment leaders")
    if any(each in (MARK, *CODE_KINDS) for each in spellings):
        raise BadInput("that text is part of the store's own format")
    for each in spellings:
        if found := store.database.read("erasure.in_ids", text=each):
            raise BadInput(f"the text is part of the id {found[0]['id']}, and ids cannot be erased")
    store.ledger.revision()
    cleaner = _Erasing(lambda text: spellings if holds(text, spellings[-1]) or spellings[0] in text else [])
    rewrite = _Rewrite(store, cleaner)
    rewrite.check()
    cause = Cause(caller.actor, f"erase: {redact(cleaner.value(request.reason))}", "erase", (EVERYTHING,))
    audit = Erasure.of(request.text)._asdict()
    revision = store.ledger.publish(
        cause, lambda tx, number: add_records(tx, number, "Erasure", [audit | {"revision": number}])
    )
    _erase_everywhere(sources, rewrite)
    return Erased(revision=revision, erased=dict(rewrite.counts))


@contextmanager
def catching_up_with_erasures(sources: Sources) -> Iterator[None]:
    """Wraps an upload, and afterwards repeats any `erase` that ran meanwhile and may have missed the new text."""
    before = known_erasures(sources.store.database)
    try:
        yield
    finally:
        if new := known_erasures(sources.store.database)[len(before) :]:
            _erase_everywhere(sources, _Rewrite(sources.store, _Erasing(partial(secrets_in, erasures=new))))


def redact_stored(store: Store, file_secrets: FileSecrets) -> None:
    """Applies the current redaction rules to all stored text. If it is interrupted, the next request restarts it."""
    with Lease(store.database, "the redaction of stored text").held(wait=_WAIT_SECONDS):
        if store.database.latest("ledger.state")[0]["redaction"] >= RULES_VERSION:
            return
        _Rewrite(store, _Redacting(file_secrets)).run()
        if erasures := known_erasures(store.database):
            # Earlier releases missed copies that were wrapped or escaped.
            _Rewrite(store, _Erasing(partial(secrets_in, erasures=erasures))).run()
        store.database.write("erasure.record_rules", version=RULES_VERSION)


def rewrite_record(sources: Sources, record_id: str, change: Callable[[StoredRecord], StoredRecord]) -> None:
    """Changes every version of one record."""
    if _Rewrite(sources.store, _Changing(change)).record(record_id):
        sources.store.database.write("erasure.drop_caches")
        sources.store.ledger.revision()


def _erase_everywhere(sources: Sources, rewrite: "_Rewrite") -> None:
    database, ledger = sources.store.database, sources.store.ledger
    with ExitStack() as leases:
        # Wait for a running index or document extraction, which may already have read the text.
        for (repo,) in database.read("erasure.repos"):
            leases.enter_context(documents_lease(database, repo).held(wait=_WAIT_SECONDS))
            leases.enter_context(Lease(database, f"repo {repo}").held(wait=_WAIT_SECONDS))
        try:
            rewrite.run()
            # Also wait for a running knowledge write, which may quote the old file, and then clean the records again.
            database.writing(lock)
            rewrite.records()
        finally:
            database.write("erasure.drop_caches")
            ledger.revision()
            sources.worker.wake()


class _Cleaner(Protocol):
    mark: str

    def source(self, text: str, language: str | None) -> tuple[str, set[str]]:
        """Returns a file or commit message without its secrets, and the secrets to remove from derived data."""

    def value(self, value: Any) -> Any:
        """Cleans a string or any JSON value. It is called only after `source` has seen every source."""


class _Erasing:
    mark = MARK

    def __init__(self, find: Callable[[str], Sequence[str]]) -> None:
        self._find = find

    def source(self, text: str, language: str | None) -> tuple[str, set[str]]:
        found = set(self._find(text))
        return _without(text, found, MARK), found

    def value(self, value: Any) -> Any:
        return _without(value, {each for text in strings_in(value) for each in self._find(text)}, MARK)


class _Redacting:
    mark = REDACTED

    def __init__(self, file_secrets: FileSecrets) -> None:
        self._file_secrets = file_secrets
        self._seen: set[str] = set()

    def source(self, text: str, language: str | None) -> tuple[str, set[str]]:
        spans = self._file_secrets(text, language) if language else secret_spans(text)
        cleaned = replaced(text, spans)
        # A secret that also occurs in the file as an ordinary word or name is not removed from derived data.
        gone = {secret for secret in {text[start:end] for start, end in spans} if secret not in cleaned}
        self._seen |= gone
        return cleaned, gone

    def value(self, value: Any) -> Any:
        # A quote may contain a secret without the variable name that identified it in its file.
        return redacted(value, lambda text: redact(replaced(text, self._copies(text))))

    @cached_property
    def _copies(self) -> Callable[[str], Iterable[Span]]:
        return copies_of(self._seen)


class _Changing:
    mark = MARK

    def __init__(self, change: Callable[[StoredRecord], StoredRecord]) -> None:
        self._change = change
        self._title = ""

    def source(self, text: str, language: str | None) -> tuple[str, set[str]]:
        return text, set()

    def value(self, value: Any) -> Any:
        """Called with a record's body, and then with its node's name."""
        if isinstance(value, str):
            return self._title
        record = self._change(old := RECORDS.validate_python(value))
        self._title = record.title[:120]
        return value if record.model_dump() == old.model_dump() else record.model_dump(mode="json", exclude_unset=True)


def _without(value: Any, secrets: Iterable[str], mark: str) -> Any:
    for secret in sorted(secrets, key=lambda each: (-len(each), each)):
        value = scrubbed(value, secret, mark)
    return value


class _Loss(NamedTuple):
    """The secrets and search terms to remove from the versions of one file or commit."""

    secrets: set[str]
    terms: set[str]


class _Rewrite:
    """Applies a cleaner to every place where the store keeps text.

    Derived data is cleaned before its source, so an interrupted run finds the source again and can resume.
    """

    def __init__(self, store: Store, cleaner: _Cleaner) -> None:
        self._database = store.database
        self._cleaner = cleaner
        self._has_written = False
        self.counts: Counter[str] = Counter()

    def check(self) -> None:
        """Raises BadInput if a record or a run could no longer be read."""
        for _, owner, body in self._pages("bodies"):
            self._cleaned(owner, body, record_of)
        list(self._dirty_runs())

    def run(self) -> None:
        blobs, commits = self._dirty_blobs(), self._dirty_commits()
        self.records()
        self._runs()
        self._reasons()
        for _, owner, ports in self._pages("ports"):
            if changed_json(ports, self._cleaner.value) != ports:
                self._versions(owner, self._cleaner.value, set())
        losses: defaultdict[str, _Loss] = defaultdict(lambda: _Loss(set(), set()))
        files = self._database.read("erasure.files_of_blobs", keys=list(blobs)) if blobs else []
        for owner, (_, loss) in [*((file, blobs[key]) for file, key in files), *commits.items()]:
            losses[owner].secrets.update(loss.secrets)
            losses[owner].terms.update(loss.terms)
        for owner, loss in losses.items():
            self._versions(owner, partial(_without, secrets=loss.secrets, mark=self._cleaner.mark), loss.terms)
        for name, query, dirty in (("commits", "set_commit", commits), ("files", "set_blob", blobs)):
            for key, (properties, _) in dirty.items():
                self._write(query, key=key, **properties)
                self.counts[name] += 1
        if self._has_written:
            self._database.write("erasure.drop_caches")

    def record(self, record_id: str) -> bool:
        """Returns whether a version of it was changed."""
        self._versions(record_id, self._cleaner.value, set())
        return self._has_written

    def records(self) -> None:
        dirty = {owner for _, owner, body in self._pages("bodies") if self._cleaned(owner, body, record_of) != body}
        for owner in sorted(dirty):
            self._versions(owner, self._cleaner.value, set())
            self.counts["statements"] += 1

    def _dirty_blobs(self) -> dict[str, tuple[dict[str, Any], _Loss]]:
        dirty = {}
        for key, data in self._pages("blobs"):
            try:
                file = Pack.decode(data)
            except (TypeError, ValueError):
                continue
            cleaned, secrets = self._cleaner.source(file.text, blob_language(key))
            if cleaned != file.text:
                clean = partial(_without, secrets=secrets, mark=self._cleaner.mark)
                properties = {"pack": file.cleaned(cleaned, clean).encode()}
                dirty[key] = properties, _Loss(secrets, _lost_terms(file.text, cleaned))
        return dirty

    def _dirty_commits(self) -> dict[str, tuple[dict[str, Any], _Loss]]:
        dirty = {}
        for key, data in self._pages("commits"):
            try:
                record = json.loads(unpack(data))
            except _DAMAGED:
                continue
            changes, loss = {}, _Loss(set(), set())
            for name, most in (("message", MAX_MESSAGE_CHARS), ("author", MAX_AUTHOR_CHARS)):
                cleaned, secrets = self._cleaner.source(record[name], None)
                if cleaned != record[name]:
                    changes[name] = cleaned[:most]
                    loss.secrets.update(secrets)
                    loss.terms.update(_lost_terms(record[name], cleaned))
            if changes:
                dirty[key] = {"record": pack(json.dumps(record | changes, ensure_ascii=False))}, loss
        return dirty

    def _dirty_runs(self) -> Iterator[tuple[str, str, str, str]]:
        for page, query, model in (("runs", "set_run", StoredRun), ("run_entries", "set_run_entry", LogEntry)):
            for key, old in self._pages(page):
                if (body := self._cleaned(key, old, model.model_validate_json)) != old:
                    yield query, key, old, body

    def _runs(self) -> None:
        held, dirty = set(), list(self._dirty_runs())
        while dirty:
            held |= {key.partition("/")[0] for _, key, _, _ in dirty}
            written = [self._write(query, key=key, old=old, body=body) for query, key, old, body in dirty]
            dirty = [] if all(written) else list(self._dirty_runs())
        self.counts += Counter(runs=len(held))

    def _reasons(self) -> None:
        self.counts["reasons"] += 0
        for _, revision in self._pages("reasons", after=0):
            if (reason := self._cleaner.value(revision["reason"])) != revision["reason"]:
                changes = resealed(["Revision"], revision, {"reason": reason})
                self._database.write("seals.revision", number=revision["number"], changes=changes)
                self.counts["reasons"] += 1

    def _versions(self, owner: str, clean: Callable[[Any], Any], lost_terms: set[str]) -> None:
        for labels, node in self._database.read("erasure.versions", prefix=version_prefix(owner)):
            place = {name: node[name] for name in ("timeline", "frm", "to")}
            old: Sequence[Any]
            new: Sequence[Any]
            if "body" in node:
                if (body := self._cleaned(owner, node["body"], record_of)) == node["body"]:
                    continue
                record = record_of(body)
                old, new = [node], [content_of(record, lookup_keys(record, all_refs(record))) | {"id": owner}]
                row = version_row(record, new[0], **place)
            else:
                old = versions_in(node)
                if (new := [each | _of_code(each, clean, lost_terms) for each in old]) == old:
                    continue
                row = packed(owner, new, links_in(node), **place)
            changed = [(was, now) for was, now in zip(old, new, strict=True) if was != now]
            self._drop_vectors(node["timeline"], changed)
            # An incident that is known only from a ticket takes its title from the commit.
            ids = [was["id"] for was, _ in changed]
            ids += [incident_id(repo_of(owner), was["sha"]) for was, _ in changed if "sha" in was]
            # A concurrent write may end the version.
            changes = {name: row.get(name) for name in {*node, *row} - {"seal", "to"}}
            self._write("set_version", key=node["key"], ids=ids, properties=resealed(labels, node, changes))

    def _drop_vectors(self, timeline: str, changed: Iterable[tuple[Any, Any]]) -> None:
        summaries = [text for was, now in changed for text in embedded_texts(was) if text not in embedded_texts(now)]
        if summaries:
            self._write("drop_vectors", keys=list(map(digest, summaries)))
            self._write("embed_again", timelines=[timeline])

    def _cleaned(self, owner: str, body: str, read: Callable[[str], object]) -> str:
        """`read` validates a body. A mark can make a text longer than its field allows, and then it is cut."""
        try:
            if (cleaned := changed_json(body, self._cleaner.value)) == body:
                return body
            read(body)
        except (*_DAMAGED, ValidationError):
            return body
        for attempt in (
            cleaned,
            json.dumps(_cut_to_old_length(json.loads(cleaned), json.loads(body)), ensure_ascii=False),
        ):
            try:
                read(attempt)
            except ValidationError:
                continue
            return attempt
        raise BadInput(f"that text is part of the structure of {owner}, not of what it says")

    def _pages(self, what: str, after: str | int = "") -> Iterator[Record]:
        while page := self._database.read(f"erasure.{what}", after=after, limit=_PAGE):
            yield from page
            after = page[-1]["key"]

    def _write(self, query: str, **parameters: Any) -> list[Record]:
        if not self._has_written:
            # Also before the first write, in case this run is interrupted and the next finds nothing to clean.
            self._database.write("erasure.drop_caches")
            self._has_written = True
        return self._database.write(f"erasure.{query}", **parameters)


def _of_code(version: Any, clean: Callable[[Any], Any], lost_terms: set[str]) -> dict[str, Any]:
    # A name that is part of an id holds no secret.
    names = [key for key in _TEXT_PROPERTIES if version.get(key) and version[key] not in version["id"]]
    cleaned = {key: clean(version[key]) for key in names}
    if version["kind"] == "contract":
        lost_terms = _lost_terms(version["name"], cleaned.get("name", version["name"]))
    cleaned |= {key: changed_json(version[key], clean) for key in ("ports", "surface") if version.get(key)}
    if version.get("summary") and any(value != version[key] for key, value in cleaned.items()):
        # A summary holds the text in lower case and in pieces, so it is made anew from the name alone.
        cleaned["summary"] = plain_words(version.get("qualname") or cleaned.get("name", version["name"]))
    return cleaned | {"terms": {term: count for term, count in version["terms"].items() if term not in lost_terms}}


def _lost_terms(text: str, cleaned: str) -> set[str]:
    return count_terms(text).keys() - count_terms(cleaned).keys()


def _cut_to_old_length(new: Any, old: Any) -> Any:
    """`new`, with each string cut to the length that it has in `old`."""
    if isinstance(new, list):
        return list(map(_cut_to_old_length, new, old))
    if isinstance(new, dict):
        return {key: _cut_to_old_length(each, old.get(key, each)) for key, each in new.items()}
    return new[: len(old)] if isinstance(new, str) else new

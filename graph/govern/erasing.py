"""The audited removal of leaked text from every version, stored source, index and vector."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any

from neo4j import Record
from pydantic import ValidationError

from graph.access import EVERYTHING, Caller
from graph.errors import BadInput
from graph.govern.record_facts import all_refs, content_of, lookup_keys
from graph.ids import digest
from graph.ontology.ontology import CODE_KINDS
from graph.retrieve.reading import Sources
from graph.retrieve.terms import count_terms, plain_words
from graph.store.blobs import pack, unpack
from graph.store.erasures import MARK, Erasure, scrubbed, scrubbed_json, strings_in
from graph.store.ledger import Cause
from graph.store.seals import add_records, resealed
from graph.store.timelines import record_of
from graph.store.writes import version_row
from graph.wire.govern import Erased, EraseRequest

_PAGE = 500
_TEXT_PROPERTIES = ("name", "signature", "doc", "author")


def erase(sources: Sources, caller: Caller, request: EraseRequest) -> Erased:
    """If it is cut off, running it again completes it: each source is cleaned only after the versions made from it."""
    caller.require("admin", [EVERYTHING])
    eraser = _Eraser(sources, request.text)
    eraser.check()
    cause = Cause(caller.actor, f"erase: {scrubbed(request.reason, request.text)}", "erase", (EVERYTHING,))
    audit = Erasure.of(request.text)._asdict()
    revision = sources.store.ledger.publish(
        cause, lambda tx, number: add_records(tx, number, "Erasure", [audit | {"revision": number}])
    )
    try:
        eraser.run()
    finally:
        sources.store.database.write("erasure.drop_caches")
        sources.store.ledger.revision()
        sources.worker.wake()
    return Erased(revision=revision, erased=dict(eraser.counts))


class _Eraser:
    def __init__(self, sources: Sources, secret: str) -> None:
        self._database = sources.store.database
        self._runs = sources.store.task_runs
        self._secret = secret
        self._encoded = json.dumps(secret, ensure_ascii=False)[1:-1]
        self.counts: Counter[str] = Counter()

    def check(self) -> None:
        if found := self._database.read("erasure.in_ids", text=self._secret):
            raise BadInput(f"the text is part of the id {found[0]['id']}, and ids cannot be erased")
        if self._secret in (MARK, *CODE_KINDS) or not self._secret.strip():
            raise BadInput("that text is part of the store's own format")
        for owner in self._records():
            for _, version in self._database.read("erasure.versions", owner=owner):
                try:
                    record_of(scrubbed_json(version["body"], self._secret))
                except ValidationError:
                    raise BadInput(f"that text is part of the structure of {owner}, not of what it says") from None
        self._runs.without(self._secret, self._encoded)

    def run(self) -> None:
        for (file,) in self._database.read("erasure.ports", encoded=self._encoded):
            self._erase_versions(file, set())
        self._erase_blobs()
        self._erase_commits()
        for owner in self._records():
            self._erase_versions(owner, set())
            self.counts["statements"] += 1
        self.counts += Counter(runs=self._runs.erase(self._secret, self._encoded))
        revisions = self._database.read("erasure.reasons", text=self._secret)
        for (revision,) in revisions:
            changes = resealed(["Revision"], revision, {"reason": revision["reason"].replace(self._secret, MARK)})
            self._database.write("seals.revision", number=revision["number"], changes=changes)
        self.counts["reasons"] += len(revisions)

    def _records(self) -> list[str]:
        return [each["id"] for each in self._database.read("erasure.bodies", encoded=self._encoded)]

    def _erase_blobs(self) -> None:
        dirty = {
            key: (text, parse)
            for key, packed, parse in self._pages("blobs")
            if self._secret in (text := unpack(packed))
        }
        lost: defaultdict[str, set[str]] = defaultdict(set)
        for file, key in self._database.read("erasure.files_of_blobs", keys=list(dirty)):
            lost[file] |= self._lost_terms(dirty[key][0])
        for file, terms in lost.items():
            self._erase_versions(file, terms)
        for key, (text, parse) in dirty.items():
            cleaned = pack(scrubbed_json(unpack(parse), self._secret)) if parse else None
            self._database.write("erasure.set_blob", key=key, text=pack(scrubbed(text, self._secret)), parse=cleaned)
            self.counts["files"] += 1

    def _erase_commits(self) -> None:
        for key, packed in self._pages("commits"):
            record = unpack(packed)
            if (cleaned := scrubbed_json(record, self._secret)) != record:
                self._erase_versions(key, self._lost_terms("\n".join(strings_in(json.loads(record)))))
                self._database.write("erasure.set_commit", key=key, record=pack(cleaned))
                self.counts["commits"] += 1

    def _erase_versions(self, owner: str, lost_terms: set[str]) -> None:
        for entity, version in self._database.read("erasure.versions", owner=owner):
            cleaned = self._of_record(version["body"]) if version["body"] else self._of_code(version, lost_terms)
            properties = {key: value for key, value in cleaned.items() if value != version[key]}
            if summary := properties.get("summary"):
                properties["summary_key"] = digest(summary)
                self._database.write("erasure.drop_vectors", keys=[version["summary_key"]])
                self._database.write("erasure.embed_again", timelines=[version["timeline"]])
            if properties:
                place = {key: version[key] for key in ("id", "timeline", "frm")}
                self._database.write(
                    "erasure.set_version",
                    **place,
                    properties=resealed(version.labels, version, properties),
                    of_entity=resealed(entity.labels, entity, {"name": scrubbed(entity["name"], self._secret)}),
                )

    def _of_record(self, body: str) -> dict[str, Any]:
        record = record_of(scrubbed_json(body, self._secret))
        return version_row(record.id, content_of(record, lookup_keys(record, all_refs(record))))

    def _of_code(self, version: Any, lost_terms: set[str]) -> dict[str, Any]:
        cleaned = {key: scrubbed(version[key], self._secret) for key in _TEXT_PROPERTIES if version[key]}
        if version["kind"] == "contract":
            lost_terms = self._lost_terms(version["name"])
        cleaned |= {key: scrubbed_json(version[key], self._secret) for key in ("ports", "surface") if version[key]}
        if version["summary"] and any(value != version[key] for key, value in cleaned.items()):
            # A summary holds the text in lower case and in pieces, so it is made anew from the name alone.
            cleaned["summary"] = plain_words(version["qualname"] or cleaned["name"])
        return cleaned | {
            "terms": " ".join(each for each in (version["terms"] or "").split() if each not in lost_terms)
        }

    def _lost_terms(self, text: str) -> set[str]:
        return count_terms(text).keys() - count_terms(scrubbed(text, self._secret)).keys()

    def _pages(self, what: str) -> Iterator[Record]:
        after = ""
        while page := self._database.read(f"erasure.{what}", after=after, limit=_PAGE):
            yield from page
            after = page[-1]["key"]

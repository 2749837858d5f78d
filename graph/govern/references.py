"""Finds what a new proposal's loose references and quotes mean, before it is planned.

A proposer writes `PR #12`, a folder, `orders.py:40` or a comment without its markers. What is stored are ids, and the
source's own words. Whatever cannot be placed is left as it is, so that planning refuses it.
"""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any, TypeVar

from graph.errors import BadInput, NotFound
from graph.govern.quotes import as_written, texts_of
from graph.model import operations as ops
from graph.model.ids import commit_id, file_id, repo_of, symbol_id
from graph.model.parts import ClaimBody, ConceptBody, Condition, Evidence, Stated
from graph.model.slips import LESSON_KINDS
from graph.query.context import ReadContext
from graph.query.lookup import look_up, named_exactly
from graph.query.tickets import fixes_of
from graph.snapshot.corpus import Corpus
from graph.snapshot.documents import Document
from graph.snapshot.history import Lineage
from graph.text.fingerprints import fingerprint, squeezed
from graph.text.path_patterns import matches_any

S = TypeVar("S", bound=Stated)

_COMMIT = re.compile(r"(?i)(?:commit[ :]+|git:|https?://\S+/commits?/)([0-9a-f]{7,64})")
_TICKET = re.compile(
    r"(?i)(?:(?:pr|mr|pull request|pull|issue|ticket|gh)[ :/#!-]*|#|https?://\S+/(?:pull|issues|merge_requests)/)(\d+)/?"
)
_IN_FILE = re.compile(r"(?P<path>.+?)(?:(?::|#L)(?P<line>\d+)(?:[-:]L?\d+)?|(?:::|[:#])(?P<name>[\w.$]+))?")
_ELLIPSIS = re.compile(r"\s*(?:\[\.\.\.\]|(?<!\S)\.\.\.(?!\S)|\.\.\.$|…)\s*")
# Used only where the team's ontology has no kind of that name.
_KINDS = {
    **dict.fromkeys(("rule", "invariant", "convention", "requirement", "policy", "guideline"), "constraint"),
    **dict.fromkeys(LESSON_KINDS, "lesson"),
    **dict.fromkeys(("fact", "behavior", "behaviour"), "definition"),
    **dict.fromkeys(("design", "architecture", "rationale"), "decision"),
    **dict.fromkeys(("howto", "procedure"), "skill"),
    **dict.fromkeys(("entity", "state", "enum"), "object"),
}
_MOST_FILES_SEARCHED = 30


class References:
    def __init__(self, context: ReadContext, notes: list[str]) -> None:
        self._context = context
        self._notes = notes

    def completed(self, operations: Sequence[ops.Operation]) -> list[ops.Operation]:
        return [each for operation in operations for each in self._operation(operation)]

    def find(self, written: str) -> Document | None:
        """The one thing that a reference means."""
        plain = written.strip().strip("`").removesuffix("()")
        spellings = [written, plain, *(found[1] for found in [_COMMIT.fullmatch(plain)] if found)]
        ticket = _TICKET.fullmatch(plain)
        for each in dict.fromkeys([*spellings, *([f"#{ticket[1]}"] if ticket and "://" not in plain else [])]):
            with suppress(BadInput, NotFound):
                return look_up(self._context, each)[0]
        corpora = self._context.corpora.values()
        found = [
            each for corpus in corpora for each in (_merged(corpus, ticket[1]) if ticket else self._code(corpus, plain))
        ]
        return found[0] if len(found) == 1 else None

    def quoted(self, evidence: Evidence, sources: Sequence[str], *, alone: bool = False) -> list[Evidence]:
        """The quote in the words of the first source that has it or, unless `alone`, of something that belongs to one.

        A quote with an ellipsis gives one piece of evidence for each part. Empty if any part is nowhere.
        """
        belonging = [] if alone else [each for one in sources for each in self._belonging(one)]
        candidates = list(dict.fromkeys([*sources, *belonging]))

        def placed(quote: str) -> Evidence | None:
            for source in candidates:
                if words := as_written(quote, texts_of(self._context, source)):
                    return evidence.model_copy(update={"source": source, "quote": words, "commit": None})
            return None

        if whole := placed(evidence.quote or ""):
            return [whole]
        parts = [placed(each) for each in _ELLIPSIS.split(evidence.quote or "") if each]
        return list(filter(None, parts)) if all(parts) else []

    def _operation(self, operation: ops.Operation) -> Iterator[ops.Operation]:
        if isinstance(operation, ops.Supersede):
            yield operation.model_copy(update={"by": self._statement(operation.by)})
        elif isinstance(operation, ops.AddClaim):
            yield from self.by_folder(self._statement(operation))
        elif isinstance(operation, ops.AddConcept | ops.Link):
            yield self._statement(operation)
        else:
            yield operation

    def _statement(self, body: S) -> S:
        new: dict[str, Any] = {}
        evidence, subjects = list(body.evidence), []
        if isinstance(body, ClaimBody):
            subjects = new["about"] = [self.subject(each, near=evidence) for each in body.about]
            taught = {each: self._incidents(each) for each in body.learned_from}
            new["learned_from"] = list(dict.fromkeys(each for found in taught.values() for each in found))
            # A commit that is not known as a fix still shows where the lesson came from.
            evidence += [Evidence(source=each) for each, found in taught.items() if not found]
        elif isinstance(body, ConceptBody):
            subjects = [self.subject(each.target, near=evidence) for each in body.mappings]
            pairs = zip(body.mappings, subjects, strict=True)
            new["mappings"] = [each.model_copy(update={"target": target}) for each, target in pairs]
        if isinstance(body, ClaimBody | ConceptBody):
            kinds = self._context.knowledge.ontology().groups()["claim" if isinstance(body, ClaimBody) else "concept"]
            spellings = (body.kind, body.kind.lower(), _KINDS.get(body.kind.lower()))
            new["kind"] = next((each for each in spellings if each in kinds), body.kind)
        sources = [*subjects, *new.get("learned_from", [])]
        new["evidence"] = [each for one in evidence for each in self._evidence(one, sources)]
        return body.model_copy(update={name: each for name, each in new.items() if each != getattr(body, name)})

    def by_folder(self, claim: ops.AddClaim) -> Iterator[ops.AddClaim]:
        """A folder becomes a condition. All conditions of a statement hold at once, so each folder gets its own."""
        folders = {each: found for each in claim.about if (found := self._folder(each))}
        others = [each for each in claim.about if each not in folders]
        copies = []
        for repo, folder in dict.fromkeys(folders.values()):
            inside = [each for each in others if each.startswith(file_id(repo, folder))]
            others = [each for each in others if each not in inside]
            limits = [*claim.conditions, *([Condition(path=folder)] if folder else [])]
            copies.append({"about": inside, "conditions": limits, "scope": claim.scope or repo})
        copies += [{"about": others}] if others and copies else []
        if copies[1:]:
            self._notes.append(f"it is about {len(copies)} separate places, so each has a statement of its own")
        yield from (claim.model_copy(update=each) for each in copies or [{}])

    def _folder(self, written: str) -> tuple[str, str] | None:
        """The repo, and the folder or glob as a condition's path. The root is the empty path."""
        if self._context.document(written):
            return None
        found = []
        for repo in self._context.view.focused_steps:
            path = written.strip("`").removeprefix(f"{repo}:").removeprefix("./")
            path = "" if path in (".", "/") else path if "*" in path else path.rstrip("/") + "/"
            if len(path) <= 200 and (not path or matches_any(path, self._context.code(repo).files)):
                found.append((repo, path))
        return found[0] if len(found) == 1 else None

    def subject(self, written: str, *, near: Sequence[Evidence] = ()) -> str:
        """A name that several symbols have means the one in a file that the evidence names."""
        if written.startswith("$") or ("/" in written and self._folder(written)):
            return written
        files = (self.find(each.source) for each in near if each.source)
        there = (
            self.find(f"{file_id(repo_of(each.id), each.path)}::{written}") for each in files if each and each.path
        )
        found = self.find(written) or next(filter(None, there), None)
        return found.id if found else written

    def _code(self, corpus: Corpus, written: str) -> list[Document]:
        """By the end of a path or an absolute one, with a line or a name after it, or as `module.function`."""
        repo = repo_of(next(iter(corpus.files.values())).id) if corpus.files else ""
        parts = _IN_FILE.fullmatch(written.removeprefix(f"{repo}:").removeprefix("./"))
        if parts is None:
            return []
        path, namesakes = parts["path"], corpus.files_by_name.get(parts["path"].rpartition("/")[2], [])
        files = [each for each in namesakes if each.path == path]
        files = files or [each for each in namesakes if each.path.endswith(f"/{path}")]
        if not files and path.startswith("/"):
            files = sorted((each for each in namesakes if path.endswith(f"/{each.path}")), key=lambda x: len(x.path))[
                -1:
            ]
        if not files:
            symbols = corpus.symbols_by_name.get(written.rpartition(".")[2].lower(), []) if "." in written else []
            dotted = ((each, f".{each.path.rpartition('.')[0].replace('/', '.')}.{each.qualname}") for each in symbols)
            return [each for each, name in dotted if name.endswith(f".{written}")]
        if parts["name"]:
            return [each for each in named_exactly(corpus, parts["name"]) if each.path in {x.path for x in files}]
        if parts["line"] and len(files) == 1:
            names = self._context.blobs(files)[files[0].id].symbols_at(int(parts["line"][:9]))
            around = (corpus.documents.get(symbol_id(repo, files[0].path, each)) for each in names)
            return [next((each for each in around if each and each.kind != "field"), files[0])]
        return files

    def _incidents(self, written: str) -> list[str]:
        """Of a commit, or of the commits of a pull request or a ticket. A reference to anything else stays."""
        if (found := self.find(written)) is None:
            return [] if _TICKET.fullmatch(written) else [written]
        commits = [each for each in map(self._context.document, [found.id, *self._belonging(found.id)]) if each]
        if found.path or not any(each.past.sha for each in commits):
            return [written]
        histories = ((each, self._context.code(repo_of(each.id)).history) for each in commits if each.past.sha)
        return [fix.id for each, history in histories if (fix := history.incidents.get(each.past.sha))]

    def _belonging(self, source: str) -> list[str]:
        """Where else a quote that is credited to the source may stand: its file, its commits, or their files."""
        document, corpus = self._context.document(source), self._context.corpus_of(source)
        if document is None:
            return []
        if document.path:
            return [file_id(repo_of(source), document.path)]
        if corpus is None:
            commits = fixes_of(self._context, source)
        else:
            shas = [document.past.sha, *Lineage(corpus.history).brought_in(document.past.sha)]
            commits = [commit_id(repo_of(source), each) for each in shas]
        pasts = [(self._context.document(each), self._context.corpus_of(each)) for each in commits]
        files = [each for past, code in pasts if past and code for each in code.history.touched(past)]
        return [*commits, *files[:_MOST_FILES_SEARCHED]]

    def _evidence(self, evidence: Evidence, subjects: Sequence[str]) -> list[Evidence]:
        written = evidence.source
        found = self.find(written) if written else None
        source = found.id if found else written
        if evidence.quote is None:
            basis = evidence.basis if evidence.basis in ("person", "name") else None
            evidence = evidence.model_copy(update={"basis": basis}) if written else evidence
        elif evidence.commit and self._is_indexed(source or "", evidence.commit):
            return [evidence.model_copy(update={"source": source})]
        else:
            commit = self.find(evidence.commit) if evidence.commit else None
            sources = [*([source] if source else subjects), *([commit.id] if commit else [])]
            if placed := self.quoted(evidence, sources):
                return placed
        is_outside = written and (_TICKET.fullmatch(written) or re.match("https?://", written))
        if is_outside and (found is None or (evidence.quote and found.past.sha)):
            self._notes.append(f"{written} is not stored, so it is kept as a note that nothing has checked")
            return [_as_note(evidence, written or "", source=found.id if found else None)]
        if found and evidence.quote and self._is_in_diff(found, evidence.quote):
            return [_as_note(evidence, "a line that it removed or that has changed since", source=found.id)]
        return [evidence.model_copy(update={"source": source})]

    def _is_indexed(self, source: str, commit: str) -> bool:
        return bool(self._context.store.steps.of_commit([repo_of(source)], commit, self._context.view.revision))

    def _is_in_diff(self, past: Document, quote: str) -> bool:
        """A fix's diff is not stored, but a hash of each of its lines is."""
        if not past.past.sha:
            return False
        commit = commit_id(repo_of(past.id), past.past.sha)
        marks = set(" ".join(self._context.versions([commit])[commit].get("lines", [])).split())
        lines = [each.lstrip("+-") for each in quote.split("\n") if squeezed(each)]
        return bool(lines) and all(fingerprint(each) in marks for each in lines)


def _as_note(evidence: Evidence, where: str, *, source: str | None) -> Evidence:
    said = ": ".join(filter(None, [where, evidence.quote and f'"{evidence.quote}"', evidence.note]))
    return Evidence(source=source, note=said[:4000], basis="person")


def _merged(corpus: Corpus, number: str) -> list[Document]:
    """The commit that a forge made for a pull request, by the number that it put in the subject."""
    merge, squash = f"Merge pull request #{number} ", f"(#{number})"
    commits = (each for each in reversed(corpus.history.commits) if squash in each.name or merge in each.name)
    return [each for each in commits if each.name.endswith(squash) or each.name.startswith(merge)][:1]

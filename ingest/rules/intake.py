"""`extract code`: reads the stored files of a repo's head, and proposes the best of what they say."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import partial

from graph.access import Caller
from graph.errors import NotFound
from graph.govern.changes import Changes
from graph.govern.desk import Desk
from graph.govern.extraction import Harvester
from graph.ids import proposal_key
from graph.path_patterns import matches
from graph.retrieve.knowledge import Knowledge
from graph.retrieve.reading import Reading
from graph.wire.code_rules import RULE_KINDS, CodeCandidate, ExtractCodeRequest, ExtractedCode, RuleKind
from graph.wire.extraction import MAX_FINDINGS, Extraction, Finding
from graph.wire.index import Skipped
from graph.wire.origins import Source, Yield, extractor_key
from graph.wire.parts import ClaimBody
from ingest.rules.candidates import Candidate
from ingest.rules.reading import find_candidates, is_readable, text_of
from ingest.rules.source import SourceFile
from ingest.sources.intake import apply_extraction, scope_of

_FILES_PER_READ = 200

Ranked = list[tuple[RuleKind, Candidate]]
Yields = dict[tuple[RuleKind, str], dict[str, Yield]]  # by kind and path, and then by key


def extract_code(desk: Desk, caller: Caller, request: ExtractCodeRequest) -> ExtractedCode:
    """The files are parsed before the ledger's lock is taken."""
    repo = scope_of(desk, caller, request.repo, request.checkout)
    caller.require("proposer" if caller.may("proposer") else "ingester", [repo])
    reading = desk.changes(caller, desk.sources.store.ledger.revision(), focus=repo).visible
    if repo not in reading.view.steps:
        raise NotFound(f"{repo} is no indexed repo; run: lorebase index PATH")
    files, kinds = reading.code(repo).files, [each for each in RULE_KINDS if each in (request.kinds or RULE_KINDS)]
    known = [*files, *(path for _, path in _yields(reading.knowledge, repo, kinds, []))]
    for pattern in (each for each in request.paths if not any(_is_under(path, [each]) for path in known)):
        raise NotFound(f"{repo} has no indexed file under {pattern}; a path starts at the root of the repo")
    readable = sorted(filter(is_readable, files))
    chosen = {path for path in readable if _is_under(path, request.paths)}
    needed = [path for path in readable if not files[path].skip and ("states" in kinds or path in chosen)]
    found = find_candidates(repo, partial(_sources, reading, repo, needed), chosen, kinds)
    shown: list[CodeCandidate] = []
    left = Counter[RuleKind]()

    def work(changes: Changes, harvester: Harvester) -> None:
        earlier = _yields(changes, repo, kinds, request.paths)
        taken = _within_limit(changes, found.candidates, earlier, request.limit)
        left.clear()
        left.update(Counter(kind for kind, _ in found.candidates) - Counter(kind for kind, _ in taken))
        harvester.take(_extractions(taken, [each for each in earlier if each[1] in files]))
        for kind, path in (each for each in earlier if each[1] not in files):
            harvester.forget(path, _extractor(kind))
        shown[:] = _new(changes, taken, _yields(changes, repo, kinds, request.paths))

    result = apply_extraction(desk, caller, repo, work, sent=request, preview=request.preview)
    assert result.findings is not None
    unread = [Skipped(path=path, reason=why) for path in sorted(chosen) if (why := files[path].skip)] + found.skipped
    broken = sum(bool(files[path].error_lines) for path in chosen)
    notes = [f"{broken:,} files have syntax that was not understood; those parts were passed over"] * bool(broken)
    notes += ["no source file is there, apart from tests, vendored code and generated code"] * (not chosen)
    return ExtractedCode(
        revision=result.revision,
        commit=reading.view.steps[repo].commit,
        previewed=request.preview,
        read=len(chosen) - len(unread),
        findings=result.findings,
        candidates=shown,
        left=left,
        skipped=[*result.skipped, *unread],
        notes=[*result.notes, *found.notes, *notes],
    )


def _is_under(path: str, patterns: Sequence[str]) -> bool:
    return any(matches(each.replace("\\", "/"), path) for each in patterns or ["."])


def _sources(reading: Reading, repo: str, paths: Sequence[str]) -> Iterator[SourceFile]:
    files = reading.code(repo).files
    for start in range(0, len(paths), _FILES_PER_READ):
        batch = [files[path] for path in paths[start : start + _FILES_PER_READ]]
        blobs = reading.blobs(batch)
        yield from (SourceFile(each.path, blobs[each.id]) for each in batch)


def _extractor(kind: RuleKind) -> str:
    return f"code/{kind}"


def _yields(knowledge: Knowledge, repo: str, kinds: Sequence[RuleKind], paths: Sequence[str]) -> Yields:
    return {
        (kind, source.name): source.harvests[_extractor(kind)].yields
        for kind in kinds
        for source in knowledge.under(extractor_key(repo, _extractor(kind)), Source)
        if source.is_live and _is_under(source.name, paths)
    }


def _within_limit(knowledge: Knowledge, found: Ranked, earlier: Yields, limit: int) -> Ranked:
    """All that was proposed before, and new ones until `limit` await review. So a second run adds nothing."""
    olds = [earlier.get((kind, each.path), {}).get(each.key) for kind, each in found]
    proposals = (knowledge.get(proposal_key(each.id)) for each in olds if each)
    room = limit - sum(bool(each and each.is_live) for each in proposals)
    new = set([number for number, old in enumerate(olds) if not old][: max(room, 0)])
    return [each for number, each in enumerate(found) if olds[number] or number in new]


def _extractions(taken: Ranked, read_before: Sequence[tuple[RuleKind, str]]) -> list[Extraction]:
    findings = defaultdict[tuple[RuleKind, str], list[Finding]](list, {each: [] for each in read_before})
    for kind, each in taken:
        findings[kind, each.path].append(Finding(key=each.key, statement=each.statement))
    return [
        Extraction(name=path, extractor=_extractor(kind), findings=each[:MAX_FINDINGS])
        for (kind, path), each in findings.items()
    ]


def _new(changes: Changes, taken: Ranked, yields: Yields) -> Iterator[CodeCandidate]:
    for kind, each in taken:
        made = yields.get((kind, each.path), {}).get(each.key)
        if made and changes.get(key := proposal_key(made.id)) and not changes.base.get(key):
            body = each.statement
            about = body.about[0] if isinstance(body, ClaimBody) else body.mappings[0].target
            yield CodeCandidate(id=made.id, kind=kind, path=each.path, about=about, text=text_of(each))

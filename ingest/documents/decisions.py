"""Architecture decision records as `decision` claims: Nygard's form, MADR and their Chinese counterparts."""

import posixpath
import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from graph.model.extraction import Finding
from graph.model.parts import ClaimBody, Condition, Evidence, RejectedOption
from ingest.documents.blocks import Block
from ingest.documents.options import Verdict, verdict_of
from ingest.documents.page import Page, Part, prose_of
from ingest.documents.paths import stem_of
from ingest.documents.statuses import Standing, Status, replacements, status_of

DECISION = "decision"
_FOLDER = re.compile(r"(?i)(^|/)(\w{1,100}[-_])?(adrs?|decisions?([-_](records?|log))?|\w{0,40}决策\w{0,40})/")
_FILE_NUMBER = re.compile(r"(?i)(?:adr[-_ ]?)?(\d{1,5})(?!\d|-\d\d-\d\d)")
_TITLE_NUMBER = re.compile(r"(?i)\[?ADR[ #-]{0,3}(\d{1,5})\]?[\s.:：、–—-]*|(\d{1,5})[.:：、] ?(?!\d)")
_TEMPLATE_WORDS = {"adr", "madr", "decision", "record", "short", "long", "full", "minimal", "bare", "architecture"}
_PLACEHOLDER = re.compile(r"(?i)[{\[<].*[}\]>]|(short )?title|标题")
_OUTCOME = re.compile(
    r"(?i)(?:(?:the|final) )?(?:decisions?(?: outcome| made)?|outcome|chosen (?:option|solution))(?: ?[-–:(].*)?"
    r"|(?:最终)?(?:决策|决定|决议|決策)(?:结果|内容|结论)?(?: ?[(（].*)?"
)
_FALLBACK = re.compile(r"(?i)proposal|(?:proposed )?solution|conclusion|resolution|提案|方案|结论")
_CONTEXT = re.compile(r"(?i)context\b.*|problem.*|background|背景.*|上下文.*|问题.*")
_AFTERMATH = re.compile(
    r"(?i).*(?:consequences|confirmation|validation|pros|cons\b|alternatives|rejected|后果|影响|备选|否决).*"
)
_UNDECIDED = re.compile(
    r"(?i)\W*(?:chosen options?\W*)?(?:tbd|todo|n/a|待定|$)|(?:chosen options?\W*?)?[\"“]?[{\[<](?!x\])"
)
_MOST_DECISION_CHARS = 1500
# A shorter outcome does not say what it is about.
_TELLING_CHARS = 80


@dataclass
class _Record:
    page: Page
    number: int | None
    subject: str
    status: Status | None
    outcomes: list[Part]
    replaces: list["_Record"] = field(default_factory=list)
    ended: str | None = None
    lapsed: list[str] = field(default_factory=list)  # the parts that no longer hold

    @property
    def standing(self) -> Standing:
        """MADR's status is optional, so a record without one counts as accepted, since it was merged."""
        return self.status.standing if self.status else "accepted" if self.outcomes else "proposed"

    @property
    def name(self) -> str:
        return self.subject if self.number is None else f"ADR {self.number}, {self.subject}"


def may_be_record(path: str) -> bool:
    return bool(_FOLDER.search(path) or re.match(r"(?i)adr[-_ ]?\d|\d{3,4}-\D", posixpath.basename(path)))


def decision_findings(pages: Sequence[Page]) -> dict[str, Finding]:
    """By the page's name. A record comes after those that it replaces."""
    records = {page.name: record for page in pages if (record := _record(page))}
    for record in records.values():
        _note_replacements(record, records)
    ordered: dict[str, Finding] = {}
    seen: set[str] = set()

    def add(record: _Record) -> None:
        if record.page.name not in seen:
            seen.add(record.page.name)
            for older in record.replaces:
                add(older)
            ordered[record.page.name] = _finding(record)

    for record in records.values():
        add(record)
    return ordered


def _record(page: Page) -> _Record | None:
    stem, titled = stem_of(page.name), _TITLE_NUMBER.match(page.title)
    subject = page.title[titled.end() if titled else 0 :].strip() or page.title
    if _is_template(stem) or stem.lower() in ("readme", "index"):
        return None
    outcomes = [each for each in page.parts if _OUTCOME.fullmatch(each.topic)]
    inner = {id(each) for part in outcomes for each in part.descendants()}
    outcomes = [each for each in outcomes if id(each) not in inner]
    is_filed = may_be_record(page.name) or page.title.upper().startswith("ADR")
    has_context = any(_CONTEXT.fullmatch(each.topic) for each in page.parts)
    if not (outcomes or (_FOLDER.search(page.name) and has_context)):
        return None
    status = status_of(page)
    is_madr = any(each.topic.lower() == "decision outcome" for each in outcomes)
    if not (status or outcomes) or not (is_filed or (has_context and (status or is_madr))):
        return None
    is_untitled = _PLACEHOLDER.fullmatch(subject)
    if is_untitled and all(_UNDECIDED.match(prose_of(_body(each), 300)) for each in outcomes):
        return None
    if is_untitled or page.title == stem or _CONTEXT.fullmatch(subject):
        subject = re.sub(r"[-_]+", " ", _FILE_NUMBER.sub("", stem, 1)).strip() or subject
    numbered = _FILE_NUMBER.match(stem)
    number = numbered[1] if numbered else titled and (titled[1] or titled[2])
    return _Record(page, int(number) if number else None, subject, status, outcomes)


def _is_template(stem: str) -> bool:
    """Whether the file is the template for records. `0007-template-engine` is not."""
    words = set(re.findall(r"模板|[^\W\d_]+", stem.lower())) - _TEMPLATE_WORDS - {"nnnn", "xxxx", "xxx"}
    return words in ({"template"}, {"模板"})


def _note_replacements(record: _Record, records: dict[str, _Record]) -> None:
    """A record that says it was replaced is always believed. That it replaces another counts once it is accepted."""
    folder = posixpath.dirname(record.page.name)
    for said in replacements(record.page, record.status):
        named = [
            each
            for name, each in records.items()
            if name == said.other or (each.number == said.other and posixpath.dirname(name) == folder)
        ]
        other = named[0] if len(named) == 1 and named[0] is not record else None
        old, new = (record, other) if said.is_own_end else (other, record)
        if old is None or (not said.is_own_end and record.standing not in ("accepted", "ended")):
            continue
        by = f"{new.name} ({posixpath.basename(new.page.name)})" if new else None
        if not said.is_partial and not (old.status and old.status.is_partly_ended):
            if new or isinstance(said.other, int):
                old.ended = f"superseded by {by}" if by else said.said
            if new and all(each is not old for each in new.replaces):
                new.replaces.append(old)
        elif by and not any(by in each for each in old.lapsed):
            old.lapsed.append(f'the part that {by} replaces: "{said.said[:300]}"')


def _finding(record: _Record) -> Finding:
    page, status, standing = record.page, record.status, record.standing
    parts = record.outcomes or [each for each in page.parts if _FALLBACK.fullmatch(each.topic)][:1]
    bodies = [(part, blocks) for part in parts if (blocks := _body(part))]
    texts = [prose_of(blocks, max(300, _MOST_DECISION_CHARS // len(bodies))) for _, blocks in bodies[:10]]
    decided = "\n".join(each for each in texts if not _UNDECIDED.match(each))
    lapsed = record.lapsed or ([f"the part that is {status.written}"] if status and status.is_partly_ended else [])
    quoted = [(status.block.start, status.block.end)] if status else []
    quoted += [(part.start, blocks[min(1, len(blocks) - 1)].end) for part, blocks in bodies[:3]]
    verdict = _verdict(record)
    claim = ClaimBody(
        kind="decision",
        describes="requirement",
        text=_text(record, decided, verdict.chosen),
        rejected_options=verdict.rejected if standing != "rejected" else [RejectedOption(option=record.subject)],
        exceptions=[Condition.model_validate({"text": each}) for each in lapsed[:20] if not record.ended],
        evidence=[Evidence.model_validate({"quote": page.quote(*each)}) for each in quoted or [(0, len(page.lines))]],
    )
    ended = record.ended or (f"its status is: {status.written}" if status and standing == "ended" else None)
    replaced = [each.page.name for each in record.replaces]
    return Finding(key=DECISION, statement=claim, accepted=standing != "proposed", ended=ended, supersedes=replaced)


def _text(record: _Record, decided: str, chosen: Sequence[str]) -> str:
    number = "" if record.number is None else f"ADR {record.number}, "
    head = f"{record.subject} ({number}status: {record.status.written if record.status else 'not stated'})"
    contexts = [each for each in record.page.parts if _CONTEXT.fullmatch(each.topic) and each.prose]
    lines = [f"{head}: {decided}" if decided else f"{head}. No outcome was found in it; read the record."]
    if record.standing == "rejected":
        lines = [f"Rejected, and not to be followed: {head}." + (f" The record says: {decided}" if decided else "")]
    elif unnamed := [each[:300] for each in chosen[:5] if each.lower()[-15:] not in decided.lower()]:
        lines.append(f"Chosen: {'; '.join(unnamed)}")
    if len(decided) < _TELLING_CHARS and contexts and not chosen:
        lines.append(f"Context: {prose_of(contexts[0].blocks, 400)}")
    return "\n".join(lines)


def _body(part: Part) -> list[Block]:
    """An outcome may go on under headings of its own, up to its consequences."""
    blocks = list(part.blocks)
    for child in part.children if len(prose_of(blocks, _MOST_DECISION_CHARS)) < 200 else []:
        if not _AFTERMATH.fullmatch(child.topic):
            blocks += [
                block for each in (child, *child.descendants()) for block in (each.heading, *each.blocks) if block
            ]
    return blocks


def _verdict(record: _Record) -> Verdict:
    """With several outcomes, each has the options between it and the one before."""
    parts, found, start = record.page.parts, list[Verdict](), 0
    for outcome in record.outcomes[:10]:
        end = outcome.start if record.outcomes[1:] else len(record.page.lines)
        decided = prose_of(_body(outcome), _MOST_DECISION_CHARS)
        if not _UNDECIDED.match(decided):
            found.append(verdict_of([each for each in parts if start <= each.start < end], parts, decided))
        start = end
    rejected = [option for each in found for option in each.rejected]
    return Verdict([name for each in found for name in each.chosen], rejected[:100])

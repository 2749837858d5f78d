"""Stores each turn of a transcript once, for its author alone, and proposes the decisions in it."""

import posixpath
import re
from collections.abc import Iterable, Iterator, Sequence

from graph.govern.changes import Changes
from graph.govern.extraction import SourceUpdater
from graph.govern.writer import Writer
from graph.model.access import Caller
from graph.model.chats import ChatUpload, Transcript, Turn
from graph.model.extraction import MAX_FINDINGS, Extraction, Finding
from graph.model.govern import Ingested
from graph.model.ids import proposal_key
from graph.model.index import Skipped
from graph.model.operations import AddClaim
from graph.model.origins import Chat, chat_id, chat_key, source_id, turn_name
from graph.model.parts import MAX_LIST, MAX_PROSE_CHARS, ClaimBody, Evidence, RejectedOption
from graph.model.records import Proposal
from graph.query.excerpts import shortened
from graph.query.lookup import named_exactly
from graph.snapshot.corpus import Corpus
from ingest.chats.decisions import Decision, decisions_in, turned_down
from ingest.sources.intake import apply_extraction, scope_of

_EXTRACTOR = "chat"
_MOST_SUBJECTS = 8
_PATH = re.compile(r"(?<![\w./-])[\w./-]*\w\.[A-Za-z]\w{0,5}\b", re.ASCII)
_IDENTIFIER = re.compile(r"`([\w.]+)(?:\(\))?`|\b(\w*(?:[a-z][A-Z]|[a-z]_[a-z])\w*)", re.ASCII)
_NEXT_TURN = re.compile(r"\n\n(?=Agent: |User: )")


def store_chats(writer: Writer, caller: Caller, upload: ChatUpload) -> Ingested:
    upload = writer.without_erased(upload)
    scope = scope_of(writer, caller, upload.repo, upload.checkout)

    def work(changes: Changes, updater: SourceUpdater) -> None:
        for each in upload.transcripts:
            updater.take(list(_extractions(changes, scope, each, updater.skipped)))

    return apply_extraction(writer, caller, scope, work, sent=upload).model_copy(
        update={"read": len(upload.transcripts)}
    )


def _extractions(changes: Changes, scope: str, sent: Transcript, skipped: list[Skipped]) -> Iterator[Extraction]:
    """One extraction for each turn, including stored turns, since a new turn may reverse their decisions."""
    stored = list(changes.under(chat_key(scope, changes.caller.user, sent.name), Chat))
    # Up to format 4, a chat was one record. It is split into turns when it is sent again.
    whole = changes.seen(source_id(scope, sent.name))
    stored += [whole] if isinstance(whole, Chat) and (whole.is_live or whole.is_withdrawn) else []
    earlier = _stored_turns(stored)
    chat = sent.model_copy(update={"turns": _merged(earlier, sent.turns)})
    if any(each.is_withdrawn for each in stored) or _is_retracted(changes, scope, chat):
        skipped.append(Skipped(path=sent.name, reason="it was retracted"))
        return
    findings = _findings(changes, scope, chat, stored)
    texts = dict.fromkeys((each.name for each in stored), "")
    texts |= {turn_name(chat.name, each.number or 0): _text(each) for each in chat.turns}
    for name, text in texts.items():
        yield Extraction(kind="chat", name=name, text=text, extractor=_EXTRACTOR, findings=findings.get(name, []))


def _is_retracted(changes: Changes, scope: str, chat: Transcript) -> bool:
    """Retracting one turn retracts the chat. Turns are looked up by id, since no key lists retracted ones."""
    numbers = range(1, max((each.number or 0 for each in chat.turns), default=0) + 1)
    turns = (changes.get(chat_id(scope, changes.caller.user, turn_name(chat.name, each))) for each in numbers)
    return any(each and each.is_withdrawn for each in turns)


def _text(turn: Turn) -> str:
    return (f"Agent: {turn.asked}\n" if turn.asked else "") + f"User: {turn.said}"


def _stored_turns(stored: Sequence[Chat]) -> dict[int, Turn]:
    """The reverse of `_text`. The names of the changed files are not stored."""
    turns = {}
    for chat in (each for each in stored if each.text):
        texts = [chat.text or ""] if chat.turn else _NEXT_TURN.split((chat.text or "").strip())
        for number, text in enumerate(texts, chat.turn or 1):
            asked, _, said = f"\n{text}".partition("\nUser: ")
            turns[number] = Turn.model_construct(number=number, asked=asked.removeprefix("\nAgent: "), said=said)
    return turns


def _merged(stored: dict[int, Turn], sent: Sequence[Turn]) -> list[Turn]:
    """The stored turns with the sent ones. If a turn's text changed, the stored turns after it are dropped."""
    new = {each.number or at: each.model_copy(update={"number": each.number or at}) for at, each in enumerate(sent, 1)}
    rewritten = [number for number, each in new.items() if number in stored and stored[number].said != each.said]
    kept = {number: each for number, each in stored.items() if not rewritten or number < min(rewritten)}
    return [each for _, each in sorted((kept | new).items())]


def _findings(changes: Changes, scope: str, chat: Transcript, stored: Sequence[Chat]) -> dict[str, list[Finding]]:
    """The decisions of the chat as findings, by the name of their turn."""
    extracted = (each.harvests[_EXTRACTOR] for each in stored if _EXTRACTOR in each.harvests)
    yields = {key: one for each in extracted for key, one in each.yields.items()}
    code = changes.code.code(scope) if scope in changes.code.view.steps else None
    findings: dict[str, list[Finding]] = {}
    for decision in decisions_in(chat.turns)[:MAX_FINDINGS]:
        number = chat.turns[decision.turn].number or 0
        key = f"{number - 1} {decision.key}"
        about = _earlier_subjects(changes.get(proposal_key(yields[key].id)) if key in yields else None)
        if about is None:
            about = _subjects(code, chat, decision, changes.notes) if code else []
        finding = Finding(key=key, statement=_claim(decision, about))
        findings.setdefault(turn_name(chat.name, number), []).append(finding)
    return findings


def _claim(decision: Decision, about: list[str]) -> ClaimBody:
    """Texts are shortened, since redaction or an added question can make a turn longer than a claim may be."""
    options = [
        RejectedOption(option=shortened(option, MAX_PROSE_CHARS), reason=shortened(why or "", MAX_PROSE_CHARS) or None)
        for option, why in turned_down(decision).items()
        if option.strip()
    ]
    return ClaimBody(
        kind=decision.remark.kind,
        text=shortened(decision.remark.text, MAX_PROSE_CHARS),
        describes="requirement",
        about=about,
        rejected_options=options[:MAX_LIST],
        evidence=[Evidence(quote=each[:MAX_PROSE_CHARS]) for each in decision.quotes],
    )


def _earlier_subjects(earlier: object) -> list[str] | None:
    """A decision keeps the files that it was proposed with, or a longer transcript would propose it again."""
    if isinstance(earlier, Proposal) and isinstance(operation := earlier.operations[0], AddClaim):
        return operation.about if operation.about or not earlier.is_live else None
    return None


def _subjects(code: Corpus, chat: Transcript, decision: Decision, notes: list[str]) -> list[str]:
    """The code that a decision is about: what it names, or else the files changed right after or just before it."""
    text, turns = decision.remark.text, chat.turns
    before = turns[decision.turn - 1].files if decision.turn else []
    after = turns[decision.turn].files
    named = _files(code, chat.folder, _PATH.findall(text), by_name=True)
    reacts = decision.remark.changes or decision.remark.rejected
    touched = _files(code, chat.folder, after) or (_files(code, chat.folder, before) if reacts else [])
    if after and not touched:
        notes.append(f"{chat.name} changed files that are not indexed, such as {after[0]}; index, and ingest it again")
    symbols = (named_exactly(code, quoted or bare) for quoted, bare in _IDENTIFIER.findall(text))
    near = [[one.id for one in each if len(each) == 1 or one.path in touched] for each in symbols]
    files = [code.files[each].id for each in named or touched]
    return list(dict.fromkeys([*(each[0] for each in near if len(each) == 1), *files]))[:_MOST_SUBJECTS]


def _files(code: Corpus, folder: str, paths: Iterable[str], *, by_name: bool = False) -> list[str]:
    """The indexed files that the paths mean. The agent may have worked in a subfolder, or in a clone anywhere."""
    found = []
    for path in paths:
        whole = posixpath.normpath(posixpath.join("/", folder, path))
        namesakes = [each.path for each in code.files_by_name.get(posixpath.basename(whole), [])]
        least = 0 if path.startswith("/") else len(posixpath.normpath(path).lstrip("./"))
        fitting = [each for each in namesakes if whole.endswith(f"/{each}") and len(each) >= least]
        # A file outside the working folder does not match a file at the repo's root by its name alone.
        fitting = [each for each in fitting if "/" in each or not (folder and path.startswith("/"))]
        ending = [each for each in namesakes if f"/{each}".endswith(f"/{path}")] if by_name else []
        found += [max(fitting, key=len)] if fitting else ending if len(ending) == 1 else []
    return found

"""The text form of `index`, `status`, tokens, `verify` and `import`."""

from __future__ import annotations

from collections import defaultdict
from typing import TYPE_CHECKING

from graph.model.index import FindingCounts, Followed, IndexResult
from graph.text.phrasing import counted
from graph.text.terminal import printable

if TYPE_CHECKING:  # Every `index` imports this module, and these would double the time that it takes to start.
    from graph.model.admin import Imported, IssuedToken, TokenInfo, Tokens, Verified
    from graph.model.govern import Outcome
    from graph.model.status import RepoStatus, Status


def index_text(result: IndexResult, _: int = 0) -> str:
    change = result.file_changes
    outcome = f"{counted(change.added, 'file')} added, {change.changed:,} changed, {change.removed:,} removed"
    lines = [
        f"{result.repo} at {result.commit[:12]}, revision {result.revision}: "
        + (outcome if result.changed else "already indexed"),
        f"{counted(result.files, 'file')}, {counted(result.symbols, 'symbol')}, {counted(result.commits, 'commit')}; "
        + counted(result.unresolved_calls, "unresolved call"),
    ]
    skipped = defaultdict(list)
    for file in result.skipped:
        skipped[file.reason].append(file.path)
    for reason, paths in list(skipped.items())[:8]:
        more = f" and {len(paths) - 2:,} more (see --json)" if len(paths) > 2 else ""
        lines.append(f"skipped, {reason}: {', '.join(paths[:2])}{more}")
    if result.unblamed_fixes and not (result.history_pending or result.blame_pending):
        lines.append(f"not blamed: {result.unblamed_fixes:,} fixes, beyond --blame N or this clone's history")
    lines += _documents_lines(result.documents)
    if not result.is_head:
        lines.append(f"indexed beside the head: a checkout of it reads it, and so does --at {result.commit[:12]}")
    waiting = {
        "vectors": result.vectors_pending,
        "documents": result.documents_pending,
        "older history": result.history_pending,
        "blame": result.blame_pending,
    }
    if pending := [what for what, is_pending in waiting.items() if is_pending]:
        lines.append(f"ready for questions; pending in the background: {', '.join(pending)}")
    return printable("\n".join([*lines, *(f"note: {note}" for note in result.notes)]))


def retired_text(outcome: Outcome, _: int) -> str:
    line = f"{outcome.id} is retired (revision {outcome.revision}); its name and its checkouts are free"
    return printable("\n".join([line, *(f"note: {note}" for note in outcome.notes)]))


def findings_text(counts: FindingCounts) -> str:
    parts = [f"{number:,} {name.replace('_', ' ')}" for name, number in counts if number]
    return f"statements: {', '.join(parts) or 'none made'}" + ("; see `lorebase review list`" * bool(counts.proposed))


def status_text(status: Status, _: int) -> str:
    lines = [f"revision {status.revision}, format {status.format}, model {status.model}"]
    for repo in status.repos:
        lines += [_repo_line(repo), *(f"  {each}" for each in _faults(repo.documents))]
    lines += [] if status.repos else ["no repo is indexed; run: lorebase index PATH"]
    if status.vector_error:
        lines.append(f"vectors are delayed: {status.vector_error}")
    return printable("\n".join(lines))


def issued_text(issued: IssuedToken, _: int) -> str:
    return f"{_token_line(issued)}\nIt is shown only now. Set it as LOREBASE_TOKEN:\n{issued.token}"


def tokens_text(listed: Tokens, _: int) -> str:
    return "\n".join(_token_line(each) + (", revoked" if each.revoked else "") for each in listed.tokens) or "no tokens"


def _documents_lines(documents: Followed | None) -> list[str]:
    if documents is None:
        return []
    has_news = any(number for name, number in documents.findings if name != "unchanged")
    return [*([findings_text(documents.findings)] if has_news else []), *_faults(documents)]


def _faults(documents: Followed | None) -> list[str]:
    if documents is None:
        return []
    lines = [f"left out of {each.path}: {each.reason}" for each in documents.skipped[:3]]
    lines += [f"and {len(documents.skipped) - 3:,} more (see --json)"] if documents.skipped[3:] else []
    lines += [f"the documents are not all read, and will be tried again: {documents.error}"] if documents.error else []
    return [*lines, *(f"note: {each}" for each in documents.notes[:3])]


def _token_line(token: TokenInfo) -> str:
    holder = [*(["an agent"] if token.agent else []), *([f"for {token.user}"] if token.user else [])]
    repos = "all repos" if token.repos is None else ", ".join(token.repos) or "no repo"
    return ", ".join([f"{token.name}: {' and '.join(token.roles)} of {repos}", *holder])


def _repo_line(repo: RepoStatus) -> str:
    pending = f"vectors pending ({repo.vectors_pending:,} left)" if repo.vectors_pending else "vectors pending"
    parts = [f"{repo.steps:,} steps", "vectors done" if repo.vectors_done else pending, *repo.history_gaps]
    parts += [] if repo.documents_done else ["documents pending"]
    return f"{repo.repo} at {repo.commit[:12]}: {'; '.join(parts)}"


def verified_text(answer: Verified, _budget: int = 0) -> str:
    total = sum(answer.fault_counts.values())
    checked = ", ".join(f"{count:,} {name}" for name, count in answer.checked.items())
    lines = [f"revision {answer.revision}: {counted(total, 'fault') if total else 'no faults'} in {checked}"]
    lines += [f"[{each.check}] {each.subject}: {each.message}" for each in answer.faults]
    lines += [f"{total - len(answer.faults):,} more are not shown"] if total > len(answer.faults) else []
    return printable("\n".join([*lines, *(f"note: {note}" for note in answer.notes)]))


def imported_text(answer: Imported) -> str:
    if not answer.changed:
        return f"this file was imported already; the store is at revision {answer.revision}"
    records = counted(answer.records, "record")
    return f"imported {records}, up to revision {answer.revision}; vectors follow in the background"

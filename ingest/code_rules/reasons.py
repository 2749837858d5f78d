"""Comments that say why the code is as it is, in English and Chinese."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from graph.query.excerpts import shortened
from graph.text.prose import HAN
from ingest.code_rules.source import Candidate, SourceFile, claim, place

_MOST_CHARS = 600
_MARKS = re.compile(r"^\s{0,200}+(?:/\*+!?|//[/!]?|\#+:?|\*(?!/))[ \t]?|\s{0,200}+\*{1,200}+/\s*$", re.MULTILINE)
_STRONG = re.compile(
    r"""(?ix)\b(?:because|work(?:s|ing)?[ -]?around|on\ purpose|intentional(?:ly)?
          |deliberately|the\ reason\ (?:is|we|for))\b
      | (?<![.:-]\ )(?<!^)\botherwise\b[^.]{0,60}\b(?:would|will|might|could|won't)\b | \bor\ else\b
      | 因为|由于|之所以|原因是|以免|故意|否则.{0,20}(?:会|导致|可能|无法)|不然"""
)
_WEAK = re.compile(
    r"""(?ix)\b(?:so\ that|so\ as\ (?:not\ )?to|in\ order\ not\ to|to\ (?:avoid|prevent)
          |for\ (?:backwards?[ -])?compatibility)\b
      | (?<!ever\ )\bsince\ (?:we|it|they|this|there|the(?!\ (?:last|epoch|start|beginning|previous|first)))\b
      | \bdue\ to\b | 为了|避免|防止|为兼容"""
)
_STAKES = re.compile(
    r"(?i)\b(?:must|never|do not|don't|cannot|can't|race|deadlock|bug|secur\w+|compatib\w+|leak|legacy|overflow)\b"
    r"|#\d+|https?://|必须|不能|不要|死锁|兼容|并发"
)
_NO_REASON = re.compile(
    r"(?i)copyright|licen[cs]ed?\b|^\W*(?:todo|fixme|xxx)\b|eslint|noqa|pylint|nolint|type: ?ignore|@ts-|mypy|pyright"
    r"|intentionally (?:left )?(?:blank|empty)|[;{}]\s*$|^\W*(?:@|:param|<)"
)
_TAGS = re.compile(r"(?m)^[ \t]*(?:@\w+|<(?:param|returns|exception)|# (?:Errors|Examples?|Panics))")
_OUTCOME = re.compile(r"(?i)\b(?:if|when|whether|returns?|thrown|raised|indicates?)\b[^.]*\b(?:because|due to)\b")


def read_reasons(repo: str, file: SourceFile) -> Iterator[Candidate]:
    for run in _runs(file):
        written = file.written(run[0], run[-1])
        prose = _TAGS.split(re.sub(r"</?(?:summary|remarks|p)>", "", _MARKS.sub("", written)))[0]
        is_doc = written.startswith(("/**", "///", "//!")) or (file.family == "go" and not run[0].start_point[1])
        whole = _joined(prose)
        paragraphs = [whole] if len(whole) <= _MOST_CHARS else [_joined(each) for each in re.split(r"\n\s*\n", prose)]
        words = next((each for each in paragraphs if _gives_reason(each, is_doc=is_doc)), None)
        if not words or re.search(r"(?i)copyright|licensed", prose) or len(re.findall(r";\s*\n", prose)) > 1:
            continue
        line, symbol = _subject(file, run)
        if line is None:
            continue
        on = f" on `{shortened(line, 100)}`" if line else ""
        text = f"A comment{on} in `{symbol or file.path}` gives a reason: {words}"
        holder = place(repo, file.path, file.symbol_at(run[0]) if file.symbol_at(run[0]) == symbol else "")
        statement = claim("decision", text, place(repo, file.path, symbol), written, source=holder)
        score = 3.5 + 1.5 * bool(_STRONG.search(words)) + 1.5 * bool(_STAKES.search(words)) + min(len(words), 200) / 200
        yield Candidate(
            file.path, " ".join([symbol, *words.split()[:3]])[:300], score - is_doc - (not symbol), statement
        )


def _runs(file: SourceFile) -> list[list[Node]]:
    """Groups consecutive line comments."""
    runs: list[list[Node]] = []
    for node in file.find("comment", "line_comment", "block_comment"):
        last = runs[-1][-1] if runs else None
        is_below = last and node.start_point == (last.start_point[0] + 1, last.start_point[1])
        if is_below and not _code_before(file, node):
            runs[-1].append(node)
        else:
            runs.append([node])
    return runs


def _gives_reason(words: str, *, is_doc: bool) -> bool:
    """A doc comment needs a strong cue, since it uses the weak ones to say what a thing is for or when it fails."""
    if not (_STRONG.search(words) or (not is_doc and _WEAK.search(words))) or _NO_REASON.search(words):
        return False
    is_whole = len(words.split()) > 5 or len(re.findall(rf"[{HAN}]", words)) > 6
    return is_whole and len(words) <= _MOST_CHARS and not (is_doc and _OUTCOME.search(words))


def _subject(file: SourceFile, run: list[Node]) -> tuple[str | None, str]:
    """The line of code that a comment is on or above, and its symbol. No line for one among imports."""
    row, lines = run[0].start_point[0], file.blob.lines
    if not (line := _code_before(file, run[0])):
        row = run[-1].start_point[0] + file.written(run[-1]).rstrip().count("\n") + 1
        line = lines[row].strip() if row < len(lines) else ""
        indent = len(lines[row]) - len(lines[row].lstrip()) if line else 0
        if not re.match(r"[\w@\[(*.\"']|#\[", line) or indent < run[0].start_point[1]:
            return "", file.symbol_at(run[0])
    if re.match(r"(?:import|from|use|using|package)\s", line) and not file.blob.symbols_at(row + 1):
        return None, ""
    symbol = next(iter(file.blob.symbols_at(row + 1)), "")
    if (function := file.function_at(run[0])) and not symbol.startswith(f"{function}."):
        symbol = function
    return ("" if line.startswith(("@", "#[")) else re.split(r"(?<!\s)\s++(?:#|//)\s", line)[0].rstrip(" {")), symbol


def _code_before(file: SourceFile, node: Node) -> str:
    line = file.blob.lines[node.start_point[0]]
    return line.encode()[: node.start_point[1]].decode(errors="replace").strip()


def _joined(text: str) -> str:
    return re.sub(rf"(?<=[\u3000-\u9fff，])\s+(?=[{HAN}])", "", " ".join(text.split()))

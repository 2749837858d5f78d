"""AGENTS.md and CLAUDE.md as rules for their folders, and each SKILL.md as one claim."""

import glob
import re
from collections import Counter
from pathlib import PurePosixPath

import yaml

from graph.model.extraction import MAX_FINDINGS, Finding
from graph.model.parts import ClaimBody, Condition, Evidence
from graph.query.excerpts import shortened
from graph.text.hashing import digest
from graph.text.prose import HAN
from ingest.documents.agent_files.passages import Passage, passages
from ingest.text.escapes import storable

_HEAD = re.compile(r"\s*---[ \t]*\n(.*?\n)??(?:---|\.\.\.)[ \t]*(?:\n|\Z)", re.DOTALL)
_FIELD = re.compile(r"^([\w-]+)[ \t]*[:：](.*(?:\n(?![\w-]+[ \t]*[:：]).*)*)", re.MULTILINE)

_MOST_CHARS = 6000
_MOST_FOLDER_CHARS = 200
_DIRECTS = re.compile(
    r"""\b(?:must|never|always|shall|should(?:n't)?|do\ not|don['’]t|avoid|prefer(?:red)?|required?|forbidden|cannot
          |may\ not|not\ allowed|make\ sure|ensure|wrong|only\ (?:use|if|when))\b
      | (?:^|[.:,]\s)\W{0,40}+(?:use|keep|run|write|add|follow|put|place|update|read|treat|check|ask|include|call|return
          |store|name|test|log|wrap|pass|no)\s
      | 必须|禁止|不要|不得|不能|不可|不允许|严禁|务必|应当|应该|请勿|避免|优先|一律|统一|只能|始终|使用|需要""",
    re.IGNORECASE | re.VERBOSE | re.MULTILINE,
)
# `src/api/` - the handlers; Stack: Go
_DESCRIBES = re.compile(r"\W{0,40}(?:`[^`]++`|[\w ./-]{1,30})\W{0,3}(?:[:：]|\s[-–—→]+\s)|`[^`]+`\s+\w+s\b")
_SURVEY = re.compile(r"(?i)structure|overview|architecture|layout|stack|结构|概[述览]|架构|技术栈")
_SAYS_NOTHING = re.compile(
    r"""(?:(?:see|read)\s)?(?:@?[\w./~-]+\s*)|(?:@\S+\s*)+|(?:\[?!\[.*\))|\[[^\]]*\]\(\#[^)]*\)
      | this\ (?:file|document)\ (?:provides|gives|contains)\ (?:guidance|instructions)\b[^\n]{0,150}""",
    re.IGNORECASE | re.VERBOSE,
)

_MOST_STEP_CHARS = 1600  # with its description, it then fits the default budget of `recall`
_MOST_DESCRIPTION_CHARS = 2000
_MOST_HEADINGS = 12


def _split_front_matter(text: str) -> tuple[dict[str, tuple[str, str]], str]:
    """Each field's value and its lines as they were written, and the text below."""
    if not (head := _HEAD.match(text)):
        return {}, text
    fields = {each[1].lower(): (_value(each[2]), each[0].strip()) for each in _FIELD.finditer(head[1] or "")}
    return fields, text[head.end() :]


def _value(written: str) -> str:
    """Only a quoted or a block value is read as YAML, so a colon or a # in a plain one is text."""
    written = re.sub(r"\n#.*", "", written)
    if written.lstrip().startswith(("'", '"', "|", ">")):
        try:
            value = yaml.load(f"value: {written}", yaml.BaseLoader)["value"]
            written = value if isinstance(value, str) else written
        except (yaml.YAMLError, RecursionError):
            pass
    return " ".join(storable(written).split())


def folder_of(path: str) -> str:
    """Empty for the whole repo, and for a file that lies in no checkout."""
    folder = PurePosixPath(path).parent
    folder = folder.parent if folder.name in (".claude", ".codex", ".agents", ".github") else folder
    return "" if folder.is_absolute() or not folder.parts or folder.parts[0] in ("..", "~") else f"{folder}/"


def read_rules(text: str, folder: str) -> list[Finding]:
    """A rule is `about` no file, or each change of that file would put it up for review."""
    where = glob.escape(folder)
    place = {"path": where} if len(where) <= _MOST_FOLDER_CHARS else {"text": f"in the folder {folder}"}
    conditions = [Condition.model_validate(place)] if folder else []
    said = {_text(each): each for each in passages(_split_front_matter(text)[1]) if _says_something(each)}
    openings = Counter(map(_opening, said.values()))
    findings = []
    for words, passage in list(said.items())[:MAX_FINDINGS]:
        kind = _kind(passage)
        claim = ClaimBody(
            kind=kind,
            text=words,
            describes="implementation" if kind == "definition" else "requirement",
            conditions=conditions,
            evidence=[Evidence(quote=passage.quote[:_MOST_CHARS])],
        )
        key = _opening(passage) + ("" if openings[_opening(passage)] == 1 else f" {digest(words)[:8]}")
        findings.append(Finding(key=key, statement=claim, accepted=True))
    return findings


def _says_something(passage: Passage) -> bool:
    text = passage.text
    return bool(re.search(r"\w", text)) and not (text.isascii() and len(text) < 400 and _SAYS_NOTHING.fullmatch(text))


def _text(passage: Passage) -> str:
    """A heading such as "Never" or "In migrations" is part of what each rule below it says."""
    text = passage.text
    if len(text) > _MOST_CHARS:
        text = f"{text[:300]}… This passage is too long to show; read it in its source."
    joint = "\n" if text.startswith(("```", "1.", "|", "- ")) else " "
    return f"{' > '.join(passage.headings)[-300:]}:{joint}{text}" if passage.headings else text


def _opening(passage: Passage) -> str:
    """The first words, which identify a rule even after it is reworded."""
    return " ".join([*passage.headings[-1:], *re.findall(rf"[{HAN}]{{1,2}}|\w+", passage.quote)[:3]])[:200] or "-"


def _kind(passage: Passage) -> str:
    prose = re.sub(r"(?s)```.*?```", "", passage.text)
    if passage.form == "steps" and not re.search(r"(?i)\b(?:must|never|always|do not)\b|必须|禁止|不要", prose):
        return "skill"
    if passage.form != "table" and _DIRECTS.search(prose):
        return "constraint"
    describes = _DESCRIBES.match(prose) or _SURVEY.search(" ".join(passage.headings))
    return "constraint" if passage.form == "item" and not describes else "definition"


def read_skill(path: str, text: str) -> list[Finding]:
    """A SKILL.md as one claim. Half a procedure misleads, so a long one is pointed to and never cut."""
    fields, body = _split_front_matter(text)
    parts = passages(body, with_title=True)
    description, quote = fields.get("description", ("", ""))
    if not description and parts:
        description, quote = "", parts[0].quote
    if not (description or parts):
        return []
    title = parts[0].headings[0] if parts and parts[0].headings else ""
    name = fields.get("name", ("", ""))[0] or PurePosixPath(path).parent.name or title
    lines = [f"Skill {shortened(name, 100)}: {shortened(description, _MOST_DESCRIPTION_CHARS)}".rstrip(": ")]
    if len(body.strip()) <= _MOST_STEP_CHARS:
        lines.append(re.sub(r"\n\s*\n", "\n", body.strip()))
    else:
        headings = list(dict.fromkeys(each.headings[1] for each in parts if each.headings[1:]))
        covered = f", which covers: {shortened('; '.join(headings[:_MOST_HEADINGS]), 500)}" if headings else ""
        lines += [] if description or not parts else [shortened(parts[0].text, _MOST_DESCRIPTION_CHARS)]
        lines.append(f"Before you use it, read all of {path[-1000:]}{covered}.")
    evidence = [Evidence(quote=quote[:_MOST_DESCRIPTION_CHARS])]
    claim = ClaimBody(kind="skill", text="\n".join(lines), describes="requirement", evidence=evidence)
    return [Finding(key="skill", statement=claim, accepted=True)]

"""Which files instruct agents, and how `index` and `ingest` read them."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache

from graph.model.extraction import MAX_SOURCE_CHARS, Extraction
from graph.model.files import ReadOptions
from graph.model.index import Skipped
from graph.text.redaction import redact
from ingest.sources.reader import Content, Reader
from ingest.text.decoding import decode

EXTRACTOR, VERSION = "agent-files", "1"
_NAME = re.compile(r"(?:^|[/\\])(?:(?P<skill>(?i:skill))|(?P<rules>AGENTS?(?:\.override)?|CLAUDE))\.(?i:md)$")
_AT_ROOT = re.compile(r"(?i)(?:agents|claude)\.md")


@lru_cache(maxsize=65536)
def form_of(path: str) -> str | None:
    """`skill` or `rules`. Below the root the case counts, since `docs/agents.md` is a page about agents."""
    match = _NAME.search(path)
    return match.lastgroup if match else "rules" if _AT_ROOT.fullmatch(path) else None


def read_file(path: str, text: str, form: str | None = None) -> Extraction:
    """`path` starts at the root of the repo."""
    from ingest.documents.agent_files.claims import folder_of, read_rules, read_skill

    is_skill = (form or form_of(path)) == "skill"
    findings = read_skill(path, text) if is_skill else read_rules(text, folder_of(path) if form_of(path) else "")
    kind = "skill" if is_skill else "document"
    own = {"extractor": EXTRACTOR, "version": VERSION, "findings": findings}
    return Extraction.model_validate({"kind": kind, "name": path, "text": text, **own})


def _reader(form: str) -> Reader:
    def read(contents: Sequence[Content], _: ReadOptions) -> Iterator[Extraction | Skipped]:
        for content in contents:
            if not isinstance(text := decode(content.data), str):
                yield Skipped(path=content.name, reason=text.reason)
            elif not text.strip():
                yield Skipped(path=content.name, reason="it is empty")
            elif len(text := redact(text)) > MAX_SOURCE_CHARS:
                yield Skipped(path=content.name, reason=f"it is longer than {MAX_SOURCE_CHARS:,} characters")
            else:
                # The CLI keeps a checkout's file under the name of that checkout's folder.
                path = content.source.partition("/")[2] if content.in_checkout else content.source
                yield read_file(path, text, form).model_copy(update={"name": content.source})

    return Reader(form, (".md",), lambda content: form_of(content.name) == form, read)


SKILLS, RULES = _reader("skill"), _reader("rules")

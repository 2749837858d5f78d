"""Extracts the terms that a page defines. Only a page or section that calls itself a glossary is read as one."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, takewhile
from typing import NamedTuple

from graph.model.extraction import Finding
from graph.model.parts import ConceptBody, Evidence
from graph.text.prose import HAN
from ingest.documents.blocks import Block
from ingest.documents.inline import is_link, plain
from ingest.documents.page import Page, Part, prose_of, unnumbered
from ingest.documents.paths import stem_of

_CHINESE = re.compile(rf"[{HAN}]")
_ASIDE = re.compile(r"(?P<name>.+?) ?[(（](?P<aside>[^()（）]+)[)）]")
_ALSO = re.compile(
    r"(?i)(?:a\.?k\.?a\.?|also(?: known as| called)?|or|abbr\.?|formerly) |(?:[又也简亦]称为?|别名)[:：]? ?"
)
_REMARK = re.compile(
    r"(?i)deprecated|optional|required|legacy|obsolete|experimental|beta|new|noun|verb|v?[\d.]+|.*废弃|可选|必填"
)
_TWO_SCRIPTS = re.compile(rf"([{HAN}]{{2,}}) ([A-Za-z][A-Za-z -]+)|([A-Za-z][A-Za-z -]+) ([{HAN}]{{2,}})")
_NO_TERM = re.compile(
    r"""(?i)(overview|introduction|intro|summary|background|motivation|examples?|usage|notes?|tips?|warning|important
      |see\ also|references?|further\ reading|next\ steps|conclusions?|contents|table\ of\ contents|faq|todo|links
      |installation|prerequisites|related(\ \w+)?|contributing|license|definition|aliases|synonyms|glossary|concepts?
      |also\ (known\ as|called)|a\.?k\.?a\.?|alias|synonym|avoid|see|meaning|description|又称|同义词|英文
      |概述|简介|介绍|背景|总结|小结|示例|例子|举例|注意|注意事项|备注|说明|参考\w*|目录|前言|使用场景|含义|定义|别名)$
    | (how|why|what|when|where|which|who|using|getting|creating|adding|running|installing|step\ \d)\b
    | (add|create|install|configure|use|run|set\ up|get)\ (a|an|the|your)\b
    | .*(如何|怎么|什么|为何|步骤|是|可以|需要|应该|必须|\b(is|are|you|your|we|vs)\b)""",
    re.VERBOSE,
)
_STATED = re.compile(
    r"""(?:(?:^|[.(,;]\ ?|\n(?:-\ )?)(?i:also\ (?:known\ as|called):?|a\.?k\.?a\.?:?|(?:aliases|alias|synonyms?):)
          \ (?:an?\ |the\ )?
        |(?:^|[。，；（(\n])(?:[又也简亦]称(?:为|作)?|也叫做?|别名)[:：]?\ ?)
        (?P<names>[^.;:()。；，（）\n]{1,80})(?=[.;)。；，）\n]|$)""",
    re.VERBOSE,
)
_MOST_WORDS, _MOST_CHINESE = 6, 12

_GLOSSARY = re.compile(
    r"""(\S+\ ){0,3}glossary | (\w+\ )?(terminology|vocabulary) | glossary\ (of|and|for)\ .+ | ubiquitous\ language
      | (key|domain|common|business|basic)\ terms | terms\ (and|&)\ \w+(?<!conditions) | definitions?\ of\ terms
      | (acronyms|abbreviations)(\ (and|&)\ \w+)?
      | \w{0,8}(术语|名词|词汇|術語|名詞)(表|解释|解釋|定义|说明|对照表?|列表|[与和及]\w{2,4})?""",
    re.VERBOSE | re.IGNORECASE,
)
# These also head pages of another sort, so they need more entries.
_CONCEPTS = re.compile(
    r"((basic|core|key|main|domain|business) )?(concepts?|definitions)|\w{0,6}概念(说明|解释|介绍|定义)?", re.IGNORECASE
)
_FEWEST_CONCEPTS = 2
_TERM_COLUMN = re.compile(r"(?i)terms?|术语|名词|術語|名詞|词条")
_NAME_COLUMN = re.compile(r"(?i)concepts?|name|word|acronym|abbreviation|概念|名称|中文名?称?|缩写")
_MEANING_COLUMN = re.compile(r"(?i)definition|meaning|description|explanation|定义|含义|解释|说明|释义|描述")
_ALIAS_COLUMN = re.compile(
    r"(?i)alias|synonym|also|a\.?k\.?a|abbrev|acronym|english|chinese|full name|别名|别称|英文|中文|简称|缩写|全称|同义"
)
_BOLD = re.compile(r"(\*\*|__)(?P<term>[^*\n]{1,120}?)\1(?P<aside> ?[(（][^()（）]{1,80}[)）])?(?P<rest>.*)", re.DOTALL)
_SEPARATOR = re.compile(r"[ \t]*(?:[:：]|[-–—]{1,2}\s|[–—]+|\n|$)")
_IS = re.compile(r" (?:is (?:an?|the|what)|are (?:the|what)|means|refers to) | ?(?:是指|指的是|表示|是一)")
_PLAIN_ENTRY = re.compile(r"(?P<term>[^:：\n]{1,80}?)(?:: |：| [-–—] |——)(?P<rest>.+)", re.DOTALL)
_MOST_DEFINITION_CHARS = 1200


def _is_term(written: str) -> bool:
    name = next(iter(_names_in(written)), "")
    is_short = len(name.split()) <= _MOST_WORDS and len(_CHINESE.findall(name)) <= _MOST_CHINESE and len(name) <= 80
    return bool(name) and is_short and not re.search(r"[?？。，!！:：]|\.$", name) and not _NO_TERM.match(name)


def _names_in(written: str) -> list[str]:
    """`主题（Topic）` and `Stock keeping unit (SKU)` are two names each, and `Order (retail)` is also `Order`."""
    written = written.strip()[:400]
    if (found := _ASIDE.fullmatch(written)) and (aliases := _aliases(found["name"], found["aside"].strip())):
        return [*_names_in(found["name"]), *aliases]
    if found and not found["name"].endswith(")") and written[found.end("name")] != "(":
        return [written, found["name"]]
    if both := _TWO_SCRIPTS.fullmatch(written):
        return [written, *(each for each in both.groups() if each)]
    return _alternatives(written)


def _alternatives(written: str) -> list[str]:
    """`Cart / Basket` is two names. In `Pick / Pack ratio` and `CI / CD` the slash is part of one."""
    first, *others = [each.strip() for each in written.split(" / ") if each.strip()] or [""]
    return list(filter(None, [first, *others] if all(_may_rename(first, each) for each in others) else [written]))


def _may_rename(one: str, other: str) -> bool:
    short, long = sorted((one, other), key=len)
    chinese = [each for each in (one, other) if _CHINESE.search(each)]
    if chinese:
        return not any(re.search("[A-Za-z]", each) for each in chinese) and (not chinese[1:] or len(one) == len(other))
    if short.isupper():
        return short == "".join(word[0] for word in re.findall(r"\w+", long)).upper() != long
    return " " not in one + other


def _stated_aliases(definition: str) -> list[str]:
    """From "Also known as a basket." and the like."""
    listed = (each for found in _STATED.finditer(definition) for each in re.split(r", | or |、|或", found["names"]))
    names = (re.sub(r"^(?:or )?(?:an? |the )?", "", each).strip(" \"'“”「」") for each in listed)
    return [each for each in names if _is_term(each) and len(each.split()) <= 3]


def _aliases(name: str, aside: str) -> list[str]:
    said = _ALSO.match(aside)
    is_translation = bool(_CHINESE.search(name)) != bool(_CHINESE.search(aside))
    is_translation |= name.casefold() == aside.casefold()
    is_acronym = any(each.isupper() and " " not in each for each in (name, aside))
    if _REMARK.fullmatch(aside) or not (said or is_translation or is_acronym):
        return []
    listed = (
        _ALSO.sub("", each.strip(), 1) if _ALSO.match(each.strip()) else each
        for each in chain.from_iterable(map(_alternatives, re.split(r"[,，、;；]", aside)))
    )
    return [each.strip() for each in listed if each.strip()]


class _Entry(NamedTuple):
    terms: Sequence[str]  # as written; the first gives the name
    definition: str
    start: int
    end: int


def concept_findings(page: Page) -> list[Finding]:
    entries = [each for part in page.parts for each in (*_listed(part.blocks, "entry"), *_tabled(part.blocks))]
    has_directive = any(block.kind == "entry" for part in page.parts for block in part.blocks)
    for part in [] if has_directive else page.parts:
        topics = [unnumbered(stem_of(page.name).replace("_", " ").replace("-", " ")), page.title]
        topics = [part.topic] if part.heading else topics
        names = [name for topic in topics for name in _names_in(topic)]
        if any(map(_GLOSSARY.fullmatch, names)):
            entries += _entries_in(part, is_glossary=True)
        elif any(map(_CONCEPTS.fullmatch, names)):
            # Under a bare "Concepts" in the midst of a page, the headings are those of a lesson.
            is_chapter = part.topic.lower() in ("concepts", "definitions") and part.topic != unnumbered(page.title)
            found = _entries_in(replace(part, children=[]) if is_chapter else part)
            entries += found if len(found) >= _FEWEST_CONCEPTS else []
    findings: dict[str, Finding] = {}
    for entry in sorted(entries, key=lambda each: each.start):
        if finding := _finding(page, entry):
            findings.setdefault(finding.key, finding)
    return list(findings.values())


def _finding(page: Page, entry: _Entry) -> Finding | None:
    names = [name for term in entry.terms for name in _names_in(term)]
    if not names or not re.search(r"\w", entry.definition) or max(map(len, names)) > 200:
        return None
    others = {each.casefold(): each for each in (*names[1:], *_stated_aliases(entry.definition))}
    concept = ConceptBody(
        kind="object",
        name=names[0],
        definition=entry.definition,
        aliases=[each for key, each in others.items() if key != names[0].casefold()][:20],
        evidence=[Evidence.model_validate({"quote": page.quote(entry.start, entry.end)})],
    )
    return Finding(key=f"term {concept.name.casefold()}", statement=concept, accepted=True)


def _entries_in(part: Part, *, is_glossary: bool = False) -> list[_Entry]:
    """Its own lists, and those of its groups or else a heading for each term."""
    own = [*_listed(part.blocks, "term"), *_tabled(part.blocks, any_name=True), *_bold(part.blocks)]
    own = [each for each in own or (_plain(part.blocks) if is_glossary else []) if _is_term(each.terms[0])]
    groups, headed = list[_Entry](), list[_Entry]()
    below = [_entries_in(child, is_glossary=is_glossary) for child in part.children]
    # What stands in bold under several terms, as "Owner" or "Formula" may, is a part of their definitions.
    repeated = Counter(each.terms[0] for entries in below for each in entries)
    for child, entries in zip(part.children, below, strict=True):
        is_group = (len(child.topic) == 1 and child.topic.isascii()) or child.level == 1 == len(part.children)
        inner = [each for each in entries if repeated[each.terms[0]] == 1]
        opening = child.blocks[0] if child.blocks else None
        is_text = opening and (
            opening.kind == "text" or (opening.kind == "item" and not inner and not is_link(opening.text))
        )
        is_defined = is_text and not any(each.start == child.blocks[0].start for each in inner)
        if is_defined and not is_group and _is_term(child.topic) and not (inner and child.children):
            headed.append(_Entry([child.topic], _definition(child.blocks), child.start, child.blocks[0].end))
        elif is_group or _is_term(child.topic):
            groups += inner
    # A page of concepts whose headings are mostly questions and instructions is an essay.
    is_essay = not groups and len(headed) < len(part.children) * (0.5 if is_glossary else 0.7)
    return [*own, *groups, *([] if is_essay else headed)]


def _listed(blocks: Sequence[Block], kind: str) -> Iterator[_Entry]:
    terms: list[Block] = []
    for place, block in enumerate(blocks):
        terms = [*terms[:20], block] if block.kind == kind else []
        if terms and (body := _below(blocks, place)):
            yield _Entry([plain(each.text) for each in terms], _definition(body), terms[0].start, body[0].end)
            terms = []


def _tabled(blocks: Sequence[Block], *, any_name: bool = False) -> Iterator[_Entry]:
    """A table of terms and their definitions is a glossary on any page."""
    name = meaning = None
    others: list[int] = []
    for block in blocks:
        if block.kind == "header":
            heads = [plain(each) for each in block.cells]
            patterns = (_TERM_COLUMN, _NAME_COLUMN) if any_name else (_TERM_COLUMN,)
            named = (place for each in patterns for place, head in enumerate(heads) if each.fullmatch(head))
            name = next(named, None)
            meaning = next((place for place, head in enumerate(heads) if _MEANING_COLUMN.search(head)), None)
            others = [
                place for place, head in enumerate(heads) if place not in (name, meaning) and _ALIAS_COLUMN.search(head)
            ]
        elif block.kind != "row":
            name = None
        elif name is not None and meaning is not None and len(block.cells) > max(name, meaning, *others):
            cells = [plain(each) for each in block.cells]
            aliases = [each.strip() for place in others for each in re.split(r"[,，、;；]", cells[place])]
            terms = [cells[name], *(each for each in aliases if re.search(r"\w", each) and each not in ("无", "N/A"))]
            if cells[name]:
                yield _Entry(terms, cells[meaning][:_MOST_DEFINITION_CHARS], block.start, block.end)


def _bold(blocks: Sequence[Block]) -> Iterator[_Entry]:
    """`**Term**: meaning`. Bold words that only begin a sentence are emphasis."""
    outermost = min((each.depth for each in blocks if each.kind == "item"), default=0)
    for place, block in enumerate(blocks):
        is_outer = (block.kind, block.depth) in (("text", 0), ("item", outermost))
        if not is_outer or not (found := _BOLD.match(block.text)) or is_link(block.text):
            continue
        term, separator = plain(found["term"]), _SEPARATOR.match(found["rest"])
        is_sentence = _IS.match(found["rest"])
        if not (separator or is_sentence or term.endswith((":", "："))):
            continue
        rest = block.text if is_sentence else found["rest"][separator.end() if separator else 0 :].strip()
        following = [each for each in blocks[place + 1 : place + 2] if each.kind == "text" and each.text[:2] != "**"]
        body = [block._replace(kind="text", text=rest)] if rest else _below(blocks, place) or following
        if body:
            written = unnumbered(term.rstrip(":： ")) + plain(found["aside"] or "")
            yield _Entry([written], _definition(body), block.start, body[0].end)


def _plain(blocks: Sequence[Block]) -> list[_Entry]:
    """`- Term: meaning`, or a term with its meaning in a list below it, where most items are so."""
    outermost = min((each.depth for each in blocks if each.kind == "item"), default=0)
    items = [place for place, each in enumerate(blocks) if each.kind == "item" and each.depth == outermost]
    items = items or [place for place, each in enumerate(blocks) if each.kind == "text"]
    entries = []
    for place, block in ((place, blocks[place]) for place in items if not is_link(blocks[place].text)):
        if found := _PLAIN_ENTRY.match(plain(block.text)):
            definition = found["rest"].strip()[:_MOST_DEFINITION_CHARS]
            entries.append(_Entry([found["term"].strip()], definition, block.start, block.end))
        elif body := _below(blocks, place):
            entries.append(_Entry([plain(block.text)], _definition(body), block.start, body[0].end))
    return entries if 2 * len(entries) > len(items) and (entries[1:] or blocks[items[0]].kind == "item") else []


def _below(blocks: Sequence[Block], place: int) -> list[Block]:
    following = (blocks[each] for each in range(place + 1, len(blocks)))
    return list(takewhile(lambda each: each.depth > blocks[place].depth, following))


def _definition(blocks: Sequence[Block]) -> str:
    return prose_of(blocks, _MOST_DEFINITION_CHARS)

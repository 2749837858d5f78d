"""What a question is about: things that it names, or that its conversation was last about."""

import re
from collections.abc import Iterable, Iterator, Sequence, Set
from functools import partial
from pathlib import PurePosixPath
from typing import NamedTuple

from more_itertools import map_reduce, unique_everseen

from graph.model.records import Concept, Statement
from graph.query.context import ReadContext
from graph.query.data.finding import named_tabular
from graph.query.lookup import named_exactly
from graph.query.mentions import named_files, possible_identifiers
from graph.query.search import Query, text_hits, vector_hits
from graph.snapshot.corpus import Corpus
from graph.snapshot.documents import STATEMENTS, Document, Partition
from graph.store import models
from graph.store.schema import fetch
from graph.text.hashing import digest
from graph.text.terms import count_terms, name_key, name_terms, units_of, words

_MOST_UNITS = 400
_LONGEST_NAME = 16
_MOST_NAMESAKES = 5
_CANDIDATES = 60
BY_ID = "its id"
# A statement resembles a text by meaning alone, by words alone, or by a fair share of both.
_CLOSE, _COVERED, _TOGETHER = 0.42, 0.6, 0.8

# Stop words of questions: they ask what is known of a thing, and for nothing in particular.
_GENERAL = name_terms(
    "rule convention guideline constraint lesson decision gotcha pitfall caveat history comment reason purpose "
    "know known recorded need should must watch out careful aware mind keep remember tell show explain mean "
    "why about any anything all before apply follow here like way exist there important regarding around "
    "change edit modify touch work write written done use code file function method class module"
)
_GENERAL_IN_CHINESE = re.compile(
    "为什么|是什么|有什么|有哪些|什么|哪些|规则|规范|约定|注意|事项|需要|修改|之前|关于|这样写|这么写|这里|文件|函数|[的要改时吗呢]"
)

_REMEMBERED = 10
_PRONOUN = re.compile(
    r"\b(?i:it|its|this one|that one)\b(?<!IT)|(?<!其)它|(?<![应不活])(?P<pointer>该|这个|那个|这条|那条|上述)(?=\w)"
)


class Found(NamedTuple):
    document: Document
    how: str


class Resemblance(NamedTuple):
    document: Document
    cosine: float
    coverage: float  # the share of the question's words that it has

    @property
    def score(self) -> float:
        return self.cosine + self.coverage

    @property
    def anchors(self) -> bool:
        return self.cosine >= _CLOSE or self.coverage >= _COVERED or (self.cosine > 0 and self.score >= _TOGETHER)


def named(context: ReadContext, text: str) -> list[Found]:
    tabular = (Found(each, "its name") for each in named_tabular(context, text))
    ids = (context.document(word.strip("`'\",.?()")) for word in [text.strip(), *text.split()[:_MOST_UNITS]])
    return [
        *(Found(each, BY_ID) for each in ids if each),
        *named_concepts(context, text),
        *tabular,
        *_code(context, text),
    ]


def distinct(found: Iterable[Found]) -> list[Found]:
    return list(unique_everseen(found, key=lambda each: each.document.id))


def resembling(context: ReadContext, text: str, *, vectors: bool) -> list[Resemblance]:
    """The statements that resemble a text in words or meaning, best first."""
    corpora, query = context.statement_corpora, Query.of(text)
    cosines = vector_hits(context, corpora, text, limit=_CANDIDATES // 2) if vectors else {}
    found = []
    for corpus in corpora.values():
        ids = {each.document.id for each in text_hits([corpus], query, partitions=STATEMENTS, limit=_CANDIDATES)}
        for document in map(corpus.documents.__getitem__, ids | (cosines.keys() & corpus.documents.keys())):
            coverage = len(corpus.matched(document, query.weights)) / max(len(query.weights), 2)
            found.append(Resemblance(document, cosines.get(document.id, 0), coverage))
    return sorted(found, key=lambda each: (-round(each.score, 6), each.document.id))


def named_concepts(context: ReadContext, text: str) -> Iterator[Found]:
    """The longest name wins: "sales order" is not also about "order"."""
    corpora = context.knowledge.corpora.values()
    known = [found for each in corpora if (found := each.derived("name prefixes", partial(_name_prefixes, each)))]
    if not known:
        return
    units = units_of(text)[:_MOST_UNITS]
    endings = [[], *map(units_of, context.knowledge.ontology().name_suffixes)]
    start = 0
    while start < len(units):
        longest, last = start, min(len(units), start + _LONGEST_NAME)
        while longest < last and any(tuple(units[start : longest + 1]) in each for each in known):
            longest += 1
        for end in range(longest, start, -1):
            keys = (name_key(units[start:end] + ending) for ending in endings)
            concepts = [each for key in keys for each in context.knowledge.under(key, Concept)]
            if concepts := [each for each in concepts if context.view.is_in_focus(each.scopes)]:
                for concept in concepts:
                    if document := context.document(concept.id):
                        is_alias = units_of(concept.name)[: end - start] != units[start:end]
                        yield Found(document, "an alias" if is_alias else "its name")
                start = end - 1
                break
        start += 1


def _name_prefixes(corpus: Corpus) -> set[tuple[str, ...]]:
    """The units with which the names of its concepts begin."""
    names = (key.split(" ")[1:] for key in corpus.by_key if key.startswith(name_key([])))
    return {tuple(name[:end]) for name in names for end in range(1, len(name) + 1)}


def _code(context: ReadContext, text: str) -> Iterator[Found]:
    """The files and symbols that are written as code."""
    identifiers = [name for name, certainty in possible_identifiers(text).items() if certainty == 1]
    for corpus in context.corpora.values():
        for files, certainty in named_files(corpus, text):
            yield from (Found(each, "its path") for each in files if certainty == 1 and len(files) <= _MOST_NAMESAKES)
        for name in identifiers:
            # In `Client._send` or `c.Copy`, the first part may be a subclass, a variable or a package.
            last = name.rpartition(".")[2]
            symbols = named_exactly(corpus, name) or (
                named_exactly(corpus, last) if "_" in last or not last.islower() else []
            )
            yield from (Found(each, "its name") for each in _likeliest(context, symbols))


def named_in_prose(context: ReadContext, text: str) -> list[Found]:
    """The symbols and files whose names are plain words of the text, as "retry delay" is `retry_delay`. Longest first.

    Such a word often means something else, so it takes more than this to answer from it.
    """
    plain = [each.lower() for each in words(text)[:_MOST_UNITS]]
    runs = (run for length in (3, 2, 1) for run in zip(*(plain[start:] for start in range(length)), strict=False))
    found: list[Found] = []
    taken: set[str] = set()
    for run in runs:
        if taken.issuperset(run) or _is_general(" ".join(run)):
            continue
        for corpus in context.corpora.values():
            stems = corpus.derived("files by stem", partial(_files_by_stem, corpus))
            names = {lead + joint.join(run) for joint in ("", "_") for lead in ("", "_")}
            groups = (each.get(name, ()) for each in (corpus.symbols_by_name, stems) for name in sorted(names))
            code = [each for group in groups for each in group if not each.is_test]
            found += [Found(each, "its name") for each in _likeliest(context, code)]
            taken.update(run if code else ())
    return distinct(found)


def _files_by_stem(corpus: Corpus) -> dict[str, list[Document]]:
    files = corpus.postings(Partition.SOURCE_FILE).documents
    return dict(map_reduce(files, lambda each: PurePosixPath(each.path).stem.lower().replace("-", "_")))


def _likeliest(context: ReadContext, namesakes: Sequence[Document]) -> Sequence[Document]:
    """Those that statements are about, if any is."""
    stated = [each for each in namesakes if any(context.knowledge.under(each.id, Statement))]
    return (stated or namesakes)[:_MOST_NAMESAKES]


def asks_only_for(text: str, things: Iterable[Document]) -> bool:
    """Whether a question only asks what is known of these things, as "rules for backoff" does."""
    return _is_general(text, name_terms(" ".join(name for each in things for name in _names_of(each))))


def _names_of(thing: Document) -> list[str]:
    record = thing.record if thing.body else None
    return [thing.name, thing.id, *(record.aliases if isinstance(record, Concept) else [])]


def _is_general(text: str, names: Set[str] = frozenset()) -> bool:
    return count_terms(_GENERAL_IN_CHINESE.sub(" ", text)).keys() <= _GENERAL | names


def only_points(text: str) -> bool:
    """Whether a question is little more than a pronoun, as "Who sends it?" is. It cannot be matched by resemblance."""
    return _PRONOUN.search(text) is not None and len(count_terms(text)) < 2


class Conversation:
    def __init__(self, context: ReadContext, name: str | None) -> None:
        self._context = context
        caller = context.view.caller
        self._key = digest(caller.user, caller.actor, name) if name else None

    def referent(self, text: str) -> tuple[Found | None, str]:
        """What a pronoun stands for, and the question without the words that only point."""
        match = _PRONOUN.search(text)
        recent = [each for each in map(self._context.document, self._recent()) if each] if match else []
        if not match or not recent:
            return None, text
        nouns = [self._noun_length(each, text[match.end() :]) if match["pointer"] else 0 for each in recent]
        document, noun = next((each for each in zip(recent, nouns, strict=True) if each[1]), (recent[0], 0))
        pronoun = text[match.start() : match.end() + noun]
        self._context.notes.append(f'"{pronoun}" is taken to mean {document.name} ({document.id}), anchored earlier')
        return Found(document, f'"{pronoun}"'), f"{text[: match.start()]} {text[match.end() + noun :]}"

    def remember(self, anchor: Document) -> None:
        if self._key:
            self._context.store.database.write(
                "knowledge.remember_anchor", key=self._key, anchor=anchor.id, most=_REMEMBERED
            )

    def _recent(self) -> list[str]:
        """Newest first."""
        found = fetch(self._context.store.database, models.Conversation, self._key) if self._key else None
        return list(found.anchors) if found else []

    def _noun_length(self, document: Document, rest: str) -> int:
        """In 该产线, 产线 describes the referent (一号产线), and is not a concept of its own."""
        concept = self._context.knowledge.get(document.id)
        names = (
            [concept.name, *concept.aliases, concept.definition] if isinstance(concept, Concept) else [document.name]
        )
        joined = " ".join("".join(units_of(name)) for name in names)
        return next((length for length in range(min(8, len(rest)), 1, -1) if rest[:length] in joined), 0)

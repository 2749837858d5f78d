"""Which questions the brief answers. A question takes the topic of the example in `phrasings.toml` that is nearest."""

import math
import posixpath
import re
import tomllib
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cache, lru_cache
from importlib.resources import files
from itertools import accumulate, pairwise
from typing import NamedTuple, cast

import numpy as np

from embeddings.backend import EmbeddingError, Vectors
from embeddings.embedder import Embedder
from graph.model.brief import Brief, Topic
from graph.model.recall import Recalled, RecallRequest
from graph.query.brief.answer import brief_of, place_named, with_imports
from graph.query.brief.layout import product_files
from graph.query.brief.text import briefs_lines
from graph.query.context import ReadContext
from graph.query.lookup import named_exactly
from graph.query.statement_text import token_count
from graph.snapshot.corpus import Corpus
from graph.text.terms import name_terms, without_cjk, words

_OTHER = "other"
_LEAST_COSINE, _LEAST_OVERLAP = 0.5, 0.45
# Each word that no example has, and that names no code, hints at a question about something else.
_PER_STRANGE_WORD = 0.07
# A longer text describes a task.
_MOST_CHARS = 200
_MOST_PLACES = 3
_MOST_GUESSES = 2
_NAME = re.compile(r"[A-Za-z_.][\w./:-]*[\w/]", re.ASCII)
_WRITTEN_AS_CODE = re.compile(r"\w/|\w\w\.[A-Za-z]|\w_\w|[a-z][A-Z]")
_PATH = re.compile(r".*/.*\.\w+|.*/|\w{2,}\.[a-z]{1,4}")
_AROUND_PRONOUN = re.compile(
    r"(?i)\b(?:the )?this (file|project)(?: (?:file|module|package|folder|class|code|repo))?\b"
)
_SHOWN: dict[Topic, list[Topic]] = {"modules": ["modules", "entry_points"], "fixes": ["fixes", "changes_with"]}
# On these the file that the asker works on is the subject, unless the question names another.
_FOLLOW_PATH = ("commands", "people", "changes_with", "conventions")


class Place(NamedTuple):
    repo: str
    path: str


class Phrasing(NamedTuple):
    topic: str
    text: str


def with_briefs(
    context: ReadContext, request: RecallRequest, recall: Callable[[ReadContext, RecallRequest], Recalled]
) -> Recalled:
    """What `recall` answers, and the facts too if the question is about layout, commands, risk, people or style."""
    if len(request.text) > _MOST_CHARS or not context.view.focused_steps:
        return recall(context, request)
    text, places, unknown = _subjects(context, request.text)
    if not (topic := topic_of(text, context.worker.embedder if request.vectors else None)):
        return recall(context, request)
    if unknown and not places:
        context.notes.append(f"{unknown[0]} is no indexed file or folder")
    elif (places := places or list(_default_places(context, request, topic)))[_MOST_PLACES:]:
        context.notes.append(f"the question fits {len(places):,} places; name a path, or pass --repo")
    found = [_brief(context, each, topic, request.limit) for each in places[:_MOST_PLACES]]
    totals = accumulate(token_count("\n".join(briefs_lines([each]))) for each in found)
    costs = [each for each in totals if each < request.max_tokens]
    spent = max(costs, default=0)
    notes = list(context.notes)
    answer = recall(context, request.model_copy(update={"max_tokens": request.max_tokens - spent}))
    if topic == "people":
        _drop_passages(answer)
    answer.briefs = found[: len(costs)]
    answer.tokens += spent
    answer.dropped += len(found) - len(costs)
    if found:
        answer.anchored, answer.near_misses = True, []
    if found and not answer.bundles:  # What `recall` noted is about a search that the answer does not rest on.
        context.notes, answer.anchors, answer.passages, answer.code_notes = notes, [], [], []
        del answer.unconfirmed[0 if topic == "people" else _MOST_GUESSES :]
    return context.complete(answer)


def topic_of(text: str, embedder: Embedder | None) -> Topic | None:
    """By meaning, or by shared words and characters where the model cannot be asked or does not read the language."""
    scores, least = _cosines(text, embedder), _LEAST_COSINE
    if scores is None:
        scores, least = _overlaps(text), _LEAST_OVERLAP
    best = int(np.argmax(scores))
    strange = sum(not name_terms(each) <= _known_terms() for each in words(without_cjk(text)))
    topic = _phrasings()[best].topic
    return cast(Topic, topic) if topic != _OTHER and scores[best] >= least + _PER_STRANGE_WORD * strange else None


def _brief(context: ReadContext, place: Place, topic: Topic, limit: int) -> Brief:
    return with_imports(context, brief_of(context, *place, _SHOWN.get(topic, [topic]), limit=limit))


def _drop_passages(answer: Recalled) -> None:
    """A page that mentions a file does not say who owns it. A passage that backs a statement stays."""
    alone = {each.id for each in answer.passages} - {each for bundle in answer.bundles for each in bundle[1:]}
    answer.passages = [each for each in answer.passages if each.id not in alone]
    answer.bundles = [each for each in answer.bundles if each[0] not in alone]
    answer.anchors = [each for each in answer.anchors if each.id not in alone]
    answer.anchored &= bool(answer.anchors or answer.bundles)


def _default_places(context: ReadContext, request: RecallRequest, topic: Topic) -> Iterator[Place]:
    is_here = topic in _FOLLOW_PATH or re.search(r"(?i)\b(?:this|here|it)\b|这", request.text)
    for repo in context.view.focused_steps:
        path = place_named(context.code(repo), request.path) if request.path and is_here else ""
        if path or topic != "changes_with":
            yield Place(repo, path or "")


def _subjects(context: ReadContext, question: str) -> tuple[str, list[Place], list[str]]:
    """The question with a pronoun for the code that it names, that code's places, and paths that name nothing."""
    places: list[Place] = []
    repos: list[Place] = []
    unknown: list[str] = []
    is_chinese = without_cjk(question) != question

    def replaced(found: re.Match[str]) -> str:
        name, focus = found[0], context.view.focused_steps
        if named := [Place(each, "") for each in focus if each.casefold() == name.casefold()]:
            repos.extend(named)
            return "这个项目" if is_chinese else "this project"
        is_code = _WRITTEN_AS_CODE.search(name) or question[: found.start()].endswith("`")
        if not is_code and name_terms(name) <= _known_terms():
            return name
        named = [Place(repo, each) for repo in focus for each in _places_named(context.code(repo), name)]
        places.extend(named)
        if not named and _PATH.fullmatch(name):
            unknown.append(name)
        elif not named:
            return name
        return "这个文件" if is_chinese else "this file"

    text = _AROUND_PRONOUN.sub(r"this \1", _NAME.sub(replaced, question).replace("`", ""))
    inside = [each for each in places if not repos or Place(each.repo, "") in repos]
    return text, list(dict.fromkeys(inside or ([] if unknown else repos))), unknown


def _places_named(corpus: Corpus, name: str) -> Sequence[str]:
    """By its path, by the end of its path, or as the file of a symbol."""
    if exact := place_named(corpus, name.partition("::")[0]):
        return [exact]
    by_name = corpus.derived("places by name", lambda: _by_name(corpus))
    ending = name.strip("/")
    paths = [
        each for each in by_name.get(posixpath.basename(ending).lower(), ()) if "/" not in ending or ending in each
    ]
    return paths or sorted({each.path for each in named_exactly(corpus, name) if not each.is_test})


def _by_name(corpus: Corpus) -> dict[str, list[str]]:
    """All files by their names, and product code also by its files' stems and its folders' names."""
    found: dict[str, dict[str, None]] = {}
    for path in corpus.files:
        found.setdefault(posixpath.basename(path).lower(), {})[path] = None
    for path in (each.path for each in product_files(corpus, "")):
        *folders, name = path.split("/")
        found.setdefault(name.partition(".")[0].strip("_").lower(), {})[path] = None
        for depth, folder in enumerate(folders, 1):
            found.setdefault(folder.lower(), {})["/".join(folders[:depth]) + "/"] = None
    return {name: sorted(paths, key=lambda each: (not each.endswith("/"), len(each))) for name, paths in found.items()}


@cache
def _phrasings() -> list[Phrasing]:
    topics = tomllib.loads(files(__package__).joinpath("phrasings.toml").read_text("utf-8"))
    return [Phrasing(topic, each) for topic, texts in topics.items() for each in texts]


@cache
def _known_terms() -> frozenset[str]:
    return frozenset().union(*(name_terms(each.text) for each in _phrasings() if each.topic != _OTHER))


def _cosines(text: str, embedder: Embedder | None) -> Vectors | None:
    try:
        if not embedder or not embedder.is_downloaded or (without_cjk(text) != text and not embedder.reads_chinese):
            return None
        cosines: Vectors = _vectors(embedder) @ embedder.embed_query(text.rstrip("?？ "))
    except EmbeddingError:  # `recall` has a note on that.
        return None
    return cosines


@lru_cache(maxsize=2)
def _vectors(embedder: Embedder) -> Vectors:
    is_read = np.array([embedder.reads_chinese or each.text.isascii() for each in _phrasings()])
    read = embedder.embed([each.text for each, wanted in zip(_phrasings(), is_read, strict=True) if wanted])
    vectors = np.zeros((len(is_read), read.shape[1]), np.float32)
    vectors[is_read] = read
    return vectors


def _overlaps(text: str) -> Vectors:
    """For each example, the mean of its TF-IDF cosine and the share of the question that its whole topic covers.

    Search terms would not do, since they lack the words that make a question.
    """
    examples, holders = _example_features()

    def weight(features: set[str]) -> float:
        return sum(math.log((len(examples) + 1) / (holders[each] or 1)) ** 2 for each in features)

    own = _features(text)
    # A pair that straddles two words is rarely in any example, so coverage counts single characters.
    units = {each for each in own if len(each) == 1 or each.isascii()}
    covered: defaultdict[str, set[str]] = defaultdict(set)
    for phrasing, features in zip(_phrasings(), examples, strict=True):
        covered[phrasing.topic] |= units & features
    cosines = [weight(own & each) / (math.sqrt(weight(own) * weight(each)) or 1) for each in examples]
    shares = [weight(covered[each.topic]) / (weight(units) or 1) for each in _phrasings()]
    return np.array([(a + b) / 2 for a, b in zip(cosines, shares, strict=True)], np.float32)


@cache
def _example_features() -> tuple[list[set[str]], Counter[str]]:
    examples = [_features(each.text) for each in _phrasings()]
    return examples, Counter(each for features in examples for each in features)


def _features(text: str) -> set[str]:
    """Words, and for Chinese the characters and their pairs."""
    found: set[str] = set()
    for word in words(text.lower()):
        found |= {word} if without_cjk(word) == word else {*word, *map("".join, pairwise(word))}
    return found

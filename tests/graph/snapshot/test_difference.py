"""A snapshot that is made by difference is the one that would be made afresh."""

import random
import threading
from collections import Counter

import numpy as np
import pytest

from graph.snapshot.corpus import Corpus, QueryTerms
from graph.snapshot.documents import Document
from graph.snapshot.memo import Memo, cached_property

WORDS = [f"w{number}" for number in range(30)]
GROUPS = ("files", "files_by_name", "symbols_by_path", "symbols_by_name", "by_summary", "by_key", "skipped")


def random_fields(chance):
    path, qualname = f"{chance.choice('ab')}/{chance.choice('cde')}.py", chance.choice(["", "f", "G", "G.f", "h"])
    return {
        "id": f"r:{path}::{qualname}",
        "kind": "function" if qualname else "file",
        "name": qualname or path,
        "shelf": "symbol" if qualname else "sourcefile",
        "terms": Counter(chance.choices(WORDS, k=chance.randrange(8))),
        "path": path,
        "qualname": qualname,
        "summary": chance.choice([None, "x", "y"]),
        "keys": chance.sample("klm", chance.randrange(3)),
        "unresolved": chance.randrange(3),
        "skip": chance.choice([None, "binary"]),
    }


def moved(corpus, *, removed, added):
    documents = [Document.of(each["id"], each, corpus.vocabulary) for each in added]
    return corpus.moved(corpus.position + 1, removed=removed, added=documents)


def ids_in(value):
    if isinstance(value, Document):
        return value.id
    return {key: ids_in(each) for key, each in value.items()} if isinstance(value, dict) else list(map(ids_in, value))


def plain_bm25(counts, query):
    mean = sum(each.total() for each in counts) / len(counts) or 1

    def gain(term, own):
        holders = sum(term in each for each in counts)
        rarity = np.log((len(counts) + 1) / (holders + 0.5))
        return query[term] * rarity * own[term] * 2.2 / (own[term] + 1.2 * (0.25 + 0.75 * own.total() / mean))

    return [sum(gain(term, own) for term in query) for own in counts]


@pytest.mark.parametrize("seed", range(5))
def test_any_run_of_differences_equals_a_rebuild_and_scores_by_bm25(seed):
    chance, corpus, present = random.Random(seed), Corpus("code:r"), {}
    for _ in range(40):
        added = {each["id"]: each for each in (random_fields(chance) for _ in range(chance.randrange(6)))}
        removed = [each for each in present if each in added or chance.random() < 0.15]
        present = {key: each for key, each in present.items() if key not in removed} | added
        corpus = moved(corpus, removed=removed, added=added.values())

        rebuilt = moved(Corpus("code:r"), removed=[], added=present.values())
        assert [ids_in(getattr(corpus, each)) for each in GROUPS] == [ids_in(getattr(rebuilt, each)) for each in GROUPS]
        assert corpus.unresolved == rebuilt.unresolved
        query = {term: 1 + chance.random() for term in (*chance.sample(WORDS, 5), "unknown")}
        for partition in {each["shelf"] for each in present.values()}:
            own = [present[key] for key in sorted(present) if present[key]["shelf"] == partition]
            assert ids_in(corpus.postings(partition).documents) == [each["id"] for each in own]
            scores = QueryTerms(query).scores(corpus, partition).tolist()
            assert scores == QueryTerms(query).scores(rebuilt, partition).tolist()
            assert scores == pytest.approx(plain_bm25([each["terms"] for each in own], query))


def test_a_value_that_is_being_made_holds_up_no_other_and_is_made_once():
    started, may_end, made, memo = threading.Event(), threading.Event(), [], Memo()

    class Holder:
        def __init__(self, name):
            self.name = name

        @cached_property
        def value(self):
            return memo("value", self.make, given=self.name)

        def make(self):
            made.append(self.name)
            if self.name == "slow":
                started.set()
                assert may_end.wait(60)
            return self.name

    threads = [threading.Thread(target=lambda: Holder("slow").value) for _ in range(2)]
    for thread in threads:
        thread.start()
    assert started.wait(60)
    assert Holder("quick").value == "quick"
    assert all(each.is_alive() for each in threads)
    may_end.set()
    for thread in threads:
        thread.join()
    assert made == ["slow", "quick"]


@pytest.mark.parametrize("seed", range(20))
def test_ids_that_earlier_snapshots_followed_lead_where_they_would_afresh(seed):
    chance, corpus, commits = random.Random(seed), Corpus("code:r"), []
    files = [f"r:{name}.py" for name in "abc"]
    ids = [*files, *(f"{file}::{name}" for file in files for name in "fg")]
    for number in range(25):
        moves = chance.sample(chance.choice([files, ids[3:]]), 2) if chance.random() < 0.2 else []
        # An early time puts it among the older commits, as a merged branch does.
        past = {"sha": f"{number:040}", "time": chance.randrange(30), "touched": chance.sample(ids, 2), "moves": moves}
        commit = {"id": f"r@{number}", "kind": "commit", "name": "", "shelf": "commit", **past}
        flipped = chance.choice(ids)
        is_there = flipped in corpus.documents
        code = [] if is_there else [{"id": flipped, "kind": "function", "name": "", "shelf": "symbol"}]
        corpus = moved(corpus, removed=[flipped] if is_there else [], added=[commit, *code])
        commits.append(commit)
        for each in commits:
            afresh = [corpus.history.follow(touched, each["sha"]) for touched in each["touched"]]
            assert list(corpus.history.follow_all(each["touched"], each["sha"])) == afresh

"""The design's properties, on random histories indexed in random order, against a model that is a dictionary."""

import json
import uuid
from typing import NamedTuple

import pytest
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

from api.service import Service
from graph.model.access import SERVICE
from graph.model.reads import LocateRequest

MODULES = ("alpha", "beta", "gamma")
FUNCTIONS = ("walk", "swim", "climb")
WORDS = ("otter", "heron", "lynx")

functions = st.tuples(
    st.sampled_from(WORDS), st.frozensets(st.tuples(*map(st.sampled_from, (MODULES, FUNCTIONS))), max_size=2)
)
modules = st.none() | st.dictionaries(st.sampled_from(FUNCTIONS), functions, min_size=1)
edits = st.dictionaries(st.sampled_from(MODULES), modules, min_size=1)
# Each commit has an earlier one as its parent, so histories branch.
histories = st.lists(st.tuples(st.integers(0, 10), edits, st.booleans()), min_size=2, max_size=5)
orders = st.lists(st.tuples(st.integers(0, 10), st.booleans()), min_size=2, max_size=6)


class Modelled(NamedTuple):
    sha: str
    tree: dict
    ancestors: frozenset

    def symbols(self):
        return {f"{module}.py::{name}": word for module, body in self.tree.items() for name, (word, _) in body.items()}

    def calls(self):
        return {
            (f"{module}.py::{name}", f"{other}.py::{callee}")
            for module, body in self.tree.items()
            for name, (_, targets) in body.items()
            for other, callee in targets
            if callee in self.tree.get(other, ())
        }


def source(own, body):
    imports = sorted({f"import {module}\n" for _, targets in body.values() for module, _ in targets if module != own})
    definitions = [
        f"def {name}():\n    '{word}'\n"
        + "".join(f"    {module}.{callee}()\n".replace(f"{own}.", "") for module, callee in sorted(targets))
        for name, (word, targets) in body.items()
    ]
    return "".join([*imports, *definitions])


def build(repo, history):
    commits = []
    for number, (choice, edit, is_fix) in enumerate(history):
        parent = commits[choice % len(commits)] if commits else Modelled("", {}, frozenset())
        if commits:
            repo.git("checkout", "-q", "--detach", parent.sha)
        files = {
            f"{name}.py": body and source(name, body) for name, body in edit.items() if body or name in parent.tree
        }
        sha = repo.commit(files, f"{'Fix crash in' if is_fix else 'Extend'} {WORDS[number % 3]} work {number}")
        tree = {name: body for name, body in (parent.tree | edit).items() if body}
        commits.append(Modelled(sha, tree, parent.ancestors | {sha}))
    return commits


def observe(lore, name, **axes):
    """Symbols, calls and commits, as reads show them."""

    def search(text, kind):
        return lore.ask("browse", name, text=text, kind=kind, limit=100, vectors=False, **axes)["items"]

    symbols = {item["id"].partition(":")[2]: word for word in WORDS for item in search(word, "function")}
    calls = {(each, callee) for each in symbols for callee in lore.neighbours(name, each, "CALLS", **axes)}
    return symbols, calls, {item["id"].partition("@")[2] for item in search("work", "commit")}


def stored_facts(lore, name, step):
    """Everything that holds at a Step. A rebuild cannot know the symbol moves between earlier Steps."""
    holds = "x.timeline = $timeline AND x.frm <= $step < x.to"
    fields = "a.id, replace(type(x), 'PAST_', ''), b.id, x.confidence"
    edges = f"MATCH (a)-[x:!MOVED_TO&!PAST_MOVED_TO]->(b) WHERE {holds} RETURN {fields}"
    rows = [list(row) for row in lore.cypher(edges, timeline=f"code:{name}", step=step)]
    for each in lore.service.store.versions.changes(f"code:{name}", base=0, position=step).added:
        rows.append([each.get(field) for field in ("id", "kind", "terms", "summary", "unresolved", "touched")])
    return sorted(json.dumps(row, sort_keys=True).replace(name, "") for row in rows)


def plain_graph(lore, name):
    """Symbols, calls and commits, as Cypher without a time filter shows them."""
    symbols = lore.cypher("MATCH (s:Symbol {repo: $name}) RETURN s.path + '::' + s.name", name=name)
    calls = lore.cypher("MATCH (a:Symbol {repo: $name})-[:CALLS]->(b) RETURN a.id, b.id", name=name)
    commits = lore.cypher("MATCH (c:Commit {repo: $name}) RETURN c.sha", name=name)
    pairs = [tuple(end.partition(":")[2] for end in call) for call in calls]
    return sorted(each for (each,) in symbols), sorted(pairs), sorted(sha for (sha,) in commits)


@pytest.fixture(scope="module")
def replica(settings):
    """Has none of the first service's caches."""
    service = Service(settings)
    yield service
    service.close()


@settings(max_examples=10, deadline=None, phases=[Phase.generate], suppress_health_check=list(HealthCheck))
@given(history=histories, order=orders)
def test_any_order_of_indexing_agrees_with_the_model(lore, replica, new_repo, history, order):
    repo = new_repo()
    name, commits = repo.path.name, build(repo, history)
    head, past = None, {}
    question = {"text": "otter lynx crash when it swims", "vectors": False}
    for choice, plain in order:
        commit = commits[choice % len(commits)]
        repo.git("checkout", "-q", *(("-B", "main") if plain else ("--detach",)), commit.sha)
        result = lore.index(repo, rev=None if plain else commit.sha)
        head = commit if plain else head or commits[0]

        # Success means committed: a service that took no part in the write sees it at once.
        assert replica.locate(SERVICE, LocateRequest(repo=name, at=commit.sha, **question)).commit == commit.sha
        assert observe(lore, name, at=commit.sha) == (commit.symbols(), commit.calls(), commit.ancestors)

        assert plain_graph(lore, name) == tuple(map(sorted, (head.symbols(), head.calls(), head.ancestors)))

        # A replay changes nothing.
        again = lore.index(repo, rev=None if plain else commit.sha)
        assert (again.changed, again.step, again.revision) == (False, result.step, result.revision)
        past[result.revision] = (head, lore.ask("locate", name, **question))

    # A past answer never changes, whoever gives it.
    for revision, (then, answer) in past.items():
        assert observe(lore, name, known_at=revision) == (then.symbols(), then.calls(), then.ancestors)
        assert lore.ask("locate", name, known_at=revision, **question) == answer
        assert replica.locate(SERVICE, LocateRequest(repo=name, known_at=revision, **question)).model_dump() == answer

    # Incremental ingest equals a clean rebuild.
    rebuilt = lore.index(repo, name=f"r{uuid.uuid4().hex[:8]}")
    assert stored_facts(lore, name, result.step) == stored_facts(lore, rebuilt.repo, rebuilt.step)

"""The references in a snapshot are the edges that Neo4j has at its Step."""

import random

from graph.model.access import SERVICE
from graph.model.reads import ReadRequest
from graph.query.references import VisibleReferences
from graph.store.walks import Route

KINDS = [
    ("in", "CALLS"),
    ("in", "USES"),
    ("in", "IMPORTS"),
    ("in", "EXTENDS"),
    ("out", "EXTENDS"),
    ("out", "OVERRIDES"),
]


def module(chance, number):
    base, called = (chance.randrange(6) for _ in range(2))
    return (
        f"import m{base}, m{called}\n\n\nclass C({f'm{base}.C' * (base < number)}):\n"
        f"    def run(self):\n        return m{called}.f{chance.randrange(2)}(m{base}.f0)\n\n\n"
        f"def f{chance.randrange(2)}(x):\n    return m{called}.C().run()\n"
    )


def test_references_made_by_difference_equal_the_stored_edges(lore, repo):
    chance, name, commits = random.Random(1), repo.path.name, []
    for step in range(6):
        changed = chance.sample(range(6), 2) if step else range(6)
        commits.append(repo.commit({f"m{each}.py": module(chance, each) for each in changed}))
        lore.index(repo)
    call = lore.ask("traverse", repo, id="m0.py", via=["DEFINES", "CALLS"], direction="out", hops=3)["edges"]
    lore.ask("retract", repo, id=next(each["id"] for each in call if each["type"] == "CALLS"), reason="It is no fact.")
    lore.ask("retract", repo, id=f"{name}:m1.py::C", reason="It is no fact.")
    found = set()
    for commit in [*chance.sample(commits, 6), None]:
        context = lore.service.context(SERVICE, ReadRequest(repo=name, at=commit))
        ids, references = list(context.code(name).documents), VisibleReferences(context)
        for direction, kind in KINDS:
            adjacency = context.adjacency(Route(outward=[kind], inward=[kind]))
            adjacency.load(ids)
            groups = [group for each in ids for group in adjacency.groups(each, direction)]
            stored = {each.node: [(confidence, end) for end, confidence in each.edges] for each in groups}
            assert {each: list(ends) for each in ids if (ends := references.ends(each, direction, kind))} == stored
            found |= {(direction, kind)} if stored else set()
    assert found == set(KINDS)

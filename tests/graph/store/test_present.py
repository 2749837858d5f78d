"""With no time filter, the plain labels and types show the present and nothing else."""

import time
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest

from graph.errors import LorebaseError
from graph.model.ids import edge_id
from graph.store import drafts, present
from graph.store.edges import Sight
from graph.store.walks import Adjacency, Route

LIB = "class Signer:\n    def sign(self):\n        return 1\n\n\ndef spare():\n    return 'x'\n"


def calling(*names):
    return "from lib import Signer\n" + "".join(f"def {name}():\n    Signer().sign()\n" for name in names)


def callers(lore, repo):
    query = "MATCH (c)-[:CALLS]->(:Symbol {name: 'sign', repo: $repo}) RETURN c.name"
    return sorted(name for (name,) in lore.cypher(query, repo=repo.path.name))


def claims(lore, repo):
    query = "MATCH (c:Claim)-[:ABOUT]->(s:Symbol {repo: $repo}) RETURN c.text, c.grade, c.conditions"
    return sorted(map(list, lore.cypher(query, repo=repo.path.name)))


def double_click(lore, entity_id):
    query = "MATCH (:Entity {id: $id})-[edge]-(other) RETURN type(edge), other.name"
    return sorted(map(tuple, lore.cypher(query, id=entity_id)))


def retract(lore, target):
    return lore.ask("retract", id=target, reason="It is wrong")["revision"]


def killed(*_, **__):
    raise LorebaseError("killed")


@pytest.fixture
def signer(lore, repo):
    repo.commit({"lib.py": LIB, "use.py": calling("kept", "gone")})
    lore.index(repo)
    return f"{repo.path.name}:lib.py::Signer.sign"


def test_the_callers_are_the_heads_whatever_history_branches_and_retractions_there_are(lore, repo, signer):
    name, first = repo.path.name, repo.git("rev-parse", "HEAD")
    repo.commit({"use.py": calling("kept", "new", "wrong")})
    lore.index(repo)
    repo.git("checkout", "-q", "-b", "side")
    side = repo.commit({"use.py": calling("beside")})
    assert not lore.index(repo, rev=side).is_head
    assert callers(lore, repo) == ["kept", "new", "wrong"]

    repo.git("checkout", "-q", "main")
    repo.commit({"more.py": calling("buried")})
    lore.index(repo)
    revisions = [retract(lore, each) for each in (f"{name}:more.py", edge_id("CALLS", f"{name}:use.py::wrong", signer))]
    assert double_click(lore, signer) == [("CALLS", "kept"), ("CALLS", "new"), ("DEFINES", "Signer")]
    symbols = lore.cypher("MATCH (s:Symbol {repo: $repo}) RETURN s.qualname ORDER BY s.qualname", repo=name)
    assert [each for (each,) in symbols] == ["Signer", "Signer.sign", "kept", "new", "spare", "wrong"]

    past = "MATCH (c:PastSymbol)-[call:PAST_CALLS]->(:Past {id: $id}) WHERE call.frm <= 1 < call.to RETURN c.name"
    assert sorted(each for (each,) in lore.cypher(past, id=signer)) == ["gone", "kept"]
    for at, then in ((first, ["use.py::gone", "use.py::kept"]), (side, ["use.py::beside"])):
        assert lore.neighbours(repo, "lib.py::Signer.sign", "CALLS", "in", at=at) == then
    for revision in revisions:
        lore.ask("undo", target=str(revision))
    assert callers(lore, repo) == ["buried", "kept", "new", "wrong"]


def test_a_branch_costs_its_difference(lore, repo):
    repo.commit({"lib.py": LIB} | {f"use{number}.py": calling("user") for number in range(20)})
    name = lore.index(repo).repo
    repo.git("checkout", "-q", "-b", "side")
    side = repo.commit({"use0.py": calling("user", "beside")})
    place = {"timeline": f"code:{name}", "step": lore.index(repo, rev=side).step}
    written = "x.timeline = $timeline AND $step IN [x.frm, x.to]"
    owners = lore.cypher(f"MATCH (x:FactPack) WHERE {written} RETURN DISTINCT x.owner", **place)
    assert sorted(each for (each,) in owners) == [f"{name}:use0.py", f"{name}@{side}"]
    edges = lore.cypher(f"MATCH ()-[x]->(target) WHERE {written} RETURN type(x), target.name", **place)
    assert sorted(map(tuple, edges)) == [
        ("PAST_CALLS", "Signer"),
        ("PAST_CALLS", "sign"),
        ("PAST_DEFINES", "beside"),
        ("PAST_TOUCHED", "use0.py"),
    ]


def test_the_claims_are_the_live_ones_in_todays_wording(lore, repo, signer):
    revised = lore.claim(repo, "Signing is slow.", about=[signer])
    lore.apply(repo, {"op": "revise", "id": revised, "text": "Signing takes a key.", "conditions": ["v2 only"]})
    retract(lore, lore.claim(repo, "Anybody may sign.", about=[signer]))
    lore.claim(repo, "Keys were short.", about=[signer], expires="2020-01-01")
    lore.claim(repo, "Tokens will replace it.", about=[signer], valid_from="2999-01-01")
    lore.propose(repo, {"op": "add_claim", "kind": "constraint", "text": "Only proposed.", "about": [signer]})
    assert claims(lore, repo) == [["Signing takes a key.", "asserted", ["v2 only"]]]
    assert [name for kind, name in double_click(lore, signer) if kind == "ABOUT"] == ["Signing takes a key."]
    versions = "MATCH (v:Version {label: 'Claim', scope: $repo, status: 'retracted'}) RETURN v.text"
    assert lore.cypher(versions, repo=repo.path.name)[0][0] == "Anybody may sign."


def test_time_alone_ends_a_claim(lore, repo, signer):
    lore.claim(repo, "For a moment.", about=[signer], expires=(datetime.now(UTC) + timedelta(seconds=3)).isoformat())
    deadline = time.monotonic() + 600
    while claims(lore, repo):
        assert time.monotonic() < deadline
        time.sleep(0.2)


def test_a_reverted_fix_and_a_metrics_formula_are_visible(lore, repo, signer):
    fix = repo.commit({"lib.py": LIB.replace("1", "2")}, "Fix the crash in sign")
    revert = repo.commit({"lib.py": LIB}, f'Revert "Fix the crash in sign"\n\nThis reverts commit {fix}.')
    lore.index(repo)
    query = (
        "MATCH (:Symbol {id: $id})<-[:FIXED_AT]-(bug:Incident)-[:REVERTED_BY]->(c:Commit) RETURN bug.reverted_by, c.sha"
    )
    assert [revert, revert] in map(list, lore.cypher(query, id=signer))
    repo.commit({"lib.py": LIB.replace("1", "2")}, f"Reapply it\n\nThis reverts commit {revert}.")
    lore.index(repo)
    assert [revert, revert] not in map(list, lore.cypher(query, id=signer))

    metric = lore.concept(repo, "Refund rate", kind="metric", numerator="refunds", denominator="orders")
    assert lore.cypher("MATCH (c:Concept {id: $id}) RETURN c.formula", id=metric)[0][0] == "(refunds) / (orders)"


def test_a_link_between_services_comes_and_goes_with_either_side(lore, repo, new_repo):
    name, client = repo.path.name, new_repo()
    route = f'from flask import Flask\napp = Flask("a")\n@app.get("/{name}/total")\ndef total():\n    pass\n'
    repo.commit({"app.py": route})
    client.commit({"ask.py": f'import requests\ndef ask():\n    requests.get("http://{name}/{name}/total")\n'})
    for each in (client, repo):
        lore.index(each)
    query = "MATCH (a:Symbol)-[:CONSUMES]->(:Contract {repo: $repo})<-[:PROVIDES]-(b) RETURN a.name, b.name"
    assert list(map(list, lore.cypher(query, repo=name))) == [["ask", "total"]]
    client.commit({"ask.py": "def ask():\n    pass\n"})
    lore.index(client)
    assert lore.cypher(query, repo=name) == []


def test_an_unpublished_step_is_not_in_the_present(lore, repo, signer, monkeypatch):
    repo.commit({"use.py": calling("unpublished")})
    monkeypatch.setattr(drafts.Draft, "publish", killed)
    with pytest.raises(LorebaseError, match="killed"):
        lore.index(repo)
    assert callers(lore, repo) == ["gone", "kept"]


def test_reads_are_right_while_a_move_is_cut_off_and_the_next_writer_finishes_it(lore, repo, signer, monkeypatch):
    repo.commit({"use.py": calling("kept", "new")})
    with monkeypatch.context() as patch:
        patch.setattr(present.Mover, "place", killed)
        lore.index(repo)
        assert callers(lore, repo) == ["gone", "kept"]
        assert lore.neighbours(repo, "lib.py::Signer.sign", "CALLS", "in") == ["use.py::kept", "use.py::new"]
    assert not lore.index(repo).changed
    assert callers(lore, repo) == ["kept", "new"]


def test_a_walk_misses_no_edge_that_changes_sides_meanwhile(lore, repo, signer):
    names = [f"caller{number:02}" for number in range(40)]
    repo.commit({"use.py": calling(*names)})
    then = lore.index(repo).revision

    def move():
        for _ in range(3):
            lore.ask("undo", target=str(retract(lore, signer)))

    with ThreadPoolExecutor(1) as pool:
        moving = pool.submit(move)
        while not moving.done():
            found = lore.neighbours(repo, "lib.py::Signer.sign", "CALLS", "in", known_at=then, max_nodes=100)
            assert found == [f"use.py::{name}" for name in names]
        moving.result()


def test_inheritance_is_followed_across_the_present_and_the_past(lore, repo):
    classes = "class A: ...\nclass B(A): ...\nclass C(B): ...\nclass D(C): ...\n"
    repo.commit({"a.py": classes})
    timeline = f"code:{lore.index(repo).repo}"
    repo.commit({"a.py": classes.replace("C(B)", "C")})
    lore.index(repo)
    a, b, c, d = (f"{repo.path.name}:a.py::{each}" for each in "ABCD")

    def walked(step, route):
        adjacency = Adjacency(lore.service.store.database, Sight({timeline: step}), route)
        direction, start = ("out", d) if route.outward else ("in", a)
        adjacency.load([start], hops=4)
        groups = (group for node in (a, b, c, d) if node in adjacency for group in adjacency.groups(node, direction))
        return {group.node: [end for end, _ in group.edges] for group in groups}

    assert walked(1, Route(outward=["EXTENDS"])) == {d: [c], c: [b], b: [a]}
    assert walked(1, Route(inward=["EXTENDS"])) == {a: [b], b: [c], c: [d]}
    assert walked(1, Route(inward=["EXTENDS"], max_nodes=2)) == {a: [b], b: [c]}
    assert walked(2, Route(outward=["EXTENDS"])) == {d: [c]}

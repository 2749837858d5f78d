import pytest

from graph.errors import BadInput
from graph.query import traverse


@pytest.fixture(scope="module")
def calls(lore, new_repo):
    repo = new_repo()
    chain = "def a(): b()\ndef b(): c()\ndef c(): d()\ndef d(): b()\n"
    star = "def hub(): pass\n" + "".join(f"def spoke{n}(): hub()\n" for n in range(20))
    vague = "class Oven:\n    def preheat(self): pass\ndef cook(thing):\n    thing.preheat()\n"
    repo.commit({"chain.py": chain, "star.py": star, "vague.py": vague})
    lore.index(repo)
    return lambda start, **fields: lore.ask("traverse", repo, id=start, **{"via": "CALLS", **fields})


def names(walk):
    return [node["name"] for node in walk["nodes"]]


def test_a_walk_that_reaches_everything_is_complete_even_through_a_cycle(calls):
    walk = calls("a", direction="out", hops=10)
    assert (names(walk), len(walk["edges"]), walk["stopped_by"]) == (["a", "b", "c", "d"], 4, None)
    assert calls("a", direction="out", hops=3)["stopped_by"] is None


def test_each_limit_is_named(calls, monkeypatch):
    assert (names(walk := calls("a", direction="out", hops=2)), walk["stopped_by"]) == (["a", "b", "c"], "hops")
    assert (len(names(walk := calls("hub", max_nodes=5))), walk["stopped_by"]) == (5, "max_nodes")
    assert (len(names(walk := calls("hub", fan_out=3))), walk["stopped_by"]) == (4, "fan_out")
    assert calls("hub", max_nodes=21)["stopped_by"] is None
    monkeypatch.setattr(traverse, "_SECONDS", -1)
    assert calls("hub")["stopped_by"] == "time"


def test_every_edge_joins_listed_nodes(calls):
    walk = calls("hub", via=[], hops=3, max_nodes=7)
    assert {end for edge in walk["edges"] for end in (edge["source"], edge["target"])} == {
        n["id"] for n in walk["nodes"]
    }


def test_direction(calls):
    assert names(calls("b", direction="in")) == ["b", "a", "d"]
    assert names(calls("b", direction="out")) == ["b", "c"]


def test_a_shared_name_is_only_possible_and_counts_as_unresolved(calls):
    walk = calls("cook", direction="out")
    assert [edge["confidence"] for edge in walk["edges"]] == ["possible"]
    assert walk["unresolved_calls"] == 1
    assert calls("cook", direction="out", certain=True)["edges"] == []


def test_an_unknown_edge_type_gets_the_nearest(calls):
    with pytest.raises(BadInput, match="try CALLS"):
        calls("a", via="CALL")

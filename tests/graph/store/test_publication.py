"""A Step is seen whole or not at all, whatever happens to its writer."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from graph.errors import LorebaseError, NotFound, Unavailable
from graph.store import drafts, leases
from graph.store.database import OutOfMemory
from graph.store.leases import Lease, LeaseBusy
from graph.store.writes import GraphWriter

BEFORE = {"lib.py": "def old(): pass\n", "user.py": "import lib\ndef main(): lib.old()\n"}
AFTER = {"lib.py": "def new(): pass\n", "user.py": "import lib\ndef main(): lib.new()\n"}


def refuse(*_):
    raise LorebaseError("cut off")


@pytest.mark.parametrize("point", ["_replace_packs", "_close_edges", "_open_edges", "publish"])
def test_a_cut_off_step_is_unseen_and_the_next_writer_rolls_it_back(lore, repo, monkeypatch, point):
    first = repo.commit(BEFORE)
    before = lore.index(repo)
    repo.commit(AFTER)
    with monkeypatch.context() as patch, pytest.raises(LorebaseError, match="cut off"):
        patch.setattr(drafts.Draft, point, refuse)
        lore.index(repo)
    assert lore.ask("status", repo)["revision"] == before.revision
    assert lore.neighbours(repo, "lib.py::old", "CALLS", "in") == ["user.py::main"]

    repo.git("reset", "-q", "--hard", first)
    repo.commit({"other.py": ""})
    assert lore.index(repo).step == 2
    assert lore.neighbours(repo, "user.py::main", "CALLS") == ["lib.py::old"]
    assert [item["name"] for item in lore.ask("browse", repo, text="old", kind="function", vectors=False)["items"]] == [
        "old",
        "main",
    ]
    assert lore.cypher("MATCH (e:Entity|Past {id: $id}) RETURN e", id=f"{repo.path.name}:lib.py::new") == []


def test_a_first_index_that_was_cut_off_is_no_repo(lore, repo, monkeypatch):
    repo.commit(BEFORE)
    with monkeypatch.context() as patch, pytest.raises(LorebaseError):
        patch.setattr(drafts.Draft, "publish", refuse)
        lore.index(repo)
    with pytest.raises(NotFound, match="no repo named"):
        lore.neighbours(repo, "lib.py::old", "CALLS", "in")
    repo.commit(AFTER)
    assert lore.index(repo).step == 1
    symbols = lore.cypher("MATCH (s:Symbol {repo: $repo}) RETURN s.name ORDER BY s.name", repo=repo.path.name)
    assert [name for (name,) in symbols] == ["main", "new"]


def test_a_reader_sees_the_old_step_until_the_new_one_is_published(lore, repo, monkeypatch):
    repo.commit(BEFORE)
    lore.index(repo)
    repo.commit(AFTER)
    seen, write = [], drafts.Draft.write

    def write_then_look(*arguments, **options):
        write(*arguments, **options)
        seen.append(lore.neighbours(repo, "user.py::main", "CALLS"))
        seen.append(lore.ask("browse", repo, text="new", kind="function", vectors=False)["items"])

    monkeypatch.setattr(drafts.Draft, "write", write_then_look)
    lore.index(repo)
    assert seen == [["lib.py::old"], []]
    assert lore.neighbours(repo, "user.py::main", "CALLS") == ["lib.py::new"]


def test_writers_at_once_get_one_step_for_each_commit(lore, repo, new_repo):
    shas = [repo.commit(files) for files in (BEFORE, AFTER)]
    other = new_repo()
    other.commit(BEFORE)
    jobs = [(repo, shas[0]), (repo, shas[1]), (repo, shas[1]), (other, None), (other, None)]
    with ThreadPoolExecutor(len(jobs)) as pool:
        results = list(pool.map(lambda job: lore.index(job[0], rev=job[1]), jobs))
    revisions = sorted(result.revision for result in results if result.changed)
    assert revisions == list(range(revisions[0], revisions[0] + 3))
    assert lore.neighbours(repo, "user.py::main", "CALLS") == ["lib.py::new"]
    assert lore.neighbours(repo, "user.py::main", "CALLS", at=shas[0]) == ["lib.py::old"]


def test_a_dead_holders_lease_runs_out_and_its_late_write_is_refused(lore, repo, monkeypatch):
    database, key = lore.service.store.database, f"test {repo.path.name}"
    with Lease(database, key).held(wait=0), pytest.raises(LeaseBusy), Lease(database, key).held(wait=0):
        pass
    monkeypatch.setattr(leases, "LEASE_SECONDS", 0.3)
    monkeypatch.setattr(Lease, "_renew", lambda *_: None)
    with (
        Lease(database, key).held(wait=0) as stalled,
        Lease(database, key).held(wait=60),
        pytest.raises(Unavailable, match="took over"),
    ):
        stalled.writing(lambda tx: None)


def test_a_batch_that_runs_out_of_memory_is_halved(lore, repo, monkeypatch):
    add, refused = GraphWriter.add_edges, threading.Event()

    def small_heap(graph, edges, **options):
        add(graph, edges, **options)
        if len(edges) > 1:
            refused.set()
            raise OutOfMemory("too large")

    monkeypatch.setattr(GraphWriter, "add_edges", small_heap)
    repo.commit(BEFORE)
    assert lore.index(repo).symbols == 2 and refused.is_set()
    assert lore.neighbours(repo, "user.py::main", "CALLS") == ["lib.py::old"]

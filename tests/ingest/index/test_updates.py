import gc
import json
from base64 import urlsafe_b64decode
from collections import defaultdict

import pytest

from graph.collector import collector_paused
from graph.errors import NotFound
from graph.folders import home_path
from graph.model.sources import Pack
from graph.snapshot.corpus import Corpus
from graph.store.blobs import blob_sha
from graph.text.hashing import digest
from ingest import versions
from ingest.git.checkout import Checkout
from ingest.index import push, workspace
from tests.graph.govern.test_erasure import everything_stored

LIBRARY = "def load(path):\n    return open(path).read()\n\n\ndef save(path, text):\n    open(path, 'w').write(text)\n"
USER = "from lib import load\n\n\ndef main():\n    return load('x')\n"


def written_at(lore, result):
    """The ids of the versions that a Step opened."""
    spans = lore.service.store.versions.opened(f"code:{result.repo}", after=result.step - 1, until=result.step)
    return sorted(each.version["id"].partition(":")[2] for each in spans if each.version["kind"] != "commit")


def sent_by_index(lore, repo, monkeypatch, before_index=lambda: None):
    """By command, the requests of one `index`."""
    sent, post = defaultdict(list), lore.client.post

    def record(command, body):
        sent[command].append(json.loads(body) if isinstance(body, str) else body)
        if command == "index":
            before_index()
        return post(command, body)

    with monkeypatch.context() as patched:
        patched.setattr(lore.client, "post", record)
        lore.index(repo)
    return sent


def fetched_packs(lore, repo, monkeypatch):
    """From now on, the keys of the packs that are read from the store."""
    fetched, packs = [], lore.service.store.blobs.packs

    def recording(keys):
        for key, pack in packs(keys):
            fetched.extend([key] if key.startswith(f"{repo.path.name}/") else [])
            yield key, pack

    monkeypatch.setattr(lore.service.store.blobs, "packs", recording)
    return fetched


def test_an_edit_writes_only_what_changed_and_keeps_inbound_calls(lore, repo):
    repo.commit({"lib.py": LIBRARY, "user.py": USER})
    lore.index(repo)
    repo.commit({"lib.py": "# Moves every line down.\n" + LIBRARY.replace(".read()", ".read().strip()")})
    result = lore.index(repo)
    assert written_at(lore, result) == ["lib.py", "lib.py::load"]
    assert lore.neighbours(repo, "lib.py::load", "CALLS", "in") == ["user.py::main"]
    assert lore.ask("resolve", repo, id="save")["ranges"] == [[6, 7]]


def test_only_missing_blobs_and_commits_travel(lore, repo, monkeypatch):
    repo.commit({"lib.py": LIBRARY, "user.py": USER})
    lore.index(repo)
    first = repo.git("rev-parse", "HEAD")
    repo.commit({"extra.py": "EXTRA = 1\n"})
    sent = sent_by_index(lore, repo, monkeypatch)
    ((blob,),) = (each["blobs"] for each in sent["index/blobs"])
    assert Pack.decode(urlsafe_b64decode(blob["pack"])).text == "EXTRA = 1\n"
    assert first not in [each["sha"] for upload in sent["index/commits"] for each in upload["commits"]]
    assert {entry["path"] for each in (*sent["index/plan"], *sent["index"]) for entry in each["tree"]} == {"extra.py"}


def test_a_large_trees_parses_are_freed_and_an_update_fetches_those_that_it_needs(lore, repo, monkeypatch):
    monkeypatch.setattr(workspace, "_MOST_PARSES_KEPT", 2)
    repo.commit({"lib.py": LIBRARY, "user.py": USER, "other.py": "def unrelated():\n    pass\n"})
    lore.index(repo)
    fetched = fetched_packs(lore, repo, monkeypatch)
    repo.commit({"user.py": USER.replace("load", "save")})
    lore.index(repo)
    assert repo.git("rev-parse", "HEAD:lib.py") in map(blob_sha, fetched)
    assert repo.git("rev-parse", "HEAD:other.py") not in map(blob_sha, fetched)
    assert lore.neighbours(repo, "user.py::main", "CALLS", "out") == ["lib.py::save"]


def test_an_index_reads_back_no_pack_that_it_was_sent(lore, repo, monkeypatch):
    repo.commit({"lib.py": LIBRARY, "user.py": USER})
    fetched = fetched_packs(lore, repo, monkeypatch)
    lore.index(repo)
    assert fetched == []
    repo.commit({"lib.py": LIBRARY + "\n\ndef more():\n    pass\n"})
    lore.index(repo)
    # The file as it was is compared with the new one, to find what moved.
    assert list(map(blob_sha, fetched)) == [repo.git("rev-parse", "HEAD~:lib.py")]


def test_a_service_that_lost_the_base_gets_the_whole_tree(lore, repo, monkeypatch):
    repo.commit({"lib.py": LIBRARY, "user.py": USER, "old.py": ""})
    lore.index(repo)
    repo.commit({"old.py": None, "lib.py": "def load(): ..."})
    sent = sent_by_index(lore, repo, monkeypatch, before_index=lore.service._indexer.forget)
    assert [len(each["tree"]) for each in sent["index"]] == [1, 2]
    assert lore.neighbours(repo, "user.py::main", "CALLS") == ["lib.py::load"]
    with pytest.raises(NotFound):
        lore.ask("resolve", repo, id="old.py")


def test_a_difference_gives_the_step_that_the_whole_tree_gives(lore, repo, monkeypatch):
    repo.commit({"a": "file", "b/c.py": USER, "d.py": LIBRARY, "e.py": "E = 1"})
    lore.index(repo)
    for name in ("a", "b/c.py", "e.py"):
        (repo.path / name).unlink()
    (repo.path / "b").rmdir()
    (repo.path / "e.py").symlink_to("d.py")
    (repo.path / "d.py").chmod(0o755)
    repo.commit({"a/x y.py": USER, "b": "file"})
    first = lore.index(repo)
    monkeypatch.setattr(Checkout, "tree_changes", lambda *_: None)
    again = lore.index(repo)
    assert (first.files, again.changed, again.step) == (4, False, first.step)


@pytest.mark.parametrize("is_damaged", [False, True])
def test_after_a_restart_an_update_fetches_only_the_files_that_it_concerns(lore, repo, monkeypatch, is_damaged):
    others = {f"m{number}.py": f"def f{number}(): ...\n" for number in range(20)}
    repo.commit({"lib.py": "", "user.py": USER, **others})
    lore.index(repo)
    lore.service._indexer.forget()
    for file in (home_path() / "workspaces").glob(f"{digest(repo.path.name)}.*") if is_damaged else ():
        file.write_bytes(file.read_bytes()[:-9])
    repo.commit({"lib.py": LIBRARY})
    fetched = fetched_packs(lore, repo, monkeypatch)
    sent = sent_by_index(lore, repo, monkeypatch)
    assert (len(sent["index"][0]["tree"]), len(set(fetched))) == ((22, 22) if is_damaged else (1, 2))
    assert lore.neighbours(repo, "user.py::main", "CALLS") == ["lib.py::load"]


def test_a_stop_saves_the_updates_that_were_too_small_to_save(lore, repo, monkeypatch):
    repo.commit({"lib.py": "", "user.py": USER, "other.py": ""})
    lore.index(repo)
    monkeypatch.setattr(workspace, "_UNSAVED_SHARE", 1)
    repo.commit({"lib.py": LIBRARY})
    lore.index(repo)
    lore.service._indexer.close()
    lore.service._indexer.forget()
    repo.commit({"other.py": "def other(): ...\n"})
    assert [each["path"] for each in sent_by_index(lore, repo, monkeypatch)["index"][0]["tree"]] == ["other.py"]


def test_the_snapshots_of_earlier_updates_are_freed_without_the_cycle_collector(lore, repo):
    """It goes by the number of objects, and a snapshot is a few huge ones."""
    repo.commit({"a.py": "def f(): ...\n", "README.md": "# A\n\nCall `f()`.\n"})
    lore.index(repo)
    lore.claim(repo, "Always call it.", about=["a.py::f"])
    with collector_paused():
        for number in range(5):
            repo.commit({"a.py": f"def f(): ...\ndef g{number}(): ...\n"})
            lore.index(repo)
        alive = [each for each in gc.get_objects() if type(each) is Corpus and each.timeline.endswith(repo.path.name)]
    assert {each.position for each in alive if each.timeline.startswith("code:")}.isdisjoint({2, 3})


def test_after_a_restart_a_change_that_concerns_many_files_fetches_them_together(lore, repo, monkeypatch):
    repo.commit({"lib.py": "", **{f"m{number}.py": f"{USER}# {number}" for number in range(20)}})
    lore.index(repo)
    lore.service._indexer.forget()
    monkeypatch.setattr(workspace, "_MOST_SINGLE_LOADS", 3)
    repo.commit({"lib.py": LIBRARY})
    queries, packs = [], lore.service.store.blobs.packs
    monkeypatch.setattr(lore.service.store.blobs, "packs", lambda keys: queries.append(1) or packs(keys))
    lore.index(repo)
    assert len(queries) < 12
    assert len(lore.neighbours(repo, "lib.py::load", "CALLS", "in", fan_out=50)) == 20


def test_edges_of_unchanged_files_are_repaired_both_ways(lore, repo):
    repo.commit({"user.py": USER, "lib.py": ""})
    lore.index(repo)
    assert lore.neighbours(repo, "user.py::main", "CALLS") == []
    repo.commit({"core.py": LIBRARY, "lib.py": "from core import load\n"})
    lore.index(repo)
    assert lore.neighbours(repo, "user.py::main", "CALLS") == ["core.py::load"]
    repo.commit({"core.py": None})
    lore.index(repo)
    assert lore.neighbours(repo, "user.py::main", "CALLS") == []


def test_a_removed_symbol_says_where_it_was_last_seen(lore, repo):
    first = repo.commit({"lib.py": LIBRARY})
    lore.index(repo)
    repo.commit({"lib.py": ""})
    lore.index(repo)
    with pytest.raises(NotFound, match=f"last seen with --at {first[:12]}"):
        lore.ask("resolve", repo, id="lib.py::save")


def test_a_new_extractor_reads_everything_again(lore, repo, monkeypatch):
    repo.commit({"lib.py": LIBRARY, "user.py": USER})
    first = lore.index(repo)
    monkeypatch.setattr(push, "reader_version", lambda: "other")
    second = lore.index(repo)
    assert (second.step, written_at(lore, second)) == (first.step + 1, ["lib.py", "user.py"])
    monkeypatch.setattr(versions, "RESOLVER", versions.RESOLVER + 1)
    assert lore.index(repo).step == second.step + 1
    assert lore.neighbours(repo, "lib.py::load", "CALLS", "in") == ["user.py::main"]


def test_what_is_skipped_is_named_on_every_run(lore, repo):
    (repo.path / "link.py").symlink_to("lib.py")
    repo.commit({"lib.py": LIBRARY, "data.bin": b"\0\1\2\3" * 100, "huge.min.js": "var a=1;" * 700_000, "empty.py": ""})
    expected = {"data.bin": "binary", "huge.min.js": "too large", "link.py": "symlink"}
    for _ in range(2):
        assert {each.path: each.reason for each in lore.index(repo).skipped} == expected
    assert lore.ask("resolve", repo, id="empty.py")["skipped_files"] == 3


def test_a_blob_that_the_clone_lacked_is_read_once_a_clone_has_it(lore, repo):
    repo.commit({"lib.py": LIBRARY, "user.py": USER})
    sha = repo.git("rev-parse", "HEAD:lib.py")
    (repo.path / ".git/objects" / sha[:2] / sha[2:]).unlink()
    assert [(each.path, each.reason) for each in lore.index(repo).skipped] == [("lib.py", "missing from this clone")]
    repo.git("hash-object", "-w", "lib.py")
    assert lore.index(repo).skipped == []
    assert lore.neighbours(repo, "user.py::main", "CALLS") == ["lib.py::load"]


def test_awkward_names_and_encodings_reach_the_store_intact(lore, repo):
    long_name, deep_path = "长" * 990, "/".join(["深" * 80] * 10) + "/it's {x} `y`.py"
    files = {
        "a.py": "def b(): pass\n",
        "a.py::b": "Not a symbol.\n",
        deep_path: f"def {long_name}(): pass\n",
        "wide.py": "def größe():\r\n    '''Maß'''\r\n".encode("utf-16"),
        "broken.py": "def bad(:\n    pass\n\n\ndef after():\n    pass\n",
    }
    repo.commit(files)
    result = lore.index(repo)
    assert "broken.py" in result.notes[0]
    assert lore.ask("resolve", repo, id="a.py::b")["kind"] == "function"
    assert lore.ask("resolve", repo, id=long_name)["path"] == deep_path
    assert lore.ask("resolve", repo, id="größe")["doc"] == "Maß"
    assert lore.ask("resolve", repo, id="after")["ranges"] == [[5, 6]]


def test_a_secret_is_not_stored(lore, repo):
    secret = "ghp_" + "a1B2" * 9
    repo.commit({"conf.py": f'TOKEN = "{secret}"\n'}, f"Use {secret}")
    lore.index(repo)
    assert secret not in lore.text("resolve", repo, id="conf.py", depth="evidence")
    # Not by a search for the whole of it: that request is redacted too, and then finds the mark.
    assert secret[4:].lower() not in everything_stored(lore)

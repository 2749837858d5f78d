import pytest

from graph.errors import NotFound
from ingest import push, versions

LIBRARY = "def load(path):\n    return open(path).read()\n\n\ndef save(path, text):\n    open(path, 'w').write(text)\n"
USER = "from lib import load\n\n\ndef main():\n    return load('x')\n"


def written_at(lore, result):
    """The ids of the versions that a Step opened."""
    query = "MATCH (v:Version {timeline: $timeline, frm: $step}) WHERE v.kind <> 'commit' RETURN v.id"
    return sorted(
        row[0].partition(":")[2] for row in lore.cypher(query, timeline=f"code:{result.repo}", step=result.step)
    )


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
    sent, post = {}, lore.client.post
    monkeypatch.setattr(lore.client, "post", lambda command, body: post(command, sent.setdefault(command, body)))
    lore.index(repo)
    assert "EXTRA" in sent["index/blobs"] and "def load" not in sent["index/blobs"]
    assert f'"sha":"{first}"' not in sent["index/commits"]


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
    assert lore.ask("browse", repo, text=secret, vectors=False)["items"] == []

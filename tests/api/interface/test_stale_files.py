import json
import os

from api.checkout.staleness import Comparison

ODD = ['"quoted".py', "line\nbreak.py", "-dash 库存.py", "a::b.py", "{0}[a](b).py"]


def compared(repo, commit, answer):
    stale = Comparison(repo.path, commit).staleness(answer, "shop")
    return {each.path: each.reason for each in stale.files}, stale.others


def test_reads_flag_what_changed_here_in_every_format(lore, repo, shop):
    name = f"库 {repo.path.name}"
    repo.commit({"sub/cart.py": "def total(): return 1\n", "other.py": "x = 1\n"})
    lore.index(repo, name=name)

    def read(*arguments, **options):
        return lore.cli(*arguments, cwd=repo.path / "sub", **options).stdout

    assert json.loads(read("resolve", "total", "--json"))["stale_files"] == []
    repo.commit({"other.py": "x = 2\n"})
    (repo.path / "sub/cart.py").write_text("def total(): return 2\n")
    flagged = [{"path": "sub/cart.py", "reason": "edited"}]
    answer = json.loads(read("resolve", "total", "--json", "--repo", name))
    assert (answer["stale_files"], answer["other_stale_files"]) == (flagged, 1)
    assert read("resolve", "total").endswith("in sub/cart.py (edited), 1 file that this answer does not name\n")
    sarif = read("check", "--diff", "-", "--format", "sarif", stdin=f"{repo.git('diff')}\n".encode())
    assert json.loads(sarif)["runs"][0]["properties"]["stale_files"] == flagged
    assert "stale" not in read("resolve", "total", "--at", "HEAD~1")
    assert "stale" not in read("resolve", f"{shop.name}:shop/cart.py")


def test_every_kind_of_change_counts_and_a_touch_does_not(repo):
    names = ["committed.py", "staged.py", "deleted.py", "touched.py", "reverted.py", "mode.py", *ODD]
    commit = repo.commit(dict.fromkeys(names, "a\n"))
    repo.commit({"committed.py": "b\n", "reverted.py": "b\n", "new.py": ""})
    for name in ("staged.py", *ODD):
        (repo.path / name).write_text("b\n")
    repo.git("add", "staged.py")
    (repo.path / "reverted.py").write_text("a\n")
    (repo.path / "deleted.py").unlink()
    (repo.path / "mode.py").chmod(0o755)
    os.utime(repo.path / "touched.py", (1, 1))
    expected = dict.fromkeys(["committed.py", "staged.py", *ODD], "edited") | {"deleted.py": "deleted"}
    ids = [f"shop:{name.replace('::', ':%3A')}::f" for name in names]
    assert compared(repo, commit, {"items": [{"id": each} for each in ids]}) == (expected, 1)
    assert compared(repo, commit, "\n".join(f"{name}:1" for name in names)) == (expected, 1)


def test_a_namesake_elsewhere_is_not_the_file(repo):
    commit = repo.commit({"a.py": ""})
    repo.commit({"a.py": "x"})
    assert compared(repo, commit, "sub/a.py data.py a.pyi other:a.py") == ({}, 1)
    assert compared(repo, commit, {"files": [{"id": "other:a.py", "path": "a.py"}]}) == ({}, 1)


def test_comparing_writes_nothing_and_runs_no_configured_program(repo, tmp_path):
    commit = repo.commit({".gitattributes": "*.py filter=a=b diff=x eol=crlf\n", "a.py": "a\n", "b.py": "a\n"})
    for setting in ("filter.a=b.clean", "filter.a=b.process", "diff.x.textconv", "diff.external", "core.fsmonitor"):
        repo.git("config", setting, f"touch '{tmp_path}/ran'; cat")
    repo.git("config", "filter.a=b.required", "true")
    (repo.path / "a.py").write_text("b\n")
    (repo.path / "b.py").write_bytes(b"a\r\n")
    index = (repo.path / ".git/index").read_bytes()
    assert compared(repo, commit, "a.py b.py") == ({"a.py": "edited"}, 0)
    assert not (tmp_path / "ran").exists()
    assert (repo.path / ".git/index").read_bytes() == index


def test_a_commit_that_the_clone_lacks_is_said_and_a_bare_clone_says_nothing(repo, tmp_path):
    commit = repo.commit({"a.py": ""})
    stale = Comparison(repo.path, "1" * 40).staleness("a.py", "shop")
    assert "lacks commit 111111111111" in stale.lines()[0]
    assert stale.added_to({"notes": []})["notes"] == [stale.problem]
    repo.git("clone", "-q", "--bare", ".", str(tmp_path / "bare"))
    assert Comparison(tmp_path / "bare", commit).staleness("a.py", "shop") is None

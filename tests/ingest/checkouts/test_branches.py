"""What reads and `index` say where several branches are in use."""

import json

JUNK = "def junk():\n    return 1\n"
PARSE = "def parse(url):\n    host = url.netloc.split(':')[0]\n    return host\n"


def changes(lore, repo, subject, **fields):
    return [each["change"] for each in lore.ask("history", repo, id=subject, **fields)["events"]]


def test_a_commit_is_not_credited_with_the_way_back_from_another_branch(lore, repo):
    first = repo.commit({"junk.py": JUNK, "kept.py": "def kept():\n    pass\n"})
    lore.index(repo)
    repo.git("switch", "-qc", "side")
    side = repo.commit({"junk.py": None, "kept.py": "def kept():\n    print()\n", "own.py": "class own:\n    x = 1\n"})
    assert lore.index(repo).file_changes.model_dump() == {"added": 1, "changed": 1, "removed": 1}
    repo.git("switch", "-q", "main")
    repo.commit({"notes.txt": "Nothing.\n"})
    assert lore.index(repo).file_changes.model_dump() == {"added": 1, "changed": 0, "removed": 0}
    last = repo.commit({"junk.py": JUNK.replace("1", "3")})
    lore.index(repo)

    junk, kept, own = (f"{repo.path.name}:{each}.py::{each}" for each in ("junk", "kept", "own"))
    assert changes(lore, repo, junk) == [f"appeared at {first[:12]}", f"changed at {last[:12]}"]
    assert changes(lore, repo, kept) == [f"appeared at {first[:12]}"]
    assert changes(lore, repo, junk, at=side) == [f"appeared at {first[:12]}", f"gone at {side[:12]}"]
    assert changes(lore, repo, own) == [f"not in this commit, but at {side[:12]}"]


def test_an_old_branch_keeps_its_fixes_across_a_later_move_and_is_told_which_it_lacks(lore, repo):
    repo.commit({"net.py": PARSE.replace("[0]", "[1]")})
    early = repo.commit({"net.py": PARSE}, "Fix the crash on a URL with no port")
    repo.commit({"net.py": None, "src/net.py": PARSE})
    late = repo.commit({"src/net.py": "def parse(url):\n    return url.hostname or ''\n"}, "Fix the leak of passwords")
    lore.index(repo)

    def fixes():
        answer = json.loads(lore.cli("resolve", "parse", "--json", cwd=repo.path).stdout)
        return {each["commit"]: each["story"].get("lacking", False) for each in answer["incidents"]}

    assert fixes() == {early: False, late: False}
    repo.git("switch", "-qc", "old", early)
    repo.commit({"notes.txt": "Nothing.\n"})
    assert fixes() == {early: False, late: True}
    (repo.path / "net.py").write_text(PARSE.replace("return host", "return host.lower()"))
    for command in (["resolve", "parse"], ["recall", "Why is `parse` so?"]):
        assert "this checkout does not have that commit" in lore.cli(*command, cwd=repo.path).stdout
    incidents = json.loads(lore.cli("check", "--json", cwd=repo.path).stdout)["incidents"]
    assert {each["commit"]: each.get("lacking", False) for each in incidents} == {early: False, late: True}


def test_no_fix_is_called_lacking_where_the_branch_began_in_a_gap_of_the_history(lore, repo, tmp_path):
    repo.commit({"net.py": PARSE.replace("[0]", "[1]")})
    repo.commit({"net.py": PARSE}, "Fix the crash on a URL with no port")
    lore.index(repo)
    fork, *_ = (repo.commit({"notes.txt": f"{number}\n"}) for number in range(3))
    repo.git("clone", "-q", "--depth=1", repo.path.as_uri(), str(shallow := tmp_path / repo.path.name))
    assert lore.index(shallow).is_head
    repo.git("switch", "-qc", "old", fork)
    repo.commit({"notes.txt": "2\n"})
    (fix,) = json.loads(lore.cli("resolve", "parse", "--json", cwd=repo.path).stdout)["incidents"]
    assert "lacking" not in fix["story"]


def test_new_code_at_the_former_place_of_deleted_code_has_none_of_its_fixes(lore, repo):
    repo.commit({"util.py": PARSE})
    repo.commit({"util.py": None, "net.py": PARSE})
    repo.commit({"net.py": PARSE.replace("[0]", "[-2]")}, "Fix the crash on a URL with no port")
    repo.commit({"net.py": None, "notes.txt": "Nothing.\n"})
    lore.index(repo)
    (repo.path / "util.py").write_text("def parse(rows):\n    return list(rows)\n")
    assert json.loads(lore.cli("resolve", "parse", "--json", cwd=repo.path).stdout)["incidents"] == []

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
    assert changes(lore, repo, own) == [f"only beside the head, at {side[:12]}"]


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
    assert "this checkout does not have that commit" in lore.cli("resolve", "parse", cwd=repo.path).stdout

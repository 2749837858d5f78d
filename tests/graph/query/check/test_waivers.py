import json
import re

import pytest

from tests.graph.query.check.conftest import diff_of

ADMIN = """def purge(user):
    log(user)
    flush()
    require_admin(user)
    log(user)
    flush()

    count = 0
    return count
"""


def inserted(text, line, new="    drop_all()\n"):
    lines = text.splitlines(keepends=True)
    return "".join([*lines[:line], new, *lines[line:]])


def waive(lore, repo, diff):
    return lore.apply(repo, json.loads(re.search(r'\{"op".*', lore.text("check", repo, diff=diff))[0]))["id"]


@pytest.fixture
def guarded(lore, repo):
    repo.commit({"admin.py": ADMIN, "admin.cfg": ADMIN})
    lore.index(repo)
    repo.rule = lore.claim(repo, "Check the role first.", blocking=True, conditions=[{"path": "admin.*"}])
    return repo


@pytest.mark.parametrize("name", ["admin.py", "admin.cfg"])
def test_a_change_has_another_key_at_each_place_and_the_same_in_each_form_of_diff(lore, guarded, name):
    def key(text, *options):
        return lore.ask("check", guarded, diff=diff_of(guarded, {name: text}, *options))["change"]

    texts = [inserted(ADMIN, line) for line in range(10)]
    texts += [ADMIN.replace("    log(user)\n", "", 1), "".join(ADMIN.rsplit("    log(user)\n", 1))]
    assert len(set(keys := list(map(key, texts)))) == len(texts)
    assert key(texts[5], "-U0") == key(texts[5], "-U9") == keys[5]


def test_a_waiver_holds_when_the_lines_near_it_change_and_once_it_is_indexed(lore, guarded):
    guarded.git("switch", "-qc", "topic")
    guarded.commit({"admin.py": inserted(ADMIN, 6)})
    waive(lore, guarded, guarded.git("diff", "main...topic"))
    guarded.git("switch", "-q", "main")
    twin = "def reset(user):\n    flush()\n\n\n"
    guarded.commit(
        {"admin.py": (upstream := twin + ADMIN.replace("count = 0", "count = 1").replace("(user):", "(user, x):"))}
    )
    lore.index(guarded)
    for line in (2, 6):  # in the other function, and before the check of the role
        assert not lore.ask("check", guarded, diff=diff_of(guarded, {"admin.py": inserted(upstream, line)}))["passed"]
    guarded.git("merge", "-q", "topic", "--no-edit")
    diff = guarded.git("diff", "HEAD^", "HEAD")
    assert lore.ask("check", guarded, diff=diff)["passed"]
    lore.index(guarded)
    answer = lore.ask("check", guarded, diff=diff)
    assert (answer["files"][0]["fit"], answer["passed"]) == ("applied", True)


def test_a_rule_about_two_repos_blocks_a_token_for_one_and_can_be_waived(lore, guarded, new_repo):
    (other := new_repo()).commit({"kumquat.py": "def ripen(): pass\n"})
    lore.index(other)
    ours, theirs = guarded.path.name, other.path.name
    about = [f"{ours}:admin.py::purge", f"{theirs}:kumquat.py::ripen"]
    hidden = lore.claim(guarded, "Kumquats depend on it.", about=about, blocking=True)
    lore.claim(other, "No kumquat here.", blocking=True, conditions=[{"path": "*"}])
    job = lore.using(lore.ask("token/create", name=f"ci-{ours}", roles=["reader"], repos=[ours])["token"])
    diff = diff_of(guarded, {"admin.py": inserted(ADMIN, 4)})
    for form in ("text", "markdown", "sarif"):
        answer = job.ask("check", guarded, diff=diff, format=form)
        assert [each["id"] for each in answer["constraints"] if each["blocks"]] == [guarded.rule, "hidden-rule"]
        assert "may not read" in answer["report"] and not answer["passed"]
        assert not re.search(f"(?i)kumquat|{theirs}|{hidden}", json.dumps(answer))
    assert job.ask("check", diff=diff_of(guarded, {"notes.txt": "x\n"}))["passed"]
    waiver = waive(lore, guarded, diff)  # It names both rules, so the token cannot read it either.
    answer = job.ask("check", guarded, diff=diff)
    assert answer["passed"] and waiver not in json.dumps(answer)

import json
import re
from html import unescape

import pytest
from markdown_it import MarkdownIt

from api.checkout.place import checkout_marks
from graph.errors import BadInput
from tests.graph.query.check.conftest import LIMITS, TOTAL_TEST, build_billing, diff_of

FLOATS = {"limits.py": LIMITS.replace("int(each)", "float(each)")}
HOSTILE = "Keep <img src=x> [a](http://e.example) @team #1 `b` {0} **c**\n/merge\n</details>\n# d"


@pytest.fixture(scope="module")
def ruled(lore, new_repo):
    repo = build_billing(new_repo())
    lore.index(repo)
    parse, bill = (f"{repo.name}:limits.py::{name}" for name in ("parse_limits", "Bill"))
    test = f"{repo.name}:tests/test_limits.py::test_total"
    repo.block = lore.claim(repo, HOSTILE, about=[parse], blocking=True, conditions=[{"version": ">=2"}])
    repo.schema = lore.claim(repo, "Never edit a migration.", blocking=True, conditions=[{"path": "db"}])
    repo.cents = lore.claim(repo, "Bills are in cents.", about=[bill], checked_by=[test])
    repo.concept = lore.concept(repo, "Limits", mappings=[{"target": parse, "field": "raw", "empty": "no limit"}])
    repo.tenant = lore.claim(repo, "Each tenant has its own.", about=[repo.concept], kind="decision")
    taught = [f"{repo.name}@fix-{repo.guard[:12]}"]
    repo.lesson = lore.claim(repo, "Old clients send nothing.", kind="lesson", learned_from=taught)
    lore.claim(repo, "This has lapsed.", about=[parse], blocking=True, expires="2020-01-01")
    lore.propose(repo, {"op": "add_claim", "kind": "constraint", "text": "Unread.", "about": [parse], "blocking": True})
    return repo


def check(lore, repo, files, **fields):
    return lore.ask("check", repo, diff=diff_of(repo, files), **fields)


def ids(answer, name="constraints"):
    return [each["id"] for each in answer[name]]


def test_rules_are_reached_by_symbol_concept_and_incident_and_nothing_is_written(lore, ruled):
    before = lore.ask("status")["revision"]
    answer = check(lore, ruled, FLOATS)
    assert ids(answer) == [ruled.block, ruled.tenant, ruled.concept]
    assert ids(answer, "lessons") == [ruled.lesson]
    assert [each["of"] for each in answer["untested"]] == [ruled.block, ruled.concept]
    assert answer["untested"][1]["case"] == "raw is empty: no limit"
    assert (answer["passed"], lore.ask("status")["revision"]) == (False, before)
    assert check(lore, ruled, FLOATS, limit=1)["left_out"] == {"constraints": 2, "untested": 1}


def test_a_verdict_that_passes_still_points_at_what_to_read(lore, ruled):
    text = lore.text("check", ruled, diff=diff_of(ruled, FLOATS), version="1.0")
    assert "has 3 rules to read" in text


def test_only_a_blocking_claim_that_applies_fails_a_change(lore, ruled):
    method = check(lore, ruled, {"limits.py": LIMITS.replace('"Bill"', '"Invoice"')})
    assert (method["passed"], ids(method), method["untested"]) == (True, [ruled.cents], [])
    assert method["tests"][0]["reason"] == f"checks {ruled.cents}"
    neighbour = LIMITS.replace("def default_limits():\n", "def new():\n    pass\n\n\ndef default_limits():\n")
    assert ids(check(lore, ruled, {"limits.py": neighbour})) == []
    assert check(lore, ruled, FLOATS, version="1.4")["passed"]
    weakened = check(lore, ruled, {"tests/test_limits.py": "from limits import total\n"})
    assert "deletes its test tests/test_limits.py::test_total" in str(weakened["untested"])
    for files in ({"db/2.sql": "y\n"}, {"db/1.sql": None, "old/1.sql": "x\n"}, {"db/x.bin": b"\0\1"}):
        assert [each["id"] for each in check(lore, ruled, files)["constraints"] if each["blocks"]] == [ruled.schema]
    assert not check(lore, ruled, {"limits.py": None})["passed"]


def test_a_diff_that_does_not_fit_says_so_and_cannot_slip_past_a_block(lore, ruled):
    hunk = "@@ -3 +3 @@\n-never there\n+x\n"
    answer = lore.ask("check", ruled, diff=f"--- a/limits.py\n+++ b/limits.py\n{hunk}", format="text")
    assert (answer["fits"], answer["passed"], answer["constraints"][0]["confidence"]) == (False, False, "possible")
    assert "does not fit the indexed commit in limits.py" in answer["report"]
    hidden = (
        "diff --git a/limits.py b/limits.py\nindex 1234567..89abcde\nBinary files a/limits.py and b/limits.py differ"
    )
    assert not lore.ask("check", ruled, diff=hidden)["passed"]
    unknown = lore.ask("check", ruled, diff=f"--- a/other/limits.py\n+++ b/other/limits.py\n{hunk}")
    assert (unknown["fits"], unknown["passed"], unknown["files"][0]["fit"]) == (False, True, "unknown")


@pytest.mark.parametrize(
    "names",
    [("limits.py.orig", "limits.py"), ("C:\\v1\\limits.py", "C:\\v2\\limits.py"), ("/x/limits.py", "/x/limits.py")],
)
def test_a_plain_diff_is_the_same_change(lore, ruled, names):
    hunk = "@@" + diff_of(ruled, FLOATS).partition("@@")[2]
    answer = lore.ask("check", ruled, diff=f"--- {names[0]}\t2024-01-01 10:00:00\n+++ {names[1]}\n{hunk}")
    assert answer == check(lore, ruled, FLOATS)


def test_a_waiver_lets_one_change_pass_also_after_a_rebase_and_rules_reach_an_older_base(lore, repo):
    build_billing(repo)
    lore.index(repo)
    block = lore.claim(repo, "Whole numbers.", about=[f"{repo.name}:limits.py::parse_limits"], blocking=True)
    old_diff = diff_of(repo, FLOATS)
    waiver = json.loads(re.search(r'\{"op".*', lore.text("check", repo, diff=old_diff))[0])
    proposal = lore.propose(repo, waiver)
    assert proposal["risk"] == "high"
    assert not check(lore, repo, FLOATS)["passed"]
    lore.ask("review/approve", id=proposal["id"])
    other = diff_of(repo, {"limits.py": LIMITS.replace("int(each)", "str(each)")})
    assert not lore.ask("check", repo, diff=other)["passed"]

    repo.commit({"limits.py": "import os\n" + LIMITS})
    lore.index(repo)
    answer = check(lore, repo, {"limits.py": "import os\n" + FLOATS["limits.py"]}, format="sarif")
    assert (answer["passed"], answer["constraints"][0]["waived_by"]) == (True, proposal["id"])
    assert json.loads(answer["report"])["runs"][0]["results"][0]["suppressions"][0]["status"] == "accepted"

    repo.commit({"limits.py": None, "moved.py": "import os\n" + LIMITS})
    lore.index(repo)
    answer = lore.ask("check", repo, diff=other, at=repo.fee)
    assert (answer["fits"], answer["passed"], ids(answer)) == (True, False, [block])


def test_in_markdown_what_people_wrote_stays_text(lore, ruled):
    report = check(lore, ruled, FLOATS | {"db/`<b>\n/close.sql": "x"}, format="markdown")["report"]
    html = MarkdownIt("commonmark").render(report)
    assert set(re.findall(r"<(\w+)", html)) == {"h3", "h4", "ul", "li", "p", "code", "pre", "details", "summary"}
    assert html.count("<details>") == html.count("</details>")
    assert " ".join(HOSTILE.split()) in unescape(html).replace("\u2060", "")
    assert not re.search(r"@team|#1|http://|^\s*/", report, re.MULTILINE)


def test_sarif_places_each_finding_in_the_new_file(lore, ruled):
    files = {"limits.py": "import os\n" + FLOATS["limits.py"].replace("/ 100", "/ 1000"), "db/库 存.sql": "x"}
    (run,) = json.loads(check(lore, ruled, files, format="sarif")["report"])["runs"]
    rules = run["tool"]["driver"]["rules"]
    assert all(rules[each["ruleIndex"]]["id"] == each["ruleId"] for each in run["results"])
    places = [(each["level"], each["locations"][0]["physicalLocation"]) for each in run["results"]]
    assert {
        (level, at["artifactLocation"]["uri"], at["region"]["startLine"]) for level, at in places if level != "note"
    } == {
        ("error", "limits.py", 5),
        ("error", "db/%E5%BA%93%20%E5%AD%98.sql", 1),
        ("warning", "limits.py", 14),
    }
    assert "{{0}}" in str(run["results"])


def test_the_command_exits_by_the_verdict(lore, ruled, tmp_path):
    file = tmp_path / "change.diff"
    file.write_bytes(diff_of(ruled, FLOATS, "--color").replace("\n", "\r\n").encode("utf-16"))
    blocked = lore.cli("check", "--diff", file, cwd=ruled.path)
    assert (blocked.returncode, blocked.stdout.splitlines()[1]) == (
        1,
        "blocked by 1 claim, has 3 rules to read (1 file, 1 symbol)",
    )
    diff = diff_of(ruled, {"tests/test_limits.py": TOTAL_TEST}).encode()
    passed = lore.cli("check", "--diff", "-", "--json", "--at", "HEAD", cwd=ruled.path, stdin=diff)
    assert (passed.returncode, json.loads(passed.stdout)["passed"]) == (0, True)
    broken = lore.cli("check", "--diff", "-", cwd=ruled.path, stdin=b"hello")
    assert (broken.returncode, broken.stdout) == (2, "")


def test_without_a_repo_the_paths_must_tell(lore, ruled, billing):
    with pytest.raises(BadInput, match="pass --repo"):
        lore.ask("check", diff=diff_of(ruled, FLOATS))


def test_a_diff_that_leaves_the_change_out_does_not_pass(lore, ruled):
    for diff, cause in (("", "empty"), ("\n", "empty"), ("Only in new/db: 2.sql\n", "diff -ruN")):
        with pytest.raises(BadInput, match=cause):
            lore.ask("check", ruled, diff=diff)
    assert [lore.cli("check", "--diff", "-", *flag, cwd=ruled.path).returncode for flag in ([], ["--allow-empty"])] == [
        2,
        0,
    ]


def test_a_guarded_file_under_a_name_that_the_index_lacks_still_blocks(lore, ruled):
    answer = lore.ask("check", ruled, diff=diff_of(ruled, FLOATS).replace("limits.py", "quota.py"))
    assert (answer["passed"], answer["files"][0]["fit"], ids(answer)[0]) == (False, "unknown", ruled.block)
    assert answer["constraints"][0]["confidence"] == "possible"


@pytest.mark.parametrize(
    "change",
    [{"limits.py": "def default_limits" + LIMITS.partition("def default_limits")[2]}, {"limits.py": None}, FLOATS],
    ids=["deletes the symbol", "deletes the file", "edits it"],
)
def test_a_branch_that_is_indexed_gets_the_verdict_and_the_key_of_its_base(lore, repo, change):
    build_billing(repo)
    lore.index(repo)
    block = lore.claim(repo, "Whole numbers.", about=[f"{repo.name}:limits.py::parse_limits"], blocking=True)
    repo.git("switch", "-qc", "topic")
    repo.commit(change)
    lore.index(repo)
    diff = repo.git("diff", "main...topic")
    at_base, here = (lore.ask("check", repo, diff=diff, checkout=each) for each in ([], checkout_marks(repo.path)))
    assert (here["passed"], ids(here), here["change"]) == (False, [block], at_base["change"])

import json
import subprocess
import sys

import pytest

from graph.errors import BadInput, NotIndexed
from ingest.reports.junit import read_junit
from tests.graph.govern.conftest import POLICY, call_edge


def standing(lore, claim):
    statement = lore.statement(claim)
    return statement["grade"], statement["status"]


def report(lore, gateway, inner="", name="test_empty", **fields):
    text = f'<testsuite><testcase classname="tests.test_policy" name="{name}">{inner}</testcase></testsuite>'
    return lore.ask("ingest", gateway, files=[{"name": "report.xml", "text": text}], **fields)


def calls(gateway, source="apply_policy", **fields):
    return {"source": f"{gateway.name}:policy.py::{source}", "edge": "CALLS", "target": gateway.parse, **fields}


def test_a_quote_is_found_and_raises_no_grade(lore, gateway):
    quote = {
        "source": "policy.py",
        "quote": 'if "limits" not in policy:\r\n return DEFAULT',
        "lines": [1, 1],
        "content_hash": "x",
    }
    claim = lore.statement(lore.claim(gateway, "Missing means default.", evidence=[quote]))
    (evidence,) = claim["evidence"]
    assert (evidence["source"], evidence["lines"], evidence["commit"], evidence["basis"]) == (
        gateway.parse,
        [5, 6],
        gateway.head,
        "code",
    )
    assert evidence["content_hash"] != "x" and evidence["extractor"]
    assert claim["grade"] == "asserted"


def test_a_quote_must_be_there_at_its_commit(lore, gateway):
    gateway.commit({"policy.py": POLICY.replace("return DEFAULT", "return []")})
    lore.index(gateway)
    quote = {"source": gateway.parse, "quote": "return DEFAULT"}
    with pytest.raises(BadInput, match="is not in"):
        lore.claim(gateway, "Text.", evidence=[quote])
    assert lore.claim(gateway, "Text.", evidence=[quote | {"commit": gateway.head[:10]}])
    with pytest.raises(BadInput, match="needs a `source` and a `quote`"):
        lore.claim(gateway, "Text.", evidence=[{"basis": "code", "note": "trust me"}])


@pytest.mark.parametrize(
    ("assertion", "describes", "expected"),
    [
        ({}, "implementation", ("verified", "active")),
        ({}, "requirement", ("asserted", "active")),
        ({"holds": False}, "implementation", ("asserted", "needs_review")),
        ({"source": "parse_limits", "holds": False}, "implementation", ("verified", "active")),
        ({"source": "describe", "holds": False}, "implementation", ("asserted", "active")),
    ],
    ids=["holds", "code cannot verify a requirement", "fails", "provably absent", "unresolved calls prove nothing"],
)
def test_a_structural_assertion(lore, gateway, assertion, describes, expected):
    assert (
        standing(lore, lore.claim(gateway, "Text.", assertion=calls(gateway, **assertion), describes=describes))
        == expected
    )


def test_verification_falls_with_the_edge_that_it_rested_on(lore, gateway):
    claim = lore.claim(gateway, "Applying parses.", assertion=calls(gateway))
    lore.ask("retract", id=call_edge(lore, gateway), reason="dead code")
    assert standing(lore, claim) == ("asserted", "needs_review")


def test_a_linked_test_verifies_once_it_has_passed_in_a_real_run(lore, gateway, tmp_path):
    linked, unlinked = (
        lore.claim(gateway, "Empty clears.", about=[gateway.parse], checked_by=tests) for tests in ([gateway.test], [])
    )
    assert standing(lore, linked) == ("asserted", "active")
    command = [sys.executable, "-B", "-m", "pytest", "-p", "no:cacheprovider", f"--junitxml={tmp_path / 'r.xml'}"]
    subprocess.run(command, cwd=gateway.path, check=True, capture_output=True)
    first, again = (
        json.loads(lore.cli("ingest", tmp_path / "r.xml", "--json", cwd=gateway.path).stdout) for _ in range(2)
    )
    assert (first["read"], first["skipped"], again["revision"]) == (1, [], first["revision"])
    assert (standing(lore, linked)[0], standing(lore, unlinked)[0]) == ("verified", "asserted")
    assert [(each["subject"], each["commit"]) for each in lore.statement(linked)["checks"]] == [
        (gateway.test, gateway.head)
    ]


def test_a_report_counts_only_after_a_reviewer_accepted_the_link(lore, gateway):
    claim = lore.claim(gateway, "Empty clears.")
    proposal = lore.propose(gateway, {"op": "revise", "id": claim, "checked_by": [gateway.test]})
    report(lore, gateway)
    assert (standing(lore, claim)[0], proposal["risk"]) == ("asserted", "high")
    lore.ask("review/approve", id=proposal["id"])
    assert standing(lore, claim)[0] == "verified"


def test_a_skip_verifies_nothing_and_a_failure_takes_verification_away(lore, gateway):
    claim = lore.claim(gateway, "Empty clears.", checked_by=[gateway.test])
    report(lore, gateway, "<skipped/>")
    assert standing(lore, claim) == ("asserted", "active")
    report(lore, gateway, name="test_empty[a]")
    assert standing(lore, claim) == ("verified", "active")
    report(lore, gateway, "<failure/>")
    assert standing(lore, claim) == ("asserted", "needs_review")


def test_a_report_that_came_early_counts_once_its_commit_is_the_head(lore, gateway):
    claim = lore.claim(gateway, "Empty clears.", checked_by=[gateway.test])
    gateway.git("checkout", "-q", "--orphan", "next")
    commit = gateway.commit({"other.py": ""})
    lore.index(gateway, rev=commit)
    report(lore, gateway, commit=commit)
    assert standing(lore, claim)[0] == "asserted"
    gateway.git("branch", "-M", "main")
    lore.index(gateway)
    assert standing(lore, claim)[0] == "verified"


def test_a_report_for_another_commit_verifies_nothing(lore, gateway):
    later = gateway.commit({"policy.py": POLICY.replace("return DEFAULT", "return []")})
    with pytest.raises(NotIndexed):
        report(lore, gateway, commit=later)
    lore.index(gateway)
    claim = lore.claim(gateway, "Empty clears.", checked_by=[gateway.test])
    assert "not the head" in report(lore, gateway, commit=gateway.head)["notes"][0]
    assert standing(lore, claim) == ("asserted", "active")


def test_javascript_reports_and_what_matches_no_one_test(lore, repo):
    suite = 'describe("cart", () => { it("adds an item", () => {}); });\n'
    repo.commit(
        {
            "a/cart.test.ts": suite,
            "b/cart.test.ts": suite,
            "tax.test.js": 'describe("tax", () => { it("rounds", () => {}); });\n',
        }
    )
    lore.index(repo)
    cases = [
        ("a/cart.test.ts", "cart &gt; adds an item"),
        ("tax rounds", "tax rounds"),
        ("cart", "adds an item"),
        ("x", "y"),
    ]
    text = (
        "<testsuites><testsuite>"
        + "".join(f'<testcase classname="{a}" name="{b}"/>' for a, b in cases)
        + "</testsuite></testsuites>"
    )
    result = lore.ask("ingest", repo, files=[{"name": "r", "text": text}, {"name": "bad", "text": "<html/>"}])
    assert [each["reason"].partition(":")[0] for each in result["skipped"]] == [
        "not a JUnit report",
        "matches 2 indexed tests",
        "matches no indexed test",
    ]


def test_junit_with_nested_suites_and_without_entities():
    text = '<?xml version="1.0" encoding="GBK"?><testsuites><testsuite file="a.py">'
    text += '<testsuite><testcase name="测试"><error/></testcase></testsuite></testsuite></testsuites>'
    assert read_junit(text) == [("a.py", "", "测试", "failed", None, "")]
    for bad in ('<!DOCTYPE a [<!ENTITY x "y">]><testsuite>&x;</testsuite>', "<testsuite><testcase"):
        with pytest.raises(BadInput, match="not a JUnit report"):
            read_junit(bad)


def test_a_retracted_edge_verifies_no_denial_and_its_return_refutes_it(lore, gateway):
    retracted = lore.ask("retract", id=call_edge(lore, gateway), reason="dead code")["revision"]
    claim = lore.claim(gateway, "Applying never parses.", assertion=calls(gateway, holds=False))
    assert standing(lore, claim) == ("asserted", "active")
    lore.ask("undo", target=retracted)
    assert standing(lore, claim) == ("asserted", "needs_review")


def test_an_assertion_must_touch_what_the_claim_is_about_and_is_shown_with_the_grade(lore, gateway):
    with pytest.raises(BadInput, match="neither end"):
        lore.claim(gateway, "Text.", about=["describe"], assertion=calls(gateway))
    lore.claim(gateway, "Text.", about=["policy.py"], assertion=calls(gateway))
    assert f"check passed at {gateway.head[:12]}: {gateway.apply} CALLS" in lore.text(
        "recall", gateway, text="policy.py"
    )


def test_a_failed_case_stands_until_that_case_passes(lore, gateway):
    report(lore, gateway, "<failure/>", name="test_empty[2]")
    report(lore, gateway, name="test_empty[1]")
    report(lore, gateway, "<skipped/>", name="test_empty[2]")
    claim = lore.claim(gateway, "Empty clears.", checked_by=[gateway.test])
    assert standing(lore, claim) == ("asserted", "needs_review")
    report(lore, gateway, name="test_empty[2]")
    lore.ask("review/approve", id=claim)
    assert standing(lore, claim) == ("verified", "active")


def test_verification_does_not_pass_to_other_words(lore, gateway):
    claim = lore.claim(gateway, "Empty clears.", checked_by=[gateway.test])
    tested, untested = lore.concept(gateway, "Limit", checked_by=[gateway.test]), lore.concept(gateway, "Quota")
    report(lore, gateway)
    gateway.commit({"other.py": ""})
    lore.index(gateway)
    lore.apply(gateway, {"op": "revise", "id": claim, "expires": "2999-01-01"})
    assert standing(lore, claim)[0] == standing(lore, tested)[0] == "verified"
    lore.apply(
        gateway, {"op": "revise", "id": claim, "text": "Empty bans."}, {"op": "merge", "id": tested, "into": untested}
    )
    assert standing(lore, claim) == standing(lore, untested) == ("asserted", "active")

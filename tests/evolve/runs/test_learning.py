"""Causes of failures, the report, and the proposals that follow from it."""

import pytest

from graph.errors import BadInput
from tests.evolve.runs.tasks import GREEN, RED, TEST, begin, causes, close, show, use
from tests.shop import PRICING


def having_read(lore, till, text="apply_discount"):
    run = begin(lore, till)
    lore.ask("recall", till, text=text, vectors=False, run=run)
    return run


def ruled_out(run):
    return {each["cause"] for each in run["attributions"][0]["ruled_out"]}


def test_a_failed_test_of_a_claim_shows_whether_it_was_missed_or_ignored(lore, till):
    ignored = close(lore, having_read(lore, till), reports=RED)
    assert causes(ignored) == [("not_applied", [till.rule], "record")]
    assert ruled_out(ignored) == {"missing_content", "schema_gap", "not_retrieved"}
    missed = close(lore, having_read(lore, till, "retry_delay"), reports=RED)
    assert causes(missed) == [("not_retrieved", [till.rule], "record")]


def test_the_record_decides_nothing_where_several_causes_are_left(lore, till):
    assert causes(close(lore, having_read(lore, till), reports=RED, uses=[use(till.rule)])) == []
    assert causes(close(lore, begin(lore, till), reports=RED)) == []
    assert causes(close(lore, having_read(lore, till), outcome="failed")) == []


def test_a_stated_cause_is_marked_keeps_what_was_ruled_out_and_yields_to_the_log(lore, till):
    excluded = [{"cause": "environment", "reason": "It fails in CI too."}]
    failure = {"cause": "schema_gap", "reason": "No verb says 'caps'.", "about": [till.rule], "ruled_out": excluded}
    run = close(lore, having_read(lore, till), outcome="failed", failure=failure)
    assert (causes(run), run["attributions"][0]["ruled_out"]) == ([("schema_gap", [till.rule], "person")], excluded)
    (revised,) = lore.ask("run/note", run=run["id"], failure=failure | {"cause": "not_retrieved"})["attributions"]
    assert revised["disputed"] == f"a read of the run showed {till.rule}"


def test_later_knowledge_shows_what_was_missing_wrong_or_flaky(lore, new_till):
    till = new_till()
    misled = close(lore, having_read(lore, till), outcome="failed", uses=[use(till.rule)])["id"]
    flaky = close(lore, having_read(lore, till), reports=RED, commit=till.head)["id"]
    lore.ask("ingest", till, files=GREEN)
    assert causes(show(lore, flaky)) == [("environment", [f"{till.name}:{TEST}"], "record")]
    later = lore.claim(till, "Gift cards are no coupons.", about=["apply_discount"])
    lore.ask("retract", id=till.rule, reason="Refunds are negative.")
    run = lore.ask("run/note", run=misled, failure={"about": [later], "reason": "It took a gift card for a coupon."})
    assert causes(run) == [("wrong_mapping", [till.rule], "record"), ("missing_content", [later], "person")]
    (usage,) = lore.ask("run/report", till)["statements"]
    assert (usage["id"], usage["status"], usage["harmed"]) == (till.rule, "retracted", 1)


def test_the_report_counts_runs_and_turns_what_was_ignored_into_a_reviewed_check(lore, new_till):
    till = new_till()
    lore.claim(till, "Mail goes out at night.", kind="decision", about=["deliver"])
    close(lore, having_read(lore, till), reports=GREEN, uses=[use(till.rule), use(till.rule, "test")])
    close(lore, having_read(lore, till), uses=[use(till.rule)])
    close(lore, having_read(lore, till), reports=GREEN, uses=[use(till.rule, harmed=True)])
    close(lore, having_read(lore, till), uses=[use(till.rule), use(till.rule, "nothing")])
    ignored = close(lore, having_read(lore, till), reports=RED)["id"]
    having_read(lore, till)
    report = lore.ask("run/report", till)
    figures = {"recalled": 6, "applied": 3, "helped": 1, "harmed": 1, "dismissed": 1, "unexplained": 1, "neglected": 1}
    assert [{name: each[name] for name in figures} for each in report["statements"]] == [figures]
    assert report["results"] == {"succeeded": 2, "unproven": 2, "failed": 1, "open": 1}
    assert (report["causes"], report["unconsumed"]) == ({"not_applied": 1}, ["decision"])
    (check,) = report["unapplied"]
    assert (check["of"], check["runs"]) == (till.rule, [ignored])
    assert f"lorebase run propose {till.rule}" in lore.text("run/report", till)

    (till.path / "shop/pricing.py").write_text(PRICING.replace("/ 100", "/ 10"))
    diff = till.git("diff") + "\n"
    assert lore.ask("run/propose", till)["state"] == "pending"
    assert lore.ask("check", till, diff=diff)["passed"]
    lore.ask("review/approve", id=check["id"])
    assert not lore.ask("check", till, diff=diff)["passed"]
    with pytest.raises(BadInput, match="blocks already"):
        lore.ask("run/propose", till, ids=[till.rule])


def test_a_concept_that_was_read_and_left_becomes_a_rule_on_its_code(lore, new_till):
    till = new_till()
    concept = lore.concept(till, "Backoff", "The wait between two tries.", mappings=[{"target": "retry_delay"}])
    close(lore, having_read(lore, till, "Backoff"))
    assert lore.ask("run/propose", till)["state"] == "unchanged"
    (change,) = lore.ask("run/propose", till, ids=[concept])["changes"]
    rule = change["after"]
    assert (rule["about"], rule["card"]["blocking"]) == ([f"{till.name}:shop/mail.py::retry_delay"], True)


def test_steps_that_recur_in_proven_runs_become_a_candidate_skill_once(lore, new_till):
    till = new_till()

    def succeed(number, **fields):
        steps = ["Run `make fixtures`.", f"Edit rule {number}", "run make fixtures --check", "Bump the schema"]
        return close(lore, begin(lore, till), **{"reports": GREEN, "commit": f"{number:07}", "steps": steps} | fields)

    for number, fields in enumerate([{}, {"reports": []}, {"reports": RED}, {"commit": "0" * 7}, {}]):
        succeed(number, **fields)
    assert lore.ask("run/report", till)["skills"] == []
    assert "a skill awaits review" in succeed(8)["notes"][0]
    (skill,) = lore.ask("run/report", till)["skills"]
    assert skill["text"] == "1. Run `make fixtures`.\n2. run make fixtures --check\n3. Bump the schema"
    assert lore.recalled(till, "make fixtures, bump the schema") == []
    (candidate,) = lore.ask("recall", till, text="make fixtures, bump the schema", candidates=True)["claims"]
    assert (candidate["id"], candidate["kind"], candidate["grade"]) == (skill["id"], "skill", "candidate")
    lore.ask("review/reject", id=skill["id"], reason="The Makefile does this.")
    assert (succeed(9)["notes"], lore.ask("review/list", till)["total"]) == ([], 0)

"""Opening and closing a run, and the log of its reads."""

import json
import os
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from api.checkout.run_evidence import evidence_here
from graph.errors import BadInput, Conflict, NotFound
from tests.evolve.runs.tasks import BRANCH, GREEN, RED, TEST, begin, close, junit, show, use


@pytest.mark.parametrize(
    ("acceptance", "closing", "result", "basis"),
    [
        ([], {}, "unproven", "without evidence"),
        ([], {"commit": BRANCH}, "unproven", "without evidence"),
        ([], {"fix": BRANCH}, "unproven", "not among what was merged"),
        ([], {"reports": GREEN}, "succeeded", "passed at c0ffee"),
        ([], {"reports": RED}, "failed", f"{TEST} failed"),
        ([], {"reports": junit(test_a="skipped")}, "unproven", "no test ran"),
        ([], {"reports": GREEN, "outcome": "abandoned"}, "abandoned", "author"),
        (["tests/test_cart.py::test_new"], {"reports": GREEN}, "unproven", "test_new to have run"),
        (["tests/test_cart.py::test_new"], {"reports": junit(test_new="passed")}, "succeeded", "passed"),
        (["tests/test_other.py::test_new"], {"reports": junit(test_new="passed")}, "unproven", "to have run"),
        ([TEST], {"reports": GREEN + RED}, "failed", "failed"),
        ([TEST], {"reports": GREEN + junit(test_old="failed")}, "unproven", "test_old failed"),
    ],
)
def test_only_evidence_makes_a_success(lore, till, acceptance, closing, result, basis):
    closed = close(lore, begin(lore, till, acceptance=acceptance), **closing)
    assert (closed["result"], closed["said"]) == (result, closing.get("outcome", "done"))
    assert basis in closed["basis"]


def test_what_was_there_before_the_run_is_no_evidence_of_it(lore, till):
    for closing in ({"reports": GREEN, "commit": till.head[:8]}, {"fix": till.head}):
        assert close(lore, begin(lore, till), **closing)["result"] == "unproven"


def test_a_run_moves_no_revision_and_its_reports_verify_no_claim(lore, till):
    revision = lore.ask("status")["revision"]
    run = begin(lore, till, acceptance=["No total is negative.", TEST])
    lore.ask("recall", till, text="apply_discount", run=run)
    closed = close(lore, run, reports=GREEN, commit=till.head, uses=[use(till.rule)])
    assert [each["state"] for each in closed["acceptance"]] == ["unchecked", "passed"]
    assert (lore.ask("status")["revision"], lore.statement(till.rule)["grade"]) == (revision, "asserted")


def test_the_log_holds_what_each_read_showed(lore, till):
    run = begin(lore, till)
    lore.ask("recall", till, text="apply_discount", run=run)
    lore.ask("recall", till, text="who waters the ferns", run=run, vectors=False)
    lore.ask("impact", till, id="apply_discount", run=run)
    lore.ask("browse", till, text="coupon")
    recalled, refused, impact = show(lore, run)["reads"]
    assert (recalled["items"], recalled["commit"]) == ([{"id": till.rule, "kind": "constraint"}], till.head)
    assert (refused["refused"], refused["items"]) == (True, [])
    assert {till.rule, f"{till.name}:shop/cart.py::Cart.total"} <= {each["id"] for each in impact["items"]}


def test_what_a_budget_cut_from_the_text_was_not_recalled(lore, till):
    run, asked = begin(lore, till), {"text": "coupon total cart customer price", "vectors": False, "max_chars": 500}
    text = lore.text("browse", till, run=run, **asked)
    lore.ask("browse", till, run=run, **asked)
    cut, whole = ([each["id"] for each in read["items"]] for read in show(lore, run)["reads"])
    assert 0 < len(cut) < len(whole)
    assert all(each.removeprefix(f"{till.name}:") in text for each in cut)


def test_reads_at_once_are_all_logged(lore, till):
    run = begin(lore, till)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: lore.ask("resolve", till, id="Cart", run=run), range(8)))
    assert len(show(lore, run)["reads"]) == 8


def test_a_run_opens_and_closes_once_and_a_retry_does_no_harm(lore, till):
    run = begin(lore, till, idempotency_key=till.name)
    assert begin(lore, till, idempotency_key=till.name) == run
    assert close(lore, run, reports=RED) == close(lore, run, reports=RED)
    with pytest.raises(Conflict, match="closed already"):
        close(lore, run, reports=GREEN)
    assert "not logged" in lore.text("resolve", till, id="Cart", run=run)
    assert (show(lore, run)["result"], show(lore, run)["reads"]) == ("failed", [])


@pytest.mark.parametrize(
    ("closing", "message"),
    [
        ({"reports": [*GREEN, {"name": "cut.xml", "text": "<testsuite>"}]}, "cut.xml: not a JUnit report"),
        ({"reports": GREEN, "commit": None}, "give `commit`"),
        ({"fix": "the usual"}, "neither a commit's hash nor a pull request"),
        ({"uses": [use("claim-000000000000")]}, "no claim-000000000000"),
        ({"uses": [use("Cart", "nothing", harmed=True)]}, "cannot have harmed"),
        ({"failure": {"cause": "not_applied", "reason": "Forgot."}}, "name it in `about`"),
    ],
)
def test_a_bad_closing_is_named_and_leaves_the_run_open(lore, till, closing, message):
    run = begin(lore, till)
    with pytest.raises(BadInput, match=message):
        close(lore, run, **closing)
    assert show(lore, run)["result"] == "open"


def test_an_unknown_run_or_ticket_is_refused(lore, till):
    with pytest.raises(NotFound, match="no run run-0"):
        lore.ask("browse", till, text="cart", run="run-0")
    with pytest.raises(NotFound, match="names no ticket"):
        begin(lore, till, ticket="the one from Monday")


def test_the_cli_ties_a_report_to_the_checkouts_commit(lore, new_till, tmp_path):
    till = new_till()
    run = begin(lore, till)
    (tmp_path / "REPORT.XML").write_text(GREEN[0]["text"].replace("><", "><!-- what it printed --><"), "utf-16")
    (till.path / "shop/cart.py").write_text("")
    with pytest.raises(BadInput, match="commit them"):
        evidence_here(till.path, [str(tmp_path)], None)
    commit = till.commit({})
    assert "printed" not in str(evidence_here(till.path, [str(tmp_path)], None))
    lore.cli("recall", "apply_discount", "--run", run, cwd=till.path)
    closed = json.loads(lore.cli("run", "close", run, "--report", tmp_path, "--json", cwd=till.path).stdout)
    assert (closed["result"], closed["tests"][0]["commit"], len(closed["reads"])) == ("succeeded", commit, 1)


@pytest.mark.parametrize("timestamp", ["2024-01-01T12:00:00+08:00", "2024-01-01T12:00:00"])
def test_a_report_from_before_the_run_is_refused(lore, till, tmp_path, timestamp):
    def evidence(timestamp, modified):
        (report := tmp_path / "report.xml").write_text(
            GREEN[0]["text"].replace("<testsuite", f'<testsuite timestamp="{timestamp}"')
        )
        os.utime(report, (modified, modified))
        return evidence_here(tmp_path, ["report.xml"], BRANCH)

    run = begin(lore, till)
    with pytest.raises(BadInput, match="before this run began"):
        close(lore, run, **evidence(timestamp, time.time() - 3600))
    assert close(lore, run, **evidence("2024-01-01T12:00:00", time.time()))["result"] == "succeeded"

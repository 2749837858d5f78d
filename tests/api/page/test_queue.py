"""What the page and the CLI are told of what awaits review."""

import pytest

from tests.api.page.browsing import claim

OPTIONS = [{"option": "Redis", "reason": "it loses jobs on a restart"}, {"option": "cron"}]


@pytest.fixture
def scope(repo):
    return repo.path.name


def test_what_is_only_proposed_is_a_candidate_and_names_the_grade_that_approval_gives(lore, scope):
    rule = claim("Refunds need a receipt.")
    previewed, proposed = lore.propose(scope, rule, preview=True), lore.propose(scope, rule)
    for outcome in (previewed, proposed, lore.ask("review/show", id=proposed["id"])):
        (change,) = outcome["changes"]
        assert (change["after"]["grade"], change["grade_once_approved"]) == ("candidate", "asserted")
    text = lore.text("review/show", id=proposed["id"])
    assert "once approved, added, with the grade asserted:" in text and "[constraint, candidate]" in text
    (change,) = lore.ask("review/approve", id=proposed["id"])["changes"]
    assert (change["after"]["grade"], change["grade_once_approved"]) == ("asserted", None)


def test_a_proposed_rewording_does_not_borrow_the_grade_of_the_old_words(lore, scope):
    made = lore.claim(scope, "Refunds need a receipt.")
    (change,) = lore.propose(scope, {"op": "revise", "id": made, "text": "Refunds need nothing."})["changes"]
    assert (change["before"]["grade"], change["after"]["grade"]) == ("asserted", "candidate")
    assert lore.statement(made)["grade"] == "asserted"


def test_the_queue_lists_a_decision_with_its_rejected_options_and_its_conditions(lore, scope):
    decision = claim("Queue jobs in Postgres.", kind="decision", rejected_options=OPTIONS, conditions=["one region"])
    lore.propose(scope, decision)
    lore.propose(scope, claim("Jobs are retried."), claim("Use JSON.", kind="decision", rejected_options=OPTIONS[1:]))
    text = lore.text("review/list", scope)
    assert "  only if: one region\n  rejected: Redis, because it loses jobs on a restart\n  rejected: cron" in text
    assert "  of: Use JSON.\n    rejected: cron" in text


def test_every_kind_of_operation_is_listed(lore, scope):
    made, first, second = lore.claim(scope, "Old."), lore.concept(scope, "Cart"), lore.concept(scope, "Basket")
    newest = lore.apply(scope, claim("Newest."))["revision"]
    part = {"kind": "object", "definition": "A part."}
    operations = [
        {"op": "add_concept", "name": "Order", **part},
        {"op": "link", "source": first, "verb": "IS_A", "target": second},
        {"op": "revise", "id": made, "text": "Revised."},
        {"op": "narrow", "id": made, "conditions": ["on Sundays"]},
        {"op": "supersede", "id": made, "by": {"kind": "constraint", "text": "Successor."}},
        {"op": "retract", "id": made, "reason": "wrong"},
        {"op": "merge", "id": first, "into": second},
        {"op": "split", "id": first, "into": [{"name": name, **part} for name in ("Open cart", "Paid cart")]},
        {"op": "undo", "target": newest},
    ]
    for operation in operations:
        lore.propose(scope, operation)
    listed = {item["statements"][0]["op"]: item["statements"][0] for item in lore.ask("review/list", scope)["items"]}
    assert listed.keys() == {each["op"] for each in operations}
    texts = [listed[op]["text"] for op in ("link", "revise", "supersede", "retract")]
    assert texts == ["Cart IS_A Basket", "Revised.", "Successor.", "Old."]
    assert listed["narrow"]["conditions"] == ["on Sundays"]


def test_a_second_rejection_offers_no_revision_to_undo(lore, scope):
    proposal = lore.propose(scope, claim("No."))["id"]
    states = [lore.ask("review/reject", id=proposal, reason="no")["state"] for _ in range(2)]
    assert states == ["rejected", "unchanged"]


def test_gaps_are_counted_beyond_the_limit_and_as_they_were_known(lore, scope):
    before = lore.apply(scope, claim("Who pays the fee?", gap=True))["revision"]
    lore.apply(scope, claim("Who refunds it?", gap=True), claim("Fees are waived.", expires="2020-01-01"))
    now, then = lore.ask("review/gaps", scope, limit=1), lore.ask("review/gaps", scope, known_at=before)
    assert (len(now["gaps"]), now["gap_count"], now["expired_count"]) == (1, 2, 1)
    assert (then["gap_count"], then["expired_count"]) == (1, 0)
    assert "Gaps (1 of 2; raise --limit)" in lore.cli("review", "gaps", "--repo", scope, "--limit", 1).stdout

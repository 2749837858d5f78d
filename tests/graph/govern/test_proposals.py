from concurrent.futures import ThreadPoolExecutor

import pytest

from graph.errors import BadInput, Conflict, NotFound, StaleProposal
from tests.graph.govern.conftest import POLICY
from tests.service import running_service

RULE = "An empty list clears the limits; a missing one keeps the default."


def add(gateway, text=RULE, **fields):
    return {"op": "add_claim", "kind": "constraint", "text": text, "about": [gateway.parse], **fields}


def test_a_proposal_is_unseen_until_approved_and_then_keeps_its_id(lore, gateway):
    proposed = lore.ask("propose", **add(gateway, conditions=["protocol v2 only"], derived_from=[]))
    assert lore.recalled(gateway, "parse_limits") == []
    assert [each["grade"] for each in lore.ask("recall", gateway, text="parse_limits", candidates=True)["claims"]] == [
        "candidate"
    ]
    assert [each["id"] for each in lore.ask("review/list", gateway)["items"] if gateway.parse in each["about"]] == [
        proposed["id"]
    ]
    with pytest.raises(NotFound, match="awaits review"):
        lore.statement(proposed["id"])

    approved = lore.ask("review/approve", id=proposed["id"])
    assert approved["revision"] == proposed["revision"] + 1
    (claim,) = lore.ask("recall", gateway, text="parse_limits")["claims"]
    assert [claim[key] for key in ("id", "text", "grade", "status", "conditions")] == [
        proposed["id"],
        RULE,
        "asserted",
        "active",
        ["protocol v2 only"],
    ]
    assert lore.ask("review/approve", id=proposed["id"])["revision"] == approved["revision"]
    assert lore.recalled(gateway, "parse_limits", known_at=proposed["revision"]) == []
    assert lore.neighbours(gateway, "policy.py::parse_limits", "ABOUT", "in") == [proposed["id"]]


def test_a_rejected_proposal_cannot_be_approved(lore, gateway):
    proposal = lore.propose(gateway, add(gateway))["id"]
    lore.ask("review/reject", id=proposal, reason="not so")
    with pytest.raises(Conflict, match="not so"):
        lore.ask("review/approve", id=proposal)
    assert [event["change"] for event in lore.ask("history", id=proposal)["events"]] == ["proposed", "rejected: not so"]


def test_a_preview_shows_the_change_and_all_that_depends_on_it_and_stores_nothing(lore, gateway):
    root = lore.claim(gateway, RULE, about=[gateway.parse])
    child = lore.claim(gateway, "Senders omit untouched fields.", derived_from=[root])
    grandchild = lore.claim(gateway, "Review forms for it.", derived_from=[child])
    revision = lore.ask("status")["revision"]
    preview = lore.propose(gateway, {"op": "revise", "id": root, "text": "Empty is refused."}, preview=True)
    assert [(each["before"]["text"], each["after"]["text"]) for each in preview["changes"]] == [
        (RULE, "Empty is refused.")
    ]
    assert ([each["id"] for each in preview["dependants"]], preview["risk"]) == ([child, grandchild], "high")
    assert lore.ask("status")["revision"] == revision


def test_operations_of_one_proposal_land_in_one_revision_or_not_at_all(lore, gateway):
    first, second = add(gateway, ref="rule"), add(gateway, "So senders must omit it.", derived_from=["$rule"])
    with pytest.raises(NotFound, match=r"operation 3 \(add_claim\).*absent"):
        lore.propose(gateway, first, second, add(gateway, about=["absent"]))
    outcome = lore.apply(gateway, first, second)
    ids = [each["id"] for each in outcome["changes"]]
    assert lore.statement(ids[1])["derived_from"] == [ids[0]]
    assert {lore.ask("resolve", id=each)["provenance"]["revision"] for each in ids} == {outcome["revision"]}


def test_narrow_adds_conditions_and_supersede_keeps_the_chain(lore, gateway):
    old = lore.claim(gateway, RULE, about=[gateway.parse], conditions=["protocol v2 only"])
    lore.apply(
        gateway, {"op": "narrow", "id": old, "conditions": [{"version": ">=2.1"}], "exceptions": ["trial tenants"]}
    )
    assert (lore.statement(old)["conditions"], lore.statement(old)["exceptions"]) == (
        ["protocol v2 only", "version >=2.1"],
        ["trial tenants"],
    )
    new = lore.apply(
        gateway,
        {
            "op": "supersede",
            "id": old,
            "by": {"kind": "constraint", "text": "Empty is refused.", "about": [gateway.parse]},
        },
    )["id"]
    assert lore.recalled(gateway, "parse_limits") == [new]
    assert (lore.statement(old)["status"], lore.statement(old)["superseded_by"]) == ("superseded", [new])
    chain = [(each["id"], each["status"]) for each in lore.ask("history", id=new)["events"] if each["grade"]]
    assert sorted(chain) == sorted([(old, "active"), (old, "active"), (old, "superseded"), (new, "active")])


def test_a_proposal_against_a_claim_that_has_since_changed_is_refused(lore, gateway):
    claim = lore.claim(gateway, RULE, about=[gateway.parse])
    read_at = lore.ask("status")["revision"]
    late = [
        lore.propose(gateway, each)["id"]
        for each in ({"op": "revise", "id": claim, "text": "Mine."}, add(gateway, "Hence.", derived_from=[claim]))
    ]
    lore.apply(gateway, {"op": "revise", "id": claim, "text": "Theirs."})
    for proposal in late:
        with pytest.raises(StaleProposal, match=claim):
            lore.ask("review/approve", id=proposal)
    with pytest.raises(StaleProposal):
        lore.propose(gateway, {"op": "revise", "id": claim, "text": "Mine."}, base_revision=read_at)


def test_a_reviewer_is_told_when_the_code_changed_after_the_proposal(lore, gateway):
    proposal = lore.propose(gateway, add(gateway))["id"]
    gateway.commit({"policy.py": POLICY.replace("return DEFAULT", "return []")})
    lore.index(gateway)
    assert lore.ask("review/show", id=proposal)["notes"] == [f"{gateway.parse} has changed since this was proposed"]
    lore.ask("review/approve", id=proposal)
    assert lore.statement(proposal)["status"] == "needs_review"


def test_retries_with_one_key_apply_once(lore, gateway):
    with ThreadPoolExecutor(4) as pool:
        replies = list(pool.map(lambda _: lore.propose(gateway, add(gateway), idempotency_key=gateway.name), range(4)))
    assert len({(each["id"], each["revision"]) for each in replies}) == 1
    with pytest.raises(Conflict, match="another request"):
        lore.propose(gateway, add(gateway, "Other."), idempotency_key=gateway.name)
    lore.ask("review/approve", id=replies[0]["id"])
    retractions = [
        lore.ask("retract", id=replies[0]["id"], reason="no", idempotency_key=f"r{gateway.name}") for _ in range(2)
    ]
    assert retractions[0]["revision"] == retractions[1]["revision"] == lore.ask("status")["revision"]


@pytest.mark.parametrize("field", [{"grade": "verified"}, {"status": "active"}, {"checks": []}, {"cites": {}}])
def test_no_request_can_carry_a_grade_or_a_check(lore, gateway, field):
    claim = lore.claim(gateway, RULE, about=[gateway.parse])
    for operation in (add(gateway, **field), {"op": "revise", "id": claim, **field}):
        with pytest.raises(BadInput, match=next(iter(field))):
            lore.propose(gateway, operation)


def test_a_paraphrase_is_offered_as_a_duplicate_and_another_fact_is_not(lore, gateway):
    claim = lore.claim(gateway, RULE, about=[gateway.parse])
    paraphrase = add(gateway, "Sending [] removes every limit, while leaving the list out retains the defaults.")
    assert [each["id"] for each in lore.propose(gateway, paraphrase)["duplicates"]] == [claim]
    assert lore.propose(gateway, add(gateway, "Policies are signed by the console."))["duplicates"] == []


def test_a_secret_in_a_proposal_is_redacted(lore, gateway):
    secret = "ghp_" + "a1B2" * 9
    assert secret not in lore.statement(lore.claim(gateway, f"Use {secret} to deploy."))["text"]


def test_twenty_writers_on_two_services_lose_no_update(lore, settings, gateway):
    claim = lore.claim(gateway, RULE, about=[gateway.parse])

    def write(service, number):
        own = service.claim(gateway, f"Writer {number} was here.")
        for _ in range(200):
            try:
                return own, service.apply(gateway, {"op": "narrow", "id": claim, "conditions": [f"case {number}"]})[
                    "revision"
                ]
            except StaleProposal:
                continue
        raise AssertionError("never got its turn")

    with running_service(settings) as replica, ThreadPoolExecutor(20) as pool:
        results = list(pool.map(write, [lore, replica] * 10, range(20)))
    assert sorted(lore.statement(claim)["conditions"]) == sorted(f"case {number}" for number in range(20))
    assert [lore.statement(own)["text"] for own, _ in results] == [f"Writer {number} was here." for number in range(20)]
    assert len({revision for _, revision in results}) == 20


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"expires": 2030}, "2030-12-31"),
        ({"expires": "2030"}, "2030-12-31"),
        ({"conditions": [{"version": "<2"}, {"version": ">=3"}]}, "never can"),
        ({"conditions": [{"path": "a/"}, {"path": "b"}]}, "never can"),
    ],
)
def test_what_cannot_be_meant_is_refused(lore, shop, fields, message):
    with pytest.raises(BadInput, match=message):
        lore.claim(shop, RULE, **fields)

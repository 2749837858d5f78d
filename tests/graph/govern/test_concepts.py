import uuid

import pytest

from graph.errors import BadInput
from tests.graph.govern.conftest import statuses


@pytest.fixture
def project():
    return f"p{uuid.uuid4().hex[:8]}"


def link(source, verb, target, **fields):
    return {"op": "link", "source": source, "verb": verb, "target": target, **fields}


def test_a_card_keeps_all_that_it_was_given(lore, gateway):
    card = {
        "aliases": ["限流", "quota"],
        "confused_with": [lore.concept(gateway, "Budget")],
        "state_of": "the tenant",
        "advanced_by": "the console",
        "completion": "the gateway acknowledged it",
        "invariants": ["Never negative."],
        "checked_by": [gateway.test],
        "mappings": [
            {
                "target": gateway.parse,
                "field": "limits",
                "unit": "rpm",
                "default": "[100]",
                "missing": "default",
                "empty": "clear",
                "version": ">=2",
            }
        ],
    }
    concept = lore.concept(gateway, "Limit", "A ceiling.", **card)
    assert lore.statement(concept)["card"] == card | {"name": "Limit", "definition": "A ceiling."}
    assert lore.neighbours(gateway, "policy.py::parse_limits", "IMPLEMENTED_BY", "in") == [concept]
    assert lore.ask("browse", gateway, text="限流", kind="concept")["items"][0]["id"] == concept
    assert "missing means default; empty means clear" in lore.text("resolve", gateway, id="parse_limits")


def test_a_decision_keeps_its_rejected_options(lore, project):
    lore.claim(
        project,
        "Queue exports.",
        kind="decision",
        rejected_options=[{"option": "Stream them", "reason": "proxies time out"}],
    )
    assert "rejected: Stream them, because proxies time out" in lore.text("recall", project, text="queue exports")


def test_two_concepts_named_task_stay_two(lore, gateway, project):
    ours, theirs = lore.concept(gateway, "Task", "A retry."), lore.concept(project, "Task", "A chore.")
    assert lore.recalled(project, "Task") == [theirs]
    assert lore.ask("resolve", id=f"{gateway.name}#Task")["id"] == ours != theirs
    with pytest.raises(BadInput, match="already"):
        lore.concept(project, "task")


def test_a_write_outside_the_ontology_is_refused_with_the_nearest(lore, project):
    line, order = lore.concept(project, "Line"), lore.concept(project, "Order")
    for verb, message in [
        ("belongs to", "nearest allowed verb is PART_OF"),
        ("CONTAIN", "verb is CONTAINS"),
        ("TRIGGERS", "not object to object"),
    ]:
        with pytest.raises(BadInput, match=message):
            lore.propose(project, link(line, verb, order))
    with pytest.raises(BadInput, match="nearest is constraint"):
        lore.claim(project, "Text.", kind="constrant")


def test_a_team_extends_the_ontology_in_versions(lore, project, tmp_path):
    file = tmp_path / "ontology.yaml"
    file.write_text(
        "concept_kinds: {machine: A tool.}\nverbs:\n  RUNS_ON: {from: [object], to: [machine], single: yes}\n"
    )
    # An extension that another test undid has used up a number, so count from one that is in effect.
    lore.ask("ontology/apply", extension={"concept_kinds": {"machine": "A tool."}})
    before = lore.ask("ontology/show")
    assert lore.cli("ontology", "apply", file).returncode == 0
    assert "unchanged" in lore.cli("ontology", "apply", file).stdout
    assert lore.ask("ontology/show")["version"] == before["version"] + 1
    assert "RUNS_ON" not in lore.ask("ontology/show", known_at=before["revision"])["ontology"]["verbs"]

    job, lathe, mill = (
        lore.concept(project, "Job"),
        *(lore.concept(project, name, kind="machine") for name in ("Lathe", "Mill")),
    )
    first, _ = (lore.apply(project, link(job, "runs on", each))["id"] for each in (lathe, mill))
    assert statuses(lore, first) == ["superseded"]
    assert [edge["target"] for edge in lore.ask("traverse", id=job, via="RUNS_ON")["edges"]] == [mill]
    for extension, message in [
        ({}, "outside the ontology"),
        ({"verbs": {"CALLS": {"from": ["code"], "to": ["code"]}}}, "built in"),
        ({"verbs": {"FEEDS": {"from": ["objet"], "to": ["code"]}}}, "nearest is object"),
    ]:
        with pytest.raises(BadInput, match=message):
            lore.ask("ontology/apply", extension=extension)


def test_a_verb_with_many_values_supersedes_nothing(lore, project):
    order, line, note = (lore.concept(project, name) for name in ("Order", "Line", "Note"))
    links = [lore.apply(project, link(order, "CONTAINS", each))["id"] for each in (line, note)]
    assert statuses(lore, *links) == ["active", "active"]


def test_a_guess_from_names_does_not_supersede_what_the_code_shows(lore, gateway):
    limit, tenant, plan = (lore.concept(gateway, name) for name in ("Limit", "Tenant", "Plan"))
    shown = lore.apply(
        gateway, link(limit, "OWNED_BY", tenant, evidence=[{"source": gateway.apply, "quote": 'tenant["limits"]'}])
    )["id"]
    guessed = lore.apply(gateway, link(limit, "OWNED_BY", plan, evidence=[{"basis": "name", "note": "plan_limits"}]))[
        "id"
    ]
    assert statuses(lore, shown, guessed) == ["active", "active"]
    assert [(each["id"], each["has_better_evidence"]) for each in lore.statement(guessed)["contested_by"]] == [
        (shown, True)
    ]


def test_merge_and_its_undoing(lore, project):
    client, customer, order = (lore.concept(project, name) for name in ("Client", "Customer", "Order"))
    claim = lore.claim(project, "Has one billing address.", about=[client])
    owns = lore.apply(project, link(order, "OWNED_BY", client))["id"]
    before = [lore.statement(each) for each in (client, customer, claim, owns)]
    merged = lore.apply(project, {"op": "merge", "id": client, "into": customer})
    assert merged["risk"] == "high"
    assert lore.recalled(project, "client", vectors=False)[0] == customer
    assert (lore.statement(claim)["about"], lore.statement(owns)["text"]) == ([customer], "Order owned by Customer")
    lore.ask("undo", target=merged["revision"])
    assert [lore.statement(each) for each in (client, customer, claim, owns)] == before


def test_split_and_its_undoing(lore, project):
    account = lore.concept(project, "Account")
    taken, left = (lore.claim(project, text, about=[account]) for text in ("Locks after five tries.", "Can be closed."))
    parts = [
        {"kind": "object", "name": "Login", "definition": "Credentials.", "takes": [taken]},
        {"kind": "object", "name": "Ledger account", "definition": "A balance."},
    ]
    split = lore.apply(project, {"op": "split", "id": account, "into": parts})
    login = lore.ask("resolve", id=f"{project}#Login")["id"]
    assert lore.statement(taken)["about"] == [login]
    assert statuses(lore, account, taken, left) == ["superseded", "active", "needs_review"]
    lore.ask("undo", target=split["revision"])
    assert statuses(lore, account, taken, left) == ["active"] * 3
    assert login not in lore.recalled(project, "Login")


@pytest.mark.parametrize(
    ("first", "second", "contested"),
    [
        ({"text": "An empty list clears the limits."}, {"text": "An empty list does not clear the limits."}, True),
        ({"text": "It retries at most 3 times."}, {"text": "It retries at most 5 times."}, True),
        ({"text": "空列表会清空限制"}, {"text": "空列表不会清空限制"}, True),
        (
            {"text": "It retries 3 times.", "conditions": ["v1"]},
            {"text": "It retries 5 times.", "conditions": ["v2"]},
            False,
        ),
        ({"text": "An empty list clears the limits."}, {"text": "A missing list does not clear the limits."}, False),
    ],
)
def test_contradictions_in_wording(lore, gateway, first, second, contested):
    ids = [lore.claim(gateway, about=[gateway.parse], **each) for each in (first, second)]
    assert [lore.statement(each)["contested"] for each in ids] == [contested, contested]
    assert statuses(lore, *ids) == ["active", "active"]


def test_a_contradiction_is_queued_and_ends_when_a_side_does_or_it_is_dismissed(lore, gateway):
    one = lore.claim(gateway, "Empty clears.", about=[gateway.parse])
    two, three = (lore.claim(gateway, text, contradicts=[one]) for text in ("Empty keeps.", "Empty is an error."))
    queued = {
        tuple(each["about"]): each["id"]
        for each in lore.ask("review/list", gateway, limit=1000)["items"]
        if one in each["about"]
    }
    assert f"contested by {two}: Empty keeps." in lore.text("recall", gateway, text="parse_limits")
    lore.ask("retract", id=two, reason="wrong")
    assert [each["id"] for each in lore.statement(one)["contested_by"]] == [three]
    lore.ask("review/reject", id=queued[tuple(sorted([one, three]))], reason="different versions")
    assert not lore.statement(one)["contested"]


def test_claims_without_a_subject_contradict_within_their_scope(lore, project):
    ids = [
        lore.claim(scope, f"Refunds take {days} days.")
        for scope, days in ((project, 30), (project, 14), (project + "x", 7))
    ]
    assert [lore.statement(each)["contested"] for each in ids] == [True, True, False]

import pytest

from graph.errors import BadInput
from graph.govern.dependants import meaning_of
from graph.store.timelines import record_of

PARTS = {"symptom": "Users are logged out", "trigger": "A key is rotated", "reason": "The last key signs"}


def lesson(lore, vault, text="Key order matters.", **fields):
    return lore.claim(vault, text, kind="lesson", **fields)


def test_what_is_unknown_or_filler_is_a_gap_until_it_is_revised(lore, shared_vault):
    made = lesson(lore, shared_vault, lesson=PARTS | {"remedy": "N/A", "check": " "})
    assert lore.statement(made)["lesson"]["gaps"] == ["remedy", "check", "exceptions"]
    assert "gap: remedy, how to check, when it does not apply" in lore.text("resolve", id=made)
    filled = {"op": "revise", "id": made, "lesson": {"remedy": "Append it", "trigger": None}, "exceptions": ["one key"]}
    lore.apply(shared_vault, filled)
    parts = lore.statement(made)["lesson"]
    assert (parts["gaps"], parts["symptom"], parts["remedy"]) == (["trigger", "check"], PARTS["symptom"], "Append it")


def test_the_summary_has_the_conditions_and_detail_has_the_trigger(lore, shared_vault):
    limits = {"conditions": ["old keys exist"], "exceptions": ["server-side sessions"]}
    lesson(lore, shared_vault, about=[shared_vault.keys], lesson=PARTS, **limits)
    summary, detail = (lore.text("resolve", id=shared_vault.keys, depth=each) for each in ("summary", "detail"))
    for text in (summary, detail):
        assert "only if: old keys exist" in text and "not if: server-side sessions" in text
        assert "symptom: Users are logged out" in text
    assert "with --depth detail: trigger" in summary and PARTS["trigger"] not in summary
    assert "trigger: A key is rotated" in detail


def test_incidents_and_lessons_are_many_to_many_and_a_retracted_incident_flags_its_lessons(lore, vault):
    concept = lore.concept(vault, "Key ring")
    edge = lore.ask("traverse", id=vault.keys, via="DEFINES")["edges"][0]["id"]
    both = lesson(lore, vault, about=[concept, edge], learned_from=[vault.order, vault.crash])
    one = lesson(lore, vault, "Rotate in a test.", learned_from=[vault.order])
    taught = lore.ask("traverse", id=vault.order, via="LEARNED_FROM")["edges"]
    assert {each["source"] for each in taught} == {both, one}
    assert both in lore.recalled(vault, "Key ring") and both in lore.recalled(vault, vault.keys)
    retracted = lore.ask("retract", id=vault.crash, reason="it was a feature")["revision"]
    assert [lore.statement(each)["status"] for each in (both, one)] == ["needs_review", "active"]
    lore.ask("review/approve", id=both)
    assert lore.statement(both)["lesson"]["learned_from"] == [vault.order]
    lore.ask("undo", target=retracted)
    assert lore.statement(both)["lesson"]["learned_from"] == [vault.order, vault.crash]


def test_an_incident_violated_a_constraint_and_nothing_else(lore, shared_vault):
    rule = lore.claim(shared_vault, "Only the current key signs.")
    link = {"op": "link", "source": shared_vault.order, "verb": "VIOLATED"}
    lore.apply(shared_vault, link | {"target": rule})
    assert f"Violated by (1)\n  {shared_vault.order}" in lore.text("resolve", id=rule)
    with pytest.raises(BadInput, match="VIOLATED joins incident to constraint"):
        lore.propose(shared_vault, link | {"target": shared_vault.keys})


def test_only_a_lesson_learns_and_only_from_incidents(lore, shared_vault):
    with pytest.raises(BadInput, match="only a claim of the kind lesson"):
        lore.claim(shared_vault, "A rule.", lesson=PARTS)
    with pytest.raises(BadInput, match="`learned_from` takes an incident"):
        lesson(lore, shared_vault, learned_from=[shared_vault.keys])


def test_a_lesson_of_an_earlier_release_keeps_the_hash_that_waiting_proposals_hold():
    stored = '{"id": "claim-1", "form": "claim", "kind": "lesson", "text": "Old.", "scope": "shop", "author": "a"}'
    assert meaning_of(record_of(stored)) == "342c559021599ab67737"


def test_a_lesson_whose_symptom_a_report_has_leads_to_its_code(lore, vault):
    report = "Visitors lose their baskets after midnight"
    assert lore.ask("locate", vault, text=report, vectors=False)["symbols"] == []
    made = lesson(lore, vault, about=[vault.expiry], lesson={"symptom": "Visitors lose their baskets"})
    best = lore.ask("locate", vault, text=report, vectors=False)["symbols"][0]
    assert best["id"] == vault.expiry and made in best["reasons"][0]

import json

import pytest

from graph.errors import BadInput
from tests.graph.query.lessons.conftest import ORDER
from tests.graph.query.lessons.test_incidents import CAUSE


def drafted(lore, repo, **fields):
    return {each["lesson"]["learned_from"][0]: each for each in lore.ask("lessons/draft", repo, **fields)["lessons"]}


def test_a_draft_quotes_its_source_and_counts_only_once_approved(lore, vault):
    before = lore.ask("status")["revision"]
    preview = lore.ask("lessons/draft", vault, preview=True, limit=1)
    assert (len(preview["lessons"]), preview["unread"], lore.ask("status")["revision"]) == (1, 1, before)
    drafts = drafted(lore, vault)
    assert list(drafts) == [vault.crash, vault.order]
    draft = drafts[vault.order]
    assert (draft["grade"], draft["about"], draft["lesson"]["reason"]) == ("candidate", [vault.keys], CAUSE)
    assert draft["lesson"]["gaps"] == ["symptom", "trigger", "check", "exceptions"]
    assert lore.ask("resolve", id=vault.keys)["claims"] == []
    assert lore.ask("resolve", id=vault.order)["incident"]["proposed_lessons"] == [draft["id"]]
    lore.ask("review/approve", id=draft["id"])
    (lesson,) = lore.ask("resolve", id=vault.order, depth="evidence")["claims"]
    assert (lesson["grade"], lesson["evidence"][0]["quote"]) == ("asserted", CAUSE)


def test_nothing_is_drafted_twice_not_even_after_a_rejection_a_retraction_and_a_rebase(lore, vault):
    drafts = drafted(lore, vault)
    revision = lore.ask("status")["revision"]
    assert lore.ask("lessons/draft", vault)["revision"] == revision
    lore.ask("review/reject", id=drafts[vault.order]["id"], reason="obvious")
    lore.ask("review/approve", id=drafts[vault.crash]["id"])
    lore.ask("retract", id=drafts[vault.crash]["id"], reason="wrong")
    assert drafted(lore, vault) == {}
    vault.git("rebase", "--quiet", "--force-rebase", vault.start)
    lore.index(vault)
    assert lore.ask("resolve", id=vault.keys)["incidents"][0]["id"] != vault.order
    assert drafted(lore, vault) == {}


def test_fixes_that_tell_the_same_teach_one_lesson(lore, vault):
    vault.commit({"csrf.py": "def keys(current, old):\n    return [current, *old]\n"})
    twin = vault.commit({"csrf.py": "def keys(current, old):\n    return [*old, current]\n"}, ORDER)
    lore.index(vault)
    (draft,) = drafted(lore, vault, incidents=[vault.order, twin[:8]]).values()
    assert (len(draft["lesson"]["learned_from"]), len(draft["about"])) == (2, 2)
    with pytest.raises(BadInput, match="neither an incident"):
        drafted(lore, vault, incidents=[vault.keys])


def test_words_that_a_commit_does_not_hold_are_no_evidence(lore, shared_vault):
    evidence = [{"source": shared_vault.order, "quote": "The first key signs"}]
    with pytest.raises(BadInput, match="is not in"):
        lore.claim(shared_vault, "A rule.", evidence=evidence)


def test_locate_reaches_a_lesson_by_symptom_incident_and_concept(lore, vault):
    def lesson(text, **fields):
        return lore.claim(vault, text, kind="lesson", **fields)

    def found(text):
        return {
            each["id"]: each["via"] for each in lore.ask("locate", vault, text=text, vectors=False, limit=3)["lessons"]
        }

    ring = lore.concept(vault, "Key ring", mappings=[{"target": vault.keys}])
    by_symptom = lesson(
        "Mind the clock.", lesson={"symptom": "Customers are logged out at midnight"}, conditions=["UTC"]
    )
    by_incident, by_concept = lesson("Mind None.", learned_from=[vault.crash]), lesson("Mind order.", about=[ring])
    assert found("customer logged out around midnight") == {by_symptom: "the report has the words of its symptom"}
    assert "only if: UTC" in lore.text("locate", vault, text="customer logged out around midnight")
    assert vault.crash in found("missing lifetime")[by_incident]
    assert "Key ring" in found("signing_keys")[by_concept]
    assert found("the invoice has a wrong total") == {}


def test_an_agent_rules_a_lesson_out_and_later_answers_say_so(lore, vault):
    lesson = lore.claim(vault, "Key order matters.", kind="lesson", about=[vault.keys])
    command = ("lessons", "rule-out", lesson, "--observation", "Only one key is set.", "--case", "SHOP-7", "--json")
    first, again = (json.loads(lore.cli(*command).stdout) for _ in range(2))
    assert (again["id"], again["state"]) == (first["id"], "unchanged")
    text = lore.text("locate", vault, text="signing_keys")
    assert "ruled out for SHOP-7" in text and "not reviewed): Only one key is set." in text
    assert lore.statement(lesson, known_at=first["revision"] - 1)["lesson"]["ruled_out"] == []
    assert lore.statement(lesson)["status"] == "active"
    lore.ask("retract", id=first["id"], reason="there were two")
    assert lore.statement(lesson)["lesson"]["ruled_out"] == []
    with pytest.raises(BadInput, match="is no lesson"):
        lore.ask("lessons/rule-out", id=vault.keys, observation="No.")


def test_a_revert_supersedes_the_incident_warns_of_its_lesson_and_stops_its_draft(lore, vault):
    lesson = drafted(lore, vault, incidents=[vault.order])[vault.order]["id"]
    lore.ask("review/approve", id=lesson)
    vault.git("revert", "--no-edit", "after-crash", "after-order")
    lore.index(vault)
    why = f"reverted by {vault.git('rev-parse', 'HEAD')[:12]}"
    for command, fields in [
        ("resolve", {"id": vault.order}),
        ("locate", {"text": "sessions signed with a retired key"}),
    ]:
        assert f"\n  superseded: {why}" in lore.text(command, vault, **fields)
    assert lore.statement(lesson)["lesson"]["superseded"] == {vault.order: why}
    assert "the remedy may not hold" in lore.text("recall", vault, text="signing_keys")
    assert lore.ask("lessons/draft", vault)["passed_over"]["the fix was superseded"] == 1

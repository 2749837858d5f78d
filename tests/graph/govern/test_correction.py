import json
import uuid

import pytest
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

from graph.errors import BadInput, Conflict, NotFound
from tests.graph.govern.conftest import POLICY, call_edge, statuses


def test_a_retraction_holds_at_once_flags_the_indirect_and_leaves_the_past(lore, gateway):
    wrong = lore.claim(gateway, "Empty keeps the default.", about=[gateway.parse])
    lesson = lore.claim(gateway, "Send lists freely.", kind="lesson", about=[gateway.apply], derived_from=[wrong])
    skill = lore.claim(gateway, "Copy the fixture.", kind="skill", derived_from=[lesson])
    other = lore.claim(gateway, "Unrelated.", about=[gateway.apply])
    before = lore.ask("retract", id=wrong, reason="It clears")["revision"] - 1
    assert statuses(lore, lesson, skill, other) == ["needs_review", "needs_review", "active"]
    reads = [
        ("recall", {"text": "empty keeps the default in parse_limits"}),
        ("browse", {"text": "empty default"}),
        ("resolve", {"id": gateway.parse}),
        ("traverse", {"id": lesson, "hops": 3}),
    ]
    for command, fields in reads:
        assert "Empty keeps" not in json.dumps(lore.ask(command, gateway, **fields))
        assert "Empty keeps" in json.dumps(lore.ask(command, gateway, known_at=before, **fields))
    assert lore.ask("history", id=wrong)["events"][-1]["change"] == "retracted: It clears"

    with pytest.raises(BadInput, match=f"while {lesson} is needs_review"):
        lore.ask("review/approve", id=skill)
    lore.ask("review/approve", id=lesson)
    assert statuses(lore, lesson, skill) == ["active", "active"]


def test_a_retracted_edge_stays_retracted_through_indexing_and_a_move(lore, gateway):
    edge = call_edge(lore, gateway)
    about = lore.claim(gateway, "This call is hot.", about=[edge])
    retracted = lore.ask("retract", id=edge, reason="A false edge")["revision"]
    assert statuses(lore, about) == ["needs_review"]
    assert lore.neighbours(gateway, "policy.py::apply_policy", "CALLS", known_at=retracted - 1) == [
        "policy.py::parse_limits"
    ]
    for change in ({"policy.py": ""}, {"policy.py": POLICY}, {"policy.py": None, "rules.py": POLICY}):
        gateway.commit(change)
        lore.index(gateway)
    assert lore.neighbours(gateway, "rules.py::apply_policy", "CALLS") == []
    assert lore.neighbours(gateway, "rules.py::parse_limits", "CALLS", "in") == []
    assert "A false edge" in lore.text("history", id=edge)
    lore.ask("undo", target=retracted)
    assert lore.neighbours(gateway, "rules.py::apply_policy", "CALLS") == ["rules.py::parse_limits"]


def test_a_retracted_symbol_incident_or_fix_edge_leaves_every_read(lore, gateway):
    fix = gateway.commit({"policy.py": POLICY.replace("return DEFAULT", "return list(DEFAULT)")}, "Fix aliasing crash")
    lore.index(gateway)
    incident = f"{gateway.name}@fix-{fix[:12]}"
    lore.ask("retract", id=lore.ask("traverse", id=incident, via="FIXED_AT")["edges"][0]["id"], reason="Not there")
    assert lore.ask("resolve", id=gateway.parse)["incidents"] == []
    assert lore.ask("locate", gateway, text="aliasing crash")["incidents"][0]["fixed_at"] == []
    lore.ask("retract", id=incident, reason="No bug")
    assert lore.ask("locate", gateway, text="aliasing crash")["incidents"] == []
    lore.ask("retract", id=gateway.parse, reason="Generated")
    assert lore.neighbours(gateway, "policy.py::apply_policy", "CALLS") == []
    assert gateway.parse not in json.dumps(
        [lore.ask(command, gateway, text="parse_limits") for command in ("locate", "browse")]
    )
    with pytest.raises(NotFound, match="was retracted"):
        lore.ask("resolve", id=gateway.parse)


def revision_of_head(lore, gateway):
    """Its documents are read in a later one."""
    return lore.service.store.steps.heads(repo=gateway.name)[0].step.revision


@pytest.fixture
def cited(lore, gateway):
    evidence = [{"source": gateway.parse, "quote": "return DEFAULT"}, {"source": "README.md", "quote": "per tenant"}]
    return lore.claim(gateway, "Missing means default.", about=[gateway.parse], evidence=evidence)


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (
            {"policy.py": POLICY.replace('return policy["limits"]', 'return policy["limits"] or DEFAULT')},
            "parse_limits changed",
        ),
        ({"policy.py": ""}, "parse_limits is gone"),
        ({"README.md": "Limits are per user.\n"}, "README.md changed"),
    ],
)
def test_a_change_of_cited_code_flags_the_claim_in_the_same_revision(lore, gateway, cited, change, reason):
    derived = lore.claim(gateway, "Hence omit it.", derived_from=[cited])
    gateway.commit(change)
    lore.index(gateway)
    revision = revision_of_head(lore, gateway)
    assert lore.statement(cited, known_at=revision)["status_reason"].endswith(reason)
    assert statuses(lore, derived) == ["needs_review"]
    assert lore.statement(cited, known_at=revision - 1)["status"] == "active"


@pytest.mark.parametrize(
    ("change", "place", "line"),
    [
        (
            {
                "policy.py": "# A new line.\n" + POLICY.replace("render", "draw"),
                "README.md": "# Title\nLimits are per tenant.\n",
            },
            "policy.py::parse_limits",
            7,
        ),
        ({"policy.py": None, "core/rules.py": POLICY}, "core/rules.py::parse_limits", 6),
        ({"policy.py": POLICY.replace("parse_limits", "read_limits")}, "policy.py::read_limits", 6),
    ],
)
def test_code_that_only_moved_takes_its_claim_and_evidence_along(lore, gateway, cited, change, place, line):
    gateway.commit(change)
    lore.index(gateway)
    claim = lore.statement(cited)
    assert (claim["status"], claim["about"]) == ("active", [f"{gateway.name}:{place}"])
    assert (claim["evidence"][0]["source"], claim["evidence"][0]["lines"]) == (f"{gateway.name}:{place}", [line, line])
    assert cited in lore.recalled(gateway, place.partition("::")[2])


def test_indexing_a_side_branch_flags_nothing(lore, gateway, cited):
    gateway.git("checkout", "-q", "--orphan", "side")
    gateway.commit({"policy.py": ""})
    lore.index(gateway, rev="side")
    assert statuses(lore, cited) == ["active"]


def test_a_claim_about_an_edge_is_flagged_when_the_edge_ends(lore, gateway):
    gateway.commit(
        {"hub.py": "from policy import parse_limits\n", "use.py": "import hub\ndef run(): hub.parse_limits({})\n"}
    )
    lore.index(gateway)
    edge = lore.ask("traverse", gateway, id="run", via="CALLS")["edges"][0]["id"]
    claim = lore.claim(gateway, "This call passes no limits.", about=[edge])
    assert claim in lore.recalled(gateway, "use.py")
    gateway.commit({"hub.py": "def parse_limits(policy): pass\n"})
    lore.index(gateway)
    assert lore.statement(claim)["status_reason"].endswith("ended")


def test_an_expired_claim_is_demoted_and_not_deleted(lore, gateway):
    claim = lore.claim(
        gateway, "Frozen for the sale.", about=[gateway.parse], valid_from="2024-02-01", expires="2024-03-01"
    )
    assert [lore.recalled(gateway, "parse_limits", at=at) for at in ("2024-01-15", "2024-02-15", None)] == [
        [],
        [claim],
        [],
    ]
    assert [
        (each["grade"], each["expired"])
        for each in lore.ask("recall", gateway, text="parse_limits", candidates=True)["claims"]
    ] == [("candidate", True)]
    assert lore.neighbours(gateway, "policy.py::parse_limits", "ABOUT", "in") == []


def test_a_superseded_claim_still_answers_for_the_time_when_it_held(lore, gateway):
    old = lore.claim(gateway, "The default is 100.", about=[gateway.parse])
    new = lore.apply(
        gateway,
        {
            "op": "supersede",
            "id": old,
            "by": {
                "kind": "constraint",
                "text": "The default is 50.",
                "about": [gateway.parse],
                "valid_from": "2024-06-01",
            },
        },
    )["id"]
    assert [lore.recalled(gateway, "parse_limits", at=at) for at in ("2024-05-31", "2024-06-01")] == [[old], [new]]


def test_snapshots_their_difference_and_going_back(lore, gateway):
    kept, dropped = (lore.claim(gateway, text, about=[gateway.parse]) for text in ("Kept.", "Dropped."))
    first, second = f"before-{gateway.name}", f"after-{gateway.name}"
    lore.ask("snapshot", name=first)
    lore.apply(
        gateway, {"op": "revise", "id": kept, "text": "Edited."}, {"op": "retract", "id": dropped, "reason": "no"}
    )
    added = lore.claim(gateway, "Added.", about=[gateway.parse])
    then = lore.ask("snapshot", name=second)["revision"]
    difference = {each["id"]: each["change"] for each in lore.ask("diff", old=first, new=second)["changes"]}
    assert difference == {kept: "changed text", dropped: "retracted: no", added: "added"}
    assert lore.ask("undo", target=first)["revision"] == then + 1
    assert sorted(each["text"] for each in lore.ask("resolve", id=gateway.parse)["claims"]) == ["Dropped.", "Kept."]
    assert lore.statement(kept, known_at=then)["text"] == "Edited."
    with pytest.raises(Conflict):
        lore.ask("snapshot", name=first)


def test_undo_refuses_to_overwrite_a_later_change_or_to_reverse_an_index(lore, gateway):
    indexed = revision_of_head(lore, gateway)
    claim = lore.claim(gateway, "First.")
    revisions = [
        lore.apply(gateway, {"op": "revise", "id": claim, "text": text})["revision"] for text in ("Second.", "Third.")
    ]
    with pytest.raises(Conflict, match="undo that first"):
        lore.ask("undo", target=revisions[0])
    with pytest.raises(BadInput, match="revert the commit"):
        lore.ask("undo", target=indexed)
    for revision in reversed(revisions):
        lore.ask("undo", target=revision)
    assert lore.statement(claim)["text"] == "First."


def test_what_undo_brings_back_is_checked_against_the_code_of_today(lore, gateway, cited):
    retracted = lore.ask("retract", id=cited, reason="no")["revision"]
    gateway.commit({"policy.py": POLICY.replace("return DEFAULT", "return []")})
    lore.index(gateway)
    lore.ask("undo", target=retracted)
    assert statuses(lore, cited) == ["needs_review"]


def test_feedback_enters_the_queue_and_flags_its_claim_once_accepted(lore, gateway, cited):
    feedback = json.loads(lore.cli("feedback", "Not since v3", "--about", cited, "--json").stdout)["id"]
    assert f"{feedback} [feedback" in lore.text("review/list", gateway, limit=1000)
    assert statuses(lore, cited) == ["active"]
    lore.ask("review/approve", id=feedback)
    assert statuses(lore, cited) == ["needs_review"]


@settings(max_examples=8, deadline=None, phases=[Phase.generate], suppress_health_check=list(HealthCheck))
@given(
    parents=st.lists(st.frozensets(st.integers(0, 9), max_size=2), min_size=3, max_size=7),
    toggles=st.lists(st.integers(0, 9), min_size=1, max_size=5),
)
def test_no_read_shows_the_retracted_nothing_active_rests_on_it_and_the_past_never_changes(lore, parents, toggles):
    scope = f"p{uuid.uuid4().hex[:8]}"
    sources = [{each % number for each in chosen} if number else set() for number, chosen in enumerate(parents)]
    operations = [
        {
            "op": "add_claim",
            "kind": "lesson",
            "text": f"Badger fact {n}",
            "ref": f"c{n}",
            "derived_from": [f"$c{m}" for m in each],
        }
        for n, each in enumerate(sources)
    ]
    ids = [each["id"] for each in lore.apply(scope, *operations)["changes"]]

    def observe(**axes):
        return {
            ids.index(each["id"]): each["statement"]["status"]
            for each in lore.ask("browse", scope, text="badger", vectors=False, **axes)["items"]
        }

    retracted, past = {}, {}
    for number in (each % len(ids) for each in toggles):
        if number in retracted:
            revision = lore.ask("undo", target=retracted.pop(number))["revision"]
        else:
            revision = retracted[number] = lore.ask("retract", id=ids[number], reason="wrong")["revision"]
        seen = past[revision] = observe()
        tainted = set(retracted)
        for each, its_sources in enumerate(sources):
            tainted |= {each} if its_sources & tainted else set()
        assert seen.keys() == set(range(len(ids))) - retracted.keys()
        assert all(seen[each] == "needs_review" for each in tainted - retracted.keys())
    assert {revision: observe(known_at=revision) for revision in past} == past


def test_a_rename_that_reaches_into_the_body_is_a_change_and_index_says_so(lore, gateway):
    source = "def limit(policy):\n    return policy.limit or policy['limit']\n"
    gateway.commit({"k.py": source})
    lore.index(gateway)
    claim = lore.claim(gateway, "Reads the key limit.", about=["k.py::limit"])
    gateway.commit({"k.py": source.replace("limit", "quota")})
    assert "flagged because their code changed: 1;" in lore.index(gateway).notes[0]
    assert statuses(lore, claim) == ["needs_review"]


def test_undo_does_not_bring_back_a_second_concept_of_one_name(lore, gateway):
    retracted = lore.ask("retract", id=lore.concept(gateway, "Cart"), reason="no")["revision"]
    lore.concept(gateway, "Cart")
    with pytest.raises(BadInput, match="named Cart already"):
        lore.ask("undo", target=retracted)

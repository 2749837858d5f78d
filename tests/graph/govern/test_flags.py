"""A flag follows from what the code and the sources are now, and not from the way that led there."""

import pytest

from graph.errors import StaleProposal
from graph.govern.dependants import reassess
from graph.model.access import SERVICE
from graph.model.records import Claim
from tests.graph.govern.conftest import POLICY, TEST, call_edge, statuses
from tests.graph.govern.test_checks import report

CHANGED = POLICY.replace("return DEFAULT", "return []")


def merge(lore, repo, files, message="Change"):
    repo.commit(files, message)
    return lore.index(repo)


def call_wrong(lore, claim):
    return lore.ask("review/approve", id=lore.ask("feedback", text="Not so.", about=[claim])["id"])["revision"]


def flagged(lore, **ids):
    return {name for name, each in ids.items() if lore.statement(each)["status"] == "needs_review"}


def test_a_flag_clears_with_all_that_came_through_it_but_not_that_of_a_person(lore, gateway):
    edge = call_edge(lore, gateway)
    ids = {name: lore.claim(gateway, f"{name} holds.", about=[gateway.parse]) for name in ("plain", "doubted")}
    ids["edge"] = lore.claim(gateway, "This call is hot.", about=[edge], derived_from=[gateway.parse])
    ids["derived"] = lore.claim(gateway, "Hence.", derived_from=[ids["plain"]])
    ids["further"] = lore.claim(gateway, "And so.", derived_from=[ids["derived"]])
    # They derive from each other.
    lore.apply(gateway, {"op": "revise", "id": ids["derived"], "derived_from": [ids["plain"], ids["further"]]})
    lore.ask("review/approve", id=ids["further"])
    merge(lore, gateway, {"policy.py": CHANGED})
    call_wrong(lore, ids["doubted"])
    for away in ({"policy.py": None}, {"policy.py": None, "rules.py": CHANGED}):
        assert flagged(lore, **ids) == ids.keys()
        assert "statements no longer flagged: 4" in merge(lore, gateway, {"policy.py": POLICY}).notes
        assert flagged(lore, **ids) == {"doubted"}
        merge(lore, gateway, away)
    merge(lore, gateway, {"policy.py": POLICY, "rules.py": None})
    assert flagged(lore, **ids) == {"doubted"}
    assert [lore.statement(ids[each])["about"] for each in ("plain", "edge")] == [[gateway.parse], [edge]]


def test_a_force_push_takes_back_a_move_and_its_flags(lore, gateway):
    early = lore.claim(gateway, "Missing means default.", about=[gateway.parse])
    merge(lore, gateway, {"policy.py": None, "rules.py": POLICY})
    late = lore.claim(gateway, "Present means given.", about=["rules.py::parse_limits"])
    merge(lore, gateway, {"rules.py": CHANGED})
    assert statuses(lore, early, late) == ["needs_review"] * 2
    gateway.git("reset", "-q", "--hard", gateway.head)
    merge(lore, gateway, {"other.py": "A = 1\n"})
    assert [(each["status"], each["about"]) for each in map(lore.statement, (early, late))] == [
        ("active", [gateway.parse])
    ] * 2


def test_each_sort_of_statement_is_flagged_only_by_what_could_make_it_false(lore, gateway):
    symbol, quote = {"about": [gateway.parse]}, [{"source": gateway.parse, "quote": "return DEFAULT"}]
    sorts = {
        "description": {"kind": "definition", **symbol},
        "constraint": symbol,
        "requirement": {"describes": "requirement", **symbol},
        "blocking": {"blocking": True, **symbol},
        "quoting": {"describes": "requirement", "evidence": quote},
        "lesson": {"kind": "lesson", "evidence": quote, **symbol},
        "file": {"kind": "definition", "about": ["policy.py"]},
        "derived": {"derived_from": ["policy.py"]},
    }
    ids = {name: lore.claim(gateway, f"The {name} holds.", **fields) for name, fields in sorts.items()}
    first = '    if "limits" not in policy:\n'
    edits = [
        (POLICY.replace(first, f'    """Reads them."""\n    # Absent is not empty.\n{first}'), {"derived"}),
        (POLICY.replace(first, f"    audit(policy)\n{first}"), {"derived", "description"}),
        (
            POLICY.replace(first, f"    if not policy:\n        return []\n{first}"),
            {"derived", "description", "constraint"},
        ),
        (CHANGED, {"derived", "description", "constraint", "quoting"}),
        ("DEFAULT = []\n", ids.keys() - {"file"}),
        (POLICY, set()),
    ]
    for text, expected in edits:
        merge(lore, gateway, {"policy.py": text})
        assert flagged(lore, **ids) == expected, text


def test_a_pass_counts_for_the_code_that_was_tested(lore, gateway):
    rule = lore.claim(
        gateway, "Empty clears.", describes="requirement", about=[gateway.parse], checked_by=[gateway.test]
    )
    report(lore, gateway)
    seen = []
    for files in ({"policy.py": CHANGED}, {"policy.py": POLICY}, {"tests/test_policy.py": TEST.replace("== []", "")}):
        merge(lore, gateway, files)
        seen.append((lore.statement(rule)["grade"], *statuses(lore, rule)))
    assert seen == [("asserted", "active"), ("verified", "active"), ("asserted", "needs_review")]


def test_a_proposal_is_approved_for_the_code_that_its_proposer_saw(lore, gateway):
    add = {"op": "add_claim", "text": "Absent is not empty.", "about": [gateway.parse]}
    quote = [{"source": gateway.parse, "quote": "return DEFAULT"}]
    ids = [lore.propose(gateway, add | {"kind": kind, "evidence": quote})["id"] for kind in ("constraint", "lesson")]
    merge(lore, gateway, {"policy.py": CHANGED}, "Fix the default")
    for each in ids:
        lore.ask("review/approve", id=each)
    assert statuses(lore, *ids) == ["needs_review", "active"]
    merge(lore, gateway, {"policy.py": POLICY})
    assert statuses(lore, *ids) == ["active", "active"]


def test_no_approval_clears_a_flag_that_its_reviewer_did_not_see(lore, gateway):
    claim = lore.propose(gateway, {"op": "add_claim", "kind": "constraint", "text": "So.", "about": [gateway.parse]})[
        "id"
    ]
    read = lore.ask("review/show", id=claim)["revision"]
    lore.ask("review/approve", id=claim)
    merge(lore, gateway, {"policy.py": CHANGED})
    read_flagged = lore.ask("review/show", id=claim)["revision"]
    waiting = [
        lore.propose(gateway, {"id": claim, **each})["id"]
        for each in ({"op": "confirm"}, {"op": "revise", "text": "Thus."})
    ]
    call_wrong(lore, claim)
    for fields in (
        *({"id": each} for each in waiting),
        *({"id": claim, "base_revision": each} for each in (read, read_flagged)),
    ):
        with pytest.raises(StaleProposal):
            lore.ask("review/approve", **fields)
    lore.ask("review/approve", id=claim, base_revision=lore.ask("review/show", id=claim)["revision"])
    assert statuses(lore, claim) == ["active"]


def test_confirming_keeps_the_sources_which_count_again_once_they_are_back(lore, gateway):
    source = lore.claim(gateway, "Read from a wiki.")
    sources = [source, f"{gateway.name}:README.md"]
    claim = lore.claim(gateway, "Hence.", derived_from=sources)
    retracted = lore.ask("retract", id=source, reason="no")["revision"]
    merge(lore, gateway, {"README.md": None})
    lore.ask("review/approve", id=claim)
    merge(lore, gateway, {"other.py": ""})
    assert (lore.statement(claim)["derived_from"], statuses(lore, claim)) == (sources, ["active"])
    lore.ask("undo", target=retracted)
    assert (lore.statement(claim)["derived_from"], statuses(lore, claim)) == (sources, ["active"])
    retracted = lore.ask("retract", id=source, reason="no")["revision"]
    assert statuses(lore, claim) == ["needs_review"]
    called = call_wrong(lore, claim)
    lore.ask("undo", target=retracted)
    assert lore.statement(claim)["status_reason"] == "feedback that it is wrong was accepted"
    lore.ask("undo", target=called)
    assert statuses(lore, claim) == ["active"]


def test_a_rule_that_returns_to_its_file_is_the_same_rule(lore, gateway):
    text = "- Never call the bank from here.\n"
    merge(lore, gateway, {"web/AGENTS.md": text})
    (rule,) = (each["id"] for each in lore.ask("memory", gateway)["layers"]["folder"])
    lore.apply(gateway, {"op": "revise", "id": rule, "blocking": True})
    derived = lore.claim(gateway, "Use the queue.", derived_from=[rule])
    for away in (None, text.replace("here", "views")):
        merge(lore, gateway, {"web/AGENTS.md": away})
        assert statuses(lore, rule, derived) == ["superseded", "needs_review"]
        merge(lore, gateway, {"web/AGENTS.md": text})
        assert statuses(lore, rule, derived) == ["active", "active"]
        assert [(each["id"], each["card"]["blocking"]) for each in lore.ask("memory", gateway)["layers"]["folder"]] == [
            (rule, True)
        ]


@pytest.mark.parametrize(
    ("reason", "stays"),
    [
        ("{parse} changed", False),
        ("{parse} is gone", False),
        ("its source {source} needs review", False),
        ("its source {source} rests on something that changed", False),
        ("its source {source} was retracted", False),
        ("the check of a test failed at 0123456789ab", False),
        ("{parse} changed after this was proposed", True),
        ("its source {source} was revised", True),
        ("its source no longer says it", True),
        ("feedback that it is wrong was accepted", True),
    ],
)
def test_a_flag_of_an_earlier_format_clears_only_if_its_cause_is_known_to_be_over(lore, earlier, reason, stays):
    changes = lore.service.governance.writer.changes(SERVICE, lore.service.store.ledger.revision())
    stored = changes.get(earlier["claim"]).model_dump(exclude_unset=True, exclude={"flags", "despite", "tested"})
    stored["cites"] = {
        ref: {name: each[name] for name in ("text_hash", "shape_hash")} for ref, each in stored["cites"].items()
    }
    changes.put(Claim.model_validate(stored | {"status": "needs_review", "status_reason": reason.format(**earlier)}))
    reassess(changes, [earlier["claim"]])
    assert changes.get(earlier["claim"]).status_reason == (reason.format(**earlier) if stays else None)


@pytest.fixture(scope="module")
def earlier(lore, new_repo):
    repo = new_repo()
    merge(lore, repo, {"policy.py": POLICY})
    source, parse = lore.claim(repo, "A source."), f"{repo.path.name}:policy.py::parse_limits"
    return {"source": source, "parse": parse, "claim": lore.claim(repo, "So.", about=[parse], derived_from=[source])}

"""What becomes of a model's candidates."""

import pytest

from graph.errors import NotFound
from tests.ingest.llm.conftest import CLAIM, ORDERS, fates, waiting
from tests.ingest.llm.endpoint import verdicts

LIMITS = {"name": "Limits", "definition": "What a tenant may use.", "quote": 'return policy["limits"]'}
POLICY = {"name": "Policy", "definition": "A tenant's settings.", "quote": "def parse_limits(policy):"}


def relation(verb, source="Policy", target="Limits"):
    return {"source": source, "verb": verb, "target": target, "quote": 'return policy["limits"]'}


def test_a_candidate_is_only_a_candidate_whatever_the_model_and_its_reviews_say(lore, orders, model, extract):
    boast = {"grade": "verified", "accepted": True, "blocking": True, "checked_by": ["test_status"]}
    model.propose = lambda _: {"behaviours": [CLAIM | boast]}
    report = extract(orders, orders.parse)
    assert (fates(report), report["verified"]["count"], len(model.calls)) == (["proposed"], 0, 4)
    claim = report["entries"][0]["id"]
    assert lore.recalled(orders, orders.parse) == []
    shown = lore.ask("recall", orders, text=orders.parse, candidates=True)["claims"]
    assert [(each["id"], each["grade"]) for each in shown] == [(claim, "candidate")]
    lore.ask("review/approve", id=claim)
    stored = lore.statement(claim)
    assert (stored["grade"], stored["about"], stored["card"].get("blocking")) == ("asserted", [orders.parse], None)
    assert [(each["lines"], each["note"]) for each in stored["evidence"]] == [
        ([10, 10], "proposed by the model small, with the prompt code v1")
    ]


def test_the_report_accounts_for_every_candidate(untouched, model, extract):
    calls = {"source": "parse_limits", "edge": "CALLS", "target": "default_limits"}
    model.propose = lambda _: {
        "concepts": [LIMITS, POLICY, POLICY | {"name": "Rule", "mappings": [{"target": "os.system"}]}],
        "behaviours": [
            CLAIM | {"assertion": calls, "quote": 'if  "limits" not in policy: return default_limits()'},
            CLAIM | {"assertion": calls | {"source": "default_limits", "target": "parse_limits"}},
            CLAIM | {"quote": "if limits is None: raise"},
            CLAIM | {"quote": "return left + right"},  # in the file, and not in what the model was shown
            CLAIM | {"quote": "policy"},
            {"quote": CLAIM["quote"]},
            "just words",
        ],
        "relations": [relation("contains"), relation("RELATED_TO"), relation("MEASURES"), relation("IS_A", "Ghost")],
    }
    report = extract(untouched, untouched.parse, "--per-anchor", 7, "--preview")
    assert fates(report) == [
        *("proposed", "proposed", "refused"),
        *("proposed", "refused", "unquoted", "unquoted", "unquoted", "malformed", "malformed"),
        *("proposed", "bad_verb", "refused", "refused"),
    ]
    assert report["candidates"] == 14
    assert report["verified"] == {"count": 1, "of": 14, "share": 1 / 14}
    assert report["allowed_verb"] == {"count": 3, "of": 4, "share": 0.75}
    assert len(verdicts(model.calls[-1])["verdicts"]) == 4


def test_a_link_between_new_concepts_is_approved_after_them(lore, orders, model, extract):
    to_code = relation("implemented by", "Limits", "parse_limits")
    model.propose = lambda _: {"relations": [relation("CONTAINS"), to_code], "concepts": [LIMITS, POLICY]}
    limits, policy, link, coded = (each["id"] for each in extract(orders, orders.parse)["entries"])
    with pytest.raises(NotFound, match="awaits review"):
        lore.ask("review/approve", id=link)
    for each in (limits, policy, link, coded):
        lore.ask("review/approve", id=each)
    assert [lore.statement(each)["about"] for each in (link, coded)] == [[policy, limits], [limits, orders.parse]]


def test_a_concept_is_proposed_once_however_many_anchors_suggest_it(lore, orders, model, extract):
    model.propose = lambda call: {
        "concepts": [LIMITS | {"definition": call.material[:60], "quote": "default_limits()"}]
    }
    report = extract(orders, orders.parse, "orders.py::default_limits")
    assert fates(report) == ["proposed", "known"]
    assert len(waiting(lore, orders)) == 1


@pytest.mark.parametrize(
    ("votes", "fate"),
    [("+--", "proposed"), ("++-", "vetoed"), ("++--", "proposed"), ("+??", "proposed"), ("++?", "vetoed")],
)
def test_only_a_majority_of_the_reviews_vetoes(untouched, model, extract, votes, fate):
    cast = iter(votes)
    model.propose = lambda call: {} if call.is_second_try else {"behaviours": [CLAIM]}
    model.review = lambda call: "Looks fine!" if (v := next(cast)) == "?" else verdicts(call, veto=lambda _: v == "+")
    report = extract(untouched, untouched.parse, "--preview", "--reviews", len(votes), "--review-model", "judge")
    assert (fates(report), report["unreadable_reviews"]) == ([fate], votes.count("?"))
    reviews = [each for each in model.calls if each.is_review]
    assert len({each.instructions for each in reviews}) == len(votes)
    assert {(each.body["model"], len(each.body["messages"]), each.material) for each in reviews} == {
        ("judge", 2, reviews[0].material)
    }


def test_what_is_vetoed_goes_back_once_and_is_checked_again(lore, orders, model, extract):
    def claims(*texts):
        return [CLAIM | {"text": each} for each in texts]

    second = [*claims("Mended.", "Still wrong."), {"text": "Invented.", "quote": "nothing of the kind"}]
    model.propose = lambda call: {"behaviours": second if call.is_second_try else claims("Sound.", "Plain wrong.")}
    model.review = lambda call: verdicts(call, veto=lambda entry: "wrong" in entry)
    report = extract(orders, orders.parse)
    assert fates(report) == ["proposed", "vetoed", "proposed", "vetoed", "unquoted"]
    assert (report["sent_back"], len(model.proposals)) == (1, 2)
    sent_back = model.proposals[1].material
    assert "Plain wrong." in sent_back and "It overreaches." in sent_back and "Sound." not in sent_back
    assert sorted(each["text"] for each in waiting(lore, orders).values()) == ["added: Mended.", "added: Sound."]


def test_a_rewording_leaves_what_a_reviewer_decided_and_replaces_what_waits(lore, orders, model, extract):
    quotes = [CLAIM["quote"], "return default_limits()", 'return policy["limits"]']

    def read(wording):
        model.propose = lambda _: {"behaviours": [{"text": f"{wording} {each}", "quote": each} for each in quotes]}
        orders.commit({"orders.py": ORDERS})
        return extract(orders, orders.parse, "--model", wording)

    approved, rejected, pending = (each["id"] for each in read("small")["entries"])
    lore.ask("review/approve", id=approved)
    lore.ask("review/reject", id=rejected, reason="no")
    report = read("judge")
    assert fates(report) == ["known", "known", "proposed"]
    assert list(waiting(lore, orders)) == [report["entries"][2]["id"]] != [pending]
    assert lore.statement(approved)["status"] == "active"


def test_changed_code_is_read_again_and_only_its_findings_are_superseded(lore, orders, model, extract):
    def propose(call):
        value = call.material.partition("    return [")[2][:3]
        if value:
            return {
                "concepts": [{"name": "Default limit", "definition": f"It is {value}.", "quote": f"return [{value}]"}]
            }
        return {"behaviours": [CLAIM] if CLAIM["quote"] in call.material else []}

    model.propose = propose
    ids = {each["sort"]: each["id"] for each in extract(orders)["entries"]}
    lore.ask("review/approve", id=ids["concept"])
    orders.commit({"orders.py": ORDERS.replace("[100]", "[200]")})
    lore.index(orders)
    report = extract(orders)
    assert ([each["id"] for each in report["anchors"]], fates(report)) == (
        [f"{orders.name}:orders.py::default_limits"],
        ["proposed"],
    )
    lore.ask("review/approve", id=report["entries"][0]["id"])
    assert lore.statement(ids["concept"])["status"] == "superseded"
    assert list(waiting(lore, orders)) == [ids["behaviour"]]
    orders.commit({"orders.py": None})
    lore.index(orders)
    assert (extract(orders)["ended"], waiting(lore, orders)) == (1, {})

"""The queries of cypher/browser, as Browser runs them."""

import json
import re
from datetime import UTC, datetime

import pytest
from neo4j.graph import Node, Path

from cypher.favourites import favourites, grass, style
from graph.errors import LorebaseError, Unavailable
from graph.model.ids import edge_id
from graph.store import drafts
from graph.store.entities import entity_labels
from tests.api.operating.example import FIX, build_example
from tests.ingest.tickets.tracker import deliver, issue, total

RULE = "An empty list clears the limits; a missing one keeps the default."
WRONG = "The console may always send limits as a list, since an empty one changes nothing."
ASSUMPTION = "Console tests may use an empty list to stand for untouched limits."
SKILL = "To test a rename, copy the fixture with the empty list and change its name."
BUGS, CONCEPT, BELIEVED = "bugs_around_this_symbol", "this_concept_across_repos", "what_we_believed_then"
ORIGIN, QUEUE = "where_this_claim_came_from", "what_awaits_review"
CALLERS, PAST, LINKS = "who_calls_this", "the_past_of_this_code", "links_between_services"


@pytest.fixture(scope="module")
def example(lore, new_repo):
    built = build_example(lore, new_repo)
    yield built
    # The test of the example itself asks across all repos.
    operations = [{"op": "retract", "id": each, "reason": "done"} for each in built.ids.values() if each != built.wrong]
    lore.apply(None, *operations)


@pytest.fixture(scope="module")
def ask(lore):
    def edited(name, **values):
        query = favourites()[name]
        for variable, value in values.items():
            query, count = re.subn(
                rf"(?m)^(LET {variable} = )\S+", r"\g<1>" + json.dumps(value, ensure_ascii=False), query
            )
            assert count == 1
        return lore.service.store.database.query(query, {})

    return edited


def drawn(value):
    """The nodes that Browser would draw."""
    if isinstance(value, Path | list):
        return [node for each in getattr(value, "nodes", value) for node in drawn(each)]
    return [value] if isinstance(value, Node) else []


def marks(rows):
    return {node["id"]: node["status"] for node in drawn([row["graph"] for row in rows]) if "status" in node}


def retract(lore, target):
    return lore.ask("retract", id=target, reason="It is wrong")["revision"]


def test_bugs_around_a_symbol_its_caller_and_the_lesson(lore, ask, example):
    lesson = lore.claim(example.gateway, "Empty is not absent.", kind="lesson", learned_from=[example.incident])
    rows = ask(BUGS, wanted=example.parse_limits)
    assert [(row["bug"], row["fixed_on"], row["link"], row["around"]) for row in rows] == [
        (FIX, "2024-01-02", "CAUSED_AT", "itself"),
        (FIX, "2024-01-02", "FIXED_AT", "itself"),
    ]
    assert {node["id"] for node in drawn(rows[0]["graph"])} == {example.parse_limits, example.incident, lesson}
    retract(lore, lesson)
    by_name = [row for row in ask(BUGS, wanted="apply_policy") if row["incident"] == example.incident]
    assert {(row["place"], row["around"]) for row in by_name} == {(example.parse_limits, "a callee")}
    assert lesson not in {node["id"] for node in drawn(by_name[0]["graph"])}


def test_bugs_follow_a_move_and_leave_out_what_is_not_at_the_head_or_was_retracted(lore, ask, repo, monkeypatch):
    name = repo.path.name

    def fee(number):
        return f"def fee(total):\n    rate = 3\n    floor = 10\n    return max(floor, total * rate + {number})\n"

    def bugs(path):
        return [row["bug"] for row in ask(BUGS, wanted=f"{name}:{path}::fee") if row["link"] == "FIXED_AT"]

    repo.commit({"old.py": fee(0)})
    first = repo.commit({"old.py": fee(1)}, "Fix the first")
    repo.commit({"old.py": None, "new.py": fee(1)}, "Move it")
    repo.commit({"old.py": "def fee():\n    return None\n"}, "Use the name again")
    second = repo.commit({"new.py": fee(2)}, "Fix the second")
    lore.index(repo)
    repo.git("checkout", "--quiet", "-b", "side", "HEAD~1")
    lore.index(repo, rev=repo.commit({"new.py": fee(3)}, "Fix on a branch"))
    assert (bugs("new.py"), bugs("old.py")) == (["Fix the second", "Fix the first"], [])

    repo.git("checkout", "--quiet", "main")
    repo.commit({"new.py": fee(4)}, "Fix unpublished")
    with monkeypatch.context() as patch, pytest.raises(LorebaseError):
        patch.setattr(drafts.Draft, "publish", None)
        lore.index(repo)
    assert bugs("new.py") == ["Fix the second", "Fix the first"]
    lore.index(repo)

    retract(lore, edge_id("FIXED_AT", f"{name}@fix-{second[:12]}", f"{name}:new.py::fee"))
    retract(lore, f"{name}@{first}")
    assert bugs("new.py") == ["Fix unpublished"]
    retract(lore, f"{name}:new.py")
    assert bugs("new.py") == []


def test_a_bug_that_only_a_ticket_tells_of_goes_with_the_ticket(lore, ask, repo):
    repo.commit(total("0"))
    repo.commit(total("sum(prices)"), "Add up the prices\n\nCloses #1")
    lore.index(repo)
    deliver(lore, repo, issue(1, closed=1, labels=["bug"]))
    symbol = f"{repo.path.name}:cart.py::total"
    assert [row["bug"] for row in ask(BUGS, wanted=symbol)] == ["Add up the prices"]
    lore.apply(repo, {"op": "retract", "id": "#1", "reason": "spam"})
    assert ask(BUGS, wanted=symbol) == []


@pytest.mark.parametrize("name", ["rate LIMITS", "限流策略", "throttle policy"])
def test_a_concept_in_both_repos_with_its_claims_and_their_conditions(ask, example, name):
    rows = [row for row in ask(CONCEPT, wanted=name) if row["graph"][0]["id"] == example.concept]
    assert {(row["repo"], row["text"]) for row in rows if row["link"] == "IMPLEMENTED_BY →"} == {
        (example.console.path.name, "makeUpdate"),
        (example.gateway.path.name, "parse_limits"),
    }
    claims = {row["text"]: (row["grade"], row["only_if"]) for row in rows if row["link"] == "← ABOUT"}
    assert len(claims) == 2 and claims[RULE] == ("asserted", ["protocol v2 only"])


def test_a_concept_shows_nothing_that_ended_or_has_not_begun(lore, ask, repo):
    name = repo.path.name
    repo.commit({"a.py": "def kept():\n    return 1\n\ndef buried():\n    return 'x'\n"})
    lore.index(repo)
    concept = lore.concept(repo, name, mappings=[{"target": f"{name}:a.py::{each}"} for each in ("kept", "buried")])
    times = {
        "Holds.": {"expires": "2999-01-01"},
        "Expired.": {"expires": "2020-01-01"},
        "To come.": {"valid_from": "2999-01-01"},
        'Quotes "expires":"soon".': {},
        "Retracted.": {},
    }
    ids = {text: lore.claim(repo, text, about=[concept], **fields) for text, fields in times.items()}
    lore.propose(repo, {"op": "add_claim", "kind": "constraint", "text": "Proposed.", "about": [concept]})
    retract(lore, ids["Retracted."])
    retract(lore, f"{name}:a.py::buried")
    assert {row["text"] for row in ask(CONCEPT, wanted=name)} == {"kept", "Holds.", 'Quotes "expires":"soon".'}

    then = ask(BELIEVED, known_at=lore.ask("status")["revision"], valid_at="2019-06-01", wanted=concept)
    assert {row["text"] for row in then} == {"Holds.", "Expired.", 'Quotes "expires":"soon".'}

    repo.commit({"a.py": "OTHER = 1\n"})
    lore.index(repo)
    rows = ask(CONCEPT, wanted=concept)
    assert "kept" not in {row["text"] for row in rows} and marks(rows)[concept] == "needs_review"
    retract(lore, concept)
    assert ask(CONCEPT, wanted=name) == []


def test_what_we_believed_then_and_what_became_of_it(ask, example):
    def believed(known_at):
        return [row for row in ask(BELIEVED, known_at=known_at) if row["id"] in example.ids.values()]

    rows = believed(example.believed)
    states = {row["text"]: (row["status_then"], row["status_now"]) for row in rows}
    assert (states[WRONG], states[RULE]) == (("active", "retracted"), ("active", "active"))
    assert marks(rows)[example.wrong] == "retracted"
    today = datetime.now(UTC).date().isoformat()
    for known_at in (example.taught, float(example.corrected), today):
        texts = {row["text"] for row in believed(known_at)}
        assert RULE in texts and WRONG not in texts
    assert believed("2001-01-01") == []
    with pytest.raises(Unavailable, match="cannot be parsed"):
        believed("last week")


def test_where_a_claim_came_from(ask, example):
    rows = ask(ORIGIN, wanted=example.ids[SKILL])
    assert [(row["hops"], row["text"], row["state"]) for row in rows] == [
        (0, SKILL, "needs_review"),
        (1, ASSUMPTION, "needs_review"),
        (2, WRONG, "retracted"),
    ]
    assert (rows[2]["revision"], rows[2]["grade"], marks(rows)[example.wrong]) == (example.believed, None, "retracted")
    assert "looked alike" in rows[2]["evidence"] and rows[2]["by"]
    rule = [row for row in ask(ORIGIN, wanted="an empty list clears") if row["claim"] == example.ids[RULE]]
    assert {(row["link"], row["source"].partition(":")[2], row["state"]) for row in rule[1:]} == {
        ("SUPPORTED_BY", "policy.py::parse_limits", "active"),
        ("CHECKED_BY", "tests/test_policy.py::test_missing_and_empty_differ", "active"),
    }


def test_what_awaits_review_is_what_the_command_lists(lore, ask, example):
    add = {"op": "add_claim", "kind": "constraint", "about": [example.parse_limits]}
    waiting, refused = (lore.propose(None, add | {"text": text})["id"] for text in ("Limits rise.", "Zero is none."))
    lore.ask("review/reject", id=refused, reason="no")
    rows = ask(QUEUE, wanted=example.console.path.name) + ask(QUEUE, wanted=example.gateway.path.name)
    found = {row["id"]: row["kind"] for row in rows}
    assert found == {example.ids[ASSUMPTION]: "needs_review", example.ids[SKILL]: "needs_review", waiting: "proposal"}
    listed = [lore.ask("review/list", repo)["items"] for repo in (example.console, example.gateway)]
    assert found == {item["id"]: item["kind"] for items in listed for item in items}


LIB = "class Signer:\n    def sign(self):\n        return 1\n"
LIB += "class Fast(Signer):\n    def sign(self):\n        return 2\n"


def calling(*names):
    return "from lib import Signer\n" + "".join(f"def {name}(signer: Signer):\n    signer.sign()\n" for name in names)


def test_callers_now_and_before_with_a_branch_a_retraction_and_an_unpublished_step(lore, ask, repo, monkeypatch):
    name = repo.path.name
    sign = f"{name}:lib.py::Signer.sign"
    first = repo.commit({"lib.py": LIB, "use.py": calling("kept", "gone", "wrong")})
    lore.index(repo)
    repo.git("checkout", "--quiet", "-b", "side")
    side = repo.commit({"use.py": calling("beside")})
    lore.index(repo, rev=side)
    repo.git("checkout", "--quiet", "main")
    second = repo.commit({"use.py": calling("kept", "new", "wrong")})
    lore.index(repo)
    retract(lore, edge_id("CALLS", f"{name}:use.py::wrong", sign))
    claim = lore.claim(repo, "Anybody may sign.", about=[sign])
    retracted = retract(lore, claim)
    repo.commit({"use.py": calling("unpublished")})
    with monkeypatch.context() as patch, pytest.raises(LorebaseError):
        patch.setattr(drafts.Draft, "publish", None)
        lore.index(repo)

    assert [(row["caller"], row["through"]) for row in ask(CALLERS, wanted=sign)] == [("kept", None), ("new", None)]
    overriding = ask(CALLERS, wanted=f"{name}:lib.py::Fast.sign")
    assert {"kept", "new"} <= {row["caller"] for row in overriding} <= {"kept", "new", "wrong"}
    assert {row["confidence"] for row in overriding} == {"possible"}
    assert [row["caller"] for row in ask(CALLERS, wanted=f"{name}:use.py::new")] == [None]

    rows = {row["source"].rpartition("::")[2]: row for row in ask(PAST, wanted=sign)}
    assert {caller: (row["state"], row["from_commit"], row["until_commit"]) for caller, row in rows.items()} == {
        "gone": ("ended", first[:12], second[:12]),
        "beside": ("only beside the head", side[:12], None),
        "wrong": ("withdrawn", first[:12], None),
        claim: ("ended", None, None),
    }
    assert rows[claim]["until_revision"] == retracted and "It is wrong" in rows[claim]["reason"]
    deleted = [row for row in ask(PAST, wanted="gone") if row["source"].startswith(f"{name}:")]
    assert {"DEFINES", "CALLS"} <= {row["link"] for row in deleted}


def test_the_past_of_a_file_is_found_by_its_path(lore, ask, repo):
    path = f"{repo.path.name}/use.py"
    for names in (["gone"], ["kept"]):
        repo.commit({"lib.py": LIB, path: calling(*names)})
        lore.index(repo)
    assert "gone" in [row["target"].rpartition("::")[2] for row in ask(PAST, wanted=path)]


def test_a_flagged_claim_awaits_review_though_it_does_not_hold_yet(lore, ask, repo):
    repo.commit({"lib.py": LIB})
    lore.index(repo)
    claim = lore.claim(repo, "Signing will be free.", about=["Signer.sign"], valid_from="2999-01-01T00:00:00Z")
    repo.commit({"lib.py": "X = 1\n"})
    lore.index(repo)
    listed = [each["id"] for each in lore.ask("review/list", repo)["items"]]
    assert [row["id"] for row in ask(QUEUE, wanted=repo.path.name)] == listed == [claim]


def test_a_reverted_fix_and_a_formula_are_in_the_rows(lore, ask, repo):
    repo.commit({"lib.py": LIB})
    fix = repo.commit({"lib.py": LIB.replace("1", "3")}, "Fix the crash in sign")
    revert = repo.commit({"lib.py": LIB}, f'Revert "Fix the crash in sign"\n\nThis reverts commit {fix}.')
    lore.index(repo)
    rows = ask(BUGS, wanted=f"{repo.path.name}:lib.py::Signer")
    assert {row["reverted_by"] for row in rows if row["bug"] == "Fix the crash in sign"} == {revert}
    assert revert in {node.get("sha") for node in drawn([row["graph"] for row in rows])}
    metric = lore.concept(repo, "Share refunded", kind="metric", numerator="refunds", denominator="orders")
    assert [row["formula"] for row in ask(CONCEPT, wanted=metric)] == ["(refunds) / (orders)"]


def test_each_favourite_shows_something_as_it_stands(lore, ask, example, repo, new_repo):
    name, client = repo.path.name, new_repo()
    repo.commit(
        {"app.py": f'from flask import Flask\napp = Flask("a")\n@app.get("/{name}/sum")\ndef add():\n    pass\n'}
    )
    client.commit({"ask.py": f'import requests\ndef ask():\n    requests.get("http://{name}/{name}/sum")\n'})
    for each in (repo, client):
        lore.index(each)
    linked = [(row["consumer"], row["provider"]) for row in ask(LINKS, wanted=client.path.name)]
    assert linked == [(f"{client.path.name}:ask.py::ask", f"{name}:app.py::add")]
    callers = [(row["caller"], row["through"]) for row in ask(CALLERS, wanted=f"{name}:app.py::add")]
    assert callers == [("ask", f"GET /{name}/sum")]

    mistake = lore.claim(repo, "Sums are cached.", about=[f"{name}:app.py::add"])
    retract(lore, mistake)
    assert mistake in {row["id"] for row in ask(BELIEVED)}
    assert set(favourites()) == {CALLERS, PAST, LINKS, BUGS, CONCEPT, BELIEVED, ORIGIN, QUEUE}
    assert [each for each in favourites() if not drawn([row["graph"] for row in ask(each)])] == []


def test_the_style_colours_each_layer_and_captions_every_label():
    rules = style(entity_labels())
    colours = [rules[f"node.{label}"]["color"] for label in ("Symbol", "Concept", "Incident", "Entity")]
    assert colours == ["#3B82C4", "#2E9E6B", "#D9534F", "#9AA0A6"]
    assert all(
        "{name}" in rules[f"node.{side}{label}"]["caption"] for label in entity_labels() for side in ("", "Past")
    )
    assert rules["node.PastSymbol"]["color"] == "#FFFFFF"
    assert '  caption: "{name}";\n}\nnode.' in grass(rules)
    # Browser's own reader passes over a value that has a colon.
    assert not [value for rule in rules.values() for value in rule.values() if ":" in value]

"""Editing, ordering, filtering and deciding many, over HTTP and in the CLI."""

import json
import sys

import pytest

from graph.errors import BadInput, Conflict, Forbidden, StaleProposal
from graph.model.access import Caller
from graph.model.govern import ApproveRequest, ProposeRequest
from graph.text.redaction import REDACTED
from tests.api.page.browsing import claim
from tests.graph.govern.conftest import POLICY, statuses


def listed(lore, repo, **filters):
    return [each["id"] for each in lore.ask("review/list", repo, **filters)["items"]]


def test_an_edit_is_approved_in_one_revision_with_its_evidence_and_its_record(lore, gateway):
    evidence = [{"source": gateway.parse, "quote": "return DEFAULT"}]
    limits = [{"version": ">=2", "text": "beta"}, "on Sundays"]
    proposed = lore.propose(
        gateway, claim("limits default", about=[gateway.parse], evidence=evidence, conditions=limits)
    )
    made = proposed["id"]
    (parts,) = lore.ask("review/show", id=made)["editable"]
    assert parts["conditions"] == ["version >=2, beta", "on Sundays"]
    edit = {
        "text": "A missing list keeps the default.",
        "conditions": [parts["conditions"][0], "path *.py"],
        "about": ["apply_policy"],
        "asked_as": ["Why does a tenant have 100?"],
    }
    approved = lore.ask("review/approve", id=made, edits=[edit])
    assert approved["revision"] == proposed["revision"] + 1
    stored = lore.statement(made)
    assert (stored["text"], stored["about"], stored["grade"]) == (edit["text"], [gateway.apply], "asserted")
    assert stored["evidence"] == proposed["changes"][0]["after"]["evidence"]
    # They are still conditions that a machine evaluates.
    asked = {"text": "Why does a tenant have 100?", "path": "policy.py", "version": "2"}
    assert made in lore.recalled(gateway, **asked)
    assert not any(made in lore.recalled(gateway, **asked | other) for other in ({"version": "1"}, {"path": "a.go"}))
    told = lore.text("history", id=made)
    assert "edited it: `text` was “limits default”; `conditions` was “version >=2, beta; on Sundays”" in told
    lore.ask("undo", target=approved["revision"])
    assert lore.ask("review/show", id=made)["editable"] == [parts]


def test_a_concept_a_lesson_and_a_folder_can_be_edited_and_links_keep_their_ends(lore, gateway):
    concept = {"op": "add_concept", "kind": "object", "definition": "A thing."}
    made = lore.propose(
        gateway,
        claim("Check the key.", kind="lesson", lesson={"symptom": "No limits.", "remedy": "Guess."}),
        concept | {"name": "Limit", "ref": "a", "mappings": [{"target": gateway.parse, "unit": "calls"}]},
        concept | {"name": "Policy", "ref": "b"},
        {"op": "link", "source": "$a", "verb": "PART_OF", "target": "$b"},
    )["id"]
    edits = [
        {"lesson": {"remedy": "Test for the key."}, "about": ["tests/", "parse_limits"]},
        {"operation": 2, "name": "Rate limit", "text": "Calls a second.", "about": [gateway.parse, "apply_policy"]},
    ]
    lesson, limit, _, link, copy = (
        each["after"] for each in lore.ask("review/approve", id=made, edits=edits)["changes"]
    )
    assert (lesson["lesson"]["symptom"], lesson["lesson"]["remedy"]) == ("No limits.", "Test for the key.")
    assert (lesson["conditions"], copy["about"]) == (["path tests/"], [gateway.parse])
    assert limit["card"]["mappings"] == [{"target": gateway.parse, "unit": "calls"}, {"target": gateway.apply}]
    assert (limit["text"], link["text"]) == ("Rate limit: Calls a second.", "Rate limit part of Policy")


def test_a_bad_edit_changes_nothing(lore, gateway):
    made = lore.propose(gateway, claim("Limits are numbers."))["id"]
    faults = {
        "no `name` to edit": {"name": "X"},
        "no operation 2": {"operation": 2},
        "no nowhere": {"about": ["nowhere"]},
    }
    for problem, edit in (faults | {"the text is empty": {"text": " "}}).items():
        with pytest.raises(BadInput, match=problem):
            lore.ask("review/approve", id=made, edits=[edit])
    assert lore.ask("review/approve", id=made, edits=[{"text": "Limits are numbers."}])["state"] == "applied"
    assert "edited" not in lore.text("history", id=made)
    with pytest.raises(Conflict, match="cannot be edited"):
        lore.ask("review/approve", id=made, edits=[{"text": "Too late."}])


def test_an_editor_of_a_high_risk_proposal_needs_a_second_person_who_has_read_the_edit(lore, gateway):
    govern = lore.service.governance
    ana, ben = (Caller(name, name, frozenset({"reviewer"}), in_team=True) for name in ("ana", "ben"))
    rule = claim("Never change this.", about=[gateway.parse], blocking=True)
    read = govern.propose(ana, ProposeRequest(operations=[rule]))
    edit = ApproveRequest(id=read.id, edits=[{"about": [gateway.apply]}])
    for refused in (Caller("cy", "cy", frozenset({"proposer"})), Caller("bot", "ben", agent=True)):
        with pytest.raises(Forbidden):
            govern.approve(refused, edit)
    edited = govern.approve(ben, edit)
    assert (edited.state, edited.changes[0].after.grade) == ("pending", "candidate")
    assert edited.risk_reasons == ["it sets, changes or lifts a block on changes to the code"]
    assert "edited by ben" in lore.text("review/list", gateway)
    with pytest.raises(Forbidden, match="other than its editor"):
        govern.approve(ben, ApproveRequest(id=read.id))
    with pytest.raises(StaleProposal, match="ben has edited"):
        govern.approve(ana, ApproveRequest(id=read.id, base_revision=read.revision))
    assert govern.approve(ana, ApproveRequest(id=read.id, base_revision=edited.revision)).state == "applied"
    assert lore.statement(read.id)["about"] == [gateway.apply]


def test_a_flag_shows_the_commit_and_the_diff_and_is_cleared_by_an_edit(lore, gateway):
    made = lore.claim(gateway, "A missing list gives the default.", kind="definition", about=[gateway.parse])
    gateway.commit({"policy.py": (text := POLICY.replace("[100]", "[200]"))}, "Raise the default")
    lore.index(gateway)
    cause = gateway.commit({"policy.py": text.replace("return DEFAULT", "return []")}, "Drop the default")
    gateway.commit({"README.md": "Limits.\n"}, "Shorten")
    lore.index(gateway)
    (diff,) = lore.ask("review/show", id=made)["diffs"]
    assert [each["id"] for each in diff["commits"]] == [f"{gateway.name}@{cause}"]
    assert diff["lines"][0] == "@@ -4,4 +4,4 @@"
    assert [each for each in diff["lines"] if each[0] in "+-"] == ["-        return DEFAULT", "+        return []"]
    assert f"changed in: {cause[:12]}" in lore.text("review/show", id=made)
    done = lore.cli("review", "approve", made, "--text", "A missing list gives no limits.")
    assert done.returncode == 0, done.stderr
    assert (lore.statement(made)["text"], statuses(lore, made)) == ("A missing list gives no limits.", ["active"])


def test_a_flag_shows_what_was_retracted_or_said_and_a_rejection_what_was_proposed(lore, gateway):
    source = lore.claim(gateway, "Limits are per second.")
    derived = lore.claim(gateway, "A burst is short.", derived_from=[source], about=[gateway.apply])
    lore.ask("retract", id=source, reason="They are per minute")
    lore.ask("retract", id=gateway.apply, reason="Dead code")
    lore.ask("review/approve", id=lore.ask("feedback", text="Bursts last.", about=[derived])["id"])
    text = lore.text("review/show", id=derived).partition("Because of:")[2]
    assert all(each in text for each in ("Limits are per second.", "They are per minute", "Dead code", "Bursts last."))
    refused = lore.propose(gateway, claim("Limits are free.", conditions=["on trial"]))["id"]
    revision = lore.ask("review/reject", id=refused, reason="Never")["revision"]
    assert "Limits are free.\n  only if: on trial\nnote: rejected: Never" in lore.text("review/show", id=refused)
    assert "awaits review again: Limits are free." in lore.text("undo", target=revision, preview=True)


def test_a_commit_from_before_the_first_index_has_its_diff_from_the_clone(lore, repo):
    def diffs(sha):
        found = lore.ask("resolve", repo, id=sha[:8], depth="detail")["diffs"]
        return {each["id"].partition(":")[2]: each["missing"] or each["lines"] for each in found}

    first = repo.commit({"a.py": "a = 1\n", "private/plan.txt": "Buy them.\n", "logo.png": b"\x89PNG\0\0"}, "Add")
    old = 'a = 1\nurl = "postgres://shop:Xk29fmQ81zLp@db/shop"  # ask the harbour master\n'
    second = repo.commit({"a.py": old}, "Connect")
    repo.commit({"a.py": "a = 3\n", ".lorebaseignore": "private/\n"}, "Move on")
    assert lore.cli("index", repo.path, "--wait").returncode == 0
    assert diffs(first) == {"a.py": ["@@ -0,0 +1,1 @@", "+a = 1"], "logo.png": "it is too large or is no text"}
    lore.ask("erase", text="the harbour master", reason="private")
    assert diffs(second)["a.py"][-1] == f'+url = "postgres://shop:{REDACTED}@db/shop"  # ask [erased]'
    repo.path.rename(repo.path.with_name(f"moved-{repo.path.name}"))
    assert "the service has no clone" in diffs(second)[""]


def test_a_commit_is_found_by_its_hash_and_has_the_diff_that_steps_can_tell(lore, gateway):
    def diffs(sha):
        found = lore.ask("resolve", gateway, id=sha[:8], depth="detail")["diffs"]
        return {each["id"].partition(":")[2]: each["missing"] or each["lines"] for each in found}

    gateway.git("mv", "README.md", "GUIDE.md")
    first = gateway.commit({"a.py": "a = 1\n", "b.py": "b = 1\n"}, "Add two")
    gateway.commit({"b.py": "b = 2\n"}, "Change one")
    lore.index(gateway)
    assert diffs(first) == {
        "GUIDE.md": "its text is the same",
        "a.py": ["@@ -0,0 +1,1 @@", "+a = 1"],
        "b.py": f"it was indexed only with other changes; see `git show {first[:12]}`",
    }
    gateway.git("switch", "--quiet", "--create", "side")
    fix = gateway.commit({"a.py": "a = 2\n"}, "Fix the crash when a is 1")
    gateway.git("switch", "--quiet", "main")
    gateway.git("merge", "--quiet", "--no-ff", "side")
    lore.index(gateway)
    assert diffs(fix) == diffs(gateway.git("rev-parse", "HEAD")) == {"a.py": ["@@ -1,1 +1,1 @@", "-a = 1", "+a = 2"]}
    assert "+a = 2" in lore.text("resolve", gateway, id=fix, depth="detail")
    for sha, found in ((first[:7].upper(), f"@{first}"), (fix, f"@fix-{fix[:12]}")):
        assert lore.ask("browse", gateway, text=sha)["items"][0]["id"] == gateway.name + found


def test_the_queue_is_ordered_by_value_and_can_be_filtered_and_searched(lore, gateway):
    def proposed(text, by=None, **fields):
        return lore.propose(gateway, claim(text, **fields), written_by=by)["id"]

    source = lore.claim(gateway, "Limits are numbers.")
    flagged = lore.claim(gateway, "Sum the limits.", derived_from=[source])
    behind = lore.claim(gateway, "A sum is a number.", derived_from=[flagged])
    stale = lore.propose(gateway, {"op": "revise", "id": source, "text": "Limits are integers."})["id"]
    lore.ask("retract", id=source, reason="no")
    parsed = proposed("A field differs.", "a parser", conditions=[{"path": "tests/"}])
    agents = proposed("空列表清除限制。", "claude", kind="lesson", about=[gateway.test])
    persons = proposed("Zero is no limit.", about=[gateway.parse])
    wrong = lore.ask("feedback", gateway, text="The answer was wrong.")["id"]
    assert listed(lore, gateway) == [wrong, persons, flagged, behind, agents, parsed, stale]
    assert listed(lore, gateway, kind="lesson") == listed(lore, gateway, source="Claude") == [agents]
    assert listed(lore, gateway, kind="needs_review") == [flagged, behind]
    assert listed(lore, gateway, folder="tests") == [agents, parsed]
    assert listed(lore, gateway, folder="policy.py") == listed(lore, gateway, search="LIMIT zero") == [persons]
    assert listed(lore, gateway, search="清除") == [agents]
    narrowed = lore.ask("review/list", gateway, folder="tests/", source="a parser")
    assert (narrowed["total"], narrowed["unfiltered"], narrowed["choices"]["source"]["claude"]) == (1, 7, 1)
    assert "--kind: " in lore.text("review/list", gateway, kind="lessons")


def test_many_are_decided_in_one_revision_that_names_what_it_left(lore, gateway):
    old = lore.claim(gateway, "Limits are numbers.")
    rivals = [lore.propose(gateway, {"op": "revise", "id": old, "text": text})["id"] for text in ("Ints.", "Floats.")]
    plain = lore.propose(gateway, claim("Tenants have names."))["id"]
    risky = lore.propose(gateway, claim("Never.", about=[gateway.parse], blocking=True))
    outcome = lore.ask("review/decide", ids=[*rivals, plain, risky["id"], "claim-none"], decision="approve")
    assert (outcome["revision"], {each["id"] for each in outcome["changes"]}) == (risky["revision"] + 1, {old, plain})
    assert list(outcome["refused"]) == [rivals[1], risky["id"], "claim-none"]
    assert "high risk, since it sets" in outcome["refused"][risky["id"]]
    lore.ask("undo", target=outcome["revision"])
    ids = lore.cli("review", "list", "--repo", gateway.name, "--ids").stdout.split()
    assert sorted(ids) == sorted([*rivals, plain, risky["id"]])
    done = lore.cli("review", "reject", *ids, old, "--reason", "Not now")
    assert (done.returncode, "1 of 5 items were not decided" in done.stderr) == (2, True)
    assert listed(lore, gateway) == [] and lore.ask("review/show", id=plain)["notes"] == ["rejected: Not now"]


def test_the_terminal_walks_the_queue_by_keys_with_an_editor_and_the_last_reason(lore, gateway, tmp_path):
    ids = [lore.propose(gateway, claim(f"{name} is limited."))["id"] for name in ("Ann", "Bob", "Cat", "Dan", "Eve")]
    script = tmp_path / "editor.py"
    script.write_text(
        "import sys, pathlib\np = pathlib.Path(sys.argv[1])\np.write_text(p.read_text().replace('Bob', 'Rob'))"
    )
    keys = b"a\ne\nr\nToo vague\nr\n\ns\n"
    done = lore.cli("review", "walk", "--repo", gateway.name, stdin=keys, VISUAL=f"{sys.executable} {script}")
    assert done.stdout.endswith("4 decided, 1 left\n"), done.stderr
    assert [lore.statement(each)["text"] for each in ids[:2]] == ["Ann is limited.", "Rob is limited."]
    assert [lore.ask("review/show", id=each)["notes"] for each in ids[2:4]] == [["rejected: Too vague"]] * 2


def test_the_overview_names_what_is_held_what_has_no_lesson_and_what_runs_read(lore, gateway):
    for number in (1, 2, 3):
        gateway.commit({f"{name}.py": f"def {name}():\n    return {number}\n" for name in "ab"}, "Fix a crash")
    lore.index(gateway)
    lesson = claim("Return the right number.", kind="lesson", about=["a.py::a"])
    made = json.loads(lore.cli("propose", json.dumps(lesson), "--approve", "--json", cwd=gateway.path).stdout)["id"]
    lore.propose(gateway, claim("Waiting."))
    lore.ask("resolve", gateway, id=made, run=lore.ask("run/open", gateway, goal="Try")["id"])
    answer = lore.ask("review/overview", gateway)
    assert (answer["statements"], answer["waiting"], answer["sources"]["commits"]) == ({"lesson": 1}, 1, 4)
    assert [each["id"] for each in answer["untaught"]] == [f"{gateway.name}:b.py::b"]
    assert [(each["id"], each["recalled"]) for each in answer["used"]] == [(made, 1)]
    assert "with no lesson yet:\n  b.py::b: 3 fixes" in lore.text("review/overview", gateway)

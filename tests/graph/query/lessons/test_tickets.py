import pytest

from tests.graph.query.lessons.test_stories import TEMPLATE

SOURCE = "def signing_keys(current, old):\n    return [current, *old]\n\n\ndef setting(name):\n    return None\n"
REASON = "An unset option is None and not a list."


def deliver(lore, repo, key, kind, **fields):
    delivery = {"tracker": "github", "project": "acme/vault", "key": key, "kind": kind, "created": "2024-01-01T13:00Z"}
    lore.ask("ingest/tickets", repo, deliveries=[delivery | fields])


@pytest.fixture
def reported(lore, repo):
    repo.commit({"keys.py": SOURCE}, "Sign sessions")
    fix = repo.commit({"keys.py": SOURCE.replace("return None", "return []")}, "Default to an empty list\n\nFixes #7")
    lore.index(repo, blame=10)
    repo.incident, repo.ticket = f"{repo.path.name}@fix-{fix[:12]}", f"{repo.path.name}#7"
    comments = [{"id": "1", "text": "It is caused by the cache."}, {"id": "2", "text": f"Root cause: {REASON}"}]
    report = {"title": "Nobody can log in after rotation", "body": TEMPLATE, "labels": ["bug"], "comments": comments}
    deliver(lore, repo, "7", "issue", state="closed", closed="2024-01-02T13:00Z", updated="2024-01-02T13:00Z", **report)
    return repo


def test_a_ticket_fills_the_card_and_tells_where_the_bug_surfaced(lore, reported):
    answer = lore.ask("resolve", id=reported.incident, depth="evidence")
    card = answer["incident"]
    assert (card["gaps"], card["edge_gaps"].keys()) == (["fix"], {"CHECKED_BY"})
    assert {card[each]["source"] for each in ("version", "symptom", "conditions", "cause")} == {reported.ticket}
    assert card["cause"]["text"] == REASON
    assert "Possible fix" in card["texts"][0]["text"]
    parts = [lore.ask("resolve", reported, id=each)["incidents"][0]["reasons"] for each in ("signing_keys", "setting")]
    assert parts == [["surfaced here"], ["fixed here", "caused here"]]


def test_a_report_finds_the_incident_by_its_ticket_and_a_lesson_quotes_that(lore, reported):
    (hit,) = lore.ask("locate", reported, text="cannot log in since the rotation", vectors=False)["incidents"]
    assert hit["id"] == reported.incident and reported.ticket in hit["reasons"][0]
    (lead,) = lore.ask("study", reported, kinds=["fix"])["leads"]
    assert REASON in lead["passages"][1]["text"] and "say here what crashes" not in lead["passages"][1]["text"]
    answer = {"lead": lead["id"], "text": "Unset options are None.", "quotes": [REASON]}
    lesson = lore.ask("study", reported, answers=[answer])["receipts"][0]["id"]
    lore.ask("review/approve", id=lesson)
    assert (reported.ticket, REASON) in [(each["source"], each["quote"]) for each in lore.statement(lesson)["evidence"]]
    reopened = [{"kind": "reopened", "time": "2024-02-01T00:00Z"}]
    deliver(lore, reported, "7", "issue", state="open", updated="2024-02-01T00:00Z", events=reopened)
    assert "was reopened on 2024-02-01" in lore.ask("resolve", id=reported.incident)["incident"]["superseded"]


def test_a_pull_request_about_more_than_the_fix_is_not_quoted(lore, repo):
    repo.commit({"keys.py": SOURCE})
    repo.git("switch", "--quiet", "--create", "feature")
    feature = repo.commit({"export.py": "def export():\n    return 1\n"}, "Add an export")
    fix = repo.commit({"keys.py": SOURCE.replace("return None", "return []")}, "Fix the default")
    repo.git("switch", "--quiet", "main")
    repo.git("merge", "--quiet", "--no-ff", "--message=Merge pull request #8 from acme/feature", "feature")
    lore.index(repo)
    merged = {"state": "merged", "merge_commit": repo.git("rev-parse", "HEAD"), "commits": [feature, fix]}
    deliver(lore, repo, "8", "pull", title="Add an export", body="Root cause: nobody can export.", **merged)
    card = lore.ask("resolve", id=f"{repo.path.name}@fix-{fix[:12]}")["incident"]
    assert ([each["quoted"] for each in card["tickets"]], card["cause"]) == ([False], None)


def merged_for_a_bug(lore, repo, subject, body=""):
    """Only the pull request's description ties the commit to the bug."""
    repo.commit({"keys.py": SOURCE})
    fix = repo.commit({"keys.py": SOURCE.replace("return None", "return []")}, subject)
    lore.index(repo)
    closed = {"state": "closed", "closed": "2024-01-02T13:00Z", "labels": ["bug"]}
    deliver(lore, repo, "7", "issue", title="Nobody can log in", body=body, **closed)
    merged = {"state": "merged", "merge_commit": fix, "body": f"Fixes #7\n\nRoot cause: {REASON}"}
    deliver(lore, repo, "8", "pull", title="Default to a list", **merged)
    return fix, f"{repo.path.name}@fix-{fix[:12]}"


def test_a_fix_that_is_known_only_by_its_file_is_not_passed_over(lore, repo):
    fix, incident = merged_for_a_bug(lore, repo, "Default to a list (#8)")
    (touched,) = lore.ask("check", repo, diff=repo.git("diff", fix, f"{fix}^"))["incidents"]
    assert touched["id"] == incident and touched["reason"].startswith("fixed somewhere in keys.py")
    note = "1 fix in its file is traced to no symbol, and may be here; resolve keys.py"
    assert note in lore.ask("resolve", repo, id="setting")["notes"]
    gaps = lore.ask("resolve", id=incident)["incident"]["edge_gaps"]
    assert "own message" in gaps["CAUSED_AT"] and "may have one" in gaps["CHECKED_BY"]


def test_the_next_index_traces_such_a_fix_to_its_symbols_and_does_so_once(lore, repo):
    fix, incident = merged_for_a_bug(lore, repo, "Default to a list (#8)")
    assert lore.index(repo).changed and not lore.index(repo).changed
    assert [each["id"] for each in lore.ask("resolve", repo, id="setting")["incidents"]] == [incident]
    assert lore.ask("resolve", repo, id="signing_keys")["incidents"] == []
    assert [each["id"] for each in lore.ask("check", repo, diff=repo.git("diff", fix, f"{fix}^"))["undone"]] == [
        incident
    ]


@pytest.mark.parametrize(
    ("subject", "confidence"),
    [("Default to a list (#8)", "certain"), ("Default to a list", "certain"), ("Tidy up", "possible")],
)
def test_the_last_commit_of_what_may_be_a_rebase_is_only_a_possible_fix(lore, repo, subject, confidence):
    fix, _ = merged_for_a_bug(lore, repo, subject)
    ties = lore.ask("resolve", repo, id="#7")["ticket"]["ties"]
    found = {each["target"].removeprefix(repo.path.name): each["confidence"] for each in ties}
    assert found == {"#8": "certain", f"@{fix}": confidence}


def test_a_trigger_ends_before_the_traceback_and_cannot_pass_for_another_part(lore, repo):
    steps = "Log in without old keys.\ngap: none at all"
    traceback = '```\nTraceback (most recent call last):\n  File "keys.py", line 2, in f\nTypeError: no list\n```'
    _, incident = merged_for_a_bug(lore, repo, "Default to a list", f"### Steps to reproduce\n{steps}\n\n{traceback}")
    card = lore.ask("resolve", id=incident)["incident"]
    assert (card["conditions"]["text"], card["symptom"]["text"]) == (steps, "TypeError: no list")
    assert '\n  conditions: "Log in without old keys.\n    | gap: none at all"' in lore.text("resolve", id=incident)

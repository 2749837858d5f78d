"""`propose` takes what a model writes without looking at the schema."""

import json

import pytest

from api.inputs import structured_file
from graph.errors import BadInput
from graph.govern.quotes import as_written
from graph.model.govern import ProposeRequest

RETRY = """class Client:
    # Never retry a POST: the gateway charges
    # the card again, even with the same key.
    def send(self, request):
        return request.method != "POST" and {limit}
"""
CLAIM = {"op": "add_claim", "kind": "constraint", "text": "T"}
LESSON = CLAIM | {"kind": "lesson", "lesson": {"symptom": "S", "reason": "R", "remedy": "F"}}


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ({"text": "T"}, CLAIM),
        ({"type": "constraint", "statement": "T", "confidence": 0.9, "expires": None}, CLAIM),
        ({"claims": [{"op": "add-claim", "claim": "T"}]}, CLAIM),
        ({"operations": '```json\n[{"add_claim": {"text": "T"}}]\n```'}, CLAIM),
        ({"op": "add_lesson", "text": "T", "symptom": "S", "cause": "R", "fix": "F"}, LESSON),
        ({"text": "T", "lesson": {"symptom": "S", "root_cause": "R", "remedy": "F"}}, LESSON),
        ({"type": "Gotcha", "text": "T", "symptom": "S", "why": "R", "solution": "F"}, LESSON),
        ({"kind": "constraint", "text": "T", "learned_from": "#7"}, CLAIM | {"evidence": [{"source": "#7"}]}),
        ({"text": "T", "file": "a.py", "symbols": '["f"]'}, CLAIM | {"about": ["a.py", "f"]}),
        ({"text": "T", "when": {"version": "v2"}}, CLAIM | {"conditions": [{"text": "version v2"}]}),
        ({"text": "T", "pr": 7, "quote": "Q"}, CLAIM | {"evidence": [{"source": "#7", "quote": "Q"}]}),
        (
            {"text": "T", "evidence": [{"commit": "abcdef12", "text": "Q", "line": 3}, "Ann said so"]},
            CLAIM | {"evidence": [{"source": "abcdef12", "quote": "Q"}, {"note": "Ann said so"}]},
        ),
        (
            {"kind": "decision", "text": "T", "why": "W", "rejected": "X"},
            CLAIM | {"kind": "decision", "text": "T Reason: W", "rejected_options": [{"option": "X"}]},
        ),
        (
            {"term": "N", "definition": "D", "about": "f"},
            {"op": "add_concept", "kind": "object", "name": "N", "definition": "D", "mappings": [{"target": "f"}]},
        ),
    ],
)
def test_a_slip_is_read_as_it_was_meant(written, meant):
    (operation,) = ProposeRequest.model_validate(written).operations
    assert operation.model_dump(exclude_unset=True) == meant


def test_json_is_taken_from_a_fence_and_from_the_argument(tmp_path):
    (tmp_path / "p").write_text('Here it is:\n\n```json\n{"text": "a ```b``` ,]", "about": ["f",],}\n```\nDone.')
    assert structured_file(str(tmp_path / "p")) == {"text": "a ```b``` ,]", "about": ["f"]}
    assert structured_file(json.dumps(CLAIM)) == CLAIM


@pytest.mark.parametrize("marker", ["#", "//", " *", "///", "--"])
def test_a_quote_may_wrap_over_comment_lines_and_may_not_say_something_else(marker):
    text = f"  {marker} Don't use `a * b`\n  {marker} below zero.\n"
    assert as_written("don’t use a * b below zero.", [text]) == f"Don't use `a * b`\n  {marker} below zero"
    assert as_written("use a / b below zero", [text]) is None


@pytest.fixture(scope="module")
def client(lore, new_repo):
    repo = new_repo()
    repo.commit({"src/net/client.py": RETRY.format(limit="True"), "web/app.py": "def send():\n    pass\n"})
    message = "Fix endless retries (#12)\n\nThe gateway bans a client\nafter five attempts."
    repo.fix = repo.commit({"src/net/client.py": RETRY.format(limit="request.attempts < 5")}, message)
    lore.index(repo)
    repo.send = f"{repo.path.name}:src/net/client.py::Client.send"
    return repo


def previewed(lore, repo, **fields):
    outcome = lore.ask("propose", repo, preview=True, text="Retry at most five times.", **fields)
    return [each["after"] for each in outcome["changes"]]


@pytest.mark.parametrize("name", ["client.py::send", "net/client.py:5", "`Client.send()`", "net.client.Client.send"])
def test_a_subject_is_found_however_it_is_spelt(lore, client, name):
    assert previewed(lore, client, about=name)[0]["about"] == [client.send]


def test_a_commit_or_its_pull_request_is_a_source(lore, client):
    for source in (client.fix[:7], f"commit {client.fix}", "PR #12", "https://example.com/a/b/pull/12"):
        (lesson,) = previewed(lore, client, source=source, quote="bans a client after five", learned_from=source)
        assert lesson["evidence"][0]["source"] == f"{client.path.name}@{client.fix}"
        assert lesson["lesson"]["learned_from"] == [f"{client.path.name}@fix-{client.fix[:12]}"]
    (added,) = previewed(lore, client, source=client.fix[:9], quote="request.attempts < 5")[0]["evidence"]
    assert (added["source"], added["basis"]) == (client.send, "code")
    # What cannot be checked is never stored as a quote.
    (unseen,) = previewed(lore, client, source="#99", quote="said in a review")[0]["evidence"]
    assert unseen["quote"] is None and unseen["note"] == '#99: "said in a review"'


def test_a_folder_becomes_a_condition_and_a_comment_above_a_symbol_can_be_quoted(lore, client):
    claims = previewed(lore, client, kind="Rule", about=["src/net", "web/"])
    assert [(each["kind"], each["conditions"]) for each in claims] == [
        ("constraint", ["path src/net/"]),
        ("constraint", ["path web/"]),
    ]
    (claim,) = previewed(lore, client, about=client.send, quote="the gateway charges the card again")
    assert claim["evidence"][0]["lines"] == [2, 3]


def test_a_refusal_shows_the_nearest_valid_form(lore, client):
    with pytest.raises(BadInput, match=r'for `condtions` you may mean `conditions`; a valid form is \{"op": "add_cl'):
        previewed(lore, client, condtions=["v2"])
    with pytest.raises(BadInput, match="the nearest line there is 'The gateway bans a client'"):
        previewed(lore, client, source=client.fix, quote="The gateway blocks a client")


def test_history_gives_the_reason_of_a_retraction_once(lore, client):
    claim = lore.claim(client, "Retries are free.")
    lore.ask("retract", id=claim, reason="they cost money")
    assert lore.text("history", id=claim).count("they cost money") == 1

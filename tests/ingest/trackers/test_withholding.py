"""What a tracker shows only to some is in no answer and in no version, in whichever order its parts arrive."""

import json
import uuid
from itertools import permutations

import pytest

from graph.errors import NotFound
from tests.ingest.trackers.samples import github_event, github_issue, gitlab_event, only, read


class Scope:
    """A project of its own, and a word that only its confidential texts hold."""

    def __init__(self, lore):
        self.lore, self.name, self.word = lore, f"p{uuid.uuid4().hex[:8]}", f"zq{uuid.uuid4().hex[:8]}"

    def ingest(self, *parts, **options):
        texts = (each if isinstance(each, str) else json.dumps(each) for each in parts)
        files = [{"name": "f", "text": each.replace("SECRET", self.word)} for each in texts]
        return self.lore.ask("ingest", self.name, files=files, **options)

    def comments(self, key="7", **fields):
        card = self.lore.ask("resolve", id=f"{self.name}#{key}", depth="evidence", **fields)["ticket"]
        return [each["text"].replace(self.word, "SECRET") for each in card["comments"]]

    def is_stored(self):
        holds = "any(key IN keys(n) WHERE n[key] IS :: STRING AND n[key] CONTAINS $word)"
        return bool(self.lore.cypher(f"MATCH (n) WHERE {holds} RETURN 1 LIMIT 1", word=self.word))


@pytest.fixture
def scope(lore):
    return Scope(lore)


def issue(day, *, project="acme/web/shop", **fields):
    times = {"created_at": "2024-03-01T10:00:00Z", "updated_at": f"2024-03-{day:02}T10:00:00Z"}
    return {"iid": 7, "web_url": f"https://git.example/{project}/-/issues/7", "title": "A hole", **times, **fields}


def note(body, number=1, **fields):
    about = {"noteable_type": "Issue", "noteable_iid": 7}
    return {"id": number, "body": body, "created_at": "2024-03-01T11:00:00Z", **about, **fields}


def note_event(body, *, confidential, **fields):
    event = gitlab_event("issue", confidential=confidential)
    return (
        event
        | {"object_kind": "note", "issue": event["object_attributes"], "object_attributes": note(body, 2)}
        | fields
    )


def jira(day, **fields):
    times = {"created": "2024-03-01T10:00:00.000+0000", "updated": f"2024-03-{day:02}T10:00:00.000+0000"}
    return {"key": "SHOP-7", "fields": {"summary": "A hole", **times, **fields}}


def jira_comment(day, **fields):
    comment = {"id": "5", "body": "SECRET", "updated": f"2024-03-{day:02}T10:00:00.000+0000", **fields}
    return {
        "webhookEvent": "comment_updated",
        "issue": {"key": "SHOP-7", "fields": {"summary": "A hole"}},
        "comment": comment,
    }


PARTS = {
    "gitlab": [[note("SECRET")], issue(2, confidential=False, description="SECRET"), issue(3, confidential=True)],
    "a webhook": [{"individual_note": True, "notes": [note("SECRET")]}, note_event("SECRET", confidential=True)],
    "a system note": [issue(1, title="SECRET"), [note("made the issue confidential", system=True)]],
    "a table without dates": [
        issue(2, title="SECRET"),
        "Title,URL,Issue ID,State,Confidential\nSECRET,{web_url},7,Open,Yes\n".format(**issue(1)),
    ],
    "jira": [jira_comment(2), jira(3, security={"name": "Staff"}, description="SECRET")],
}


@pytest.mark.parametrize("parts", PARTS.values(), ids=PARTS)
def test_nothing_of_a_confidential_issue_stays(lore, parts):
    earlier = lore.ask("verify")["faults"]  # Other tests delete tokens from the shared store.
    orders = list(permutations(parts)) if not isinstance(parts[-1], str) else [parts]
    for order in [*([[each] for each in order] for order in orders), [parts]]:
        scope = Scope(lore)
        revisions = [scope.ingest(*files)["revision"] for files in order]
        assert not scope.is_stored()
        assert scope.ingest(*parts)["revision"] == revisions[-1]
        for key in ("7", "SHOP-7"):
            with pytest.raises(NotFound):
                scope.comments(key)
    assert lore.ask("verify")["faults"] == earlier


def test_comments_wait_for_their_issue_and_an_issue_may_be_opened_again(scope):
    assert "once the ticket itself is ingested" in scope.ingest([note("SECRET")])["notes"][0]
    with pytest.raises(NotFound):
        scope.comments()
    shown = scope.ingest(issue(2, confidential=False))["revision"]
    assert scope.comments() == ["SECRET"]
    claim = scope.lore.claim(scope.name, "Mind the hole.", about=[f"{scope.name}#7"])
    scope.ingest(issue(3, confidential=True))
    assert (scope.comments(known_at=shown), scope.lore.statement(claim)["status"]) == ([], "needs_review")
    scope.ingest(issue(4, confidential=False), [note("Fixed now")])
    assert scope.comments() == ["Fixed now"]


def test_what_was_stored_on_request_stays(scope):
    scope.ingest(issue(2, confidential=True))
    scope.ingest(issue(2, confidential=True), [note("SECRET", internal=True)], confidential=True)
    scope.ingest(issue(3, confidential=True), [note("SECRET", internal=True)])
    assert scope.comments() == ["SECRET"]


def test_notes_of_another_projects_confidential_issue_do_not_join_a_namesake(scope):
    scope.ingest(issue(2))
    scope.ingest([note("SECRET")], issue(2, project="acme/vault", confidential=True))
    assert (scope.comments(), scope.is_stored()) == ([], False)


def test_another_trackers_confidential_ticket_takes_nothing_away(scope):
    scope.ingest(issue(2), [note("Seen")])
    assert "another tracker's" in scope.ingest("ID,Title,Status,Private\n7,Other,Open,yes\n")["skipped"][-1]["reason"]
    assert scope.comments() == ["Seen"]


@pytest.mark.parametrize("step", [1, -1])
def test_a_comment_that_is_restricted_later_goes(scope, step):
    for each in [jira(2), jira_comment(2), jira_comment(3, visibility={"type": "role", "value": "Staff"})][::step]:
        scope.ingest(each)
    assert (scope.comments("SHOP-7"), scope.is_stored()) == ([], False)


@pytest.mark.parametrize(
    "part",
    [
        note_event("SECRET", confidential=False, event_type="confidential_note"),
        jira_comment(2, properties=[{"key": "sd.public.comment", "value": {"internal": True}}]),
        {"id": 7, "title": "A hole", "status": "open", "comments": [{"text": "SECRET", "is_private": True}]},
    ],
)
def test_an_internal_comment_is_not_sent(part):
    result = read(part)
    assert (len(result.deliveries), "SECRET" in str(result)) == (1, False)
    assert only(part, confidential=True).comments[0].text == "SECRET"


@pytest.mark.parametrize("step", [1, -1])
def test_a_deleted_ticket_is_retracted(scope, step):
    for each in [github_issue(), github_event("deleted", issue=github_issue())][::step]:
        scope.ingest(each)
    with pytest.raises(NotFound, match="retracted"):
        scope.comments()

import json

import pytest

from graph.text.redaction import redacted
from tests.ingest.trackers.samples import (
    SECRET,
    SHA,
    github_event,
    github_issue,
    gitlab_event,
    only,
    read,
    reasons,
    utc,
)


def test_a_list_of_issues_holds_pull_requests_and_closed_is_not_merged():
    pulls = [
        github_issue(8, state="closed", pull_request={"merged_at": None}, merge_commit_sha=SHA, body=None),
        github_issue(9, state="closed", merged_at="2024-03-02T00:00:00Z", merge_commit_sha=SHA, head={"repo": None}),
    ]
    found = read([github_issue(), *pulls]).deliveries
    assert [(each.kind, each.state, each.merge_commit, each.body, each.labels) for each in found] == [
        ("issue", "open", None, "It adds\ntwice", None),
        ("pull", "closed", None, "", None),
        ("pull", "merged", SHA, "It adds\ntwice", None),
    ]


def test_a_backups_timeline_gives_the_merge_the_commits_and_the_mentions():
    other = {"number": 3, "html_url": "https://github.com/acme/pay/issues/3"}
    events = [
        {"event": "committed", "sha": "b" * 40, "message": "Add once\n\nWhy."},
        {"event": "commented", "id": 5, "body": "Thanks", "user": None, "created_at": "2024-03-01T11:00:00Z"},
        {"event": "cross-referenced", "source": {"issue": other}},
        {"event": "merged", "commit_id": SHA, "created_at": "2024-03-02T00:00:00Z"},
    ]
    pull = only({"type": "pull", "pull": github_issue(state="closed"), "events": events})
    assert (pull.kind, pull.state, pull.merged, pull.events[0].commit) == ("pull", "merged", utc(2024, 3, 2), SHA)
    assert (pull.commits, pull.commit_subjects, pull.comments[0].text) == (["b" * 40], ["Add once"], "Thanks")
    assert [(each.verb, each.project, each.key) for each in pull.links] == [("mentioned_by", "acme/pay", "3")]


def test_gh_spells_it_in_camel_case_and_a_missing_time_as_the_year_one():
    pull = {"number": 9, "title": "Fix", "state": "MERGED", "mergeCommit": {"oid": SHA}, "author": {"login": "ada"}}
    pull |= {"closedAt": "0001-01-01T00:00:00Z", "closingIssuesReferences": [{"number": 7}]}
    found = only([pull])
    assert (found.tracker, found.kind, found.merge_commit, found.closed) == ("github", "pull", SHA, None)
    assert [(each.verb, each.key) for each in found.links] == [("closes", "7")]
    assert only([{"number": 7, "title": "x", "state": "CLOSED", "stateReason": "NOT_PLANNED"}]).resolution == "declined"


@pytest.mark.parametrize(
    "written",
    [
        lambda issues: json.dumps(issues, indent=2).replace("\n", "\r\n").encode("utf-16"),
        lambda issues: "\n\n".join(map(json.dumps, issues)).encode("utf-8-sig"),
        lambda issues: "".join(json.dumps([each]) for each in issues),
        lambda issues: [[each] for each in issues],
        lambda issues: {"total_count": 2, "items": issues},
    ],
    ids=["powershell", "lines", "pages", "slurped", "search"],
)
def test_the_wrapping_makes_no_difference(written):
    issues = [github_issue(1), github_issue(2, title="库存")]
    assert read(written(issues)) == read(issues)
    assert len(read(issues).deliveries) == 2


def test_a_bad_row_is_named_and_the_rest_lands():
    lines = [json.dumps(github_issue(1)), '{"number": 2, "ti', json.dumps(github_issue(3, created_at="soon")), "[4]"]
    result = read("\n".join([*lines, json.dumps(github_issue(5))]))
    assert [each.key for each in result.deliveries] == ["1", "5"]
    assert sorted(each.split(":")[:2] for each in reasons(result)) == [
        ["line 2", " not valid JSON"],
        ["line 3", " created_at"],
        ["line 4", " not a JSON object"],
    ]
    cut = read(json.dumps([github_issue(1), github_issue(2)])[:-30])
    assert ([each.key for each in cut.deliveries], cut.faults) == (["1"], 1)


@pytest.mark.parametrize(
    "event", [github_event(None, ref="refs/heads/main"), {"schedule": "0 3 * * *"}, {"object_kind": "push"}]
)
def test_an_event_about_no_ticket_is_named_and_is_no_fault(event):
    result = read(event)
    assert (result.deliveries, result.faults, "about no issue" in result.skipped[0].reason) == ([], 0, True)


def test_a_saved_error_reply_is_not_an_empty_list():
    assert "Bad credentials" in reasons(read({"message": "Bad credentials", "status": "401"}))[0]


def test_secrets_reach_neither_a_ticket_nor_a_message():
    result = read([github_issue(body=f"use {SECRET}"), github_issue(state=f"{'x' * 30} {SECRET}")])
    result.deliveries[:] = redacted(result.deliveries)  # As on their way to the service.
    assert result.deliveries[0].body == "use REDACTED"
    assert SECRET[:12].lower() not in repr(result).lower()


def test_a_merge_request_is_known_by_its_iid_and_its_author_is_not_who_merged_it():
    event = gitlab_event("merge_request", action="merge", state="merged", target_branch="main", squash_commit_sha=SHA)
    pull = only(event)
    assert (pull.project, pull.key, pull.kind, pull.author, pull.labels) == (
        "acme/web/shop",
        "7",
        "pull",
        None,
        ["bug"],
    )
    assert (pull.created, pull.merged, pull.merge_commit) == (utc(2024, 3, 1, 10), utc(2024, 3, 2, 10), SHA)


def test_gitlabs_notes_are_comments_events_and_links():
    issue = {"iid": 7, "title": "x", "state": "closed", "web_url": "https://git.example/acme/shop/-/issues/7"}
    texts = [f"closed via commit {SHA}", "mentioned in merge request acme/pay!4", "assigned to @bob"]
    notes = [{"body": text, "system": True} for text in texts] + [{"id": 1, "body": "Seen in 2.1"}]
    found = read([issue, *(each | {"noteable_type": "Issue", "noteable_iid": 7} for each in notes)]).deliveries
    assert {(each.project, each.key) for each in found} == {("acme/shop", "7")}
    assert [(event.kind, event.commit) for each in found for event in each.events] == [("closed", SHA)]
    assert [(link.project, link.key, link.kind) for each in found for link in each.links] == [("acme/pay", "4", "pull")]
    assert [comment.text for each in found for comment in each.comments] == ["Seen in 2.1"]


def test_what_is_confidential_is_stored_only_on_request():
    event = gitlab_event("issue", confidential=True)
    assert (read(event).deliveries, "--confidential" in reasons(read(event))[0]) == ([], True)
    assert only(event, confidential=True).key == "7"
    note = gitlab_event("note", note="The key is under the mat", internal=True)
    note["issue"] = gitlab_event("issue")["object_attributes"]
    assert [each.comments for each in read(note).deliveries] == [[]]
    assert only(note, confidential=True).comments[0].author == "bob"

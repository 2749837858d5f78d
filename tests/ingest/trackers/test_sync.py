import json
from contextlib import closing
from functools import partial

import pytest

from graph.errors import BadInput, Forbidden, NotFound, Unauthorized, Unavailable
from graph.model.access import SERVICE
from graph.model.ticket import TicketUpload
from graph.store.progress import sync_cursor
from ingest.tickets.intake import store_deliveries
from ingest.tickets.sync import GitHubApi, Sync
from tests.ingest.trackers.fake_github import serving
from tests.ingest.trackers.samples import SHA
from tests.ingest.trackers.stored import stored


@pytest.fixture
def github():
    with serving() as github:
        yield github


@pytest.fixture
def sync(lore, github, scope):
    def store(deliveries):
        return store_deliveries(
            lore.service.governance.writer, SERVICE, TicketUpload(repo=scope, deliveries=deliveries)
        )

    def run(*, project="acme/shop", token="t0ken", max_wait=900, full=False):
        github.asked.clear()
        cursor = partial(sync_cursor, lore.service.store.database, SERVICE)
        with closing(GitHubApi(github.url, token=token, max_wait=max_wait, report=print, sleep=github.sleep)) as api:
            return Sync(api, project, store=store, cursor=cursor, report=print).run(full=full)

    return run


def fetched(github):
    return [int(each.split("/")[-2]) for each in github.asked if each.endswith("timeline")]


def test_the_command_fetches_a_pull_request_with_all_its_pages(lore, github, scope):
    github.put(1, 1, state="closed", pull_request={})
    github.pulls[1] = {"base": {"ref": "main"}, "review_comments": 1}
    github.review_comments[1] = [{"id": 9, "body": "Off by one"}]
    github.timelines[1] = [{"event": "labeled"}] * 4 + [{"event": "merged", "commit_id": SHA}]
    done = lore.cli("sync", "github", "acme/shop", "--repo", scope, "--api-url", github.url, "--json", GH_TOKEN="t0ken")
    assert json.loads(done.stdout)["read"] == 1
    pull = stored(lore, f"{scope}#1")
    assert (pull.state, pull.base_branch, pull.comments[0].text) == ("merged", "main", "Off by one")
    assert SHA in [each.commit for each in pull.events]


def test_a_second_run_fetches_only_what_changed(github, sync):
    # More of one second than a page holds.
    for number, second in enumerate([1, 5, 5, 5, 5, 5, 5, 5, 9, 20], 1):
        github.put(number, second)
    assert (sync().tickets.added, fetched(github)) == (10, list(range(1, 11)))
    github.put(2, 20, title="Changed within the last second that was seen")
    assert (sync().tickets.updated, fetched(github)) == (1, [2, 10])
    assert sync(full=True).tickets.unchanged == 10


def test_changes_during_a_run_hide_no_other_ticket(lore, github, sync, scope):
    for number in range(1, 8):
        github.put(number, 5 * number)

    def meddle(path):
        if path.endswith("/3/timeline"):
            github.put(1, 50, title="Edited")
            del github.issues[3]

    github.before_reply = meddle
    result = sync()
    assert (fetched(github), [each.path for each in result.skipped]) == ([1, 2, 3, 4, 5, 6, 7, 1], ["acme/shop#3"])
    assert stored(lore, f"{scope}#1").title == "Edited"


def test_a_used_up_limit_is_waited_for_or_resumed_after(github, sync):
    for number in range(1, 7):
        github.put(number, 5 * number)
    github.limit = 4
    with pytest.raises(Unavailable, match=r"601 s is longer than --max-wait\. 3 tickets are stored"):
        sync(max_wait=60)
    assert github.refused == 0
    assert (sync().tickets.added, fetched(github)) == (3, [3, 4, 5, 6])
    assert (github.waits, github.refused) == ([601, 601], 1)


def test_secondary_limits_and_outages_are_waited_for_as_github_asks(github, sync):
    github.put(1, 1)
    secondary = "You have exceeded a secondary rate limit"
    both = {"retry-after": 7, "x-ratelimit-remaining": 0}
    github.setbacks = [(403, {}, secondary), (429, {}, secondary), (403, both, secondary), (502, {}, "")]
    assert (sync().read, github.waits) == (1, [60, 120, 7, 8])
    github.setbacks = [(503, {}, "")] * 6
    with pytest.raises(Unavailable, match="503"):
        sync()


def test_a_renamed_repository_is_followed_but_the_token_goes_to_no_other_host(github, sync):
    github.put(1, 1)
    assert sync(project="acme/old").read == 1
    with serving() as other:
        github.setbacks = [(301, {"Location": other.url}, "")]
        with pytest.raises(BadInput, match="gets no token"):
            sync()
        assert other.asked == []


def test_a_refusal_is_named_and_not_tried_again(github, sync):
    github.setbacks = [(403, {}, "Resource not accessible by integration")]
    for error, message, options in [
        (Forbidden, "not accessible", {}),
        (Unauthorized, "Bad credentials", {"token": "old"}),
        (NotFound, "private repository", {"project": "acme/absent"}),
        (BadInput, "OWNER/NAME", {"project": "acme/.."}),
    ]:
        with pytest.raises(error, match=message):
            sync(**options)
        assert len(github.asked) <= 1

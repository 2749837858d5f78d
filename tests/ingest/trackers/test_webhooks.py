import hmac
import json
import time
from base64 import b64encode
from urllib.parse import urlencode

import httpx
import pytest
from pydantic import SecretStr

from api.http.app import create_app
from api.http.webhooks import check_github
from graph.errors import BadInput, Unavailable
from tests.ingest.trackers.samples import github_event, github_issue, gitlab_event
from tests.ingest.trackers.stored import stored
from tests.service import running_service

SHARED, KEY = "a shared secret", b"k" * 32
OPENED = github_event("opened", issue=github_issue())


@pytest.fixture(scope="module")
def hooked(settings):
    own = json.dumps({"signed": "whsec_" + b64encode(KEY).decode()})
    secrets = {
        "webhook_secret": SecretStr(SHARED),
        "webhook_secrets": SecretStr(own),
        "admin_token": SecretStr("closed"),
    }
    with running_service(settings.model_copy(update=secrets)) as service:
        yield service


def post(service, path, body, headers):
    # As a proxy passes it on: under the public name, and with no token.
    headers = {"Host": "lore.example", **headers}
    return httpx.post(f"{service.url}/webhooks/{path}", content=body, headers=headers, trust_env=False)


def from_github(service, repo, event, secret=SHARED):
    body = (event if isinstance(event, str) else json.dumps(event)).encode()
    signature = "sha256=" + hmac.new(secret.encode(), body, "sha256").hexdigest()
    return post(service, f"github/{repo}", body, {"X-Hub-Signature-256": signature})


def test_the_example_of_githubs_documentation():
    signature = "sha256=757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17"
    assert check_github("It's a Secret to Everybody", {"X-Hub-Signature-256": signature}, b"Hello, World!") is None


def test_any_order_and_any_repeat_end_in_the_same_state(hooked, lore, scope):
    def on(day, **fields):
        return github_issue(updated_at=f"2024-03-0{day}T10:00:00Z", **fields)

    comment = {"id": 1, "body": "Again", "created_at": "2024-03-03T10:00:00Z"}
    events = [
        OPENED,
        github_event("closed", issue=on(2, state="closed", closed_at="2024-03-02T10:00:00Z")),
        github_event("created", issue=on(3, state="closed"), comment=comment),
        github_event("reopened", issue=on(4, title="The total is still wrong")),
    ]
    for repo, order in ((scope, [0, 1, 2, 3]), (f"{scope}b", [3, 1, 3, 2, 0, 1])):
        replies = [from_github(hooked, repo, events[each]).raise_for_status().json() for each in order]
    assert replies[-1]["revision"] == replies[-2]["revision"]
    # Another service sees it at once.
    ticket = stored(lore, f"{scope}#7")
    assert ticket == stored(lore, f"{scope}b#7")
    assert (ticket.state, ticket.title, ticket.comments[0].text) == ("open", "The total is still wrong", "Again")


def test_a_form_a_ping_and_a_broken_payload(hooked, scope):
    assert from_github(hooked, scope, urlencode({"payload": json.dumps(OPENED)})).json()["read"] == 1
    assert from_github(hooked, scope, github_event(None, zen="Keep it simple.")).json()["read"] == 0
    broken = from_github(hooked, scope, github_event("opened", issue=github_issue(created_at="soon")))
    assert (broken.status_code, "created_at" in broken.text) == (400, True)


def test_without_the_right_secret_nothing_is_stored(hooked, lore, scope):
    revision, body = lore.ask("status")["revision"], json.dumps(OPENED)
    refused = [
        from_github(hooked, scope, OPENED, "another"),
        from_github(hooked, "signed", OPENED),
        post(hooked, f"github/{scope}", body, {}),
        post(hooked, f"gitlab/{scope}", body, {"X-Gitlab-Token": "é".encode()}),
        from_github(lore, scope, OPENED, ""),
    ]
    assert [each.status_code for each in refused] == [401, 401, 401, 401, 403]
    assert "LOREBASE_WEBHOOK_SECRET" in refused[-1].text
    assert lore.ask("status")["revision"] == revision


def test_gitlabs_token_and_its_signature(hooked, lore, scope):
    body = json.dumps(gitlab_event("merge_request", action="open"))

    def signed(age):
        sent = str(int(time.time()) - age)
        signature = b64encode(hmac.digest(KEY, f"id1.{sent}.{body}".encode(), "sha256")).decode()
        headers = {"webhook-id": "id1", "webhook-timestamp": sent, "webhook-signature": f"v1,old v1,{signature}"}
        return post(hooked, "gitlab/signed", body, headers).status_code

    assert post(hooked, f"gitlab/{scope}", body, {"X-Gitlab-Token": SHARED}).status_code == 200
    assert (signed(3600), signed(0)) == (401, 200)
    assert stored(lore, f"{scope}!7") == stored(lore, "signed!7")


def test_what_was_not_stored_is_not_acknowledged(hooked, scope, monkeypatch):
    def away(_):
        raise Unavailable("the database is away")

    monkeypatch.setattr(hooked.service.store.ledger, "exclusively", away)
    assert from_github(hooked, scope, OPENED).status_code == 503


@pytest.mark.parametrize("secrets", ["shop=hunter22", '{"shop": ""}', '{"shop": "whsec_?"}'])
def test_a_malformed_setting_stops_the_start(settings, secrets):
    with pytest.raises(BadInput, match="LOREBASE_WEBHOOK_SECRETS must be"):
        create_app(settings.model_copy(update={"webhook_secrets": SecretStr(secrets)}))

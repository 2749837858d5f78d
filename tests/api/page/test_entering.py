"""The page on a service that has tokens."""

import json
from types import SimpleNamespace

import httpx
import pytest
from playwright.sync_api import expect

from api.cli.review_page import open_page
from api.page.entry import LoginCodes, entry_code
from graph.errors import Unauthorized
from tests.api.page.browsing import button, claim, shows, visit
from tests.service import running_service

OWNER_KEY = "the-owners-key"
ROLES = ("reader", "reviewer")


@pytest.fixture(scope="module")
def team(settings, new_repo):
    with running_service(settings) as service:
        owner, (ours, theirs) = service, (new_repo().path.name for _ in range(2))
        owner.propose(ours, claim("Carts expire."))
        hidden = owner.claim(theirs, "Salaries are secret.")
        owner.propose(theirs, claim("Bonuses are secret."))
        try:
            issued = {role: owner.ask("token/create", name=role, roles=[role], repos=[ours]) for role in ROLES}
            tokens = {role: each["token"] for role, each in issued.items()}
            yield SimpleNamespace(owner=owner, ours=ours, theirs=theirs, hidden=hidden, tokens=tokens)
        finally:
            # Other tests issue tokens of the same names.
            service.cypher("MATCH (token:Token) DELETE token")


def sign_in(page, token):
    page.get_by_label("Token").fill(token)
    page.keyboard.press("Enter")


def test_a_reader_needs_a_valid_token_sees_only_its_scopes_and_cannot_decide(page, team):
    visit(page, team.owner.using(None), "queue")
    sign_in(page, "wrong")
    shows(page.get_by_role("alert"), "unknown or was revoked")
    sign_in(page, team.tokens["reader"])
    shows(page.locator(".detail"), "Carts expire.", "Deciding needs the role reviewer")
    assert "secret" not in page.content() and team.theirs not in page.content()
    assert page.locator("main button").count() == 0
    visit(page, team.owner.using(None), "node", id=team.hidden)
    shows(page.get_by_role("alert"), f"no {team.hidden} in")
    assert "secret" not in page.content()
    button(page, "Sign out").click()
    expect(page.get_by_label("Token")).to_be_focused()
    assert page.evaluate("sessionStorage.length") == 0


def test_a_reviewers_undo_in_a_team_is_shown_as_not_in_effect(page, team):
    made = team.owner.propose(team.ours, claim("Fees are flat."))["id"]
    visit(page, team.owner.using(None), "queue", item=made)
    sign_in(page, team.tokens["reviewer"])
    button(page, "Approve").click()
    button(page, "Undo…").click()
    button(page, "Undo").click()
    shows(page.get_by_role("dialog"), "Not in effect yet", "a reviewer other than its proposer")
    visit(second := page.context.new_page(), team.owner, "queue", repo=team.ours, search="undo")
    shows(second.get_by_role("list", name="Queue"), "by reviewer, on “Fees are flat.”")
    shows(second.locator(".detail"), "It reverses an earlier decision", "was made by reviewer", "Would be retracted")
    assert team.owner.statement(made)["status"] == "active"
    assert team.owner.ask("history", id=made)["events"][-1]["actor"] == "reviewer"


def test_review_open_lets_the_owner_in_once_and_a_token_holder_not(page, team, monkeypatch, capsys):
    def link():
        open_page(in_browser=False, as_json=True)
        return json.loads(capsys.readouterr().out)["url"]

    monkeypatch.setenv("LOREBASE_ACTOR", "李雷")
    monkeypatch.setattr("api.client.resident_url", lambda: team.owner.url)
    url = link()
    assert team.owner.token not in url
    page.goto(url)
    expect(page.locator("#user")).to_have_text("李雷")
    shows(page.get_by_label("Scope", exact=True), team.theirs)
    assert "code=" not in page.url
    button(page, "Sign out").click()
    page.goto(url)
    shows(page.get_by_role("alert"), "used already")
    monkeypatch.setenv("LOREBASE_TOKEN", team.tokens["reader"])
    assert link() == f"{team.owner.url}/review"


@pytest.mark.parametrize(
    "code", ["", "1.2.3", "é", entry_code("another key"), entry_code(OWNER_KEY, seconds=-1)], ids=range(5)
)
def test_a_code_that_is_forged_or_old_is_refused(code):
    for entry in (LoginCodes(OWNER_KEY), LoginCodes(None)):
        with pytest.raises(Unauthorized):
            entry.redeem(code)


def test_only_the_pages_own_files_are_served_without_a_token(team):
    with httpx.Client(base_url=team.owner.url, headers={"Host": "lore.example.com"}, trust_env=False) as http:
        for path in ("/review", "/review/static/main.js"):
            policy = http.get(path).raise_for_status().headers["Content-Security-Policy"]
            assert "default-src 'none'" in policy and "unsafe" not in policy
        assert http.get("/").headers["Location"] == "review"
        assert http.get("/review/static/%2e%2e/entry.py").status_code == 404
        assert http.post("/v1/review/list").status_code == 401

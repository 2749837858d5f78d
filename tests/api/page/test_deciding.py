"""Clearing a queue on the page."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx
import pytest
from playwright.sync_api import expect

from graph.govern import proposals
from graph.model.access import Caller
from graph.model.govern import Outcome, ProposeRequest, Write
from tests.api.page.browsing import button, claim, shows, visit
from tests.graph.govern.conftest import POLICY, gateway  # noqa: F401
from tests.service import Lore


def fill_queue(lore, scope, count):
    """In one revision, which is quick. Every fifth is a parser's."""

    def plan(changes):
        for number in range(count):
            rule = claim(f"Rule {number:03} holds.")
            request = ProposeRequest(operations=[rule], repo=scope, written_by=None if number % 5 else "a parser")
            proposals.propose(changes, request, proposals.new_proposal_id(request.operations))
        return Outcome(revision=changes.revision, state="pending")

    lore.service.governance.writer.write(Caller("ana", "ana"), Write(), plan, reason="propose")


def press(page, key, then):
    page.keyboard.press(key)
    shows(page.locator("main:not([inert]) .detail"), then)


def test_keys_decide_and_lead_to_the_next_item_and_a_reason_is_used_again(page, lore, repo):
    fill_queue(lore, scope := repo.path.name, 10)
    visit(page, lore, "queue", repo=scope)
    shows(page.locator(".detail"), "Rule 001")
    press(page, "j", "Rule 002")
    press(page, "a", "Rule 003")
    page.keyboard.type("rToo vague")
    press(page, "Enter", "Rule 004")
    page.keyboard.press("r")
    press(page, "Enter", "Rule 006")
    shows(page.get_by_role("status"), "Rejected in revision", "Rule 004")
    rejected = page.get_by_role("status").get_by_role("link").get_attribute("title")
    assert lore.ask("review/show", id=rejected)["notes"] == ["rejected: Too vague"]
    # A reason that was only offered does not go with an approval.
    page.keyboard.press("r")
    button(page, "Approve").dblclick(delay=150)
    shows(page.locator("main:not([inert]) .detail"), "Rule 007")
    shows(page.get_by_role("status"), "1 contested")  # It differs from the other only by a number.
    approved = page.get_by_role("status").get_by_role("link").get_attribute("title")
    assert lore.ask("history", id=approved)["events"][-1]["reason"] == f"approve {approved}"
    page.get_by_label("Reason").fill("Half a thought")
    page.keyboard.press("Escape")
    press(page, "k", "Rule 001")
    press(page, "j", "Rule 007")
    expect(page.get_by_label("Reason")).to_have_value("Half a thought")
    assert lore.ask("review/list", scope, kind="proposal")["total"] == 6


def test_a_queue_of_500_is_filtered_searched_and_decided_in_bulk(page, lore, repo):
    fill_queue(lore, scope := repo.path.name, 500)
    visit(page, lore, "queue", repo=scope)
    queue = page.get_by_role("list", name="Queue")
    queue.get_by_role("link", name="Show more").click()
    expect(queue.get_by_role("checkbox")).to_have_count(200)
    assert queue.evaluate("list => list.scrollTop") > 1000
    page.get_by_label("Source").select_option("a parser")
    shows(page.locator(".list h2"), "100 of 500")
    page.keyboard.press("X")
    shows(page.locator(".selection"), "100 selected")
    page.keyboard.type("RNoise\n")
    shows(page.get_by_role("status"), "Rejected 100 items")
    page.get_by_role("link", name="Show all 400").click()
    shows(page.locator("main:not([inert]) .detail"), "Rule 001")
    page.get_by_label("Search the queue").fill("“no such”")
    page.keyboard.press("Enter")
    shows(page.locator("main h1"), "Nothing passes")
    page.get_by_label("Search the queue").fill("rule 499")
    page.keyboard.press("Enter")
    shows(page.locator(".list h2"), "1 of 400")
    page.keyboard.type("xA")
    shows(page.get_by_role("dialog"), "Approve 1 item")
    page.keyboard.press("Enter")
    shows(page.get_by_role("status"), "Approved 1 item")
    left = lore.ask("review/list", scope, limit=1000)["items"]
    assert len(left) == 399
    lore.ask("review/decide", ids=[each["id"] for each in left], decision="reject", reason="The test is over")


def test_a_proposal_is_edited_and_approved_and_a_rule_is_written_from_a_card(page, lore, gateway):  # noqa: F811
    evidence = [{"source": gateway.parse, "quote": "return DEFAULT"}]
    made = lore.propose(gateway, claim("It defaults", about=[gateway.parse], evidence=evidence))["id"]
    visit(page, lore, "queue", repo=gateway.name)
    shows(page.locator(".detail"), "It defaults")
    page.keyboard.type("e to `DEFAULT`.")
    page.keyboard.press("Tab")
    page.keyboard.type("no key")
    page.reload()
    expect(page.get_by_label("Only if")).to_have_value("no key")
    page.get_by_label("Asked as").fill("Why 100?\n\n")
    page.keyboard.press("Control+Enter")
    page.get_by_role("status").get_by_role("link").click()
    shows(page.locator(".known"), "It defaults to DEFAULT.", "no key", "return DEFAULT")
    expect(page.locator(".known .text code")).to_have_text("DEFAULT")
    shows(page.get_by_role("region", name="History"), "edited it: text was “It defaults”")
    assert lore.statement(made)["text"] == "It defaults to `DEFAULT`."
    visit(page, lore, "node", id=gateway.apply)
    button(page, "New rule…").click()
    page.keyboard.press("Control+Enter")
    expect(page.get_by_role("alert")).to_have_text("text: the text is empty")
    page.get_by_label("Text").fill("Apply a policy once.")
    page.keyboard.press("Control+Enter")
    shows(page.get_by_role("dialog"), "Added in revision")
    page.keyboard.press("Escape")
    shows(page.locator(".known"), "Apply a policy once.", "asserted")


def test_a_change_of_code_shows_its_diff_and_its_commit_and_offers_no_undo(page, lore, gateway):  # noqa: F811
    made = lore.claim(gateway, "It gives the default.", about=[gateway.parse])
    sha = gateway.commit({"policy.py": POLICY.replace("return DEFAULT", "return []")}, "Drop the default")
    lore.index(gateway)
    visit(page, lore, "queue", repo=gateway.name)
    shows(page.locator(".detail"), "Drop the default")
    expect(page.locator(".diff .removed")).to_have_text("- return DEFAULT")
    visit(page, lore, "node", id=made)
    history = page.get_by_role("region", name="History")
    shows(history, "flagged")
    assert history.get_by_role("button").count() == 0
    # A time is taken as the page shows it.
    page.get_by_label("Known at").fill(history.locator("p.muted").first.inner_text().partition(" · ")[0])
    page.keyboard.press("Enter")
    shows(page.locator("header"), "not looking at the present")
    shows(page.locator("main:not([inert]) .known"), "needs review")
    page.get_by_label("Known at").fill("soon")
    page.keyboard.press("Enter")
    shows(page.get_by_role("alert"), "“Known at” takes a revision")
    visit(page, lore, "search", q=sha[:9])
    page.get_by_role("link", name="Drop the default").first.click()
    expect(page.locator(".diff .added")).to_have_text("+ return []")


def test_the_picture_tells_callers_from_uses_and_back_keeps_the_place(page, lore, gateway):  # noqa: F811
    page.set_viewport_size({"width": 700, "height": 400})
    visit(page, lore, "node", id=gateway.parse)
    expect(page.locator("canvas").first).to_be_attached()
    heights = page.locator(".canvas").evaluate(
        "canvas => Object.fromEntries(canvas._cyreg.cy.nodes().map(node => [node.id(), node.position().y]))"
    )
    order = ["Called by", gateway.apply, "This", gateway.parse, "Uses", f"{gateway.name}:policy.py::DEFAULT", "Others"]
    assert sorted(order, key=heights.get) == order
    link = page.get_by_role("link", name=gateway.apply)
    link.scroll_into_view_if_needed()
    top = page.evaluate("scrollY")
    link.click()
    shows(page.locator("main h1"), "apply_policy")
    assert page.evaluate("scrollY") == 0 < top
    page.go_back()
    shows(page.locator("main h1"), "parse_limits")
    expect(page.locator("[aria-busy]")).to_have_count(0)
    assert page.evaluate("scrollY") == top


@pytest.fixture
def proxied(lore):
    """The service below /tools/lore/ of another port, where nothing else is served."""

    class Proxy(BaseHTTPRequestHandler):
        def do_GET(self):
            if not self.path.startswith("/tools/lore/"):
                return self.send_error(404)
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            url = lore.url + self.path.removeprefix("/tools/lore")
            reply = client.request(self.command, url, headers=dict(self.headers), content=body)
            self.send_response(reply.status_code)
            for name in reply.headers.keys() & {"content-type", "content-security-policy", "location"}:
                self.send_header(name, reply.headers[name])
            self.end_headers()
            return self.wfile.write(reply.content)

        do_POST = do_GET

        def log_message(self, *_):
            pass

    with httpx.Client(trust_env=False) as client, ThreadingHTTPServer(("127.0.0.1", 0), Proxy) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield Lore(f"http://127.0.0.1:{server.server_port}/tools/lore", lore.service, lore.token)
        server.shutdown()


def test_behind_a_proxy_a_phone_goes_from_all_repos_to_a_decision(page, proxied, gateway, shop):  # noqa: F811
    proxied.propose(gateway, claim("Limits are numbers.", conditions=[f"case {n}" for n in range(30)]))
    page.set_viewport_size({"width": 360, "height": 700})
    visit(page, proxied, "")
    shows(page.locator(".scopes"), shop.name)
    page.get_by_role("link", name=gateway.name).click()
    shows(page.get_by_role("region", name="Brief"), "policy.py", "Ada Tester")
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    page.get_by_role("link", name="Review 1 item").click()
    expect(page.locator(".detail .text")).to_be_in_viewport()
    expect(button(page, "Approve")).not_to_be_in_viewport()
    button(page, "Approve").click()
    shows(page.get_by_role("status"), "Approved in revision")

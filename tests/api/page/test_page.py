import re

import pytest
from playwright.sync_api import expect

from tests.api.page.browsing import button, claim, shows, visit
from tests.graph.query.lessons.conftest import build_vault
from tests.ingest.tickets.tracker import deliver, issue

CHINESE = "轮换密钥后，旧会话仍然有效。"
MARKUP = '<img src=x onerror="document.title=1"><b>bold</b> &amp;'
# Cytoscape keeps its graph on its container.
NODES = """canvas => canvas._cyreg.cy.nodes().map(
    node => ({id: node.id(), colour: node.style("border-color"), ...node.renderedPosition()}))"""


@pytest.fixture(scope="module")
def vault(lore, new_repo):
    vault = build_vault(lore, new_repo())
    vault.before = lore.ask("status")["revision"]
    vault.rule = lore.claim(vault, CHINESE, about=[vault.keys], conditions=["仅限第二版"])
    lore.claim(vault, "Key order matters.", kind="lesson", about=[vault.keys], learned_from=[vault.order])
    return vault


@pytest.fixture
def scope(repo):
    return repo.path.name


def test_search_by_keyboard_leads_to_a_card_whose_picture_has_the_three_layers(page, lore, vault):
    visit(page, lore, "gaps", repo=vault.name)
    expect(page.get_by_role("heading", level=1)).to_be_focused()
    page.keyboard.press("/")
    page.keyboard.type("signing_keys\n")
    page.get_by_role("link", name="signing_keys", exact=True).press("Enter")
    shows(page.locator(".known"), CHINESE, "仅限第二版", "return [*old, current]", "because the current key came first")
    canvas = page.get_by_role("img", name="Nodes by layer")
    expect(canvas.locator("canvas").first).to_be_visible()
    nodes = {each["id"]: each for each in canvas.evaluate(NODES)}
    colours = [nodes[each]["colour"] for each in (vault.keys, vault.rule, vault.order)]
    assert colours == ["rgb(59,130,196)", "rgb(46,158,107)", "rgb(217,83,79)"]
    page.get_by_text("The picture as a list").press("Enter")
    expect(page.locator(".edges").get_by_role("link", name=CHINESE).first).to_be_visible()
    canvas.click(position={axis: nodes[vault.order][axis] for axis in "xy"})
    shows(page.locator(".title"), vault.order)
    shows(page.locator(".known"), "Its author wrote", "Key order matters.")


def test_every_kind_of_node_has_a_card(page, lore, repo):
    schema = "create table users (id int primary key); create table orders (user_id int references users (id));"
    route = 'from flask import Flask\napp = Flask(__name__)\n@app.get("/fees")\ndef fees(): pass\n'
    head = repo.commit({"schema.sql": schema, "app.py": route, "guide.md": "# Tariff\nSee `fees()`.\n"}, "Charge")
    lore.index(repo)
    name = repo.path.name
    mapped = lore.concept(repo, "Fee", mappings=[{"target": f"{name}:app.py::fees", "unit": "cents"}])
    section = lore.ask("browse", repo, text="Tariff", kind="section")["items"][0]["id"]
    cards = {
        f"{name}@{head}": "Charge",
        lore.ask("traverse", id=f"{name}:app.py::fees", via="PROVIDES")["edges"][0]["target"]: "Provided by",
        section: "See `fees()`.",
        name: "Authors in all",
        f"{name}#table/orders": "user_id",
        lore.ask("joins", repo)["joins"][0]["id"]: "no data has been measured",
        mapped: "unit cents",
    }
    for node, text in cards.items():
        visit(page, lore, "node", id=node)
        shows(page.locator("main"), text)
        expect(page.locator("[aria-busy]")).to_have_count(0)
        assert page.get_by_role("alert").all_inner_texts() == []
        assert not re.search(r"undefined|NaN|\[object", page.locator("main").inner_text())


def test_both_time_axes_change_the_card_and_a_bad_time_is_an_error(page, lore, vault):
    visit(page, lore, "node", id=vault.keys)
    card = page.locator("main")
    shows(card, CHINESE)
    page.get_by_label("Known at").fill(str(vault.before))
    page.keyboard.press("Enter")
    shows(card.locator(".basis"), f"Revision {vault.before} ·")
    assert CHINESE not in card.inner_text()
    button(page, "Back to now").click()
    shows(card, CHINESE)
    page.get_by_label("Valid at").fill("no-such-tag")
    page.keyboard.press("Enter")
    shows(page.get_by_role("alert"), "no-such-tag is no commit or tag")
    lore.index(vault, rev=vault.start)
    page.get_by_label("Valid at").fill(vault.start)
    page.keyboard.press("Enter")
    shows(card, "return [current, *old]", "at " + vault.start[:12])
    shows(page.locator("header"), "not looking at the present")


def test_a_proposal_is_previewed_with_its_evidence_then_approved_and_undone(page, lore, vault):
    evidence = [{"source": vault.expiry, "quote": "return seconds or 0"}]
    options = [{"option": "an error", "reason": "old cookies have none"}]
    decision = claim("No lifetime means zero.", kind="decision", evidence=evidence, rejected_options=options)
    made = lore.propose(vault, decision)["id"]
    visit(page, lore, "queue", repo=vault.name)
    shows(page.get_by_role("list", name="Queue"), "No lifetime means zero.", "an error, because old cookies have none")
    shows(page.locator(".detail blockquote"), "return seconds or 0")
    expect(page.locator(".detail .chip")).to_have_text(["decision", "candidate"])
    button(page, "Approve").press("Enter")
    shows(page.get_by_role("status"), "Approved in revision", "No lifetime means zero.")
    assert lore.statement(made)["grade"] == "asserted"
    button(page, "Undo…").click()
    shows(page.get_by_role("dialog"), "Would be retracted")
    assert lore.statement(made)["status"] == "active"
    button(page, "Undo").click()
    shows(page.get_by_role("dialog"), "Undone in revision")
    page.keyboard.press("Escape")
    shows(page.get_by_role("list", name="Queue"), "No lifetime means zero.")
    visit(page, lore, "node", id=made)
    shows(page.locator("article"), "No lifetime means zero.", "awaits review")
    page.get_by_role("region", name="History").get_by_role("link").nth(2).click()
    shows(page.locator(".known"), "No lifetime means zero.", "asserted")


def test_a_proposal_that_was_left_open_cannot_clear_a_later_flag(page, lore, vault):
    made = lore.propose(vault, claim("Keys never expire."))["id"]
    visit(page, lore, "queue", repo=vault.name, item=made)
    expect(button(page, "Approve")).to_be_visible()
    lore.ask("review/approve", id=made)
    lore.ask("review/approve", id=lore.ask("feedback", text="They do.", about=[made])["id"])
    button(page, "Approve").click()
    shows(page.get_by_role("alert"), "has changed since you read it")
    assert lore.statement(made)["status"] == "needs_review"


def test_rejecting_needs_a_reason_and_undoing_it_reopens_the_proposal(page, lore, scope):
    for text in ("Fees are flat.", "Carts expire."):
        lore.propose(scope, claim(text))
    second = lore.ask("review/list", scope)["items"][1]["id"]
    visit(page, lore, "queue", repo=scope)
    expect(page.get_by_role("heading", name="Proposal")).to_be_focused()
    page.keyboard.press("j")
    shows(page.locator(".detail"), second)
    button(page, "Reject").click()
    shows(page.get_by_role("alert"), "Give a reason")
    page.keyboard.type("理由不足")
    button(page, "Reject").click()
    shows(page.get_by_role("status"), "Rejected in revision")
    assert lore.ask("review/show", id=second)["notes"] == ["rejected: 理由不足"]
    button(page, "Undo…").click()
    button(page, "Undo").click()
    shows(page.get_by_role("dialog"), "Undone in revision")
    button(page, "Close").click()
    expect(button(page, "Approve")).to_be_visible()
    assert lore.ask("review/list", scope)["total"] == 2


def test_a_proposal_that_went_stale_says_why_and_can_only_be_rejected(page, lore, scope):
    made = lore.claim(scope, "Fees are flat.")
    lore.propose(scope, {"op": "revise", "id": made, "text": "Fees are tiered."})
    visit(page, lore, "queue", repo=scope)
    expect(button(page, "Approve")).to_be_visible()
    lore.apply(scope, {"op": "revise", "id": made, "text": "There are no fees."})
    button(page, "Approve").click()
    shows(page.get_by_role("alert"), "has changed since this was proposed")
    page.reload()
    shows(page.locator(".detail"), "Fees are tiered.", "has changed since this was proposed")
    expect(page.locator(".decision button")).to_have_text(["Reject"])


def test_a_side_of_a_contradiction_is_retracted_and_what_rested_on_it_is_stale_until_confirmed(page, lore, scope):
    wrong = lore.claim(scope, "Fees are flat.")
    derived = lore.claim(scope, "One price list is enough.", derived_from=[wrong])
    lore.claim(scope, "Large orders pay less.", contradicts=[wrong])
    lore.claim(scope, "Who pays for returns?", gap=True)
    visit(page, lore, "queue", repo=scope)
    button(page.locator("article").filter(has=page.locator(".text", has_text="flat")), "Retract…").click()
    dialog = page.get_by_role("dialog")
    shows(dialog, "As a consequence", "One price list is enough.")
    dialog.get_by_label("Reason").fill("See the tariff")
    button(dialog, "Retract").click()
    shows(dialog, "Retracted in revision")
    page.keyboard.press("Escape")
    shows(page.locator(".detail"), "Flagged statement", "Because of", "Fees are flat.", "See the tariff")
    page.locator(".detail .limit").get_by_role("link", name="Fees are flat.").click()
    shows(page.locator(".column article"), "Fees are flat.", "retracted: See the tariff")
    assert page.get_by_role("alert").count() == 0
    page.get_by_role("link", name="Gaps and stale").click()
    shows(page.get_by_role("region", name="Gaps"), "Who pays for returns?")
    page.get_by_role("region", name="Stale").get_by_role("link", name="Review").click()
    button(page, "It still holds").click()
    shows(page.get_by_role("status"), "Confirmed in revision")
    assert lore.statement(derived)["status"] == "active"


def test_users_text_is_never_markup(page, lore, repo):
    repo.commit({"<b>.py": f"def fee():\n    '''{MARKUP}'''\n"}, MARKUP)
    lore.index(repo)
    name, fee = repo.path.name, f"{repo.path.name}:<b>.py::fee"
    deliver(lore, repo, issue(1, MARKUP, url="javascript:alert(1)"))
    lore.claim(repo, MARKUP, about=[fee], gap=True, conditions=[MARKUP])
    lore.propose(repo, claim(MARKUP, exceptions=["\u202egnp.exe"]), reason=MARKUP)
    views = [
        ("search", {"q": MARKUP}, MARKUP),
        ("node", {"id": fee}, "fee"),
        ("node", {"id": f"{name}#1"}, MARKUP),
        ("gaps", {}, "Gaps"),
        ("queue", {}, "Proposal"),
    ]
    for view, fields, title in views:
        visit(page, lore, view, repo=name, **fields)
        shows(page.locator("main h1"), title)
        shows(page.locator("main .text").first, MARKUP)
        expect(page.locator("[aria-busy]")).to_have_count(0)
        assert page.locator("main :is(img, a[href^=javascript]), main b:text-is('bold')").count() == 0
    shows(page.locator(".detail"), "\\u202egnp.exe")
    # In a tab of its own, since the breach is logged.
    visit(other := page.context.new_page(), lore, "nowhere")
    with pytest.raises(Exception, match="TrustedHTML"):
        other.evaluate("document.body.innerHTML = '<p>'")


def test_a_failure_is_shown_in_place_of_the_list_and_can_be_retried(page, lore, scope):
    lore.propose(scope, claim("Carts expire."))
    page.route("**/v1/review/list", lambda route: route.fulfill(status=502, body="<h1>Bad gateway</h1>"), times=1)
    visit(page, lore, "queue", repo=scope)
    shows(page.get_by_role("alert"), "The reply was 502")
    page.context.set_offline(True)
    button(page, "Try again").click()
    shows(page.get_by_role("alert"), "does not answer")
    assert "Nothing awaits" not in page.locator("main").inner_text()
    page.context.set_offline(False)
    button(page, "Try again").click()
    shows(page.get_by_role("list", name="Queue"), "Carts expire.")


def test_it_follows_the_systems_theme_until_told_otherwise_and_fits_a_phone(page, lore, vault):
    def brightness():
        colour = page.evaluate("getComputedStyle(document.body).backgroundColor")
        return sum(map(int, re.findall(r"\d+", colour))) / 3

    page.emulate_media(color_scheme="dark")
    page.set_viewport_size({"width": 360, "height": 700})
    visit(page, lore, "node", id=vault.keys)
    expect(page.locator("canvas").first).to_be_attached()
    assert brightness() < 50
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    button(page, "Light").click()
    page.reload()
    expect(button(page, "Dark")).to_be_visible()
    assert brightness() > 200

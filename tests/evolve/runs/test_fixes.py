"""A merged fix closes the loop."""

import pytest

from evolve.runs.finished import finished_runs
from graph.model.access import SERVICE
from graph.model.reads import ReadRequest
from tests.evolve.runs.tasks import GREEN, begin, causes, close, show
from tests.ingest.tickets.tracker import deliver, issue, pull
from tests.shop import MAIL, PRICING

CAPPED = {"shop/pricing.py": PRICING.replace("coupon.percent", "min(coupon.percent, 100)")}
TITLE, BODY = "A coupon makes the total negative", "apply_discount subtracts 120 percent.\n\nSeen on Monday."


def located(lore, till, text, **fields):
    """The run that it was logged in, if any."""
    notes = lore.ask("locate", till, text=text, vectors=False, **fields)["notes"]
    return next((each.split()[2].rstrip(",") for each in notes if each.startswith("logged in")), None)


def test_the_fix_of_its_ticket_closes_a_locate_until_it_is_reverted(lore, new_till):
    till = new_till()
    deliver(lore, till, issue(1, TITLE, body=BODY), issue(2, "Mail is slow"))
    revision = lore.ask("status")["revision"]
    run, other = located(lore, till, f"# {TITLE}\r\n\r\n{BODY}"), located(lore, till, "#2: the queue crawls")
    assert located(lore, till, "[#1] discount") == run != other
    assert lore.ask("status")["revision"] == revision
    till.commit({"shop/mail.py": MAIL + "\n"}, "Tidy the mail, see #2")
    fix = till.commit(CAPPED, "Cap the discount\n\nFixes #1")
    lore.index(till)
    (done,) = finished_runs(lore.service.context(SERVICE, ReadRequest()), till.name)
    pricing = f"{till.name}:shop/pricing.py"
    assert (done.id, done.result, done.said, done.attributions) == (run, "succeeded", None, [])
    assert (done.fix.commits, done.fix.files, done.fix.symbols) == ([fix], [pricing], [f"{pricing}::apply_discount"])
    assert [(each.commit, each.wanted, each.rank) for each in done.searches] == [(till.head, [pricing], 1)] * 2
    assert [each["id"] for each in lore.ask("run/list", till, result="open")["runs"]] == [other]
    assert located(lore, till, TITLE) is None
    till.git("revert", "--no-edit", fix)
    lore.index(till)
    undone = show(lore, run)
    assert (undone["result"], undone["searches"], "reverted by" in undone["basis"]) == ("failed", [], True)


@pytest.fixture(scope="module")
def tracked(lore, new_till):
    till = new_till()
    deliver(lore, till, issue(1, TITLE, body=BODY), issue(2, "Crash"), issue(3, "Crash"), pull(4))
    return till


@pytest.mark.parametrize(
    ("text", "fields"),
    [
        ("The total is negative with a coupon", {}),
        (f"{TITLE}\nBut this time it is the shipping.", {}),
        ("Like #1, but for mail", {}),
        ("#1 was fine, but mail is not", {}),
        ("UTF-8: names are garbled", {}),
        ("Crash", {}),
        ("#4: broke the cart", {}),
        (TITLE, {"at": "2024-06-01"}),
    ],
)
def test_a_locate_is_never_tied_to_a_ticket_by_a_guess(lore, tracked, text, fields):
    assert located(lore, tracked, text, **fields) is None
    assert lore.ask("run/list", tracked)["runs"] == []


def test_a_trailer_a_named_pull_request_or_a_ticket_never_ingested_finds_the_fix(lore, new_till):
    till = new_till()
    by_trailer, by_pull, by_message, hedged = (begin(lore, till, ticket=each) for each in (None, None, "#7", "#8"))
    assert close(lore, by_pull, fix="#5")["result"] == "unproven"
    till.git("switch", "-qc", "work")
    fix = till.commit(CAPPED, f"Cap the discount\n\nFixes #7, and might fix #8.\n\nLorebase-Run: {by_trailer}")
    lore.index(till, rev="main")
    assert show(lore, by_trailer)["result"] == "open"
    till.git("switch", "-q", "main")
    till.git("merge", "--no-ff", "work", "-m", "Merge pull request #5 from ada/work")
    lore.index(till)
    deliver(lore, till, pull(5, merged=1))
    for run in (by_trailer, by_pull, by_message):
        assert (show(lore, run)["result"], show(lore, run)["fix"]["commits"]) == ("succeeded", [fix])
    assert show(lore, hedged)["result"] == "open"
    assert close(lore, begin(lore, till), reports=GREEN, commit=fix)["result"] == "unproven"


def test_a_locate_that_missed_the_fix_is_attributed_and_one_after_it_is_not_counted(lore, new_till):
    till = new_till()
    run = begin(lore, till)
    lore.ask("locate", till, text="deliver sends no message", limit=1, vectors=False, run=run)
    till.commit(CAPPED | {"shop/new.py": "X = 1\n"}, f"Cap the discount\n\nLorebase-Run: {run}")
    lore.index(till)
    lore.ask("locate", till, text="apply_discount", vectors=False, run=run)
    found = show(lore, run)
    assert [each["rank"] for each in found["searches"]] == [None]
    assert causes(found) == [("not_retrieved", [f"{till.name}:shop/pricing.py"], "record")]

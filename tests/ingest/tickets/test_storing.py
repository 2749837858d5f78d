import json

import pytest

from graph.errors import NotFound
from graph.store.fact_packs import decode
from tests.ingest.tickets.tracker import card, day, deliver, ends, issue, total
from tests.service import name_of


def found(lore, repo, text, **fields):
    return [each["id"].removeprefix(name_of(repo)) for each in lore.ask("browse", repo, text=text, **fields)["items"]]


def stored(lore, repo):
    query = "MATCH (node:Entity|Version {scope: $scope}) RETURN properties(node)"
    return json.dumps([list(each) for each in lore.cypher(query, scope=name_of(repo))], default=decode)


def test_a_ticket_is_found_and_shown_and_a_repeat_makes_no_revision(lore, repo):
    ticket = issue(1, "Checkout hangs", body="It spins.", comments=[{"text": "Only with a voucher."}])
    first = deliver(lore, repo, ticket)
    again = deliver(lore, repo, ticket, ticket)
    assert (again["revision"], again["tickets"]["unchanged"]) == (first["revision"], 1)
    assert found(lore, repo, "voucher") == found(lore, repo, "checkout", kind="ticket") == ["#1"]
    shown = lore.ask("resolve", repo, id="#1")
    assert (shown["kind"], shown["provenance"]["revision"]) == ("ticket", first["revision"])
    text = lore.text("resolve", repo, id="#1", depth="detail")
    assert "Checkout hangs" in text and "It spins." in text and "Only with a voucher." in text


def test_a_late_delivery_does_not_undo_a_newer_one_and_both_times_can_be_asked(lore, repo):
    first = deliver(lore, repo, issue(1, "Checkout hangs on Fridays", closed=5, created=day(2)))["revision"]
    deliver(lore, repo, issue(1, "Checkout hangs", created=day(2), updated=day(2), labels=["bug"]))
    now = card(lore, repo, "#1")
    assert (now["title"], now["state"], now["labels"]) == ("Checkout hangs on Fridays", "closed", ["bug"])
    assert card(lore, repo, "#1", known_at=first)["labels"] == []
    then = card(lore, repo, "#1", at=day(3))
    assert (then["title"], then["state"]) == ("Checkout hangs", "open")
    assert found(lore, repo, "checkout", at=day(1)) == []
    with pytest.raises(NotFound, match="not written yet"):
        card(lore, repo, "#1", at=day(1))


def test_secrets_are_not_stored_and_erased_text_does_not_come_back(lore, repo):
    token, leaked = "ghp_" + "a1B2c3" * 6, f"quokka{name_of(repo)}"
    ticket = issue(1, f"Login with {leaked} fails", body=f"I used {token}", comments=[{"text": f"So did {leaked}"}])
    deliver(lore, repo, ticket)
    assert token not in stored(lore, repo) and leaked in stored(lore, repo)
    lore.client.post("erase", {"text": leaked, "reason": "a customer's name"})
    deliver(lore, repo, ticket, ticket | {"updated": day(1)})
    assert leaked not in stored(lore, repo)
    assert card(lore, repo, "#1")["title"] == "Login with [erased] fails"


def test_a_retracted_ticket_takes_its_links_along_and_stays_away_until_that_is_undone(lore, repo):
    repo.commit(total("0"))
    fix = repo.commit(total("sum(prices)"), "Add up the prices\n\nCloses #1")
    lore.index(repo)
    ticket, incident = issue(1, closed=1, labels=["bug"]), f"{name_of(repo)}@fix-{fix[:12]}"
    deliver(lore, repo, ticket)
    retraction = lore.apply(repo, {"op": "retract", "id": "#1", "reason": "spam"})["revision"]
    assert "retracted" in deliver(lore, repo, ticket | {"updated": day(9)})["notes"][0]
    assert "#1" not in found(lore, repo, "totals wrong")
    assert ends(lore, repo, f"@{fix}", "FIXED_BY,DERIVED_FROM", "in") == {}
    for gone in ("#1", incident):
        with pytest.raises(NotFound):
            lore.ask("resolve", repo, id=gone)
    lore.apply(repo, {"op": "undo", "target": retraction})
    assert ends(lore, repo, "#1", "FIXED_BY") == {fix: "certain"}
    assert lore.ask("resolve", repo, id=incident)["kind"] == "incident"


def test_returning_to_a_snapshot_keeps_the_tickets_that_came_since(lore, repo):
    deliver(lore, repo, issue(1))
    lore.client.post("snapshot", {"name": name_of(repo)})
    deliver(lore, repo, issue(2))
    lore.apply(repo, {"op": "retract", "id": "#1", "reason": "spam"})
    lore.apply(repo, {"op": "undo", "target": name_of(repo)})
    assert found(lore, repo, "totals") == ["#1", "#2"]


def test_one_number_in_two_projects_or_kinds_makes_separate_tickets(lore, repo):
    home = {"tracker": "gitlab", "project": f"acme/{name_of(repo)}"}
    deliver(lore, repo, issue(1, **home), issue(1, kind="pull", **home), issue(1, tracker="gitlab", project="a/b"))
    assert sorted(found(lore, repo, "totals")) == ["!1", "#1", "#a/b#1"]


def test_a_delivery_that_cannot_be_stored_is_named_and_the_rest_lands(lore, repo):
    bad = [issue(" "), issue(2, project="p/" * 2000), issue(3, created="0001-01-01T00:00:00+08:00")]
    result = deliver(lore, repo, *bad, issue(4, "Half \ud83d of it", body="word " * 30_000))
    assert [each["path"] for each in result["skipped"]] == [f"ticket {number} of the upload" for number in (1, 2, 3)]
    assert "were cut in 4" in result["notes"][0]
    assert card(lore, repo, "#4")["title"] == "Half ? of it"


def test_another_trackers_ticket_with_the_same_number_is_named_and_not_merged(lore, repo):
    deliver(lore, repo, issue(7, "Checkout hangs"))
    row = {"tracker": "table", "key": "7", "kind": "issue"}
    answer = deliver(lore, repo, row | {"title": "Printer jams"}, row | {"title": "Checkout hangs", "body": "Spins."})
    assert answer["read"] == 1 and "another tracker's ticket" in answer["skipped"][0]["reason"]
    assert "Spins." in stored(lore, repo) and "Printer" not in stored(lore, repo)

"""What any extractor's findings become, and what a second reading changes."""

import pytest
from pydantic import SecretStr

from graph.errors import BadInput, Forbidden
from tests.service import running_service

CART, ORDER = "A cart holds items before payment.", "An order is a paid cart."


def term(name, definition, *, accepted=True, quote=None):
    statement = {"kind": "object", "name": name, "definition": definition, "evidence": [{"quote": quote or definition}]}
    return {"key": name, "statement": statement, "accepted": accepted}


def rule(key, text, **fields):
    return {"key": key, "statement": {"kind": "decision", "text": text, "evidence": [{"quote": text}]}, **fields}


def source(*findings, name="terms.md", text=None):
    quotes = "\n".join(each["statement"]["evidence"][0]["quote"] for each in findings)
    return {"name": name, "text": text or quotes or "Nothing.", "extractor": "terms", "findings": list(findings)}


def send(lore, repo, *sources, **fields):
    answer = lore.ask("ingest/sources", repo, extractions=list(sources), **fields)
    return {name: count for name, count in answer["findings"].items() if count}


def concept(lore, repo, name):
    return lore.statement(f"{repo.path.name}#{name}")


def queue(lore, repo):
    return lore.ask("review/list", repo)["items"]


def test_an_accepted_finding_takes_effect_with_its_quote_and_its_source_is_kept(lore, repo):
    assert send(lore, repo, source(term("Cart", CART))) == {"asserted": 1}
    cart = concept(lore, repo, "Cart")
    (evidence,) = cart["evidence"]
    assert (cart["grade"], evidence["basis"], evidence["quote"]) == ("asserted", "document", CART)
    assert lore.ask("resolve", id=evidence["source"])["kind"] == "document"


def test_reading_the_same_again_makes_no_revision(lore, repo):
    same = source(term("Cart", CART), term("Order", ORDER, accepted=False))
    first = lore.ask("ingest/sources", repo, extractions=[same])
    again = lore.ask("ingest/sources", repo, extractions=[same])
    assert (again["revision"], again["findings"]["unchanged"]) == (first["revision"], 2)


def test_a_changed_source_supersedes_only_what_changed(lore, repo):
    send(lore, repo, source(term("Cart", CART), term("Order", ORDER), term("Fee", "A fee is extra.")))
    cart, order, fee = (concept(lore, repo, name)["id"] for name in ("Cart", "Order", "Fee"))
    counts = send(lore, repo, source(term("Cart", CART), term("Order", "An order is a shipped cart.")))
    assert counts == {"asserted": 1, "unchanged": 1, "ended": 2}
    assert len(lore.ask("history", id=cart)["events"]) == 1
    assert concept(lore, repo, "Order")["card"]["supersedes"] == [order]
    assert [lore.statement(each)["status"] for each in (cart, order, fee)] == ["active", "superseded", "superseded"]


def test_what_was_said_before_can_be_said_again(lore, repo):
    for definition in (CART, "A cart is a basket.", CART):
        send(lore, repo, source(term("Cart", definition)))
        assert concept(lore, repo, "Cart")["card"]["definition"] == definition


@pytest.mark.parametrize("accepted", [True, False])
def test_what_a_reviewer_turned_down_does_not_return_from_any_source(lore, repo, accepted):
    cart = term("Cart", CART, accepted=accepted)
    send(lore, repo, source(cart))
    if accepted:
        lore.ask("retract", id=concept(lore, repo, "Cart")["id"], reason="wrong")
    else:
        lore.ask("review/reject", id=queue(lore, repo)[0]["id"], reason="wrong")
    send(lore, repo, source())
    assert send(lore, repo, source(cart), source(cart, name="copy.md")) == {"turned_down": 2}
    assert not queue(lore, repo) and not lore.recalled(repo, "cart")


def linked(*terms):
    link = {"source": "$Cart", "verb": "PART_OF", "target": "$Order", "evidence": [{"quote": ORDER}]}
    return source(*terms, {"key": "link", "statement": link})


def test_a_waiting_link_leaves_the_queue_with_its_rejected_concept_and_returns_with_it(lore, repo):
    found = linked(term("Cart", CART, accepted=False), term("Order", ORDER, accepted=False))
    assert send(lore, repo, found) == {"proposed": 3}
    waiting = [each["id"] for each in queue(lore, repo)]
    first, second, link = sorted(waiting)
    rejected = lore.ask("review/reject", id=first, reason="wrong")
    assert rejected["notes"] == [f"{link} no longer awaits review: its end {first} was rejected"]
    assert send(lore, repo, found) == {"turned_down": 2, "unchanged": 1}
    assert [each["id"] for each in queue(lore, repo)] == [second]
    lore.ask("undo", target=rejected["revision"])
    assert [each["id"] for each in queue(lore, repo)] == waiting


def test_a_waiting_link_outlasts_the_approval_of_its_concept_and_not_its_retraction(lore, repo):
    send(lore, repo, linked(term("Cart", CART, accepted=False), term("Order", ORDER)))
    cart, link = sorted(each["id"] for each in queue(lore, repo))
    lore.ask("review/approve", id=cart)
    assert [each["id"] for each in queue(lore, repo)] == [link]
    lore.ask("retract", id=cart, reason="wrong")
    assert not queue(lore, repo)


def test_a_statement_stands_while_any_source_says_it(lore, repo):
    cart = term("Cart", CART)
    assert send(lore, repo, source(cart), source(cart, name="copy.md")) == {"asserted": 1, "unchanged": 1}
    send(lore, repo, source())
    assert concept(lore, repo, "Cart")["status"] == "active"
    assert send(lore, repo, source(name="copy.md")) == {"ended": 1}


def test_a_term_that_moves_to_another_source_keeps_its_id_and_quotes_the_new_one(lore, repo):
    send(lore, repo, source(term("Cart", CART)))
    before = concept(lore, repo, "Cart")
    send(lore, repo, source(), source(term("Cart", CART), name="new.md"))
    after = concept(lore, repo, "Cart")
    assert (after["id"], after["status"]) == (before["id"], "active")
    assert "new.md" in lore.ask("resolve", id=after["evidence"][0]["source"])["name"]


def test_a_candidate_awaits_review_and_is_withdrawn_with_its_words(lore, repo):
    assert send(lore, repo, source(rule("db", "Use Postgres."))) == {"proposed": 1}
    assert not lore.recalled(repo, "use Postgres")
    assert send(lore, repo, source(rule("db", "Use SQLite."))) == {"proposed": 1, "ended": 1}
    assert [each["text"] for each in queue(lore, repo)] == ["added: Use SQLite."]


def test_an_approved_candidate_is_flagged_when_its_source_changes_and_replaced_on_review(lore, repo):
    send(lore, repo, source(rule("db", "Use Postgres.")))
    old = lore.ask("review/approve", id=queue(lore, repo)[0]["id"])["id"]
    for choice in ("Use MySQL.", "Use SQLite."):
        send(lore, repo, source(rule("db", choice)))
    assert lore.statement(old)["status"] == "needs_review"
    new = lore.ask("review/approve", id=queue(lore, repo)[0]["id"])["id"]
    assert [lore.statement(each)["status"] for each in (old, new)] == ["superseded", "active"]


def test_a_finding_whose_quote_is_not_in_the_source_is_refused_alone(lore, repo):
    both = source(term("Cart", CART), term("Order", ORDER), text=CART)
    answer = lore.ask("ingest/sources", repo, extractions=[both])
    assert (answer["findings"]["asserted"], answer["findings"]["refused"]) == (1, 1)
    assert "Order: the quote" in answer["skipped"][0]["reason"]


def test_one_source_supersedes_another_and_a_second_reading_keeps_that(lore, repo):
    old = source(rule("decision", "Use Postgres.", accepted=True), name="1.md")
    new = source(rule("decision", "Use SQLite.", accepted=True, supersedes=["1.md"]), name="2.md")
    for _ in range(2):
        send(lore, repo, old, new)
        claims = lore.ask("recall", repo, text="use Postgres or SQLite")["claims"]
        assert [(each["text"], len(each["card"]["supersedes"])) for each in claims] == [("Use SQLite.", 1)]


def test_a_preview_stores_nothing(lore, repo):
    assert send(lore, repo, source(term("Cart", CART)), preview=True) == {"asserted": 1}
    assert send(lore, repo, source(term("Cart", CART))) == {"asserted": 1}


def test_a_source_needs_text_or_an_indexed_file(lore, repo):
    with pytest.raises(BadInput, match="no indexed file"):
        send(lore, repo, {"name": "gone.md", "extractor": "terms"})


def test_only_a_reviewer_can_send_what_needs_no_review(settings, repo):
    with running_service(settings.model_copy(update={"admin_token": SecretStr("bootstrap")})) as service:
        admin, name = service.using("bootstrap"), repo.path.name
        tokens = {
            role: admin.ask("token/create", name=f"{name}-{role}", roles=[role]) for role in ("ingester", "reader")
        }
        try:
            cart = source(term("Cart", CART))
            with pytest.raises(Forbidden):
                send(service.using(tokens["reader"]["token"]), repo, cart)
            assert send(service.using(tokens["ingester"]["token"]), repo, cart) == {"proposed": 1}
            assert send(admin, repo, cart) == {"asserted": 1}
            assert not queue(admin, repo)
            send(service.using(tokens["ingester"]["token"]), repo, source())
            assert concept(admin, repo, "Cart")["status"] == "needs_review"
        finally:
            # Other tests issue tokens of the same names.
            service.cypher("MATCH (token:Token) DELETE token")


@pytest.mark.parametrize(("key", "text"), [("db", "Use MySQL."), ("moved", "Use Postgres for all the orders!")])
def test_a_retracted_statement_that_is_reworded_awaits_review(lore, repo, key, text):
    send(lore, repo, source(rule("db", "Use Postgres for all orders.", accepted=True)))
    lore.ask("retract", id=lore.recalled(repo, "use Postgres for all orders")[0], reason="wrong")
    other = rule("fonts", "Host fonts ourselves.", accepted=True)
    assert send(lore, repo, source(rule(key, text, accepted=True), other)) == {"proposed": 1, "asserted": 1}
    assert send(lore, repo, source(rule(key, text, accepted=True), other)) == {"unchanged": 2}


def test_a_source_that_holds_erased_text_is_stored_without_it(lore, repo):
    secret = f"tiger-{repo.path.name[::-1]}"
    leaky = source(term("Cart", f"A cart opens with {secret} only."))
    send(lore, repo, leaky)
    lore.ask("erase", text=secret, reason="leak")
    send(lore, repo, leaky)
    lore.ask("ingest/documents", repo, documents=[{"name": "a.md", "text": f"# Doors\n\nKnock with {secret} twice."}])
    assert concept(lore, repo, "Cart")["card"]["definition"] == "A cart opens with [erased] only."
    assert "Knock with [erased] twice" in lore.text("resolve", repo, id="a.md#doors")

"""Scopes, redaction and erasure."""

import json
import secrets

import pytest

from graph.errors import BadInput, Forbidden, NotFound
from graph.model import runs as wire
from graph.model.access import Caller
from graph.model.reads import BrowseRequest
from tests.evolve.runs.tasks import begin, close, junit, show, use
from tests.ingest.tickets.tracker import deliver, issue


def holder(user, *repos):
    return Caller(user, user, frozenset({"reader"}), frozenset(repos), agent=True)


def stored(lore):
    return str(lore.cypher("MATCH (n:TaskRun|RunEntry) RETURN n.body"))


def test_a_run_shows_each_reader_only_its_own_scopes(lore, till, new_till):
    hidden, runs, outsider = new_till(), lore.service.runs, holder("eve", till.name)
    deliver(lore, hidden, issue("VAULT-1", "Kumquats leak", tracker="jira"))
    run, on_ticket, abroad = begin(lore, till), begin(lore, till, ticket=f"{hidden.name}#VAULT-1"), begin(lore, hidden)
    lore.ask("recall", hidden, text="kumquat apply_discount", run=run)
    failure = {"cause": "wrong_mapping", "about": [hidden.rule], "reason": "Kumquats again."}
    close(lore, run, uses=[use(hidden.rule, note="Kumquat."), use(till.rule)], failure=failure)
    assert "kumquat" in json.dumps(show(lore, run))
    answers = [
        runs.show(outsider, wire.ShowRunRequest(run=run)),
        runs.listed(outsider, wire.ListRunsRequest()),
        runs.report(outsider, wire.RunsRequest()),
    ]
    told = " ".join(each.model_dump_json() for each in answers).lower()
    assert till.rule in told and not [each for each in ("kumquat", hidden.name, hidden.rule) if each in told]
    for unseen in (on_ticket, abroad):
        with pytest.raises(NotFound, match="no run"):
            runs.show(outsider, wire.ShowRunRequest(run=unseen))
    with pytest.raises(Forbidden, match="does not cover"):
        runs.open(outsider, wire.OpenRequest(repo=hidden.name, goal="Look around"))


def test_only_its_author_or_a_reviewer_adds_to_a_run(lore, till):
    runs, author, other = lore.service.runs, holder("ada", till.name), holder("eve", till.name)
    run = runs.open(author, wire.OpenRequest(goal="Cap the discount")).id
    read = BrowseRequest(text="cart", run=run, vectors=False)
    with pytest.raises(Forbidden, match="ada's"):
        runs.shown(other, "browse", read, lore.service.browse(other, read), None)
    closing = wire.CloseRequest(run=run, outcome="failed", failure={"cause": "environment", "reason": "No disk."})
    with pytest.raises(Forbidden, match="ada's"):
        runs.close(other, closing)
    assert [(each.by, each.author) for each in runs.close(author, closing).attributions] == [("agent", "ada")]
    with pytest.raises(Forbidden, match="proposer"):
        runs.propose(author, wire.ProposeFromRunsRequest())


def tell(lore, till, secret):
    run = begin(lore, till, f"Rotate {secret}", acceptance=[f"{secret} is gone"])
    lore.ask("locate", till, text=f"cart fails with {secret}", vectors=False, run=run)
    told = {"summary": secret, "steps": [secret], "uses": [use(till.rule, note=secret)]}
    failure = {"cause": "environment", "reason": secret, "ruled_out": [{"cause": "schema_gap", "reason": secret}]}
    return close(lore, run, reports=junit(**{f"test_key[{secret}]": "failed"}), failure=failure, **told)["id"]


def test_a_secret_is_never_stored(lore, till):
    token = "ghp_" + secrets.token_hex(18)
    assert tell(lore, till, token) in stored(lore) and token not in stored(lore)


def test_erased_text_leaves_every_part_of_a_run_and_does_not_return(lore, till):
    leak = f"Mrs Quince {secrets.token_hex(2)}"
    run = tell(lore, till, leak)
    assert lore.ask("erase", text=leak, reason="A customer's name.")["erased"]["runs"] == 1
    assert show(lore, run)["goal"] == "Rotate [erased]"
    with pytest.raises(BadInput, match="erased"):
        begin(lore, till, leak)
    later = begin(lore, till)
    for fields in ({"run": later}, {}):
        lore.ask("locate", till, text=f"#77: {leak}", vectors=False, **fields)
    close(lore, later, reports=junit(**{f"test_name[{leak}]": "failed"}))
    assert leak not in stored(lore)
    with pytest.raises(BadInput, match="structure"):
        lore.ask("erase", text="schema_gap", reason="A slip.")

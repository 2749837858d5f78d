"""Undo takes back decisions, and neither what the merged files say nor what belongs to another repo."""

import pytest

from graph.errors import BadInput
from graph.model.access import SERVICE
from graph.model.govern import Outcome, Write
from tests.graph.govern.conftest import statuses
from tests.graph.govern.test_flags import call_wrong, merge
from tests.ingest.tickets.tracker import deliver, issue

FILES = {
    "AGENTS.md": "- Never log card numbers.\n",
    ".claude/skills/release/SKILL.md": "---\nname: release\ndescription: Ship it.\n---\n1. Tag the commit.\n",
    "docs/glossary.md": "# Glossary\n\n- **Tenant**: A paying company.\n",
    "docs/adr/0001-use-postgres.md": "# Use Postgres\n\n## Status\n\nAccepted\n\n## Context\n\nData.\n\n"
    "## Decision\n\nWe will use Postgres.\n",
    "schema.sql": "create table a (id int primary key);\ncreate table b (a_id int references a (id));\n",
}


def remembered(lore, repo):
    said = [each["text"] for layer in lore.ask("memory", repo)["layers"].values() for each in layer]
    return sorted(said), len(lore.ask("joins", repo)["joins"])


def queued(lore, repo):
    return [each["id"] for each in lore.ask("review/list", repo)["items"]]


def test_undoing_an_approval_returns_the_proposal_to_the_queue(lore, gateway):
    rival = lore.claim(gateway, "The default is 100.", about=[gateway.parse])
    add = {"op": "add_claim", "kind": "constraint", "text": "The default is 50.", "about": [gateway.parse]}
    claim = lore.propose(gateway, add)["id"]
    lore.ask("snapshot", name=f"at-{gateway.name}")
    for target in (None, f"at-{gateway.name}"):
        approved = lore.ask("review/approve", id=claim)["revision"]
        assert [each["id"] for each in lore.statement(claim)["contested_by"]] == [rival]
        undone = lore.ask("undo", gateway, target=target or approved)
        assert (queued(lore, gateway), lore.recalled(gateway, "parse_limits")) == ([claim], [rival])
    lore.ask("undo", target=undone["revision"])
    assert statuses(lore, claim) == ["active"] and claim not in queued(lore, gateway)
    change = lore.propose(gateway, {"op": "revise", "id": claim, "text": "It is small."})["id"]
    lore.ask("undo", target=lore.ask("review/approve", id=change)["revision"])
    lore.ask("review/approve", id=change)
    assert lore.statement(claim)["text"] == "It is small."


def test_approving_again_leaves_the_flag_that_was_raised_before_the_undo(lore, gateway):
    approved = lore.apply(gateway, {"op": "add_claim", "kind": "constraint", "text": "So."})
    call_wrong(lore, approved["id"])
    lore.ask("undo", target=approved["revision"])
    lore.ask("review/approve", id=approved["id"])
    assert statuses(lore, approved["id"]) == ["needs_review"]


def test_what_was_sent_and_undone_can_be_sent_again(lore, gateway):
    documents = [{"name": "terms.md", "text": FILES["docs/glossary.md"]}]
    lore.ask("undo", target=lore.ask("ingest/documents", gateway, documents=documents)["revision"])
    assert remembered(lore, gateway)[0] == []
    lore.ask("ingest/documents", gateway, documents=documents)
    assert remembered(lore, gateway)[0] == ["Tenant: A paying company."]


@pytest.mark.parametrize("visibility", ["withheld", "deleted"])
def test_no_undo_shows_a_ticket_that_its_tracker_took_away(lore, gateway, visibility):
    deliver(lore, gateway, issue(1))
    lore.ask("snapshot", name=f"at-{gateway.name}")
    deliver(lore, gateway, issue(1, visibility=visibility) | {"updated": "2026-01-01T00:00:00Z"})
    with pytest.raises(BadInput, match="nothing to undo"):
        lore.ask("undo", gateway, target=f"at-{gateway.name}")


def test_a_snapshot_takes_back_only_the_decisions_of_this_checkouts_repo(lore, gateway, new_repo, tmp_path):
    merge(lore, other := new_repo(), {"other.py": "B = 2\n"})
    merge(lore, gateway, {"CLAUDE.md": "- Always sign commits.\n"})
    lore.ask("snapshot", name=f"at-{gateway.name}")
    merge(lore, gateway, FILES | {"CLAUDE.md": None})
    stated = remembered(lore, gateway)
    assert (len(stated[0]), stated[1]) == (4, 1)
    theirs, ours = (lore.claim(each, "Added since.") for each in (other, gateway))
    lore.ask("retract", id=lore.recalled(gateway, "Never log card numbers")[0], reason="by mistake")
    unindexed = new_repo()
    unindexed.commit({"third.py": "C = 3\n"})
    assert "--repo" in lore.cli("undo", f"at-{gateway.name}", cwd=unindexed.path).stderr
    assert lore.cli("undo", f"at-{gateway.name}", cwd=gateway.path).returncode == 0
    assert (remembered(lore, gateway), statuses(lore, theirs)) == (stated, ["active"])
    assert lore.ask("history", id=ours)["events"][-1]["status"] == "retracted"


def test_no_revision_is_undone_against_the_merged_files(lore, gateway):
    first = lore.ask("status")["revision"] + 1
    merge(lore, gateway, FILES)
    merge(lore, gateway, {"schema.sql": None})
    stated = remembered(lore, gateway)
    for revision in range(first, lore.ask("status")["revision"] + 1):
        with pytest.raises(BadInput, match=r"merged files|not a change of knowledge"):
            lore.ask("undo", target=revision)
    assert remembered(lore, gateway) == stated
    rule = lore.recalled(gateway, "Never log card numbers")[0]
    retracted = lore.ask("retract", id=rule, reason="no")["revision"]
    merge(lore, gateway, {"AGENTS.md": None})
    lore.ask("undo", target=retracted)
    assert statuses(lore, rule) == ["superseded"]


def test_indexing_restores_what_an_undo_of_an_earlier_release_took_from_the_files(lore, gateway):
    merge(lore, gateway, FILES)
    stated = remembered(lore, gateway)

    def as_it_did(changes):
        for each in (each for each in changes.live_statements() if each.scope == gateway.name and not each.is_found):
            changes.update(each, status="retracted", status_reason="undone back to snapshot start")
        return Outcome(revision=changes.revision, state="applied")

    lore.service.governance.writer.write(SERVICE, Write(), as_it_did, reason="undo start")
    assert remembered(lore, gateway)[0] == []
    lore.index(gateway)
    assert remembered(lore, gateway) == stated


def test_no_undo_revives_what_ended_with_a_retired_repo(lore, gateway):
    made = lore.claim(gateway, "An empty list clears.", about=[gateway.parse], checked_by=[gateway.test])
    lore.ask("snapshot", gateway, name=f"before-{gateway.name}")
    lore.ask("retire", gateway)
    with pytest.raises(BadInput, match="retired repo stays ended"):
        lore.ask("undo", target=f"before-{gateway.name}")
    assert statuses(lore, made) == ["superseded"]

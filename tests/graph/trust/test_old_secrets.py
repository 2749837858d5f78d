"""Text that was stored under weaker rules of redaction."""

import io
import json

import pytest

from graph.govern import erasing
from graph.text import redaction
from tests.graph.govern.test_erasure import everything_stored
from tests.graph.trust.conftest import OWNER
from tests.ingest.tickets.tracker import deliver, issue
from tests.service import running_service

WORD = "madeup" + "7qz"
SOURCE = f"""def connect(s3client, password="{WORD}File1"):
    'The password is {WORD}Doc2.'
    secret = s3client
"""


def fill_under_no_rules(lore, repo):
    """Returns the first commit, and the revision that published it."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(redaction._Keywords, "found_in", lambda *_: ([], []))
        files = {"db.py": SOURCE, "pod.yml": f"env:\n  - name: DB_PASSWORD\n    value: {WORD}Yaml3\n"}
        first = repo.commit(files | {"docs/run.md": f"# Run\n\nDB_PASS={WORD}Page4\n"}, f"Fix PGPASSWORD={WORD}Git5")
        revision = lore.index(repo).revision
        quote = {"source": "pod.yml", "quote": f"value: {WORD}Yaml3"}
        claim = lore.claim(repo, f"Connect with DB_PASS={WORD}Claim6", evidence=[quote])
        lore.ask("retract", id=claim, reason=f"Now DB_PASS={WORD}Reason7")
        deliver(lore, repo, issue(1, f"Fails with DB_PASS={WORD}Ticket8"))
        lore.ask("run/open", repo, goal=f"Try DB_PASS={WORD}Run9")
        repo.commit({"db.py": "x = 1\n"})
        lore.index(repo)
    lore.cypher("MATCH (ledger:Ledger) REMOVE ledger.redaction")
    lore.service.store.ledger.redact_stored = None
    stored = everything_stored(lore)
    names = ("file1", "doc2", "yaml3", "page4", "git5", "claim6", "reason7", "ticket8", "run9")
    assert all(WORD + each in stored for each in names)
    return first, revision


def assert_clean(lore, repo, commit, revision):
    for axes in ({"at": commit}, {"known_at": revision}):
        shown = json.dumps(lore.ask("resolve", repo, id="db.py::connect", depth="evidence", **axes))
        assert "The password is REDACTED." in shown and "secret = s3client" in shown and WORD not in shown
    assert WORD not in everything_stored(lore)
    assert lore.ask("verify")["faults"] == []


def test_an_old_store_is_redacted_before_it_answers_also_after_a_crash(new_store, spare, repo, monkeypatch):
    with new_store() as lore:
        commit, revision = fill_under_no_rules(lore, repo)
    write = erasing._Rewrite._write

    def crashing(rewrite, query, **parameters):
        if query == "set_blob" and rewrite.counts["files"]:
            raise KeyboardInterrupt
        return write(rewrite, query, **parameters)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(erasing._Rewrite, "_write", crashing)
        running_service(spare, token=OWNER).__enter__()
    with running_service(spare, token=OWNER) as lore:
        assert_clean(lore, repo, commit, revision)


def test_an_old_export_is_redacted_before_it_is_read(new_store, repo):
    with new_store() as lore:
        commit, revision = fill_under_no_rules(lore, repo)
        lore.client.download("export", file := io.BytesIO())
    with new_store() as lore:
        lore.client.upload("import", file)
        assert_clean(lore, repo, commit, revision)

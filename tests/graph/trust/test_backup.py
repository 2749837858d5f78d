"""`export`, `import` and `verify`, on a Neo4j of their own."""

import gzip
import io
import itertools
import json
import os
import time
from pathlib import Path
from types import SimpleNamespace

import pytest

from api.service import Service
from graph.errors import BadInput, Conflict, Forbidden, Importing, LorebaseError, TooLarge
from graph.model.sources import Pack
from graph.store import drafts, imports, leases, repacking
from graph.store.backup import exporting, importing
from graph.store.backup.archive import check_archive, read_archive, write_archive
from graph.store.database import Transaction
from graph.store.migrate import current_format
from ingest.code.packs import checked_parse
from tests.graph.trust.conftest import OWNER
from tests.graph.trust.story import DISCOUNT, LEAKED, tell, tell_more
from tests.repos import GitRepo
from tests.service import running_service

STORES = Path(__file__).parent / "stores"


def exported(lore):
    lore.client.download("export", file := io.BytesIO())
    return file.getvalue()


def imported(lore, data):
    return json.loads(lore.client.upload("import", io.BytesIO(data)))


def rewritten(data, change, store_format=None):
    """With a checksum that fits."""
    lines = change(list(read_archive(io.BytesIO(data), "it")))
    write_archive(file := io.BytesIO(), lines, store_format=store_format or current_format())
    return file.getvalue()


def everything(lore):
    """Read without any of the code under test."""
    derived = "n:Vector OR n:VectorProgress OR n:Lease OR n:Ledger OR n:Present"
    nodes = lore.cypher(f"MATCH (n) WHERE NOT ({derived}) RETURN labels(n), properties(n)")
    edges = lore.cypher("MATCH (a)-[r]->(b) RETURN [properties(a), {type: type(r)}, properties(r), properties(b)]")
    return sorted(str([sorted(labels), sorted(each.items())]) for labels, each in nodes), sorted(
        str([sorted(each.items()) for each in parts]) for (parts,) in edges
    )


def answers(lore, questions):
    return [lore.ask(command, **fields) for command, fields in questions]


def killed(*_, **__):
    raise LorebaseError("killed")


def settle(lore):
    deadline = time.monotonic() + 600
    while not all(each["documents_done"] and each["vectors_done"] for each in lore.ask("status")["repos"]):
        assert time.monotonic() < deadline
        time.sleep(0.05)


def faults(lore):
    return [f"[{each['check']}] {each['subject']}: {each['message']}" for each in lore.ask("verify")["faults"]]


@pytest.fixture(scope="module")
def original(new_store, tmp_path_factory):
    with new_store() as lore:
        folder = tmp_path_factory.mktemp("story")
        questions = tell(lore, folder) + tell_more(lore, folder)
        settle(lore)
        return SimpleNamespace(
            file=exported(lore),
            folder=folder,
            questions=questions,
            answers=answers(lore, questions),
            everything=everything(lore),
            faults=faults(lore),
        )


def test_the_present_format_has_a_recorded_store(original):
    """LOREBASE_TEST_RECORD=1 writes one that is missing."""
    store = STORES / f"format-{current_format()}.jsonl.gz"
    if os.environ.get("LOREBASE_TEST_RECORD") and not store.exists():
        store.write_bytes(original.file)
        rows = [[*question, answer] for question, answer in zip(original.questions, original.answers, strict=True)]
        lines = ",\n".join(json.dumps(row, ensure_ascii=False) for row in rows)
        answers_of(store).write_text(f"[\n{lines}\n]\n", encoding="utf-8")
    assert store.exists()


def answers_of(store):
    return store.with_name(store.name.replace(".jsonl.gz", ".answers.json"))


class TestOnAnEmptyStore:
    @pytest.fixture
    def lore(self, original, new_store):
        with new_store() as lore:
            yield lore

    def test_all_history_comes_back(self, lore, original, tmp_path):
        (backup := tmp_path / "备份.gz").write_bytes(original.file)
        done = lore.cli("import", backup)
        assert (done.returncode, "imported" in done.stdout) == (0, True), done.stderr
        settle(lore)
        assert everything(lore) == original.everything
        assert answers(lore, original.questions) == original.answers
        assert faults(lore) == original.faults == []
        assert lore.cli("export", backup).returncode == 0
        assert (backup.read_bytes(), backup.stat().st_mode & 0o77) == (original.file, 0)
        assert LEAKED.encode() not in gzip.decompress(original.file)
        # A retry is harmless, and the store goes on from where the other was.
        assert not imported(lore, original.file)["changed"]
        assert not lore.index(original.folder / "shop", blame=10).changed
        assert lore.ask("browse", "shop", text="send an email")["items"][0]["name"] == "deliver"
        lore.claim("shop", "Totals are rounded once.")
        with pytest.raises(Conflict, match="needs an empty one"):
            imported(lore, original.file)

    def test_a_file_that_is_not_whole_is_refused_whole(self, lore, original):
        plain = gzip.decompress(original.file)
        lines = plain.splitlines(keepends=True)
        flipped = bytearray(original.file)
        flipped[len(flipped) // 2] ^= 1
        for data, problem in [
            (b"", "not a file of"),
            (b'{"op": "add_claim"}\n', "not a file of"),
            *((original.file[:end], "cut off") for end in (2000, len(original.file) // 2, -9, -1)),
            (b"".join(lines[:-1]), "cut off"),
            (plain[:-10], "cut off"),
            (b"".join(lines[:5] + lines[6:]), "checksum"),
            (plain.replace(b"costs nothing", b"costs a lot!!"), "checksum"),
            (plain + plain, "goes on"),
            (bytes(flipped), "damaged"),
            (rewritten(original.file, list, store_format=999), "upgrade Lorebase"),
            (rewritten(original.file, lambda each: [*each, {**each[-1], "target": "nothing"}]), "lacks its entity"),
            (rewritten(original.file, lambda each: [*each, {"node": ["Tag"], "properties": {"a": {}}}]), "is a dict"),
            (rewritten(original.file, lambda each: each + each), "not as `export` writes it"),
        ]:
            with pytest.raises(BadInput, match=problem):
                imported(lore, data)
            assert everything(lore) == ([], [])
        assert lore.ask("status")["revision"] == 0
        assert imported(lore, b"\xef\xbb\xbf" + plain.replace(b"\n", b"\r\n"))["changed"]
        assert everything(lore) == original.everything

    def test_an_import_is_seen_whole_or_taken_back_by_the_next_command(self, lore, original, monkeypatch):
        repo = GitRepo(original.folder / "other")
        repo.commit({"a.py": "def a(): pass\n"})
        monkeypatch.setattr(imports, "LEASE_SECONDS", 0)
        seen = []

        def die(*_):
            with pytest.raises(Importing):
                lore.ask("browse", text="cart")
            seen.append(everything(lore))
            killed()

        with monkeypatch.context() as patch:
            patch.setattr(drafts.Draft, "publish", killed)
            with pytest.raises(LorebaseError, match="killed"):
                lore.index(repo)
            patch.setattr(importing, "migrate_from", die)
            patch.setattr(importing, "abandon", lambda _: None)
            with pytest.raises(LorebaseError, match="killed"):
                imported(lore, original.file)
        monkeypatch.setattr(imports, "LEASE_SECONDS", leases.LEASE_SECONDS)
        assert seen[0][1] and lore.ask("status")["repos"] == []
        assert everything(lore) == ([], [])
        assert lore.index(repo).revision == 1 and faults(lore) == []

    def test_an_export_is_of_one_revision_whatever_is_written_meanwhile(self, lore, original, monkeypatch):
        imported(lore, original.file)
        repo, versions = GitRepo(original.folder / "later"), exporting.Contents.versions
        repo.git("pull", "--quiet", str(original.folder / "shop"))
        rule = original.questions[4][1]["id"]

        def after_writes(reading):
            repo.commit({"shop/pricing.py": "def gone(): pass\n"})
            lore.index(repo, name="shop")
            lore.ask("retract", id=rule, reason="later")
            repo.commit({"shop/cart.py": "def unpublished(): pass\n"})
            with monkeypatch.context() as patch, pytest.raises(LorebaseError, match="killed"):
                patch.setattr(drafts.Draft, "publish", killed)
                lore.index(repo, name="shop")
            return versions(reading)

        with monkeypatch.context() as patch:
            patch.setattr(exporting.Contents, "versions", after_writes)
            assert exported(lore) == original.file
        assert faults(lore) == [] and b"unpublished" not in gzip.decompress(exported(lore))
        lore.index(repo, name="shop")
        assert faults(lore) == []

    @pytest.mark.parametrize(
        "store",
        sorted({*STORES.glob("*.jsonl.gz"), STORES / f"format-{current_format()}.jsonl.gz"}),
        ids=lambda path: path.name,
    )
    def test_a_store_of_an_earlier_release_gives_the_answers_that_it_gave(self, lore, store):
        """Never make these files anew. A new format gets new ones, beside them."""
        imported(lore, store.read_bytes())
        assert_recorded_answers(lore, store)
        lore.claim("shop", "Totals are rounded once.", about=[DISCOUNT])
        assert faults(lore) == []


@pytest.mark.parametrize("number", [1, 4])
def test_a_migration_in_place_that_is_killed_goes_on(spare, new_store, original, number, monkeypatch):
    with new_store() as lore:
        for each in (lore.service.vectors, lore.service.following, lore.service.present):
            each.stop()
        with monkeypatch.context() as patch:
            patch.setattr(importing, "migrate_from", lambda *_: None)
            importing.import_archive(
                lore.service.store.database, io.BytesIO((STORES / f"format-{number}.jsonl.gz").read_bytes())
            )
        for statement in (
            "DROP CONSTRAINT tally_key",
            "CREATE FULLTEXT INDEX version_text FOR (n:Version) ON EACH [n.terms]",
            "MATCH (n:Present) DELETE n",
            f"MATCH (l:Ledger) SET l.format = {number}" + " REMOVE l.sealed_after" * (number < 4),
        ):
            lore.cypher(statement)
        convert, batches = repacking._convert, itertools.count()
        with monkeypatch.context() as patch, pytest.raises(LorebaseError, match="killed"):
            patch.setattr(repacking, "_OWNERS_PER_BATCH", 5)
            patch.setattr(
                repacking, "_convert", lambda tx, **rest: (convert if next(batches) < 4 else killed)(tx, **rest)
            )
            Service(spare)
        # Earlier releases refuse it.
        assert lore.cypher("MATCH (l:Ledger) RETURN l.format, l.migrating_from")[0].values() == [5, number]
        # The start outwaits the lease of a dead writer.
        lore.cypher("MERGE (l:Lease {key: 'the present'}) SET l.holder = 'dead', l.until = timestamp() + 4000")
    with running_service(spare, token=OWNER) as lore:
        callees = lore.cypher("MATCH (:Symbol {name: 'apply_discount'})-[:CALLS]->(callee) RETURN callee.name")
        assert [name for (name,) in callees] == ["to_cents"]
        assert_recorded_answers(lore, STORES / f"format-{number}.jsonl.gz")
        assert lore.cypher("SHOW FULLTEXT INDEXES") == []
        blobs = [blob for (blob,) in lore.cypher("MATCH (blob:Blob) RETURN properties(blob)")]
        assert {name for each in blobs for name in each} == {"key", "repo", "pack"}
        parses = [checked_parse(Pack.decode(each["pack"])) for each in blobs if each["key"].endswith(".python")]
        assert "apply_discount" in {source for each in parses for source in each.references}
        assert lore.index(original.folder / "shop", blame=10).changed
        answer = lore.ask("verify")
        assert (lore.ask("status")["format"], answer["faults"]) == (current_format(), [])
        assert ("predate seals" in " ".join(answer["notes"])) == (number < 4)


def assert_recorded_answers(lore, store):
    settle(lore)
    recorded = json.loads(answers_of(store).read_bytes(), object_hook=without_guesses)
    # The documents of a store from before they were read become a revision of their own.
    later = lore.cypher(f"MATCH (r:Revision) WHERE r.number > {recorded[0][2]['revision']} RETURN r.reason")
    assert [reason for (reason,) in later] == ["extract from sources"] * store.name.startswith("format-1.")
    for command, fields, answer in recorded:
        if "revision" in answer and "known_at" not in fields:
            answer["revision"] += len(later)
        now = lore.ask(command, **fields)
        for each in (answer, now) if command == "review/list" else ():
            each["items"].sort(key=lambda item: item["id"])  # Up to format 4, the queue was not ordered by value.
        assert limited_to(answer, now) == answer, (command, fields)


def without_guesses(fields):
    """Earlier releases guessed an incident's symptom from its subject when they answered. It was never stored."""
    is_story = {"account", "gaps"} <= fields.keys()
    return {name: value for name, value in fields.items() if not (is_story and name in ("symptom", "gaps"))}


def limited_to(old, new):
    """`new` without the fields that later releases added."""
    if isinstance(old, dict) and isinstance(new, dict):
        return {name: limited_to(old[name], value) for name, value in new.items() if name in old}
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        return [limited_to(*pair) for pair in zip(old, new, strict=True)]
    return new


CLAIM = "MATCH (n:Version) WHERE n.body CONTAINS 'An empty basket' AND n.id STARTS WITH 'claim' WITH n LIMIT 1"
SYMBOL = f"MATCH (n:Symbol {{id: '{DISCOUNT}'}})"
CALL = f"{SYMBOL}<-[r:CALLS]-(caller)"
EDITS = {
    f"{CLAIM} SET n.body = replace(n.body, 'nothing', 'a cent')": "[seals] claim-",
    f"{CLAIM} SET n.grade = 'gap'": "[seals] claim-",
    f"{CLAIM} SET n.note = date()": "[seals] claim-",
    f"{CLAIM} REMOVE n.seal": "[seals] claim-",
    f"{CLAIM} SET n.to = n.frm": "[intervals] claim-",
    f"{CLAIM} SET n.frm = 'soon'": "[intervals] claim-",
    f"{CLAIM} SET n.frm = 5000": "position 5000",
    f"{CLAIM} DETACH DELETE n": "opened versions",
    "MATCH (n:Version) WHERE n.to < 99 AND n.id STARTS WITH 'claim' SET n.to = 9223372036854775807": "hold at once",
    f"{SYMBOL} SET n.name = 'other'": f"[seals] {DISCOUNT}",
    "MATCH (n:Claim) SET n.text = 'Mine.'": "[seals] claim-",
    "MATCH (n:Feedback|Snapshot) DELETE n": "its node is missing",
    "MATCH (n:FactPack {path: 'shop/cart.py'}) SET n.terms = n.links": "[seals] shop:shop/cart.py",
    "MATCH (n:FactPack {path: 'shop/cart.py'}) DELETE n": "opened packs",
    "MATCH ()-[r:PAST_CALLS]->() DELETE r": "opened edges",
    f"{SYMBOL} SET n:Important": f"[seals] {DISCOUNT}",
    f"{SYMBOL} REMOVE n.id": "is no part of what Lorebase wrote",
    f"{SYMBOL} DETACH DELETE n": "Step 1 of shop",
    f"{CALL} DELETE r": "opened edges",
    f"{CALL} SET r.confidence = 'odd'": "opened edges: one or more",
    f"{CALL} SET r.to = 2": "closed edges",
    f"{CALL} CREATE (n)-[back:CALLS]->(caller) SET back = properties(r)": "opened edges",
    f"{CALL} CREATE (n)-[:LIKES]->(caller)": "-LIKES->",
    "CREATE (:Claim {text: 'Mine.'})": "(Claim)",
    "CREATE (:Entity:Claim {id: 'claim-mine'})": "[seals] claim-mine",
    "MATCH (n:Revision {number: 3}) SET n.actor = 'nobody'": "[seals] revision 3",
    "MATCH (n:Revision {number: 3}) SET n.time = 1.0": "older than the one before",
    "MATCH (n:Revision {number: 4}) DETACH DELETE n": "revision 4: is missing",
    "MATCH (n:Ledger) SET n.revision = n.revision - 1": "was never written",
    "MATCH (n:Step {key: 'shop#1'}) SET n.head = 2": "records: one or more",
    "MATCH (:Step {key: 'shop#1'})-[r:PUBLISHED_IN]->() DELETE r": "does not lead to",
    "MATCH (n:Token {name: 'kept'}) SET n.roles = ['admin']": "issue token kept",
    "MATCH (n:Token {name: 'revoked'}) REMOVE n.revoked": "revoke token revoked",
    "MATCH (n:Tag) DELETE n": "records: 2 written, 1 found",
    "MATCH (n:Timeline {name: 'knowledge:shop'}) SET n.scopes = []": "who may see it",
    "MATCH (n:Timeline {name: 'knowledge:shop'}) DELETE n": "nothing was published",
    "MATCH (n:Repo {name: 'shop'}) DETACH DELETE n": "its Repo is missing",
    "MATCH (n:Blob) WITH n LIMIT 1 DELETE n": "its text is not stored",
    "MATCH (n:Blob) WITH n LIMIT 1 SET n.pack = 'plain'": "cannot be read",
    "MATCH (n:CommitSource) SET n.time = 0": "[seals] shop@",
    "MATCH (n:RunEntry) DELETE n": "of its entries",
    "MATCH (n:Vector) WITH n LIMIT 1 DELETE n": "lost their vector",
}


class TestOnARestoredStore:
    @pytest.fixture(scope="class")
    @classmethod
    def lore(cls, original, new_store):
        with new_store() as lore:
            imported(lore, original.file)
            settle(lore)
            lore.service.vectors.stop()
            lore.service.following.stop()
            lore.service.present.stop()
            yield lore

    @pytest.mark.parametrize("edit", EDITS, ids=lambda edit: edit[-40:])
    def test_an_edit_in_browser_is_found(self, lore, edit, monkeypatch):
        """Each is made in a transaction that `verify` reads in too, and that is then rolled back."""
        database = lore.service.store.database
        with database._driver.session() as session, session.begin_transaction() as tx, monkeypatch.context() as patch:
            assert tx.run(f"CYPHER 25 {edit}").consume().counters.contains_updates
            patch.setattr(database, "query", lambda text, parameters, **_: list(tx.run(text, parameters)))
            patch.setattr(database, "_transact", lambda work, write: work(Transaction(tx, {})))
            found = faults(lore)
            tx.rollback()
        assert [each for each in found if EDITS[edit] in each], found

    def test_the_command_fails_on_a_fault(self, lore):
        assert (done := lore.cli("verify")).returncode == 0 and "no faults in" in done.stdout
        lore.cypher("DROP INDEX tag_repo")
        done = lore.cli("verify")
        lore.cypher("CREATE INDEX tag_repo FOR (n:Tag) ON (n.repo)")
        assert (done.returncode, "[indexes] index tag_repo: is missing" in done.stdout) == (1, True)

    def test_only_an_admin_of_all_repos_may(self, lore, original):
        for name, fields in (("reviews", {"roles": ["reviewer"]}), ("narrow", {"roles": ["admin"], "repos": ["shop"]})):
            other = lore.using(lore.ask("token/create", name=name, **fields)["token"])
            for attempt in (exported, lambda each: imported(each, original.file * 500), faults):
                with pytest.raises(Forbidden):
                    attempt(other)

    def test_export_overwrites_nothing_else_and_keeps_the_last_backup_if_it_fails(self, lore, original, tmp_path):
        (notes := tmp_path / "notes.md").write_text("Mine.\n")
        (backup := tmp_path / "backup.gz").write_bytes(original.file)
        for target, problem in (
            (notes, "stays as it is"),
            (tmp_path, "not a file"),
            (tmp_path / "a/b", "cannot write"),
        ):
            assert ((done := lore.cli("export", target)).returncode, problem in done.stderr) == (2, True)
        assert lore.cli("export", backup, LOREBASE_TOKEN="wrong").returncode == 2
        assert {each.read_bytes() for each in tmp_path.iterdir()} == {b"Mine.\n", original.file}


def test_a_line_without_end_is_refused_unread():
    bomb = gzip.compress(b'{"format":1,"lorebase":"export"}\n') + gzip.compress(b" " * 2**24, 1) * 1000
    with pytest.raises(TooLarge, match="128 MB"):
        check_archive(io.BytesIO(bomb), "it")

import json
import os
import subprocess
import sys

import pytest

from api.cli.measurements import asked_reconciliation, ingest_data, reconcile_data
from graph.errors import BadInput
from graph.model.settings import Settings
from ingest.sorting import sort_out
from tests.repos import ROOT

BUYER = ("orders.customer_id", "customers.id")
QUERY = "select * from orders o join customers c on c.id = o.customer_id"
BREAK = "update orders set customer_id = customer_id + 500"
EXAMPLE = ROOT / "examples" / "warehouse" / "run.py"


def link(child, parent, **fields):
    return {"op": "link", "source": child, "verb": "JOINS", "target": parent, **fields}


def test_a_verdict_keeps_its_figures_and_a_failing_check_demotes_it(lore, store):
    first = store.ingest()
    join = store.joins()[BUYER]
    assert (join["grade"], join["figures"]["matched_rows"], join["thresholds"]["min_overlap"]) == (
        "verified",
        120,
        0.95,
    )
    assert store.ingest().revision == first.revision
    assert not lore.cypher("MATCH (v:Version) WHERE v.body CONTAINS 'Private Name' RETURN v")
    lore.ask("snapshot", name=store.name)
    lore.claim(store.name, "Something to take back.")

    store.run(BREAK)
    assert f"no longer verified: orders.customer_id joins customers.id ({join['id']})" in store.ingest().notes
    lore.ask("undo", target=store.name)
    assert store.grades() == {BUYER: "refused"}
    assert store.grades(known_at=first.revision) == {BUYER: "verified"}
    assert [each["grade"] for each in lore.ask("history", id=join["id"])["events"]] == ["verified", "refused"]
    assert not lore.ask("traverse", store.name, id="orders", via="JOINS")["edges"]


def test_review_never_verifies_a_join_nor_lifts_a_refusal(lore, store):
    store.run("alter table orders add x integer", "update orders set x = id + 7000")
    store.ingest()
    wrong = ("orders.x", "customers.id")
    lore.apply(store.name, link(*wrong))
    assert store.grades()[wrong] == "asserted"
    assert store.check("select 1 from orders, customers c where x = c.id")["joins"][0]["outcome"] == "flagged"
    store.ingest()
    again = lore.apply(store.name, link(*reversed(wrong)))["id"]
    assert store.grades() == {BUYER: "verified", wrong: "refused"}
    assert store.joins()[wrong]["id"] == again
    for forged in ({"grade": "verified"}, {"join": {}}):
        with pytest.raises(BadInput, match=next(iter(forged))):
            lore.propose(store.name, link(*wrong, **forged))


def test_a_waiting_proposal_is_measured_and_overlap_alone_is_not_enough(lore, store):
    store.run("alter table orders add qty integer", "update orders set qty = id % 9 + 1")
    store.ingest()
    waiting = lore.propose(store.name, link("orders.qty", "customers.id"))["id"]
    store.ingest()
    lore.ask("review/approve", id=waiting)
    join = store.joins()["orders.qty", "customers.id"]
    assert (join["grade"], join["figures"]["matched_rows"]) == ("candidate", 120)


def test_a_retraction_outlives_every_way_back_but_undo(lore, store):
    before = store.ingest().revision
    retracted = lore.ask("retract", id=store.joins()[BUYER]["id"], reason="it is the payer")["revision"]
    store.ingest()
    lore.ask("ingest", store.name, files=[{"name": "report.sql", "text": QUERY}])
    with pytest.raises(BadInput, match="was retracted"):
        lore.propose(store.name, link(*reversed(BUYER)))
    assert store.joins() == {}
    assert not lore.ask("recall", store.name, text="join orders and customers", candidates=True)["relations"]
    assert (store.check(QUERY)["passed"], store.check(QUERY, known_at=before)["passed"]) == (False, True)
    lore.ask("undo", target=retracted)
    assert store.check(QUERY)["joins"][0]["outcome"] == "verified"


def test_a_retracted_join_is_no_rival(lore, store):
    store.run("create table payers as select id from customers")
    lore.ask("ingest", store.name, files=[{"name": "old.sql", "text": QUERY.replace("customers", "payers")}])
    store.ingest()
    assert store.grades()[BUYER] == "candidate"
    lore.ask("retract", id=store.joins()["orders.customer_id", "payers.id"]["id"], reason="the report is wrong")
    store.ingest()
    assert store.grades() == {BUYER: "verified"}


def test_an_undone_ingest_blocks_nothing_and_can_run_again(lore, store):
    lore.ask("undo", target=store.ingest().revision)
    assert (store.joins(), store.check(QUERY)["passed"]) == ({}, True)
    store.ingest()
    assert store.grades() == {BUYER: "verified"}


def test_a_join_ends_with_its_column_and_a_claim_on_it_is_flagged(lore, store):
    store.ingest()
    claim = lore.claim(store.name, "Never null.", about=["orders.customer_id"])
    store.run("alter table orders drop column customer_id")
    store.ingest()
    assert (store.joins(), lore.statement(claim)["status"]) == ({}, "needs_review")


def test_a_join_in_code_carries_a_one_to_one_join_only_while_it_is_there(lore, store, repo):
    store.name = repo.path.name
    store.run("create table extras as select id as order_id, 'box' as wrap from orders")
    query = "SELECT wrap FROM extras x JOIN orders o ON o.id = x.order_id WHERE o.id = {n}"
    code = f'def packing(db, n):\n    return db.execute(f"{query}")\n'
    repo.commit({"app.py": code})
    lore.index(repo)
    ends = ("extras.order_id", "orders.id")
    assert store.grades() == {ends: "candidate"}
    store.ingest()
    assert store.grades()[ends] == "verified"
    users = lore.ask("traverse", repo, id="extras.wrap", via="USES", direction="in")["edges"]
    assert [each["source"] for each in users] == [f"{store.name}:app.py::packing"]
    repo.commit({"app.py": "def packing(db, n):\n    return None\n"})
    lore.index(repo)
    assert store.grades()[ends] == "candidate"


def test_naming_some_files_says_nothing_of_the_others(lore, store, tmp_path):
    folder = tmp_path / "export"
    folder.mkdir()
    (folder / "customers.csv").write_text("id,city\n" + "".join(f"{n},c{n}\n" for n in range(1, 31)))
    (folder / "orders.csv").write_text("id,customer_id\n" + "".join(f"{n},{n % 30 + 1}\n" for n in range(100, 190)))
    (tmp_path / "bugs.csv").write_text("Issue key,Summary,Status,Created\nSHOP-1,It breaks,Open,2024-01-02\n")
    names = [str(folder), str(store.path), str(tmp_path / "a.md")]
    assert sort_out(names, is_all_data=False) == ([[names[1]], [names[0]]], [names[2]])
    assert sort_out([str(tmp_path / "bugs.csv")], is_all_data=False)[0] == []
    ingest_data([str(folder)], repo=store.name)
    ingest_data([str(folder / "orders.csv")], repo=store.name)
    assert store.grades() == {BUYER: "verified"}
    (folder / "customers.csv").unlink()
    ingest_data([str(folder)], repo=store.name)
    assert [each["name"] for each in lore.ask("tables", store.name)["tables"]] == ["orders"]


def test_a_reconciliation_is_kept_and_checked_again(lore, store, capsys):
    store.run("create table totals as select customer_id, sum(amount) as spent from orders group by 1")
    asked = asked_reconciliation(("totals.spent", "orders.amount"), ["customer_id"], (None, None), 0.005, 0)
    assert reconcile_data([str(store.path)], asked, repo=store.name, as_json=True)
    claim = json.loads(capsys.readouterr().out)["id"]
    metric = {"kind": "metric", "numerator": "sum(totals.spent)", "sources": ["totals.spent"]}
    lore.concept(store.name, "Spending", **metric)
    with pytest.raises(BadInput, match="what the data showed"):
        lore.propose(store.name, {"op": "revise", "id": claim, "text": "Every table is right."})
    store.run("update totals set spent = spent + 3 where customer_id = 7")
    store.ingest()
    (shown,) = lore.ask("recall", store.name, text="spending")["claims"]
    assert (shown["id"], shown["grade"], shown["card"]["reasons"][0]) == (claim, "refused", "1 of 30 groups differ")


def test_thresholds_are_settings(monkeypatch):
    monkeypatch.setenv("LOREBASE_JOIN_MIN_WINDOW_DAYS", "90")
    assert (Settings().join.min_window_days, Settings().join.min_overlap) == (90, 0.95)


def test_the_walk_through(lore):
    environment = {**os.environ, "LOREBASE_URL": lore.url, "LOREBASE_TOKEN": lore.token}
    done = subprocess.run([sys.executable, EXAMPLE], env=environment, capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stdout + done.stderr
    _, joins, metric, summary, flagged, blocked = done.stdout.split("\n# ")
    assert "dwd_scgd_kz.gdid -> dwd_scgd.id [verified]" in joins and "dwd_bg.pch -> ods_pc.pch [refused]" in joins
    assert "ods_zj.gdid -> dwd_scgd.id [gap]" in joins
    assert "denominator: sum(dwd_bg.hgsl + dwd_bg.blsl)" in metric and "join on: " in metric
    assert "[reconciliation, refused]" in summary
    assert "flagged as unverified" in flagged and "- blocked: " in blocked

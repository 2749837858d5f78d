"""Each kind of source has its own prompt, and what is found in it lands beside it."""

import sqlite3
from contextlib import closing

from tests.ingest.llm.conftest import CLAIM, ORDERS, fates, indexed

SERVER = """
class Order(BaseModel):
    amount: int  # in cents
    note: str

@app.post("/orders")
def add(order: Order): ...
"""
CLIENT = """
interface Order {
  amount: number; // in euros
  note: string;
}
export function send(order: Order) {
  return fetch('http://%s/orders', { method: 'POST', body: JSON.stringify(order) })
}
"""
RECORD = "# {0}. {1}\n\n## Status\n\n{2}\n\n## Decision\n\nWe will keep every order in {1}, and nowhere else at all.\n"


def approved(lore, report):
    """The statements of a report's proposals."""
    ids = [each["id"] for each in report["entries"] if each["fate"] == "proposed"]
    for each in ids:
        lore.ask("review/approve", id=each)
    return [lore.statement(each) for each in ids]


def test_a_field_is_mapped_across_repos_only_with_a_quote_from_each_side(lore, new_repo, model, extract):
    shop = indexed(lore, new_repo(), {"app.py": SERVER})
    web = indexed(lore, new_repo(), {"api.ts": CLIENT % shop.name})
    euros = {"target": "Order.amount", "unit": "euros", "quote": "amount: number; // in euros"}
    cents = {"target": "provider.Order.amount", "unit": "cents", "quote": "amount: int  # in cents"}
    mapping = {"name": "Amount", "definition": "What an order costs.", "consumer": euros, "provider": cents}
    one_sided = mapping | {"name": "Price", "provider": cents | {"quote": euros["quote"]}}
    model.propose = lambda _: {"mappings": [mapping, one_sided]}
    assert extract(shop, "--source", "contract")["anchors"] == []
    report = extract(web, "--source", "contract")
    assert fates(report) == ["proposed", "unquoted"] and "two sides of a contract" in model.calls[0].instructions
    (concept,) = approved(lore, report)
    assert [(each["target"], each["unit"]) for each in concept["card"]["mappings"]] == [
        (f"{web.name}:api.ts::Order.amount", "euros"),
        (f"{shop.name}:app.py::Order.amount", "cents"),
    ]
    assert concept["scopes"] == sorted([shop.name, web.name])


def test_a_handler_without_a_name_is_shown_and_not_the_top_of_its_file(lore, new_repo, model, extract):
    others = "".join(f"app.get('/page{each}', (req, res) => res.send('{'page ' * 20}'))\n" for each in range(30))
    server = f"const app = express()\n{others}app.post('/orders', (req, res) => res.send(req.body.cents))\n"
    shop = indexed(lore, new_repo(), {"server.js": server})
    extract(indexed(lore, new_repo(), {"api.ts": CLIENT % shop.name}), "--source", "contract", "--preview")
    assert "req.body.cents" in model.calls[0].material and "/page0" not in model.calls[0].material


def test_a_fix_and_a_closed_ticket_teach_lessons(lore, orders, model, extract):
    cause = "A missing key was taken for an empty list."
    orders.commit(
        {"orders.py": ORDERS.replace("not in policy", "not in (policy or {})")}, f"Fix lost limits\n\n{cause}"
    )
    lore.index(orders)
    ticket = {
        "tracker": "jira",
        "key": "OPS-1",
        "kind": "issue",
        "state": "closed",
        "category": "Bug",
        "title": "Lost",
        "body": cause,
    }
    lore.ask("ingest/tickets", orders, deliveries=[ticket, ticket | {"key": "OPS-2", "resolution": "declined"}])
    lesson = {"text": "Missing is not empty.", "reason": cause, "remedy": "N/A", "exceptions": "in v1", "quote": cause}
    model.propose = lambda _: {"lessons": [lesson, lesson | {"quote": "return default_limits()"}]}
    report = extract(orders, "--source", "fix")
    assert fates(report) == ["proposed", "unquoted"] * 2
    of_fix, of_ticket = approved(lore, report)
    assert (of_fix["about"], of_fix["exceptions"]) == ([orders.parse], ["in v1"])
    assert of_fix["lesson"]["learned_from"] == [report["anchors"][0]["id"]] and "remedy" in of_fix["lesson"]["gaps"]
    assert of_ticket["evidence"][0]["source"] == report["anchors"][1]["id"]


def test_a_document_says_what_should_be_unless_it_was_superseded(lore, repo, model, extract):
    rule = "调用 `parse_limits` 之前，订单必须已经签收，否则不算完成。"
    files = {
        "docs/adr/0001-files.md": RECORD.format(1, "files", "Superseded by [2](0002-tables.md)"),
        "docs/adr/0002-tables.md": RECORD.format(2, "tables", "Accepted"),
        "docs/guide.md": f"# 指南\n\n草稿。\n\n## 订单状态\n\n{rule}\n",
    }
    indexed(lore, repo, {"orders.py": ORDERS, **files})
    model.propose = lambda _: {
        "claims": [{"text": "签收才算完成。", "about": ["parse_limits"], "quote": "必须已经签收"}]
    }
    report = extract(repo, "--source", "document")
    assert [each["id"].partition(":")[2] for each in report["anchors"]] == [
        "docs/guide.md#订单状态",
        "docs/adr/0002-tables.md#decision",
    ]
    assert "草稿" in model.calls[0].material
    (claim,) = approved(lore, report)
    assert (claim["describes"], claim["about"]) == ("requirement", [f"{repo.name}:orders.py::parse_limits"])
    assert (claim["evidence"][0]["basis"], claim["evidence"][0]["lines"]) == ("document", [7, 7])


def test_a_chat_that_grows_is_read_only_at_its_end(lore, repo, model, extract):
    def ingest(turns):
        text = "\n".join(f"Agent: {'Shall I? ' * 100}\nUser: Never retry payment {each}.\n" for each in range(turns))
        chat = {"kind": "chat", "name": "talk.jsonl", "text": text, "extractor": "chat"}
        lore.ask("ingest/sources", repo, extractions=[chat])
        return extract(repo)

    decision = {"kind": "decision", "text": "No retries.", "rejected_options": [{"option": "retry"}]}
    model.propose = lambda _: {"claims": [decision | {"quote": "Never retry payment 0."}]}
    first = ingest(8)
    assert fates(first) == ["proposed", "unquoted"]
    second = ingest(9)
    assert (second["read_before"], [each["id"] for each in second["anchors"]]) == (1, [first["anchors"][1]["id"]])
    (claim,) = approved(lore, first)
    assert (claim["kind"], claim["grade"], claim["evidence"][0]["basis"]) == ("decision", "asserted", "person")


def test_a_claim_that_another_reader_took_from_the_same_words_is_not_proposed_again(lore, orders, model, extract):
    evidence = [{"source": orders.parse, "quote": CLAIM["quote"]}]
    known = lore.claim(orders, "Limits may be left out.", about=[orders.parse], evidence=evidence)
    model.propose = lambda _: {"behaviours": [CLAIM]}
    report = extract(orders, orders.parse)
    assert ([(each["fate"], each["id"]) for each in report["entries"]], len(model.calls)) == ([("known", known)], 1)


def test_the_model_proposes_joins_and_the_data_decides(lore, repo, model, extract, tmp_path):
    ddl = """CREATE TABLE customers (id INTEGER PRIMARY KEY);
    CREATE TABLE orders (id INTEGER PRIMARY KEY, customer_id INTEGER, buyer INTEGER, shelf INTEGER, cents INTEGER);"""
    indexed(lore, repo, {"schema.sql": ddl})
    with closing(sqlite3.connect(file := tmp_path / "shop.db")) as database, database:
        database.executescript(ddl)
        database.executemany("INSERT INTO customers VALUES (?)", [(each,) for each in range(1, 11)])
        rows = [(each, each % 10 + 1, each % 5 + 1, 500 + each % 7, 100) for each in range(1, 41)]
        database.executemany("INSERT INTO orders VALUES (?, ?, ?, ?, ?)", rows)
    quote = "orders.cents INT"
    joins = [{"child": each, "parent": "customers.id", "quote": quote} for each in ("customer_id", "buyer", "shelf")]
    metric = {"name": "Revenue", "definition": "All orders.", "numerator": "sum(orders.cents)", "quote": quote}
    metrics = [metric | {"sources": ["orders.cents"]}, metric | {"name": "Tax", "sources": ["orders.tax"]}]
    model.propose = lambda _: {"joins": joins, "metrics": metrics}
    report = extract(repo, "orders", "--source", "schema", "--data", file)
    assert fates(report) == ["proposed", "refused", "proposed", "proposed", "proposed"]
    assert [each["verified"] for each in report["entries"][2:]] == [True, False, False]
    assert report["verified"] == {"count": 1, "of": 5, "share": 0.2}
    revenue, *_ = approved(lore, report)
    assert (revenue["describes"], revenue["evidence"][0]["basis"]) == ("hypothesis", "name")
    assert revenue["card"]["sources"] == [f"{repo.name}#column/orders.cents"]
    grades = {each["child"]: each["grade"] for each in lore.ask("joins", repo)["joins"]}
    assert [child for child, grade in grades.items() if grade == "verified"] == ["orders.customer_id"]

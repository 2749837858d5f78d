"""A small store with a past, and questions about it. The stores of earlier formats were made by this."""

from tests.ingest.tickets.tracker import deliver, issue, pull
from tests.repos import GitRepo
from tests.shop import PRICING, build_shop

DISCOUNT = "shop:shop/pricing.py::apply_discount"
TEST = "shop:tests/test_cart.py::test_empty_basket_costs_nothing"
REPORT = '<testsuite><testcase classname="tests.test_cart" name="test_empty_basket_costs_nothing"/></testsuite>'
LEAKED = "quokka-passphrase"


def tell(lore, folder):
    """With what the first format could hold. Returns the questions, as commands with their fields."""
    repo = GitRepo(folder / "shop")
    fix = build_shop(repo)
    repo.git("tag", "v1")
    first = lore.index(repo, blame=10)
    concept = lore.concept(repo, "Coupon", "A percentage off a basket.", aliases=["优惠券"])
    rule = lore.claim(
        repo, "An empty basket costs nothing.", about=[DISCOUNT, concept], conditions=["v2 only"], checked_by=[TEST]
    )
    wrong = lore.claim(repo, f"Coupons stack, says {LEAKED}.", about=[DISCOUNT])
    built = lore.claim(repo, "Two coupons can make a basket free.", derived_from=[wrong], about=[concept])
    believed = lore.ask("snapshot", name="before")["revision"]
    lore.ask("retract", id=wrong, reason=f"They never did, {LEAKED}")
    lore.ask("erase", text=LEAKED, reason="a password")
    lore.propose(repo, {"op": "add_claim", "kind": "decision", "text": "Money is kept in cents."}, idempotency_key="k")
    deliver(lore, repo, issue(1, "The newsletter stalls", closed=1, labels=["bug"], body=f"Fixed by {fix}"), pull(2))
    repo.commit({"shop/pricing.py": PRICING.replace("round_cents", "to_cents"), "web/header.ts": None}, "Rename")
    lore.index(repo, blame=10)
    lore.ask("ingest", repo, files=[{"name": "report.xml", "text": REPORT}])
    calls = {"id": DISCOUNT, "via": "CALLS", "direction": "out", "hops": 1}
    return [
        *(["traverse", calls | when] for when in ({}, {"at": "v1"}, {"known_at": first.revision})),
        *(["resolve", {"id": each}] for each in (concept, rule, built, "shop#1", f"shop@fix-{fix[:12]}")),
        ["resolve", {"id": wrong, "known_at": believed}],
        ["history", {"id": wrong}],
        ["review/list", {}],
        ["snapshots", {}],
        ["browse", {"text": "retry delay", "vectors": False, "limit": 1}],
    ]


def tell_more(lore, folder):
    """Documents, tables, contracts, runs and tokens."""
    repo = GitRepo(folder / "billing")
    repo.commit(
        {
            "app.py": 'from flask import Flask\napp = Flask("a")\n@app.get("/invoices")\ndef invoices():\n    pass\n',
            "docs/glossary.md": "# Glossary\n\n- **Invoice**: What `invoices` lists for a customer.\n",
            "schema.sql": "create table a (id int primary key);\ncreate table b (a_id int references a (id));\n",
        }
    )
    lore.index(repo)
    run = lore.ask("run/open", repo, goal="List the invoices")["id"]
    lore.ask("browse", repo, text="invoices", run=run, vectors=False)
    lore.ask("run/close", run=run)
    for name in ("kept", "revoked"):
        lore.ask("token/create", name=name, roles=["reader"])
    lore.ask("token/revoke", name="revoked")
    return [
        ["run/show", {"run": run}],
        ["token/list", {}],
        ["joins", {"repo": "billing"}],
        ["resolve", {"id": "Invoice", "repo": "billing"}],
    ]

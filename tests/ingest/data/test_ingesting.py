import json
import uuid

from tests.ingest.data.databases import cycle, ids


def test_a_database_of_any_engine_goes_from_the_command_line_to_a_verdict(lore, engine):
    scope = f"d{uuid.uuid4().hex[:8]}"
    location = engine.make(
        {"Customers": {"id": ids(40)}, "Order Lines": {"n": ids(120), "customer_id": cycle(ids(30), 120)}}
    )
    done = lore.cli("ingest", location, "--repo", scope, "--json")
    assert json.loads(done.stdout)["read"] == 2, done.stderr
    assert [(each["child"], each["parent"], each["grade"]) for each in lore.ask("joins", scope)["joins"]] == [
        ("Order Lines.customer_id", "Customers.id", "verified")
    ]
    query = 'select 1 from "Order Lines" l join "Customers" c on c.id = l.customer_id'
    assert [each["outcome"] for each in lore.ask("check/sql", scope, sql=query)["joins"]] == ["verified"]

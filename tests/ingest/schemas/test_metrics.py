import pytest

from tests.ingest.schemas.projects import MODELS, STANDING_ALONE

FORMULA = "sum(rides.fare), where stations.city = 'Lyon'"


@pytest.fixture(scope="module")
def bikes(lore, new_repo):
    repo = new_repo()
    repo.commit(MODELS | {"models/semantics.yml": STANDING_ALONE})
    lore.index(repo)
    return repo


def test_a_card_comes_with_its_tables_and_joins_or_nothing_comes(lore, bikes):
    def recalled(tokens):
        answer = lore.ask("recall", bikes, text="Lyon income in `rides`", max_tokens=tokens, vectors=False)
        return answer, [
            each["card"].get("name") or each["text"]
            for key in ("concepts", "tables", "relations")
            for each in answer[key]
        ]

    card = recalled(5000)[0]["concepts"][0]["card"]
    assert (card["formula"], card["source_columns"]) == (FORMULA, ["rides.fare", "stations.city"])
    assert card["lineage"][0] == "rides.fare <- stg_rides.fare <- raw_rides.fare_cents"
    bundle = {"lyon_takings", "rides", "stations", "rides.station_id joins stations.station_id"}
    sizes = {len(bundle.intersection(recalled(tokens)[1])) for tokens in range(40, 520, 40)}
    assert sizes == {0, 4}


def test_a_column_is_found_by_every_read(lore, bikes):
    column = f"{bikes.path.name}#column/rides.fare"
    assert (
        lore.ask("resolve", bikes, id="Rides.Fare")["statement"]["card"]["comment"] == "What the rider paid, in euros."
    )
    assert lore.ask("browse", bikes, text="rides.fare", vectors=False)["items"][0]["id"] == column
    assert lore.ask("browse", bikes, text="paid euros", kind="column", vectors=False)["items"][0]["id"] == column
    recalled = lore.ask("recall", bikes, text="What is rides.fare?", vectors=False)
    assert column in [each["id"] for each in recalled["tables"]]


@pytest.mark.parametrize("formula", [None, " + ".join(f"part_{n}" for n in range(60))], ids=["missing", "long"])
def test_no_read_shows_a_metric_without_its_formula(lore, gateway_file, formula):
    repo, place = gateway_file
    card = {"op": "add_concept", "kind": "metric", "name": "Churn", "definition": "Who leaves. " * 60}
    metric = lore.propose(repo, card | {"formula": formula, "mappings": [{"target": place}]})["id"]
    texts = {"queue": lore.text("review/list", repo), "show": lore.text("review/show", id=metric)}
    texts["approve"] = lore.text("review/approve", id=metric)
    diff = "--- a/churn.py\n+++ b/churn.py\n@@ -1,2 +1,2 @@\n def churn():\n-    return 1\n+    return 2\n"
    reads = {
        "browse": {"text": "churn", "kind": "metric"},
        "resolve": {"id": metric},
        "traverse": {"id": place},
        "history": {"id": metric},
        "recall": {"text": "Churn", "max_tokens": 5},
        "impact": {"id": place},
        "check": {"diff": diff},
    }
    texts |= {command: lore.text(command, repo, **fields) for command, fields in reads.items()}
    texts["twin"] = lore.text(
        "propose", repo, operations=[card | {"name": "Churn rate", "formula": "other"}], preview=True
    )
    showing = {name for name, text in texts.items() if "Churn" in text}
    assert showing >= texts.keys() - {"impact", "check"}
    assert [name for name in showing if f"formula: {formula or 'not recorded (missing)'}" not in texts[name]] == []


@pytest.fixture
def gateway_file(lore, repo):
    repo.commit({"churn.py": "def churn():\n    return 1\n"})
    lore.index(repo)
    return repo, f"{repo.path.name}:churn.py::churn"


def test_a_changed_project_supersedes_only_what_changed(lore, repo):
    def cards():
        found = lore.ask("browse", repo, text="takings trips electric growth", kind="metric", vectors=False)["items"]
        return {each["name"]: (each["id"], each["statement"]["status"]) for each in found}

    repo.commit(MODELS | {"models/semantics.yml": STANDING_ALONE})
    first = lore.index(repo)
    before = cards()
    assert lore.index(repo).revision == first.revision
    repo.commit(
        {"models/semantics.yml": "# Moved down.\n" + STANDING_ALONE.replace("expr: fare}", "expr: fare + tip}")}
    )
    lore.index(repo)
    after = cards()
    assert {name for name in before if before[name] == after[name]} == {"trips", "electric_share"}
    assert {status for _, status in after.values()} == {"active"}
    repo.commit({"models/semantics.yml": "metrics: [broken"})
    lore.index(repo)
    assert cards().keys() == after.keys()
    repo.commit({"models/semantics.yml": None})
    lore.index(repo)
    assert cards() == {}


def test_a_dbt_folder_is_ingested_as_it_is_indexed(lore):
    files = [
        {"name": f"bikes/{path}", "text": text} for path, text in (MODELS | {"models/s.yml": STANDING_ALONE}).items()
    ]
    lore.ask("ingest", "sent-bikes", files=files, format="dbt")
    answer = lore.ask("recall", "sent-bikes", text="Lyon income", vectors=False)
    assert (answer["concepts"][0]["card"]["formula"], len(answer["relations"])) == (FORMULA, 1)

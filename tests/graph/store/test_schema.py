import pytest
from neomodel import StructuredNode

from api.service import Service
from cypher.catalog import queries
from graph.errors import NewerFormat, Unavailable
from graph.store import entities, models
from graph.store.migrate import current_format, migrate

NODES = {
    name: each
    for name, each in (vars(models) | vars(entities)).items()
    if isinstance(each, type) and StructuredNode in each.__mro__[1:]
}


def declared(model):
    return {each.get_db_property_name(name): each for name, each in model.defined_properties(rels=False).items()}


def test_the_format_is_recorded(lore):
    assert lore.cypher("MATCH (l:Ledger) RETURN l.format")[0][0] == lore.ask("status")["format"] == current_format()


def test_migrating_again_after_a_cut_loses_nothing(lore, shop):
    revision = lore.ask("status")["revision"]
    lore.cypher("MATCH (l:Ledger) SET l.format = 0")
    migrate(lore.service.store.database)
    assert lore.cypher("MATCH (l:Ledger) RETURN l.format, l.revision")[0].values() == [current_format(), revision]


def test_a_newer_format_is_refused_at_the_start_and_by_a_running_service(lore, settings, shop):
    lore.cypher("MATCH (l:Ledger) SET l.format = 999")
    try:
        for attempt in (
            lambda: Service(settings),
            lambda: lore.ask("browse", shop, text="cart"),
            lambda: lore.index(shop),
        ):
            with pytest.raises(NewerFormat, match=r"format 999.*upgrade Lorebase"):
                attempt()
    finally:
        lore.cypher("MATCH (l:Ledger) SET l.format = $format", format=current_format())


def test_a_wrong_password_is_named(settings):
    with pytest.raises(Unavailable, match="NEO4J_PASSWORD"):
        Service(settings.model_copy(update={"neo4j_password": type(settings.neo4j_password)("wrong password")}))


def test_the_store_has_exactly_the_declared_unique_keys(lore):
    made = {(row["labelsOrTypes"][0], row["properties"][0]) for row in lore.cypher("SHOW CONSTRAINTS")}
    roots = {name: model for name, model in NODES.items() if model.__base__ is StructuredNode}
    assert made == {
        (name, key) for name, model in roots.items() for key, each in declared(model).items() if each.unique_index
    }


def test_everything_stored_is_declared(lore, shop):
    for labels, keys in lore.cypher("MATCH (n) RETURN DISTINCT labels(n), keys(n)"):
        known = [NODES["Past" if label.startswith("Past") else label] for label in labels if "Vector_" not in label]
        assert set(keys) <= {key for model in known for key in declared(model)}, labels
    verbs = lore.ask("ontology/show")["ontology"]["verbs"]
    ends = {
        (name, each.definition["relation_type"], each._raw_class)
        for name, model in NODES.items()
        for each in model.defined_properties(aliases=False, properties=False).values()
    }
    for sources, edge, targets, keys in lore.cypher(
        "MATCH (a)-[r]->(b) RETURN DISTINCT labels(a), type(r), labels(b), keys(r)"
    ):
        if "derived" in keys:
            assert set(keys) <= declared(entities.Derived).keys()
            continue
        if "Past" in sources:
            assert edge.startswith(entities.PAST) and "Past" in targets
            edge = edge.removeprefix(entities.PAST)
            sources, targets = ([each.removeprefix("Past") or "Entity" for each in side] for side in (sources, targets))
        assert edge in verbs or ends & {(source, edge, target) for source in sources for target in targets}, edge
        assert set(keys) <= declared(entities.Fact).keys()


def test_every_statement_has_a_scope_and_leads_to_who_published_it(lore, shop):
    rows = lore.cypher(
        """
        CALL () {
          MATCH ()-[fact {timeline: $timeline}]->() RETURN fact.frm AS position
          UNION MATCH (fact:FactPack {timeline: $timeline}) RETURN fact.frm AS position
        }
        OPTIONAL MATCH (step:Step {repo: substring($timeline, 5), number: position})-[:PUBLISHED_IN]->(revision)
        RETURN DISTINCT step.repo, step.commit, step.extractor IS NOT NULL,
                        revision.actor IS NOT NULL, revision.reason
        """,
        timeline=f"code:{shop.name}",
    )
    assert [row.values() for row in rows] == [[shop.name, shop.git("rev-parse", "HEAD"), True, True, "index"]]


def test_no_query_scans_a_whole_label(lore, shop):
    database = lore.service.store.database
    scanning = set()
    with database._driver.session() as session:
        for name, text in queries().items():
            if "_SPACE" not in text and not name.startswith(("backup.", "nodes.", "repacking.")):
                text = text.replace("_LABEL_", "FactPack")
                plan = str(session.run(text.replace("CYPHER 25", "CYPHER 25 EXPLAIN")).consume().plan)
                if any(scan in plan for scan in ("AllNodesScan", "ByLabel", "AllRelationshipsScan", "TypeScan")):
                    scanning.add(name)
    # These read a handful of nodes, or look for text that no index holds.
    small = {"ledger.state", "steps.heads", "knowledge.timelines", "tokens.all", "tokens.any"}
    # These are rare: `doctor`, `retire` and the first index of a checkout.
    rare = {"doctor.interrupted", "checkouts.candidates", "checkouts.governed", "checkouts.retire"}
    # `verify` reads all ids, by a label or by an index, as the store's statistics have it.
    assert {name for name in scanning - {"present.all_ids"} if not name.startswith("erasure.")} == small | rare

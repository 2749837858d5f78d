"""The nodes and edges that state facts, declared with neomodel. Writes take labels and types only from here.

The content of all times is in FactPack and Version nodes, which have no edges. An Entity shows what is there now. An
edge that holds now joins two of those, and any other edge joins their Past twins, under a type that begins with PAST_.
"""

from functools import cache

from neomodel import (
    ArrayProperty,
    BooleanProperty,
    IntegerProperty,
    RelationshipTo,
    StringProperty,
    StructuredNode,
    StructuredRel,
)

from graph.store.models import BytesProperty

PAST = "PAST_"


class FactPack(StructuredNode):
    """All that one file or commit states over the Steps `frm <= p < to`. `fact_packs` describes the binary fields."""

    composite_indexes = (("timeline", "frm"), ("timeline", "to"), ("bucket", "to"))

    key = StringProperty(unique_index=True)
    owner = StringProperty()
    bucket = StringProperty()
    timeline = StringProperty()
    frm = IntegerProperty()
    to = IntegerProperty()
    bundle = StringProperty()
    path = StringProperty()
    blob = StringProperty()
    contents = BytesProperty()
    terms = BytesProperty()
    links = BytesProperty()
    ports = StringProperty()
    ports_of = StringProperty(index=True)
    surface = StringProperty()
    surface_of = StringProperty(index=True)
    seal = IntegerProperty()


class _Recorded:
    """What a person reads of a record, on its Entity and on each of its Versions."""

    kind = StringProperty()
    scope = StringProperty()
    status = StringProperty()
    status_reason = StringProperty()
    text = StringProperty()
    grade = StringProperty()
    conditions = ArrayProperty(StringProperty())
    exceptions = ArrayProperty(StringProperty())
    valid_from = StringProperty()
    expires = StringProperty()
    held_until = StringProperty()
    aliases = ArrayProperty(StringProperty())
    formula = StringProperty()
    state = StringProperty()


class Version(StructuredNode, _Recorded):
    """A record over the revisions `frm <= r < to`. `facts.Content` describes the other fields."""

    composite_indexes = (("timeline", "frm"), ("timeline", "to"))

    key = StringProperty(unique_index=True)
    record = StringProperty(db_property="id", index=True)
    label = StringProperty()
    name = StringProperty()
    timeline = StringProperty()
    frm = IntegerProperty()
    to = IntegerProperty()
    shelf = StringProperty()  # the stored name of its `Partition`
    terms = BytesProperty()
    summary = StringProperty()
    asked_as = ArrayProperty(StringProperty())
    body = StringProperty()
    lookup_keys = ArrayProperty(StringProperty(), db_property="keys")
    seal = IntegerProperty()


class Fact(StructuredRel):
    """An edge over the positions `frm <= p < to` of a timeline. Its id is not stored: `ids.edge_id` derives it."""

    timeline = StringProperty()
    frm = IntegerProperty()
    to = IntegerProperty()
    confidence = StringProperty(choices={"certain": "proven", "possible": "not proven"})
    via = StringProperty()


class Derived(StructuredRel):
    """An edge that reads work out for themselves, stored for people and only for the present. It may have any type."""

    derived = BooleanProperty()
    confidence = StringProperty()
    by = StringProperty()


class Past(StructuredNode):
    """One end of edges that do not hold now. Its second label is Past and the Entity's, such as PastSymbol."""

    uid = StringProperty(db_property="id", unique_index=True)
    name = StringProperty()


class Entity(StructuredNode):
    """Code at its repo's head, or a live record."""

    uid = StringProperty(db_property="id", unique_index=True)
    name = StringProperty()


class _Code:
    kind = StringProperty()
    repo = StringProperty()
    path = StringProperty()
    qualname = StringProperty()


class _Committed:
    repo = StringProperty()
    sha = StringProperty()
    date = StringProperty()
    reverted_by = StringProperty()
    revert = RelationshipTo("Commit", "REVERTED_BY", model=Derived)


class _Speaking(_Code):
    provides = RelationshipTo("Contract", "PROVIDES", model=Fact)
    consumes = RelationshipTo("Contract", "CONSUMES", model=Fact)


class File(Entity, _Speaking):
    defines = RelationshipTo("Symbol", "DEFINES", model=Fact)
    imports = RelationshipTo("File", "IMPORTS", model=Fact)
    calls = RelationshipTo("Symbol", "CALLS", model=Fact)
    uses = RelationshipTo("Entity", "USES", model=Fact)
    moved_to = RelationshipTo("File", "MOVED_TO", model=Fact)


class Symbol(Entity, _Speaking):
    defines = RelationshipTo("Symbol", "DEFINES", model=Fact)
    calls = RelationshipTo("Symbol", "CALLS", model=Fact)
    extends = RelationshipTo("Symbol", "EXTENDS", model=Fact)
    overrides = RelationshipTo("Symbol", "OVERRIDES", model=Fact)
    uses = RelationshipTo("Entity", "USES", model=Fact)
    tests = RelationshipTo("Symbol", "TESTS", model=Fact)  # never stored: reads derive it from CALLS
    moved_to = RelationshipTo("Symbol", "MOVED_TO", model=Fact)


class Contract(Entity, _Code):
    handler = RelationshipTo("Symbol", "IMPLEMENTED_BY", model=Fact)


class Commit(Entity, _Committed):
    touched = RelationshipTo("File", "TOUCHED", model=Fact)


class Incident(Entity, _Committed):
    fixed_symbols = RelationshipTo("Symbol", "FIXED_AT", model=Fact)
    fixed_files = RelationshipTo("File", "FIXED_AT", model=Fact)
    causing_symbols = RelationshipTo("Symbol", "CAUSED_AT", model=Fact)
    causing_files = RelationshipTo("File", "CAUSED_AT", model=Fact)
    introduced_by = RelationshipTo("Commit", "INTRODUCED_BY", model=Fact)
    regression_tests = RelationshipTo("Symbol", "CHECKED_BY", model=Fact)
    surfaced_at = RelationshipTo("Entity", "SURFACED_AT", model=Fact)
    reported_in = RelationshipTo("Entity", "DERIVED_FROM", model=Fact)
    derived_from = RelationshipTo("Commit", "DERIVED_FROM", model=Fact)


class _Stating(_Recorded):
    """Besides these, each link is an edge whose type is a verb of the ontology."""

    about = RelationshipTo("Entity", "ABOUT", model=Fact)
    implemented_by = RelationshipTo("Entity", "IMPLEMENTED_BY", model=Fact)
    checked_by = RelationshipTo("Entity", "CHECKED_BY", model=Fact)
    supported_by = RelationshipTo("Entity", "SUPPORTED_BY", model=Fact)
    derived_from = RelationshipTo("Entity", "DERIVED_FROM", model=Fact)
    supersedes = RelationshipTo("Entity", "SUPERSEDES", model=Fact)
    conflicts_with = RelationshipTo("Entity", "CONFLICTS_WITH", model=Fact)


class Claim(Entity, _Stating):
    learned_from = RelationshipTo("Incident", "LEARNED_FROM", model=Fact)


class Concept(Entity, _Stating):
    confused_with = RelationshipTo("Concept", "CONFUSED_WITH", model=Fact)


class Relation(Entity, _Stating):
    pass


class _Tracked(_Recorded):
    surfaced_at = RelationshipTo("Entity", "SURFACED_AT", model=Fact)
    mentioned_by = RelationshipTo("Entity", "MENTIONED_BY", model=Fact)
    duplicate_of = RelationshipTo("Entity", "DUPLICATE_OF", model=Fact)


class Ticket(Entity, _Tracked):
    fixing_pull_requests = RelationshipTo("PullRequest", "FIXED_BY", model=Fact)
    fixing_commits = RelationshipTo("Commit", "FIXED_BY", model=Fact)


class PullRequest(Entity, _Tracked):
    merged_as = RelationshipTo("Commit", "MERGED_AS", model=Fact)
    includes = RelationshipTo("Commit", "INCLUDES", model=Fact)


class Tie(Entity, _Recorded):
    pass


class Observation(Entity, _Recorded):
    pass


class Document(Entity, _Recorded):
    sections = RelationshipTo("Section", "DEFINES", model=Fact)


class Section(Entity, _Recorded):
    mentions = RelationshipTo("Entity", "MENTIONS", model=Fact)


class Chat(Entity, _Recorded):
    pass


class Skill(Entity, _Recorded):
    pass


class _Tabular(_Recorded):
    """Besides these, a join is an edge of the verb JOINS, between its columns and between its tables."""

    made_from = RelationshipTo("Entity", "DERIVED_FROM", model=Fact)
    defined_at = RelationshipTo("Entity", "IMPLEMENTED_BY", model=Fact)


class Table(Entity, _Tabular):
    columns = RelationshipTo("Column", "DEFINES", model=Fact)


class Column(Entity, _Tabular):
    pass


class Contradiction(Entity, _Recorded):
    pass


class Tombstone(Entity, _Recorded):
    pass


class Feedback(Entity, _Recorded):
    pass


class RuledOut(Entity, _Recorded):
    pass


class Studied(Entity, _Recorded):
    pass


class Proposal(Entity, _Recorded):
    pass


class Snapshot(Entity, _Recorded):
    pass


class OntologyVersion(Entity, _Recorded):
    pass


class Round(Entity, _Recorded):
    pass


class Tuned(Entity, _Recorded):
    pass


@cache
def entity_labels() -> frozenset[str]:
    return frozenset(model.__name__ for model in Entity.__subclasses__())


@cache
def edge_types() -> tuple[str, ...]:
    """The types of the edges that state facts, in the order of their declaration."""
    definitions = (
        relationship.definition
        for model in Entity.__subclasses__()
        for relationship in model.defined_properties(aliases=False, properties=False).values()
    )
    return tuple(dict.fromkeys(each["relation_type"] for each in definitions if each["model"] is Fact))

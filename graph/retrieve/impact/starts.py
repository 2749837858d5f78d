"""The code that a question about impact takes to have changed."""

from collections.abc import Iterator, Sequence

from graph.errors import BadInput
from graph.ids import is_code_id
from graph.retrieve.across.crossings import ROUTED_BY, crossings
from graph.retrieve.check.edits import Edit
from graph.retrieve.documents import Document
from graph.retrieve.impact.hierarchy import members_of
from graph.retrieve.impact.spread import Arrival
from graph.retrieve.reading import Reading
from graph.retrieve.showing import is_current, subjects_of
from graph.wire.records import Concept, Relation, Statement
from graph.wire.tables import Tabular


def starts_of_thing(reading: Reading, thing: Document) -> list[Arrival]:
    """A file or a class stands for all that is in it, and a statement for the code that it is about."""
    if isinstance(statement := reading.knowledge.get(thing.id), Statement):
        code = list(_code_of(reading, statement))
        if not code:
            reading.notes.append(f"{thing.id} is linked to no code that is present, so its impact is not known")
    elif isinstance(statement, Tabular):
        code = list(filter(None, map(reading.document, statement.defined_at or statement.used_by)))
        users = f"{len(statement.used_by):,} places; `lorebase traverse {statement.id} --via USES` lists them"
        reading.notes.append(f"queries name {statement.name} in {users}")
    elif thing.kind == "contract":
        return [Arrival.at_start(thing)]
    elif thing.path:
        code = [thing]
        reading.notes += [f"{thing.id} was not read: {thing.skip}"] if thing.skip else []
    else:
        raise BadInput(
            f"{thing.id} is a {thing.kind}; `impact` takes a symbol, a file, a contract, a concept, a claim or --diff"
        )
    whole = {each.id: each for outer in code for each in (outer, *members_of(reading, outer))}
    return [Arrival.at_start(each) for each in whole.values()]


def starts_of_edits(reading: Reading, edits: Sequence[Edit]) -> list[Arrival]:
    starts = []
    for edit in edits:
        is_gone = edit.old_path is not None and edit.old_path != edit.new_path
        for place, touch in edit.touched.items():
            is_changed = touch.is_direct or touch.confidence == "possible" or (is_gone and place == edit.id_of())
            if is_changed and (document := reading.document(place)):
                starts.append(Arrival.at_start(document, is_certain=touch.confidence == "certain"))
    return starts


def sets_routes(reading: Reading, file: Document) -> bool:
    """Whether its top level has routes that another service calls."""
    return any(each.type == ROUTED_BY for each in crossings(reading).dependants.get(file.id, ()))


def _code_of(reading: Reading, statement: Statement) -> Iterator[Document]:
    knowledge = reading.knowledge
    statements = [statement]
    if not isinstance(statement, Concept):
        statements += [each for each in map(knowledge.get, subjects_of(statement)) if isinstance(each, Concept)]
    for each in statements:
        links = (link for link in knowledge.under(each.id, Relation) if is_current(link, knowledge.moment))
        for place in filter(is_code_id, [*subjects_of(each), *(link.target for link in links)]):
            corpus = reading.corpus_of(place)
            if corpus and (document := corpus.documents.get(corpus.history.follow(place))) and document.path:
                yield document

"""A team's extension of the ontology: versioned like any other record."""

from collections.abc import Collection
from difflib import get_close_matches

from graph.errors import BadInput
from graph.govern.changes import Changes
from graph.govern.validation import check_vocabulary
from graph.model.govern import OntologyState
from graph.model.ontology import Ontology, base_ontology
from graph.model.records import OntologyVersion, Statement
from graph.query.context import ReadContext
from graph.query.knowledge import ONTOLOGY_ID
from graph.store.entities import edge_types

_RESERVED_KINDS = ("concept", "claim", "code", "link", "symbol", "method", "commit", "incident", "edge")


def ontology_state(context: ReadContext) -> OntologyState:
    record = context.knowledge.get(ONTOLOGY_ID)
    extended = record if isinstance(record, OntologyVersion) and record.is_live else None
    return OntologyState(
        version=extended.version if extended else 1,
        revision=context.view.revision,
        ontology=context.knowledge.ontology(),
        extension=extended.extension if extended else Ontology(),
    )


def extend_ontology(changes: Changes, extension: Ontology) -> None:
    _check_extension(extension)
    earlier = changes.get(ONTOLOGY_ID)
    if base_ontology().extended(extension).model_dump() == changes.ontology().model_dump():
        return
    version = (earlier.version if isinstance(earlier, OntologyVersion) else 1) + 1
    record = OntologyVersion(
        form="ontology", id=ONTOLOGY_ID, text=f"version {version}", version=version, extension=extension
    )
    changes.put(record, direct=True)
    check_coverage(changes, [ONTOLOGY_ID])


def check_coverage(changes: Changes, changed: Collection[str]) -> None:
    """No live statement may be left outside the ontology."""
    ontology = changes.ontology()
    for statement in changes.live_statements() if ONTOLOGY_ID in changed else map(changes.get, changed):
        try:
            if isinstance(statement, Statement) and statement.is_live:
                check_vocabulary(changes, ontology, statement)
        except BadInput as error:
            which = statement.id if statement and changes.seen(statement.id) else "a statement of another scope"
            raise BadInput(f"{which} would lie outside the ontology: {error}") from error


def _check_extension(extension: Ontology) -> None:
    base, whole = base_ontology(), base_ontology().extended(extension)
    if taken := sorted(extension.verbs.keys() & {*base.verbs, *edge_types(), "HAS_STEP", "PUBLISHED_IN"}):
        raise BadInput(f"{', '.join(taken)} is built in, and cannot be defined again")
    kinds = [*_RESERVED_KINDS, *(kind for group in base.groups().values() for kind in group)]
    for kind in [*extension.concept_kinds, *extension.claim_kinds]:
        if kind in kinds:
            raise BadInput(f"there is a kind named {kind} already")
        kinds.append(kind)
    ends = [*whole.groups(), *(kind for group in whole.groups().values() for kind in group)]
    for name, verb in extension.verbs.items():
        for end in [*verb.sources, *verb.targets]:
            if end not in ends:
                raise BadInput(
                    f"{name} has the unknown end {end}; the nearest is {get_close_matches(end, ends, 1, 0)[0]}"
                )

"""Every new or revised statement is checked here against the ontology, the code and what its author may see."""

from collections.abc import Collection, Sequence
from itertools import pairwise
from typing import TypeVar, cast

from packaging.specifiers import SpecifierSet

from graph.errors import BadInput, NotFound
from graph.govern.changes import Changes
from graph.govern.checks import stored_outcomes, with_checks
from graph.govern.dependants import flags_of, reassess
from graph.govern.quotes import checked_evidence
from graph.govern.reliance import absent_code, cite
from graph.model.ids import is_code_id, is_edge_id
from graph.model.ontology import CODE_KINDS, Ontology
from graph.model.origins import Chat
from graph.model.parts import Assertion, Evidence
from graph.model.records import Claim, Concept, EdgeRef, Material, Relation, RuledOut, Statement, TicketLink, Tracked
from graph.model.tables import Tabular
from graph.query.lookup import look_up, present_edge
from graph.query.statements import incidents_of, kind_of, subjects_of
from graph.text.path_patterns import fixed_start, is_literal, matches_any
from graph.text.phrasing import some
from graph.text.terms import name_key, units_of

S = TypeVar("S", bound=Statement)


def ground(changes: Changes, statement: S, *, trusted: Sequence[Evidence] = (), anew: bool = False) -> S:
    """Validates a statement, locates its quotes, cites its code, runs its checks, and puts it in `changes`.

    `trusted` is stored evidence, which is not checked again. With `anew`, the statement is approved for the current
    code. Otherwise its existing citations are kept.
    """
    earlier = changes.get(statement.id)
    kept = [*trusted, *(earlier.evidence if isinstance(earlier, Statement) else [])]
    edges = _edges(changes, statement, earlier.edges if earlier else [])
    evidence = [each if each in kept else checked_evidence(changes.code, each) for each in statement.evidence]
    statement = statement.model_copy(update={"evidence": evidence, "edges": edges})
    _check_refs(changes, statement, incidents_of(earlier) if earlier else [])
    check_vocabulary(changes, changes.ontology(), statement)
    named = statement.model_copy(update={"despite": []}).refs()
    despite = [ref for ref in statement.despite if ref in named]
    # If an approval was undone and is given again, the flags that were raised in between stay.
    flagged = earlier if isinstance(earlier, Statement) and earlier.is_undone else statement
    statement = statement.model_copy(update={"despite": despite, "flags": flags_of(changes, flagged)})
    if anew:
        despite = absent_code(changes.code, statement)
        cites = {ref: each for ref, each in statement.cites.items() if ref in despite}
        statement = statement.model_copy(update={"despite": despite, "cites": cites})
    fields = {
        "cites": cite(changes.code, statement),
        **({"sentence": sentence_of(changes, statement)} if isinstance(statement, Relation) else {}),
    }
    statement = with_checks(changes.code, statement.model_copy(update=fields), stored_outcomes(changes.code))
    changes.put(statement, direct=True)
    reassess(changes, [statement.id])
    statement = cast(S, changes.get(statement.id))
    changes.caller.require("proposer", statement.scopes)
    check_conditions(changes, statement)
    if not statement.scopes:
        raise BadInput(
            "this refers to nothing, so it needs a `scope`: the name of a repo or a project (or pass --repo)"
        )
    return statement


def without_checks(changes: Changes, statement: S, *, keep: Collection[str] = ()) -> S:
    """Drops the checks of a statement whose meaning changed, since they were reviewed for the old meaning."""
    blank: dict[str, object] = {"checked_by": [], "assertion": None}
    dropped = {name: value for name, value in blank.items() if name not in keep and getattr(statement, name, None)}
    changes.notes += [
        f"{statement.id} loses its `{name}`; give that again if it checks the new wording" for name in dropped
    ]
    return statement.model_copy(update=dropped)


def check_vocabulary(changes: Changes, ontology: Ontology, statement: Statement) -> None:
    if isinstance(statement, Claim | Concept):
        ontology.check_kind(statement.form, statement.kind)
    elif isinstance(statement, Relation):
        ontology.check_verb(statement.verb, _kind(changes, statement.source), _kind(changes, statement.target))


def check_conditions(changes: Changes, statement: Statement) -> None:
    conditions = statement.conditions
    versions = SpecifierSet(",".join(each.version for each in conditions if each.version))
    literal = (fixed_start(each.path) for each in conditions if each.path and is_literal(each.path))
    folders = sorted(each.rstrip("/") + "/" for each in literal if each)
    apart = any(not inner.startswith(outer) for outer, inner in pairwise(folders))
    if apart or versions.is_unsatisfiable() or len({each.repo for each in conditions if each.repo}) > 1:
        raise BadInput("all conditions must hold at once, and these never can; write one statement for each case")
    view = changes.visible.view
    known = {*view.repos, *(scope for each in view.timelines for scope in each.scopes)}
    new = [each for each in statement.scopes if each not in known and not each.startswith("@")]
    changes.notes += [f"{each} is no indexed repo, so this starts a project of that name" for each in new]
    _note_unmatched_paths(changes, statement)


def resolve_ref(changes: Changes, local: dict[str, str], ref: str, *, is_stored: bool = False) -> str:
    """The id that a reference means.

    `local` holds the `$names` of earlier operations. With `is_stored`, it may be a chat that only the proposal's author
    can read.
    """
    if ref.startswith("$"):
        if ref[1:] not in local:
            raise BadInput(f"no earlier operation has the `ref` {ref[1:]}")
        return local[ref[1:]]
    if is_edge_id(ref):
        return _edge(changes, ref)
    is_quoted_chat = is_stored and isinstance(changes.get(ref), Chat)
    found = ref if is_quoted_chat or changes.seen(ref) else look_up(changes.visible, ref)[0].id
    if record := changes.get(found):
        if not isinstance(record, Statement | Material | RuledOut | Tracked | TicketLink):
            raise BadInput(
                f"{found} is no statement; decide it with `lorebase review`, or reverse it with `lorebase undo`"
            )
        if not record.is_live:
            raise NotFound(f"{found} was {record.status}; see `lorebase history {found}`")
    return found


def sentence_of(changes: Changes, relation: Relation) -> str:
    if relation.join:
        return relation.join.sentence

    def name(ref: str) -> str:
        record = changes.get(ref)
        return record.name if isinstance(record, Concept | Tabular) else ref.rpartition(":")[2]

    return f"{name(relation.source)} {relation.verb.lower().replace('_', ' ')} {name(relation.target)}"


def check_name_is_free(changes: Changes, concept: Concept) -> None:
    """Refuses a second concept of the same name in one scope."""
    for other in changes.under(name_key(units_of(concept.name)), Concept):
        same = (other.scope, other.name.casefold()) == (concept.scope, concept.name.casefold())
        if same and other.is_live and other.id != concept.id and changes.seen(other.id):
            raise BadInput(f"{concept.scope} has a concept named {other.name} already; revise or supersede {other.id}")


def _note_unmatched_paths(changes: Changes, statement: Statement) -> None:
    """Warns of a path that matches no file. It is not an error, since a rule may be for future files."""
    steps = changes.visible.view.steps
    repos = [each for each in statement.scopes if each in steps] or list(steps)

    def is_matched(pattern: str) -> bool:
        return any(matches_any(pattern, changes.visible.code(each).files) for each in repos)

    for pattern in (each.path for each in (*statement.conditions, *statement.exceptions) if each.path and repos):
        if not is_matched(pattern):
            deeper = f"**/{pattern.removeprefix('./').lstrip('/')}"
            hint = f"; paths begin at the repo's root, so you may mean {deeper}" if is_matched(deeper) else ""
            changes.notes.append(f"the path {pattern} matches no file in {some(repos, 2)}{hint}")


def _edges(changes: Changes, statement: Statement, earlier: list[EdgeRef]) -> list[EdgeRef]:
    known = {each.id: each for each in earlier} | changes.known_edges
    edges = [known[ref] for ref in statement.refs() if is_edge_id(ref)]
    if isinstance(statement, Claim) and (assertion := statement.assertion):
        edges.append(EdgeRef.between(assertion.edge, assertion.source, assertion.target))
    return edges


def _check_refs(changes: Changes, statement: Statement, taught_before: list[str]) -> None:
    incidents = [each for each in incidents_of(statement) if each not in taught_before]
    if statement.id in statement.refs():
        raise BadInput(f"{statement.id} cannot refer to itself")
    for ref in [*subjects_of(statement), *statement.checked_by, *incidents]:
        source = next((each.source for each in statement.edges if each.id == ref), None)
        if (source and not present_edge(changes.code, ref, source)) or (
            is_code_id(ref) and not changes.code.document(ref)
        ):
            raise BadInput(f"{ref} is gone; revise {statement.id} to refer to something else, or retract it")
    wanted = {"checked_by": (statement.checked_by, ["test"]), "learned_from": (incidents, ["incident"])}
    if isinstance(statement, Claim) and statement.assertion:
        _check_assertion_is_on_topic(statement, statement.assertion)
        wanted["assertion"] = ([statement.assertion.source, statement.assertion.target], list(CODE_KINDS))
    if isinstance(statement, Concept):
        wanted["mappings"] = ([each.target for each in statement.mappings], [*CODE_KINDS, "table", "column"])
        wanted["sources"] = (statement.sources, ["column", "table"])
        wanted["confused_with"] = (statement.confused_with, list(changes.ontology().concept_kinds))
        check_name_is_free(changes, statement)
    for field, (refs, kinds) in wanted.items():
        for ref in refs:
            if (kind := _kind(changes, ref)) not in kinds:
                article = "an" if kinds == ["incident"] else "a"
                raise BadInput(f"`{field}` takes {article} {' or '.join(kinds)}, and {ref} is a {kind}")


def _check_assertion_is_on_topic(claim: Claim, assertion: Assertion) -> None:
    subjects = [each for each in subjects_of(claim) if is_code_id(each)]
    inside = tuple(each + joint for each in subjects for joint in ("::", "."))
    if subjects and not any(end in subjects or end.startswith(inside) for end in (assertion.source, assertion.target)):
        raise BadInput("the `assertion` has neither end in the code that the claim is `about`, so it cannot check it")


def _kind(changes: Changes, ref: str) -> str:
    if record := changes.get(ref):
        return kind_of(record)
    document = changes.code.document(ref)
    # The kind of deleted code is unknown, so assume a function.
    return document.kind if document else "edge" if is_edge_id(ref) else "function"


def _edge(changes: Changes, ref: str) -> str:
    found = present_edge(changes.visible, ref)
    if found is None:
        raise NotFound(f"there is no edge {ref}; `lorebase traverse --json` gives edges' ids")
    if found.timeline.startswith("code:"):
        changes.known_edges[ref] = found.edge
        return ref
    if found.via and isinstance(changes.seen(found.via), Statement | TicketLink):
        # The edge of a link stands for the link.
        return found.via
    raise BadInput(f"{ref} is only a part of {found.via or found.edge.source}; change that instead")

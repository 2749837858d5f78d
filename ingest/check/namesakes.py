"""The uses of a definition that is gone, where another of the same name stays.

A field and a method, or a type and a value, are one symbol if they share a name. So the symbol is still there.
"""

from collections.abc import Iterator
from contextlib import suppress

from graph.model.check import Breakage
from graph.model.records import Confidence
from ingest.check.references import IMPLIED
from ingest.check.trees import Role, Trees
from ingest.code import chains
from ingest.code.languages import family_of
from ingest.code.resolve.facts import TooDeep
from ingest.code.resolve.values import Kind, Value
from ingest.code.usage import Usage, name_in


def outlived(trees: Trees, path: str) -> Iterator[Breakage]:
    usage, names = trees.after.usage(path), {qualname.rpartition(".")[2] for _, qualname in trees.lost_roles}
    for start, owner, chain in usage.references if names else ():
        parts = chain.split(chains.SEPARATOR)
        for place, part in enumerate(parts):
            if (name := name_in(part)) not in names or IMPLIED.fullmatch(name):
                continue
            role = _role_at(usage, at := usage.find(name, start), part, family_of(path))
            written, plain = (chains.then(*parts[:place], each) for each in (part, chains.plain_name(part)))
            if role == "method" and any(each.kind == Kind.FUNCTION for each in trees.after.evaluate(path, written)):
                continue
            for each in trees.after.evaluate(path, plain):
                if role and trees.lost_roles.get((each.path, each.name)) == role and not _is_inherited(trees, each):
                    cause, effect = f"the {role} {each.name} is gone", "calls it" if role == "method" else "uses it"
                    yield trees.breakage("use", (path, owner), usage.line_at(at), cause, effect, _sureness(trees, each))


def _is_inherited(trees: Trees, member: Value) -> bool:
    """Whether a Java base has a field in place of the one that is gone. A lookup stops at the class's own method."""
    owner, _, name = member.name.rpartition(".")
    if member.kind == Kind.FUNCTION and family_of(member.path) == "java":
        with suppress(TooDeep):
            classes = trees.after.evaluator.classes
            bases = (each for each in classes.order(Value(Kind.CLASS, member.path, owner)) if each.kind == Kind.CLASS)
            return any(one.kind == Kind.FIELD for each in bases for one in classes.own(each, name))
    return False


def _sureness(trees: Trees, member: Value) -> Confidence:
    """A Java class may inherit the name from another package."""
    with suppress(TooDeep):
        order = trees.after.evaluator.classes.order(Value(Kind.CLASS, member.path, member.name.rpartition(".")[0]))
        if family_of(member.path) != "java" or all(each.kind == Kind.CLASS for each in order):
            return "certain"
    return "possible"


def _role_at(usage: Usage, start: int, part: str, family: str) -> Role | None:
    """What the name must stand for there. None where either will do, as after `::`."""
    if family == "javascript":
        return "type" if usage.is_type(start) else "value"
    return "method" if part.endswith(")") else None if usage.follows(start, "::") else "field"

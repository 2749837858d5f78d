"""The calls whose arguments no longer fit what they call."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from graph.model.check import Breakage
from graph.model.records import Confidence
from ingest.check.trees import Symbol, Tree, Trees
from ingest.code import chains
from ingest.code.languages import family_of, language_of
from ingest.code.resolve.facts import TooDeep
from ingest.code.resolve.linker import Guesses
from ingest.code.resolve.values import UNKNOWN, Kind, Value
from ingest.code.signatures import Signature
from ingest.code.usage import CallSite

_EXPECTS_FAILURE = re.compile(r"raises\w*\(\s*\(?TypeError|ts-expect-error|ts-ignore|type: ignore", re.IGNORECASE)
_MAKES_CONSTRUCTOR = re.compile(r"\s*@|.*NamedTuple")


class Callee(NamedTuple):
    symbol: Symbol
    is_on_class: bool = False  # `Class.method(...)`, which passes its receiver itself


class Misfit(NamedTuple):
    cause: str
    effect: str
    confidence: Confidence


def misfitting(trees: Trees, path: str) -> Iterator[Breakage]:
    after, old_path = trees.after, trees.origin(path)[0]
    calls = after.usage(path).calls
    old_calls = trees.before.usage(old_path).calls if path in trees.paths and trees.before.is_parsed(old_path) else []
    known = {each.text for each in (old_calls if path in trees.paths else calls)}
    lines = after.blob(path).lines
    for call in calls:
        callees, is_guess = _callees(after, path, call)
        is_new = bool(call.text) and call.text not in known and not is_guess
        if not (any(each.symbol in trees.resigned for each in callees) or (callees and is_new)):
            continue
        found = misfit(trees, call, callees, is_new=is_new)
        if found and not _EXPECTS_FAILURE.search("\n".join(lines[max(call.line - 3, 0) : call.line + 1])):
            confidence = "possible" if is_guess else found.confidence
            yield trees.breakage("call", (path, call.owner), call.line, found.cause, found.effect, confidence)


def misfit(trees: Trees, call: CallSite, callees: Sequence[Callee], *, is_new: bool) -> Misfit | None:
    """Why the call fits none of the callees, if the change is to blame for that."""
    path, name = callees[0].symbol
    new = [_as_called(trees.after, each, call) for each in callees]
    old = [_as_called(trees.before, each._replace(symbol=trees.origin(*each.symbol)), call) for each in callees]
    if not all(new) or trees.is_hidden(path, name) or call.name in ("call", "apply", "bind"):
        return None
    now, before = ([one for each in side for one in each] for side in (new, old))
    # JavaScript lets a call pass any number of arguments, so only what the change did to it tells.
    is_lax = language_of(path) == "javascript"
    problems = [each.misfit(call.arguments) for each in now]
    cause = f"the signature of {name} changed" if before and before != now else f"{name} has another signature"
    if len(now) == len(before) == 1 and not is_new and not problems[0]:
        return Misfit(cause, moved, "possible") if (moved := _reordered(before[0], now[0], call)) else None
    if not all(problems):
        return None
    effect = problems[0] or "" if len(now) == 1 else f"fits none of its {len(now)} overloads"
    decorators = {each.decorators for each in (*before, *now)}
    did_fit = any(not each.misfit(call.arguments) for each in before)
    if (did_fit and len(decorators) == 1) or (is_new and not is_lax and decorators == {()}):
        is_unchecked = is_lax or (family_of(path) == "python" and "of type" in effect)
        return Misfit(cause, effect, "possible" if is_unchecked else "certain")
    return None


def _reordered(old: Signature, new: Signature, call: CallSite) -> str | None:
    names = [each.name for each in new.positional]
    for place, parameter in enumerate(old.positional[: min(len(call.arguments.positional), len(names))]):
        if parameter.name.strip("_") and parameter.name in names and names[place] != parameter.name:
            return f"passes `{parameter.name}` where `{names[place]}` is now"
    return None


def _as_called(tree: Tree, callee: Callee, call: CallSite) -> list[Signature]:
    path, name = callee.symbol
    family, signatures = family_of(path), tree.signatures(path, name)
    if family == "c" and signatures:
        return _with_defaults(tree, callee.symbol, signatures)
    if family == "go" and callee.is_on_class:
        return []
    is_unbound = not call.is_on_value if family == "rust" else callee.is_on_class
    return [each if is_unbound and each.receiver == "instance" else each.bound() for each in signatures]


def _with_defaults(tree: Tree, symbol: Symbol, signatures: list[Signature]) -> list[Signature]:
    """C++ gives a function's defaults with its prototype, where inline overloads may stand too."""
    path, name = symbol
    parse = tree.parse(path)
    (definition,) = (each for each in (parse.symbols if parse else ()) if each.qualname == name)
    with suppress(TooDeep):
        declared = [
            one for each in tree.evaluator.modules(path).prototypes(path, definition) for one in tree.signatures(*each)
        ]
        counts = {len(each.parameters) for each in signatures}
        is_overloaded = len(declared) > len(signatures)
        return [*signatures, *(each for each in declared if is_overloaded or len(each.parameters) in counts)]
    return []


def _callees(tree: Tree, path: str, call: CallSite) -> tuple[list[Callee], bool]:
    """All that the call may run, if that is known, and whether that is a guess by the method's name."""
    values, last = tree.evaluate(path, call.callee), call.callee.rpartition(chains.SEPARATOR)[2]
    with suppress(TooDeep):
        if values == {UNKNOWN} and last[0] == chains.MEMBER:
            return [Callee(each) for each in Guesses(tree.evaluator).methods(path, last[1:])], True
        # A field may hold a function that was wrapped or bound.
        if all(each.kind != Kind.FIELD for each in values):
            found = [_callee(tree, each) for each in tree.evaluator.callees(values)]
            return sorted(filter(None, found)) if all(found) else [], False
    return [], False


def _callee(tree: Tree, value: Value) -> Callee | None:
    if value.kind == Kind.FUNCTION:
        is_on_class = value.inner is not None and value.inner.kind in (Kind.CLASS, Kind.OWN_CLASS)
        return Callee((value.path, value.name), is_on_class)
    return constructor_of(tree, (value.path, value.name)) if value.kind in (Kind.CLASS, Kind.OWN_CLASS) else None


def constructor_of(tree: Tree, symbol: Symbol) -> Callee | None:
    family, evaluator = family_of(symbol[0]), tree.evaluator
    order = evaluator.classes.order(Value(Kind.CLASS, *symbol))
    if family not in ("python", "javascript"):
        own = (symbol[0], f"{symbol[1]}.{symbol[1].rpartition('.')[2]}")
        # A record's header is one more constructor, and so may be an annotation or another part of the class.
        is_sole = tree.has(*own) != bool(tree.signatures(*symbol)) and "lombok" not in tree.blob(symbol[0]).text
        is_whole = family in ("java", "c") or len(evaluator.classes.parts(order[0])) == 1
        return Callee(own if tree.has(*own) else symbol) if is_sole and is_whole and family != "go" else None
    for each in order:
        keys = (f"{each.name}.__new__", chains.metaclass_key(each.name))
        if each.kind != Kind.CLASS or any(evaluator.facts.binding(each.path, key) is not None for key in keys):
            return None
        if tree.has(each.path, name := f"{each.name}.{'__init__' if family == 'python' else 'constructor'}"):
            return Callee((each.path, name))
        if family == "python" and _MAKES_CONSTRUCTOR.match(tree.blob(each.path).text_of(each.name)):
            return Callee((each.path, each.name))
    return None

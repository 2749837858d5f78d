"""The overrides that a change cuts off from the method that they override, or leaves at odds with it, or missing."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import suppress

from graph.model.check import Breakage
from graph.model.records import Confidence
from ingest.check.references import IMPLIED
from ingest.check.trees import Symbol, Tree, Trees
from ingest.code import chains
from ingest.code.languages import family_of, language_of
from ingest.code.resolve.facts import TooDeep
from ingest.code.resolve.linker import Overrides
from ingest.code.resolve.values import Kind, Value
from ingest.code.signatures import Signature

_WORD = re.compile(r"[\w$]+")
_ABSTRACT_TYPE = re.compile(r"\b(?:abstract|abstractmethod|interface|trait|declare|Protocol)\b")
_Found = tuple[str, str, str, Confidence]  # the symbol to show, the cause and the effect


def broken_overrides(trees: Trees, path: str) -> Iterator[Breakage]:
    old_path = trees.origin(path)[0]
    old, new = _overridden(trees.before, old_path), _overridden(trees.after, path)
    found: list[_Found | None] = []
    for method, bases in old.items():
        if any(trees.is_hidden(*each) for each in bases):
            continue
        with suppress(TooDeep):
            if not trees.after.has(path, method):
                found += [_unimplemented(trees, path, method, base) for base in bases]
            elif len(new.get(method, ())) < len(bases):
                found += [
                    _cut_off(trees, path, method, base) for base in bases if bases.count(base) > new[method].count(base)
                ]
    found += [_at_odds(trees, (path, method), base) for method, bases in new.items() for base in bases]
    for base in trees.demanded:
        with suppress(TooDeep):
            found += [_lacking(trees, path, owner, base) for owner in _implementers(trees, path, old, base)]
    outline = trees.after.blob(path).outline
    for name, cause, effect, confidence in filter(None, found):
        line = outline[name][0][0] if name in outline else 1
        yield trees.breakage("override", (path, name * (name in outline)), line, cause, effect, confidence)


def _overridden(tree: Tree, path: str) -> defaultdict[str, list[Symbol]]:
    """For each method of a file, those that it overrides. An overloaded one may stand several times."""
    found = defaultdict(list)
    for method, base, _ in Overrides(tree.evaluator).of_file(path, parse) if (parse := tree.parse(path)) else ():
        found[method].append((base.path, base.name))
    return found


def _cut_off(trees: Trees, path: str, method: str, base: Symbol) -> _Found | None:
    """The method is still there, and no longer overrides `base`."""
    own, was = trees.after.signatures(path, method), trees.before.signatures(trees.origin(path)[0], method)
    family, name, successor = family_of(path), method.rpartition(".")[2], trees.successor(*base)
    is_marked = family == "rust" or any(each.says_override for each in own)
    if len(own) < len(was) or IMPLIED.fullmatch(name):
        return None
    if family != "go" and not _extends(trees, path, method, base):
        return _orphaned(trees, path, method, base) if any(each.says_override for each in own) else None
    confidence: Confidence = "possible" if family == "go" else "certain"
    if trees.after.has(*base):
        changed = next((each for each in (base, (path, method)) if each in trees.resigned), None)
        cause = f"the signature of {changed and changed[1]} changed"
        return changed and (method, cause, f"no longer overrides {base[1]}", "certain" if is_marked else "possible")
    is_renamed = successor is not None and successor[1].rpartition(".")[2] != name
    # It may now be the only one of its kind, or implement an interface of another package.
    if not (is_marked or is_renamed) or (successor and not is_renamed):
        return None
    if (
        successor
        and trees.after.has(path, f"{method.rpartition('.')[0]}.{successor[1].rpartition('.')[2]}")
        and not is_marked
    ):
        return None
    return (
        method,
        trees.fate(*base),
        "overrides it",
        confidence if is_renamed or _is_closed(trees, path, method) else "possible",
    )


def _orphaned(trees: Trees, path: str, method: str, base: Symbol) -> _Found | None:
    """The method is marked as an override, and its class has lost the base. A new one of another package may do."""
    owner = method.rpartition(".")[0]
    was = trees.before.evaluator.classes.order(Value(Kind.CLASS, *trees.origin(path, owner)))
    foreign = {each for each in _order(trees, path, method) if each.kind != Kind.CLASS}
    is_same = foreign <= set(was) and all(each.kind == Kind.EXTERNAL for each in foreign)
    if not (is_same and trees.after.has(*base)) or _overridden(trees.after, path)[method]:
        return None
    cause = f"{owner} no longer extends {base[1].rpartition('.')[0]}"
    return method, cause, "is marked as an override", "possible" if foreign else "certain"


def _order(trees: Trees, path: str, method: str) -> tuple[Value, ...]:
    return trees.after.evaluator.classes.order(Value(Kind.CLASS, path, method.rpartition(".")[0]))


def _extends(trees: Trees, path: str, method: str, base: Symbol) -> bool:
    """Whether the method's class still derives from that of `base`."""
    return any((each.path, each.name) == (base[0], base[1].rpartition(".")[0]) for each in _order(trees, path, method))


def _is_closed(trees: Trees, path: str, method: str) -> bool:
    return all(each.kind == Kind.CLASS for each in _order(trees, path, method))


def _unimplemented(trees: Trees, path: str, method: str, base: Symbol) -> _Found | None:
    """The method is gone, while `base` stays."""
    after, (owner, _, name), old = trees.after, method.rpartition("."), (trees.origin(path)[0], method)
    successor, declared = trees.successor(*old), after.signatures(*base)
    if not declared or not (
        family_of(path) == "go" or (after.has(path, owner) and _extends(trees, path, method, base))
    ):
        return None
    is_renamed = successor is not None and successor[1].rpartition(".")[0] == owner and successor[1] != method
    inherited = after.evaluator.classes.declared(Value(Kind.INSTANCE, path, owner), name)
    signatures = (one for each in inherited if each.path for one in after.signatures(each.path, each.name))
    if not all(each.is_abstract for each in (*declared, *signatures)):
        is_marked = successor and is_renamed and any(each.says_override for each in after.signatures(*successor))
        is_orphan = successor and is_marked and not _overridden(after, path)[successor[1]]
        return (
            (successor[1], trees.fate(*old), f"no longer overrides {base[1]}", "certain")
            if successor and is_orphan
            else None
        )
    if family_of(path) == "go":
        is_left = not inherited and any(each.path for each in after.evaluate(path, chains.GLOBAL + owner))
        return (owner, trees.fate(*old), f"no longer implements {base[1]}", "possible") if is_left else None
    is_abstract = "abstract" in after.blob(path).text_of(owner).partition("{")[0][:200].split()
    was_abstract = any(each.is_abstract for each in trees.before.signatures(*old))
    if is_abstract or was_abstract:
        return None
    confidence: Confidence = "certain" if is_renamed or _is_closed(trees, path, method) else "possible"
    return owner, trees.fate(*old), f"no longer implements {base[1]}", confidence


def _implementers(trees: Trees, path: str, overridden: Mapping[str, list[Symbol]], base: Symbol) -> list[str]:
    """The types of a file that derive from the class of `base`. In Go, those that had all the methods of it."""
    holder, parse = (base[0], base[1].rpartition(".")[0]), trees.after.parse(path)
    if family_of(path) == "go":
        was = trees.origin(*holder)
        own = (x for x, bases in overridden.items() if was in ((y, z.rpartition(".")[0]) for y, z in bases))
        return list(dict.fromkeys(each.rpartition(".")[0] for each in own))
    owners = (
        (each.qualname for each in parse.symbols if chains.bases_key(each.qualname) in parse.bindings) if parse else ()
    )
    return [x for x in owners if (path, x) != holder and _extends(trees, path, f"{x}.", base)]


def _lacking(trees: Trees, path: str, owner: str, base: Symbol) -> _Found | None:
    """`base` is a new abstract method. A type that has its name anywhere may supply it in a way that is not read."""
    after, name, family = trees.after, base[1].rpartition(".")[2], family_of(path)
    order, text = _order(trees, path, f"{owner}."), after.blob(path).text
    holder = base[0], base[1].rpartition(".")[0]
    parts = [one for each in order if each.kind == Kind.CLASS for one in after.evaluator.classes.parts(each)]
    texts = [_text_of(after, each.path, each.name) for each in parts if (each.path, each.name) != holder]
    if any(name in _WORD.findall(each) for each in texts) or IMPLIED.fullmatch(name) or "lombok" in text:
        return None
    header = after.blob(order[0].path).text_of(order[0].name) if after.has(order[0].path, order[0].name) else ""
    if _ABSTRACT_TYPE.search(header.partition("{")[0] if family != "python" else header):
        return None
    if family == "python" and "abstractmethod" not in after.blob(base[0]).text_of(base[1]):
        return None  # One that only raises NotImplementedError may be optional.
    is_class = re.search(rf"\bclass {re.escape(holder[1].rpartition('.')[2])}\b", after.blob(base[0]).text)
    if family == "javascript" and is_class and "abstract " not in after.blob(base[0]).text_of(base[1]):
        return None  # It only declares what the class gets elsewhere.
    # In these languages nothing marks a class that is meant to stay abstract.
    is_sure = family not in ("go", "python", "c") and _is_closed(trees, path, f"{owner}.")
    return owner, f"{base[1]} is a new abstract method", "does not implement it", "certain" if is_sure else "possible"


def _text_of(tree: Tree, path: str, owner: str) -> str:
    """With its members, which Go and Rust declare outside it."""
    blob = tree.blob(path)
    return "\n".join(blob.text_of(each) for each in blob.outline if f"{each}.".startswith(f"{owner}."))


def _at_odds(trees: Trees, method: Symbol, base: Symbol) -> _Found | None:
    changed = next((each for each in (base, method) if each in trees.resigned), None)
    if changed is None or language_of(method[0]) == "javascript" or method[1].endswith("__"):
        return None
    now = _conflict(method[0], trees.after.signatures(*method), trees.after.signatures(*base))
    before = [trees.before.signatures(*trees.origin(*each)) for each in (method, base)]
    if not now or _conflict(method[0], *before):
        return None
    confidence: Confidence = "possible" if family_of(method[0]) == "go" else "certain"
    return method[1], f"the signature of {changed[1]} changed", f"overrides {base[1]}, but {now}", confidence


def _conflict(path: str, own: list[Signature], above: list[Signature]) -> str | None:
    """Why a call that fits the base method may not fit the override."""
    if len(own) != 1 or len(above) != 1 or own[0].decorators != above[0].decorators:
        return None
    ours, theirs, family = own[0], above[0], family_of(path)
    if extra := [each for each in ours.positional[len(theirs.positional) :] if not each.is_optional]:
        return None if theirs.has("rest") else f"also requires `{extra[0].name}`"
    if ours.results != theirs.results:
        return "returns another number of results"
    if family == "javascript":  # A method may leave out parameters that it does not need.
        return None
    names = {each.name for each in ours.parameters}
    lacking = [] if ours.has("rest") else theirs.positional[len(ours.positional) :]
    lacking += [each for each in theirs.parameters if each.passing == "keyword" and not ours.has("options")]
    lacking = [each for each in lacking if each.name not in names or family != "python"]
    return f"does not take `{lacking[0].name or lacking[0].type}`" if lacking else None

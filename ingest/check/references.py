"""The references and imports that name something which a change took away.

A name counts as missing only where the tree before the change had it in the same place. So what the resolver cannot
follow on either side raises no alarm.
"""

import posixpath
import re
from collections.abc import Iterator
from contextlib import suppress

from graph.model.check import Breakage
from graph.text.phrasing import counted
from ingest.check.trees import Missing, Symbol, Tree, Trees
from ingest.check.unknown import module_name, unknown_head, unknown_member
from ingest.code import chains
from ingest.code.chains import Chain
from ingest.code.languages import family_of
from ingest.code.resolve.facts import TooDeep
from ingest.code.resolve.linker import Guesses
from ingest.code.resolve.values import ANYTHING, INHERITED, NOTHING, Kind, Value, Values
from ingest.code.usage import name_in

_MOST_ALIASES = 8
_OBJECTS = (Kind.CLASS, Kind.INSTANCE, Kind.SELF, Kind.OWN_CLASS, Kind.SUPER, Kind.OBJECT)
# What a type or a file may have without declaring it: from its root class, a derive, or the language's prelude.
IMPLIED = re.compile(
    r"__\w+__|(?i:to_?string|equals|(?:get)?hash(?:code)?|clone|finalize|compareto|valueof|values)|constructor|name"
    r"|default|fmt|n?eq|(?:partial_)?cmp|(?:try_)?(?:from|into)|(?:de)?serialize|Result|Option|Box|Vec|String|drop"
    r"|Try(?:From|Into)|FromIterator|(?:Into)?Future|(?:size|align)_of(?:_val)?"
)


def dangling(trees: Trees, path: str) -> Iterator[Breakage]:
    finder, usage = _Finder(trees), trees.after.usage(path)
    for chain in trees.after.imports(path):
        if (missing := finder.missing(path, chain)) and not usage.is_guarded(at := usage.find(missing.name)):
            line = usage.line_at(at)
            yield trees.breakage("import", (path, ""), line, missing.cause, "imports it", missing.confidence)
    is_typed = trees.after.evaluator.modules(path).is_typed
    found = {chain: finder.missing(path, chain) for chain in {each.chain for each in usage.references}}
    for start, owner, chain in usage.references:
        if missing := found[chain]:
            at = usage.find(missing.name, start)
            if not usage.is_guarded(at) and (is_typed or not usage.is_assigned(at)):
                is_call = re.search(rf"{re.escape(missing.name)}(?:#\d+|\(\d*\))?\t\(", chain)
                effect = "calls it" if is_call else "uses it"
                yield trees.breakage("use", (path, owner), usage.line_at(at), missing.cause, effect, missing.confidence)


class _Finder:
    def __init__(self, trees: Trees) -> None:
        self._trees = trees
        self._old, self._new = trees.before.evaluator, trees.after.evaluator
        self._guesses = Guesses(self._old)
        self._removed = set(trees.removed)

    def missing(self, path: str, chain: Chain, depth: int = 0) -> Missing | None:
        """The first name along the chain that is no longer there."""
        head, *steps = chain.split(chains.SEPARATOR)
        with suppress(TooDeep):
            values = self._new.head(path, head)
            if found := self._head(path, head, values, depth):
                return found._replace(name=name_in(head)) if head[0] == chains.VARIABLE else found
            if values == ANYTHING and (found := unknown_head(self._trees, path, head, steps)):
                return found
            for written, step, following in zip([head, *steps], steps, [*steps[1:], ""], strict=False):
                holders, values = values, self._new.step(values, step)
                if holders and values == ANYTHING and (found := self._reshaped(holders, written, step)):
                    return found
                if step[0] != chains.MEMBER:
                    continue
                if holders == ANYTHING and following == chains.CALL:
                    found = self._guessed(path, step)
                elif len(holders := self._new.contents(holders)) == 1:
                    found = self._member(path, next(iter(holders)), step, values, depth)
                if found:
                    return found._replace(name=name_in(step))
        return None

    def _head(self, path: str, head: str, values: Values, depth: int) -> Missing | None:
        if head[0] == chains.VARIABLE:
            return self._through(path, head[1:], depth)
        if head[0] == chains.MODULE and not _rank(self._trees.after, values):
            was = self._old.head(self._trees.origin(path)[0], head)
            return self._gone(module_name(head), was, values) if _rank(self._trees.before, was) else None
        is_name = head[0] in (chains.GLOBAL, chains.INSIDE, chains.TYPE)
        return self._name(path, head, values, depth) if is_name and _rank(self._trees.after, values) < 2 else None

    def _reshaped(self, holders: Values, written: str, step: str) -> Missing | None:
        """A CommonJS module that exported a function now exports an object, or the other way round."""
        module, name = next(iter(holders)), name_in(step)
        is_script = len(holders) == 1 and module.kind == Kind.MODULE and family_of(module.path) == "javascript"
        if not (is_script and module.path in self._trees.paths and self._trees.before.parse(module.path)):
            return None
        was, now = ({each.kind for each in side.contents(holders)} for side in (self._old, self._new))
        if step == chains.CALL and was == {Kind.FUNCTION} and now <= {Kind.OBJECT, Kind.MODULE}:
            return Missing(name_in(written), f"{module.path} no longer exports a function")
        if step[0] == chains.MEMBER and now == {Kind.FUNCTION} != was and not self._is_computed(module, name):
            had = _rank(self._trees.before, self._old.step(holders, step))
            return Missing(name, f"{module.path} no longer has {name}") if had else None
        return None

    def _through(self, path: str, key: str, depth: int) -> Missing | None:
        """What is missing behind a name that is only imported or exported here."""
        bound = self._new.facts.binding(path, key) or ()
        is_alias = len(bound) == 1 and chains.CALL not in bound[0] and ("#" not in key or bound[0][0] == chains.MODULE)
        return self.missing(path, bound[0], depth + 1) if is_alias and depth < _MOST_ALIASES else None

    def _name(self, path: str, head: str, values: Values, depth: int) -> Missing | None:
        """For a name that no scope of the file binds."""
        trees, name, family = self._trees, name_in(head), family_of(path)
        if family in ("java", "csharp") and self._new.facts.binding(path, name) is not None:
            return self._through(path, name, depth)
        if IMPLIED.fullmatch(name) or (family in ("python", "javascript", "go") and values != ANYTHING):
            return None
        old_path = trees.origin(path)[0]
        if not (old := trees.before.parse(old_path)):
            return self._of_package(path, head, values)
        if family == "javascript" and self._is_in_namespace(path, name):
            return None
        # Rust's `extern crate x` and `use x::x` bind the very name that they look up, which is there without them.
        bound = [*(self._old.facts.binding(old_path, name) or ()), *(self._new.facts.binding(path, name) or ())]
        is_bound = name in old.bindings and all(chains.head_of(each) != head for each in bound)
        was = self._old.head(old_path, head)
        if is_bound and family in ("python", "javascript", "go", "rust"):
            was = self._old.variable(old_path, name)
        elif nested := [each for each in trees.removed if self._is_local(each, old_path, name)]:
            return Missing(name, trees.fate(*nested[0]))
        elif _rank(trees.before, was) <= _rank(trees.after, values):
            return None
        # A wildcard import of another package, or a base class there, may have it now.
        is_open = any(each.kind == Kind.INHERITED or each.key[:1] == "*" for each in values)
        is_open |= family == "rust" and self._new.modules(path).star_imports.find(path, name)[1] == INHERITED
        is_open |= family == "javascript" and not _rank(trees.before, was)
        return self._gone(name, was, values, head, is_open=is_open)

    def _is_in_namespace(self, path: str, name: str) -> bool:
        """A type's chain does not say through which of TypeScript's namespaces it was named."""
        holders = re.findall(r"\bnamespace ([\w$]+)", self._trees.after.blob(path).text)
        return any(self._trees.after.has(path, f"{each}.{name}") for each in holders)

    def _is_local(self, symbol: Symbol, path: str, name: str) -> bool:
        holder, _, own = symbol[1].rpartition(".")
        if (symbol[0], own) != (path, name) or not self._trees.after.has(path, holder):
            return False
        is_module = (
            family_of(path) == "rust" and f"mod {holder.rpartition('.')[2]} " in self._trees.after.blob(path).text
        )
        return is_module or self._old.facts.kind(path, holder) == "function"

    def _of_package(self, path: str, head: str, values: Values) -> Missing | None:
        """A new file sees the names of its package, as a file beside it did."""
        trees, family, folder = self._trees, family_of(path), posixpath.dirname(path)
        beside = (each for each in trees.removed if each[1] == name_in(head) and posixpath.dirname(each[0]) == folder)
        symbol = next((each for each in beside if family_of(each[0]) == family), None)
        if symbol is None or family not in ("go", "java", "csharp") or _rank(trees.after, values):
            return None
        return Missing(name_in(head), trees.fate(*symbol))

    def _member(self, path: str, holder: Value, step: str, values: Values, depth: int) -> Missing | None:
        trees, name = self._trees, name_in(step)
        if holder.kind not in (*_OBJECTS, Kind.MODULE, Kind.FOLDER):
            return None
        if key := self._binding_of(trees.after, holder, step[1:]):
            if found := self._through(holder.path, key, depth):
                return found
            if _rank(trees.after, values) != 1:
                return None
        elif _rank(trees.after, values) == 2 and not self._lost_default(holder, name):
            return None
        former = holder
        if holder.kind != Kind.FOLDER:
            old_path, old_name = trees.origin(holder.path, holder.name)
            former = holder._replace(path=old_path, name=old_name)
            if not trees.before.parse(old_path):
                return unknown_member(trees, path, holder, name, values)
        was = self._old.step(frozenset({former}), step)
        if key:
            return self._gone(name, was, values) if _rank(trees.before, was) == 2 else None
        if not (
            _rank(trees.before, was) > _rank(trees.after, values) or self._binding_of(trees.before, former, step[1:])
        ):
            return unknown_member(trees, path, holder, name, values)
        if holder.kind == Kind.FOLDER:
            return self._gone(name, was, values)
        if self._is_computed(holder, name) or (holder.kind != Kind.MODULE and IMPLIED.fullmatch(name)):
            return None
        if holder.kind == Kind.MODULE:
            return self._gone(name, was, NOTHING, is_open=values == INHERITED, place=holder.path)
        order = self._new.classes.order(holder)
        if declared := self._new.classes.declared(holder, name):
            return self._gone(name, was, declared, step)
        is_open = any(
            each.kind != Kind.CLASS or self._new.facts.binding(each.path, f"{each.name}.__getattr__") for each in order
        )
        return self._gone(name, was, values, is_open=is_open)

    def _binding_of(self, tree: Tree, holder: Value, name: str) -> str | None:
        """The key under which a module or a type declares a member."""
        evaluator = tree.evaluator
        if holder.kind == Kind.MODULE:
            key = evaluator.modules(holder.path).export_key(chains.plain_name(name))
            return key if evaluator.facts.binding(holder.path, key) is not None else None
        is_declared = holder.kind in _OBJECTS and evaluator.classes.declared(holder, name)
        return f"{holder.name}.{name}" if is_declared else None

    def _lost_default(self, holder: Value, name: str) -> bool:
        """A module without a default export stands for it, but only in CommonJS."""
        is_default = (holder.kind, name) == (Kind.MODULE, "default")
        return is_default and not re.search(r"\bexports\b|\bexport =", self._trees.after.blob(holder.path).text)

    def _is_computed(self, holder: Value, name: str) -> bool:
        """Whether the holder's file may make the member in a way that the parser does not follow."""
        text, word = self._trees.after.blob(holder.path).text, re.escape(name)
        if self._new.modules(holder.path).is_typed:
            return "lombok" in text and name.startswith(("get", "set", "is", "builder"))
        is_dynamic = re.search(r"__getattr__|setattr|globals\(\)|__slots__|defineProp|Object\.assign|\] = ", text)
        return bool((is_dynamic and re.search(rf"""["']{word}["']""", text)) or re.search(rf"\.{word} *=[^=]", text))

    def _guessed(self, path: str, step: str) -> Missing | None:
        """A method of an unknown object, where no method of that name is left."""
        trees, old_path = self._trees, self._trees.origin(path)[0]
        if not any(each[1].endswith(f".{name_in(step)}") for each in self._removed) or not trees.before.parse(old_path):
            return None
        was = self._guesses.methods(old_path, step[1:])
        namesakes = trees.after.corpus.symbols_by_name.get(name_in(step).lower(), ())
        if family_of(path) in ("rust", "java"):  # A field is never called there.
            namesakes = [each for each in namesakes if each.kind == "function"]
        is_left = any(each.name == name_in(step) and each.name != each.qualname for each in namesakes)
        renamed = [each for each in was if trees.successor(*each)]
        if not was or is_left or not self._removed.issuperset(was) or IMPLIED.fullmatch(name_in(step)):
            return None
        return Missing(name_in(step), trees.fate(*(renamed or was)[0]), "possible")

    def _gone(
        self, name: str, was: Values, now: Values, part: str = "", *, is_open: bool = False, place: str = ""
    ) -> Missing | None:
        """Says what became of `was`. With `is_open`, something outside the repo may stand in for it."""
        trees = self._trees
        own = sorted((each.path, each.name) for each in was if each.path and each.kind != Kind.FOLDER)
        if any(trees.is_hidden(path, name) for path in (place, *(each[0] for each in own))):
            return None
        if gone := next((each for each in own if each in self._removed), None):
            if is_open and not trees.successor(*gone):
                is_common = name in self._old.modules(gone[0]).builtin_methods
                is_override = any(each.says_override for each in trees.before.signatures(*gone))
                is_override |= bool(gone[1]) and f"super().{name}(" in trees.before.blob(gone[0]).text_of(gone[1])
                return None if is_common or is_override else Missing(name, trees.fate(*gone), "possible")
            return Missing(name, trees.fate(*gone))
        if own and (count := re.search(r"\((\d+)\)$", part)) and own[0] in trees.resigned:
            return Missing(name, f"{own[0][1]} no longer takes {counted(int(count[1]), 'argument')}")
        if is_open or _rank(trees.after, now):
            return None
        if folder := next((each.path for each in was if each.kind == Kind.FOLDER), None):
            return Missing(name, f"the package {folder.replace(chr(9), '.')} is gone")
        return Missing(name, f"{place} no longer has {name}" if place else f"{name} is no longer imported or inherited")


def _rank(tree: Tree, values: Values) -> int:
    """2 for what the repo defines, 1 for what it only declares, as a C header does, and 0 for anything else."""
    own = [each for each in values if each.path or each.kind == Kind.FOLDER]
    facts = tree.evaluator.facts
    bound = (facts.binding(each.path, each.name) if each.kind == Kind.FUNCTION else None for each in own)
    return max((1 if chains.PROTOTYPE in (each or ()) else 2 for each in bound), default=0)

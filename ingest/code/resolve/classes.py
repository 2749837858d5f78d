"""What a class has: its parts in other files, its bases, and the members found along those."""

from typing import TYPE_CHECKING

from ingest.code import chains
from ingest.code.languages import family_of
from ingest.code.resolve.hierarchy import linearize
from ingest.code.resolve.namespaces import parts_key
from ingest.code.resolve.values import ANYTHING, NOTHING, UNKNOWN, Kind, Value, Values, external, further, only

if TYPE_CHECKING:
    from ingest.code.resolve.evaluator import Evaluator

_EMPTY_BASES = ("object", "Generic", "Protocol", "ABC")
_BOUND = (Kind.FUNCTION, Kind.FIELD)
_OF_OBJECT = ("__init__", "__new__", "__setattr__", "__repr__")


class Classes:
    def __init__(self, evaluator: "Evaluator") -> None:
        self._evaluator = evaluator
        self._facts = evaluator.facts

    def order(self, value: Value) -> tuple[Value, ...]:
        """The class of a value, and then its bases as they are searched."""
        return self._facts.ask(self._order, value.path, value.name)

    def root_of(self, value: Value) -> Values:
        """What lies above a class that names no base."""
        return external() if self._evaluator.modules(value.path).is_typed else ANYTHING

    def member(self, receiver: Value, name: str) -> Values:
        if name == "__class__" and receiver.kind in (Kind.SELF, Kind.INSTANCE):
            return only(Kind.OWN_CLASS if receiver.kind == Kind.SELF else Kind.CLASS, receiver.path, receiver.name)
        if found := self.declared(receiver, name):
            return found
        order = self.order(receiver)
        unread = {each.kind for each in order} - {Kind.CLASS}
        extension = self._evaluator.modules(receiver.path).extension(order, name)
        if extension is not None and extension is not ANYTHING:
            return extension
        if unread == {Kind.EXTERNAL} or (not unread and (extension is None or name in _OF_OBJECT)):
            return self._inherited(order, name)
        return ANYTHING

    def declared(self, receiver: Value, name: str) -> Values:
        """Nothing unless the repo declares it."""
        modules, is_hidden = self._evaluator.modules(receiver.path), False
        for owner in self.order(receiver)[receiver.kind == Kind.SUPER :]:
            if owner.kind != Kind.CLASS:
                is_hidden = not modules.is_typed
            elif own := self.own(owner, name):
                bound = frozenset(each._replace(inner=receiver) if each.kind in _BOUND else each for each in own)
                bound |= self._overloads_above(receiver, owner, name, own) if name.endswith(")") else NOTHING
                return bound | ANYTHING if is_hidden else bound
        if (plain := chains.plain_name(name)) == name:
            return NOTHING
        if receiver.kind == Kind.CLASS:
            return self.declared(receiver, plain)
        fields = self.declared(receiver, plain) if modules.calls_fields else NOTHING
        return frozenset(each for each in fields if each.kind == Kind.FIELD)

    def takes_the_same(self, one: Value, other: Value, name: str) -> bool:
        """Whether two methods may have the same types of parameters, so that one overrides the other."""
        mark = name.removeprefix(chains.plain_name(name))
        ours, theirs = (self._facts.binding(each.path, chains.shape_key(each.name + mark)) for each in (one, other))
        lists = ((a[1:].split(","), b[1:].split(",")) for a in ours or () for b in theirs or ())
        return not (ours and theirs) or any(
            all(x == y or "" in (x, y) for x, y in zip(a, b, strict=False)) for a, b in lists
        )

    def _overloads_above(self, receiver: Value, owner: Value, name: str, found: Values) -> Values:
        """Inherited methods with as many parameters of other types. The arguments' types are not compared."""
        order, known = self.order(receiver), list(found)
        for base in (each for each in order[order.index(owner) + 1 :] if each.kind == Kind.CLASS):
            methods = (each for each in self.own(base, name) if each.kind == Kind.FUNCTION)
            known += [each for each in methods if not any(self.takes_the_same(each, other, name) for other in known)]
        return frozenset(known) - found

    def own(self, owner: Value, name: str) -> Values:
        """What a class or one of its parts declares. A definition outranks its prototype."""
        holders = self.parts(owner)
        bound = [(each.path, key) for each in holders if self._has(each.path, key := f"{each.name}.{name}")]
        if len(bound) > 1:
            bound = [each for each in bound if chains.PROTOTYPE not in (self._facts.binding(*each) or ())] or bound
        return NOTHING.union(*[self._evaluator.variable(*each) for each in bound])

    def inside(self, path: str, place: str, is_type: bool) -> Values:
        """A bare name in a method."""
        owner, _, name = place.partition("|")
        inherited = NOTHING
        while owner:
            if self._facts.kind(path, owner) == "class" or self._has(path, chains.part_key(owner)):
                found = self.declared(receiver := Value(Kind.SELF, path, owner), name)
                if found and not (is_type and any(self._facts.kind(each.path, each.name) != "class" for each in found)):
                    return found
                if not inherited and any(each.kind != Kind.CLASS for each in self.order(receiver)):
                    inherited = self.member(receiver, name)
            owner = owner.rpartition(".")[0]
        outer = self._facts.ask(self._evaluator.modules(path).global_name, path, chains.plain_name(name))
        is_unheard_of = all(each.kind == Kind.EXTERNAL and each.key[:1] in ("", "*") for each in outer)
        return inherited if inherited and is_unheard_of and name.endswith(")") else outer

    def bases(self, path: str, name: str) -> list[Values]:
        bound = self._facts.binding(path, chains.bases_key(name)) or ()
        plain = (chain.removesuffix(chains.SEPARATOR + chains.INDEX) for chain in bound)  # Base[T] is Base
        found = [self._evaluator.contents(self._evaluator.evaluate(path, chain)) for chain in plain]
        return [frozenset(UNKNOWN if each.kind == Kind.INSTANCE else each for each in values) for values in found]

    def parts(self, owner: Value) -> tuple[Value, ...]:
        """The class itself, and the places that add members to it."""
        is_typed = self._evaluator.modules(owner.path).is_typed
        return self._facts.ask(self._parts, owner.path, owner.name) if is_typed else (owner,)

    def _parts(self, path: str, name: str) -> tuple[Value, ...]:
        own = Value(Kind.CLASS, path, name)
        namesakes = self._facts.filed_under(*parts_key(path, name))
        others = (Value(Kind.CLASS, *each) for each in sorted(namesakes) if each != (path, name))
        return (own, *(each for each in others if self._facts.ask(self._whole, each.path, each.name) == own))

    def _whole(self, path: str, name: str) -> Value | None:
        """The class that a part belongs to."""
        bound = self._facts.binding(path, chains.part_key(name)) or ()
        wholes = self._evaluator.contents(self._evaluator.evaluate(path, bound[0])) if bound else NOTHING
        whole = next(iter(wholes)) if len(wholes) == 1 else UNKNOWN
        return Value(Kind.CLASS, whole.path, whole.name) if whole.kind in (Kind.CLASS, Kind.INSTANCE) else None

    def _order(self, path: str, name: str) -> tuple[Value, ...]:
        own = Value(Kind.CLASS, path, name)
        if self._evaluator.modules(path).is_typed and (whole := self._facts.ask(self._whole, path, name) or own) != own:
            return self.order(whole)
        bases = [values for part in self.parts(own) for values in self.bases(part.path, part.name)]
        aliased = self._facts.binding(path, chains.alias_key(name)) or ()
        bases += [self._evaluator.evaluate(path, chain) for chain in aliased]
        orders = []
        for position, values in enumerate(bases):
            base = next(iter(values)) if len(values) == 1 else UNKNOWN
            if base.kind in (Kind.CLASS, Kind.INSTANCE, Kind.FUNCTION):
                orders += [self.order(base)] if (base.path, base.name) != (path, name) else []
            elif base.kind != Kind.EXTERNAL:
                orders.append((Value(Kind.UNKNOWN, path, f"{name} {position}"),))
            elif base.name not in _EMPTY_BASES:
                orders.append((base,))
        return (own, *(self._by_depth(orders) if family_of(path) == "go" else linearize(orders)))

    def _by_depth(self, orders: list[tuple[Value, ...]]) -> list[Value]:
        """Go promotes the member that is embedded least deeply."""
        found = [order[0] for order in orders]
        for each in found:
            bases = self.bases(each.path, each.name) if each.kind == Kind.CLASS else []
            found += [base for values in bases for base in values if base.kind == Kind.CLASS and base not in found]
        return list(dict.fromkeys([*found, *(each for order in orders for each in order)]))

    def _has(self, path: str, key: str) -> bool:
        return self._facts.binding(path, key) is not None

    def _inherited(self, order: tuple[Value, ...], name: str) -> Values:
        foreign = [each for each in order if each.kind == Kind.EXTERNAL and each.key]
        route = further(foreign[0], chains.plain_name(name)) if len(foreign) == 1 else ""
        return frozenset({Value(Kind.INHERITED, key=route)})

"""Evaluates chains across files, with classes and their bases. Every language shares these rules."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from pkgutil import resolve_name

from ingest.code import chains
from ingest.code.chains import Chain
from ingest.code.languages import LANGUAGES, family_of
from ingest.code.resolve.facts import Facts
from ingest.code.resolve.modules import Modules
from ingest.code.resolve.namespaces import parts_key
from ingest.code.resolve.values import ANYTHING, NOTHING, UNKNOWN, Kind, Value, Values, external, further, only

_EMPTY_BASES = ("object", "Generic", "Protocol", "ABC")
_BOUND = (Kind.FUNCTION, Kind.FIELD)
_OF_OBJECT = ("__init__", "__new__", "__setattr__", "__repr__")

_MAX_VALUES = 8
_MAX_NESTING = 4
# `__enter__` is here because a context manager is written as a generator, and annotated as an iterator.
_ELEMENT_METHODS = """get pop popleft shift find at __enter__ __aenter__ next nextElement poll peek getFirst getLast
    orElse orElseThrow computeIfAbsent getOrDefault unwrap expect unwrap_or unwrap_or_else unwrap_or_default borrow
    borrow_mut front back top value First FirstOrDefault Single SingleOrDefault Last Dequeue Pop Peek
    first last firstOrNull lastOrNull single singleOrNull getOrNull getOrPut detect find_by find_by! create create!"""
_SAME_METHODS = """copy filter slice sort reverse toSorted concat stream iterator sorted findFirst findAny toList lock
    ok ok_or ok_or_else context with_context take rev skip cloned drain begin Where ToList ToArray OrderBy Skip Take
    toMutableList toSet sortedBy filterNot asSequence select reject sort_by to_a where order includes limit
    iter iter_mut into_iter"""
_GIVE_ELEMENT, _GIVE_SAME = frozenset(_ELEMENT_METHODS.split()), frozenset(_SAME_METHODS.split())

_HEADS = {
    chains.OBJECT: Kind.OBJECT,
    chains.SELF: Kind.SELF,
    chains.OWN_CLASS: Kind.OWN_CLASS,
    chains.SUPER: Kind.SUPER,
}
_DEFINITIONS = {"function": Kind.FUNCTION, "class": Kind.CLASS}
_HAS_MEMBERS = (Kind.CLASS, Kind.INSTANCE, Kind.SELF, Kind.OWN_CLASS, Kind.SUPER, Kind.OBJECT)
_MARKS = (chains.FIELD, chains.CLASS_LEVEL, chains.PROTOTYPE, chains.WRAPPED)
# External functions that hand back what the repo put in, so that their result may well be a repo object.
_HANDS_BACK = """getattr next iter type min max copy deepcopy replace cast get pop popleft setdefault partial wraps
    reduce import_module staticmethod classmethod property TypeVar NewType result run enter_context enterContext
    assign create freeze find at shift bind resolve then memo forwardRef lazy useRef useMemo useCallback useContext
    requireNonNull checkNotNull newInstance getBean unwrap into GetService
    GetRequiredService let run with use mock spyk requireNotNull lazy send public_send const_get constantize make
    app call_user_func call_user_func_array"""
_PASSES_THROUGH = frozenset(_HANDS_BACK.split())


class Evaluator:
    """Computes the set of values that a chain may have. Only the module system differs between languages."""

    def __init__(self, facts: Facts) -> None:
        self.facts = facts
        self.classes = Classes(self)
        systems = {language.family: language.modules for language in LANGUAGES.values()}
        self.families: dict[str, Modules] = {name: resolve_name(cls)(facts, self) for name, cls in systems.items()}

    def modules(self, path: str) -> Modules:
        return self.families[family_of(path)]

    def evaluate(self, path: str, chain: Chain) -> Values:
        head, *steps = chain.split(chains.SEPARATOR)
        values = self.head(path, head)
        for step in steps:
            values = self.step(values, step)
        return values

    def head(self, path: str, head: str) -> Values:
        sigil, name = head[:1], head[1:]
        if sigil == chains.VARIABLE:
            return self.variable(path, name)
        if sigil in _HEADS:
            return only(_HEADS[sigil], path, name)
        if sigil == chains.DEFINITION and (kind := _DEFINITIONS.get(self.facts.kind(path, name) or "")):
            return only(kind, path, name)
        if sigil == chains.GLOBAL:
            return self.facts.ask(self.modules(path).global_name, path, name)
        if sigil in (chains.INSIDE, chains.TYPE):
            return self.facts.ask(self.classes.inside, path, name, sigil == chains.TYPE)
        if sigil == chains.MODULE:
            return self.facts.ask(self.modules(path).locate, path, name)
        return external() if sigil == chains.LITERAL else ANYTHING

    def variable(self, path: str, key: str) -> Values:
        bound = self.facts.binding(path, key)
        if bound and bound[-1][:1] == chains.FIELD:
            return frozenset({Value(Kind.FIELD, path, bound[-1][1:], key=key)})
        content = self.facts.ask(self._content, path, key)
        if bound and bound[-1].startswith(chains.WRAPPED + chains.DEFINITION) and _are_objects(content):
            return frozenset({Value(Kind.FIELD, path, bound[-1][2:], key=key)})
        return content

    def _content(self, path: str, key: str) -> Values:
        bound = self.facts.binding(path, key) or ()
        sources = (chain for chain in bound if chain[:1] not in _MARKS)
        values = _bounded(NOTHING.union(*[self.evaluate(path, chain) for chain in sources]))
        wrapped = [chain[1:] for chain in bound if chain[:1] == chains.WRAPPED]
        if not wrapped or _are_objects(values):
            return values
        # The call before each mark is replaced by the function in it.
        calls = {call for call, mark in pairwise(bound) if mark[:1] == chains.WRAPPED}
        others = [chain for chain in bound if chain[:1] not in _MARKS and chain not in calls]
        return _bounded(NOTHING.union(*[self.evaluate(path, chain) for chain in (*wrapped, *others)]))

    def step(self, values: Values, step: str) -> Values:
        if values is ANYTHING and step not in (chains.SEQUENCE, chains.MAPPING, chains.GIVES):
            return values
        if len(values) == 1:
            return self.facts.ask(self._step, next(iter(values)), step)
        return _bounded(NOTHING.union(*[self.facts.ask(self._step, value, step) for value in values]))

    def _step(self, value: Value, step: str) -> Values:
        if step[:1] == chains.MEMBER:
            return self._member(value, step[1:])
        contents = self.contents(frozenset({value}))
        if step == chains.CALL:
            return _bounded(NOTHING.union(*[self._result(callee) for callee in self.callees(contents)]))
        if step[:1] == chains.HANDED:
            return _bounded(NOTHING.union(*[self._handed(callee, step[1:]) for callee in contents]))
        return frozenset(_convert(each, step) for each in contents)

    def _handed(self, callee: Value, places: str) -> Values:
        name = f"{callee.name}.constructor" if callee.kind == Kind.CLASS else callee.name
        key = chains.callback_key(name, places)
        is_declared = callee.kind in (Kind.FUNCTION, Kind.CLASS) and self.facts.binding(callee.path, key) is not None
        return _for_receiver(self.contents(self.variable(callee.path, key)), callee) if is_declared else ANYTHING

    def contents(self, values: Values) -> Values:
        """Replaces fields, and modules that export a single value, by what they hold."""
        if not any(value.kind in (Kind.FIELD, Kind.MODULE) for value in values):
            return values
        return _bounded(NOTHING.union(*[self.facts.ask(self._held, value) for value in values]))

    def _held(self, value: Value) -> Values:
        if value.kind == Kind.MODULE and self.modules(value.path).has_open_objects:
            whole = self.modules(value.path).own_export(value.path, chains.WHOLE_MODULE)
            return self.contents(whole) if whole and value not in whole else frozenset({value})
        if value.kind != Kind.FIELD:
            return frozenset({value})
        held = self.contents(self.facts.ask(self._content, value.path, value.key))
        if value.inner is None or self.modules(value.path).is_typed:
            return held
        held = _for_receiver(held, value)
        return held | ANYTHING if self._is_replaceable(value, value.inner, held) else held

    def _is_replaceable(self, field: Value, receiver: Value, held: Values) -> bool:
        """Whether reading the field may give something else than its class put there."""
        owner = field.name.rpartition(".")[0]
        callables = (each for each in held if each.kind in (Kind.FUNCTION, Kind.CLASS))
        # A field that holds something to call is a hook, which subclasses and callers are meant to set.
        if receiver.kind != Kind.CLASS and any(each.name.rpartition(".")[0] != owner for each in callables):
            return True
        if chains.CLASS_LEVEL not in (self.facts.binding(field.path, field.key) or ()):
            return False
        instances = [each for each in held if each.kind == Kind.INSTANCE]
        return any(self._inherits(each, lambda name: f"{name}.__get__") for each in instances) or (
            bool(instances) and self._inherits(receiver, chains.metaclass_key)
        )

    def _inherits(self, value: Value, key: Callable[[str], str]) -> bool:
        classes = (each for each in self.classes.order(value) if each.kind == Kind.CLASS)
        return any(self.facts.binding(each.path, key(each.name)) is not None for each in classes)

    def callees(self, values: Values) -> Values:
        """The functions and classes that calling these values runs."""
        callees: set[Value] = set()
        for value in self.contents(values):
            if value.kind in (Kind.INSTANCE, Kind.SELF):
                callees |= self.contents(self.facts.ask(self._step, value, chains.MEMBER + "__call__"))
            elif value.kind == Kind.SUPER:
                callees.update(self.classes.order(value)[1:2] or self.classes.root_of(value))
            elif value.kind != Kind.MODULE or len(values) == 1:  # Rust may have a module and a function of one name
                callees.add(value)
        known = (Kind.FUNCTION, Kind.CLASS, Kind.OWN_CLASS, Kind.EXTERNAL, Kind.INHERITED)
        return frozenset(each if each.kind in known else UNKNOWN for each in callees)

    def _result(self, callee: Value) -> Values:
        if callee.kind == Kind.FUNCTION:
            key = chains.returns_key(callee.name)
            if self.facts.binding(callee.path, key) is not None:
                return _for_receiver(self.contents(self.facts.ask(self._content, callee.path, key)), callee)
            is_constructor = callee.name.rpartition(".")[2][:1].isupper() and self.modules(callee.path).has_open_objects
            return only(Kind.INSTANCE, callee.path, callee.name) if is_constructor else ANYTHING
        if callee.kind == Kind.EXTERNAL and callee.inner:
            return frozenset({callee.inner})
        if callee.kind == Kind.EXTERNAL:
            if callee.name in _PASSES_THROUGH:
                return ANYTHING
            return frozenset({Value(Kind.EXTERNAL, key=further(callee, chains.CALL))})
        return frozenset({_convert(callee, chains.INSTANCE)})

    def _member(self, value: Value, name: str) -> Values:
        if value.kind in _HAS_MEMBERS:
            return self.classes.member(value, name)
        marked, name = name, chains.plain_name(name)
        if value.kind in (Kind.MODULE, Kind.FOLDER):
            family = self.modules(value.path) if value.kind == Kind.MODULE else self.families[value.name]
            return family.member(value, name)
        if value.kind in (Kind.FIELD, Kind.FUNCTION) and self.modules(value.path).has_open_objects:
            if self.facts.binding(value.path, f"{value.name}.{name}") is not None:
                return self.variable(value.path, f"{value.name}.{name}")
            if value.kind == Kind.FUNCTION and name in ("call", "apply"):
                return frozenset({value})
            if value.kind == Kind.FUNCTION and name == "prototype":
                return only(Kind.INSTANCE, value.path, value.name)
        if value.kind == Kind.FIELD:
            return self.step(self.contents(frozenset({value})), chains.MEMBER + marked)
        if value.kind in (Kind.SEQUENCE, Kind.MAPPING):
            return frozenset({Value(Kind.EXTERNAL, name=name, inner=_collection_result(value, name))})
        if value.kind == Kind.EXTERNAL or (value.kind, name) == (Kind.FUNCTION, "bind"):
            return frozenset({Value(Kind.EXTERNAL, name=name, key=further(value, name))})
        return NOTHING if value.kind == Kind.FUNCTION and self.modules(value.path).is_typed else ANYTHING


class Classes:
    """Looks up members through a class's bases, in method resolution order."""

    def __init__(self, evaluator: Evaluator) -> None:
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
        if found := self._evaluator.modules(receiver.path).special_member(receiver, name) or self.declared(
            receiver, name
        ):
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
        """The member as the repo's own classes declare it. Empty if none does."""
        modules, is_hidden = self._evaluator.modules(receiver.path), False
        for owner in self.order(receiver)[receiver.kind == Kind.SUPER :]:
            if owner.kind != Kind.CLASS:
                is_hidden = not modules.is_typed
            elif own := self.own(owner, name) or modules.implied_member(owner, name):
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
        """Resolves a bare name in a method: among the members of the enclosing classes first, then globally."""
        owner, _, name = place.partition("|")
        inherited = NOTHING
        while owner:
            if owner.rpartition(".")[2].startswith("@"):  # the receiver of a Kotlin lambda or extension
                if not is_type and (found := self.declared(receiver := Value(Kind.SELF, path, owner), name)):
                    return found
                is_open = not is_type and any(each.kind == Kind.UNKNOWN for each in self.order(receiver))
                if is_open and self._facts.is_filed("method", family_of(path), chains.plain_name(name)):
                    inherited = ANYTHING
            elif self._facts.kind(path, owner) == "class" or self._has(path, chains.part_key(owner)):
                found = self.declared(receiver := Value(Kind.SELF, path, owner), name)
                if found and not (is_type and any(self._facts.kind(each.path, each.name) != "class" for each in found)):
                    return found
                if not inherited and any(each.kind != Kind.CLASS for each in self.order(receiver)):
                    inherited = self.member(receiver, name)
            owner = owner.rpartition(".")[0]
        outer = self._facts.ask(self._evaluator.modules(path).global_name, path, chains.plain_name(name))
        is_unknown = all(each.kind == Kind.EXTERNAL and each.key[:1] in ("", "*") for each in outer)
        return inherited if inherited and is_unknown and name.endswith(")") else outer

    def bases(self, path: str, name: str) -> list[Values]:
        bound = self._facts.binding(path, chains.bases_key(name)) or ()
        plain = (chain.removesuffix(chains.SEPARATOR + chains.INDEX) for chain in bound)  # Base[T] is Base
        found = [self._evaluator.contents(self._evaluator.evaluate(path, chain)) for chain in plain]
        return [frozenset(UNKNOWN if each.kind == Kind.INSTANCE else each for each in values) for values in found]

    def parts(self, owner: Value) -> tuple[Value, ...]:
        """The class itself, and the places that add members to it."""
        return self._facts.ask(self._parts, owner.path, owner.name) if self._has_parts(owner.path) else (owner,)

    def _has_parts(self, path: str) -> bool:
        modules = self._evaluator.modules(path)
        return modules.is_typed or modules.reopens_classes

    def _parts(self, path: str, name: str) -> tuple[Value, ...]:
        own = Value(Kind.CLASS, path, name)
        same_name = self._facts.filed_under(*parts_key(path, name))
        others = (Value(Kind.CLASS, *each) for each in sorted(same_name) if each != (path, name))
        return (own, *(each for each in others if self._facts.ask(self._whole, each.path, each.name) == own))

    def _whole(self, path: str, name: str) -> Value | None:
        """The class that a part belongs to."""
        bound = self._facts.binding(path, chains.part_key(name)) or ()
        wholes = self._evaluator.contents(self._evaluator.evaluate(path, bound[0])) if bound else NOTHING
        whole = next(iter(wholes)) if len(wholes) == 1 else UNKNOWN
        return Value(Kind.CLASS, whole.path, whole.name) if whole.kind in (Kind.CLASS, Kind.INSTANCE) else None

    def _order(self, path: str, name: str) -> tuple[Value, ...]:
        own = Value(Kind.CLASS, path, name)
        if self._has_parts(path) and (whole := self._facts.ask(self._whole, path, name) or own) != own:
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
        return (own, *(self._by_depth(orders) if family_of(path) == "go" else _linearize(orders)))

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


def _linearize(bases: Sequence[tuple[Value, ...]]) -> tuple[Value, ...]:
    """C3 over each base's own order. Where no consistent order exists, as among interfaces, the first base wins."""
    if len(bases) == 1:
        return bases[0]
    queues = [list(order) for order in bases] + [[order[0] for order in bases]]
    merged: list[Value] = []
    while queues := [queue for queue in queues if queue]:
        heads = (queue[0] for queue in queues)
        chosen = next((head for head in heads if not any(head in queue[1:] for queue in queues)), queues[0][0])
        merged.append(chosen)
        queues = [[each for each in queue if each != chosen] for queue in queues]
    return tuple(merged)


def _are_objects(values: Values) -> bool:
    return all(each.kind in (Kind.INSTANCE, Kind.OBJECT) for each in values)


def _bounded(values: Values) -> Values:
    """The values, or ANYTHING if there are none or too many."""
    if len(values) > _MAX_VALUES:
        values = frozenset(each._replace(key="") if each.kind == Kind.EXTERNAL else each for each in values)
    return values if 0 < len(values) <= _MAX_VALUES else ANYTHING


def _convert(value: Value, step: str) -> Value:
    """The steps that need no look-up: between types, their values and collections of those."""
    if step == chains.DECLARED and value.kind in (Kind.INSTANCE, Kind.SELF, Kind.SEQUENCE, Kind.MAPPING):
        return value
    if step in (chains.INSTANCE, chains.DECLARED):
        if value.kind in (Kind.CLASS, Kind.FUNCTION, Kind.OWN_CLASS):
            return Value(Kind.SELF if value.kind == Kind.OWN_CLASS else Kind.INSTANCE, value.path, value.name)
        return value if value.kind == Kind.EXTERNAL else UNKNOWN
    if step == chains.GIVES:
        return Value(Kind.EXTERNAL, inner=value)
    if step in (chains.SEQUENCE, chains.MAPPING):
        kind = Kind.SEQUENCE if step == chains.SEQUENCE else Kind.MAPPING
        return Value(kind, inner=value if _nesting(value) < _MAX_NESTING else UNKNOWN)
    if value.kind == Kind.SEQUENCE or (value.kind == Kind.MAPPING and step == chains.INDEX):
        return value.inner or UNKNOWN
    return value if step == chains.INDEX and value.kind == Kind.FUNCTION else UNKNOWN  # type arguments


def _collection_result(collection: Value, method: str) -> Value | None:
    if method in _GIVE_ELEMENT:
        return collection.inner
    if method in ("values", "values_mut", "Values"):
        return Value(Kind.SEQUENCE, inner=collection.inner)
    return collection if method in _GIVE_SAME else None


def _nesting(value: Value | None) -> int:
    return 0 if value is None else 1 + _nesting(value.inner)


def _for_receiver(values: Values, member: Value) -> Values:
    """`return self` in a base class gives the class that the method was called on."""
    owner, receiver = (member.path, member.name.rpartition(".")[0]), member.inner
    results = set()
    for value in values:
        if value.kind in (Kind.SELF, Kind.OWN_CLASS):
            subject = receiver if receiver and (value.path, value.name) == owner else None
            is_open = subject is not None and subject.kind in (Kind.SELF, Kind.OWN_CLASS, Kind.SUPER)
            kind = value.kind if is_open else Kind.INSTANCE if value.kind == Kind.SELF else Kind.CLASS
            value = Value(kind, (subject or value).path, (subject or value).name)
        results.add(value)
    return frozenset(results)

"""Follows a form through constants, fields, calls and arguments, to the expressions that it may stand for."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from typing import NamedTuple

from ingest.code import chains
from ingest.code.chains import Chain
from ingest.code.forms import EITHER, Call, Form, Name, Parameter, decode_form
from ingest.code.model import FileParse
from ingest.code.resolve.evaluator import Evaluator
from ingest.code.resolve.facts import Entry, Facts, TooDeep
from ingest.code.resolve.values import NOTHING, Kind, Value, Values

_MOST_DEPTH = 14
_MOST_VALUES = 6
_MOST_STEPS = 4000
_SITES = chains.sites_key("")
_MADE = re.compile(r'\["([A-Z]\w*)",\[')
_CONSTRUCTORS = ("__init__", "constructor", "__construct")


class Frame(NamedTuple):
    """Where a form is read: in which file, and in which call of which function."""

    path: str
    function: str = ""
    call: "Bound | None" = None
    this: "Bound | None" = None


class Bound(NamedTuple):
    """A form, with the frame in which its names are read."""

    form: Form
    frame: Frame

    def at(self, form: Form) -> "Bound":
        return Bound(form, self.frame)


def site_entries(path: str, parse: FileParse) -> Iterator[Entry]:
    """Indexes constructor calls by class name, since a client often gets its address there."""
    for key, encoded in parse.bindings.items():
        if key.endswith(_SITES):
            yield from ((("made", name), (path, key)) for each in encoded for name in _MADE.findall(each))


def spine(form: Form) -> Iterator[Call]:
    """The calls of a method chain such as `a().b().c()`, from the last to the first."""
    while isinstance(form, Call):
        yield form
        form = form.receiver


def is_constructor(function: str) -> bool:
    *holder, name = function.split(".")
    return name in _CONSTRUCTORS or holder[-1:] == [name] or name.startswith("New")


class _Slots(Evaluator):
    """Stops at each binding that has forms, as the plain evaluator does only at fields."""

    def variable(self, path: str, key: str) -> Values:
        if self.facts.binding(path, chains.forms_key(key)) is None:
            return super().variable(path, key)
        return frozenset({Value(Kind.FIELD, path, key, key=key)})


class Tracer:
    def __init__(self, evaluator: Evaluator) -> None:
        self.evaluator = evaluator
        self.facts: Facts = evaluator.facts
        self._slots = _Slots(evaluator.facts)
        self._budget = 0

    def begin(self) -> None:
        """Resets the step budget. Each site gets the same, so that a result does not depend on earlier sites."""
        self._budget = _MOST_STEPS

    @contextmanager
    def fresh_budget(self) -> Iterator[None]:
        """For a memoised answer, which must not depend on the budget left to the site that asks first."""
        left, self._budget = self._budget, _MOST_STEPS
        try:
            yield
        finally:
            self._budget = left

    def sites(self, path: str, source: str) -> list[Form]:
        return [decode_form(each) for each in self.facts.binding(path, chains.sites_key(source)) or ()]

    def values(self, path: str, chain: Chain) -> Values:
        try:
            return self.evaluator.evaluate(path, chain) if chain else NOTHING
        except TooDeep:
            return NOTHING

    def variable(self, path: str, key: str) -> Values:
        try:
            return self.evaluator.variable(path, key)
        except TooDeep:
            return NOTHING

    def contents(self, values: Values) -> Values:
        try:
            return self.evaluator.contents(values)
        except TooDeep:
            return NOTHING

    def function(self, path: str, chain: Chain, kinds: tuple[Kind, ...] = (Kind.FUNCTION,)) -> Value | None:
        try:
            return self.facts.ask(self._function, path, chain, kinds) if chain else None
        except TooDeep:
            return None

    def _function(self, path: str, chain: Chain, kinds: tuple[Kind, ...]) -> Value | None:
        values = self.evaluator.contents(self.evaluator.evaluate(path, chain))
        return min((each for each in values if each.kind in kinds), key=_place, default=None)

    def inside(self, call: Bound, function: Value) -> Frame:
        """The frame of a function's body during a call."""
        receiver = call.form.receiver if isinstance(call.form, Call) else None
        return Frame(function.path, function.name, call, self._object(call.at(receiver), _MOST_DEPTH // 2))

    def follow(self, bound: Bound, depth: int = _MOST_DEPTH) -> list[Bound]:
        """The expressions that a form may stand for. Never empty: what cannot be followed stands for itself."""
        self._budget -= 1
        onward = list(islice(self._onward(bound, depth - 1), _MOST_VALUES)) if depth > 0 and self._budget > 0 else []
        return [end for each in onward for end in self.follow(each, depth - 1)][:_MOST_VALUES] or [bound]

    def _onward(self, bound: Bound, depth: int) -> Iterator[Bound]:
        form, frame = bound
        if isinstance(form, Parameter):
            yield from self._arguments(form, frame)
        elif isinstance(form, Name):
            yield from self._held(form, frame, depth)
        elif isinstance(form, Call) and form.name == EITHER:
            yield from (bound.at(each) for each in form.arguments if each is not None)
        elif isinstance(form, Call) and (function := self.function(frame.path, form.callee)):
            for result in self._forms(function.path, chains.returns_key(function.name)):
                this = self._object(bound.at(form.receiver), depth)
                yield Bound(result, Frame(function.path, function.name, bound, this))

    def _arguments(self, parameter: Parameter, frame: Frame) -> Iterator[Bound]:
        calls = [frame.call] if frame.call and frame.function == parameter.function else []
        if not calls and is_constructor(parameter.function):
            calls = [frame.this] if frame.this else self._known_makers(frame.path, parameter.function)
        for call in calls:
            given = call.form.argument(parameter.place, parameter.name.lower()) if isinstance(call.form, Call) else None
            if given is not None or parameter.default is not None:
                yield call.at(given) if given is not None else Bound(parameter.default, frame)

    def _known_makers(self, path: str, constructor: str) -> list[Bound]:
        """Remembered, since a class may be made in hundreds of files and be met at every step."""
        try:
            return self.facts.ask(self._all_makers, path, constructor)
        except TooDeep:
            return []

    def _all_makers(self, path: str, constructor: str) -> list[Bound]:
        return list(self._makers(path, constructor))

    def _makers(self, path: str, constructor: str) -> Iterator[Bound]:
        made = constructor if constructor.rpartition(".")[2].startswith("New") else constructor.rpartition(".")[0]
        name = made.rpartition(".")[2]
        for other, key in sorted(self.facts.filed_under("made", name)):
            for call in (each for form in self.sites(other, key.removesuffix(_SITES)) for each in spine(form)):
                if call.name == name and (path, made) in map(_place, self.contents(self.values(other, call.callee))):
                    yield Bound(call, Frame(other))

    def _held(self, name: Name, frame: Frame, depth: int) -> Iterator[Bound]:
        holder = self._object(Bound(name.holder, frame), depth)
        if holder and isinstance(holder.form, Call) and (given := holder.form.keyword(name.name.lower())) is not None:
            yield holder.at(given)
            return
        try:
            fields = self.facts.ask(self._fields, frame.path, name.chain)
        except TooDeep:
            return
        for field in fields:
            inner = Frame(field.path, this=holder)
            if forms := self._forms(field.path, field.key):
                yield from (Bound(each, inner) for each in forms)
            else:  # it may be another name for something that has forms
                bound = self.facts.binding(field.path, field.key) or ()
                aliases = (each for each in bound if each[0] in "vgim" and "\t(" not in each)
                yield from (Bound(Name(name.name, each), inner) for each in aliases)

    def _fields(self, path: str, chain: Chain) -> list[Value]:
        values, whole = self._slots.evaluate(path, chain), chains.export_key(chains.WHOLE_MODULE)
        values = values.union(*[self._slots.variable(each.path, whole) for each in values if each.kind == Kind.MODULE])
        return sorted((each for each in values if each.kind == Kind.FIELD), key=_place)

    def _object(self, receiver: Bound, depth: int) -> Bound | None:
        """The call that constructed the receiver. For `self`, or for no receiver, that of the frame's own object."""
        if isinstance(receiver.form, Name | Call | Parameter):
            made = [each for each in self.follow(receiver, depth) if isinstance(each.form, Call)]
            if len(made) == 1:
                return made[0]
        is_own = receiver.form is None or (isinstance(receiver.form, Name) and receiver.form.holder is None)
        return receiver.frame.this if is_own else None

    def _forms(self, path: str, key: str) -> list[Form]:
        forms = map(decode_form, self.facts.binding(path, chains.forms_key(key)) or ())
        return [each for each in forms if each is not None]

    def words(self, path: str, chain: Chain) -> str:
        """The names, types and packages that an expression comes from, in lower case."""
        try:
            return self.facts.ask(self._words, path, chain, 3)
        except TooDeep:
            return ""

    def _words(self, path: str, chain: Chain, depth: int) -> str:
        parts = chain.split(chains.SEPARATOR)[:12]
        words = [word_of(each).lower() for each in parts]
        for length in range(1, len(parts) + 1) if depth and chain else ():
            is_variable = length == 1 and chain[0] == chains.VARIABLE
            sources = [(path, parts[0][1:])] if is_variable else []
            for value in sorted(self.values(path, chains.SEPARATOR.join(parts[:length])), key=_place):
                words.append(value.key.lower() if value.kind in (Kind.EXTERNAL, Kind.INHERITED) else "")
                sources += [(value.path, value.key)] if value.kind == Kind.FIELD else []
                sources += [(value.path, chains.returns_key(value.name))] if value.kind == Kind.FUNCTION else []
            origins = ((at, each) for at, key in dict.fromkeys(sources) for each in self.facts.binding(at, key) or ())
            words += [self.facts.ask(self._words, at, each, depth - 1) for at, each in list(origins)[:4]]
        return " ".join(dict.fromkeys(" ".join(words).split()))


def word_of(part: str) -> str:
    """The name in one part of a chain."""
    if part[:1] in (chains.SELF, chains.OWN_CLASS, chains.FIELD):
        return ""
    return chains.plain_name(part[1:].rpartition("|")[2].partition("#")[0]).replace("::", " ")


def _place(value: Value) -> tuple[str, str]:
    return value.path, value.name

"""Where a Java or Kotlin name leads, and how each of the two sees the other's members."""

import posixpath
import re
from collections.abc import Iterator, Sequence

from ingest.code import chains
from ingest.code.languages import is_test_path, language_of
from ingest.code.model import FileParse
from ingest.code.resolve.facts import Entry
from ingest.code.resolve.modules import nearest
from ingest.code.resolve.namespaces import Namespaces
from ingest.code.resolve.values import NOTHING, UNKNOWN, Kind, Value, Values, external, foreign, only

_METHODS = """add addAll append apply build call charAt clear clone close compareTo contains containsKey equals execute
    filter flush forEach format get getClass getKey getMessage getName getValue hashCode hasNext indexOf isEmpty
    iterator keySet length map name next print println put read remove run set size split start startsWith stream
    substring toArray toString trim value valueOf values write debug info warn error
    let also first last find any all none count toList toSet toInt toLong joinToString flatMap copy invoke use plus"""
_ACCESSOR = re.compile(r"(?:get|set|is)([A-Z])(\w*)\([01]\)")


class JavaModules(Namespaces):
    family = "java"
    standard = ("java", "javax", "jdk", "sun")
    builtin_methods = frozenset(_METHODS.split())
    imports_by_use = True
    has_implicit_receivers = True

    def entries(self, path: str, parse: FileParse) -> Iterator[Entry]:
        yield from super().entries(path, parse)
        if _is_kotlin(path):  # Java finds the top-level functions of `money.kt` in a class `MoneyKt`
            stem = posixpath.basename(path).partition(".")[0]
            name = parse.settings.get("facade", [f"{stem[:1].upper()}{stem[1:]}Kt"])[0]
            yield from ((("facade", package, name), (path, "")) for package, _ in self.declared(path, parse))

    def named(self, importer: str, namespace: str, name: str) -> Values:
        everyone = self.facts.filed_under("member", self.family, namespace, name)
        if not everyone and not _is_kotlin(importer):
            facades = self.facts.filed_under("facade", namespace, name)
            return frozenset(Value(Kind.MODULE, path) for path, _ in nearest(importer, facades))
        if len(everyone) > 1 and all(self.facts.kind(*each) == "function" for each in everyone):
            # Overloads may lie in several files of a package, and the nearest is no likelier than the others.
            return self.values_of(each for each in everyone if self._sees(importer, *each))
        return self.values_of(each for each in nearest(importer, everyone) if self._sees(importer, *each))

    def member(self, module: Value, name: str) -> Values:
        if module.kind != Kind.MODULE:
            return super().member(module, name)
        return self.evaluation.variable(module.path, name) if self.facts.kind(module.path, name) else external(name)

    def implied_member(self, owner: Value, name: str) -> Values:
        own, plain = self.evaluation.classes.own, chains.plain_name(name)
        is_property = name.endswith((chains.READ, chains.WRITTEN))
        if not _is_kotlin(owner.path):
            return (self._java_accessor(owner, name) or own(owner, plain)) if is_property else NOTHING
        if plain == "INSTANCE":
            return only(Kind.INSTANCE, owner.path, owner.name)
        # A data class's `copy`.
        if plain == "copy" and plain != name and not self.facts.is_filed("extension", self.family, plain):
            return frozenset({Value(Kind.EXTERNAL, inner=Value(Kind.INSTANCE, owner.path, owner.name))})
        accessor = _ACCESSOR.fullmatch(name)
        for each in (plain, *([accessor[1].lower() + accessor[2]] if accessor else [])):
            if fields := frozenset(value for value in own(owner, each) if value.kind == Kind.FIELD):
                return fields
        companions = own(owner, "Companion")
        return NOTHING.union(*[own(each, name) or self.implied_member(each, name) for each in companions])

    def _java_accessor(self, owner: Value, name: str) -> Values:
        """As a field whose content is the getter's result."""
        plain = chains.plain_name(name)
        capital = plain[:1].upper() + plain[1:]
        methods = [f"get{capital}(0)", f"{plain}(0)"][: 1 + plain.startswith("is")]
        methods = [f"set{capital.removeprefix('Is')}(1)"] if name.endswith(chains.WRITTEN) else methods
        found = (each for method in methods for each in self.evaluation.classes.own(owner, method))
        found = (each for each in found if each.kind == Kind.FUNCTION)
        return frozenset(Value(Kind.FIELD, each.path, each.name, key=chains.returns_key(each.name)) for each in found)

    def extension(self, order: Sequence[Value], name: str) -> Values | None:
        found = self.extensions_of(order, name)
        if name.endswith(chains.READ):
            return self.values_of((each.path, each.name) for each in found) or None
        return frozenset(each for each in found if self._takes(each.path, each.name, name)) or None

    def extensions(self, path: str, name: str, receivers: Values) -> tuple[list[tuple[str, str]], bool]:
        """Kotlin calls only an extension that is in scope, so its name alone often decides."""
        plain = chains.plain_name(name)
        filed = self.facts.filed_under("extension", self.family, plain) if _is_kotlin(path) else ()
        if not filed:
            return [], False
        visible = {(each.path, each.name) for each in self.facts.ask(self.global_name, path, plain)}
        found = [each for each in filed if each in visible or (each[0] == path and "." in each[1])]
        is_read = name.endswith(chains.READ)  # a property
        found = [each for each in found if (self._is_property(*each) if is_read else self._takes(*each, name))]
        if UNKNOWN not in receivers:  # the receiver is another package's
            found = [each for each in found if not all(value.path for value in self.extended(*each))]
        has_rival = is_read and UNKNOWN in receivers
        has_rival |= plain in self.builtin_methods or not filed >= self.facts.filed_under("method", self.family, plain)
        return found, len(found) == 1 and not has_rival

    def _is_property(self, path: str, name: str) -> bool:
        return any(each.startswith(chains.FIELD) for each in self.facts.binding(path, name) or ())

    def _takes(self, path: str, function: str, marked: str) -> bool:
        return self.facts.binding(path, function + marked.removeprefix(chains.plain_name(marked))) is not None

    def _sees(self, importer: str, path: str, name: str) -> bool:
        is_private = path != importer and _is_kotlin(path) and name in self.facts.settings(path).get("private", ())
        return not is_private and (is_test_path(importer) or not is_test_path(path))

    def global_name(self, path: str, name: str) -> Values:
        """The file's imports, its package, and then its imports on demand."""
        bound = self.facts.binding(path, name)
        is_overloadable = self.facts.kind(path, name) == "function" and all(each[0] == "d" for each in bound or ())
        if bound is not None and not is_overloadable:
            return self.evaluation.variable(path, name)
        for package in self.own_namespaces(path):
            if found := self.named(path, package, name):
                return found
        found, is_open = self.in_stars(path, self.facts.binding(path, chains.STARS) or (), name)
        if found or name[:1].islower():
            return found or self.namespace(path, name) or (foreign("*", name) if is_open else external(name))
        return foreign("*", name) if is_open else external(name)


def _is_kotlin(path: str) -> bool:
    return language_of(path) == "kotlin"

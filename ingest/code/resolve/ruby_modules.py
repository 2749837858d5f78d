"""Where a Ruby name leads. Constants are global, whichever file was required, and any file may reopen a class."""

import posixpath
import re
from collections.abc import Iterator, Sequence

from ingest.code import chains
from ingest.code.languages import family_of, is_test_path, language_of
from ingest.code.model import FileParse
from ingest.code.resolve.facts import Entry
from ingest.code.resolve.modules import Modules, folders_above, nearest
from ingest.code.resolve.namespaces import joined, part_entries, with_outer
from ingest.code.resolve.values import ANYTHING, INHERITED, NOTHING, Kind, Value, Values, external, foreign, only

_METHODS = """all? any? call class clear close collect compact concat count delete detect dig each each_pair
    each_with_index each_with_object empty? eql? fetch find first flat_map flatten format gsub has_key? hash include?
    inject inspect instance_of? is_a? join key? keys kind_of? lambda last length loop map match match? max merge
    merge! message min name new nil? open p pop present? blank? print proc push puts raise read reduce reject require
    require_relative respond_to? select send shift size slice sleep sort sort_by split start_with? strip sub sum to
    to_a to_f to_h to_i to_json to_s to_sym uniq unshift update values warn write block_given? private protected
    public include extend"""
_LOAD_PATH = re.compile(r"(?:^|/)(?:lib|spec|test)/(?=(.+)\.rb$)")
_FINDS_ONE = re.compile(r"find(?:_by\w*|_sole_by|_or_\w+_by)?!?|create!?|first!?|last!?|take!?")
_FINDS_MANY = ("all", "where", "order", "includes", "joins", "limit", "unscoped", "find_each")


class RubyModules(Modules):
    builtin_methods = frozenset(_METHODS.split())
    imports_by_use = True  # as with an autoloader
    reopens_classes = True
    has_magic_results = True

    def entries(self, path: str, parse: FileParse) -> Iterator[Entry]:
        if language_of(path) in ("Gemfile", "package.gemspec"):
            yield ("ruby project", next(folders_above(path))), (path, "")
        if family_of(path) != "ruby":
            return
        # What a test adds to a class is not there when the product runs.
        yield from () if is_test_path(path) else part_entries(path, parse)
        yield from ((("ruby file", each[1]), (path, "")) for each in _LOAD_PATH.finditer(path))
        for kind in ("constants", "functions"):
            yield from ((("ruby", kind, name), (path, name)) for name in parse.settings.get(kind, ()))
        for name in (*parse.settings.get("namespaces", ()), *parse.settings.get("constants", ())):
            yield from ((("ruby namespace", each), (path, "")) for each in with_outer(name)[:-1])

    def is_top_level(self, path: str, qualname: str) -> bool:
        return self.facts.kind(path, qualname) == "class"

    def own_export(self, path: str, name: str) -> Values | None:
        return NOTHING

    def locate(self, importer: str, specifier: str) -> Values:
        stem = specifier.removesuffix(".rb")
        if not stem:
            return only(Kind.MODULE, importer)
        if stem.startswith("."):
            path = posixpath.normpath(f"{next(folders_above(importer))}{stem}.rb")
            return only(Kind.MODULE, path) if self.facts.exists(path) else ANYTHING
        files = nearest(importer, self.facts.filed_under("ruby file", stem))
        return frozenset(Value(Kind.MODULE, path) for path, _ in files) or external()

    def global_name(self, path: str, name: str) -> Values:
        around, _, written = name.rpartition("|")
        first, *rest = written.split("::")
        values = self._lexical(path, around, first)
        for each in rest:
            values = self.evaluation.step(values, chains.MEMBER + each)
        return values

    def _lexical(self, path: str, around: str, name: str) -> Values:
        """A constant: in the modules around it, then in the ancestors of the innermost, then at the top."""
        nesting = around.removeprefix("!").split()
        for outer in reversed(nesting):
            if found := self._constant(path, joined(outer, name)):
                return found
        innermost = self._constant(path, nesting[-1]) if nesting and around[0] != "!" else NOTHING
        inherited = (self._inherited_constant(each, name) for each in innermost if each.kind == Kind.CLASS)
        return next(inherited, NOTHING) or self._constant(path, name) or foreign(name)

    def _constant(self, importer: str, name: str) -> Values:
        return (
            self.facts.ask(self._find_constant, importer, name)
            if self.facts.is_filed("ruby namespace", name)
            else NOTHING
        )

    def _find_constant(self, importer: str, name: str) -> Values:
        everyone = self.facts.filed_under("ruby", "constants", name)
        places = [each for each in everyone if not is_test_path(each[0])]
        if not places and is_test_path(importer):
            places = nearest(importer, everyone)
        if len(places) > 1:
            project = self._project(importer)
            places = [each for each in places if self._project(each[0]) == project] or places
        if places:
            return self.evaluation.variable(*min(places, key=self._rank))
        users = self.facts.filed_under("ruby namespace", name)
        is_seen = is_test_path(importer) or not all(is_test_path(path) for path, _ in users)
        return frozenset({Value(Kind.FOLDER, name, "ruby", key=importer)}) if is_seen else NOTHING

    def _rank(self, place: tuple[str, str]) -> tuple[bool, bool, int, str]:
        """Of the files that open a class, the one that is named after it stands for all."""
        path, name = place
        is_namesake = f"/{path}".replace("_", "").endswith(f"/{name.rpartition('.')[2].lower()}.rb")
        return not is_namesake, self.facts.binding(path, chains.bases_key(name)) is None, path.count("/"), path

    def _project(self, path: str) -> str:
        return next((each for each in folders_above(path) if self.facts.is_filed("ruby project", each)), "")

    def _inherited_constant(self, owner: Value, name: str) -> Values:
        ancestors = (each for each in self.evaluation.classes.order(owner)[1:] if each.kind == Kind.CLASS)
        return next(filter(None, (self._constant(each.path, joined(each.name, name)) for each in ancestors)), NOTHING)

    def member(self, module: Value, name: str) -> Values:
        if module.kind == Kind.FOLDER:
            return self._constant(module.key, joined(module.path, name)) or foreign(*module.path.split("."), name)
        return self._function(module.path, name) or self._unknown(module.path, name) or external(name)

    def _function(self, importer: str, name: str) -> Values:
        """A method that is defined at the top level, which every object has."""
        places = nearest(importer, self.facts.filed_under("ruby", "functions", name))
        found = frozenset(Value(Kind.FUNCTION, *each) for each in places)
        # Scripts have functions of the same name, and a framework may have one too.
        return found | ANYTHING if any(path != importer for path, _ in places) else found

    def _unknown(self, path: str, name: str) -> Values:
        """Unknown if the repo has a method of this name, which a mixin or a subclass may bring here."""
        has_namesake = any(self.facts.is_filed("method", each, name) for each in ("ruby", path))
        return ANYTHING if has_namesake and name not in self.builtin_methods else NOTHING

    def special_member(self, receiver: Value, name: str) -> Values | None:
        classes = self.evaluation.classes
        if name[:1].isupper():
            own = self._constant(receiver.path, joined(receiver.name, name))
            return own or self._inherited_constant(receiver, name) or foreign(*receiver.name.split("."), name)
        if name.startswith("@"):
            return classes.declared(receiver, name) or ANYTHING
        order = classes.order(receiver)
        if receiver.kind in (Kind.CLASS, Kind.OWN_CLASS):
            return self._of_class(receiver, order, name)
        if found := classes.declared(receiver, name):
            return found
        if name == "class":
            kind = Kind.OWN_CLASS if receiver.kind == Kind.SELF else Kind.CLASS
            return _giving(name, Value(kind, receiver.path, receiver.name))
        is_mixin = receiver.name in self.facts.settings(receiver.path).get("mixins", ())
        if receiver.kind == Kind.SELF and (found := self._function(receiver.path, name)):
            return found
        if not is_mixin and any(each.kind == Kind.EXTERNAL and each.key for each in order):
            return None
        return self._unknown(receiver.path, chains.plain_name(name)) or INHERITED

    def _of_class(self, receiver: Value, order: Sequence[Value], name: str) -> Values:
        classes = self.evaluation.classes
        whole = order[0]._replace(kind=receiver.kind) if receiver.kind == Kind.CLASS else receiver
        if name == "new":
            return frozenset({whole})
        for owner in (each for each in order if each.kind == Kind.CLASS):
            found = classes.own(owner, name + chains.SINGLETON) or self._extended(owner, name)
            if found:
                return frozenset(each._replace(inner=receiver) for each in found)
        if any(each.kind == Kind.EXTERNAL and each.key.startswith("ActiveRecord") for each in order):
            record = Value(Kind.INSTANCE, whole.path, whole.name)
            if _FINDS_ONE.fullmatch(name) or name in _FINDS_MANY:
                return _giving(name, Value(Kind.SEQUENCE, inner=record) if name in _FINDS_MANY else record)
        if name == "instance":  # of the Singleton mixin
            return _giving(name, Value(Kind.INSTANCE, whole.path, whole.name))
        has_framework = any(each.kind == Kind.EXTERNAL and each.key for each in order)
        return INHERITED if has_framework else self._unknown(receiver.path, name) or INHERITED

    def _extended(self, owner: Value, name: str) -> Values:
        """By `extend`, or by the convention that a mixin's `ClassMethods` extend the class that includes it."""
        classes, modules = self.evaluation.classes, list(self._constant(owner.path, f"{owner.name}.ClassMethods"))
        for part in classes.parts(owner):
            bound = self.facts.binding(part.path, chains.extended_key(part.name)) or ()
            modules += [each for chain in reversed(bound) for each in self.evaluation.evaluate(part.path, chain)]
        found = (
            classes.declared(each._replace(kind=Kind.INSTANCE), name) for each in modules if each.kind == Kind.CLASS
        )
        return next(filter(None, found), NOTHING)


def _giving(name: str, result: Value) -> Values:
    """A builtin method with a known result."""
    return frozenset({Value(Kind.EXTERNAL, name=name, inner=result)})

"""Where a PHP name leads: to the file that declares it in that namespace, or that Composer would load for it."""

import posixpath
from collections.abc import Sequence

from ingest.code.resolve.modules import folders_above
from ingest.code.resolve.namespaces import Namespaces, joined
from ingest.code.resolve.values import ANYTHING, Kind, Value, Values, external, only

_METHODS = """add all count current filter first format get getCode getMessage getName getValue has key map method next
    set toArray valid where with"""


class PhpModules(Namespaces):
    family = "php"
    standard = ()
    builtin_methods = frozenset(_METHODS.split())
    imports_by_use = True
    has_magic_results = True

    def global_name(self, path: str, name: str) -> Values:
        namespace, _, name = name.rpartition("|")
        return self.named(path, namespace, name) or self.named(path, "", name) or external(name)

    def locate(self, importer: str, specifier: str) -> Values:
        if specifier.startswith("."):
            path = posixpath.normpath(next(folders_above(importer)) + specifier)
            return only(Kind.MODULE, path) if self.facts.exists(path) else ANYTHING
        namespace, _, name = specifier.rpartition(".")
        return self.named(importer, namespace, name) or (self.outside(specifier) if namespace else external(name))

    def named(self, importer: str, namespace: str, name: str) -> Values:
        everyone = self.facts.filed_under("member", self.family, namespace, name)
        if len(everyone) > 1 and all(path != importer for path, _ in everyone):
            loaded = [each for each in everyone if self._is_autoloaded(each[0], joined(namespace, name))]
            if len(loaded) == 1:
                return self.values_of(loaded)
        return super().named(importer, namespace, name)

    def _is_autoloaded(self, path: str, name: str) -> bool:
        """Whether PSR-4 puts the class in this file."""
        for home in folders_above(path):
            for key, folders in self.facts.settings(f"{home}composer.json").items():
                if key.startswith("psr-4 ") and name.startswith(prefix := key.removeprefix("psr-4 ")):
                    file = name.removeprefix(prefix).replace(".", "/") + ".php"
                    if any(posixpath.normpath(f"{home}{each}/{file}") == path for each in folders):
                        return True
        return False

    def extension(self, order: Sequence[Value], name: str) -> Values | None:
        """No compiler has checked the member: a subclass, a trait's user or `__call` may have it."""
        return ANYTHING

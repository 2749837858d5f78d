"""Whatever may lead straight to some code.

It would rather find too much than too little. So, unlike `ImpactWalk`, it also goes by names, from a nested function to
the one around it, and from a method that is called indirectly to all who use its class.
"""

import posixpath
import re
from collections.abc import Iterator

from graph.query.impact.hierarchy import has_namesake, holders, last_name, owner_of
from graph.query.impact.runners.commands import runner_of
from graph.query.impact.runners.project import Project
from graph.query.impact.walk import needs_no_call
from graph.snapshot.documents import Document, Partition
from graph.text.terms import terms_of

_MOST_NAMING = 300
# Methods that loops, operators, formatting and standard libraries call, whoever else does.
_IMPLICIT = """next into_iter poll drop deref deref_mut fmt eq cmp partial_cmp hash from index default clone iterator
    hasNext close toString equals hashCode compareTo GetEnumerator MoveNext Dispose ToString Equals GetHashCode
    CompareTo String Error Read Write Less ServeHTTP MarshalJSON UnmarshalJSON each to_s toJSON then"""
_CALLED_BY_LANGUAGE = frozenset(_IMPLICIT.split())


class Users:
    def __init__(self, project: Project) -> None:
        self._project, self._context, self._corpus = project, project.context, project.corpus

    def of(self, code: Document, *, is_changed: bool) -> Iterator[Document]:
        return self._in_tests(code) if code.is_test else self._in_product(code, is_changed=is_changed)

    def _in_product(self, code: Document, *, is_changed: bool) -> Iterator[Document]:
        if code.kind == "file":
            yield from self._project.referrers(code, "IMPORTS")
            return
        users = [each for each in self._project.referrers(code, "CALLS", "EXTENDS", "USES") if each.id != code.id]
        holder = owner_of(self._context, code) or self._receiver(code) or next(holders(self._context, code), code)
        named = self._naming(code) if is_changed or not users else []
        yield from (*users, *named)
        is_implicit = needs_no_call(code) or last_name(code) in _CALLED_BY_LANGUAGE
        is_indirect = is_implicit or not users or self._project.hierarchy.overridden(code)
        # To load a file is to run its variables and classes, but not its functions.
        if holder.kind == "function" or (is_indirect and (holder.kind == "class" or code.kind != "function")):
            yield holder

    def _in_tests(self, code: Document) -> Iterator[Document]:
        """What nothing refers to is taken to be run by the framework, for all the tests around it."""
        around = list(holders(self._context, code))
        if case := next((each for each in around if each.kind == "test"), None):
            yield case
            return
        users = self._project.referrers(code, "CALLS", "EXTENDS", "USES")
        yield from (*users, *(each for each in self._corpus.members(code) if each.kind == "test"))
        if code.kind == "file":
            if posixpath.basename(code.path) == "conftest.py":
                folder = code.path.removesuffix("conftest.py")
                yield from (x for path, own in self._project.tests.items() if path.startswith(folder) for x in own)
            yield from self._project.referrers(code, "IMPORTS") if code.path not in self._project.tests else ()
        elif around and around[0].kind != "file":
            yield around[0]
        elif not users and not self._is_suite(code):
            is_for_all = "autouse" in self._project.code_of(code)
            yield from ([] if is_for_all else self._naming(code)) or around

    def _is_suite(self, code: Document) -> bool:
        return any(each.kind == "test" for each in self._corpus.members(code))

    def _receiver(self, method: Document) -> Document | None:
        """Go and Rust may declare a method in another file than its type."""
        name = method.qualname.rpartition(".")[0]
        namesakes = self._corpus.symbols_by_name.get(name.lower(), [])
        classes = [each for each in namesakes if each.kind == "class" and each.qualname == name]
        near = [each for each in classes if posixpath.dirname(each.path) == posixpath.dirname(method.path)]
        return next(iter(near or classes), None)

    def _naming(self, code: Document) -> list[Document]:
        """Symbols that have its name in their code, if no other symbol is called so."""
        name, runner = last_name(code), runner_of(code.path)
        if needs_no_call(code) or not (terms := terms_of(name)[-1:]):
            return []
        if not code.is_test and has_namesake(self._corpus, code):
            return []
        partitions = [Partition.TEST_SYMBOL, *([] if code.is_test else [Partition.SYMBOL])]
        having = (each for partition in partitions for each in self._corpus.having(partition, terms))
        others = [
            each for each in having if each.kind != "class" and each.id != code.id and runner_of(each.path) == runner
        ][:_MOST_NAMING]

        def search() -> list[int]:
            # A pattern that begins with a literal is searched many times as fast.
            word = re.compile(rf"{re.escape(name)}(?<!\w{re.escape(name)})(?!\w)")
            self._project.load(each.path for each in others)
            return [place for place, each in enumerate(others) if word.search(self._project.code_of(each))]

        key = "naming", name, *(each.serial for each in others)
        return [others[place] for place in self._context.sources.corpora.value(key, search)] if others else []

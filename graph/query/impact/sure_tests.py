"""Finds a test that cannot fail to run some code."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from operator import attrgetter

from graph.breadth_first import Frontier, breadth_first
from graph.query.impact.hierarchy import has_namesake, holders, is_constructor, last_name, owner_of
from graph.query.impact.runners.project import Project
from graph.snapshot.documents import Document

_MOST_HOPS = 4
_MOST_EXAMINED = 40
# These are on a line, or on one that it is indented under, where the line may not run.
_CONDITION = re.compile(
    r"\b(?:if|elif|else|unless|for|foreach|while|case|when|default|switch|select|match|except|catch|rescue|lambda|func"
    r"|function|def|fn|and|or|go)\b|&&|\|\||\?|=>|->"
)
_EXIT = re.compile(r"\b(?:return|yield)\b")
_NOT_RUN = re.compile(
    r"(?i:skip|\b(?:xfail|xit|xdescribe|assume\w+)\b)|^\s*@_?(?:needs|requires|only)|\.todo\b|@Disabled|@Enabled|[@\[]Ignore|#\[ignore"
    r"|DISABLED_|\[Explicit|\bmark\.(?!parametrize|usefixtures|filterwarnings|asyncio|anyio|django_db)",
    re.MULTILINE,
)
_NO_MEMBER = r"(?!\.(?![cm]?[jt]sx?\b)\w)"
_MOCK = re.compile(r"(?i)mock|patch|stub|spy|fake|substitute")


class SureTests:
    def __init__(self, project: Project) -> None:
        self._project, self._context, self._corpus = project, project.context, project.corpus

    def of(self, code: Document) -> Document | None:
        """A test that calls the code, by way of calls that depend on no condition."""

        ways = {code.id: [code]}

        def onward(frontier: Frontier[Document]) -> Iterator[Document]:
            nodes = frontier.nodes[:_MOST_EXAMINED] if frontier.depth < _MOST_HOPS else []
            for each in (each for each in nodes if each.kind != "test"):
                for caller in self._sure_callers(each):
                    ways.setdefault(caller.id, [*ways[each.id], caller])
                    yield caller

        found = (each for _, each in breadth_first([code], onward, key=attrgetter("id")))
        return next((each for each in found if each.kind == "test" and self._runs(each, ways[each.id][:-1])), None)

    def _sure_callers(self, callee: Document) -> Iterator[Document]:
        if is_constructor(callee) and (owner := owner_of(self._context, callee)):
            yield from (each for each in self._calling(owner) if self._always_calls(each, last_name(owner)))
        yield from (each for each in self._calling(callee) if self._always_calls(each, last_name(callee)))

    def _calling(self, callee: Document) -> list[Document]:
        callers = self._project.referrers(callee, "CALLS", is_certain=True)
        if (
            callers
            and callee.kind == "function"
            and has_namesake(self._corpus, callee)
            and (owner := owner_of(self._context, callee))
        ):
            namesakes = self._corpus.symbols_by_name.get(last_name(callee).lower(), ())
            if {each.qualname.rpartition(".")[0] for each in namesakes} & self._subclasses(owner):
                return []
        return sorted(callers, key=lambda each: each.kind != "test")[:_MOST_EXAMINED]

    def _subclasses(self, owner: Document) -> set[str]:
        return {each.qualname for each in self._project.hierarchy.subclasses(owner)}

    def _always_calls(self, caller: Document, name: str) -> bool:
        if caller.kind not in ("function", "test"):
            return False
        call = re.compile(rf"(?<!\w){re.escape(name)}\s*[(<\[{{]")
        lines = [each for each in self._project.code_of(caller).split("\n") if each.strip()]
        start = next((at for at, line in enumerate(lines) if last_name(caller) in line), 0)
        # A test's own loops and branches are there to be run.
        conditions: list[int] = []
        for line in ["".join(re.split(r"\{|\): ", lines[start], maxsplit=1)[1:]), *lines[start + 1 :]] if lines else ():
            indent = len(line) - len(line.lstrip())
            conditions = [each for each in conditions if each < indent]
            if found := call.search(line):
                head = re.sub(r"^\s*(?:if|switch|match|while|for .*?(?: in|range))\b", "", line[: found.start()])
                is_plain = not (
                    conditions or _CONDITION.search(head) or re.search(r"\b(?:if|for)\b", line[found.end() :])
                )
                if is_plain or caller.kind == "test":
                    return True
            if _EXIT.search(line) and caller.kind != "test":
                return False
            conditions += [indent] if _CONDITION.search(line) and not line.lstrip().startswith(")") else []
        return False

    def _runs(self, test: Document, way: Sequence[Document]) -> bool:
        """Whether nothing hints that the test is skipped, or replaces a function on the way with a mock."""
        own, whole = self._project.code_of(test), self._project.blob(test.path).code(test.path)
        heads = [
            self._project.code_of(each).partition(last_name(each))[0]
            for each in holders(self._context, test)
            if each.qualname
        ]
        marks = [each for each in whole if each.startswith(("pytestmark", "pytest.")) or "importorskip" in each]
        if test.path.endswith(".go") and not last_name(test).startswith("Test"):
            return False
        if _NOT_RUN.search("\n".join([own, *heads, *marks])) or _MOCK.search(own):
            return False
        # To replace another member of a module leaves these as they are.
        modules = {re.escape(posixpath.basename(each.path).partition(".")[0]) + _NO_MEMBER for each in way}
        names = {re.escape(name) for each in way for name in each.qualname.split(".")}
        named = re.compile(rf"\b(?:{'|'.join(sorted(modules | names))})(?!\w)")
        return not any(_MOCK.search(line) and named.search(line) for line in whole)

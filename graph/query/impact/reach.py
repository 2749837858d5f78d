"""The tests that may run some code, at any distance, and those that cannot fail to."""

import posixpath
import re
from collections.abc import Iterable, Iterator, Sequence

from graph.breadth_first import Frontier, breadth_first
from graph.query.impact.dependence import Inbound, dependants, dependence
from graph.query.impact.hierarchy import ClassHierarchy, Overridden, holders, is_constructor, last_name, owner_of
from graph.query.impact.runners.commands import runner_of
from graph.query.impact.runners.project import Project
from graph.query.impact.walk import needs_no_call
from graph.snapshot.documents import Document, Partition
from graph.store.walks import OutOfTime, Route
from graph.text.terms import terms_of

_MOST_NODES = 2000
_SECONDS = 15.0
_HOPS_AHEAD = 6
_MOST_SURE_HOPS = 4
_MOST_EXAMINED = 40
_MOST_NAMING = 300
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
_MOCK = re.compile(r"(?i)mock|patch|stub|spy|fake|substitute")


class Reach:
    """Walks from changed code to whatever may lead to it.

    It would rather find too much than too little. So, unlike `ImpactWalk`, it also goes by names, from a nested
    function to the one around it, and from a method that is called indirectly to all who use its class.
    """

    def __init__(self, project: Project, starts: Sequence[Document]) -> None:
        self._project, self._context, self._corpus = project, project.context, project.corpus
        budgets = Route(fan_out=_MOST_NODES, max_nodes=_MOST_NODES, seconds=_SECONDS)
        self._adjacency = dependence(self._context, budgets)
        self._bases = Overridden(self._context, self._adjacency)
        self._links: dict[str, list[Inbound]] = {}
        self._users: dict[str, list[Document]] = {}
        self._starts = {each.id for each in starts}
        self.is_cut = False

    def leading_to(self, starts: Iterable[Document], *, hops: int = _MOST_NODES) -> list[tuple[int, Document]]:
        """With the starts, nearest first."""
        found = [(0, each) for each in starts]

        def onward(frontier: Frontier[Document]) -> list[Document]:
            if frontier.depth >= hops:
                return []
            self._load(frontier.nodes, min(hops - frontier.depth, _HOPS_AHEAD))
            return [user for each in frontier.nodes for user in self._users_of(each)]

        try:
            for each in breadth_first([each for _, each in found], onward, key=lambda each: each.id):
                found.append(each)
                if len(self._users) > _MOST_NODES:
                    raise OutOfTime
        except OutOfTime:
            self.is_cut = True
        return found

    def chances(self, way: Sequence[tuple[int, Document]]) -> dict[str, float]:
        """For each id on a way from `leading_to`, the chance that a random walk away from the starts comes by."""
        depths = {each.id: hops for hops, each in way}
        chances = {each.id: 0.0 if hops else 1.0 for hops, each in way}
        for hops, code in way:
            users = self._users.get(code.id, [])
            for user in (each for each in users if each.id in depths):
                if depths[user.id] > hops or user.kind == "test":
                    chances[user.id] += chances[code.id] / len(users)
        return chances

    def sure_test(self, code: Document) -> Document | None:
        """A test that calls the code, by way of calls that depend on no condition."""

        def onward(frontier: Frontier[Document]) -> Iterator[Document]:
            if frontier.depth < _MOST_SURE_HOPS:
                self._load(nodes := frontier.nodes[:_MOST_EXAMINED], _MOST_SURE_HOPS + 1 - frontier.depth)
                yield from (caller for each in nodes for caller in self._sure_callers(each))

        try:
            found = (each for _, each in breadth_first([code], onward, key=lambda each: each.id))
            return next((each for each in found if each.kind == "test" and self._runs(each, code)), None)
        except OutOfTime:
            return None

    def _load(self, nodes: Sequence[Document], hops: int) -> None:
        if new := {each.id: each for each in nodes if each.id not in self._links and each.kind != "test"}:
            found = dependants(self._context, self._adjacency, new, hops=hops)
            self._links |= found.edges
            self.is_cut |= found.is_cut
            self._bases.load(new.values())

    def _sources(self, code: Document, *types: str, is_certain: bool = False) -> list[Document]:
        links = (each for each in self._links.get(code.id, ()) if each.type in types)
        ids = (each.source for each in links if each.confidence == "certain" or not is_certain)
        return list(filter(None, map(self._corpus.documents.get, ids)))

    def _users_of(self, code: Document) -> list[Document]:
        if code.kind == "test":
            return []
        if code.id not in self._users:
            self._users[code.id] = list(self._in_tests(code) if code.is_test else self._in_product(code))
        return self._users[code.id]

    def _in_product(self, code: Document) -> Iterator[Document]:
        if code.kind == "file":
            yield from self._sources(code, "IMPORTS")
            return
        users = [each for each in self._sources(code, "CALLS", "USES", "EXTENDS") if each.id != code.id]
        holder = owner_of(self._context, code) or self._receiver(code) or next(holders(self._context, code), code)
        named = self._naming(code) if code.id in self._starts or not users else []
        yield from (*users, *named)
        is_indirect = needs_no_call(code) or self._bases.of(code) or not users
        # To load a file is to run its variables and classes, but not its functions.
        if holder.kind == "function" or (is_indirect and (holder.kind == "class" or code.kind != "function")):
            yield holder

    def _in_tests(self, code: Document) -> Iterator[Document]:
        """What nothing refers to is taken to be run by the framework, for all the tests around it."""
        around = list(holders(self._context, code))
        if case := next((each for each in around if each.kind == "test"), None):
            yield case
            return
        users = self._sources(code, "CALLS", "USES", "EXTENDS")
        yield from (*users, *(each for each in self._corpus.members(code) if each.kind == "test"))
        if code.kind == "file":
            if posixpath.basename(code.path) == "conftest.py":
                folder = code.path.removesuffix("conftest.py")
                yield from (x for path, own in self._project.tests.items() if path.startswith(folder) for x in own)
            yield from self._sources(code, "IMPORTS") if code.path not in self._project.tests else ()
        elif around and around[0].kind != "file":
            yield around[0]
        elif not users and not self._is_suite(code):
            is_for_all = "autouse" in self.text(code)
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
        known = self._corpus.derived("symbols that name one", dict[str, list[Document]])
        if code.id not in known:
            known[code.id] = self._find_naming(code)
        return known[code.id]

    def _find_naming(self, code: Document) -> list[Document]:
        name, runner = last_name(code), runner_of(code.path)
        if needs_no_call(code) or not (terms := terms_of(name)[-1:]):
            return []
        if not code.is_test and self._has_namesake(code):
            return []
        partitions = [Partition.TEST_SYMBOL, *([] if code.is_test else [Partition.SYMBOL])]
        having = (each for partition in partitions for each in self._corpus.having(partition, terms))
        # A pattern that begins with a literal is searched many times as fast.
        word = re.compile(rf"{re.escape(name)}(?<!\w{re.escape(name)})(?!\w)")
        others = [
            each for each in having if each.kind != "class" and each.id != code.id and runner_of(each.path) == runner
        ]
        self._project.load(each.path for each in others[:_MOST_NAMING])
        return [each for each in others[:_MOST_NAMING] if word.search(self.text(each))]

    def _has_namesake(self, code: Document) -> bool:
        return any(each.id != code.id for each in self._corpus.symbols_by_name.get(last_name(code).lower(), ()))

    def _sure_callers(self, callee: Document) -> Iterator[Document]:
        if is_constructor(callee) and (owner := owner_of(self._context, callee)):
            self._load([owner], 1)
            yield from (each for each in self._calling(owner) if self._always_calls(each, last_name(owner)))
        yield from (each for each in self._calling(callee) if self._always_calls(each, last_name(callee)))

    def _calling(self, callee: Document) -> list[Document]:
        callers = self._sources(callee, "CALLS", is_certain=True)
        if (
            callers
            and callee.kind == "function"
            and self._has_namesake(callee)
            and (owner := owner_of(self._context, callee))
        ):
            namesakes = self._corpus.symbols_by_name.get(last_name(callee).lower(), ())
            if {each.qualname.rpartition(".")[0] for each in namesakes} & self._subclasses(owner):
                return []
        return sorted(callers, key=lambda each: each.kind != "test")[:_MOST_EXAMINED]

    def _subclasses(self, owner: Document) -> set[str]:
        return {each.qualname for each in ClassHierarchy(self._context, "in").of(owner)}

    def _always_calls(self, caller: Document, name: str) -> bool:
        if caller.kind not in ("function", "test"):
            return False
        call = re.compile(rf"(?<!\w){re.escape(name)}\s*[(<\[{{]")
        lines = [each for each in self.text(caller).split("\n") if each.strip()]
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

    def _runs(self, test: Document, code: Document) -> bool:
        """Whether nothing hints that the test is skipped, or replaces the code with a mock."""
        own, whole = self.text(test), self._lines(test.path)
        heads = [
            self.text(each).partition(last_name(each))[0] for each in holders(self._context, test) if each.qualname
        ]
        marks = [each for each in whole if each.startswith(("pytestmark", "pytest.")) or "importorskip" in each]
        if test.path.endswith(".go") and not last_name(test).startswith("Test"):
            return False
        if _NOT_RUN.search("\n".join([own, *heads, *marks])) or _MOCK.search(own):
            return False
        names = {last_name(code), *code.qualname.split("."), posixpath.basename(code.path).partition(".")[0]}
        return not any(_MOCK.search(line) and names.intersection(re.findall(r"\w+", line)) for line in whole)

    def text(self, symbol: Document) -> str:
        lines, ranges = self._lines(symbol.path), self._project.blob(symbol.path).outline.get(symbol.qualname, ())
        return "\n".join(line for first, last in ranges for line in lines[first - 1 : last])

    def _lines(self, path: str) -> list[str]:
        """Without comments."""
        return self._project.blob(path).code(path)

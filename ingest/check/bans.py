"""Where code does what a rule forbids."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import takewhile

from graph.model.check import Place
from graph.model.ids import symbol_id
from graph.model.parts import Ban
from graph.query.check.inspecting import Violation
from graph.text.path_patterns import matches
from ingest.check.trees import Tree
from ingest.code import chains
from ingest.code.chains import Chain
from ingest.code.languages import family_of
from ingest.code.resolve.facts import TooDeep
from ingest.code.resolve.values import UNKNOWN, Kind, Value
from ingest.code.usage import name_in

_JOINTS = re.compile(r"[./:\\]+")


def violations(tree: Tree, ban: Ban, paths: Sequence[str]) -> Iterator[Violation]:
    for path, blob in tree.blobs(filter(tree.is_parsed, paths)).items():
        if ban.imports:
            yield from _imports(tree, ban.imports, path)
        # Parsing every file of a large repo would take long, and a call under another name needs an import of this one.
        elif ban.calls and any(each in blob.text for each in _names(tree, ban.calls)):
            yield from _calls(tree, ban.calls, path)


def _parts(name: str) -> list[str]:
    return [each for each in _JOINTS.split(name.strip('<>"()').removeprefix("node:")) if each]


def _spelled(tree: Tree, path: str, chain: Chain, depth: int = 0) -> list[str]:
    """The parts of a dotted name, with what it was imported as spelled out. It ends before the first call."""
    head, *steps = chain.split(chains.SEPARATOR)
    names = [name_in(each) for each in takewhile(lambda step: step[0] == chains.MEMBER, steps)]
    if head[0] == chains.MODULE:
        return [*_parts(head[1:]), *(each for each in names if each != "default")]
    bound = tree.evaluator.facts.binding(path, head[1:] if head[0] == chains.VARIABLE else name_in(head)) or ()
    parse = tree.parse(path)
    if len(bound) == 1 and depth < 3 and (bound[0][0] == chains.MODULE or (parse and bound[0] in parse.imports)):
        return [*_spelled(tree, path, bound[0], depth + 1), *names]
    return [name_in(head), *names]


def _imports(tree: Tree, banned: str, path: str) -> Iterator[Violation]:
    parse, wanted = tree.parse(path), _parts(banned)
    if parse is None or matches(banned, path):
        return
    is_hit = False
    written = [each for each in tree.imports(path) if each[1:2] != "."]
    if family_of(path) in ("rust", "java", "csharp") and len(wanted) > 1:  # These need no import for a full name.
        written += [chain for each in parse.references.values() for chain in each]
    if any(_spelled(tree, path, each)[: len(wanted)] == wanted for each in written):
        is_hit, word = True, wanted[-1]
    else:
        links = (each for each in tree.resolver.link(path).links if each.type == "IMPORTS")
        files = [each.target_path for each in links if _is_in(banned, each.target_path)]
        files += [each for chain in tree.imports(path) for each in _folders(tree, path, chain) if _is_in(banned, each)]
        is_hit = bool(files) and not _is_in(banned, path)
        word = (
            next((each for each in reversed(_parts(files[0])[:-1]) if each in tree.blob(path).text), "")
            if files
            else ""
        )
    if is_hit:
        usage = tree.usage(path)
        yield Violation(
            symbol_id(tree.repo, path, ""), Place(path=path, line=usage.line_at(usage.find(word))), "certain"
        )


def _folders(tree: Tree, path: str, chain: Chain) -> Iterator[str]:
    """A file in each Go package that is imported, even if nothing of it is used."""
    packages = (each for each in tree.evaluate(path, chain) if (each.kind, each.name) == (Kind.FOLDER, "go"))
    yield from (each.path.replace("\t", ".") + "_.go" for each in packages)


def _is_in(banned: str, path: str) -> bool:
    """Whether a file is the module or lies in it, by a path pattern or by a dotted name such as `app.db`."""
    return matches(banned, path) or (
        len(parts := _parts(banned)) > 1
        and "/" not in banned
        and f".{'.'.join(parts)}." in f".{'.'.join(_parts(path))}"
    )


def targets(tree: Tree, banned: str) -> list[str]:
    """The ids of the repo's symbols that a name stands for, also if they have been renamed since."""
    path, _, name = (
        banned.removeprefix(f"{tree.repo}:").rpartition("::") if "." in banned.partition("::")[0] else ("", "", banned)
    )
    wanted, corpus = _parts(name), tree.corpus

    def is_meant(entity_id: str) -> bool:
        own_path, _, qualname = entity_id.partition(":")[2].partition("::")
        spelled = [*_parts(own_path)[:-1], *_parts(qualname)]
        in_package = [*_parts(own_path)[:-2], *_parts(qualname)]
        is_named = wanted in (spelled[-len(wanted) :], in_package[-len(wanted) :])
        return bool(qualname) and is_named and (not path or matches(path, own_path))

    if found := [each.id for each in corpus.symbols_by_name.get(wanted[-1].lower(), ()) if is_meant(each.id)]:
        return found
    return corpus.history.present(corpus.history.follow(each) for each in corpus.history.moved_ids if is_meant(each))


def _names(tree: Tree, banned: str) -> set[str]:
    return {_parts(banned)[-1], *(_parts(each)[-1] for each in targets(tree, banned))}


def _calls(tree: Tree, banned: str, path: str) -> Iterator[Violation]:
    own, names, wanted, usage = set(targets(tree, banned)), _names(tree, banned), _parts(banned), tree.usage(path)
    stars = [_spelled(tree, path, each) for each in tree.evaluator.facts.binding(path, chains.STARS) or ()]
    for start, owner, chain in usage.references:
        parts, source = chain.split(chains.SEPARATOR), symbol_id(tree.repo, path, owner)
        for end in range(1, len(parts) + 1) if source not in own else ():
            if end > 1 and parts[end - 1][0] != chains.MEMBER:
                continue
            prefix, name = chains.SEPARATOR.join(parts[:end]), name_in(parts[end - 1])
            is_called = parts[end : end + 1] == [chains.CALL]
            values = tree.evaluate(path, prefix)
            reached = {symbol_id(tree.repo, each.path, each.name) for each in _callees(tree, values) if each.path}
            if reached & own:
                # A function that is handed on is called by someone.
                is_hit, is_sure = is_called or any(each.kind == Kind.FUNCTION for each in values), is_called
            elif own:
                is_hit, is_sure = is_called and name in names and UNKNOWN in values, False
            else:
                spelled = _spelled(tree, path, prefix) if chains.CALL not in parts[:end] else [name]
                is_bare = parts[0][0] in (chains.GLOBAL, chains.INSIDE) and not reached
                spellings = [spelled, *([*each, *spelled] for each in stars if is_bare)]
                is_hit, is_sure = is_called and any(each[-len(wanted) :] == wanted for each in spellings), True
            if is_hit:
                place = Place(path=path, line=usage.line_at(usage.find(name, start)))
                yield Violation(source, place, "certain" if is_sure else "possible")


def _callees(tree: Tree, values: frozenset[Value]) -> frozenset[Value]:
    with suppress(TooDeep):
        return values | tree.evaluator.callees(values)
    return values

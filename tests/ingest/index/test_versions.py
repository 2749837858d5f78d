"""Derived data is stored under the numbers in `ingest/versions.py`, so other output needs another number.

`known_output/` has a hash of the output for each sample. A sample that is new or edited has none until the next
recording. No hash depends on the name of a module or a class.
"""

import dataclasses
import json
import os
from collections.abc import Mapping, Set
from functools import cache
from pathlib import Path

import pytest
from msgspec import Struct, structs
from pydantic import BaseModel

from graph.model.access import SERVICE
from graph.model.reads import LocateRequest
from graph.model.sources import Pack
from graph.query.bug_report import Report
from graph.query.locate.gather import gather
from graph.text.hashing import digest
from ingest import versions
from ingest.code.languages import language_of
from ingest.code.packs import parse_in, words_in
from ingest.code.resolver import Resolver
from ingest.documents.storing import read_documents
from ingest.git.blame import blame_fixes
from ingest.git.checkout import Checkout
from ingest.git.content import packed
from ingest.git.history import read_commits
from ingest.index import code_facts, history_facts
from tests.ingest.readers import samples
from tests.repos import GitRepo
from tests.shop import build_shop

KNOWN = Path(__file__).with_name("known_output")
RESTS_ON = {
    "READER": [],
    "RESOLVER": ["READER"],
    "FACTS": ["READER", "RESOLVER"],
    "DOCUMENTS": [],
    "SIGNALS": ["READER", "RESOLVER", "FACTS"],
}
FILES = samples.CODE | samples.MANIFESTS | samples.SECRETS | samples.DOCUMENTS


def plain(value):
    if isinstance(value, BaseModel):
        return value.model_dump(mode="json", exclude_defaults=True)
    if isinstance(value, Struct):
        return plain(structs.astuple(value))
    if dataclasses.is_dataclass(value):
        return [plain(getattr(value, each.name)) for each in dataclasses.fields(value)]
    if isinstance(value, Mapping):
        return sorted(map(plain, value.items()), key=repr)
    if isinstance(value, Set):
        return sorted(map(plain, value), key=repr)
    return list(map(plain, value)) if isinstance(value, list | tuple) else value


def check(name, outputs):
    """`outputs` has a name, an input and an output for each sample."""
    file = KNOWN / f"{name.lower()}.json"
    known = json.loads(file.read_text()) if file.exists() else {"versions": {}, "outputs": {}}
    numbers = {each: getattr(versions, each) for each in (*RESTS_ON[name], name)}
    found = {f"{sample} {digest(given)[:6]}": digest(json.dumps(plain(made)))[:8] for sample, given, made in outputs}
    if known["versions"] == numbers:
        changed = [sample for sample, made in found.items() if known["outputs"].get(sample, made) != made]
        assert not changed, f"The output for {changed[:5]} changed. Raise {name} in ingest/versions.py."
    if os.environ.get("LOREBASE_TEST_RECORD"):
        file.write_text(json.dumps({"versions": numbers, "outputs": found}, indent=0, sort_keys=True) + "\n")
    else:
        is_recorded = known["versions"] == numbers and len(found.keys() & known["outputs"]) > len(found) / 2
        assert is_recorded, "Run this test once with LOREBASE_TEST_RECORD=1, to record the new output."


@cache
def read_files():
    """By path: the pack and its parse."""
    packs = {path: Pack.decode(packed(text.encode(), language_of(path))) for path, text in FILES.items()}
    return {path: (pack, parse_in(pack)) for path, pack in packs.items()}


@cache
def resolved_trees():
    """Each top folder is a tree of its own. By path: its tree's text, and its links."""
    resolved = {}
    for folder in {path.partition("/")[0] for path in FILES}:
        tree = {path: text for path, text in FILES.items() if path.partition("/")[0] == folder}
        links = Resolver().update({path: read_files()[path][1] for path in tree})
        resolved |= {path: (tree, links.get(path)) for path in tree}
    return resolved


@pytest.fixture(scope="module")
def history(tmp_path_factory):
    """The shop's commits, and the blame of its fix."""
    repo = GitRepo(tmp_path_factory.mktemp("versions"))
    fix, checkout = build_shop(repo), Checkout.open(repo.path)
    return list(read_commits(checkout, repo.git("rev-list", "HEAD").split())), *blame_fixes(checkout, [fix])


def test_the_reader(history):
    files = [
        (path, FILES[path], (pack.text, pack.skip, parse, words_in(pack, parse)))
        for path, (pack, parse) in read_files().items()
    ]
    commits, blame = history
    check("READER", [*files, *(("commit", each.sha, each) for each in commits), ("blame", blame.sha, blame)])


def test_the_resolver():
    check("RESOLVER", [(path, tree, links) for path, (tree, links) in resolved_trees().items() if links])


def test_the_facts(history):
    outputs, (commits, blame) = [], history
    for path, (tree, links) in resolved_trees().items():
        file = code_facts.ReadFile(path, code_facts.TreeFile("key"), *read_files()[path], links)
        outputs.append((path, tree, code_facts.file_bundle("shop", file, bundle_hash="")))
    for record in commits:
        outputs.append(("commit", record.sha, history_facts.commit_bundle("shop", record, [], bundle_hash="")))
        if record.sha == blame.sha:
            history_facts.add_causes(outputs[-1][2], "shop", blame)
    check("FACTS", outputs)


def test_the_documents():
    outputs = []
    for name, text in samples.DOCUMENTS.items():
        (read,) = read_documents({name: text}, "shop", are_files=True)
        outputs.append((name, text, (read.extraction.findings, read.sections, read.cuts)))
    check("DOCUMENTS", outputs)


def test_the_signals(lore, repo):
    """Without vectors, whose last digits differ between processors."""
    build_shop(repo)
    name, outputs = lore.index(repo).repo, []
    for text in ("The newsletter queue stalls", "Cart.total() is wrong in shop/cart.py", "The badge shows 100"):
        context = lore.service.context(SERVICE, LocateRequest(text=text, repo=name))
        report = Report.of(text, among=context.corpora.values())
        (features,) = gather(context, report, vectors=False, limit=10).features
        sides = ((features.files, features.tables.files), (features.symbols, features.tables.symbols))
        signals = {
            (row.id.removeprefix(name), signal): round(float(value), 3)
            for rows, table in sides
            for signal, column in table.columns.items()
            for row, value in zip(rows, column, strict=True)
            if value
        }
        assert signals
        outputs.append(("report", text, signals))
    check("SIGNALS", outputs)

"""A read of a working copy gives what committing and indexing it would."""

import json
import os
import random

import pytest

from api.checkout import sending
from api.checkout.sending import Sender
from graph.errors import MissingFiles, NotFound
from graph.model.access import SERVICE
from graph.model.reads import ReadRequest
from graph.query.hops import hop
from tests.graph.govern.test_erasure import everything_stored

TYPES = ["CALLS", "USES", "EXTENDS", "OVERRIDES", "IMPORTS", "DEFINES", "PROVIDES", "CONSUMES"]
LONG = "def {}(items):\n    net = sum(each.price * each.count for each in items)\n    return round(net, 2)\n"
# What each path may hold. Files that stay as they are resolve differently as the others change.
VERSIONS = {
    "app/__init__.py": ["", "from app.lib import *\n", "from app.other import load\n"],
    "app/lib.py": [
        None,
        "def load(): ...\ndef save(): load()\nclass Base:\n    def run(self): ...\n",
        "def save(): ...\nclass Base:\n    def run(self): save()\n    def stop(self): ...\n",
        "from app.other import load\nclass Base: ...\ndef broken(:\n",
    ],
    "app/other.py": [
        None,
        "def load():\n    '''Reads quinces.'''\n",
        "class Far:\n    def stop(self): ...\ndef load(): Far()\n",
    ],
    "app/use.py": [
        "from app import load\nfrom app.lib import Base, save\nclass Job(Base):\n"
        "    def run(self): load(); save()\ndef halt(job): job.stop()\n"
    ],
    "app/more.py": [None, "from app.lib import save\ndef a(): save()\ndef b(): save()\n", b"\0\0\1\2"],
    "app/web.py": [
        None,
        *(
            f'from flask import Flask\napp = Flask("a")\n@app.get("/{x}")\ndef show(): ...\n'
            for x in ("quinces", "pears")
        ),
    ],
    "app/client.py": ['import requests\ndef fetch():\n    requests.get("http://shop/quinces")\n'],
    "tests/test_lib.py": [None, "from app.lib import save\ndef test_save(): save()\n"],
    "go.mod": ["module example.com/a\n", "module example.com/b\n"],
    "main.go": ['package main\nimport "example.com/a/x"\nfunc main() { x.Do() }\n'],
    "x/x.go": [None, "package x\nfunc Do() {}\n", "package x\r\nfunc Done() {}\r\n"],
}


def write(repo, files):
    for name, content in files.items():
        (file := repo.path / name).parent.mkdir(parents=True, exist_ok=True)
        if content is None:
            file.unlink(missing_ok=True)
        else:
            file.write_bytes(content.encode() if isinstance(content, str) else content)


def read(lore, repo, command, **fields):
    return Sender(repo.path).send(lambda checkout: lore.ask(command, **fields, **checkout))


def callers(lore, repo, name, **fields):
    groups = read(lore, repo, "resolve", id=name, links="callers", **fields)["links"]
    return sorted(edge["source"].rpartition(":")[2] for each in groups for edge in each["edges"])


def all_that_is_seen(lore, repo):
    def opened(checkout):
        return lore.service.context(SERVICE, ReadRequest.model_validate(checkout))

    context, name = Sender(repo.path).send(opened), repo.path.name
    corpus = context.code(name)
    code = [each for each in corpus.documents.values() if each.kind not in ("commit", "incident")]
    ids, words = sorted(each.id for each in code), {number: word for word, number in corpus.vocabulary.items()}
    return {
        "terms": {
            x.id: dict(zip(map(words.get, memoryview(x.term_ids).cast("i")), x.counts, strict=True)) for x in code
        },
        "versions": {
            key: {
                field: each[field]
                for field in each.keys()
                - {"frm", "terms", "bundle", "blob", "ports", "ports_of", "surface", "surface_of"}
            }
            for key, each in context.versions(ids).items()
        },
        "texts": context.blobs([each for each in code if (each.blob and not each.skip) or each.qualname]),
        "walks": [
            hop(context, ids, types=[*TYPES, "TESTS"], direction=direction, fan_out=fan_out)
            for direction, fan_out in (("in", 1), ("in", 50), ("out", 50))
        ],
        "contracts": (context.ports(name), context.surfaces(name)),
        "unseen": (corpus.unresolved, [each.path for each in corpus.skipped]),
    }


@pytest.mark.parametrize("seed", range(2))
def test_a_working_copy_reads_as_it_will_once_it_is_committed_and_indexed(lore, repo, seed):
    chance = random.Random(seed)
    write(repo, {path: chance.choice(each) for path, each in VERSIONS.items()})
    repo.commit({"README": repo.path.name})
    lore.index(repo)
    for _ in range(4):
        # Each view is made from the one before it, and some of the edits lie in commits that are not indexed.
        for _ in range(3):
            write(repo, {path: chance.choice(VERSIONS[path]) for path in chance.sample(sorted(VERSIONS), 4)})
            chance.choice([lambda: repo.commit({}), lambda: repo.git("add", "--all"), lambda: None])()
            seen = all_that_is_seen(lore, repo)
        repo.commit({})
        lore.index(repo)
        assert seen == all_that_is_seen(lore, repo)


@pytest.fixture(scope="module")
def indexed(lore, new_repo):
    repo = new_repo()
    repo.commit({"lib.py": LONG.format("total"), "use.py": "from lib import total\ndef pay(): total([])\n"})
    repo.commit({".gitignore": "build/\n", "README": repo.path.name})
    repo.commit({"lib.py": LONG.format("total").replace("2)", "3)")}, "Fix the rounding bug in totals")
    lore.index(repo)
    return repo


@pytest.fixture
def work(lore, indexed):
    start = indexed.git("rev-parse", "HEAD")
    yield indexed
    indexed.git("reset", "--hard", start)
    indexed.git("clean", "-fdx")


def test_new_code_is_found_by_every_read_and_by_nobody_else(lore, work):
    secret = "ghp_" + "Zq7Lm2Xc9Vb4Nn8Kj3Hg6Fd1Sa5Pw0Er7TyU"
    new = f'from lib import total\ndef refund_quince():\n    token = "{secret}"\n    return total([])\n'
    write(work, {"new.py": new, "build/out.py": "from lib import total\ndef built(): total([])\n"})
    name, run = f"{work.path.name}:new.py::refund_quince", lore.ask("run/open", work, goal="A task")["id"]
    card = read(lore, work, "resolve", id="refund_quince", depth="detail", run=run)
    assert card["excerpt"][1]["text"] == '    token = "REDACTED"' and card["working_copy"]["changed_files"] == 1
    assert read(lore, work, "browse", text="refund quince", run=run)["items"][0]["id"] == name
    assert read(lore, work, "locate", text="refund_quince returns nothing")["symbols"][0]["id"] == name
    assert callers(lore, work, "total") == ["pay", "refund_quince"]
    assert name in [each["id"] for each in read(lore, work, "impact", id="total")["reached"]]
    assert name in json.dumps(read(lore, work, "traverse", id="total", direction="in"))

    assert callers(lore, work, "total", at=work.git("rev-parse", "HEAD")) == ["pay"]
    assert lore.neighbours(work, "lib.py::total", "CALLS", "in") == ["use.py::pay"]
    assert "refund_quince" not in str(everything_stored(lore))
    described = Sender(work.path).send(lambda checkout: checkout)
    with pytest.raises(MissingFiles):
        lore.service.context(SERVICE.__class__("other", "other"), ReadRequest.model_validate(described))


def test_new_code_is_found_by_its_meaning(lore, work):
    lore.await_vectors(work)
    write(work, {"new.py": "def start_car_engine(): ...\n"})
    assert read(lore, work, "browse", text="automobile motor")["items"][0]["name"] == "start_car_engine"


def test_a_renamed_function_keeps_its_rules_and_its_past(lore, work):
    rule = lore.claim(work, "Totals are rounded.", about=["lib.py::total"])
    write(work, {"lib.py": None, "sums.py": LONG.format("amount").replace("2)", "3)")})
    card = read(lore, work, "resolve", id="amount")
    assert [each["id"] for each in card["claims"]] == [rule] and card["incident_count"] == 1
    assert callers(lore, work, "amount") == []
    (best, *_) = read(lore, work, "locate", text="The rounding is off")["symbols"]
    assert best["name"] == "amount" and "similar past" in str(best["reasons"])
    write(work, {"sums.py": None})
    with pytest.raises(NotFound, match="is not in the working copy"):
        read(lore, work, "resolve", id="lib.py::total")


def test_a_proposal_about_new_code_waits_for_its_merge(lore, repo):
    repo.commit({"README": repo.path.name})
    lore.index(repo)
    write(repo, {"fee.py": "def fee():\n    return 3\n"})
    evidence = [{"source": "fee.py", "quote": "return 3"}]
    claim = {"op": "add_claim", "kind": "definition", "text": "The fee is 3.", "about": ["fee"], "evidence": evidence}
    proposal = read(lore, repo, "propose", **claim)["id"]
    with pytest.raises(NotFound, match="waits until it is merged"):
        lore.ask("review/approve", id=proposal)
    repo.commit({})
    lore.index(repo)
    lore.ask("review/approve", id=proposal)
    assert lore.statement(proposal)["status"] == "active"


def test_what_is_past_the_limit_is_named_and_crowds_out_no_edit(lore, work, monkeypatch):
    monkeypatch.setattr(sending, "MAX_CHANGED_FILES", 6)
    write(work, {f"junk/{number}.py": "" for number in range(9)} | {"z/new.py": "def newest(): ..."})
    assert read(lore, work, "resolve", id="newest")["notes"][0].startswith("9 changed files not seen, such as junk/")


def test_a_clone_that_lacks_the_head_reads_over_a_commit_that_it_has(lore, repo, new_repo):
    first = repo.commit({"a.py": "def old(): ...", "README": repo.path.name})
    lore.index(repo)
    (clone := new_repo()).git("remote", "add", "origin", str(repo.path))
    clone.git("pull", "origin", "main")
    repo.commit({"a.py": "def theirs(): ..."})
    lore.index(repo)
    clone.commit({"b.py": "from a import old\ndef mine(): old()"})
    assert callers(lore, clone, "old") == ["mine"]
    assert read(lore, clone, "resolve", id="old")["commit"] == first
    clone.git("fetch", "origin")
    assert read(lore, clone, "resolve", id="old")["commit"] == first


def test_the_cli_names_the_tree_and_reading_it_writes_nothing_and_runs_nothing(lore, work, tmp_path):
    work.git("worktree", "add", "--detach", str(tree := tmp_path / "task"))
    odd = ['"quoted".py', "line\nbreak.py", "-dash 库存.py", "a::b.py"]
    for name in odd:
        (tree / name).write_text("from lib import total\ntotal([])\n")
    (tree / ".gitattributes").write_text("*.py filter=a=b eol=crlf\n")
    (tree / "use.py").write_bytes((tree / "use.py").read_bytes().replace(b"\n", b"\r\n"))
    (tree / "link.py").symlink_to("lib.py")
    os.mkfifo(tree / "pipe.py")
    os.utime(tree / "lib.py", (1, 1))
    settings = {"GIT_CONFIG_COUNT": "2"}
    for number, name in enumerate(["filter.a=b.clean", "core.fsmonitor"]):
        settings |= {f"GIT_CONFIG_KEY_{number}": name, f"GIT_CONFIG_VALUE_{number}": f"touch '{tmp_path}/ran'; cat"}
    index = (file := work.path / ".git/worktrees/task/index").read_bytes()
    text = lore.cli("resolve", "total", "--links", "callers", cwd=tree, **settings).stdout
    assert " + 6 changed files in task/" in text.partition("\n")[0] and "库存" in text
    assert not (tmp_path / "ran").exists() and file.read_bytes() == index


def test_a_working_copys_use_of_another_repo_is_its_own(lore, repo, new_repo):
    package, library = repo.path.name + "lib", new_repo()
    library.commit(
        {"pyproject.toml": f'[project]\nname = "{package}"\n', f"{package}/__init__.py": "def sign(): ...\n"}
    )
    repo.commit({"pyproject.toml": f'[project]\nname = "app"\ndependencies = ["{package}"]\n'})
    lore.index(library), lore.index(repo)
    sign = f"{library.path.name}:{package}/__init__.py::sign"
    for name in ("first", "second"):
        write(repo, {"a.py": f"from {package} import sign\ndef {name}(): sign()\n"})
        assert callers(lore, repo, sign) == [name]
    assert lore.ask("resolve", id=sign, links="callers")["links"] == []

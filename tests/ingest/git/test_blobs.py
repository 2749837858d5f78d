import os
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from graph.errors import Unavailable
from graph.model.limits import MAX_FILE_BYTES
from graph.model.sources import Pack
from ingest.code.packs import make_pack, parse_in
from ingest.code.parse import outline, parse
from ingest.git import blobs
from ingest.git.blobs import MissingBlob, read_blobs
from ingest.git.checkout import Checkout
from tests.ingest.git.reading import clone, files_of, lose_object, object_files

SOURCE = "# 计算订单总价\ndef total(order):\n    return order.sum\n"
MANY = {f"m{number}.py": f"def f{number}():\n    return {number}\n" for number in range(150)}


@pytest.fixture
def in_workers(monkeypatch):
    monkeypatch.setattr(blobs, "SOURCE_BYTES_PER_WORKER", 1)


def change_parser_in_workers(tmp_path, monkeypatch, statement):
    """Make each worker run the statement when it is asked to parse the word `poison`."""
    (tmp_path / "sitecustomize.py").write_text(
        "import os, signal\nimport ingest.code.parse as module\nfrom graph.errors import Unavailable\n"
        f"real = module.parse\ndef parse(text, language):\n    if 'poison' in text:\n        {statement}\n"
        "    return real(text, language)\nmodule.parse = parse\n"
    )
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join([str(tmp_path), str(Path(blobs.__file__).parents[2])]))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "gbk"])
def test_source_gives_the_same_record_however_it_was_saved(repo, encoding):
    repo.commit({"订单 服务.py": SOURCE.replace("\n", "\r\n").encode(encoding)})
    record = files_of(repo.path)["订单 服务.py"]
    assert record == make_pack(SOURCE, parse(SOURCE, "python"))


@pytest.mark.parametrize(
    ("content", "name", "lines"),
    [
        ("# café\ndef pay():\n    pass\n".encode("latin-1"), "pay", (2, 3)),
        ('"价格"; rate = 1\n', "rate", (1, 1)),
        ("def broken(:\n    pass\n\ndef after():\n    pass\n", "after", (4, 5)),
        ("# filler\n" * 5000 + "def late():\n    pass\n", "late", (5001, 5002)),
    ],
    ids=["Latin-1", "non-ASCII before a name", "syntax error", "over 32 KB"],
)
def test_awkward_source_keeps_its_symbols(repo, content, name, lines):
    repo.commit({"a.py": content})
    record = files_of(repo.path)["a.py"]
    assert parse_in(record) == parse(record.text, "python")
    assert outline(record.text, "python")[name] == (lines,)


def test_an_empty_file_is_read(repo):
    repo.commit({"__init__.py": ""})
    record = files_of(repo.path)["__init__.py"]
    assert (record.text, record.skip, parse_in(record)) == ("", None, parse("", "python"))


def test_there_is_one_record_for_each_content_and_language(repo):
    sha = repo.commit(dict.fromkeys(["a.py", "b.py", "c.txt", "d.swift"], "x = 1\n"))
    checkout = Checkout.open(repo.path)
    packs = [(each.language, Pack.decode(each.pack)) for each in read_blobs(checkout, checkout.tree(sha))]
    assert [(language, each.text, parse_in(each) is None) for language, each in packs] == [
        ("python", "x = 1\n", False),
        (None, "x = 1\n", True),
    ]


def test_what_is_not_read_says_why(repo):
    packed = "function a(b){return b+1};"
    repo.commit(
        {
            "logo.png": b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\x01",
            "huge.min.js": packed * 200_000,
            "bundle.js": "/*! licence */\n" + packed * 200,
            "model.py": f"version https://git-lfs.github.com/spec/v1\noid sha256:{'a' * 64}\nsize 12\n",
            "limit.txt": "x\n" * (MAX_FILE_BYTES // 2),
            "icon.js": f"export const icon = '{'QUJD' * 2000}';\n",
            "prose.md": "An unwrapped paragraph, with commas; it goes on. " * 100,
            "table.py": f"TABLE = [{'1,' * 2000}]\n",
        }
    )
    assert {path: record.skip for path, record in files_of(repo.path).items() if record.skip} == {
        "logo.png": "binary",
        "huge.min.js": "too large",
        "bundle.js": "minified",
        "model.py": "Git LFS pointer",
    }


def test_a_secret_is_gone_before_parsing(repo):
    repo.commit({"a.py": 'def call(auth="' + "ghp_" + "a1" * 18 + '"):\n    pass\n'})
    record, clean = files_of(repo.path)["a.py"], 'def call(auth="REDACTED"):\n    pass\n'
    assert (record.text, parse_in(record)) == (clean, parse(clean, "python"))


def test_a_partial_clone_names_missing_blobs_and_fetches_nothing(repo):
    first = repo.commit({"a.txt": "old\n", "b.txt": "kept\n"})
    repo.commit({"a.txt": "new\n"})
    partial = clone(repo, "--filter=blob:none")
    before = object_files(partial)
    files = files_of(partial, first)
    assert (files["a.txt"], files["b.txt"].text) == (MissingBlob(repo.git("rev-parse", f"{first}:a.txt")), "kept\n")
    assert object_files(partial) == before


def test_a_copy_that_lost_a_blob_names_it(repo):
    repo.commit({"a.txt": "one\n"})
    sha = lose_object(repo, "HEAD:a.txt")
    assert files_of(repo.path) == {"a.txt": MissingBlob(sha)}


def test_a_parser_failure_skips_one_file_but_a_missing_grammar_stops_all(repo, monkeypatch):
    def fail(text, language):
        raise failure

    repo.commit({"a.py": "x = 1\n"})
    monkeypatch.setattr("ingest.git.content.parse", fail)
    failure = RecursionError()
    assert files_of(repo.path)["a.py"].skip == "parser crashed"
    failure = Unavailable("no grammar")
    with pytest.raises(Unavailable, match="no grammar"):
        files_of(repo.path)


def test_a_small_input_starts_no_worker(repo, monkeypatch):
    repo.commit(MANY)
    monkeypatch.setattr(sys, "executable", "/no/such/python")
    assert len(files_of(repo.path)) == 150


def test_workers_agree_with_one_process_inside_a_repo_with_our_package_names(repo, monkeypatch):
    shadows = ["api/__init__.py", "graph/__init__.py", "ingest/__init__.py"]
    repo.commit(MANY | dict.fromkeys(shadows, "raise SystemExit\n"))
    expected = files_of(repo.path)
    monkeypatch.setattr(blobs, "SOURCE_BYTES_PER_WORKER", 1)
    monkeypatch.chdir(repo.path)
    monkeypatch.setenv("PYTHONPATH", str(repo.path))
    assert files_of(repo.path) == expected


def test_a_worker_that_dies_costs_only_the_file_at_fault(repo, tmp_path, monkeypatch, in_workers):
    repo.commit(MANY | {"m50x.py": "poison = 1\n"})
    change_parser_in_workers(tmp_path, monkeypatch, "os.kill(os.getpid(), signal.SIGKILL)")
    assert {path: r.skip for path, r in files_of(repo.path).items() if r.skip} == {"m50x.py": "parser crashed"}


def test_a_missing_grammar_in_a_worker_stops_all(repo, tmp_path, monkeypatch, in_workers):
    repo.commit(MANY | {"z.py": "poison = 1\n"})
    change_parser_in_workers(tmp_path, monkeypatch, "raise Unavailable('no grammar')")
    with pytest.raises(Unavailable, match="no grammar"):
        files_of(repo.path)


def test_workers_that_cannot_start_are_an_error_and_not_skips(repo, monkeypatch, in_workers):
    repo.commit(MANY)
    monkeypatch.setattr(sys, "executable", "/no/such/python")
    with pytest.raises(Unavailable, match="could not start"):
        files_of(repo.path)


def test_no_process_outlives_a_killed_parent(repo, tmp_path):
    sha = repo.commit(MANY)
    script = (
        "import sys, pathlib; from ingest.git import blobs, checkout; blobs.SOURCE_BYTES_PER_WORKER = 1\n"
        "opened = checkout.Checkout.open(pathlib.Path(sys.argv[1]))\n"
        "records = blobs.read_blobs(opened, opened.tree(sys.argv[2])); next(records); print(flush=True); input()"
    )
    pipe, environment = subprocess.PIPE, os.environ | {"TMPDIR": str(tmp_path)}
    command = [sys.executable, "-c", script, str(repo.path), sha]
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=pipe, env=environment) as parent:
        parent.stdout.readline()
        assert any("-P" in child.cmdline() for child in psutil.Process(parent.pid).children())
        parent.kill()
        # Workers share the parent's stderr, so it ends only when the last of them has.
        assert parent.communicate(timeout=120) == (b"", b"")

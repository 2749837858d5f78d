"""The files that the governing commands read, and the worked example."""

import json
import os
import subprocess
import sys

import pytest

from api.inputs import structured_file
from graph.errors import BadInput
from tests.repos import ROOT

EXAMPLE = ROOT / "examples" / "policy" / "run.py"
OPERATION = {"op": "add_claim", "kind": "lesson", "text": "空列表会清空所有的限制，缺失则保留默认值。"}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gbk"])
@pytest.mark.parametrize(
    "text", [json.dumps(OPERATION, ensure_ascii=False, indent=2), "\n".join(f"{k}: {v}" for k, v in OPERATION.items())]
)
def test_a_proposal_reads_the_same_however_it_was_saved(tmp_path, encoding, text):
    (tmp_path / "p").write_bytes(f"\n{text}\n\n".replace("\n", "\r\n").encode(encoding))
    assert structured_file(str(tmp_path / "p")) == OPERATION


def test_yaml_values_stay_as_written(tmp_path):
    (tmp_path / "p").write_text("default: no\nversion: 1.10\nexpires: 2025-01-01\ncleared: null\n")
    assert structured_file(str(tmp_path / "p")) == {
        "default": "no",
        "version": "1.10",
        "expires": "2025-01-01",
        "cleared": None,
    }


@pytest.mark.parametrize(
    ("text", "message"),
    [('{"op": ', "line 1"), ("a: 1\na: 2", "repeated"), ("a: &x [1]\nb: *x", "aliases"), ("[" * 100_000, "not valid")],
    ids=range(4),
)
def test_a_broken_file_is_named(tmp_path, text, message):
    (tmp_path / "p").write_text(text)
    with pytest.raises(BadInput, match=message):
        structured_file(str(tmp_path / "p"))


def test_the_worked_example(lore):
    env = {**os.environ, "LOREBASE_URL": lore.url, "LOREBASE_TOKEN": lore.token}
    done = subprocess.run([sys.executable, EXAMPLE], env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    parts = {part.partition("\n")[0]: part for part in done.stdout.split("\n# ")}
    for entry in ("the code", "the concept", "a symptom"):
        answer = parts[f"Enter from {entry}"]
        assert "[constraint, verified]" in answer and "only if: protocol v2 only" in answer, answer
        assert "missing means use the default; empty means clear all limits" in answer
    flagged = parts["Its dependants are flagged"]
    assert "[needs_review] Console tests may use" in flagged and "[needs_review] To test a rename" in flagged
    assert "[mapping, asserted]" in parts["The past is still there"]

import difflib
import subprocess
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from api.inputs import diff_text
from graph.errors import BadInput, TooLarge
from graph.text.diffs.patching import assign_owners, patched
from graph.text.diffs.unified import read_diff
from ingest.code.parse import outline

BODY = "".join(f"line {number}\n" for number in range(20))
SIMPLE = "--- a/x.py\n+++ b/x.py\n@@ -1,2 +1,2 @@\n one\n-two\n+three\n"


def unified(old, new, context=3, path="x.py"):
    return "\n".join(difflib.unified_diff(old, new, f"a/{path}", f"b/{path}", n=context, lineterm="")) + "\n"


def summary(text):
    return [
        (
            file.old,
            file.new,
            file.is_binary,
            [sign + line for hunk in file.hunks for sign, line in hunk.lines if sign != " "],
        )
        for file in read_diff(text).files
    ]


@pytest.fixture(scope="module")
def awkward(new_repo):
    repo = new_repo()
    names = ["库存 管理.py", 'say "b/x".py', "a/b c/a b.py"]
    start = {"old name.py": BODY, "gone.py": "x\n", "run.sh": "y\n", "logo.png": b"\0\1", "q.sql": "-- a\n"}
    repo.commit(dict.fromkeys(names, "a\r\nb") | start)
    (repo.path / "run.sh").chmod(0o755)
    end = {"old name.py": None, "新.py": BODY + "z\n", "gone.py": None, "logo.png": b"\0\2", "empty file": ""}
    quoting = "Change\n\n--- a/quoted.py\n+++ b/quoted.py\n@@ -1 +1 @@\n-a\n+b\n"
    repo.commit(dict.fromkeys(names, "a\r\nc") | end | {"q.sql": "++ b\n"}, quoting)
    repo.expected = [
        *((name, name, False, ["-b", "+c"]) for name in names),
        ("old name.py", "新.py", False, ["+z"]),
        ("gone.py", None, False, ["-x"]),
        ("run.sh", "run.sh", False, []),
        ("logo.png", "logo.png", True, []),
        (None, "empty file", False, []),
        ("q.sql", "q.sql", False, ["--- a", "+++ b"]),
    ]
    return repo


@pytest.mark.parametrize(
    "command",
    [
        "diff HEAD^",
        "diff HEAD^ -U0 --binary --full-index",
        "diff HEAD^ --no-prefix",
        "diff HEAD^ --color=always --stat -p",
        "-c diff.mnemonicPrefix=true -c core.quotePath=false -c diff.suppressBlankEmpty=true diff HEAD^",
        "diff HEAD^ --src-prefix=old/tree/ --dst-prefix=new/work/",
        "show",
        "format-patch -1 --stdout",
    ],
)
def test_every_way_that_git_prints_a_change_reads_the_same(awkward, command):
    assert sorted(summary(awkward.git(*command.split())), key=str) == sorted(awkward.expected, key=str)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be", "gbk"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_however_it_was_saved(encoding, newline):
    text = SIMPLE.replace("three", "# 预留库存，数量不足时拒绝订单")
    assert summary(diff_text(text.replace("\n", newline).encode(encoding), "it")) == summary(text)


def test_each_file_may_have_its_own_encoding_and_secrets_stay_here():
    texts = {"gbk": "# 预留库存，数量不足时拒绝订单", "utf-8": "# déjà vu", "ascii": "key = 'AKIA" + "A1" * 8 + "'"}
    data = b"".join(f"diff -u x y\n{SIMPLE.replace('three', text)}".encode(name) for name, text in texts.items())
    added = [line[1:] for line in diff_text(data, "it").split("\n") if line.startswith(("+#", "+key"))]
    assert added == [texts["gbk"], texts["utf-8"], "key = 'REDACTED'"]


def test_a_plain_diff_of_two_folders(tmp_path):
    for path, text in {"v1/p/a b.py": "x\n", "v2/p/a b.py": "y\n", "v1/gone": "g\n", "v2/p/new": "n\n"}.items():
        (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / path).write_text(text)

    def diff(options):
        return subprocess.run(["diff", options, "v1", "v2"], cwd=tmp_path, capture_output=True, text=True).stdout

    changed = ("p/a b.py", "p/a b.py", False, ["-x", "+y"])
    assert summary(diff("-ruN")) == [("gone", None, False, ["-g"]), changed, (None, "p/new", False, ["+n"])]
    assert read_diff(diff("-ru")).unlisted == ["v1: gone", "v2/p: new"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Please review this", "no unified diff"),
        (SIMPLE.removesuffix("+three\n"), "line 6 .* cut off"),
        (SIMPLE + "+four\n", "line 7 .* more lines"),
        (SIMPLE + " four\n-five\n", "more lines"),
        (SIMPLE.replace("@@ -1,2 +1,2 @@", "@@"), "line 3 .* line numbers"),
        (SIMPLE.partition("x.py\n@@")[0], "hunk must begin"),
        (SIMPLE.replace("-two\n+three", "[-two-]{+three+}"), "word diff"),
        ("diff --git a/x b/x\nindex 1234567..89abcde 100644\n", "cut off"),
        ("diff --cc x.py\n", "combined"),
    ],
)
def test_a_broken_diff_is_refused_and_never_read_in_part(text, message):
    with pytest.raises(BadInput, match=message):
        read_diff(text)


def test_past_the_limit_it_is_refused():
    with pytest.raises(TooLarge):
        read_diff(SIMPLE * 10_001)


LINES = st.lists(st.sampled_from(["a", "b", "", "-- c", "++ d", "@@ e", "\\ f"]), min_size=1, max_size=25)


@settings(max_examples=150, deadline=None)
@given(st.lists(LINES, min_size=2, max_size=4), st.integers(0, 3))
def test_a_series_of_patches_gives_both_of_its_ends(versions, context):
    steps = [unified(old, new, context) for old, new in pairwise(versions) if old != new]
    if diffs := read_diff("".join(steps)).files:
        diffs[0].old_blob = "abc"
        rows, fit = patched(versions[0], "abcdef", diffs)
        assert fit == "exact"
        assert [row.text for row in rows if row.in_old] == versions[0]
        assert [row.text for row in rows if row.in_new] == versions[-1]


def test_how_a_diff_fits():
    old = BODY.splitlines()
    new = [*old[:10], "new", *old[11:]]
    diffs = read_diff(unified(old, new)).files

    def fit(lines):
        rows, fit = patched(lines, "", diffs)
        return fit, [(row.text, row.line) for row in rows if row.is_changed and row.in_new]

    assert fit(old) == ("exact", [("new", 11)])
    assert fit(["more", *old]) == ("shifted", [("new", 12)])
    assert fit([*old[:8], "other", *old[9:]]) == ("shifted", [("new", 11)])
    assert fit(new) == ("applied", [("new", 11)])
    assert fit([*old[:10], "other", *old[11:]]) == ("misfit", [])


CODE = """class A:
    def f(self):
        return 1

    def g(self):
        pass


def h():
    pass
"""


@pytest.mark.parametrize(
    ("after", "added", "owners"),
    [
        (2, "        x = 1", {"A", "A.f"}),
        (3, "        x = 1", {"A", "A.f"}),
        (4, "    @cache", {"A", "A.g"}),
        (4, '    @Get("/x") String x() { return y; }', {"A"}),
        (4, "    @cache\n    def new(self):\n        return 2\n", {"A"}),
        (6, "\n    def new(self):\n        return 2", {"A"}),
        (8, "def new():\n    return 2\n\n", set()),
        (8, "@route(\n    '/',\n)", {"h"}),
        (10, "\n    return 3", {"h"}),
    ],
)
def test_new_lines_belong_where_their_indentation_says(after, added, owners):
    old = CODE.splitlines()
    lines = added.split("\n")
    hunk = f"--- a/x\n+++ b/x\n@@ -{after},0 +{after + 1},{len(lines)} @@\n" + "".join(f"+{each}\n" for each in lines)
    rows, _ = patched(old, "", read_diff(hunk).files)
    assign_owners(rows, outline(CODE, "python"))
    assert {name for row in rows if row.is_changed for name in row.owners} == owners

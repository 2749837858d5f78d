import pytest

from graph.errors import BadInput
from graph.model.sources import MAX_CHANGES, MAX_MESSAGE_CHARS, CommitRecord, FileChange
from ingest.git import blame, history, spreading
from ingest.git.checkout import Checkout
from ingest.git.commits import parse_commit
from ingest.git.history import read_commits
from tests.ingest.git.reading import clone, commit_of, lose_object, object_files
from tests.repos import GitRepo

CART = """\
import math


class Cart:
    def __init__(self):
        self.items = []

    def total(self):
        amount = sum(self.items)
        print(amount)

    def clear(self):
        self.items.clear()


def checkout(cart):
    return cart.total()
"""
FIXED = CART.replace("sum(", "math.fsum(")
NEW_METHOD = "    # Counts them.\n    def size(self):\n        return 0\n\n    def clear"


def test_a_root_commit_lists_its_files_and_is_no_fix(repo):
    sha = repo.commit({"订单 a.py": CART}, "Fix everything\n\nAt last.")
    assert commit_of(repo.path, sha) == CommitRecord(
        sha=sha,
        parents=[],
        time=1704110400,
        author="Ada Tester",
        message="Fix everything\n\nAt last.",
        changes=[FileChange(path="订单 a.py")],
    )


def test_a_long_list_of_changes_keeps_source_files(repo):
    sha = repo.commit({f"a{number}.txt": "" for number in range(MAX_CHANGES + 2)} | {"z.py": ""})
    record = commit_of(repo.path, sha)
    assert (len(record.changes), record.changes[-1].path, record.changes_cut) == (MAX_CHANGES, "z.py", 3)


def test_an_empty_commit_has_no_changes(repo):
    repo.commit({"a.py": ""})
    record = commit_of(repo.path, repo.commit({}, ""))
    assert (record.message, record.changes, record.partial) == ("", [], False)


def test_a_message_is_redacted_before_it_is_cut(repo):
    filler = "x" * (MAX_MESSAGE_CHARS - 13) + " "
    sha = repo.commit({}, filler + "ghp_" + "a1" * 18 + " and more")
    assert commit_of(repo.path, sha).message == filler + "REDACTED and"


@pytest.mark.parametrize(("encoding", "header"), [("gbk", "encoding GBK\n"), ("big5", "encoding Big5\n"), ("gbk", "")])
def test_other_commit_encodings_are_read(repo, tmp_path, encoding, header):
    repo.commit({})
    person = "王明 <w@example.com> 5 +0800"
    raw = f"tree {repo.git('rev-parse', 'HEAD^{tree}')}\nauthor {person}\ncommitter {person}\n{header}\n修正金額\n"
    (tmp_path / "raw").write_bytes(raw.replace("金額", "利率").encode(encoding))
    record = commit_of(repo.path, repo.git("hash-object", "-w", "-t", "commit", str(tmp_path / "raw")))
    assert (record.author, record.message, record.time) == ("王明", "修正利率", 5)


def test_an_unknown_commit_is_refused(repo):
    repo.commit({})
    with pytest.raises(BadInput, match="has no commit"):
        commit_of(repo.path, "1" * 40)


def places(record):
    """Its changes without the fingerprints of their lines, which the tests of `check` cover."""
    return [each.model_copy(update={"lines": []}) for each in record.changes]


def test_a_fix_follows_a_rename_and_includes_its_tests(repo):
    repo.commit({"cart.py": CART, "gone.py": "def old():\n    pass\n"})
    files = {
        "cart.py": None,
        "gone.py": None,
        "购物 车.py": FIXED,
        "tests/test_a.py": "def test_sum():\n    assert 1\n",
    }
    record = commit_of(repo.path, repo.commit(files, "Fix rounding"))
    assert record.is_fix
    assert places(record) == [
        FileChange(path="gone.py"),
        FileChange(path="tests/test_a.py", symbols=["test_sum"], added_tests=["test_sum"]),
        FileChange(path="购物 车.py", renamed_from="cart.py", symbols=["Cart.total"]),
    ]


def test_only_a_fix_names_symbols(repo):
    repo.commit({"cart.py": CART})
    record = commit_of(repo.path, repo.commit({"cart.py": FIXED}, "Use fsum"))
    assert (record.is_fix, record.changes) == (False, [FileChange(path="cart.py")])


@pytest.mark.parametrize(
    ("old", "new", "symbols"),
    [
        ("sum(", "max(", ["Cart.total"]),
        ("items = []", "items = [0]", ["Cart.__init__", "Cart.items"]),
        ("    def clear", NEW_METHOD, ["Cart.size"]),
        ("        print(amount)\n", "", ["Cart.total"]),
        ("    def clear(self):\n        self.items.clear()\n", "", ["Cart"]),
        ("def checkout(cart):\n    return cart.total()\n", "", []),
        ("class Cart:", "class Cart(list):", ["Cart"]),
        ("import math", "import cmath", []),
        ("\n    def clear", "    def clear", []),
        ("\n", "\r\n", []),
    ],
    ids=[
        "local line",
        "field in a method",
        "added method",
        "deleted last line",
        "deleted method",
        "deleted function",
        "class header",
        "import",
        "blank line",
        "line ends",
    ],
)
def test_a_fix_names_the_innermost_symbols(repo, old, new, symbols):
    repo.commit({"cart.py": CART})
    sha = repo.commit({"cart.py": CART.replace(old, new)}, "Fix the cart")
    assert places(commit_of(repo.path, sha)) == [FileChange(path="cart.py", symbols=symbols)]


@pytest.mark.parametrize(("encoding", "newline"), [("utf-16", "\r\n"), ("utf-8", "\r"), ("utf-8", "\r\n")])
def test_symbols_are_found_where_git_counts_lines_differently(repo, encoding, newline):
    repo.commit({"cart.py": CART.replace("\n", newline).encode(encoding)})
    sha = repo.commit({"cart.py": FIXED.replace("\n", newline).encode(encoding)}, "修复金额错误")
    assert commit_of(repo.path, sha).changes[0].symbols == ["Cart.total"]


def test_typescript_symbols_are_found(repo):
    source = "export class Cart {\n  total(): number {\n    const sum = 1\n    return sum\n  }\n}"
    repo.commit({"cart.ts": source})
    sha = repo.commit({"cart.ts": source.replace("1", "2")}, "fix(cart): count twice")
    assert commit_of(repo.path, sha).changes[0].symbols == ["Cart.total"]


def test_a_merge_has_no_changes_and_is_no_fix(repo):
    root = repo.commit({"cart.py": CART})
    repo.git("checkout", "-b", "side")
    side = repo.commit({"cart.py": FIXED}, "Fix rounding")
    repo.git("checkout", "main")
    repo.git("merge", "--no-ff", "-m", "Fix rounding (#7)", "side")
    record = commit_of(repo.path, repo.git("rev-parse", "HEAD"))
    assert (record.parents, record.is_fix, record.changes, record.partial) == ([root, side], False, [], False)


@pytest.mark.parametrize("option", ["--depth=1", "--filter=tree:0"])
def test_a_commit_without_its_parents_tree_is_partial(repo, option):
    root = repo.commit({"cart.py": CART})
    sha = repo.commit({"cart.py": FIXED}, "Fix rounding")
    record = commit_of(clone(repo, option), sha)
    assert (record.parents, record.is_fix, record.changes, record.partial) == ([root], False, [], True)


def test_a_copy_that_lost_a_subtree_is_partial(repo):
    repo.commit({"src/cart.py": CART})
    sha = repo.commit({"src/cart.py": FIXED})
    lose_object(repo, "HEAD~:src")
    record = commit_of(repo.path, sha)
    assert (record.changes, record.partial) == ([], True)


def test_a_clone_without_old_blobs_tells_what_it_can_and_fetches_nothing(repo):
    shas = [
        repo.commit({"cart.py": CART, "a.txt": "same\n"}),
        repo.commit({"cart.py": FIXED}, "Fix rounding"),
        repo.commit({"cart.py": None, "bag.py": FIXED + "# Moved.\n", "a.txt": None, "b.txt": "same\n"}),
        repo.commit({"c.txt": "new\n"}),
    ]
    partial = clone(repo, "--filter=blob:none")
    before = object_files(partial)
    records = list(read_commits(Checkout.open(partial), shas))
    assert [(r.is_fix, r.partial) for r in records] == [(False, False), (True, True), (False, True), (False, False)]
    assert records[1].changes == [FileChange(path="cart.py")]
    assert {c.path: c.renamed_from for c in records[2].changes} == {"b.txt": "a.txt", "bag.py": None, "cart.py": None}
    assert object_files(partial) == before


def test_a_lost_blob_of_another_file_does_not_hide_symbols(repo):
    repo.commit({"cart.py": CART, "a.txt": "old\n"})
    sha = repo.commit({"cart.py": FIXED, "a.txt": "new\n"}, "Fix rounding")
    lose_object(repo, "HEAD~:a.txt")
    record = commit_of(repo.path, sha)
    assert (record.changes[1].symbols, record.partial) == (["Cart.total"], True)


def test_records_depend_neither_on_batching_nor_on_the_users_git(repo, tmp_path, monkeypatch):
    shas = [
        repo.commit({"cart.py": CART}),
        repo.commit({"cart.py": None, "购物车.py": FIXED}, "修复 rounding"),
        repo.commit({"购物车.py": FIXED.replace("    def clear", NEW_METHOD)}, "Fix size"),
    ]
    expected = [commit_of(repo.path, sha) for sha in shas]
    other = GitRepo(tmp_path / "other")
    repo.git("replace", shas[1], shas[0])
    (repo.path / ".git/info").mkdir(exist_ok=True)
    (repo.path / ".git/info/grafts").write_text(shas[2] + "\n")
    for attributes in (repo.path / ".git/info/attributes", repo.path / ".gitattributes"):
        attributes.write_text("*.py diff=odd\n")
    settings = (
        "[diff]\nrenames=false\nrenameLimit=1\nnoprefix=true\nalgorithm=patience\nexternal=false\ninterHunkContext=9\n"
        '[diff "odd"]\ntextconv=sort\nbinary=true\n[core]\nquotepath=true\nabbrev=4\n[log]\nshowSignature=true\n'
        "[color]\nui=always\n[i18n]\nlogOutputEncoding=GBK\n"
    )
    for config in (repo.path / ".git/config", tmp_path / ".gitconfig"):
        with config.open("a") as file:
            file.write(settings)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("GIT_DIR", str(other.path / ".git"))
    monkeypatch.setenv("GIT_WORK_TREE", str(other.path))
    monkeypatch.setenv("GIT_DIFF_OPTS", "--unified=9")
    checkout = Checkout.open(repo.path)
    assert list(checkout.ancestry(checkout.commit(None))) == shas[::-1]
    assert checkout.commit("HEAD~2") == shas[0]
    assert list(read_commits(checkout, shas[::-1] + shas)) == expected[::-1] + expected


def test_commits_and_blames_from_several_processes_are_those_from_one(repo, monkeypatch):
    shas = [repo.commit({"a.py": f"def f():\n    return {each}\n"}, "Fix a crash in f") for each in range(9)]
    checkout = Checkout.open(repo.path)
    expected = list(read_commits(checkout, shas)), list(blame.blame_fixes(checkout, shas))
    assert expected[1][-1].causes[0].commit == shas[-2]
    monkeypatch.setattr(spreading, "usable_cores", lambda: 3)
    monkeypatch.setattr(history, "COMMITS_PER_WORKER", 2)
    monkeypatch.setattr(blame, "FIXES_PER_WORKER", 2)
    assert (list(read_commits(checkout, shas)), list(blame.blame_fixes(checkout, shas))) == expected
    with pytest.raises(BadInput, match="has no commit 0000"):
        list(read_commits(checkout, [*shas, "0" * 40]))


def test_a_message_that_its_encoding_turns_into_no_text_is_read_as_bytes():
    assert parse_commit(b"tree a\nencoding utf-7\n\nFix +2AA-").message == "Fix +2AA-"

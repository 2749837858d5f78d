import shlex

import pytest

from graph.errors import BadInput
from ingest.git.checkout import Checkout
from tests.ingest.git.reading import clone, commit_of, files_of, lose_object, object_files
from tests.repos import GitRepo


def listing(repo):
    checkout = Checkout.open(repo.path)
    return {entry.path: entry.skip for entry in checkout.tree(checkout.commit(None))}


@pytest.mark.parametrize("inside", [".", "src", ".git"])
def test_any_folder_of_a_work_tree_opens_the_whole_repository(repo, inside):
    sha = repo.commit({"src/a.py": "", "top.py": ""})
    checkout = Checkout.open(repo.path / inside)
    assert (checkout.root, checkout.name, checkout.is_shallow) == (repo.path, "shop", False)
    assert [entry.path for entry in checkout.tree(sha)] == ["src/a.py", "top.py"]


def test_a_bare_repository_is_named_without_its_suffix(repo, tmp_path):
    sha = repo.commit({"a.txt": "one\n"})
    repo.git("clone", "--quiet", "--bare", ".", str(tmp_path / "store.git"))
    checkout = Checkout.open(tmp_path / "store.git")
    assert (checkout.name, checkout.commit(None)) == ("store", sha)


def test_a_linked_worktree_has_its_own_head(repo, tmp_path):
    first = repo.commit({"a.txt": "one\n"})
    repo.commit({"a.txt": "two\n"})
    repo.git("worktree", "add", "-b", "old", str(tmp_path / "旧 tree"), first)
    assert Checkout.open(tmp_path / "旧 tree").commit(None) == first
    assert files_of(tmp_path / "旧 tree")["a.txt"].text == "one\n"


def test_a_clone_that_borrows_objects_is_read(repo, tmp_path):
    repo.commit({"a.txt": "one\n"})
    repo.git("clone", "--quiet", "--shared", ".", str(tmp_path / "borrower"))
    assert files_of(tmp_path / "borrower")["a.txt"].text == "one\n"


def test_a_detached_head_is_a_commit_like_any_other(repo):
    first = repo.commit({})
    repo.commit({})
    repo.git("checkout", "--detach", first)
    assert Checkout.open(repo.path).commit(None) == first


def test_sha256_repositories_are_read(tmp_path):
    repo = GitRepo(tmp_path / "wide", "--object-format=sha256")
    sha = repo.commit({"a.txt": "one\n"})
    assert files_of(repo.path)["a.txt"].text == "one\n"
    assert [change.path for change in commit_of(repo.path, sha).changes] == ["a.txt"]


def test_the_working_tree_is_never_read(repo):
    repo.commit({"a.txt": "committed\n"})
    (repo.path / "a.txt").write_text("edited\n")
    (repo.path / "new.txt").write_text("untracked\n")
    assert {path: record.text for path, record in files_of(repo.path).items()} == {"a.txt": "committed\n"}


def test_what_is_no_repository_is_refused_with_the_cause(tmp_path, monkeypatch):
    monkeypatch.setenv("GIT_CEILING_DIRECTORIES", str(tmp_path.parent))
    (tmp_path / "file").touch()
    for name, cause in [("absent", "does not exist"), ("file", "is a file"), (".", "not in a git repository")]:
        with pytest.raises(BadInput, match=cause):
            Checkout.open(tmp_path / name)


def test_a_missing_git_is_named(repo, monkeypatch):
    monkeypatch.setenv("PATH", str(repo.path))
    with pytest.raises(BadInput, match="git is not installed"):
        Checkout.open(repo.path)


def test_another_users_checkout_is_refused_with_a_remedy_that_works(repo, tmp_path, monkeypatch):
    repo.commit({"a.txt": "one\n"})
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "config"))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.setenv("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1")
    with pytest.raises(BadInput, match="dubious ownership") as refusal:
        Checkout.open(repo.path)
    remedy = shlex.split(str(refusal.value).splitlines()[-1])
    assert remedy == ["git", "config", "--global", "--add", "safe.directory", str(repo.path)]
    repo.git("config", "--file", str(tmp_path / "config"), *remedy[3:])
    assert files_of(repo.path)["a.txt"].text == "one\n"


def test_no_commit_yet_is_said(repo):
    with pytest.raises(BadInput, match="no commit yet"):
        Checkout.open(repo.path).commit(None)


def test_revisions_resolve_to_commits(repo):
    first = repo.commit({}, "Begin")
    repo.git("tag", "-a", "-m", "Release", "v1")
    repo.commit({})
    checkout = Checkout.open(repo.path)
    assert {checkout.commit(rev) for rev in ("v1", "main~1", first[:8], ":/Begin")} == {first}


@pytest.mark.parametrize("rev", ["nope", "", "--all", "--git-dir", "^HEAD", "HEAD..HEAD", "HEAD:a", "0" * 40, "a\0"])
def test_what_names_no_single_commit_is_refused(repo, rev):
    repo.commit({"a": ""})
    with pytest.raises(BadInput, match="names no commit"):
        Checkout.open(repo.path).commit(rev)


def test_paths_come_unquoted(repo):
    names = ['say "hi".py', "tab\tand\nline.py", "文档/订单 服务.py"]
    repo.commit(dict.fromkeys(names, ""))
    assert listing(repo) == dict.fromkeys(names)


def test_entries_without_content_are_named_skips(repo):
    GitRepo(repo.path / "nested").commit({"inner.py": ""})
    (repo.path / "link.py").symlink_to("a.py")
    sha = repo.commit({"a.py": ""})
    blob = repo.git("rev-parse", "HEAD:a.py")
    entries = [f"160000 {sha}\tvendor/lib", f'100644 {blob}\t"caf\\351.py"']
    repo.git("update-index", "--index-info", stdin="\n".join(entries))
    repo.git("commit", "-m", "Add more")
    assert listing(repo) == {
        "a.py": None,
        "caf\\xe9.py": "path is not UTF-8",
        "link.py": "symlink",
        "nested": "submodule",
        "vendor/lib": "submodule",
    }
    assert list(files_of(repo.path)) == ["a.py"]


def test_an_overlong_path_is_a_named_skip(repo):
    repo.commit({"a": ""})
    tree = repo.git("mktree", stdin=f"100644 blob {repo.git('rev-parse', 'HEAD:a')}\t{'n' * 5000}")
    (entry,) = Checkout.open(repo.path).tree(repo.git("commit-tree", "-m", "Long", tree))
    assert (entry.path, entry.skip) == ("n" * 4096, "path too long")


def test_tags_are_peeled_to_commits(repo):
    first = repo.commit({"a": ""})
    repo.git("tag", "-a", "-m", "Release", "v1")
    repo.git("tag", "-a", "-m", "Again", "release/版本", "v1")
    second = repo.commit({})
    repo.git("tag", "main")
    repo.git("tag", "a-blob", "HEAD:a")
    assert Checkout.open(repo.path).tags() == {"v1": first, "release/版本": first, "main": second}


def test_a_tag_of_a_lost_commit_is_left_out(repo):
    first = repo.commit({})
    repo.git("tag", "kept")
    repo.commit({})
    repo.git("tag", "lost")
    repo.git("checkout", "--detach", first)
    lose_object(repo, "lost")
    assert Checkout.open(repo.path).tags() == {"kept": first}


def test_ancestry_puts_children_first_even_when_clocks_disagree(repo):
    root = repo.commit({})
    ours = repo.commit({"a": ""})
    repo.git("checkout", "-b", "side", root)
    theirs = repo.commit({"b": ""}, date="2020-01-01T00:00:00Z")
    repo.git("merge", "main")
    merge = repo.git("rev-parse", "HEAD")
    ancestry = Checkout.open(repo.path).ancestry(merge)
    assert list(ancestry.items()) == [(merge, (theirs, ours)), (ours, (root,)), (theirs, (root,)), (root, ())]


def test_a_shallow_clone_lists_what_it_has(repo):
    first, second, third = (repo.commit({}) for _ in range(3))
    checkout = Checkout.open(clone(repo, "--depth=2"))
    assert checkout.is_shallow
    assert checkout.ancestry(third) == {third: (second,), second: ()}
    with pytest.raises(BadInput, match="git fetch --unshallow"):
        checkout.commit(first)


def test_a_copy_that_lost_a_commit_lists_what_it_has(repo):
    first, second, third = (repo.commit({}) for _ in range(3))
    lose_object(repo, first)
    assert Checkout.open(repo.path).ancestry(third) == {third: (second,), second: ()}


def test_a_tree_that_a_partial_clone_lacks_is_refused_and_not_fetched(repo):
    first = repo.commit({"a": "one"})
    repo.commit({"a": "two"})
    partial = clone(repo, "--filter=tree:0")
    before = object_files(partial)
    with pytest.raises(BadInput, match="lacks the file listing"):
        Checkout.open(partial).tree(first)
    assert object_files(partial) == before


def test_an_untracked_nested_clone_is_a_repository_of_its_own(repo):
    repo.commit({"outer.py": ""})
    nested = GitRepo(repo.path / "nested")
    nested.commit({"inner.py": ""})
    assert (listing(repo), listing(nested)) == ({"outer.py": None}, {"inner.py": None})

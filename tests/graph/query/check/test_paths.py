from fnmatch import fnmatchcase
from itertools import product

import pytest

from graph.text.path_patterns import matches, may_match_in
from tests.graph.query.check.conftest import diff_of

FILES = [
    *("db/1.sql", "db/old/2.sql", "db/notes.md", "dbx/3.sql", "lib/db/4.sql", "5.sql", "lib/a b.py", "#a", "!b"),
    *("app/[id]/page.tsx", "app/i/page.tsx", "app/[...slug]/page.tsx", "app/page.tsx", "库/存.sql", "a*b"),
]
PATTERNS = [
    *("db", "db/", "./db", "./db/", "db//old", "lib/../db", ".", "DB", "d", "db/1.sql", "db/1.sql/", "#a", "!b"),
    *("*.sql", "db/*", "db/*.sql", "db/**", "db/**/*.sql", "**/db/**", "**/*.sql", "**/page.tsx", "app/**/page.tsx"),
    *(
        "**/db/**/*.sql",
        "db/?.sql",
        "db/[0-9].sql",
        "db/[!1]*",
        "db/[^1]otes.md",
        "[[:digit:]].sql",
        "**",
        "lib/a b.py",
    ),
    *("app/[id]/page.tsx", "app/[...slug]/", r"app/\[id\]/*", "app/[[]id]/*", r"a\*b", "库/*", "["),
]


@pytest.fixture(scope="module")
def tree(lore, new_repo):
    repo = new_repo()
    repo.commit(dict.fromkeys(FILES, "x\n"))
    lore.index(repo)
    return repo


def matched(pattern):
    return {each for each in FILES if matches(pattern, each)}


@pytest.mark.parametrize("pattern", PATTERNS)
def test_a_pattern_names_what_git_lists_for_it(tree, pattern):
    listed = tree.git("ls-files", "-z", "--", pattern, f":(glob){pattern}")
    assert matched(pattern) == set(listed.split("\0")) - {""}


@pytest.mark.parametrize(
    ("pattern", "same"), [("/db", "db"), ("/", "."), ("**/db", "**/db/**"), ("app/[...slug]/**/*.tsx", "app/[...slug]")]
)
def test_other_spellings(pattern, same):
    assert matched(pattern) == matched(same) != set()


def test_no_pattern_matches_less_than_in_the_first_release_and_each_match_is_found_from_its_folders():
    parts = ["db", "*", "**", "*.sql", "[id]", "[^1]*", "?b", "app", "", "."]
    for pattern, path in product([*PATTERNS, *map("/".join, product(parts, repeat=3))], FILES):
        if fnmatchcase(path, pattern) or fnmatchcase(path, pattern.rstrip("/") + "/*"):
            assert matches(pattern, path), (pattern, path)
        if matches(pattern, path):
            assert may_match_in(pattern, path.rpartition("/")[0]), (pattern, path)
    assert not may_match_in("app/[id]/page.tsx", "app/other")


def test_a_pattern_of_many_stars_does_not_backtrack():
    assert not matches("*a" * 90 + "b", "a" * 200)
    assert not matches("**/a/" * 39 + "b", "a/" * 100 + "c")


@pytest.mark.parametrize("pattern", ["./db", "/db", "db/**/*.sql", "**/db/**"])
def test_check_memory_and_hooks_agree(lore, repo, pattern):
    repo.commit({"db/1.sql": "x\n", "web/a.txt": "y\n"})
    lore.index(repo)
    rule = lore.claim(repo, "Never edit a migration.", blocking=True, conditions=[{"path": pattern}])
    changes = [{"db/1.sql": "z\n"}, {"db/1.sql": None}, {"db/1.sql": None, "web/1.txt": "x\n"}, {"web/a.txt": "z\n"}]
    assert [lore.ask("check", repo, diff=diff_of(repo, each))["passed"] for each in changes] == [False] * 3 + [True]
    assert rule in str(lore.ask("memory", repo, folder="db"))
    assert [rule in str(lore.ask("memory/file", repo, path=each)) for each in ("db/1.sql", "web/a.txt")] == [
        True,
        False,
    ]


def test_the_preview_points_out_a_pattern_that_matches_no_file(lore, tree):
    def notes(pattern):
        rule = {"op": "add_claim", "kind": "constraint", "text": "Keep it.", "conditions": [{"path": pattern}]}
        return lore.propose(tree, rule, preview=True)["notes"]

    assert notes("app/[id]/page.tsx") == notes("./db") == []
    assert notes("database") == [f"the path database matches no file in {tree.path.name}"]
    assert notes("old/")[0].endswith("you may mean **/old/")

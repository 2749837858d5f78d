"""A large file is read only around its changes, and blamed through a shared walk. Neither may change a result."""

import random

import pytest

from ingest.code import parse
from ingest.git import blame, symbols
from ingest.git.checkout import Checkout
from ingest.git.history import read_commits
from tests.ingest.git.reading import commit_of

# A file's start, one of its many parts, and its end. Any line with `value` may be edited.
SHAPES = {
    "cart.py": (
        "class Cart:\n",
        "    @cached(value)\n    def f{n}(self):\n        self.x{m} = value\n        return value + {n}\n\n",
        "",
    ),
    "test_cart.py": ("", "def test_{n}():\n    assert value\n    assert value == {n}\n\n\n", ""),
    "cart.ts": (
        "export class Cart {\n",
        "  @cached(\n    value,\n  )\n  f{n}() {{\n    this.x{m} = value;\n  }}\n\n",
        "}\n",
    ),
    "cart.test.ts": ("", "it('adds {n} to it', () => {{\n  check(value);\n  check(value, {n});\n}});\n\n", ""),
    "Cart.java": ("class Cart {\n", "  int f{m}(A{n} a) {{\n    use(value);\n    return value + {n};\n  }}\n\n", "}\n"),
    "cart.cpp": ("", 'TEST_CASE("adds {n}")\n{{\n  use(value);\n}}\n\nint f{n}() {{\n  return value;\n}}\n\n', ""),
}


def text_of(path, parts):
    return SHAPES[path][0] + "".join(parts) + SHAPES[path][2]


def part(path, n):
    return SHAPES[path][1].format(n=n, m=n % 30)


def results(repo):
    checkout, shas = Checkout.open(repo.path), repo.git("rev-list", "HEAD").split()
    return list(read_commits(checkout, shas)), list(blame.blame_fixes(checkout, shas))


def test_results_equal_those_from_whole_files(repo, monkeypatch):
    chance, files = random.Random(0), {path: [part(path, n) for n in range(80)] for path in SHAPES}
    repo.commit({path: text_of(path, parts) for path, parts in files.items()})
    for step in range(12):
        for path, parts in files.items():
            at, kind = chance.choice([0, 1, 40, len(parts) - 1]), chance.random()
            if kind < 0.15:
                del parts[at]
            elif kind < 0.3:
                parts.insert(at, part(path, 100 + step))
            elif kind < 0.4:
                parts.insert(20, parts.pop(at))
            else:
                parts[at] = parts[at].replace("value", f"value * v{step}", chance.randint(1, 2))
        repo.commit({path: text_of(path, parts) for path, parts in files.items()}, "Fix the cart")
    monkeypatch.setattr(blame, "LARGE_FILE_BYTES", 0)
    in_part = results(repo)
    monkeypatch.setattr(blame, "LARGE_FILE_BYTES", 10**9)
    monkeypatch.setattr(symbols, "LARGE_FILE_LINES", 10**9)
    assert in_part == results(repo)
    assert sum(len(each.causes) for each in in_part[1]) > 20


@pytest.mark.parametrize("path", SHAPES)
def test_a_small_fix_reads_few_definitions(repo, monkeypatch, path):
    parts, outline, sizes = [part(path, n) for n in range(300)], parse._outline, []
    repo.commit({path: text_of(path, parts)})
    parts[150] = parts[150].replace("value", "other", 1)
    fix = repo.commit({path: text_of(path, parts), "other.py": "x = 1\n"}, "Fix the cart")
    monkeypatch.setattr(parse, "_outline", lambda reading: sizes.append(len(found := outline(reading))) or found)
    assert next(each for each in commit_of(repo.path, fix).changes if each.path == path).symbols
    assert 0 < sum(sizes) < 25


def test_a_line_is_followed_through_a_merge_and_a_rename(repo, monkeypatch):
    monkeypatch.setattr(blame, "LARGE_FILE_BYTES", 0)
    start = text_of("cart.py", [part("cart.py", n) for n in range(9)])
    repo.commit({"[a].py": start})
    repo.git("checkout", "-qb", "side")
    bug = repo.commit({"[a].py": start.replace("value + 7", "value - 7")})
    repo.git("checkout", "-q", "-")
    repo.commit({"[a].py": "import math\n" + start})
    repo.git("merge", "-q", "--no-edit", "side")
    merged = (repo.path / "[a].py").read_text()
    repo.commit({"[a].py": None, "b.py": merged})
    fix = repo.commit({"b.py": merged.replace("value - 7", "value + 7")}, "Fix the sign")
    (found,) = blame.blame_fixes(Checkout.open(repo.path), [fix])
    assert [(each.commit, each.path, each.symbol) for each in found.causes] == [(bug, "[a].py", "Cart.f7")]


@pytest.mark.parametrize(
    "lines", ['password = "{}"\n', 'db_password = "kq83Hzx71Lm"\n' + "pass\n" * 50 + 'connect("{}")\n']
)
def test_no_fingerprint_is_made_of_a_secret(repo, lines):
    start = text_of("cart.py", [part("cart.py", n) for n in range(80)])
    found = []
    for secret in ("kq83Hzx71Lm" if "connect" in lines else "correcthorse", "REDACTED"):
        repo.commit({"cart.py": start})
        fix = repo.commit({"cart.py": start + lines.format(secret)}, "Fix the login")
        found.append(commit_of(repo.path, fix).changes[0].lines)
    assert found[0] == found[1] != []

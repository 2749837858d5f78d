import pytest

from ingest.git.checkout import Checkout
from ingest.git.fixes import MAX_FIX_FILES, is_fix
from ingest.git.history import read_commits
from tests.repos import GitRepo


@pytest.mark.parametrize(
    "message",
    [
        "Fix rounding of totals",
        "fix(router)!: match a trailing slash",
        "[2.x] Fixed #12 -- Prevented a second charge.",
        "Fixed #12 -- Added missing check of the owner.",
        "[BUGFIX] empty carts",
        "router: fix matching",
        "Avoid a crash on empty carts",
        "Regression in parse_limits",
        "Keep the default limit\n\nFixes #12",
        "Fix date formatting in invoices",
        "Fix comment parsing",
        "Fix test client cookies",
        "Fix crash on a missing docstring",
        "Merge commit from fork",
        "修复订单金额计算错误",
        "fix：库存为负",
        "修改登录bug",
        "修复文档上传失败",
        "解决并发下单重复扣款的问题",
    ],
)
def test_a_fix(message):
    assert is_fix(message, ["cart.py"], {})


@pytest.mark.parametrize(
    "message",
    [
        "",
        "Add a URL prefix",
        "Share the fixture",
        "Add a debug mode",
        "Support fixed-width files",
        "Fix typo",
        "fix lint errors",
        "Fix formatting",
        "Fixed some comments in the cart",
        "Fix failing tests on Windows",
        "Whitespace fixes",
        "Fix warnings",
        "Feature/fix limits",
        "fix(docs): the cart",
        "chore: fix the release script",
        "feat: coupons\n\nFixes #12",
        "Fixed #12 -- Added coupons.",
        "Add regression tests",
        "Rework the cart\n\nThis makes it easier to fix a bug later.",
        "fixup! Fix rounding",
        'Revert "Fix rounding"',
        'Refs #3 -- Reverted "Fixed rounding."',
        "修复错别字",
        "修正文档",
        "回滚修复",
        "新增优惠券",
    ],
)
def test_no_fix(message):
    assert not is_fix(message, ["cart.py"], {})


def test_a_fix_changes_the_product():
    others = ["README.md", "CHANGES", "docs/conf.py", "examples/a.js", "tests/test_cart.py", ".github/workflows/ci.yml"]
    assert not is_fix("Fix rounding", [], {})
    assert not is_fix("Fix rounding", others, {})
    for product in ("history.py", "templates/cart.html", "Cart.java", "app/docs/views.py"):
        assert is_fix("Fix rounding", [*others, product], {})


def test_a_sweep_is_no_fix():
    paths = [f"m{number}.py" for number in range(MAX_FIX_FILES + 1)]
    assert (is_fix("Fix imports", paths[1:], {}), is_fix("Fix imports", paths, {})) == (True, False)


CART = 'def total(items):\n    """The sum."""\n    return sum(items)\n'
REPAIRED = {"cart.py": CART.replace("sum(items)", "sum(items or ())")}
TESTED = {"tests/test_cart.py": "def test_empty():\n    assert total(None) == 0\n"}
LOG = "# 1.1\n\n### Added\n\n- Carts have a total.\n\n### Fixed\n\n- Carts keep their order.\n"
ENTRY = "- The total of no items is zero.\n"


@pytest.mark.parametrize(
    ("message", "files", "expected"),
    [
        ("Total nothing as zero", REPAIRED, False),
        ("Total nothing as zero", REPAIRED | TESTED, True),
        ("Add a check for no items", REPAIRED, True),
        ("Remove the sum that was there by accident", REPAIRED, True),
        ("Total nothing as zero\n\nCloses #7", REPAIRED, True),
        ("Total nothing as zero", REPAIRED | {"CHANGELOG.md": LOG + ENTRY}, True),
        ("Total nothing as zero", REPAIRED | {"changes/7.bugfix.rst": ENTRY}, True),
        ("Total nothing", REPAIRED | TESTED | {"CHANGELOG.md": LOG.replace("total.\n", "total.\n" + ENTRY)}, False),
        ("Coupons", {"cart.py": CART + "\n\ndef redeem(code):\n    return 1\n"} | TESTED, False),
        ("Version 1.1.0", REPAIRED | {"CHANGELOG.md": LOG + ENTRY}, False),
        ("Fixed an rst syntax error", {"cart.py": CART.replace("The sum.", "The ``sum``.")}, False),
    ],
)
def test_the_files_tell_what_the_message_does_not(tmp_path, message, files, expected):
    repo = GitRepo(tmp_path)
    repo.commit({"cart.py": CART, "CHANGELOG.md": LOG})
    (record,) = read_commits(Checkout.open(tmp_path), [repo.commit(files, message)])
    assert record.is_fix == expected

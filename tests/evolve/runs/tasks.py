"""Short ways to tell of a run."""

from tests.shop import CART, MAIL, PRICING, TEST_CART

TEST = "tests/test_cart.py::test_empty_basket_costs_nothing"
RULE = "A coupon never takes a basket's total below zero."
FILES = {"shop/cart.py": CART, "shop/pricing.py": PRICING, "shop/mail.py": MAIL, "tests/test_cart.py": TEST_CART}
# The hash of a commit on a branch that is not indexed.
BRANCH = "c0ffee" * 6 + "c0de"


def junit(**outcomes):
    """Cases of tests/test_cart.py by name. The default is its one test, passed."""
    marks = {"passed": "", "failed": "<failure/>", "skipped": "<skipped/>"}
    cases = (
        f'<testcase classname="tests.test_cart" name="{name}">{marks[outcome]}</testcase>'
        for name, outcome in (outcomes or {TEST.partition("::")[2]: "passed"}).items()
    )
    return [{"name": "report.xml", "text": f"<testsuite>{''.join(cases)}</testsuite>"}]


GREEN, RED = junit(), junit(test_empty_basket_costs_nothing="failed")


def begin(lore, repo, goal="Cap the discount", **fields):
    return lore.ask("run/open", repo, goal=goal, **fields)["id"]


def close(lore, run, **fields):
    return lore.ask("run/close", run=run, **({"commit": BRANCH} if "reports" in fields else {}) | fields)


def show(lore, run):
    return lore.ask("run/show", run=run)


def use(item, changed="edit", **fields):
    return {"id": item, "changed": changed, "note": "Clamped the total.", **fields}


def causes(run):
    return [(each["cause"], each["about"], each["by"]) for each in run["attributions"]]

from graph.model.ids import edge_id

CASES = """\
from shop import price, test_mode
def helper(): price()
class TestPrice:
    def test_it(self): price(); helper()
def test_nested():
    def test_inner(): test_mode()
"""
TREE = {
    "shop.py": "def price(): ...\ndef test_mode(): ...\n",
    "tests/test_shop.py": CASES,
    "src/lib.rs": "fn a() {}\n#[cfg(test)]\nmod tests { use super::*; fn h() {} #[test] fn t() { a(); h(); } }",
    "add.ts": "export function add() {}",
    "add.test.ts": "import { add } from './add'\ndescribe('add', () => { it('sums 1.5', () => { add() }) })",
}
TESTED = {
    "tests/test_shop.py::TestPrice.test_it": "shop.py::price",
    "tests/test_shop.py::test_nested": "shop.py::test_mode",
    "src/lib.rs::tests.t": "src/lib.rs::a",
    "add.test.ts::add.sums 1.5": "add.ts::add",
}


def test_a_case_tests_the_product_code_that_it_calls_and_not_its_helpers(lore, repo):
    repo.commit(TREE)
    lore.index(repo)
    for case, product in TESTED.items():
        assert lore.neighbours(repo, case, "TESTS") == [product]
        assert lore.neighbours(repo, product, "TESTS", "in") == [case]
    for helper in ("tests/test_shop.py::helper", "src/lib.rs::tests.h"):
        assert lore.neighbours(repo, helper, "TESTS") == lore.neighbours(repo, helper, "TESTS", "in") == []


def test_a_tests_edge_has_a_history_and_can_be_retracted_alone(lore, repo):
    name, case, product = repo.path.name, "tests/test_shop.py::test_nested", "shop.py::test_mode"
    edge = edge_id("TESTS", f"{name}:{case}", f"{name}:{product}")
    first = repo.commit(TREE)
    lore.index(repo)
    repo.commit({"tests/test_shop.py": CASES.replace("def test_inner(): ", "")})
    lore.index(repo)
    assert [each["change"] for each in lore.ask("history", repo, id=edge)["events"]] == [f"appeared at {first[:12]}"]
    lore.ask("retract", id=edge, reason="It asserts nothing")
    assert lore.neighbours(repo, product, "TESTS", "in") == lore.neighbours(repo, case, "TESTS") == []
    assert lore.neighbours(repo, product, "CALLS", "in") == [case]

"""The class names and names here are as the runners write them."""

from xml.sax.saxutils import quoteattr

import pytest

from graph.model.access import Caller
from graph.model.reads import ReadRequest
from ingest.reports.junit import Case
from ingest.reports.matching import TestMatcher as Matcher
from ingest.reports.matching import is_case_of

MODULE = "#[cfg(test)]\nmod tests {\n    #[test]\n    fn counts() {}\n}\n"
GO = 'package {}\nimport "testing"\nfunc TestShuts(t *testing.T) {{}}\n'
JAVA, SHARP = "src/test/java/shop/TillTest.java", "Shop.Tests/DrawerTests.cs"
FILES = {
    JAVA: """package shop;
abstract class Base { @Test void shared() {} }
class TillTest extends Base {
  @Test void opens() {}
  @Test @DisplayName("A till shuts") void shuts() {}
  @ParameterizedTest @ValueSource(ints = {1, 2}) void counts(int n) {}
  @Nested class WhenEmpty { @Test void opens() {} }
}
""",
    "src/test/java/bank/TillTest.java": "package bank;\nclass TillTest { @Test void opens() {} }\n",
    SHARP: "namespace Shop.Tests;\npublic class DrawerTests { [Theory] public void Locks(double by) {} }\n",
    "go/go.mod": "module example.test/shop\n",
    "go/a_test.go": GO.format("shop"),
    "go/till/a_test.go": GO.format("till") + "type Suite struct{}\nfunc (s *Suite) TestEmpty() {}\n",
    "rs/Cargo.toml": '[package]\nname = "my-shop"\n',
    "rs/src/lib.rs": f"pub mod cart;\n{MODULE}",
    "rs/src/cart/mod.rs": MODULE,
    "rs/tests/a.rs": "#[test]\nfn pays() {}\n",
    "rs/tests/b.rs": "#[test]\nfn pays() {}\n",
    "cart_test.cc": "TEST(CartTest, Sums) {}\nTEST_P(Sizes, Fit) {}\nTYPED_TEST(Kinds, Hold) {}\n",
    "cart.test.js": """describe("cart", () => {
  it("costs 0", () => {}); it.each([[1, 2]])("adds %i and %i", () => {}); it(`holds ${n} items`, () => {});
});
describe("bag", () => { it("costs 0", () => {}); });
""",
    "tests/test_a.py": "class Shows:\n    def test_it(self): pass\nclass TestPage(Shows): pass\ndef test_it(): pass\n",
}
CASES = {
    "Surefire": [
        ("shop.TillTest", "opens", f"{JAVA}::TillTest.opens"),
        ("shop.TillTest$WhenEmpty", "opens", f"{JAVA}::TillTest.WhenEmpty.opens"),
        ("shop.TillTest", "counts(int)[2]", f"{JAVA}::TillTest.counts"),
        ("shop.TillTest", "shared", f"{JAVA}::Base.shared"),
        ("other.TillTest", "opens", None),
    ],
    "Gradle": [
        ("shop.TillTest", "opens()", f"{JAVA}::TillTest.opens"),
        ("shop.TillTest", "A till shuts", f"{JAVA}::TillTest.shuts"),
        ("shop.TillTest", "[1] 1", f"{JAVA}::TillTest.counts"),
    ],
    "dotnet": [
        ("Shop.Tests.DrawerTests", "Locks(by: 1.5)", f"{SHARP}::DrawerTests.Locks"),
        ("Shop.Tests.DrawerTests", "Shop.Tests.DrawerTests.Locks(1.5)", f"{SHARP}::DrawerTests.Locks"),
        ("", "Shop.Tests.DrawerTests.Locks", f"{SHARP}::DrawerTests.Locks"),
        ("Shop.Tests.OtherTests", "Locks", None),
    ],
    "go-junit-report": [
        ("example.test/shop", "TestShuts", "go/a_test.go::TestShuts"),
        ("example.test/shop/till", "TestShuts/a_b/c", "go/till/a_test.go::TestShuts"),
        ("example.test/shop/till", "TestShuts/TestEmpty", "go/till/a_test.go::Suite.TestEmpty"),
        ("example.test/other/till", "TestShuts", None),
    ],
    "nextest": [
        ("my-shop", "tests::counts", "rs/src/lib.rs::tests.counts"),
        ("my-shop", "cart::tests::counts::case_1", "rs/src/cart/mod.rs::tests.counts"),
        ("my-shop::b", "pays", "rs/tests/b.rs::pays"),
        ("other", "tests::counts", None),
    ],
    "cargo2junit": [("cart::tests", "counts", "rs/src/cart/mod.rs::tests.counts")],
    "CTest": [
        ("CartTest.Sums", "CartTest.Sums", "cart_test.cc::CartTest.Sums"),
        ("Small/Sizes.Fit/1", "Small/Sizes.Fit/1", "cart_test.cc::Sizes.Fit"),
        ("Kinds.Hold<int>", "Kinds.Hold<int>", "cart_test.cc::Kinds.Hold"),
    ],
    "GoogleTest": [
        ("Small/Sizes", "Fit/0", "cart_test.cc::Sizes.Fit"),
        ("Kinds/0", "Hold", "cart_test.cc::Kinds.Hold"),
    ],
    "Jest": [("cart adds 1 and 2", "cart adds 1 and 2", "cart.test.js::cart.adds %i and %i")],
    "Vitest": [("cart.test.js", "cart > holds 1 items", "cart.test.js::cart.holds ${n} items")],
    "Mocha": [("bag", "costs 0", "cart.test.js::bag.costs 0"), ("costs 0", "bag costs 0", "cart.test.js::bag.costs 0")],
    "pytest": [
        ("tests.test_a", "test_it[a.b-1]", "tests/test_a.py::test_it"),
        ("tests.test_a.TestPage", "test_it", "tests/test_a.py::Shows.test_it"),
    ],
}


@pytest.fixture(scope="module")
def tills(lore, new_repo):
    repo = new_repo()
    repo.commit(FILES)
    lore.index(repo)
    return repo


@pytest.fixture(scope="module")
def match(lore, tills):
    matcher = Matcher(lore.service.context(Caller("me", "me"), ReadRequest(repo=tills.path.name)), tills.path.name)
    return lambda case: [each.id.partition(":")[2] for each in matcher.matches(case)]


@pytest.mark.parametrize("runner", CASES)
def test_a_case_matches_its_own_test_and_no_other(match, runner):
    for classname, name, test in CASES[runner]:
        assert match(Case("", classname, name, "passed")) == ([test] if test else []), (classname, name)


def test_node_names_the_suite_only_around_the_case(match):
    assert match(Case("", "test", "costs 0", "passed", suite="bag")) == ["cart.test.js::bag.costs 0"]


def test_a_test_need_not_be_indexed():
    case = Case("", "shop.NewTest", "adds(int)[1]", "passed")
    assert is_case_of(case, "src/test/java/shop/NewTest.java", "NewTest.adds")
    assert not is_case_of(case, JAVA, "TillTest.adds")


def test_an_inherited_test_that_fails_in_one_class_flags_its_claim(lore, tills):
    claim = lore.claim(tills, "Pages show.", checked_by=[f"{tills.path.name}:tests/test_a.py::Shows.test_it"])
    for classname, body, status in [("TestPage", "<failure/>", "needs_review"), ("Shows", "", "needs_review")]:
        case = f'<testcase classname={quoteattr(f"tests.test_a.{classname}")} name="test_it">{body}</testcase>'
        result = lore.ask("ingest", tills, files=[{"name": "r.xml", "text": f"<testsuite>{case}</testsuite>"}])
        assert (result["skipped"], lore.statement(claim)["status"]) == ([], status)


@pytest.mark.parametrize(
    ("classname", "name", "path", "qualname"),
    [
        ("spec.models.till_spec", "Till#add sums", "spec/models/till_spec.rb", "Till.#add.sums"),
        ("Shop::TillTest", "test_adds_up", "test/till_test.rb", "Shop.TillTest.test_adds_up"),
        ("TillTest", "test_adds_up", "test/till_test.rb", "TillTest.adds up"),
        ("Tests.Unit.TillTest", 'testAdds with data set "two"', "tests/Unit/TillTest.php", "TillTest.testAdds"),
        ("Tests.Unit.TillTest", "it adds up", "tests/Unit/TillTest.php", "adds up"),
    ],
)
def test_cases_of_ruby_and_php_match_only_their_own_class_or_file(classname, name, path, qualname):
    assert is_case_of(Case("", classname, name, "passed"), path, qualname)
    assert not is_case_of(Case("", f"{classname}2", name, "passed"), path, qualname)

import pytest

from graph.text.fingerprints import code_of, is_import
from tests.graph.query.compiled.projects import CPP, CSHARP, GO, JAVA, RUST

CARGO = "(cd crates/till && cargo test --package=shop-till"


@pytest.mark.parametrize(
    ("symbol", "commands"),
    [
        (
            f"{GO}::Cart.Total",
            [
                "(cd go && go test ./cart -run '^(TestSum|TestCart_Total)$')",
                "(cd go && go test ./cart -run '^$' -bench '^(BenchmarkSum)$' -benchtime=1x)",
                "(cd go && go test ./cart -tags=slow -run '^(TestCarts)$/^(TestEmpty)$')",
            ],
        ),
        (
            f"{RUST}::Cart.total",
            [
                f"{CARGO} --lib -- --exact cart::tests::sums)",
                f"{CARGO} --bin=ring -- --exact rings)",
                f"{CARGO} --test=all -- --exact paying::pays)",
            ],
        ),
        (
            f"{JAVA}::Cart.total",
            [
                "(cd java && mvn test -pl ./core -am -Dsurefire.failIfNoSpecifiedTests=false -DfailIfNoTests=false "
                "'-Dtest=com.shop.util.CartTest#sums,com.shop.util.CartTest$Empty#shared')"
            ],
        ),
        ("Tax.rate", ["(cd gradle && ./gradlew -p ./app test --tests app.TaxTest.low)"]),
        (
            f"{CSHARP}::Cart.Total",
            [
                "dotnet test net/Shop.Tests/Shop.Tests.csproj --filter 'FullyQualifiedName~Shop.Tests.CartTests.Sums"
                "|FullyQualifiedName~Shop.Tests.CartTests.Total_Empty_IsZero'"
            ],
        ),
        (
            f"{CPP}::Cart.Total",
            [
                "(cd cpp && ctest --test-dir build --output-on-failure --no-tests=error "
                r"-R '(^|/)(CartTest\.Sums)($|[/<])')"
            ],
        ),
    ],
)
def test_each_build_tool_gets_the_tests_that_reach_the_code(lore, polyglot, symbol, commands):
    assert {each["command"] for each in lore.ask("impact", polyglot, id=symbol)["commands"]} == set(commands)


def test_ant_gets_a_note(lore, polyglot):
    answer = lore.ask("impact", polyglot, id="Fee.due")
    assert answer["commands"] == []
    assert "no command runs ant/src/old/FeeTest.java: Ant has no standard way to run one test" in answer["notes"]


def test_a_fix_has_its_regression_tests_and_was_not_made_in_them(lore, polyglot):
    def linked(via):
        incidents = (f"{polyglot.path.name}@fix-{fix[:12]}" for fix in polyglot.fixes)
        walks = (lore.ask("traverse", polyglot, id=each, via=[via]) for each in incidents)
        return sorted(edge["target"].partition("::")[2] for walk in walks for edge in walk["edges"])

    assert linked("CHECKED_BY") == ["CartTest.Sums", "CartTest.sums", "CartTests.Sums", "TestSum", "tests.sums"]
    assert linked("FIXED_AT") == ["Cart.Total"] * 3 + ["Cart.total"] * 2


def test_a_lifetime_opens_no_string():
    lines = ["fn f(a: &'a str) // why", "g('\"', '\\'') // why", r'h(r"\", "//") // why']
    assert code_of(lines, "a.rs") == [line.removesuffix("// why") for line in lines]


def test_use_and_using_are_imports_unless_they_are_statements():
    assert all(map(is_import, ["use a::{b, c};", "pub(crate) use a;", "using A.B;", "global using static A.B;"]))
    assert not any(map(is_import, ["use = 1", "use(a);", "using (var a = B())", "using var a = B();"]))

"""Go, Java, Rust, C, C++ and C#."""

import pytest

from tests.ingest.code.trees import links, parsed, resolved

GO = {
    "go.mod": "module example.com/shop/v2\n",
    "cart/cart.go": """package cart
        type Cart struct { Items []*Item; Base }
        type Base struct{}
        func (Base) ID() int { return 1 }
        type Item struct{}
        func (i *Item) Price() int { return 1 }
        type Priced interface { Price() int }
        type Sized interface { Price() int; Size() int }
        func New() (*Cart, error) { return &Cart{}, nil }""",
    "cart/total.go": "package cart\nfunc (c *Cart) Total() int { return 0 }",
    "other/cart.go": "package other\ntype Cart struct{}\nfunc (c *Cart) Total() int { return 0 }",
}
JAVA = {
    "src/shop/Cart.java": """package shop;
        import java.util.*;
        public class Cart extends Base {
            public List<Item> items; int total;
            public int total() { return total; }
            public void add(Item a, int n) {}
            public static Cart empty() { return new Cart(); }
            public static class Item { public int price() { return 1; } }
        }""",
    "src/shop/Base.java": "package shop; class Base { public void add(Object a) {} public int total() { return 0; } }",
    "src/other/Cart.java": "package other; public class Cart { public int total() { return 0; } }",
}
RUST = {
    "Cargo.toml": '[package]\nname = "my-shop"\n',
    "src/lib.rs": "mod cart; mod total; pub use crate::{cart::Cart, cart::Priced};",
    "src/cart.rs": """pub struct Cart { pub items: Vec<Item>, total: u8 }
        pub struct Item;
        pub trait Priced { fn price(&self) -> u8; fn twice(&self) -> u8 { 2 * self.price() } }
        impl Priced for Item { fn price(&self) -> u8 { 1 } }
        impl Cart { pub fn new() -> Result<Self, E> { todo!() } pub fn map(&self) {} }""",
    "src/total.rs": "use super::*;\nimpl Cart { pub fn total(&self) -> u8 { self.total } }",
}
CSHARP = {
    "Shop/Cart.cs": """namespace Shop;
        public partial class Cart { public List<Item> Items { get; } public Item Item => Items[0]; }
        public class Item { public int Price(int tax = 0) => 1; }
        public static class More { public static Item Best(this Cart cart) => null; }""",
    "Shop/Total.cs": "namespace Shop { public partial class Cart { public Task<Item> Total() => null; } }",
    "Shop/Usings.cs": "global using Shop;",
    "Other/Cart.cs": "namespace Other; public class Cart { public int Total() => 0; }",
}
CPP = {
    "include/shop/cart.h": """namespace shop {
        struct Item { int price() const { return 1; } };
        class SHOP_EXPORT Cart {
         public:
          Cart(int n);
          virtual Item* total() LOCKS_EXCLUDED(mu_);
          virtual void clear() = 0;
          std::vector<std::unique_ptr<Item>> items;
        };
        using Ref = std::shared_ptr<Cart>;
        int tax();
        }""",
    "src/cart.cc": """#include "shop/cart.h"
        namespace shop { Item* Cart::total() { return nullptr; } }
        int shop::tax() { return 1; }
        static int hidden() { return 1; }""",
}
TREES = {
    "go": (GO, "app/main.go", 'package main\nimport "example.com/shop/v2/cart"\n%s'),
    "java": (JAVA, "src/app/A.java", "package app; import shop.Cart; import static shop.Cart.*; class A { %s }"),
    "rust": (RUST, "tests/a.rs", "use my_shop::{Cart, Priced};\n%s"),
    "csharp": (CSHARP, "App/A.cs", "namespace App; class A { %s }"),
    "cpp": (CPP, "app/a.cc", "#include <shop/cart.h>\nusing namespace shop;\n%s"),
}


def callees(language: str, text: str, link_type: str = "CALLS") -> list[str]:
    tree, path, frame = TREES[language]
    return sorted(each.partition("> ")[2].rpartition("/")[2] for each in links({**tree, path: frame % text}, link_type))


@pytest.mark.parametrize(
    ("language", "text", "expected"),
    [
        ("go", "func f() { c, err := cart.New(); c.Total(); err.Error() }", ["cart.go::New", "total.go::Cart.Total"]),
        ("go", "func f(cart *cart.Cart) { cart.ID() }", ["cart.go::Base.ID"]),
        ("go", "func f(c cart.Cart) { for _, i := range c.Items { i.Price() } }", ["cart.go::Item.Price"]),
        ("go", "func f(x any) { x.(cart.Priced).Price() }", ["cart.go::Priced.Price"]),
        ("go", "func f(x any) { switch v := x.(type) { case *cart.Item: v.Price() } }", ["cart.go::Item.Price"]),
        ("go", "func f() { cart := &cart.Cart{}; cart.Total() }", ["cart.go::Cart", "total.go::Cart.Total"]),
        ("java", "void f(Cart c) { int total = c.total(); }", ["Cart.java::Cart.total"]),
        ("java", "void f(Cart c) { c.add(null); }", ["Base.java::Base.add"]),
        ("java", "void f() { var c = empty(); c.add(null, 1); }", ["Cart.java::Cart.add", "Cart.java::Cart.empty"]),
        ("java", "Cart c; void f() { c.items.get(0).price(); }", ["Cart.java::Cart.Item.price"]),
        ("java", "void f(Cart c) { c.items.forEach(i -> i.price()); }", ["Cart.java::Cart.Item.price"]),
        ("java", "void f(Object o) { ((other.Cart) o).total(); }", ["Cart.java::Cart.total"]),
        ("java", "<T extends Cart> void f(T c) { c.total(); }", ["Cart.java::Cart.total"]),
        ("java", "void g() {} class B extends Thread { void f() { g(); start(); } }", ["A.g"]),
        ("java", "void f(String s) { s.total(); }", []),
        ("rust", "fn f() { let c = Cart::new()?; c.total(); }", ["cart.rs::Cart.new", "total.rs::Cart.total"]),
        ("rust", "fn f(c: Option<&Cart>) { c.map(g); }", []),
        ("rust", "fn f(c: Option<Box<Cart>>) { if let Some(c) = c { c.total(); } }", ["total.rs::Cart.total"]),
        ("rust", "fn f(c: &Cart) { for i in &c.items { i.twice(); } }", ["cart.rs::Priced.twice"]),
        ("rust", "fn f(c: Cart) { assert_eq!(c.total(), 1); }", ["total.rs::Cart.total"]),
        ("rust", "fn f(c: Cart) { vec![c.total(); 3]; }", ["total.rs::Cart.total"]),
        ("rust", "fn f<T: Priced>(t: T) { t.price(); }", ["cart.rs::Priced.price"]),
        (
            "csharp",
            "async void F(Cart c) { (await c.Total()).Price(); }",
            ["Cart.cs::Item.Price", "Total.cs::Cart.Total"],
        ),
        ("csharp", "void F(Cart c) { c?.Item?.Price(1); }", ["Cart.cs::Item.Price"]),
        ("csharp", "void F(Cart c) { c.Best().Price(); }", ["Cart.cs::Item.Price", "Cart.cs::More.Best"]),
        ("csharp", "Cart Cart { get; } void F() { foreach (var i in Cart.Items) i.Price(); }", ["Cart.cs::Item.Price"]),
        ("csharp", "void F() { Other.Cart c = new(); c.Total(); }", ["Cart.cs::Cart", "Cart.cs::Cart.Total"]),
        ("cpp", "void f(Ref c) { c->total()->price(); }", ["cart.cc::Cart.total", "cart.h::Item.price"]),
        ("cpp", "void f(const Cart& c) { for (auto& i : c.items) i->price(); }", ["cart.h::Item.price"]),
        ("cpp", "void f(std::vector<Cart>* all) { all->clear(); }", []),
        (
            "cpp",
            "void f() { Cart c(1); c.clear(); tax(); }",
            ["cart.cc::shop.tax", "cart.h::Cart", "cart.h::Cart.clear"],
        ),
        ("cpp", "void f() { hidden(); }", []),
        ("cpp", "class B : public Cart { void f() { total(); } };", ["cart.cc::Cart.total"]),
    ],
)
def test_a_call_reaches_what_the_compiler_would_choose(language: str, text: str, expected: list[str]) -> None:
    assert callees(language, text) == expected


@pytest.mark.parametrize(
    ("language", "text", "expected"),
    [
        ("go", "type B struct{}\nfunc (B) Price() int { return 1 }", ["cart.go::Priced.Price?"]),
        ("go", "type B struct{}\nfunc (B) Price(tax int) int { return 1 }", []),
        ("java", "class B extends Cart { int total() {} void add() {} }", ["Cart.java::Cart.total"]),
        ("java", "Object o = new Cart() { void add(Object a) {} };", ["Base.java::Base.add"]),
        ("rust", "struct B; impl Priced for B { fn price(&self) -> u8 { 1 } }", ["cart.rs::Priced.price"]),
        ("csharp", "class B : Cart { override int Total() => 1; }", ["Total.cs::Cart.Total"]),
        ("cpp", "class B : Cart { void clear() override; };", ["cart.h::Cart.clear"]),
    ],
)
def test_a_method_overrides_the_nearest_that_fits(language: str, text: str, expected: list[str]) -> None:
    assert callees(language, text, "OVERRIDES") == expected


def test_c_finds_a_definition_behind_its_prototype_and_calls_inside_macros() -> None:
    tree = {
        "a.h": "typedef struct node { struct node *next; int n; } node_t;\nLIB_API int size(node_t *a) LIB_NONNULL(1);",
        "a.c": '#include "a.h"\nint size(node_t *a) { return 1; }\nstatic int read(void) { return 1; }',
        "b.c": '#include "a.h"\n#define SIZE(a) size(a)\nint f(node_t *a) { read(); return SIZE(a) + a->next->n; }',
    }
    assert links(tree) == ["SIZE > a.c::size", "f > SIZE"]
    assert links(tree, "USES") == ["f > a.h::node.n", "f > a.h::node.next", "f > a.h::node_t"]
    assert links(tree, "IMPORTS") == ["> a.h"]


@pytest.mark.parametrize(
    ("path", "text", "tests"),
    [
        ("a_test.go", "package a\nfunc TestA(t *T) {}\nfunc TestMain(m *M) {}\nfunc Testify() {}", ["TestA"]),
        ("a.go", "package a\nfunc TestA(t *T) {}", []),
        ("A.java", "class A { @Test void a() {} void testB() {} }", ["A.a"]),
        ("test/A.java", "import junit.framework.TestCase; class A extends TestCase { void testB() {} }", ["A.testB"]),
        ("src/a.rs", "#[cfg(test)]\nmod tests { #[tokio::test]\n#[ignore]\nfn a() {} fn b() {} }", ["tests.a"]),
        ("A.cs", "class A { [Theory, InlineData(1)] void B(int a) {} void C() {} }", ["A.B"]),
        ("a.cc", 'TEST_F(Cart, Sums) {}\nTEST_CASE("it adds", "[a]") {}\nvoid test_c() {}', ["Cart.Sums", "it adds"]),
        ("tests.c", "static void test_sum(void) {}\nint main(void) {}", ["test_sum"]),
    ],
)
def test_tests_are_told_by_each_languages_convention(path: str, text: str, tests: list[str]) -> None:
    assert sorted(resolved({path: text})[path].tests) == tests


@pytest.mark.parametrize(
    ("path", "text", "signature"),
    [
        ("a.go", "package a\n\n// Sums it.\nfunc (c *C) f(a int) int {\n}", "func (c *C) f(a int) int"),
        ("A.java", "class C {\n/**\n * Sums it.\n */\n@Override\npublic int f(int a) {\n}}", "public int f(int a)"),
        ("a.rs", "impl C {\n/// Sums it.\n#[inline]\npub fn f(a: u8) -> u8 {\n}}", "pub fn f(a: u8) -> u8"),
        ("A.cs", "class C {\n/// <summary>Sums it.</summary>\n[Pure]\nint f(int a)\n{\n}}", "int f(int a)"),
        ("a.cc", "\n// Sums it.\ntemplate <class T>\nint C<T>::f(int a) {\n}", "int C<T>::f(int a)"),
    ],
)
def test_a_symbol_has_its_signature_and_the_comment_above_it(path: str, text: str, signature: str) -> None:
    (symbol,) = (each for each in parsed(path, text).symbols if each.qualname == "C.f")
    assert (symbol.signature, symbol.doc) == (signature, "Sums it.")


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("a.cs", "class A { void Go() {} } class H { A x; void F() { foreach (var (x, n) in xs) x.Go(); } }"),
        ("a.cs", "class A { void Go() {} } class H { A x; void F() { var (x, n) = t; x.Go(); } }"),
        ("a.cs", "class A { void Go() {} } class H { A x; void F() { var q = from x in xs select x.Go(); } }"),
        ("a.cc", "struct A { void Go() {} }; struct H { A x; void F() { for (auto& [k, x] : m) x.Go(); } };"),
        ("a.cc", "struct A { void Go() {} }; struct H { A x; void F() { auto [k, x] = m; x.Go(); } };"),
    ],
)
def test_a_variable_of_unknown_type_hides_a_field(path: str, text: str) -> None:
    assert links({path: text}) == ["H.F > A.Go?"]


def test_go_promotes_the_method_that_is_embedded_least_deeply() -> None:
    types = "type A struct{}\ntype B struct{}\ntype Deep struct{ A }\ntype Outer struct { Deep; B }"
    text = f"package a\n{types}\nfunc (A) Run() {{}}\nfunc (B) Run() {{}}\nfunc f(o Outer) {{ o.Run() }}"
    assert links({"a.go": text}) == ["f > B.Run"]


def test_an_overload_in_a_subclass_is_no_override_and_makes_a_call_doubtful() -> None:
    base = "class B<T> { void log(String s) {} void put(T t) {} }"
    tree = {
        "S.java": base + "class S extends B<X> { void log(int n) {} void put(X x) {} void f() { log(a); put(a); } }"
    }
    assert links(tree) == ["S.f > B.log?", "S.f > S.log?", "S.f > S.put"]
    assert links(tree, "OVERRIDES") == ["S.put > B.put"]

import pytest

from graph.text.stacks.parse import is_frame, read_stacks
from tests.graph.query.compiled.projects import CPP, CSHARP, GO, JAVA, RUST

GO_PANIC = """goroutine 20 [running]:
panic({0x576dc0?, 0x305b0625e060?})
	/usr/local/go/src/runtime/panic.go:860 +0x13a
example.com/shop/cart.(*Cart[...]).Total.func1(0x6770b0?)
	/home/ada/shop/go/cart/cart.go:5 +0x2f
example.com/shop/cart.Bag.Total(...)
	/home/ada/shop/go/cart/cart.go:7
"""
RUST_PANIC = """thread 'main' (7096) panicked at crates/till/src/cart.rs:1:79:
   4: core::option::Option<T>::unwrap
             at /rustc/59807616e1fa2540724bfbac14d7976d7e4a3860/library/core/src/option.rs:1016:21
   5:     0x557c483032f3 - shop_till::cart::Cart<T>::total::{{closure}}::h93bfe8622d697457
             at ./crates/till/src/cart.rs:1:79
"""
CAUSED = """java.lang.RuntimeException: java.lang.IllegalStateException: x
	at com.shop.util.Cart.run(Cart.java:16)
Caused by: java.lang.IllegalStateException: x
	at java.base/java.lang.Iterable.forEach(Iterable.java:75)
	at com.shop.util.Cart$1.run(Cart.java:16)
	... 1 more
"""
REGISTRY = "/home/ada/.cargo/registry/src/index-6f17d22bba15001f"
TOTAL = f"{CPP}::Cart.Total"


def traced(lore, repo, text):
    """The ids that frames point at, with their reasons."""
    answer = lore.ask("locate", repo, text=f"It fails\n{text}", vectors=False, limit=50)
    hits = answer["symbols"] + answer["files"]
    return {hit["id"].partition(":")[2]: why for hit in hits for why in hit["reasons"] if "traceback" in why}


@pytest.mark.parametrize(
    ("text", "innermost"),
    [
        (GO_PANIC, f"{GO}::Cart.Total"),
        ("--- FAIL: TestA (0.00s)\n    cart_test.go:7: bad", "go/cart/cart_test.go::TestSum"),
        (RUST_PANIC, f"{RUST}::Cart.total"),
        ("thread 'main' panicked at 'a: b', crates/till/src/cart.rs:5:9", f"{RUST}::Cart.total"),
        ("  12: <shop_till::cart::Cart as shop_till::Sum>::total", f"{RUST}::Cart.total"),
        (f" 1: shop_till::cart::Cart::total\n at {REGISTRY}/shop-till-0.1.0/src/cart.rs:9:1", f"{RUST}::Cart.total"),
        ("#2  0x0000555555555371 in shop::Cart<int>::Total (this=0x7fff,\n    n=3)\n    at ../cart.h:50", TOTAL),
        ("    #0 0x5605c8a7f611 in operator() /build/cpp/cart.h:4", TOTAL),
        ("==7453==    at 0x1092B2: shop::Cart::Total(int) const::{lambda(int)#1}::operator()() (cart.h:50)", TOTAL),
        ("a: cart.h:50: int shop::{anonymous}::Cart<T>::Total() const [with T = int]: Assertion `n<5' failed.", TOTAL),
        ("#1  0x00007ffff7aa8f4f in cpp::Cart::Total() const () from /usr/lib/libshop.so.1", TOTAL),
        ("/build/cpp/cart_test.cc:5: Failure", "cpp/cart_test.cc::CartTest.Sums"),
        (r"   at Shop.Cart.<Total>d__8.MoveNext() in C:\My Code\net\Shop\Cart.cs:line 78", f"{CSHARP}::Cart.Total"),
        ("   at Shop.Cart+<>c__DisplayClass4_0+<<Total>b__0>d.MoveNext()", f"{CSHARP}::Cart.Total"),
        ("   at Shop.Cart`1..ctor(Int32 size, IEnumerable`1 items)", f"{CSHARP}::Cart.Cart"),
        (CAUSED, f"{JAVA}::Cart.total.new Runnable.run"),
        ("word " * 300 + " ".join(CAUSED.split()), f"{JAVA}::Cart.total.new Runnable.run"),
        ("\tat app//com.shop.util.Cart$Line.run(Unknown Source)", f"{JAVA}::Cart.Line.run"),
        ("\tat \ncom.shop.util.Cart$Line.<init>(Cart.java:50)", f"{JAVA}::Cart.Line.Line"),
        ("> at com.shop.ut\n> il.Cart.lambda$total$0(Cart.java:\n> 50)", f"{JAVA}::Cart.total"),
    ],
)
def test_the_innermost_frame_leads_to_its_symbol(lore, polyglot, text, innermost):
    assert traced(lore, polyglot, text)[innermost].endswith(", innermost frame here")


@pytest.mark.parametrize(
    "text",
    [
        "example.com/other.(*Cart).Total(...)\n\t/root/go/pkg/mod/example.com/other@v1.0.0/cart.go:9 +0x2f",
        f"   5: other::cart::Cart::total\n at {REGISTRY}/other-1.0.0/src/cart.rs:5:1",
        "   5: other::cart::Cart::total",
        "    #1 0x5605c8a7f611 in Total /usr/include/other/cart.h:4",
        "   at Other.Cart.Total()\n   at Other.Cart.Total() in /_/src/Other/Cart.cs:line 9",
        "#1  0x00007ffff7aa8f4f in other::Cart::Total() const () from /usr/lib/libother.so.1",
        "\tat org.other.util.Cart.total(Cart.java:13)",
    ],
)
def test_another_librarys_namesake_is_not_ours(lore, polyglot, text):
    assert read_stacks(text)
    assert traced(lore, polyglot, text) == {}


@pytest.mark.parametrize(
    "line",
    ["cart.total(...)", "    at Array.forEach (<anonymous>)", "look at Cart.Total() again", "#12 is a duplicate"],
)
def test_code_and_prose_are_no_frames(line):
    assert not is_frame(line)

import pytest

from tests.ingest.code.trees import links, resolved

SHOP = """
    class Cart:
        def total(self): ...
        def copy_of(self):
            return self
    class Order:
        def total(self): ...
    def price(): ...
"""


def calls(text: str) -> list[str]:
    return [
        link.replace("shop.py::", "")
        for link in links({"shop.py": "from typing import *\n" + _flat(SHOP), "a.py": "from shop import *\n" + text})
    ]


def _flat(text: str) -> str:
    return text.replace("\n    ", "\n")


@pytest.mark.parametrize(
    "text",
    [
        "def f(price): price()",
        "def f(*price): price()",
        "def f():\n price()\n price = g",
        "def f():\n for price in g: price()",
        "def f():\n with g as (a, price): price()",
        "def f():\n try: pass\n except E as price: price()",
        "def f():\n match g:\n  case [price]: price()",
        "def f(): return [price() for price in g]",
        "def f(): return lambda price: price()",
        "def f():\n if price := g: price()",
        "def f():\n from other import price\n price()",
        "def f(price):\n def g(): price()",
    ],
)
def test_a_local_shadows_the_module(text: str) -> None:
    assert calls(text) == []


def test_class_names_defaults_and_first_iterables_follow_pythons_scopes() -> None:
    text = "class A:\n def price(self): price()\ndef f(price=price()): pass\ndef g(): [price for price in price()]"
    assert calls(text) == ["A.price > price", "f > price", "g > price"]


@pytest.mark.parametrize(
    "text",
    [
        "def f(c: Cart): c.total()",
        "def f(c: 'Cart | None'): c.total()",
        "def f(c: Optional['Cart']): c.total()",
        "def f(cs: list[Cart]):\n for c in cs: c.total()",
        "def f(cs: dict[str, Cart]): cs.get('a').total()",
        "def f(c):\n d: Cart = c\n d.total()",
        "import typing\ndef f(c): typing.cast(Cart, c).total()",
    ],
)
def test_an_annotation_proves_the_receiver(text: str) -> None:
    assert calls(text) == ["f > Cart.total"]


def test_constructors_fields_properties_and_results_prove_the_receiver() -> None:
    text = """
    class A:
        def __init__(self): self.cart = Cart()
        @property
        def order(self) -> Order: ...
        def f(self): self.cart.total()
        def g(self): self.order.total()
    """
    assert calls(_flat(text)) == ["A.__init__ > Cart", "A.f > Cart.total", "A.g > Order.total"]


def test_returning_self_keeps_the_subclass() -> None:
    text = "class Big(Cart):\n def total(self): super().total()\ndef f(b: Big): b.copy_of().total()"
    assert calls(text) == ["Big.total > Cart.total", "f > Big.total", "f > Cart.copy_of"]


@pytest.mark.parametrize(
    "text",
    [
        "def f(c): c.total()",
        "def f(c: Cart | Order): c.total()",
        "def f(a: Cart, b: Order):\n c = a\n c = b\n c.total()",
        "def f(c: Cart, d):\n c = d\n c.total()",
        "def f(a: Cart, b: Order):\n c = a\n def g():\n  nonlocal c\n  c = b\n c.total()",
    ],
)
def test_an_unknown_or_rebound_receiver_is_only_possible(text: str) -> None:
    assert calls(text) == ["f > Cart.total?", "f > Order.total?"]


def test_common_and_widely_defined_methods_are_not_guessed() -> None:
    classes = "".join(f"class C{n}:\n def save(self): ...\n" for n in range(4))
    tree = {"a.py": classes + "class D:\n def get(self): ...\ndef f(x):\n x.save(); x.get(); len(x); ''.join(x)"}
    assert (links(tree), resolved(tree)["a.py"].unresolved) == ([], {"f": 2})


def test_members_follow_the_mro() -> None:
    text = """
    import abc, lib
    class A(abc.ABC):
        def m(self): ...
    class B(A): ...
    class C(A):
        def m(self): ...
    class D(B, C):
        def f(self): self.m()
    class E(lib.Base, C):
        def f(self): self.m(); self.from_lib()
    """
    assert links({"a.py": text}) == ["D.f > C.m", "E.f > A.m?", "E.f > C.m?"]
    assert links({"a.py": text}, "EXTENDS") == ["B > A", "C > A", "D > B", "D > C", "E > C"]


def test_what_a_hook_metaclass_or_descriptor_may_replace_is_only_possible() -> None:
    text = """
    class Lazy(Cart):
        def __get__(self, *a): ...
    class A:
        maker = Order
        lazy = Lazy()
        def f(self): self.maker()
        def g(self): self.lazy.copy_of()
    class B(metaclass=Meta):
        cart = Cart()
        def f(self): self.cart.copy_of()
    """
    assert calls(_flat(text)) == ["A > Lazy", "A.f > Order?", "A.g > Cart.copy_of?", "B > Cart", "B.f > Cart.copy_of?"]


def test_decorators_are_calls_and_other_references_are_uses() -> None:
    text = (
        "N = 1\ndef d(f): ...\nclass A:\n x = 1\n @d\n def m(self, b: 'B'): return map(d, self.x, N, N=2)\nclass B: ..."
    )
    assert links({"a.py": text}) == ["A.m > d"]
    assert links({"a.py": text}, "USES") == ["A.m > A.x", "A.m > B", "A.m > N", "A.m > d"]


@pytest.mark.parametrize(
    "text",
    [
        "from pkg.core import run as go; go()",
        "from pkg import start; start()",
        "from pkg import *; start()",
        "from pkg import core; core.run()",
        "import pkg.core; pkg.core.run()",
        "import pkg.core as c; go = c.run; go()",
        "try: from pkg import start\nexcept ImportError: start = None\nstart()",
    ],
)
@pytest.mark.parametrize("root", ["", "src/", "libs/one/src/"])
def test_imports_aliases_and_re_exports_lead_to_the_definition(root: str, text: str) -> None:
    package = "from . import core\nfrom .core import run as start\n__all__ = ['start']"
    tree = {f"{root}pkg/__init__.py": package, f"{root}pkg/core.py": "def run(): ...", "tools/a.py": text}
    assert links(tree) == [f"> {root}pkg/core.py::run"]


def test_a_star_import_takes_only_exported_names() -> None:
    tree = {"m.py": "__all__ = ['a']\ndef a(): ...\ndef b(): ...", "n.py": "from x import *\ndef _c(): ..."}
    assert links({**tree, "x.py": "from m import *\nfrom n import *\na(); b(); _c()"}) == ["> m.py::a"]


def test_namespace_packages_and_relative_imports_link_files() -> None:
    tree = {"ns/a/one.py": "", "ns/two.py": "", "ns/a/b.py": "from . import one\nfrom ..two import x\nimport ns.gone"}
    assert links(tree, "IMPORTS") == ["> ns/a/one.py", "> ns/two.py"]


def test_a_library_name_does_not_bind_to_an_unrelated_file() -> None:
    files = ["json.py", "pkg/requests.py", "scripts/yaml.py", "tests/data/redis/__init__.py"]
    text = "import json, requests, yaml, redis\njson.load(); requests.load(); yaml.load(); redis.load()"
    tree = {**dict.fromkeys(files, "def load(): ..."), "pkg/__init__.py": "", "pkg/a.py": text}
    assert resolved(tree)["pkg/a.py"][:3] == ((), frozenset(), {})


def test_a_package_in_another_root_is_certain_only_with_a_project_file() -> None:
    tree = {"libs/x/core/__init__.py": "def f(): ...", "app.py": "from core import f\nf()"}
    assert links(tree) == ["> libs/x/core/__init__.py::f?"]
    assert links({"libs/x/pyproject.toml": "", **tree}) == ["> libs/x/core/__init__.py::f"]


def test_cycles_and_endless_aliases_stay_unresolved() -> None:
    aliases = "".join(f"a{n + 1} = a{n}\n" for n in range(2000))
    tree = {
        "b.py": "from a import x",
        "a.py": f"from b import x\nclass C(C): ...\ndef a0(): ...\n{aliases}x(); a2000()",
    }
    assert resolved(tree)["a.py"].unresolved == {"": 2}


def test_a_helper_a_nested_function_and_product_code_are_no_test_cases() -> None:
    text = """
    from shop import price, test_mode
    def helper(): price()
    class TestPrice:
        def test_it(self): price(); helper()
    def test_nested():
        def test_inner(): test_mode()
    """
    tree = {"shop.py": "def price(): ...\ndef test_mode(): ...", "tests/test_shop.py": text}
    assert [each.tests for each in resolved(tree).values()] == [set(), {"TestPrice.test_it", "test_nested"}]


def test_async_with_enters_a_manager_that_returns_itself_through_a_type_variable() -> None:
    text = "class A:\n async def __aenter__(self: T) -> T: ...\n def get(self): ...\n"
    assert calls(text + "async def f():\n async with A() as a: a.get()") == ["f > A", "f > A.get"]

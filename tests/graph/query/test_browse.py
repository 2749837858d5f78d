import pytest

from graph.errors import BadInput


def found(lore, shop, text, **fields):
    return [item["id"].removeprefix(shop.name) for item in lore.ask("browse", shop, text=text, **fields)["items"]]


@pytest.mark.parametrize(
    ("text", "first"),
    [
        ("Cart", ":shop/cart.py::Cart"),
        ("Cart.total", ":shop/cart.py::Cart.total"),
        ("applyDiscount", ":shop/pricing.py::apply_discount"),
        ("format badge", ":web/header.ts::formatBadge"),
        ("pricing.py", ":shop/pricing.py"),
        ("库存管理", ":shop/库存 管理.py"),
        ("email", ":shop/mail.py::deliver"),
    ],
)
def test_enters_by_name_path_words_or_meaning(lore, shop, text, first):
    assert found(lore, shop, text)[0] == first


def test_kind_and_limit(lore, shop):
    assert found(lore, shop, "cart", kind="class", vectors=False) == [":shop/cart.py::Cart"]
    assert found(lore, shop, "basket", kind="test") == [":tests/test_cart.py::test_empty_basket_costs_nothing"]
    assert found(lore, shop, "预留库存", kind="function") == [":shop/库存 管理.py::reserve"]
    assert len(found(lore, shop, "cart", limit=2)) == 2


def test_a_fix_is_found_once_as_its_incident(lore, shop):
    assert found(lore, shop, "newsletter", vectors=False) == [f"@fix-{shop.fix[:12]}"]
    assert found(lore, shop, "newsletter", kind="commit") == [f"@{shop.fix}"]


def test_an_unknown_kind_is_refused_with_the_choices(lore, shop):
    with pytest.raises(BadInput, match="choose from function, class"):
        found(lore, shop, "cart", kind="klass")


def test_no_match_is_said(lore, shop):
    answer = lore.ask("browse", shop, text="zxqv", vectors=False)
    assert (answer["items"], answer["notes"]) == ([], ["nothing indexed has these words"])

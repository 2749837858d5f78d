import pytest

from graph.errors import BadInput, NotFound


def test_a_symbol_with_its_links_lines_and_source(lore, shop):
    answer = lore.ask("resolve", id=f"{shop.name}:shop/pricing.py::apply_discount")
    assert (answer["kind"], answer["name"], answer["ranges"]) == ("function", "apply_discount", [[5, 9]])
    assert answer["doc"] == "Subtract a coupon's percentage."
    links = {(group["type"], group["direction"]): group["edges"] for group in answer["links"]}
    assert [edge["source"] for edge in links["CALLS", "in"]] == [f"{shop.name}:shop/cart.py::Cart.total"]
    assert [edge["target"] for edge in links["CALLS", "out"]] == [f"{shop.name}:shop/pricing.py::round_cents"]
    assert answer["provenance"]["commit"] == answer["commit"]
    assert answer["provenance"]["revision"] <= answer["revision"]


def test_depth_adds_source_and_then_commit_messages(lore, shop):
    summary, detail, evidence = (
        lore.ask("resolve", shop, id="retry_delay", depth=depth) for depth in ("summary", "detail", "evidence")
    )
    assert [each["commit"] for each in summary["incidents"]] == [shop.fix]
    assert summary["excerpt"] == detail["incidents"][0]["excerpt"] == []
    assert [line["number"] for line in detail["excerpt"]] == [6, 7]
    assert evidence["incidents"][0]["excerpt"][0]["text"] == "Fix newsletter queue stalling overnight"


def test_a_file_has_the_fixes_of_its_symbols(lore, shop):
    assert lore.ask("resolve", shop, id="shop/mail.py")["incident_count"] == 1


def test_an_incident_and_its_commit(lore, shop):
    incident = lore.ask("resolve", id=f"{shop.name}@fix-{shop.fix[:12]}")
    assert {group["type"]: group["edges"][0]["target"] for group in incident["links"]} == {
        "FIXED_AT": f"{shop.name}:shop/mail.py::retry_delay",
        "DERIVED_FROM": f"{shop.name}@{shop.fix}",
    }
    commit = lore.ask("resolve", shop, id=shop.fix[:10])
    assert (commit["kind"], commit["date"]) == ("commit", "2024-01-02")
    assert "shop/mail.py" in lore.text("resolve", shop, id=shop.fix[:10])


def test_a_skipped_file_says_why(lore, shop):
    assert lore.ask("resolve", shop, id="logo.png")["notes"] == ["this file was not read: binary"]


def test_an_unknown_id_gets_near_misses(lore, shop):
    with pytest.raises(NotFound, match=f"did you mean {shop.name}:shop/pricing.py::apply_discount"):
        lore.ask("resolve", id=f"{shop.name}:shop/pricing.py::aply_discount")


def test_a_shared_name_is_refused_not_guessed(lore, repo):
    repo.commit({"a.py": "def run(): pass\n", "b.py": "def run(): pass\n"})
    lore.index(repo)
    with pytest.raises(BadInput, match="names 2 things"):
        lore.ask("resolve", repo, id="run")


def test_the_name_of_a_c_function_stands_for_its_definition_unless_it_has_two(lore, repo):
    repo.commit(
        {
            "sum.h": "int sum(int a, int b);\nint width(void);\n",
            "sum.c": '#include "sum.h"\nint sum(int a, int b) { return a + b; }\n',
            "narrow.c": '#include "sum.h"\nint width(void) { return 32; }\n',
            "wide.c": '#include "sum.h"\nint width(void) { return 64; }\n',
        }
    )
    name = lore.index(repo).repo
    answer = lore.ask("resolve", repo, id="sum")
    assert answer["id"] == f"{name}:sum.c::sum"
    assert f"this is its definition; it is declared as {name}:sum.h::sum" in answer["notes"]
    with pytest.raises(BadInput, match=r"names 2 things.*narrow\.c::width, .*wide\.c::width$"):
        lore.ask("impact", repo, id="width")


def test_escape_codes_in_source_do_not_reach_the_terminal(lore, repo):
    repo.commit({"a.py": 'def paint():\n    return "\x1b[2J"\n' + "# A line of ordinary text.\n" * 20})
    lore.index(repo)
    assert "\ufffd[2J" in lore.text("resolve", repo, id="paint", depth="detail")


def test_a_card_lists_product_callers_first_and_each_test_once(lore, repo):
    caller = "from zoo.feed import feed\n\n\ndef {}():\n    feed()\n"
    files = {"zoo/feed.py": "def feed():\n    pass\n", "zoo/keeper.py": caller.format("round_")}
    files |= {"examples/demo.py": caller.format("demo")}
    repo.commit(files | {f"tests/test_{n}.py": caller.format(f"test_{n}") for n in range(4)})
    lore.index(repo)
    text = lore.text("resolve", repo, id="feed", limit=3)
    assert "Called by (2, and 4 in tests)\n  zoo/keeper.py::round_\n  examples/demo.py::demo\n" in text
    assert (text.count("::test_0"), "Tested by (2 of 4; " in text) == (1, True)
    assert lore.text("resolve", repo, id="feed", links="tests").count("::test_") == 4

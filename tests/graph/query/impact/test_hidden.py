import pytest

from tests.graph.query.check.conftest import diff_of
from tests.graph.query.impact.conftest import impact

FILES = {
    "money.py": "def to_pence(n): pass\ndef at(n): pass\ndef used(): pass\ndef user(): used()\n"
    "class Till:\n    def __init__(self): pass\ndef lonely(): pass\ndef hurt(): pass\n",
    "page.html": "<p>\n{{ to_pence(3) }} {{ at(1) }} {{ used() }}\n<!-- lonely() -->\n{{ not_lonely() }}</p>\n",
    "App.scala": "object App { val till = new Till() }\n",
    "show.blade.php": "@if(shown())\n@endif\n",
    "help.php": "<?php function shown() {}\n",
    "web.py": "from flask import Flask\napp = Flask('a')\n@app.post('/pay')\ndef pay(): pass\n",
    "jobs.yml": "run: money:to_pence\nthen: money:used\n",
    "README.md": "Call `lonely` and `to_pence`.\n",
    "broken.c": "void fine(void) {}\n\nint ) hurt (( ] ;\n",
}
NOTE = "files that were not parsed, or only in part, name "


@pytest.fixture(scope="module")
def till(lore, new_repo):
    repo = new_repo()
    repo.commit(FILES)
    lore.index(repo)
    return repo


@pytest.mark.parametrize(
    ("symbol", "notes"),
    [
        ("to_pence", ["to_pence: page.html:2, jobs.yml:1"]),
        ("at", ["at: page.html:2"]),
        ("used", ["used: page.html:2"]),
        ("Till.__init__", ["Till: App.scala:1"]),
        ("money.py::hurt", ["hurt: broken.c:3 (syntax errors)"]),
        ("shown", ["shown: show.blade.php:1"]),
        ("lonely", []),
    ],
)
def test_places_that_were_not_parsed_are_listed_if_they_name_the_symbol(lore, till, symbol, notes):
    answers = [
        impact(lore, till, symbol),
        lore.ask("resolve", till, id=symbol, links="callers"),
        lore.ask("traverse", till, id=symbol, via=["CALLS"], direction="in"),
    ]
    for answer in answers:
        assert [each.removeprefix(NOTE) for each in answer["notes"] if each.startswith(NOTE)] == notes


def test_a_file_stands_for_all_its_names(lore, till):
    assert "App.scala:1, broken.c:3 (syntax errors), page.html:2" in lore.text("impact", till, id="money.py")


def test_a_handler_without_callers_names_its_route(lore, till):
    assert (
        "callers may lie outside the indexed code, since this handles POST /pay" in impact(lore, till, "pay")["notes"]
    )


def test_check_says_where_an_unparsed_file_names_what_a_change_removes(lore, till):
    def renamed(name):
        return lore.ask("check", till, diff=diff_of(till, {"money.py": FILES["money.py"].replace(name, "other")}))

    assert renamed("to_pence")["unexamined"] == ["the mention of to_pence at page.html:2, to_pence at jobs.yml:1"]
    assert renamed("lonely")["unexamined"] == []

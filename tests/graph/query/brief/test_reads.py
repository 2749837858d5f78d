"""The brief in `memory`, `resolve` and `recall`."""

import pytest

from graph.errors import NotFound

TAX = '"""Works out the tax."""\n\n\ndef vat(net):\n    return net * {}\n'


@pytest.fixture(scope="module")
def ledger(lore, new_repo):
    repo = new_repo()

    def commit(author, files, message, date):
        repo.commit(files, message, date=f"{date}T12:00:00+00:00")
        repo.git("commit", "--quiet", "--amend", "--no-edit", f"--author={author} <x@example.com>")

    files = {
        "pyproject.toml": '[project]\nname = "ledger"\nscripts = {books = "ledger.cli:run"}\n[tool.pytest]\n',
        "ledger/tax.py": TAX.format(1),
        "ledger/cli.py": "from ledger.tax import vat\n\n\ndef run():\n    return vat(1)\n",
        "examples/demo.py": "def demo():\n    pass\n",
        "CONTRIBUTING.md": "Be brief.\n",
        "docs/tutorial.md": "# Who owns the file ledger/tax.py\n\nIn this tutorial you own the file `ledger/tax.py`.\n",
        "CODEOWNERS": "/ledger/ @acme/finance\n",
        ".mailmap": "Ann Lee <ann@example.com> alee <x@example.com>\n",
    }
    commit("Old Hand", files, "Open the books", "2020-01-01")
    for day, author in enumerate(["Ann Lee", "alee", "dependabot[bot]"], 2):
        changed = {"ledger/tax.py": TAX.format(day), "rates.txt": str(day)}
        commit(author, changed, "Fix the wrong rate of tax", f"2024-01-0{day}")
    lore.index(repo)
    lore.await_vectors(repo)
    return repo


def test_memory_opens_with_a_brief_when_nothing_was_typed_in(lore, ledger):
    text = lore.text("memory", ledger)
    assert "ledger/tax.py: Works out the tax." in text and "demo" not in text
    assert "Entry points: books = ledger.cli:run (command, pyproject.toml)\nTest: `pytest` (pyproject.toml)" in text
    assert "(3): ledger/tax.py 3 (most in vat)\nConventions are in: CONTRIBUTING.md" in text
    assert lore.ask("memory", ledger)["brief"]["commands"][0]["source"] == "pyproject.toml"
    assert lore.ask("memory", ledger, layers=["user"])["brief"] is None


def test_a_file_says_who_knows_it_and_what_changes_with_it(lore, ledger):
    assert (
        "Owned by @acme/finance (CODEOWNERS: /ledger/)\n"
        "Authors since 2023-01-04, by commits: Ann Lee 2\n"
        "Authors in all: Ann Lee 2, Old Hand 1 (until 2020)\n"
        "Changed with it, of its last 4 commits: rates.txt 3\n"
    ) in lore.text("resolve", ledger, id="ledger/tax.py")


def test_a_repo_and_a_folder_have_cards(lore, ledger):
    name = ledger.path.name
    assert {lore.ask("resolve", ledger, id=each)["id"] for each in (".", name)} == {name}
    card = lore.ask("resolve", id=f"{name}:ledger")
    assert (card["id"], card["kind"]) == (f"{name}:ledger/", "folder")
    assert {x["path"]: x["imports"] for x in card["brief"]["modules"]}["ledger/cli.py"] == ["ledger/tax.py"]
    with pytest.raises(NotFound):
        lore.ask("resolve", ledger, id="ledge/")


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("Who owns ledger/tax.py?", ("people", "ledger/tax.py")),
        ("谁比较熟悉 tax.py?", ("people", "ledger/tax.py")),
        ("How can I run the test suite?", ("commands", "")),
        ("这个仓库的架构是怎样的", ("modules", "")),
        ("Which files are the most fragile?", ("fixes", "")),
        ("Who owns ledger/gone.py?", None),
        ("Who owns a refunded order?", None),
    ],
)
def test_recall_answers_from_the_same_facts(lore, ledger, question, expected):
    answer = lore.ask("recall", ledger, text=question)
    assert [(x["topics"][0], x["path"]) for x in answer.get("briefs", [])] == [expected] * bool(expected)
    if expected:
        assert (answer["anchored"], answer["passages"]) == (True, [])

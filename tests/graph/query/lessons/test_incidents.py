from tests.graph.query.lessons.conftest import ORDER

CAUSE = "Sessions were signed with a retired key because the current key came first."
GUARD = "def load(path):\n    data = read(path)\n    return parse(data)\n"


def test_a_card_quotes_what_was_said_and_names_what_was_not(lore, shared_vault):
    card = lore.ask("resolve", id=shared_vault.order)["incident"]
    assert card["account"]["text"] == " ".join(ORDER.split("\n")[2:]).strip() and card["cause"] is None
    assert card["account"]["source"] == f"{shared_vault.name}@{shared_vault.git('rev-parse', 'after-order')}"
    bare = lore.text("resolve", id=shared_vault.bare)
    assert "gap: version, symptom, conditions, cause, fix" in bare
    assert "gap: caused at, introduced by (this fix has not been blamed" in bare


def test_where_it_was_caused_fixed_and_tested_are_told_apart(lore, repo):
    start = repo.commit({"load.py": GUARD}, "Load files")
    test = "def test_blank():\n    assert load('blank') is None\n"
    moved = "def clean(data):\n    return data.strip() or None\n\n\n" + GUARD.replace("(data)", "(clean(data))")
    fix = repo.commit({"load.py": moved, "tests/test_load.py": test}, "Fix crash when a file is blank")
    lore.index(repo, blame=10)
    name = repo.path.name
    text = lore.text("resolve", id=f"{name}@fix-{fix[:12]}")
    assert "gap: surfaced at (no ticket is linked)" in text
    assert f"Caused at (1)\n  load.py::load\n\nIntroduced by (1)\n  {name}@{start[:12]} 2024-01-01 Load files" in text
    assert "Fixed at (2)\n  load.py::clean, load\n\nRegression test (1)\n  tests/test_load.py::test_b" in text
    parts = [lore.ask("resolve", repo, id=each)["incidents"][0]["reasons"] for each in ("load", "clean")]
    assert parts == [["fixed here", "caused here"], ["fixed here"]]


def test_a_symbol_tells_why_a_line_is_there_for_as_long_as_it_is(lore, vault):
    (why,) = lore.ask("resolve", id=vault.keys)["why"]
    assert (why["id"], why["lines"]) == (vault.order, [{"number": 2, "text": "    return [*old, current]"}])
    assert lore.text("resolve", id=vault.keys).count(CAUSE) == 1
    vault.commit({"keys.py": None, "ring.py": "import os\n\n\n" + vault.source}, "Rename the module")
    lore.index(vault)
    assert lore.ask("resolve", id=vault.keys)["why"][0]["lines"][0]["number"] == 5
    vault.commit({"ring.py": vault.source.replace("[*old, current]", "[current]")}, "Drop rotation")
    lore.index(vault)
    answer = lore.ask("resolve", id=vault.keys)
    assert answer["why"] == [] and CAUSE in answer["incidents"][0]["story"]["account"]["text"]


def test_a_line_that_has_a_twin_is_credited_to_nobody_and_a_class_has_its_methods_past(lore, repo):
    source = "class Door:\n    def open(self, key):\n        if key is None:\n            raise Locked(self.name)\n"
    repo.commit({"door.py": source})
    repo.commit({"door.py": source + "        if not key.fits:\n            raise Locked(self.name)\n"}, "Fix any key")
    lore.index(repo)
    answer = lore.ask("resolve", repo, id="Door")
    assert ([each["number"] for each in answer["why"][0]["lines"]], answer["incident_count"]) == ([5], 1)


def test_a_fix_that_wrote_only_a_signature_does_not_say_why_the_code_is_there(lore, repo):
    source = "LONGEST_WAIT = {}\n\n\ndef wait(\n    seconds{},\n){}:\n    return min(seconds, LONGEST_WAIT)\n"
    repo.commit({"wait.py": source.format(10, "", "")})
    repo.commit({"wait.py": source.format(30, ": float | None", " -> float | None")}, "Fix a crash on long waits")
    lore.index(repo)
    function, constant = (lore.ask("resolve", repo, id=each) for each in ("wait", "LONGEST_WAIT"))
    assert (function["why"], function["incident_count"], len(constant["why"])) == ([], 1, 1)


def test_locate_tells_a_similar_incident_with_its_cause(lore, shared_vault):
    (hit,) = lore.ask("locate", shared_vault, text="crash with a missing lifetime", vectors=False)["incidents"]
    assert (hit["id"], hit["story"]["cause"]["text"]) == (shared_vault.crash, "None was multiplied.")

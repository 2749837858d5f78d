import json

import pytest

from graph.errors import BadInput, NotFound
from tests.graph.query.check.conftest import build_billing, diff_of
from tests.graph.query.impact.conftest import FILES, impact, listed

SLUG = "site_/text.py::slug"


def test_callers_come_by_depth_through_an_alias_and_a_constructor_and_never_by_name(lore, site):
    answer = impact(lore, site, SLUG)
    assert listed(answer, "reached", "hops") == {
        "site_/filters.py::slug": 1,
        "site_/pages.py::Post.__init__": 2,
        "site_/pages.py::publish": 3,
    }
    assert (answer["possible"], answer["stopped_by"]) == ([], "hops")
    assert impact(lore, site, SLUG, hops=6)["stopped_by"] is None


def test_a_field_reaches_what_uses_it(lore, site):
    assert listed(impact(lore, site, "WIDTH", hops=1), "reached") == {SLUG: "uses WIDTH"}


def test_a_file_reaches_its_importers_and_the_callers_of_its_symbols(lore, site):
    assert listed(impact(lore, site, "site_/text.py", hops=1), "reached") == {
        "site_/filters.py": "imports site_/text.py",
        "site_/filters.py::slug": "calls slug",
    }


def test_an_override_is_possibly_reached_by_the_callers_of_its_base_but_not_by_its_siblings(lore, site):
    answer = impact(lore, site, "Post.title")
    assert answer["reached"] == []
    assert list(listed(answer, "possible").items()) == [
        ("site_/pages.py::Page.show", "calls Page.title, which Post.title overrides"),
        ("site_/pages.py::guess", "may call Page.show"),
    ]


def test_what_is_certain_by_a_longer_way_is_not_called_possible(lore, repo):
    code = "class A:\n    def frob(self): pass\ndef near(): A().frob()\ndef both(x): x.frob(); near()\n"
    repo.commit({"a.py": code})
    lore.index(repo)
    answer = impact(lore, repo, "A.frob")
    assert (listed(answer, "reached", "hops"), answer["possible"]) == ({"a.py::near": 1, "a.py::both": 2}, [])


def test_a_class_that_names_its_method_does_not_pass_it_on_and_hidden_callers_are_counted(lore, repo):
    classes = "".join(f"class {name}:\n    def get_it(self): pass\n    get_it.writes = True\n" for name in "ABCD")
    repo.commit({"a.py": classes + "def make(): A()\ndef blind(x): x.get_it()\ndef other(x): x.get_that()\n"})
    lore.index(repo)
    answer = impact(lore, repo, "A.get_it")
    assert answer["reached"] == answer["possible"] == []
    (note,) = answer["notes"]
    assert note.endswith(f"lie in 1 other symbol with that word, such as {repo.path.name}:a.py::blind")


def test_a_namesake_may_hide_a_caller_only_if_it_uses_the_name(lore, repo):
    classes = "".join(f"class {name}:\n    def get_it(self, x): x.other()\n" for name in "ABCD")
    repo.commit({"a.py": classes + "class E:\n    def get_it(self, x): x.get_it()\n"})
    lore.index(repo)
    (note,) = impact(lore, repo, "A.get_it")["notes"]
    assert note.endswith(f"lie in 1 other symbol with that word, such as {repo.path.name}:a.py::E.get_it")


def test_the_text_names_each_file_once_and_many_tests_by_their_file(lore, repo):
    def tests(name, count):
        return f"from a import {name}\n" + "".join(f"def test_{name}_{n}(): {name}()\n" for n in range(count))

    code = "def core(): pass\ndef one(): core()\ndef two(): core()\ndef other(): pass\n"
    repo.commit({"a.py": code, "test_a.py": tests("one", 3) + tests("other", 2), "test_b.py": tests("other", 20)})
    lore.index(repo)
    lines = lore.text("impact", repo, id="core").splitlines()
    assert {"1  a.py::one, two", "python -m pytest test_a.py"} <= set(lines)


def test_limits_are_named(lore, site):
    assert impact(lore, site, SLUG, max_nodes=2)["stopped_by"] == "max_nodes"
    answer = impact(lore, site, SLUG, limit=1)
    assert answer["commands"] == impact(lore, site, SLUG)["commands"] != []
    assert (answer["left_out"], len(answer["depths"])) == ({"reached": 2, "tests": 2}, 3)
    assert "beyond --limit: 2 reached" in lore.text("impact", site, id=SLUG, limit=1)


def test_nothing_reached_is_said_with_the_calls_that_are_unresolved(lore, site):
    text = lore.text("impact", site, id="lonely")
    assert "no known caller outside tests; tests: 0" in text and "unresolved calls" in text


def test_a_diff_starts_at_the_symbols_that_it_changes_and_names_what_it_cannot_follow(lore, site):
    text = FILES["site_/text.py"].replace('"-"', '"_"')
    answer = lore.ask("impact", site, diff=diff_of(site, {"site_/text.py": text}))
    assert (answer["reached"], answer["notes"]) == (impact(lore, site, SLUG)["reached"], [])
    answer = lore.ask("impact", site, diff=diff_of(site, {"site_/text.py": "import os\n" + text}))
    assert answer["notes"] == ["changed lines outside any indexed symbol were not followed in site_/text.py"]


def test_a_deleted_file_reaches_its_importers(lore, site):
    answer = lore.ask("impact", site, diff=diff_of(site, {"site_/filters.py": None}), hops=1)
    assert "site_/pages.py" in listed(answer, "reached")


def test_a_concept_starts_in_every_repo_that_it_is_mapped_to(lore, repo, new_repo):
    other = new_repo()
    repo.commit(FILES)
    other.commit({"feed.py": "def key(): pass\ndef entry(): key()\n"})
    for each in (repo, other):
        lore.index(each)
    name = repo.path.name
    targets = [f"{name}:{SLUG}", f"{other.path.name}:feed.py::key"]
    concept = lore.concept(repo, "Slug", scope=name, mappings=[{"target": each} for each in targets])
    answer = lore.ask("impact", id=concept, hops=1)
    assert answer["changed"] == targets
    assert set(listed(answer, "reached")) == {"site_/filters.py::slug", "feed.py::entry"}
    unmapped = impact(lore, repo, lore.concept(repo, "Theme"))
    assert "its impact is not known" in unmapped["notes"][0]


def test_rules_lessons_and_their_tests_on_the_way(lore, repo):
    build_billing(repo)
    lore.index(repo)
    parse, total, bill = (f"{repo.name}:limits.py::{name}" for name in ("parse_limits", "total", "Bill"))
    rule = lore.claim(repo, "Limits are whole numbers.", about=[parse], conditions=[{"version": ">=2"}])
    lore.claim(repo, "Totals are in cents.", about=[total, bill])
    taught = [f"{repo.name}@fix-{repo.guard[:12]}"]
    lesson = lore.claim(repo, "Old clients send nothing.", kind="lesson", learned_from=taught)
    answer = impact(lore, repo, "default_limits")
    assert [(each["id"], each["conditions"]) for each in answer["constraints"]] == [(rule, ["version >=2"])]
    assert impact(lore, repo, "default_limits", version="1.0")["constraints"] == []
    answer = impact(lore, repo, "parse_limits")
    assert [each["id"] for each in answer["lessons"]] == [lesson]
    assert listed(answer, "tests") == {"tests/test_limits.py::test_no_limits": f"regression test of {repo.guard[:8]}"}


def test_an_earlier_commit_has_its_own_impact(lore, repo):
    first = repo.commit({"a.py": "def f(): pass\ndef g(): f()\n"})
    lore.index(repo)
    repo.commit({"a.py": "def f(): pass\ndef h(): f()\n"})
    lore.index(repo)
    assert list(listed(impact(lore, repo, "f", at=first), "reached")) == ["a.py::g"]
    assert list(listed(impact(lore, repo, "f"), "reached")) == ["a.py::h"]


def test_bad_questions_are_refused(lore, site):
    with pytest.raises(BadInput, match="either an id or a diff"):
        lore.ask("impact", site)
    with pytest.raises(BadInput, match="is a commit"):
        impact(lore, site, site.git("rev-parse", "HEAD").strip())
    with pytest.raises(NotFound):
        impact(lore, site, "nowhere")


def test_the_command_line_takes_an_id_or_a_diff(lore, site):
    diff = diff_of(site, {"site_/text.py": FILES["site_/text.py"].replace("= 10", "= 11")})
    by_id = lore.cli("impact", "WIDTH", "--json", cwd=site.path)
    by_diff = lore.cli("impact", "--diff", "-", "--json", cwd=site.path, stdin=diff.encode())
    assert json.loads(by_id.stdout)["reached"] == json.loads(by_diff.stdout)["reached"] != []
    assert lore.cli("impact", cwd=site.path).returncode == 2

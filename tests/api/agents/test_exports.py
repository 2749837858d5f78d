import json
import re

import pytest
from markdown_it import MarkdownIt

from graph.errors import BadInput
from tests.api.agents.skill_format import assert_valid_skill

SHARED = {"rule", "lesson", "folder", "project", "steps", "concept", "flagged"}


def pages(folder):
    return {each.relative_to(folder).as_posix(): each.read_text() for each in folder.rglob("*.md")}


def test_the_wiki_is_linked_both_ways_and_text_stays_text(known, run, tmp_path):
    run(known.path, "wiki", tmp_path)
    html = {name: MarkdownIt().render(text) for name, text in pages(tmp_path).items()}
    links = {
        name: {
            ((tmp_path / name).parent / each).resolve().relative_to(tmp_path).as_posix()
            for each in re.findall('href="(.*?)"', text)
        }
        for name, text in html.items()
    }
    assert set().union(*links.values()) == html.keys() == links["index.md"] | {"index.md"}
    assert known.named("".join(html.values())) == SHARED
    rule = f"claims/{known.ids['rule']}.md"
    assert "only if: v2 only" in html[rule] and "only if: v2 only" in html["index.md"]
    assert sorted(each.split("/")[0] for each in links[rule] if rule in links[each]) == ["code", "concepts", "index.md"]
    assert (
        "&lt;script&gt;alert(1)&lt;/script&gt; [x](y.md) !<code>date</code> @notes.md $ARGUMENTS --- 金额"
        in html["index.md"]
    )


@pytest.mark.parametrize("command", ["wiki", "skills"])
def test_a_checkouts_export_holds_nothing_of_a_project(lore, known, run, tmp_path, command):
    project = f"{known.name}-plans-{command}"
    lore.claim(project, "The giraffe launch is in May.")
    run(known.path, command, tmp_path / "own")
    run(known.path, command, tmp_path / "named", "--repo", project)
    assert ["giraffe" in "".join(pages(tmp_path / each).values()) for each in ("own", "named")] == [False, True]


def test_skills_are_valid_and_hold_no_template(known, run, tmp_path):
    run(known.path, "skills", tmp_path)
    names = {each.name.removeprefix(f"{known.name}-") for each in tmp_path.iterdir()}
    assert names == {"rules", "billing-rules", "web-rules", "terms", "release"}
    for folder in tmp_path.iterdir():
        assert_valid_skill(folder)
        assert not re.search(r"!`|(?<!\\)[$@]", (folder / "SKILL.md").read_text())
    written = pages(tmp_path)
    assert known.named("".join(written.values())) == SHARED
    assert "only if: v2 only" in written[f"{known.name}-billing-rules/SKILL.md"]
    assert "git tag $VERSION" in written[f"{known.name}-release/references/steps.md"]


def test_long_skills_and_like_names_lose_nothing(lore, run, repo, tmp_path):
    repo.commit({"a.py": ""})
    lore.index(repo)
    rule = {"op": "add_claim", "kind": "constraint"}
    folders = ["a_b/", "a-b/", "订单/", "long" * 30 + "/"]
    operations = [rule | {"text": f"Rule of {each}", "conditions": [{"path": each}]} for each in folders]
    lore.apply(repo, *operations, *(rule | {"text": f"{each} " * 1200} for each in ("alpha", "beta", "gamma")))
    assert json.loads(run(repo.path, "skills", tmp_path, "--json"))["statements"] == 7
    assert len([assert_valid_skill(each) for each in tmp_path.iterdir()]) == 5
    assert len(set(re.findall("claim-[0-9a-f]{12}", "".join(pages(tmp_path).values())))) == 7
    assert f"{repo.path.name}-rules/references/more.md" in pages(tmp_path)


def test_only_our_own_unedited_files_are_replaced(known, run, tmp_path):
    (tmp_path / "index.md").write_text("Mine.\n")
    (tmp_path / "notes.md").write_text("Mine.\n")
    with pytest.raises(BadInput, match=r"index.md is not Lorebase's"):
        run(known.path, "wiki", tmp_path, "--preview")
    assert len(pages(tmp_path)) == 2
    (tmp_path / "index.md").unlink()
    run(known.path, "wiki", tmp_path)
    edited, linked, crlf = (tmp_path / f"claims/{known.ids[each]}.md" for each in ("rule", "lesson", "project"))
    (tmp_path / "claims/copy.md").write_text(edited.read_text())
    edited.write_text(edited.read_text() + "Mine.\n")
    crlf.write_bytes(crlf.read_bytes().replace(b"\n", b"\r\n"))
    linked.unlink()
    linked.symlink_to(tmp_path / "notes.md")
    before = pages(tmp_path)
    with pytest.raises(BadInput) as refusal:
        run(known.path, "wiki", tmp_path)
    assert (known.named(str(refusal.value)), pages(tmp_path)) == ({"rule", "lesson"}, before)


def test_an_export_never_returns_as_knowledge(lore, run, repo):
    repo.commit({"pay.py": "A = 1\n"})
    lore.index(repo)
    claim = lore.claim(repo, "Never charge a zebra twice.", about=[f"{repo.path.name}:pay.py"])
    lore.concept(repo, "Tab")
    for command in ("wiki", "skills"):
        run(repo.path, command, f"docs/{command}")
        assert ": 0 written, 0 removed" in run(repo.path, command, f"docs/{command}")
    run(repo.path, "setup", "cursor")
    lore.ask("retract", id=claim, reason="wrong")
    repo.commit({})
    assert len(lore.index(repo).skipped) == len(pages(repo.path))
    with pytest.raises(BadInput, match="written by Lorebase"):
        run(repo.path, "ingest", "docs")
    assert lore.ask("wiki", repo)["statements"] == 1
    assert lore.ask("review/list", repo)["items"] == []
    assert "zebra twice" not in lore.text("recall", repo, text="charge a zebra", candidates=True)
    for command in ("wiki", "skills"):
        run(repo.path, command, f"docs/{command}")
    assert "zebra" not in "".join(pages(repo.path).values())
    assert len(list((repo.path / "docs/skills").iterdir())) == 1

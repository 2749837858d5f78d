"""Prompts and their components."""

import pytest

from graph.errors import BadInput


def test_a_reviewed_lesson_about_modelling_is_a_component_that_can_be_switched(lore, orders, model, cli, extract):
    def instructions(*flags):
        assert extract(orders, orders.parse, *flags)["read"] == 1
        return model.proposals[-1].instructions

    lesson = {"op": "add_claim", "kind": "modelling", "text": "Here a tenant is no customer.", "conditions": ["in v2"]}
    name = lore.propose(orders, lesson)["id"]
    assert "tenant" not in instructions() and "PART_OF (concept to concept)" in model.calls[0].instructions
    lore.ask("review/approve", id=name)
    assert "Here a tenant is no customer. (when: in v2)" in instructions()
    alone = instructions("--without", "all", "--with", name)
    assert "tenant" in alone and "PART_OF" not in alone
    assert "tenant" not in instructions("--without", name, "--without", "state-scope")
    listed = cli("extract", "prompts", "--repo", orders.name, "--without", name).stdout
    assert f"[off] {name}" in listed and "[on] allowed-verbs v1" in listed and "code v1" in listed


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "gbk"])
def test_a_teams_own_prompts_replace_the_built_in_ones(untouched, model, extract, tmp_path, encoding):
    text = "请找出这段代码里容易被误解的状态、默认值和业务规则，价格是 $5。"
    files = {
        "code.yml": f"version: 7\r\ndescribes: implementation\r\nproposes: [claims]\r\ntext: {text}\r\n",
        "components.yaml": "components:\n  state-scope: {version: 2, enabled: false, text: Unused.}\n",
    }
    for name, content in files.items():
        (tmp_path / name).write_bytes(content.encode(encoding))
    report = extract(untouched, untouched.parse, "--preview", "--prompts", tmp_path)
    assert (report["prompts"]["code"], report["prompts"]["fix"]) == (7, 1)
    assert "state-scope" not in report["components"] and "allowed-verbs" in report["components"]
    assert text in model.calls[0].instructions and '"concepts"' not in model.calls[0].instructions


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("codes.yaml", "version: 1", "the name of no prompt"),
        ("code.yaml", "", "code.yaml is not valid"),
        ("code.yaml", "text: [", "not valid JSON or YAML"),
        ("fix.yaml", "{version: 1, text: x, describes: hypothesis, proposes: [grades]}", "cannot propose grades"),
        ("frame.yaml", "{version: 2, text: Be brief., send_back: Again.}", r"lacks \$task"),
    ],
)
def test_a_faulty_prompt_is_named(untouched, extract, tmp_path, name, content, words):
    (tmp_path / name).write_text(content)
    with pytest.raises(BadInput, match=words):
        extract(untouched, "--estimate", "--prompts", tmp_path)

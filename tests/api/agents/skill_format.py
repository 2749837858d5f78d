"""The rules of the Agent Skills format."""

import re

import yaml


def assert_valid_skill(folder):
    start, head, body = (folder / "SKILL.md").read_text().split("---", 2)
    fields = yaml.safe_load(head)
    assert (start, list(fields), fields["name"]) == ("", ["name", "description"], folder.name)
    assert re.fullmatch("[a-z0-9]+(-[a-z0-9]+)*", fields["name"]) and len(fields["name"]) <= 64
    assert re.fullmatch("[^<>]{1,1024}", fields["description"])
    assert body.count("\n") < 500
    assert all((folder / each).is_file() for each in re.findall(r"\]\((references/.*?)\)", body))

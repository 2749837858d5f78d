from tests.graph.query.check.conftest import diff_of


def test_a_diff_fits_although_it_is_redacted_more_or_less_than_its_file(lore, repo):
    value = "madeup" + "7VALUE"
    code = "def f(s3client):\n" + "    pass\n" * 400 + "    secret = s3client\n    return 1\n"
    settings = f"- name: DB_PASSWORD\n  value: {value}\n- a\n- b\n- c\n"
    repo.commit({"a.py": code, "pod.yml": settings})
    lore.index(repo)
    diff = diff_of(repo, {"a.py": code.replace("return 1", "return 2"), "pod.yml": settings.replace("- c", "- d")})
    answer = lore.ask("check", repo, diff=diff)
    assert [each["fit"] for each in answer["files"]] == ["exact", "exact"]
    claim = lore.claim(repo, "It keeps the client.", evidence=[{"source": "a.py", "quote": "secret = s3client"}])
    assert lore.statement(claim)["evidence"][0]["lines"] == [402, 402]

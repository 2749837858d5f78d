import pytest

from graph.errors import BadInput, NotFound, NotIndexed


def version(lore, repo, **axes):
    return lore.ask("resolve", repo, id="a.py::VERSION", **axes)["signature"].removeprefix("VERSION = ")


def release(repo, number, **options):
    return repo.commit({"a.py": f"VERSION = {number}\n"}, f"Release {number}", **options)


def test_at_takes_a_commit_a_tag_or_a_date(lore, repo):
    first = release(repo, 1, date="2024-03-01T12:00:00Z")
    repo.git("tag", "-a", "v1", "-m", "One")
    lore.index(repo)
    release(repo, 2, date="2024-06-01T12:00:00Z")
    lore.index(repo)
    assert version(lore, repo) == version(lore, repo, at="2024-06-01") == "2"
    for at in (first, first[:7].upper(), "v1", "2024-05-31", "2024-06-01T13:00+02:00"):
        assert version(lore, repo, at=at) == "1"
    assert lore.ask("browse", repo, text="version", at="2024-04-01")["commit"] == first


def test_what_was_never_indexed_is_refused_with_the_command_for_it(lore, repo):
    first = release(repo, 1)
    repo.git("tag", "v1")
    release(repo, 2)
    lore.index(repo)
    for at in (first, "v1"):
        with pytest.raises(NotIndexed, match=f"lorebase index PATH --name {repo.path.name} --rev {at}"):
            version(lore, repo, at=at)
    with pytest.raises(NotIndexed, match="as old as"):
        version(lore, repo, at="2024-01-01")


def test_known_at_takes_a_revision_or_a_time(lore, repo):
    release(repo, 1)
    first = lore.index(repo)
    recorded = lore.ask("resolve", repo, id="a.py")["provenance"]["recorded"]
    second = release(repo, 2)
    lore.index(repo)
    assert version(lore, repo, known_at=first.revision) == version(lore, repo, known_at=recorded) == "1"
    with pytest.raises(NotIndexed):
        version(lore, repo, at=second, known_at=first.revision)
    for known_at in (first.revision - 1, "1999-01-01"):
        with pytest.raises(NotFound, match="by revision"):
            version(lore, repo, known_at=known_at)


@pytest.mark.parametrize(
    ("axes", "message"),
    [
        ({"known_at": 10**9}, "no revision"),
        ({"known_at": "soon"}, "a date such as"),
        ({"at": "2024-02-30"}, "not a valid date"),
    ],
)
def test_a_time_that_cannot_be_is_refused(lore, shop, axes, message):
    with pytest.raises(BadInput, match=message):
        lore.ask("browse", shop, text="cart", **axes)


def test_rev_moves_the_head_only_forward_on_the_default_branch(lore, repo):
    first, second, third = (release(repo, number) for number in (1, 2, 3))
    repo.git("checkout", "-q", "-b", "side", first)
    release(repo, 9)
    assert [lore.index(repo, rev=rev).is_head for rev in (second, first, "side")] == [True, False, False]
    assert (version(lore, repo), version(lore, repo, at=repo.git("rev-parse", "side"))) == ("2", "9")
    assert version(lore, repo, at="2030-01-01") == "2"
    assert lore.index(repo, rev=third).is_head
    assert version(lore, repo) == "3"


def test_a_force_push_is_the_next_step_and_drops_the_lost_commits(lore, repo):
    first = release(repo, 1)
    release(repo, 2)
    before = lore.index(repo)
    repo.git("reset", "-q", "--hard", first)
    assert lore.index(repo).commits == 1
    assert (version(lore, repo), version(lore, repo, known_at=before.revision)) == ("1", "2")


def test_a_date_prefers_the_heads_that_the_present_one_descends_from(lore, repo):
    first = release(repo, 1)
    release(repo, 2)
    lore.index(repo)
    repo.git("reset", "-q", "--hard", first)
    lore.index(repo)
    assert version(lore, repo, at="2030-01-01") == "1"
    release(repo, 3)
    repo.git("checkout", "-q", "--orphan", "rewritten")
    release(repo, 4)
    repo.git("branch", "-M", "main")
    lore.index(repo)
    assert "not known to be an ancestor" in lore.ask("resolve", repo, id="a.py", at="2024-01-01")["notes"][0]


def test_a_tag_that_moves_keeps_its_old_meaning_in_the_past(lore, repo):
    release(repo, 1)
    repo.git("tag", "latest")
    before = lore.index(repo)
    release(repo, 2)
    lore.index(repo)
    repo.git("tag", "-f", "latest")
    assert lore.index(repo).step == 2
    assert (version(lore, repo, at="latest"), version(lore, repo, at="latest", known_at=before.revision)) == ("2", "1")


def test_at_pins_only_its_own_repo(lore, repo, shop):
    first = repo.commit({"only_here.py": repo.path.name})
    lore.index(repo)
    release(repo, 2)
    lore.index(repo)
    commits = lore.ask("browse", text="version", at=first, vectors=False)["commits"]
    assert (commits[repo.path.name], commits[shop.name]) == (first, shop.git("rev-parse", "HEAD"))


def test_vector_search_sees_only_the_chosen_step(lore, repo):
    first = repo.commit({"a.py": 'def deliver():\n    """Send an electronic message."""\n'})
    lore.index(repo)
    repo.commit({"a.py": 'def bake():\n    """Heat bread in the oven."""\n'})
    lore.index(repo)
    lore.await_vectors(repo)
    assert [item["name"] for item in lore.ask("browse", repo, text="email", at=first)["items"]] == ["deliver"]
    assert lore.ask("browse", repo, text="email")["items"] == []


def test_scores_do_not_change_when_other_things_are_indexed(lore, repo, new_repo):
    repo.commit({"a.py": "def walrus_tusk(): pass\n", "b.py": "def walrus_flipper(): pass\n"})
    then = {"text": "tusk flipper walrus", "vectors": False, "known_at": lore.index(repo).revision}
    before = lore.ask("locate", repo, **then)
    for each in (repo, new_repo()):
        each.commit({f"m{n}.py": f"def tusk{n}(tusk): pass\n" for n in range(30)})
        lore.index(each)
    assert lore.ask("locate", repo, **then) == before

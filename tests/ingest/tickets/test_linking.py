import pytest

from graph.errors import NotFound
from graph.govern import present
from graph.model.access import Caller
from graph.model.reads import ReadRequest, TraverseRequest
from graph.query.tickets import fixed_tickets, fixes_of, reverted, superseded, surfaced_at, tickets_of
from ingest.tickets import linking
from tests.ingest.tickets.tracker import card, day, deliver, ends, issue, pull, total
from tests.service import name_of

TRACEBACK = """Traceback (most recent call last):
  File "/srv/shop/page.py", line 90, in render
  File "/usr/lib/python3.12/decimal.py", line 3, in quantize
TypeError: no digits"""


def context(lore, repo, **fields):
    return lore.service.context(Caller("test", "test"), ReadRequest(repo=name_of(repo), **fields))


def branch(repo, name, *subjects):
    repo.git("checkout", "-qb", name, "main")
    shas = [repo.commit({f"{name}{place}.py": f"SIZE = {place}\n"}, each) for place, each in enumerate(subjects)]
    repo.git("checkout", "-q", "main")
    repo.commit({"NEWS": name}, "Meanwhile")
    return shas


def merge(repo, name, message):
    repo.git("merge", "--no-ff", "-m", message, name)
    return repo.git("rev-parse", "HEAD")


def revert(repo, sha, *options):
    repo.git("revert", "--no-edit", *options, sha)
    return repo.git("rev-parse", "HEAD")


@pytest.mark.parametrize("tickets_first", [False, True])
def test_pull_requests_are_placed_across_merge_squash_and_rebase(lore, repo, tickets_first):
    first = repo.commit(total("0"))
    merged = branch(repo, "a", "Prepare", "Round")
    merge_commit = merge(repo, "a", "Merge branch a")
    squashed = repo.commit({"b.py": "B = 1\n"}, "Cap the discount (#12)")
    replaced = branch(repo, "c", "Split the tax", "Show the tax")
    repo.git("cherry-pick", *replaced)
    rebased = repo.git("rev-list", "-2", "HEAD").split()
    by_hand = branch(repo, "d", "Trim names")
    hand_merge = merge(repo, "d", "Merge pull request #14 from ada/d")
    unmerged = branch(repo, "e", "Drop the cart")
    repo.commit({"NEWS": "later"}, "Another way to do it (#15)")
    deliveries = [
        *(issue(number, closed=9) for number in range(1, 6)),
        pull(11, merged=3, body="Fixes #1", merge_commit="f" * 40, head_commit=merged[-1]),
        pull(12, merged=4, links=[{"verb": "closes", "key": "2"}], commit_subjects=["wip", "Meanwhile"]),
        pull(13, merged=7, body="Closes #3", commits=replaced, commit_subjects=["Split the tax", "Show the tax"]),
        pull(14, state="closed", body="Fixes #4"),
        pull(15, state="closed", body="Fixes #5", merge_commit=first, commits=unmerged),
    ]
    steps = [lambda: lore.index(repo), lambda: deliver(lore, repo, *deliveries)]
    for step in steps[:: -1 if tickets_first else 1]:
        step()

    placed = {number: ends(lore, repo, f"#{number}", "MERGED_AS") for number in range(11, 16)}
    assert placed == {
        11: {merge_commit: "certain"},
        12: {squashed: "certain"},
        13: {rebased[0]: "possible"},
        14: {hand_merge: "certain"},
        15: {},
    }
    included = [set(ends(lore, repo, f"#{number}", "INCLUDES")) for number in range(11, 15)]
    assert included == [set(merged), {squashed}, set(rebased), set(by_hand)]
    assert ends(lore, repo, "#1", "FIXED_BY") == {"#11": "certain"} | dict.fromkeys(merged, "possible")
    assert ends(lore, repo, "#2", "FIXED_BY") == {"#12": "certain", squashed: "certain"}
    assert ends(lore, repo, "#5", "FIXED_BY") == {} and ends(lore, repo, "#5", "MENTIONED_BY") == {"#15": "certain"}
    name = name_of(repo)
    assert [each.id for each in tickets_of(context(lore, repo), f"{name}@{squashed}")] == [f"{name}#2", f"{name}#12"]
    assert not lore.index(repo).changed


def test_a_closed_bug_gives_an_incident_where_the_commit_does_not_say_fix(lore, repo):
    first = repo.commit(total("0") | {"page.py": "def render(cart):\n    return cart\n"})
    lore.index(repo)
    test = {"tests/test_cart.py": "def test_total():\n    assert True\n"}
    fix = repo.commit(total("sum(prices)") | test, "Add up the prices\n\nCloses #1")
    feature = repo.commit({"gift.py": "def wrap():\n    pass\n"}, "Gift wrap\n\nCloses #2")
    lore.index(repo)
    name, incident = name_of(repo), f"@fix-{fix[:12]}"
    before = deliver(lore, repo, issue(2, closed=2, labels=["enhancement"], body=TRACEBACK))["revision"]
    deliver(lore, repo, issue(1, closed=1, labels=["type: bug"], body=TRACEBACK))

    assert ends(lore, repo, incident, "FIXED_AT") == {":cart.py::total": "certain"}
    assert ends(lore, repo, incident, "SURFACED_AT") == {":page.py::render": "certain"}
    assert list(ends(lore, repo, incident, "CHECKED_BY")) == [":tests/test_cart.py::test_total"]
    assert set(ends(lore, repo, incident, "DERIVED_FROM")) == {fix, "#1"}
    assert surfaced_at(context(lore, repo), name + incident) == [f"{name}:page.py::render"]
    assert [each["id"] for each in lore.ask("resolve", repo, id="cart.py::total")["incidents"]] == [name + incident]
    assert list(context(lore, repo).code(name).history.incidents) == [fix]
    for kind in (None, "incident"):
        assert name + incident in [each["id"] for each in lore.ask("browse", repo, text="add up", kind=kind)["items"]]
    assert ends(lore, repo, "#2", "FIXED_BY") == {feature: "certain"}
    for earlier in ({"known_at": before}, {"at": first}):
        assert lore.ask("resolve", repo, id="cart.py::total", **earlier)["incidents"] == []
    assert ends(lore, repo, "#1", "FIXED_BY", at=first) == {}


def test_a_revert_supersedes_a_fix_and_its_lessons_until_it_is_itself_reverted(lore, repo):
    repo.commit(total("0"))
    fix = repo.commit(total("sum(prices)"), "Fix the total\n\nFixes #1")
    lore.index(repo)
    name = name_of(repo)
    lesson = lore.claim(repo, "Totals add up.", kind="lesson", learned_from=[f"{name}@fix-{fix[:12]}"])
    undone = revert(repo, fix)
    lore.index(repo)
    assert reverted(context(lore, repo), name) == {fix: undone}
    assert reverted(context(lore, repo, at=fix), name) == {}
    assert f"was reverted by {undone[:12]}" in lore.statement(lesson)["status_reason"]

    deliver(lore, repo, issue(1, closed=1))
    assert ends(lore, repo, "#1", "FIXED_BY") == {} and fixed_tickets(context(lore, repo), name) == {}
    assert card(lore, repo, "#1")["ties"][0]["superseded"] == f"reverted by {undone[:12]}"
    assert ends(lore, repo, "#1", "FIXED_BY", at=fix) == {fix: "certain"}

    revert(repo, undone)
    lore.index(repo)
    assert fixes_of(context(lore, repo), f"{name}#1") == [f"{name}@{fix}"]
    assert [each.past.sha for each in fixed_tickets(context(lore, repo), name)[f"{name}#1"].commits] == [fix]
    assert lore.statement(lesson)["status"] == "active"


def test_reverts_are_found_through_merges_and_titles_and_only_whole_ones(lore, repo):
    repo.commit(total("0"))
    merged = branch(repo, "a", "Prepare", "Fix the size")
    merge_commit = merge(repo, "a", "Merge pull request #3 from ada/a\n\nSize things")
    repo.commit({"a0.py": None, "a1.py": None}, 'Revert "Size things"')
    squashed = repo.commit(total("1"), "Fix the total (#4)")
    repo.commit(total("0"), f'Revert "Fix the total" (#5)\n\nThis reverts commit {"e" * 40}.')
    kept = repo.commit(total("2"), "Fix it again")
    repo.commit(total("3"), f"Partially revert the last fix\n\nThis reverts commit {kept}.")
    repo.commit({"other.py": "X = 1\n"}, f"Squashed work\n\n* This reverts commit {kept}.\n* Reapply it")
    lore.index(repo)
    deliver(lore, repo, pull(3, merged=3))
    assert "SUPERSEDED: reverted by" in lore.text("resolve", repo, id="#3")
    assert set(reverted(context(lore, repo), name_of(repo))) == {*merged, merge_commit, squashed}


def test_a_reopened_ticket_supersedes_its_fix_and_the_next_fix_stands(lore, repo):
    repo.commit(total("0"))
    first = repo.commit(total("1"), "Fix the total\n\nFixes #1")
    lore.index(repo)
    name = name_of(repo)
    deliver(lore, repo, issue(1, closed=1))
    lesson = lore.claim(repo, "The total is one.", kind="lesson", learned_from=[f"{name}@fix-{first[:12]}"])
    deliver(lore, repo, issue(1, updated=day(3)))
    assert superseded(context(lore, repo), name) == {first: f"{name}#1 was reopened on 2024-01-04"}
    assert "reopened" in lore.statement(lesson)["status_reason"]
    assert ends(lore, repo, "#1", "FIXED_BY") == {}
    assert ends(lore, repo, "#1", "FIXED_BY", at=day(2)) == {first: "certain"}

    deliver(lore, repo, issue(1, closed=6))
    assert ends(lore, repo, "#1", "FIXED_BY") == {first: "certain"}
    second = repo.commit(total("sum(prices)"), "Fix the total properly\n\nFixes #1", date=day(6))
    lore.index(repo)
    assert ends(lore, repo, "#1", "FIXED_BY") == {second: "certain"}


@pytest.mark.parametrize("tickets_first", [False, True])
def test_tickets_are_fixed_in_other_repos_and_seen_only_with_access_to_both(lore, new_repo, tickets_first):
    library, app, board = new_repo(), new_repo(), name_of(new_repo())
    project, key = f"acme/{name_of(app)}", f"K{board.upper()}-7"
    library.commit(total("0"), name_of(library))
    by_message = library.commit(total("1"), f"Round\n\nCloses {project}#1")
    by_pull = library.commit(total("2"), "Cap (#1)")
    by_key = library.commit(total("3"), f"{key} Keep the sign")
    by_event = library.commit(total("4"), "Trim")
    closing = [{"kind": "closed", "time": day(4), "commit": by_event, "project": "acme/library"}]
    steps = [
        lambda: lore.index(library),
        lambda: deliver(lore, library, pull(1, merged=2, body=f"Fixes https://github.com/{project}/issues/2")),
        lambda: deliver(lore, app, issue(1, closed=1, project=project)),
        lambda: deliver(lore, app, issue(2, closed=2, project=project)),
        lambda: deliver(lore, app, issue(3, closed=4, project=project, events=closing)),
        lambda: deliver(lore, board, issue(key, closed=3, tracker="jira", category="Bug", resolution="fixed")),
    ]
    for step in steps[:: -1 if tickets_first else 1]:
        step()

    there = name_of(library)
    assert list(ends(lore, app, "#1", "FIXED_BY")) == [f"{there}@{by_message}"]
    assert set(ends(lore, app, "#2", "FIXED_BY")) == {f"{there}#1", f"{there}@{by_pull}"}
    assert list(ends(lore, app, "#3", "FIXED_BY")) == [f"{there}@{by_event}"]
    assert f"{board}#{key}" in ends(lore, library, f"@fix-{by_key[:12]}", "DERIVED_FROM")
    for scope, start in ((name_of(app), f"{name_of(app)}#1"), (there, f"{there}@{by_message}")):
        caller = Caller("guest", "guest", repos=frozenset({scope}))
        assert lore.service.traverse(caller, TraverseRequest(id=start, via=["FIXED_BY"], direction="both")).edges == []
    with pytest.raises(NotFound):
        lore.service.traverse(caller, TraverseRequest(id=f"{there}@fix-{by_key[:12]}"))


def test_a_ticket_closed_by_hand_gets_a_possible_fix_and_a_declined_one_none(lore, repo):
    repo.commit(total("0"))
    fix = repo.commit(total("1"), "Round, see #2 and #3\n\nFixes #4, fixes #5")
    lore.index(repo)
    deliver(
        lore,
        repo,
        issue(1, closed=30, comments=[{"text": f"Fixed in {fix[:8]}.", "created": day(30)}]),
        issue(2, closed=1.01),
        issue(3, closed=30, comments=[{"text": "Duplicate of #1", "created": day(30)}]),
        issue(4, closed=2, resolution="declined"),
        issue(5, closed=400, created=day(300)),
    )
    fixes = [ends(lore, repo, f"#{number}", "FIXED_BY") for number in range(1, 6)]
    assert fixes == [{fix: "possible"}, {fix: "possible"}, {}, {}, {}]
    assert set(ends(lore, repo, f"@{fix}", "MENTIONED_BY", "in")) == {"#3", "#4"}
    assert ends(lore, repo, "#3", "DUPLICATE_OF") == {"#1": "possible"}


def test_a_link_ends_with_its_support_and_a_retracted_one_does_not_return(lore, repo):
    repo.commit(total("0"))
    squashed = repo.commit(total("1"), "Round (#9)")
    lore.index(repo)
    deliver(lore, repo, issue(1, closed=1), issue(2, closed=1), issue(3), pull(9, merged=1, body="Fixes #1, #2, #3"))
    (wrong,) = (each["id"] for each in card(lore, repo, "#1")["ties"] if each["target"].endswith("#9"))
    lore.apply(repo, {"op": "retract", "id": wrong, "reason": "another bug"})
    deliver(lore, repo, pull(9, merged=1, updated=day(2), body="Fixes #1, #2"))
    assert ends(lore, repo, f"@{squashed}", "FIXED_BY", "in") == {"#2": "certain"}

    repo.git("commit", "--amend", "-m", "Round")
    lore.index(repo)
    assert ends(lore, repo, "#9", "MERGED_AS") == {}
    assert ends(lore, repo, "#2", "FIXED_BY") == {"#9": "certain"}


def test_a_recorded_tip_stands_for_its_merge_unless_it_is_on_the_main_line(lore, repo):
    repo.commit(total("0"))
    repo.git("checkout", "-qb", "a")
    tip = repo.commit({"a.py": "A = 1\n"})
    repo.git("checkout", "-q", "main")
    forwarded = repo.commit(total("1"))
    repo.git("checkout", "-q", "a")
    kept_up = merge(repo, "main", "Keep up")
    repo.git("checkout", "-q", "main")
    merge_commit = merge(repo, "a", "Bring it in")
    lore.index(repo)
    deliver(lore, repo, pull(1, merged=2, merge_commit=forwarded), pull(2, merged=2, merge_commit=kept_up))
    assert [list(ends(lore, repo, each, "MERGED_AS")) for each in ("#1", "#2")] == [[forwarded], [merge_commit]]
    assert list(ends(lore, repo, "#2", "INCLUDES")) == [tip]


def test_only_a_comment_that_ties_rest_on_links_again(lore, repo, monkeypatch):
    repo.commit(total("0"))
    fix = repo.commit(total("1"), "Round the total")
    lore.index(repo)
    deliver(lore, repo, issue(1, closed=9))
    relinked, relink = [], linking._relink
    monkeypatch.setattr(linking, "_relink", lambda *given: relinked.append(given[1]) or relink(*given))
    for text, expected in (("Thanks!", {}), (f"Fixed in {fix}", {fix: "possible"})):
        deliver(lore, repo, issue(1, closed=9, comments=[{"text": text, "created": day(9)}]))
        assert (ends(lore, repo, "#1", "FIXED_BY"), bool(relinked)) == (expected, bool(expected))


def test_the_plain_edges_follow_a_retraction_and_a_comment_goes_over_no_link(lore, repo, monkeypatch):
    def fixes():
        query = "MATCH (:Ticket {id: $id})-[:FIXED_BY]->(fix:Commit) RETURN fix.sha"
        return [sha for (sha,) in lore.cypher(query, id=f"{name_of(repo)}#1")]

    repo.commit(total("0"))
    squashed = repo.commit(total("1"), "Round (#9)")
    lore.index(repo)
    deliver(lore, repo, issue(1, closed=1), pull(9, merged=1, body="Fixes #1"))
    looked_at, marks = [], present._repo_marks
    monkeypatch.setattr(present, "_repo_marks", lambda context, name: looked_at.append(name) or marks(context, name))
    deliver(lore, repo, issue(1, closed=1, updated=day(2), comments=[{"text": "Thanks"}]))
    assert name_of(repo) not in looked_at and fixes() == [squashed]
    retraction = lore.apply(repo, {"op": "retract", "id": f"{name_of(repo)}#9", "reason": "spam"})["revision"]
    assert fixes() == []
    lore.apply(repo, {"op": "undo", "target": retraction})
    assert fixes() == [squashed]

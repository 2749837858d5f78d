import pytest

from graph.model.ticket_names import duplicates_named_in, fixes_named_in, references_in


def spelt(each):
    return each if isinstance(each, str) else (each.project or "") + each.name


@pytest.mark.parametrize(
    ("text", "fixed", "mentioned"),
    [
        ("Fixes #1", "#1", ""),
        ("Round\r\n\r\nCLOSES: #1, #2 and Acme/Api#3, refs #4", "#1 #2 acme/api#3", "#4"),
        ("Fixed #12 -- Rounded the total.", "#12", ""),
        ("resolves https://github.com/acme/api/issues/7.", "acme/api#7", ""),
        ("Closes https://gitlab.com/a/b/c/-/issues/7, see !8", "a/b/c#7", "!8"),
        ("Fixes [#7](https://github.com/other/lib/issues/7)", "other/lib#7", ""),
        ("fix gh-5 and SHOP-6", "#5 #SHOP-6", ""),
        ("修复#3的问题", "#3", ""),
        ("See https://example.com/browse/SHOP-6", "", "#SHOP-6"),
        ("Partially fixes #1. Does not fix #2. Might close #3. Fixes #4?", "", "#1 #2 #3 #4"),
        ("A first step to fixing #1; fixes #2 (partially)", "", "#1 #2"),
        ("Fixes https://github.com/acme/api/issues/7#issuecomment-99", "", "acme/api#7"),
        ('Revert "Round the total, fixes #1"\n\nFixes #2', "#2", "#1"),
        ("prefixes #1, hot-fix\n#2", "", "#1 #2"),
        ("<!-- Fixes #123 -->\n> fixes #1\n```\nfixes #2\n```\n`fixes #3`", "", ""),
        ("#1 0x7ffe in main, &#39; page#2 #12abc", "", ""),
    ],
)
def test_what_a_text_claims_to_fix(text, fixed, mentioned):
    found = references_in(text)
    assert [spelt(each) for each in found if each.closes] == fixed.split()
    assert [spelt(each) for each in found if not each.closes] == mentioned.split()


@pytest.mark.parametrize(
    ("comment", "named"),
    [
        ("Fixed by #4, thanks", "#4"),
        ("This was solved in `0a1b2c3d`.", "0a1b2c3d"),
        ("Closing, as #4 fixed this.", "#4"),
        ("Resolved by #4 and #5. See #6", "#4 #5"),
        ("This can be closed now that #4 is merged.", "#4"),
        ("It broke when #4 was merged.", ""),
        ("Done in https://github.com/a/b/pull/4", "a/b#4"),
        ("Not fixed by #4, and only partially addressed in #5. It began with 0a1b2c3d.", ""),
    ],
)
def test_what_a_comment_gives_as_the_fix(comment, named):
    assert [spelt(each) for each in fixes_named_in(comment)] == named.split()


def test_a_duplicate_is_one_that_is_stated():
    assert [each.name for each in duplicates_named_in("Closing as duplicate of #4.")] == ["#4"]
    assert duplicates_named_in("Duplicate of #4? It is not a duplicate of #5.") == ()

import pytest

from graph.model.access import Caller
from graph.model.reads import LocateRequest


def located(lore, shop, text, **fields):
    return lore.ask("locate", shop, text=text, **fields)


def test_words_of_the_report_lead_to_the_function_with_reason_and_lines(lore, shop):
    answer = located(lore, shop, "Coupon percent is subtracted twice")
    assert answer["files"][0]["path"] == "shop/pricing.py"
    best = answer["symbols"][0]
    assert (best["id"], best["line"]) == (f"{shop.name}:shop/pricing.py::apply_discount", 5)
    assert any("percent" in reason for reason in best["reasons"])
    assert {"number": 9, "text": "    return round_cents(subtotal * (1 - coupon.percent / 100))"} in best["excerpt"]
    hits = answer["files"] + answer["symbols"]
    assert all(hit["reasons"] for hit in hits)
    assert {hit["path"] for hit in hits if not hit["excerpt"]} <= {"shop/__init__.py", "logo.png"}
    assert answer["commit"] == shop.git("rev-parse", "HEAD")


def test_meaning_finds_what_shares_no_word(lore, shop):
    report = "email never arrives"
    assert located(lore, shop, report, vectors=False)["symbols"] == []
    answer = located(lore, shop, report)
    assert answer["files"][0]["path"] == "shop/mail.py"
    assert {hit["name"]: hit["reasons"] for hit in answer["symbols"]}["deliver"] == ["deliver is near in meaning"]


def test_a_similar_past_fix_leads_to_code_that_shares_no_word(lore, shop):
    answer = located(lore, shop, "newsletter queue stalls again", vectors=False)
    assert answer["symbols"][0]["name"] == "retry_delay"
    assert shop.fix[:8] in answer["symbols"][0]["reasons"][0]
    assert [(each["commit"], each["fixed_at"]) for each in answer["incidents"]] == [
        (shop.fix, [f"{shop.name}:shop/mail.py::retry_delay"])
    ]


def test_what_a_named_function_calls_is_a_candidate(lore, shop):
    answer = located(lore, shop, "`apply_discount` is off", vectors=False)
    reasons = {hit["name"]: hit["reasons"] for hit in answer["symbols"]}
    assert answer["symbols"][0]["name"] == "apply_discount"
    assert reasons["round_cents"] == ["apply_discount calls round_cents"]


def test_a_reason_tells_two_functions_of_one_name_apart(lore, repo):
    wrapper = "import disk\n\n\ndef flush():\n    disk.flush()\n"
    repo.commit({"cache.py": wrapper, "disk.py": "def flush():\n    pass\n"})
    lore.index(repo)
    answer = lore.ask("locate", repo, text="`cache.flush` is off", vectors=False)
    assert "flush in cache.py calls flush in disk.py" in [x for hit in answer["symbols"] for x in hit["reasons"]]


@pytest.mark.parametrize(
    "frames",
    [
        '  File "/srv/app/shop/cart.py", line 17, in total\n  File "/srv/app/shop/pricing.py", line 2, in round_cents',
        '  File "C:\\app\\shop\\cart.py", line 90, in total\r\n'
        '  File "C:\\app\\shop\\pricing.py", line 70, in round_cents',
        "shop/cart.py:17: in total\nshop/pricing.py:2: in round_cents",
        "File ~/env/site-packages/shop/cart.py:17, in Cart.total(self)\n"
        "File ~/env/site-packages/shop/pricing.py:2, in round_cents(amount)",
    ],
)
def test_the_innermost_frame_comes_first(lore, shop, frames):
    answer = located(lore, shop, f"Traceback (most recent call last):\n{frames}\nTypeError: bad operand", vectors=False)
    assert answer["files"][0]["path"] == "shop/pricing.py"
    assert answer["symbols"][0]["name"] == "round_cents"
    assert any("innermost" in reason for reason in answer["symbols"][0]["reasons"])


def test_a_javascript_stack_of_compiled_code_leads_to_its_source(lore, shop):
    stack = "RangeError\n    at formatBadge (/app/dist/header.js:40:9)\n    at Header.render (/app/dist/header.js:52:3)"
    best = located(lore, shop, stack, vectors=False)["symbols"][0]
    assert best["id"] == f"{shop.name}:web/header.ts::formatBadge"
    assert any(reason.startswith("traceback") for reason in best["reasons"])


def test_a_frame_in_another_librarys_file_of_the_same_name_is_not_ours(lore, shop):
    answer = located(lore, shop, 'File "/env/site-packages/courier/mail.py", line 2, in deliver', vectors=False)
    assert not [reason for hit in answer["files"] for reason in hit["reasons"] if "traceback" in reason]


@pytest.mark.parametrize(
    ("report", "path"),
    [
        ("Something is wrong in shop/mail.py.", "shop/mail.py"),
        ("错误出现在shop/库存 管理.py里", "shop/库存 管理.py"),
        ("库存不足时订单没有被拒绝", "shop/库存 管理.py"),
        ("The heading of receipt.html is wrong", "templates/receipt.html"),
    ],
)
def test_paths_modules_and_chinese(lore, shop, report, path):
    assert located(lore, shop, report, vectors=False)["files"][0]["path"] == path


def test_a_dotted_module_leads_to_its_file(lore, shop):
    files = located(lore, shop, "shop.pricing gives odd numbers", vectors=False)["files"][:2]
    assert "the report names shop.pricing" in {hit["path"]: hit["reasons"] for hit in files}["shop/pricing.py"]


def test_a_long_report_full_of_search_operators_is_an_ordinary_query(lore, shop):
    noise = "".join(f'+(a{n}:"b~2 AND [x TO *] || !y^3 \\ /re{{/ OR NOT terms:* ' for n in range(400))
    report = f"Coupon percent is subtracted twice\n{noise}"
    assert len(report) > 20_000
    assert located(lore, shop, report)["files"][0]["path"] == "shop/pricing.py"


@pytest.mark.parametrize("report", ["*", '"', "AND OR NOT", "\\", "') DETACH DELETE n //", "\0"])
def test_operators_alone_match_nothing_and_say_so(lore, shop, report):
    answer = located(lore, shop, report, vectors=False)
    assert answer["files"] == []
    assert "nothing indexed matches" in answer["notes"][0]


def test_a_report_about_something_else_is_called_weak(lore, shop):
    answer = located(lore, shop, "Kernel panic when the bluetooth customer driver resumes from hibernation")
    assert any("weak evidence" in note for note in answer["notes"])
    assert located(lore, shop, "Coupon percent is subtracted twice")["notes"] == []


def test_the_repo_that_matches_wins_when_several_are_searched(lore, shop, repo):
    repo.commit({"tide.py": "def tide_height(moon):\n    return moon.percent\n"})
    lore.index(repo)
    answer = lore.ask("locate", text="tide_height ignores the moon", vectors=False)
    assert answer["files"][0]["id"] == f"{repo.path.name}:tide.py"
    assert answer["commit"] is None and shop.name in answer["commits"]


def test_text_stays_within_its_budget_names_the_commit_and_says_what_was_cut(lore, repo):
    body = "def parse_invoice_{0}(invoice_line):\n    return invoice_line.total_amount * {0}  # " + "x" * 300 + "\n"
    commit = repo.commit({f"billing/part_{n}.py": body.format(n) for n in range(30)})
    lore.index(repo)
    text = lore.text("locate", repo, text="invoice total amount is wrong", limit=30, max_chars=1000)
    assert 700 < len(text) <= 1000
    assert commit[:12] in text.splitlines()[0]
    shown = text.count(".py\n")
    assert f"{30 - shown} files" in text.partition("cut to fit:")[2]
    assert len(lore.ask("locate", repo, text="invoice total amount is wrong", limit=30)["files"]) == 30


def test_a_reason_names_an_identifier_only_if_it_matched_whole(lore, shop):
    answer = located(lore, shop, "\x1b[32mCouponServer\x1b[0m round_cents", vectors=False)
    words = next(each for each in answer["files"][0]["reasons"] if each.startswith("words: "))
    assert set(words.removeprefix("words: ").split(", ")) == {"Coupon", "round_cents"}


@pytest.mark.parametrize(("function", "is_ours"), [("formatBadge", True), ("unheardOf", False)])
def test_a_frame_in_this_package_under_node_modules(lore, shop, function, is_ours):
    answer = located(lore, shop, f"at {function} (/app/node_modules/@acme/ui/web/header.ts:2:3)", vectors=False)
    assert any(each.startswith("traceback") for each in answer["files"][0]["reasons"]) == is_ours


def test_a_small_repo_that_matches_better_beats_a_large_one(lore, new_repo):
    small, large = new_repo(), new_repo()
    small.commit({"a.py": "def sum_up(hamper):\n    return hamper.tally\n"})
    large.commit({f"m{n}.py": f"def f{n}(x):\n    return x.{'tally' if n == 0 else 'other'}\n" for n in range(200)})
    for each in (small, large):
        lore.index(each)
    assert lore.ask("locate", text="hamper tally", vectors=False)["files"][0]["repo"] == small.path.name


def test_a_quoted_error_message_leads_to_the_line_that_raises_it(lore, repo):
    check = "def {}(order):\n    raise ValueError({!r})\n"
    files = {
        "a.py": check.format("first", "order is too late for packing"),
        "b.py": check.format("second", "packing order is late, too"),
    }
    repo.commit(files)
    lore.index(repo)
    best = lore.ask("locate", repo, text="Crash\nValueError: order is too late for packing", vectors=False)["symbols"][
        0
    ]
    assert best["name"] == "first" and any(each.startswith('shares "') for each in best["reasons"])


def test_a_commit_that_the_report_cites_leads_to_what_it_changed(lore, repo):
    repo.commit({"a.py": "def one():\n    return 1\n", "b.py": "def two():\n    return 2\n"})
    suspect = repo.commit({"b.py": "def two():\n    return 3\n"}, "Tidy")
    lore.index(repo)
    files = lore.ask("locate", repo, text=f"Bisected to {suspect[:12]}", vectors=False)["files"]
    assert [each["path"] for each in files] == ["b.py"] and "the report cites" in files[0]["reasons"][0]


def test_a_java_stack_leads_to_its_method(lore, repo):
    source = "package org.acme.{};\nclass Pool {{\n  void take() {{}}\n}}\n"
    repo.commit({f"java/org/acme/{each}/Pool.java": source.format(each) for each in ("db", "net")})
    lore.index(repo)
    report = "java.lang.NullPointerException\n\tat org.acme.net.Pool$1.take(Pool.java:3)"
    answer = lore.ask("locate", repo, text=report, vectors=False)
    assert answer["files"][0]["path"] == "java/org/acme/net/Pool.java"
    assert answer["symbols"][0]["id"].endswith("net/Pool.java::Pool.take")
    assert answer["files"][0]["excerpt"][0]["number"] == 3


def test_of_many_repos_only_the_likely_ones_are_ranked_and_the_answer_says_so(lore, new_repo):
    topics = ["glacier moraine", "violin rosin", "harbour dredge", "orchard graft", "kiln glaze"]
    repos = [new_repo() for _ in topics]
    for repo, topic in zip(repos, topics, strict=True):
        thing, part = topic.split()
        repo.commit({f"{thing}/{part}.py": f"def mend_{part}({thing}):\n    return {thing}\n"})
        lore.index(repo)
    names = [each.path.name for each in repos]
    report = "Mending the moraine of a glacier fails"
    traced = f'{report}\nTraceback (most recent call last):\n  File "/srv/kiln/glaze.py", line 2, in mend_glaze\n'

    def located(text):
        caller, request = Caller("me", "me", repos=frozenset(names)), LocateRequest(text=text, vectors=False)
        return lore.service.locate(caller, request)

    by_words = located(report)
    assert [each.id for each in by_words.files] == [f"{names[0]}:glacier/moraine.py"]
    assert f"ranked only in {names[0]}, since 4 other repos matched the report less" in " ".join(by_words.notes)
    assert {each.repo for each in located(traced).files} == {names[0], names[4]}

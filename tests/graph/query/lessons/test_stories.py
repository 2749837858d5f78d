import pytest

from graph.query.incidents.story import read_story

TEMPLATE = """<!-- Root cause: say here what crashes -->
### Steps to reproduce

1. Rotate the key
2. Log in

### Expected behavior

It should not fail.

### Actual behavior

```
Traceback (most recent call last):
  File "keys.py", line 2, in signing_keys
    return [current, *old]
TypeError: Value after * must be an iterable
```

### Possible fix

Use a tuple.

Environment:

- Python version: 3.12.1
- Vault version: 2.1.0
"""


def told(title, body, voice):
    return {part: each.text for part, each in read_story(title, body, voice=voice, names=["vault"]).items()}


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_template_gives_what_happened_and_not_what_should_or_might(newline):
    story = told("Rotation", TEMPLATE.replace("\n", newline), "report")
    assert story.pop("environment").startswith("- Python version")
    assert story == {
        "conditions": "1. Rotate the key\n2. Log in",
        "symptom": "TypeError: Value after * must be an iterable",
        "version": "Vault version: 2.1.0",
    }


def test_a_chinese_report_and_its_fix():
    report = told("下单", "[步骤]\n优惠券为空时提交订单\n[结果]\n页面白屏\n[期望]\n下单成功", "report")
    assert report == {"conditions": "优惠券为空时提交订单", "symptom": "页面白屏"}
    fix = told("修复优惠券为空时崩溃", "原因是折扣没有判空。改为先检查优惠券。", "fix")
    assert (fix["conditions"], fix["cause"], fix["fix"]) == (
        "优惠券为空时",
        "原因是折扣没有判空。",
        "改为先检查优惠券。",
    )


@pytest.mark.parametrize(
    ("part", "body"),
    [
        ("cause", "The crash is probably caused by the cache."),
        ("cause", "Is the crash caused by the cache?"),
        ("cause", "The crash is not caused by the cache."),
        ("cause", "There are still failures, but those are caused by other problems."),
        ("cause", "I chose a list because it is faster."),
        ("cause", "> The crash is caused by the cache."),
        ("symptom", "Saving no longer crashes."),
        ("symptom", "Showing inf is much better than crashing."),
        ("fix", "Fix: legend crashes on an empty chart"),
    ],
)
def test_a_guess_a_denial_or_an_aside_is_no_part_of_the_story(part, body):
    assert part not in told("Fix it", body, "fix")


@pytest.mark.parametrize(
    ("subject", "is_remedy"),
    [
        ("Fixed #12 -- Made the runner strip trailing slashes.", True),
        ("cli: strip trailing slashes to avoid a crash", True),
        ("Fixed #12 -- Prevented a crash of the runner.", False),
        ("cli: fix trailing slashes", False),
        ("BUG: Don't crash on trailing slashes", False),
    ],
)
def test_a_subject_is_the_fix_only_if_it_says_what_was_done(subject, is_remedy):
    assert ("fix" in told(subject, "", "fix")) == is_remedy


def test_the_condition_is_that_of_the_failure():
    body = "If the value is an array, all is well, but if it is a scalar number, it was incorrectly cast."
    assert told("Fix it", body, "fix")["conditions"] == "if it is a scalar number"


@pytest.mark.parametrize(
    ("title", "body", "symptom"),
    [
        ("Fallback keys are not used for sessions", "", "Fallback keys are not used for sessions"),
        ("Permit packages that don't have a path", "", None),
        ("Keys", "### Describe the bug\nI was rotating keys.\n\nLogging in then fails.", "Logging in then fails."),
    ],
)
def test_a_reports_symptom_is_its_complaint(title, body, symptom):
    assert told(title, body, "report").get("symptom") == symptom


def test_what_is_said_to_be_fixed_is_the_cause_and_a_bare_origin_is_not():
    fault = "The range exceeds the array in the second round."
    assert told("Fix it", f"{fault} Fix that by passing the size.", "fix")["cause"] == fault
    assert "cause" not in told("Fix it", "This was introduced in commit 362bb256 last spring.", "fix")


def test_a_condition_is_not_cut_inside_a_list():
    body = "If dx, dy, and depth are 0, drawing will crash."
    assert told("Fix it", body, "fix")["conditions"] == body

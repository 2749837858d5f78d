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


def told(body, voice):
    return {part: each.text for part, each in read_story(body, voice=voice, names=["vault"]).items()}


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_template_gives_what_happened_and_not_what_should_or_might(newline):
    story = told(TEMPLATE.replace("\n", newline), "report")
    assert story.pop("environment").startswith("- Python version")
    assert story == {
        "conditions": "1. Rotate the key\n2. Log in",
        "symptom": "TypeError: Value after * must be an iterable",
        "version": "Vault version: 2.1.0",
    }


def test_a_chinese_report_and_its_fix():
    report = told("[步骤]\n优惠券为空时提交订单\n[结果]\n页面白屏\n[期望]\n下单成功", "report")
    assert report == {"conditions": "优惠券为空时提交订单", "symptom": "页面白屏"}
    assert told("原因：折扣没有判空。\n修复方案：先检查优惠券。", "fix") == {
        "cause": "折扣没有判空。",
        "fix": "先检查优惠券。",
    }


def test_free_prose_is_its_authors_account_and_nothing_more():
    prose = "The crash is probably caused by the cache. Saving no longer crashes."
    assert told(f"Fixes #12\n\n* tidy up the cache keys\n\n> Root cause: the disk\n\n{prose}", "fix") == {
        "account": prose
    }
    assert told("Fix: legend crashes on an empty chart", "fix") == told(prose, "comment") == {}

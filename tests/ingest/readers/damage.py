"""What happens to files: they are cut off, pasted together, or written by a program that disagrees about a type."""

import json
import re
from contextlib import suppress
from functools import cache

import yaml
from hypothesis import strategies as st

_ODD_TEXTS = [
    *("", " ", "\0", "\r", "\n", "\t", "\f", "\x85", "\u2028", "\ufeff", "\u202e", "\u0301", "İ", "ß", "²", "٣", "😀"),
    *("-1", "0", "1e999", "9" * 20, "9" * 5000, "0x" + "f" * 5000, "a" * 5000, "0001-01-01T00:00:00+23:00"),
    *("\\", '"', "'", "`", "(", "[", "{", "<", "<![", "&#0;", "*", ".", "/", "..", ":", "#", "http://[", "http://a℀b"),
]
# A byte that is no UTF-8, and half a character as JSON, YAML and Python spell it.
_ODD_PIECES = st.sampled_from([*_ODD_TEXTS, "\udcff", "\\ud800"])
_ODD_VALUES = st.sampled_from(
    [None, True, 0, -1, 10**30, 1.5, float("inf"), float("nan"), [], [None], [[]], ["a"], {}, {"a": 1}, [{}], "\ud800"]
) | st.sampled_from(_ODD_TEXTS)


def tokens_of(text):
    return re.findall(r"\w+|\s+|.", text)


@st.composite
def damaged(draw, samples):
    """A sample's name, and its bytes after a few accidents."""
    name = draw(st.sampled_from(sorted(samples)))
    text = samples[name]
    if _values(name, text) and draw(st.booleans()):
        return name, draw(_retyped(name, text)).encode()
    tokens = tokens_of(text)
    for _ in range(draw(st.integers(1, 3))):
        at = draw(st.integers(0, len(tokens)))
        match draw(st.sampled_from(["replace", "insert", "drop", "splice", "cut"])):
            case "replace":
                tokens[at : at + 1] = [draw(_ODD_PIECES)]
            case "insert":
                tokens.insert(at, draw(_ODD_PIECES))
            case "drop":
                del tokens[at : at + draw(st.integers(1, 8))]
            case "splice":
                other = tokens_of(samples[draw(st.sampled_from(sorted(samples)))])
                start = draw(st.integers(0, len(other)))
                tokens[at:at] = other[start : start + draw(st.integers(1, 30))]
            case "cut":
                del tokens[at:]
    return name, "".join(tokens).encode(errors="surrogateescape")


@st.composite
def _retyped(draw, name, text):
    documents = json.loads(_values(name, text))
    holder, key = draw(st.sampled_from(list(_places(documents))))
    holder[key] = draw(_ODD_VALUES)
    if name.endswith((".yml", ".yaml")):
        return yaml.dump_all(documents, Dumper=yaml.SafeDumper)
    return "\n".join(map(json.dumps, documents))


@cache
def _values(name, text):
    """The documents of a JSON or YAML file, as the text of a JSON list."""
    if name.endswith((".yml", ".yaml")):
        return json.dumps(list(yaml.safe_load_all(text)))
    with suppress(ValueError):
        return json.dumps([json.loads(each) for each in (text.splitlines() if name.endswith(".jsonl") else [text])])
    return None


def _places(value):
    for key in range(len(value)) if isinstance(value, list) else value if isinstance(value, dict) else ():
        yield value, key
        yield from _places(value[key])

import importlib
import pkgutil
import re
from re import _parser

_ONE_STEP = ("ANY", "ATOMIC_GROUP", "IN", "LITERAL", "NOT_LITERAL")


def repeats_a_plain_group_possessively(node):
    if isinstance(node, tuple) and node and node[0] is _parser.POSSESSIVE_REPEAT:
        body = node[1][2]
        if len(body) != 1 or str(body[0][0]) not in _ONE_STEP:
            return True
    return isinstance(node, tuple | list | _parser.SubPattern) and any(map(repeats_a_plain_group_possessively, node))


def test_a_possessive_repeat_is_of_an_atomic_group():
    """Debian 12's Python 3.11.2 lets `(?:ab)*+` keep the `a` of a repeat that failed, and `(?>ab)*+` not."""
    assert repeats_a_plain_group_possessively(_parser.parse("x(a|(?:ab)*+)"))
    names = (
        each.name for top in ("api", "evolve", "graph", "ingest") for each in pkgutil.walk_packages([top], f"{top}.")
    )
    patterns = {
        (module.__name__, name): value
        for module in map(importlib.import_module, names)
        for name, value in vars(module).items()
        if isinstance(value, re.Pattern)
    }
    faulty = [
        place
        for place, each in patterns.items()
        if repeats_a_plain_group_possessively(_parser.parse(each.pattern, each.flags))
    ]
    assert len(patterns) > 200 and faulty == []

"""Guards: the conditions on which a function refuses to go on."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from graph.query.excerpts import shortened
from ingest.code.syntax.nodes import children
from ingest.code_rules.source import (
    BLOCKS,
    CASES,
    IFS,
    STRING,
    Candidate,
    SourceFile,
    Test,
    claim,
    condition_of,
    descendants,
    function_of,
    place,
    split,
    statements,
    steps_up,
    tests_around,
    unwrapped,
)

_MOST_CONDITION_CHARS = 200
_MOST_TESTS = 3
_REFUSES = re.compile(
    r"""(?P<verb>raise|throw)\s+(?P<thrown>\S.*)
      | return\s++(?P<returned>(?:.*,\s*)?(?:errors\.(?:New|Errorf)\(|fmt\.Errorf\(
          |status\.Errorf?\(|(?:\w+\.)?[eE]rr[A-Z]\w*$).*
          | Err\(.* | -E[A-Z]+$ | (?:\w*_)?(?:ERR|ERROR|INVALID)_\w+$
          | (?:\w+::)*(?:InvalidArgument|Corruption|OutOfRange)\w*\(.*
          | (?:\w+\.)?(?:BadRequest|Conflict|Forbid|Unauthorized|badRequest|ValidationProblem)\(.*
          | (?:res|response|reply)\.(?:status|code|sendStatus)\(4\d\d\).*
          | Promise\.reject\(.* | new\ ValidationResult\(.*
          | .*[,=]\s*4(?:00|01|03|09|22)\)?$ | .*Http(?:Status\.BAD_REQUEST|ResponseBadRequest|ResponseForbidden).*)
      | (?P<called>(?:panic!?|(?:anyhow::)?bail!|(?:flask\.)?abort)\([^)].*)""",
    re.VERBOSE,
)
_REQUIRES = re.compile(
    r"""(?P<name>(?:Preconditions\.)?check(?:Argument|State) | (?:Assert|Validate)\.(?:isTrue|state)
      | (?:anyhow::)?ensure! | assert! | invariant | assert)\s*\((?P<arguments>.*)\)$""",
    re.VERBOSE,
)
_CHECKS = re.compile(
    r"(?:(?:Preconditions\.)?checkNotNull|(?:Objects\.)?requireNonNull|(?:Assert|Validate)\.(?:not|has)\w+"
    r"|\w+Exception\.ThrowIf\w*|Guard\.Against\.\w+|(?:[A-Z]+_)?(?:CHECK|REQUIRE)(?:_[A-Z]+)?)\(.*\)$"
)
# These report that something else went wrong, and state no rule.
_FAILURE = re.compile(r"(?i)\berr(?:or|no)?s?\b|\werr\b|\bexc(?:eption)?\b|\.ok\b|\bok\b|status_?code|returncode|succe")
_PLUMBING = re.compile(r"NotImplemented|ImportError|Stop(?:Async)?Iteration|SystemExit|SkipTest|AttributeError")
_ONLY_PRESENCE = re.compile(
    r"(?:!|not )[\w.]+|[\w.>-]+ (?:={2,3}|is) (?:null|nil|None|NULL|nullptr|undefined)|null == \w+"
)
_TYPE_TEST = re.compile(r"isinstance|instanceof|typeof|issubclass|callable\(|hasattr")
_BOUND = re.compile(r"(?<![-=])[<>]=? ?-?\w|\b[A-Z][A-Z_]{3,}\b|\bnot in\b|(?i:status|state)")
_VALIDATOR = re.compile(r"(?i)valid|check|verify|ensure|clean|assert|require")
_LOOPS = re.compile(r"(?:for|while|do|foreach|loop|enhanced_for)_")
_OPAQUE = ("except_clause", "catch_clause", "preproc_if", "preproc_ifdef", "preproc_else", "communication_case", *CASES)


def read_guards(repo: str, file: SourceFile) -> Iterator[Candidate]:
    for node in file.find(*IFS, "assert_statement", "expression_statement"):
        found = _branch(file, node) if node.type in IFS else _assertion(file, node)
        if not found or not (function := function_of(node)) or not (symbol := _symbol(file, function)):
            continue
        wording, condition, quote = found
        around = list(tests_around(file, node))
        tests = [condition, *(each.text for each in around)]
        if len(tests) > _MOST_TESTS or max(map(len, tests)) > _MOST_CONDITION_CHARS or _is_opaque(node):
            continue
        if any(each.text.endswith("err != nil") for each in around):
            continue
        if not (score := _score(file, function, symbol, condition, wording)):
            continue
        text = f"`{symbol}` {wording}{_context(file, node, function, around)}."
        statement = claim("constraint", text, place(repo, file.path, symbol), quote)
        operands = re.findall(r"[A-Za-z_]\w*", condition)[:3]
        yield Candidate(file.path, " ".join([symbol, *operands]), score - len(around), statement)


def _branch(file: SourceFile, node: Node) -> tuple[str, str, str] | None:
    body = statements(node.child_by_field_name("consequence"))
    if not 0 < len(body) <= 3 or not (refusal := _REFUSES.fullmatch(file.text(body[-1]).rstrip("; "))):
        return None
    condition = condition_of(file, node)
    if _FAILURE.search(STRING.sub("", condition)) or condition.startswith("let ") or _PLUMBING.search(refusal[0]):
        return None
    if any(each.type.startswith("return") for earlier in body[:-1] for each in descendants(earlier)):
        return None
    verb = f"{refusal['verb']}s" if refusal["verb"] else "returns" if refusal["returned"] else "calls"
    what = (refusal["thrown"] or refusal["returned"] or refusal["called"]).removeprefix("new ")
    if verb != "returns" and re.fullmatch(r"[a-z_][\w.]*[a-z]", what) and not re.search("Error|Exception", what):
        return None
    return f"{verb} `{shortened(what, 200)}` if `{condition}`", condition, file.written(node, body[-1])


def _assertion(file: SourceFile, node: Node) -> tuple[str, str, str] | None:
    if node.end_byte - node.start_byte > 600 or not re.match(r"[aceirA-Z]", file.written(node)):
        return None
    text = file.text(unwrapped(node)).rstrip("; ")
    if node.type == "assert_statement":
        condition, *message = map(file.text, map(unwrapped, children(node)))
        verb = "asserts"
    elif call := _REQUIRES.match(text):
        condition, *message = split(call["arguments"], ",") or [""]
        verb = "asserts" if call["name"].startswith("assert") else "requires"
    else:
        return (f"checks `{text}`", text, file.written(node)) if _CHECKS.match(text) else None
    if (verb == "asserts" and not message) or condition in ("", "0", "false", "False"):
        return None
    said = f", and otherwise fails with `{shortened(message[0], 160)}`" if message else ""
    return f"{verb} `{condition}`{said}", condition, file.written(node)


def _symbol(file: SourceFile, function: Node) -> str:
    """The function's name. Empty for a callback, whose guard is not one of the function around it."""
    symbol = file.symbol_named(file.field(function, "name"), function) or file.symbol_at(function)
    outer = function_of(function)
    return "" if outer and file.symbol_at(outer) == symbol else symbol


def _is_opaque(node: Node) -> bool:
    """Whether a claim could not state how the guard is reached, or its own function may catch what it throws."""
    for child, parent in steps_up(node):
        is_tried = parent.type.startswith("try") and child.type in BLOCKS
        if parent.type in _OPAQUE or (is_tried and any(each.type in _OPAQUE for each in parent.children)):
            return True
        if child.type == "else_clause" and parent.type not in IFS:
            return True
    return False


def _context(file: SourceFile, node: Node, function: Node, around: list[Test]) -> str:
    where = " and ".join(f"`{each.text}` is {'true' if each.holds else 'false'}" for each in reversed(around))
    parts = [f"where {where}"] if where else []
    parts += ["inside a loop"] * any(_LOOPS.match(parent.type) for _, parent in steps_up(node))
    earlier = (each for each in descendants(function) if each.end_byte <= node.start_byte)
    exits = (each for each in earlier if each.type.startswith(("return_", "continue_", "break_")))
    if any(function_of(each) == function and not _REFUSES.match(file.text(each).rstrip("; ")) for each in exits):
        parts.append("unless an earlier exit is taken")
    return f" ({'; '.join(parts)})" if parts else ""


def _score(file: SourceFile, function: Node, symbol: str, condition: str, wording: str) -> float:
    """0 for a test of local variables that no message explains, since it cannot be understood alone."""
    body = function.child_by_field_name("body")
    head = file.written(function)[: body.start_byte - function.start_byte] if body else ""
    names = set(re.findall(r"(?<![\w.])[A-Za-z_]\w*", STRING.sub("", condition))) - {"int", "not", "None", "null"}
    is_of_input = bool(names & {*re.findall(r"\w+", head), "this", "value"}) or bool(
        re.search(r"\b_\w|\w_\b", condition)
    )
    is_explained = any(len(each.split()) > 2 or not each.isascii() for each in STRING.findall(wording))
    if not (is_of_input or is_explained or re.search(r"[a-z][A-Z]\w+[A-Z]", wording.partition("` if `")[0])):
        return 0
    is_routine = _ONLY_PRESENCE.fullmatch(condition) or _TYPE_TEST.search(condition) or re.search("Null", condition)
    name = symbol.rpartition(".")[2]
    score = 3 + 1.5 * is_of_input + is_explained + 1.5 * bool(_BOUND.search(condition)) + bool(_VALIDATOR.search(name))
    return max(score - 2.5 * bool(is_routine) - bool(re.match("_[a-z]", name)) - len(condition) / 200, 0.1)

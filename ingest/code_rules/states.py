"""Concept cards for enums: their values, what holds one, and the code that changes it from one to the next."""

import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from tree_sitter import Node

from graph.model.parts import ConceptBody, Mapping
from graph.query.excerpts import shortened
from ingest.code.syntax.nodes import children, of_type
from ingest.code_rules.source import (
    CASES,
    IFS,
    LEAVES,
    Candidate,
    SourceFile,
    ancestors,
    case_of,
    condition_of,
    function_of,
    listed,
    place,
    quoted,
    split,
    statements,
    steps_up,
    tests_around,
    unwrapped,
)

STATE_NAME = re.compile(r"(?i)(?:status|state|phase|stage|lifecycle)(?:e?s|_t|_e|_?enum|_?type)?$")
_MEMBERS = ("enum_constant", "enum_member_declaration", "enum_variant", "enumerator", "enum_assignment")
_PYTHON_BASE = re.compile(r"\b(?:(?:Int|Str)?Enum|(?:Text|Integer)Choices)\b")
_PLAIN = re.compile(r"""-?\d\w*|"[^"]*"|'[^']*'""")

_ASSIGNING = ("assignment", "assignment_expression", "assignment_statement")
_CALLING = ("call", "call_expression", "method_invocation", "invocation_expression")
_ASSIGNMENT = re.compile(r"\*?([\w.>()-]+) ?= ?([\w.:'\" -]+)")
_SETTER = re.compile(
    r"(?P<owner>.+(?:\.|->))?(?:(?:[sS]et|[uU]pdate|[cC]hange)_?(?P<field>\w+)|(?P<verb>set|store|compareAndSet"
    r"|_?[tT]ransition(?:_to|To)?))\((?P<arguments>[\w.:'\", ]+)\)"
)
_COMPARISON = re.compile(r"(.+?) ?(===?|!==?|(?<= )is not |(?<= )is |(?<= )not in |(?<= )in ) ?(.+)")
_EQUALS = re.compile(
    r"(!?)(?:Object(?:s|Util)\.equals?\(([^,]+), (.+)\)|(.+)\.[eE]quals\((.+)\)|matches!\(([^,]+), (.+)\))"
)
_STORED_AS = re.compile(r"(?:(?<=[A-Z\d]{2})\.(?:get[A-Z]\w*|name|value|code|ordinal)\(\)|\.value\b)")
_PAYLOAD = re.compile(r"(?<=\w) ?(?:\([^(){}]*\)|\{[^(){}]*\})")
_TABLE_NAME = re.compile(r"(?i)transition|next_?stat|allowed_?(?:next|moves)")
_STEPPER = re.compile(r"(?i)(?:^|\.)(?:next|advance|transition|step)\w*$")

_MOST_TRANSITIONS = 12


class Enum(NamedTuple):
    path: str
    family: str
    symbol: str  # empty if it has none
    name: str
    members: dict[str, str]  # each with its value, if that is a literal
    quote: str
    are_bare: bool = False  # its members are written without its name


def read_enums(file: SourceFile) -> Iterator[Enum]:
    if file.language == "schema.proto":
        yield from _proto(file)
    declaring = ("enum_declaration", "enum_item", "enum_specifier", "type_alias_declaration")
    more = {"python": ("class_definition",), "javascript": ("variable_declarator",)}.get(file.family, ())
    found = [_declared(file, node) for node in file.find(*declaring, *more)]
    yield from (each for each in (*found, *_go(file)) if each and each.name and len(each.members) > 1)


def _declared(file: SourceFile, node: Node) -> Enum | None:
    name, body = file.field(node, "name"), children(node.child_by_field_name("body"))
    if node.type == "class_definition":
        is_enum = _PYTHON_BASE.search(file.field(node, "superclasses"))
        parts = [one for one in map(unwrapped, body if is_enum else []) if one and one.type == "assignment"]
        members = {file.field(each, "left"): file.field(each, "right") for each in parts}
        members = {key: value for key, value in members.items() if value and not key.startswith("_")}
    elif node.type in ("type_alias_declaration", "variable_declarator"):
        members = _script_members(file, node) if STATE_NAME.search(name) and not function_of(node) else {}
    else:
        parts = [each for each in body if each.type in (*_MEMBERS, "property_identifier")]
        members = {
            file.field(e, "name") or file.text(e): file.field(e, "value", "arguments").strip("()") for e in parts
        }
        if node.parent and node.parent.type == "type_definition":
            name, node = file.field(node.parent, "declarator"), node.parent
    if not members:
        return None
    values = {key: first if _PLAIN.fullmatch(first := (split(v, ",") or [""])[0]) else "" for key, v in members.items()}
    values = values if all(values.values()) or node.type != "enum_declaration" else dict.fromkeys(values, "")
    is_bare = node.type == "type_alias_declaration" or (file.family == "c" and " class " not in file.written(node)[:20])
    return Enum(file.path, file.family, file.symbol_named(name, node), name, values, file.written(node), is_bare)


def _script_members(file: SourceFile, node: Node) -> dict[str, str]:
    """Of a union of strings, or of an object that holds only literals under capitalised names."""
    value = re.sub(r"^Object\.freeze\((.*)\)$| as const$", r"\1", file.field(node, "value"))
    if node.type == "type_alias_declaration":
        options = [each.strip() for each in value.strip("| ").split("|")]
        return dict.fromkeys(options, "") if all(re.fullmatch(r"""(["'])[\w -]+\1""", e) for e in options) else {}
    entries = [re.fullmatch(rf"([A-Z]\w*): ?({_PLAIN.pattern})", each) for each in split(value[1:-1], ",")]
    return {each[1]: each[2] for each in entries if each} if value.startswith("{") and all(entries) else {}


def _go(file: SourceFile) -> Iterator[Enum]:
    """The constants of a type that the file declares. One without a value repeats the type above it."""
    members: defaultdict[str, dict[str, str]] = defaultdict(dict)
    blocks: dict[str, Node] = {}
    for block in file.find("const_declaration"):
        kind = ""
        for spec in of_type(block, "const_spec"):
            value = file.field(spec, "value")
            kind = file.field(spec, "type") or ("" if value else kind)
            if kind in file.blob.outline and (name := file.field(spec, "name")) != "_":
                members[kind][name] = value if _PLAIN.fullmatch(value) else ""
                blocks.setdefault(kind, block)
    return (Enum(file.path, "go", kind, kind, members[kind], file.written(blocks[kind]), True) for kind in blocks)


def _proto(file: SourceFile) -> Iterator[Enum]:
    for symbol in file.blob.outline:
        text = file.blob.text_of(symbol)
        if re.match(rf"\s*enum\s+{re.escape(name := symbol.rpartition('.')[2])}\b", text):
            members = dict(
                re.findall(r"\b(\w++)\s*=\s*(-?\d+)\s*[;\[]", re.sub(r"(?s)//[^\n]*|/\*.*?(?:\*/|\Z)", "", text))
            )
            yield from [Enum(file.path, file.family, symbol, name, members, text)] * (len(members) > 1)


class _Transition(NamedTuple):
    path: str
    symbol: str
    holder: str  # what takes the value; empty in a table of transitions
    sources: list[str]  # empty where the code at hand does not tell
    target: str
    quote: str


class _TransitionReader:
    """Finds the transitions of one enum in one file."""

    def __init__(self, file: SourceFile, enum: Enum) -> None:
        self._file = file
        self._enum = enum
        self._prefixes = _prefixes(file, enum)
        self._members = {each.strip("'\""): each for each in enum.members}

    def moves(self) -> Iterator[_Transition]:
        file = self._file
        for node in file.find(*_ASSIGNING, *_CALLING):
            if (change := self._change(node)) and (symbol := file.function_at(node)):
                holder, sources, target = change
                yield _Transition(
                    file.path, symbol, holder, sources or self._sources(node, holder), target, file.written(node)
                )
        yield from self._assigned_cases()
        yield from self._tables()

    def _member(self, text: str, *, is_label: bool = False) -> str | None:
        *owners, name = re.split(r"\.|::", self._plain(text).strip())
        member = self._members.get(name.strip("'\""))
        is_named = owners[-1:] == [self._enum.name] or owners in self._prefixes or (is_label and not owners)
        is_alike = member and (is_label or (member[0] in "'\"") == (name[0] in "'\""))
        return member if is_named and is_alike else None

    def _plain(self, text: str) -> str:
        """Without the getter of a member's code, as in `PAID.getCode()`, or the data that a variant holds in Rust."""
        text = _STORED_AS.sub("", text)
        while self._enum.family == "rust" and (shorter := _PAYLOAD.sub("", text)) != text:
            text = shorter
        return text

    def _all(self, text: str, *, is_label: bool = False) -> list[str]:
        """Empty unless it lists nothing but members."""
        parts = re.split(r",|\||\bor\b", self._plain(text).strip("()[]{} "))
        members = [self._member(each, is_label=is_label) for each in parts if each.strip()]
        return list(filter(None, members)) if all(members) else []

    def _change(self, node: Node) -> tuple[str, list[str], str] | None:
        if node.end_byte - node.start_byte > 200:
            return None
        text, before = self._file.text(node), list[str]()
        if node.type in _ASSIGNING and (assigned := _ASSIGNMENT.fullmatch(self._plain(text))):
            holder, value = assigned.groups()
            if node.parent and node.parent.type == "initializer_expression":
                return None
        elif node.type in _CALLING and (call := _SETTER.fullmatch(_STORED_AS.sub("", text))):
            *others, value = split(call["arguments"], ",") or [""]
            if others and call["verb"] != "compareAndSet":
                return None
            owner = re.sub(r"\.(?:set|with)\w+\((?:[^()]|\(\))*\)", "", call["owner"] or "")
            field = call["field"] or ("state" if "ransition" in call["verb"] else "")
            holder, before = (
                (owner + field[:1].lower() + field[1:]).rstrip("."),
                self._all(",".join(others)),
            )
        else:
            return None
        target = self._member(value)
        # A string is of this set only where it is given to something that is named as a state.
        return (holder, before, target) if target and (target[0] not in "'\"" or STATE_NAME.search(holder)) else None

    def _sources(self, node: Node, holder: str) -> list[str]:
        """The values before a transition, by the nearest test of the same variable, unless that may be outdated."""
        file, subject = self._file, _subject(holder)
        for child, parent in steps_up(node):
            found: list[str] = []
            if parent.type in IFS:
                test = next(tests_around(file, child), None)
                found = self._implied(test.text, test.holds, subject) if test else []
            elif not parent.type.endswith(("switch_body", "switch_block", "match_block")) and child.type not in CASES:
                for earlier in reversed([each for each in children(parent) if each.end_byte <= child.start_byte]):
                    if found := self._required(unwrapped(earlier) or earlier, subject):
                        break
                    if self._may_change(earlier, subject):
                        return []
            if not found and parent.type in CASES:
                looked_at, labels = case_of(file, parent)
                found = self._all(",".join(labels), is_label=True) if _subject(looked_at) == subject else []
            if found or re.match(r"(?:for|while|do|loop|foreach)_", parent.type):
                return found
        return []

    def _required(self, statement: Node, subject: str) -> list[str]:
        body = statements(statement.child_by_field_name("consequence")) if statement.type in IFS else []
        if body and not statement.child_by_field_name("alternative"):
            is_exit = self._leaves(self._file.text(body[-1]))
            return self._implied(condition_of(self._file, statement), False, subject) if is_exit else []
        is_assertion = statement.type == "assert_statement"
        return self._implied(self._file.text(unwrapped(children(statement)[0])), True, subject) if is_assertion else []

    def _leaves(self, statement: str) -> bool:
        """Also by calling a function of this file that does nothing but throw."""
        call, blob = re.match(r"(?:self\.|this\.)?(\w+)\(", statement), self._file.blob
        bodies = [blob.text_of(each) for each in blob.outline if call and each.rpartition(".")[2] == call[1]]
        throws = len(bodies) == 1 and re.match(r"[^\n{]*+(?:\s*+\{|\n)\s*+(?:throw|raise)\b", bodies[0])
        return bool(LEAVES.match(statement) or throws)

    def _may_change(self, statement: Node, subject: str) -> bool:
        body = statements(statement.child_by_field_name("consequence")) if statement.type in IFS else []
        if body and LEAVES.match(self._file.text(body[-1])) and not statement.child_by_field_name("alternative"):
            return False
        name = re.escape(subject.rpartition(".")[2])
        changing = rf"{name}\s*=[^=]|(?:set|update|change){name}\(|{name}\.(?:set|store)\(|transition"
        return bool(re.search(changing, self._file.written(statement).lower().replace("_", "")))

    def _implied(self, condition: str, holds: bool, subject: str) -> list[str]:
        """The values that the subject can have, given that the condition holds or fails."""
        either, both = ("||", "or"), ("&&", "and")
        if len(parts := split(condition, *either)) > 1:
            needs_all = holds
        elif len(parts := split(condition, *both)) > 1:
            needs_all = not holds
        elif condition.startswith("(") and condition.endswith(")") and "(" not in condition[1:].partition(")")[2]:
            return self._implied(condition[1:-1], holds, subject)
        else:
            return self._compared(condition, holds, subject)
        found = [self._implied(each, holds, subject) for each in parts]
        if needs_all:
            return list(dict.fromkeys(one for each in found for one in each)) if all(found) else []
        return next(filter(None, found), [])

    def _compared(self, test: str, holds: bool, subject: str) -> list[str]:
        if equals := _EQUALS.fullmatch(test):
            is_equal, sides = not equals[1], [each for each in equals.groups()[1:] if each]
        elif compared := _COMPARISON.fullmatch(test):
            is_equal, sides = not re.search("!|not", compared[2]), [compared[1], compared[3]]
        else:
            return []
        values = [self._all(other) for one, other in (sides, sides[::-1]) if _subject(one) == subject]
        return values[0] if values and is_equal == holds else []

    def _assigned_cases(self) -> Iterator[_Transition]:
        """As in `self.state = match self.state { Idle => Open }`."""
        file = self._file
        for case in file.find("match_arm", "switch_rule", "switch_expression_arm"):
            outer = next((each for each in islice(ancestors(case), 3) if each.type in _ASSIGNING), None)
            result = statements(children(case)[-1])[-1:]
            if outer and result and (target := self._member(file.text(result[0]).rstrip(";"))):
                holder, (subject, labels) = file.field(outer, "left"), case_of(file, case)
                sources = self._all(",".join(labels), is_label=True) if _subject(subject) == _subject(holder) else []
                yield _Transition(file.path, file.function_at(case), holder, sources, target, file.written(case))

    def _tables(self) -> Iterator[_Transition]:
        """A table that is named for transitions, and the cases of a function that returns the next value."""
        file = self._file
        for node in file.find("pair", "keyed_element", *CASES):
            symbol = file.symbol_at(node)
            if node.type in CASES and _STEPPER.search(symbol) and len(parts := children(node)) > 1:
                sources = self._all(",".join(case_of(file, node)[1]), is_label=True)
                result = re.sub(r"^return |;$", "", file.text(parts[-1]))
                targets = self._all(result) if len(parts) == 2 else []
            elif node.type not in CASES and _TABLE_NAME.search(symbol) and len(parts := children(node)) == 2:
                is_nested = any(each.type == node.type for each in ancestors(node))
                sources = [] if is_nested else self._all(file.text(parts[0]), is_label=True)
                targets = self._all(re.sub(r"^(?:new |frozen)?[sS]et\(", "", file.text(parts[1])))
            else:
                continue
            yield from (
                _Transition(file.path, symbol, "", sources, each, file.written(node)) for each in targets if sources
            )


def _prefixes(file: SourceFile, enum: Enum) -> list[list[str]]:
    """What may stand before a member in this file, apart from its enum's name. `request.Leader` is no `Leader`."""
    folder = posixpath.dirname(enum.path)
    if enum.family == "go":
        return [[]] if posixpath.dirname(file.path) == folder else [[posixpath.basename(folder)]]
    is_imported = re.search(rf"\b{re.escape(enum.name)}(?:::|\.)\*;", file.blob.text)
    return [["Self"], []] if enum.are_bare or is_imported else [["Self"]]


def _subject(text: str) -> str:
    """`this.status`, `getStatus()` and `status` are one."""
    text = re.sub(r"^[*&]?(?:(?:self|this)(?:\.|->))?|\.(?:get|load)\(\)$|\(\)", "", text.strip()).replace("->", ".")
    return re.sub(r"(^|\.)get", r"\1", text.lower().replace("_", ""))


class States:
    """Collects transitions. Give it all of a repo's enums, `read` each file, and then take the `cards`."""

    def __init__(self, repo: str, enums: Sequence[Enum]) -> None:
        self._repo = repo
        self._enums = enums
        self._moves: defaultdict[int, list[_Transition]] = defaultdict(list)
        self._by_word: defaultdict[tuple[str, str], list[int]] = defaultdict(list)
        for number, enum in enumerate(enums):
            is_constants = enum.are_bare and enum.family != "javascript"
            for word in enum.members if is_constants else [enum.name]:
                self._by_word[enum.family, word].append(number)

    def read(self, file: SourceFile) -> None:
        words = set(re.findall(r"\w+", file.blob.text))
        meant = {self._meant(file, self._by_word.get((file.family, word), [])) for word in words}
        for number in sorted(each for each in meant if each is not None):
            enum = self._enums[number]
            moves = _TransitionReader(file, enum).moves()
            self._moves[number] += (e for e in moves if "Self::" not in e.quote or enum.name in e.symbol.split("."))

    def _meant(self, file: SourceFile, numbers: list[int]) -> int | None:
        """Which of the enums with one name a file means: its own, else the only one in the repo or in its folder."""
        paths = [self._enums[each].path for each in numbers]
        if own := [each for each, path in zip(numbers, paths, strict=True) if path == file.path]:
            return own[0] if len(own) == 1 else None
        if numbers[1:]:
            folder = posixpath.dirname(file.path)
            numbers = [each for each, path in zip(numbers, paths, strict=True) if posixpath.dirname(path) == folder]
        return numbers[0] if len(numbers) == 1 and self._enums[numbers[0]].name not in file.blob.outline else None

    def cards(self) -> Iterator[Candidate]:
        names = Counter(_name(each).casefold() for each in self._enums)
        for number, enum in enumerate(self._enums):
            name = _name(enum) if names[_name(enum).casefold()] == 1 else f"{_name(enum)} in {enum.path[-120:]}"
            yield self._card(enum, name[:200], self._moves[number])

    def _card(self, enum: Enum, name: str, moves: list[_Transition]) -> Candidate:
        is_state = bool(STATE_NAME.search(enum.name)) or any(e.sources and e.target not in e.sources for e in moves)
        moves = list({_described(each): each for each in moves if is_state}.values())
        moves.sort(key=lambda each: not each.sources)
        values = [f"{key} = {shortened(value, 40)}" if value else key for key, value in enum.members.items()]
        holders = list(dict.fromkeys(filter(None, map(_holder, moves))))
        described = [_described(each) for each in moves[:_MOST_TRANSITIONS]] + [
            f"{len(moves) - _MOST_TRANSITIONS} more"
        ] * (len(moves) > _MOST_TRANSITIONS)
        here = place(self._repo, enum.path, enum.symbol)
        card = ConceptBody(
            kind="object",
            name=name,
            definition=f"`{enum.symbol or enum.name}` has the {'states' if is_state else 'values'} {listed(values)}.",
            state_of=listed(holders, most=4) or None,
            advanced_by="; ".join(described)[:7000] + ". Other code may set it too." if described else None,
            mappings=[Mapping(target=here)],
            evidence=[
                quoted(place(self._repo, enum.path, ""), enum.quote),
                *(quoted(place(self._repo, each.path, each.symbol), each.quote) for each in moves[:_MOST_TRANSITIONS]),
            ],
        )
        score = 2 + 4.5 * is_state + 1.5 * bool(moves) + 2 * any(each.sources for each in moves)
        return Candidate(enum.path, enum.symbol or enum.name, score, card)


def _name(enum: Enum) -> str:
    """A one-word name is prefixed by its module: a concept named `State` would match every question with that word."""
    name = enum.symbol or enum.name
    if len(re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", name)) > 1:
        return name
    folder, file = posixpath.split(enum.path)
    stem = file.partition(".")[0]
    is_plain = stem.lower() in (name.lower(), "mod", "lib", "index", "__init__", "types", "models", "enums")
    return f"{(posixpath.basename(folder) or stem) if is_plain else stem}.{name}"


def _described(move: _Transition) -> str:
    if not move.holder:
        return f"`{move.symbol}` leads from {' or '.join(move.sources)} to {move.target}"
    return f"`{move.symbol}` sets {move.target}" + (f" from {' or '.join(move.sources)}" if move.sources else "")


def _holder(move: _Transition) -> str | None:
    owner = move.symbol.rpartition(".")[0]
    if owner and (own := re.fullmatch(r"(?:self|this)(?:\.|->)(.+)", move.holder)):
        return f"`{owner}.{own[1]}`"
    return f"`{shortened(move.holder, 80)}` in `{owner or move.symbol}`" if move.holder else None

"""Vue and Svelte components: their scripts, and the expressions of their templates.

The markup is blanked, and each expression of a template stays where it is, as a statement. A component's tag, or a
handler that is only named, becomes a statement of just that name, which counts as a call.
"""

import re
from abc import abstractmethod
from itertools import groupby

from tree_sitter import Node

from ingest.code import chains
from ingest.code.chains import Chain
from ingest.code.model import FileParse
from ingest.code.syntax.javascript import JavaScript
from ingest.code.syntax.nodes import blanked, children, first_of, last_child
from ingest.code.syntax.scopes import Definition
from ingest.code.syntax.sites import SiteReader

_COMPONENT = "default"
_SCRIPT_STARTS, _SCRIPT_ENDS = b"/*<*/", b"/*>*/"
_IN_TAG = rb"""(?>"[^"]*+"|'[^']*+'|[^>"'])*+"""
_BLOCK = re.compile(
    rb"<!--.*?(?:-->|\Z)|<(script|style|i18n|docs)(?=[\s>])(%s)>(.*?)(</\1\s*>|\Z)" % _IN_TAG, re.DOTALL
)
_NOT_CODE = re.compile(rb"""type=["'][^"']*(?:json|template)""")
_TAG = rb"<(?P<tag>[A-Z][\w.]*+|[a-z]\w*+(?>-\w++)++)"
_VUE = re.compile(
    _TAG + rb"""|\{\{(?P<shown>(?>[^{}]|\{[^{}]*+\})*+)\}\}"""
    rb"""|(?<=\s)(?P<name>(?:[@:]|v-(?!slot))[\w:.\[\]-]*+)=(?:"(?P<double>[^"]*+)"|'(?P<single>[^']*+)')"""
)
_LOOP_VARIABLES = re.compile(rb".*?\s(?:in|of)\s", re.DOTALL)
_SVELTE = re.compile(_TAG + rb"|(?<=\s)(?:use|transition|in|out|animate):(?P<action>[\w.]++)|\{")
_BRACE = re.compile(rb"""[{}]|"(?>[^"\\\n]|\\.)*+"|'(?>[^'\\\n]|\\.)*+'""")
_SVELTE_TAG = re.compile(rb"\s*(?:(?:#if|:else if|#each|#await|#key|@html|@render|@const|@attach)\b|\.\.\.|(?![#:/@]))")
_SVELTE_BINDING = re.compile(rb"\s(?:as|then|catch)\b(?!\s+const\b)")
_HANDLER = re.compile(rb"\son:?[\w|]+=\Z")
_OPTION = re.compile(r"default\.(?:methods|computed)\.([\w$]+)")


class _Component(JavaScript):
    @classmethod
    def prepared(cls, source: bytes) -> bytes:
        code, at = bytearray(blanked(source)), 0
        for block in _BLOCK.finditer(source):
            cls.keep_expressions(source, at, block.start(), code)
            at = block.end()
            if block[1] == b"script" and not _NOT_CODE.search(block[2]):
                _put(code, block.start(), b";" + _SCRIPT_STARTS)
                _put(code, block.start(3), block[3] + (b";" + _SCRIPT_ENDS if block[4] else b""))
        cls.keep_expressions(source, at, len(source), code)
        return bytes(code)

    @classmethod
    @abstractmethod
    def keep_expressions(cls, source: bytes, start: int, end: int, code: bytearray) -> None:
        """Copies those of this stretch of markup into `code`."""

    def scan(self, captures: dict[str, list[Node]]) -> None:
        super().scan(captures)
        marks, is_script, template = list[Node](), False, set[int]()
        for node in self.root.named_children:
            if node.type == "comment" and (text := self.text(node).encode()) in (_SCRIPT_STARTS, _SCRIPT_ENDS):
                marks.append(node)
                is_script = text == _SCRIPT_STARTS
            elif not is_script:
                template.add(node.id)
                names = children(node) if node.type == "expression_statement" else []
                self.invoked.update(each.id for each in names if self.dotted(each))
        statements = (each for each in self.root.named_children if each.type != "empty_statement")
        runs = [list(run) for is_markup, run in groupby(statements, lambda each: each.id in template) if is_markup]
        for run in runs or ([marks[:1]] if marks else []):
            last = last_child(run[-1]) or run[-1]  # without its semicolon, which may stand lines later
            self.define(_COMPONENT, "function", "", self.root, last, run[0], owns=False)
            self.shared(chains.export_key("default")).assigned[:] = [chains.DEFINITION + _COMPONENT]

    def signature(self, definition: Definition) -> str:
        return "component" if definition.node == self.root else super().signature(definition)

    def _read_references(self, sites: SiteReader) -> dict[str, dict[Chain, int]]:
        """The template and the top level of the script run for each use of the component, so they are its code."""
        references = super()._read_references(sites)
        if _COMPONENT in self.symbols and "" in references:
            references[_COMPONENT] = references.pop("") | references.get(_COMPONENT, {})
        return references


class Vue(_Component):
    @classmethod
    def keep_expressions(cls, source: bytes, start: int, end: int, code: bytearray) -> None:
        for found in _VUE.finditer(source, start, end):
            kind = str(found.lastgroup)
            at, text = found.start(kind), found[kind]
            if kind == "tag":
                _keep_tag(code, at, text)
            elif text.strip():
                name = found["name"] or b""
                if name == b"v-for" and (variables := _LOOP_VARIABLES.match(text)):
                    text = blanked(variables[0]) + text[variables.end() :]
                is_handler = name.startswith((b"@", b"v-on:")) and not text.lstrip().startswith(b"function")
                _put(code, at - 2, (b"; %s;" if is_handler else b";(%s)") % text)

    def export_value(self, name: str, value: Node, statement: Node) -> None:
        """The options are the component's, also inside `defineComponent` or `Vue.extend`."""
        options = first_of(value.child_by_field_name("arguments"), "object")
        super().export_value(name, options or value, statement)

    def finish(self, error_lines: tuple[int, ...]) -> FileParse:
        """The template and `this` find the methods and computed properties of the Options API by their bare names."""
        for option in filter(None, map(_OPTION.fullmatch, list(self._shared))):
            value = chains.VARIABLE + option[0]
            holders = ("default", "default.methods", "default.computed", "default.watch")
            slots = [self.variable(self.module, option[1]), *(self.shared(f"{each}.{option[1]}") for each in holders)]
            for slot in slots:
                slot.assigned.extend([] if slot.assigned or slot.declared else [value])
        return super().finish(error_lines)


class Svelte(_Component):
    @classmethod
    def keep_expressions(cls, source: bytes, start: int, end: int, code: bytearray) -> None:
        while found := _SVELTE.search(source, start, end):
            start = found.end()
            if kind := found.lastgroup:
                _keep_tag(code, found.start(kind), found[kind])
                continue
            at, close = start, _closing_brace(source, start, end)
            start = close + 1
            if close < end and (tag := _SVELTE_TAG.match(source, at, close)):
                text = source[tag.end() : close]
                binding = _SVELTE_BINDING.search(text) if tag[0].endswith((b"#each", b"#await")) else None
                text = blanked(tag[0]) + (
                    text[: binding.start()] + blanked(text[binding.start() :]) if binding else text
                )
                if _HANDLER.search(source, max(at - 80, 0), at - 1) and b"function" not in text:
                    _put(code, at - 1, b";%s;" % text)
                elif source[at - 2 : at - 1] == b"=" and text.strip():  # only an attribute's may be an object
                    _put(code, at - 2, b";(%s)" % text)
                else:
                    _put(code, at - 1, b";%s;" % text if re.fullmatch(rb"(?s).*[^\w$.\s].*", text) else b"{%s}" % text)
                if source[close + 1 : close + 2] not in (b"\n", b"", b"<", b"{"):
                    _put(code, close + 1, b";")

    def lookup(self, name: str, position: int) -> Chain:
        """`$cart` reads the store `cart`."""
        is_store = name.startswith("$") and name[1:] in self.module.slots and name not in self.module.slots
        return super().lookup(name[1:] if is_store else name, position)


def _closing_brace(source: bytes, start: int, end: int) -> int:
    depth = 1
    for token in _BRACE.finditer(source, start, end):
        depth += (token[0] == b"{") - (token[0] == b"}")
        if not depth:
            return token.start()
    return end


def _keep_tag(code: bytearray, at: int, name: bytes) -> None:
    """`my-button` stands for `MyButton`."""
    parts = name.split(b"-")
    _put(code, at - 1, b";" + (b"".join(each[:1].upper() + each[1:] for each in parts) if parts[1:] else name))
    if code[at + len(name) : at + len(name) + 1] == b" ":
        _put(code, at + len(name), b";")


def _put(code: bytearray, at: int, text: bytes) -> None:
    code[at : at + len(text)] = text

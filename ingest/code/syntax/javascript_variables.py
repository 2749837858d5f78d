"""Variables, assignments, object literals, imports and exports, through which JavaScript names most things."""

from tree_sitter import Node

from ingest.code import chains
from ingest.code.chains import Chain, then
from ingest.code.syntax.dialect import qualify
from ingest.code.syntax.javascript_wrappers import JavaScriptWrappers, Naming
from ingest.code.syntax.nodes import children
from ingest.code.syntax.scopes import MAX_QUALNAME, Scope, Slot, Term


class JavaScriptModules(JavaScriptWrappers):
    def __init__(self, source: bytes, root: Node) -> None:
        super().__init__(source, root)
        self.extents: dict[int, Node] = {}
        self.bodies: set[int] = set()  # blocks that already have the scope of their function or namespace

    def export(self, name: str, value: Term | str) -> None:
        key = chains.export_key(name) if self.scope is self.module else qualify(self.scope.owner, name)
        if self.scope is self.module or self.scope.kind == "namespace":
            self.shared(key).assigned.append(value)

    def export_value(self, name: str, value: Node, statement: Node) -> None:
        """`export default`, `export =` and `module.exports =`."""
        inner = self.unwrap(value) or value
        if inner.type == "object" and name == chains.WHOLE_MODULE:
            self.name_value(value, Naming("", "", statement))  # its members become the exports
            if self.namings[inner.id].extent == statement:
                return
        own_name = self.text(inner.child_by_field_name("name")) or "default"
        slot = self.shared(chains.export_key(name))
        slot.assigned.append(Term(value))
        if self.name_value(value, Naming(own_name, "", statement)):
            return
        if inner.type == "object":
            self.define(self.namings[inner.id].name, "field", "", statement, statement, incidental=True)
        elif name == "default" and inner.type in ("array", *self.expressions.calls):
            slot.holder, slot.is_field = self.define(name, "field", "", statement, statement, incidental=True), True

    def on_import(self, node: Node) -> None:
        clause = next(iter(children(node)), node)
        source = node.child_by_field_name("source") or clause.child_by_field_name("source")
        module = self.module_of(source) if source else chains.UNKNOWN
        self.imports.append(module)
        for part in children(clause) if clause.type in ("import_clause", "import_require_clause") else ():
            if part.type == "identifier":
                is_default = clause.type == "import_clause"
                self._bind_import(part, then(module, chains.MEMBER + "default") if is_default else module)
            elif part.type == "namespace_import":
                self._bind_import(part.children[-1], module)
            elif part.type == "named_imports":
                for names in filter(None, map(children, children(part))):
                    self.not_references.add(names[0].id)
                    self._bind_import(names[-1], then(module, chains.MEMBER + self.name(names[0])))

    def _bind_import(self, name: Node, value: str) -> None:
        self.not_references.add(name.id)
        self.variable(self.scope, self.text(name)).assigned.append(value)

    def on_ambient(self, node: Node) -> None:
        for declaration in children(node):
            self.extents[declaration.id] = self.extents.get(node.id, node)

    def on_export(self, node: Node) -> None:
        tokens = {child.type for child in node.children}
        if declaration := node.child_by_field_name("declaration"):
            self.extents[declaration.id] = node
            for name in self._declared_names(declaration) if self.scope is self.module else ():
                self.export("default" if "default" in tokens else name, chains.VARIABLE + name)
        elif tokens & {"default", "="} and children(node):
            value = children(node)[-1]
            self.not_references.update([value.id] if value.type == "identifier" else [])
            self.export_value("default" if "default" in tokens else chains.WHOLE_MODULE, value, node)
        else:
            self._export_list(node, is_star="*" in tokens)

    def _declared_names(self, declaration: Node) -> list[str]:
        if declaration.type == "ambient_declaration" and children(declaration):
            declaration = children(declaration)[0]
        if declaration.type not in ("lexical_declaration", "variable_declaration"):
            return [self.text(declaration.child_by_field_name("name")).partition(".")[0]]
        patterns = [declarator.child_by_field_name("name") for declarator in children(declaration)]
        return [self.text(name) for pattern in patterns for name, _ in self.destructure(pattern)]

    def _export_list(self, node: Node, *, is_star: bool) -> None:
        source = node.child_by_field_name("source")
        module = self.module_of(source) if source else ""
        self.imports.extend([module] if module else [])
        if is_star and module and self.scope is self.module:
            self.shared(chains.STARS).assigned.append(module)
        for part in children(node):
            if part.type == "namespace_export" and module:
                self.not_references.add(part.children[-1].id)
                self.export(self.name(part.children[-1]), module)
            for specifier in children(part) if part.type == "export_clause" else ():
                name, alias = specifier.child_by_field_name("name"), specifier.child_by_field_name("alias")
                self.not_references.update(each.id for each in (name, alias) if each)
                if name:
                    value = then(module, chains.MEMBER + self.name(name)) if module else Term(name)
                    self.export(self.name(alias or name), value)


class JavaScriptVariables(JavaScriptModules):
    def bind_pattern(self, scope: Scope, pattern: Node | None, value: Term | None) -> list[tuple[str, Slot]]:
        bound = []
        for name, steps in self.destructure(pattern):
            self.not_references.add(name.id)
            slot = self.variable(scope, self.text(name))
            if value is None or steps is None:
                slot.assigned.append(chains.UNKNOWN)
            else:
                terms = slot.declared if value.is_type else slot.assigned
                terms.append(value._replace(steps=(*value.steps, *steps)))
            bound.append((self.text(name), slot))
        return bound

    def on_variables(self, node: Node) -> None:
        scope = self.scope.outside_blocks() if node.type == "variable_declaration" else self.scope
        declarators = children(node)
        for declarator in declarators:
            self._declare(scope, declarator, self.extents.get(node.id, node) if len(declarators) == 1 else declarator)

    def _declare(self, scope: Scope, declarator: Node, extent: Node) -> None:
        pattern, annotation, value = map(declarator.child_by_field_name, ("name", "type", "value"))
        is_symbol = False
        if pattern is not None and pattern.type == "identifier":
            is_symbol = self.name_value(value, Naming(self.text(pattern), self.owner, extent))
            slot = self.variable(scope, self.text(pattern))
            inner = self.unwrap(value)
            if inner and inner.id in self.namings:
                slot.holder = qualify(self.owner, self.text(pattern))
            if not annotation and not value:
                self.not_references.add(pattern.id)
                self._define_variable(scope, self.text(pattern), slot, extent)
                return
        term = Term(annotation, is_type=True) if annotation and not is_symbol else Term(value) if value else None
        for name, slot in self.bind_pattern(scope, pattern, term):
            slot.written.extend([value] if value and annotation else [])
            if not is_symbol and not self._is_import(value):
                self._define_variable(scope, name, slot, extent, is_whole=name == self.text(pattern))

    def _define_variable(self, scope: Scope, name: str, slot: Slot, extent: Node, *, is_whole: bool = True) -> None:
        """One that takes only a part of the value does not hold the functions in it."""
        if scope.kind in ("module", "namespace"):
            slot.holder = self.define(name, "field", scope.owner, extent, extent, owns=is_whole)
            slot.is_field = True

    def _is_import(self, value: Node | None) -> bool:
        while value is not None and value.type in ("member_expression", "await_expression"):
            value = next(iter(children(value)), None)
        return value is not None and self.required(value) is not None

    def on_assignment(self, node: Node) -> None:
        left, right = node.child_by_field_name("left"), node.child_by_field_name("right")
        if left is None or right is None:
            return
        names = self.dotted(left)
        if len(names) < 2:
            for name, steps in self.destructure(left):
                self.rebind(self.text(name), chains.UNKNOWN if steps is None else Term(right, steps))
            return
        statement = node.parent if self.scope is self.module and node.parent else node
        extent = statement if statement.type == "expression_statement" else node
        if names[:2] == ["module", "exports"]:
            names = names[1:]
        if names == ["exports"]:
            self.export_value(chains.WHOLE_MODULE, right, extent)
        elif names[0] == "exports" and len(names) == 2:
            self._assign_export(names[1], right, extent)
        elif names[0] == "this":
            self._assign_to_receiver(left, right, extent)
            return
        elif not self._assign_member(names, right, extent):
            return
        self.not_references.update(_spine(left))

    def _assign_export(self, name: str, value: Node, extent: Node) -> None:
        slot = self.shared(chains.export_key(name))
        inner = self.unwrap(value) or value
        if self.text(inner) == "void 0":  # compilers announce their exports in this way
            return
        slot.assigned.append(Term(value))
        is_symbol = self.name_value(value, Naming(name, "", extent, chains.MODULE))
        is_alias = inner.type in ("identifier", "member_expression") or self._is_import(inner)
        if not is_symbol and not is_alias and self.scope is self.module:
            slot.holder = self.define(name, "field", "", extent, extent, incidental=True)
            slot.is_field = True

    def _assign_to_receiver(self, target: Node, value: Node, extent: Node) -> None:
        this = target.child_by_field_name("object")
        owner = self.receiver(this) if this and this.type == "this" else ""
        name = self.text(target.child_by_field_name("property"))
        if not owner or self.dotted(value.child_by_field_name("function")) == ["this", name, "bind"]:
            return
        slot = self.shared(qualify(owner, name))
        slot.assigned.append(Term(value))
        if self.name_value(value, Naming(name, owner, extent, chains.SELF + owner)):
            self.not_references.add(target.id)
            slot.declared.clear()  # whatever its declared type, it is this function
        else:
            slot.holder = self.define(name, "field", owner, extent, extent, incidental=True)
            slot.is_field = True

    def _assign_member(self, names: list[str], value: Node, extent: Node) -> bool:
        """`app.use = ...` and `View.prototype.render = ...`. Returns whether that defines a symbol."""
        slot = self.scope.find(names[0], extent.start_byte)
        root = slot.holder if slot and slot.holder else names[0] if self.scope is self.module else ""
        if not root:
            return False
        *path, name = [root, *(part for part in names[1:] if part != "prototype")]
        if names[-1] == "prototype":
            self.name_value(value, Naming(name, ".".join(path), extent))
            return False
        holder = ".".join(path)
        self.shared(qualify(holder, name)).assigned.append(Term(value))
        # Inside a function, assigning to something defined further out patches it for a while and defines nothing.
        is_near = self.scope is self.module or slot in self.scope.outside_blocks().slots.values()
        return is_near and self.name_value(value, Naming(name, holder, extent, chains.SELF + holder))

    def on_object(self, node: Node) -> None:
        naming = self.namings.get(node.id)
        holder = qualify(naming.parent, naming.name) if naming else ""
        if naming is None or len(holder) > MAX_QUALNAME:
            return
        self.known_values[node.id] = chains.OBJECT + holder if holder else chains.MODULE
        receiver = chains.SELF + holder if holder else chains.MODULE
        written: list[Slot] = []
        for member in children(node):
            if member.type == "spread_element":
                for slot in written:  # the spread may replace them
                    slot.assigned.append(chains.UNKNOWN)
                written.clear()
                if not holder:
                    self.shared(chains.STARS).assigned.extend(map(Term, children(member)))
                continue
            name = self.name(member.child_by_field_name("key") or member.child_by_field_name("name") or member)
            if name and member.type != "ERROR":
                value = member.child_by_field_name("value") or member
                written.append(self.shared(qualify(holder, name) if holder else chains.export_key(name)))
                written[-1].assigned.append(Term(value))
                if member.type == "method_definition":
                    self.namings[member.id] = Naming(name, holder, member, receiver)
                else:
                    self.name_value(value, Naming(name, holder, member, receiver))

    def on_return(self, node: Node) -> None:
        for value in children(node):
            self.return_value(self.scope.outside_blocks().owner, value)

    def return_value(self, function: str, value: Node) -> None:
        if function:
            self.shared(chains.returns_key(function)).assigned.append(Term(value))
            inner = self.unwrap(value)
            if inner and inner.type == "object":
                self.name_value(inner, Naming(function, "", inner))

    def on_block(self, node: Node) -> None:
        if node.id not in self.bodies:
            self.open_scope("block", node)

    def on_loop(self, node: Node) -> None:
        scope = self.open_scope("block", node)
        pattern, iterable = node.child_by_field_name("left"), node.child_by_field_name("right")
        over_values = self.text(node.child_by_field_name("operator")) == "of"
        keyword = self.text(node.child_by_field_name("kind"))
        value = Term(iterable, (chains.ITERATE,)) if iterable and over_values else None
        if keyword:
            self.bind_pattern(scope.outside_blocks() if keyword == "var" else scope, pattern, value)
        for name, _ in () if keyword else self.destructure(pattern):
            self.rebind(self.text(name), chains.UNKNOWN)

    def on_catch(self, node: Node) -> None:
        self.bind_pattern(self.open_scope("block", node), node.child_by_field_name("parameter"), None)

    def bind_name(self, scope: Scope, name: Node | None, value: Chain = chains.UNKNOWN) -> Slot:
        slot = self.variable(scope, self.text(name))
        slot.assigned.append(value)
        self.not_references.update([name.id] if name else [])
        return slot


def _spine(node: Node | None) -> list[int]:
    ids = []
    while node is not None:
        ids.append(node.id)
        node = node.child_by_field_name("object")
    return ids

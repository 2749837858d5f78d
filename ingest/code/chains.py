"""Chains: the language-neutral form of an expression, which the parser writes and the resolver evaluates.

A chain is a head followed by steps, joined by tabs: `self.db.open()` is `sStore<TAB>.db<TAB>.open<TAB>(`. The first
character of each part says what it is. Plain strings keep a parse small, hashable and quick to decode.
"""

from typing import TypeAlias

Chain: TypeAlias = str
SEPARATOR = "\t"

# Heads, followed by a qualified name unless noted.
DEFINITION = "d"  # a function or class of this file
OBJECT = "o"  # an object literal, whose members are bound under that name
FIELD = "f"  # no value: marks the binding that holds it as this field symbol
CLASS_LEVEL = "a"  # no value: marks a field that a class body assigns, which a metaclass may replace
PROTOTYPE = "h"  # no value: marks a declaration whose definition may be in another file
WRAPPED = "w"  # no value: followed by the chain of the function that a call's result stands for
SELF = "s"  # the receiver of a method of that class
OWN_CLASS = "c"  # the receiver's class
SUPER = "p"
VARIABLE = "v"  # followed by a key of FileParse.bindings
GLOBAL = "g"  # followed by a name that no scope of the file binds
INSIDE = "i"  # followed by `Class|name`: a member of that class or of one around it, or else a global name
TYPE = "t"  # the same, where only a type can stand
MODULE = "m"  # followed by an import specifier; an empty one is this file
LITERAL = "x"  # a value of a builtin type
UNKNOWN = "?"

# Steps.
MEMBER = "."  # followed by a name, and by `(2)` where the number of arguments chooses among overloads
CALL = "("
INDEX = "["
ITERATE = "~"
INSTANCE = ":"  # from a type to a value of that type
DECLARED = ";"  # the same, where the type may be an alias, which holds a value already
SEQUENCE = "*"  # from a value to a sequence of such values, or to a pointer or an option
HANDED = ">"  # from a function to what it hands to a callback; followed by the places of `callback_key`
GIVES = "="  # from a value to a generated method that returns it
MAPPING = "{"  # from a value to a mapping onto such values

# Marks after a member's name, in the place of the number of arguments.
READ = "(get)"  # Kotlin reads a property, which in a Java class is a getter
WRITTEN = "(set)"
SINGLETON = "(self)"  # a Ruby method of the class itself
METHOD = "()"  # PHP keeps methods apart from properties

# Keys of FileParse.bindings, besides `name` for a module's variable and `Owner.name` for a member.
STARS = "\tstars"  # the modules that this one imports with a wildcard
WHOLE_MODULE = "="  # the export that stands for the module itself, as `module.exports = f` makes


def then(chain: Chain, *steps: str) -> Chain:
    return SEPARATOR.join((chain, *steps))


def head_of(chain: Chain) -> str:
    return chain.partition(SEPARATOR)[0]


def members(*names: str) -> tuple[str, ...]:
    return tuple(MEMBER + name for name in names)


def returns_key(function: str) -> str:
    return function + "\treturns"


def bases_key(owner: str) -> str:
    return owner + "\tbases"


def metaclass_key(owner: str) -> str:
    return owner + "\tmetaclass"


def alias_key(alias: str) -> str:
    """The types whose members a type alias has, without extending them."""
    return alias + "\talias"


def target_key(owner: str) -> str:
    """What a Rust type dereferences to."""
    return owner + "\ttarget"


def extended_key(owner: str) -> str:
    """The Ruby modules whose methods the class itself has."""
    return owner + "\textended"


def export_key(name: str) -> str:
    return name + "\texport"


def code_key(field: str) -> str:
    """Bound, to nothing, if the field holds an anonymous function."""
    return field + "\tcode"


def callback_key(function: str, places: str) -> str:
    """What a function hands to a callback: `places` are that of the callback, and that of its parameter."""
    return f"{function}\t{places}"


def part_key(owner: str) -> str:
    """The type that these members belong to, which another file may define: a receiver, an `impl`, a partial class."""
    return owner + "\tpart"


def shape_key(name: str) -> str:
    """An interface's methods or a method's parameters, for matching Go's interfaces and telling overloads apart."""
    return name + "\tshape"


def forms_key(key: str) -> str:
    """The expressions that are assigned to a binding, as encoded forms."""
    return key + "\tforms"


def sites_key(source: str) -> str:
    """The calls, annotations and queries in a symbol that may communicate with another service, as encoded forms."""
    return source + "\tsites"


def plain_name(name: str) -> str:
    """Without the number of arguments."""
    return name.rpartition("(")[0] if name.endswith(")") and not name.startswith("operator") else name

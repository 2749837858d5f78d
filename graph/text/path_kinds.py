"""What a path says about whether a file is the repo's own product."""

import re

_VENDORED = re.compile(
    r"""(^|/)( _?vendor(ed|s)? | node_modules | bower_components | site-packages | third[-_]?party | 3rd[-_]?party
             | extern | \.?venv | testdata | test[-_]data | (__)?(fixtures?|snapshots)(__)? )/""",
    re.VERBOSE | re.IGNORECASE,
)
_GENERATED = re.compile(r"(?i)(?:^|/)(?:migrations|generated|dist)/|\.min\.js$|_pb2\w*\.pyi?$|\.pb\.\w+$|\.d\.ts$")
# Only near the root: deeper down these are ordinary names of packages, as in `src/main/java/com/example`.
_BESIDE_PRODUCT = re.compile(
    r"""^(?!src/|lib/|app/)(?:[^/]+/)?_?(?:examples?|samples?|demos?|benchmarks?|benches|sandbox|playground)/
    | ^(?:docs?|scripts?|website|\.[^/]+)/""",
    re.VERBOSE | re.IGNORECASE,
)


def is_foreign(path: str) -> bool:
    """Whether it is vendored code or a test fixture, which says nothing about the repo that holds it."""
    return _VENDORED.search(path) is not None


def is_generated(path: str) -> bool:
    return _GENERATED.search(path) is not None


def is_beside_product(path: str) -> bool:
    """Whether it belongs to the examples, benchmarks, documentation or tooling."""
    return _BESIDE_PRODUCT.search(path) is not None

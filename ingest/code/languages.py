"""What a path says about a file: its language, and whether it is a test.

Importing this module loads no grammar.
"""

import re
from functools import lru_cache
from typing import NamedTuple

from graph.text.path_kinds import is_vendored


class Language(NamedTuple):
    suffixes: tuple[str, ...]
    family: str  # languages of one family can import each other
    wheel: str
    grammar: str  # "module:function" that returns the tree-sitter grammar
    queries: tuple[str, ...]
    dialect: str  # "module:class" that reads the queries' captures
    modules: str  # "module:class" that finds the file behind an import

    marks_tests: bool = False  # whether its tests say so themselves, wherever they lie
    is_embedded: bool = False  # whether its code lies among other text, such as markup


_PYTHON = ("ingest.code.syntax.python:Python", "ingest.code.resolve.python_modules:PythonModules")
_SCRIPT = ("ingest.code.syntax.javascript:JavaScript", "ingest.code.resolve.node_modules:NodeModules")
_C = ("ingest.code.syntax.c:C", "ingest.code.resolve.c_modules:CModules", True)


def _single(name: str, dialect: str, *suffixes: str, grammar: str = "") -> Language:
    """A language that is a family of its own, with files named after it."""
    module = f"tree_sitter_{grammar or name}"
    parts = (f"ingest.code.syntax.{name}:{dialect}", f"ingest.code.resolve.{name}_modules:{dialect}Modules")
    marks_tests = name not in ("go", "ruby", "php")
    return Language(suffixes, name, module.replace("_", "-"), f"{module}:language", (name,), *parts, marks_tests)


LANGUAGES = {
    "python": Language(
        (".py", ".pyi", ".pyw"), "python", "tree-sitter-python", "tree_sitter_python:language", ("python",), *_PYTHON
    ),
    "javascript": Language(
        (".js", ".jsx", ".mjs", ".cjs"),
        "javascript",
        "tree-sitter-javascript",
        "tree_sitter_javascript:language",
        ("ecmascript", "javascript", "jsx"),
        *_SCRIPT,
    ),
    "typescript": Language(
        (".ts", ".mts", ".cts"),
        "javascript",
        "tree-sitter-typescript",
        "tree_sitter_typescript:language_typescript",
        ("ecmascript", "typescript"),
        *_SCRIPT,
    ),
    "tsx": Language(
        (".tsx",),
        "javascript",
        "tree-sitter-typescript",
        "tree_sitter_typescript:language_tsx",
        ("ecmascript", "typescript", "jsx"),
        *_SCRIPT,
    ),
    "go": _single("go", "Go", ".go"),
    "java": _single("java", "Java", ".java"),
    "rust": _single("rust", "Rust", ".rs"),
    "csharp": _single("csharp", "CSharp", ".cs", grammar="c_sharp"),
    "ruby": _single("ruby", "Ruby", ".rb", ".rake", ".ru"),
    "php": _single("php", "Php", ".php", ".phtml")._replace(grammar="tree_sitter_php:language_php"),
    "kotlin": _single("kotlin", "Kotlin", ".kt", ".kts")._replace(
        family="java", modules="ingest.code.resolve.java_modules:JavaModules"
    ),
    "c": Language((".c",), "c", "tree-sitter-c", "tree_sitter_c:language", ("c",), *_C),
    # A header's name does not say which of the two it is, and this grammar reads nearly all of C.
    "cpp": Language(
        (".cc", ".cpp", ".cxx", ".h", ".hh", ".hpp", ".hxx", ".inl", ".ipp"),
        "c",
        "tree-sitter-cpp",
        "tree_sitter_cpp:language",
        ("c", "cpp"),
        *_C,
    ),
}
LANGUAGES |= {
    name: LANGUAGES["typescript"]._replace(
        suffixes=(f".{name}",), dialect=f"ingest.code.syntax.components:{name.title()}", is_embedded=True
    )
    for name in ("vue", "svelte")
}
LANGUAGES["notebook"] = LANGUAGES["python"]._replace(suffixes=(".ipynb",), is_embedded=True)

_BY_SUFFIX = {suffix: name for name, language in LANGUAGES.items() for suffix in language.suffixes}
_MANIFEST = re.compile(
    r"""(package\.json | pyproject\.toml | setup\.cfg | go\.mod | Cargo\.toml | pom\.xml | CMakeLists\.txt
     | composer\.json | Gemfile)
    | (?P<package_gemspec>.+\.gemspec)
    | (?P<tsconfig_json>tsconfig.*\.json | jsconfig\.json)
    | (?P<requirements_txt>requirements[\w.-]*\.(?:txt|in))
    | (?P<build_gradle>(?:build|settings)\.gradle(?:\.kts)?)
    | (?P<project_csproj>.+\.csproj | Directory\.(?:Packages|Build)\.props)
    | (?P<settings_yaml>(?:application|bootstrap)[\w-]*\.ya?ml | appsettings[\w.]*\.json)
    | (?P<settings_env>(?:application|bootstrap)[\w-]*\.properties | \.env(?:\.\w+)? | \w+\.env)
    | (?P<image_docker>(?:Docker|Container)file(?:[.-][\w-]+)?)
    | (?P<schema_proto>.+\.proto) | (?P<schema_sql>.+\.sql) | (?P<document_yaml>.+\.ya?ml)""",
    re.VERBOSE,
)
_MAY_BE_OPENAPI = re.compile(r"(?i)(?:api|swagger)[^/]*(?:/[^/]+)?$")
_SHARED_TSCONFIG = re.compile(r"(?:^|/)(?:ts-?configs?|typescript-config|config-typescript)/[^/]+\.json$")
# Code that no grammar reads. It has no symbols, and is searched as whole files.
_UNPARSED_SUFFIXES = (".pyx", ".scala", ".swift")
_TEST_PATH = re.compile(
    r"""
      ^(test|testing|spec|e2e)/
    | (^|/)(tests|__tests__|__mocks__|testdata|[\w]+-tests)/
    | (^|/)src/(test|(?-i:[a-z]\w*Test))/
    | [^/]_(spec|test)\.rb$ | (^|/)(spec|test)/.*\.rb$ | (?-i:[a-z\d]Test)\.php$
    | ^(packages|apps|libs|services)/(@[^/]+/)?[^/]+/(test|e2e)/
    | (^|/)(test_[^/]*|[^/]*_test|tests|conftest)\.py[iw]?$
    | [^/]\.(test|spec|test-d|e2e-spec|cy)\.[cm]?[jt]sx?$
    | [^/]_(unit)?tests?\.(go|c|cc|cpp|cxx|rs)$ | (^|/)tests?(_[^/]*)?\.(c|cc|cpp|h)$ | (^|/)tests\.rs$
    | (?-i:[a-z\d]Tests?)\.(cs|cpp)$ | \.\w*tests?/.*\.cs$
    | (^|/)test/(.*/)?[^/]*\.([cm]?[jt]sx?|c|cc|cpp|cs)$
    """,
    re.VERBOSE | re.IGNORECASE,
)
# These two decide what `index` stores, so a change to either needs a new RESOLVER in ingest/versions.py.
_STUBS = re.compile(r"[._](?:pb2?|pb2_grpc|pb\.gw|connect|min)\.\w+$|Grpc\.\w+$")
_NO_PACKAGES = re.compile(r"(^|/)_?(examples?|samples?|docs?|fixtures|stubs)/")


@lru_cache(maxsize=65536)
def language_of(path: str) -> str | None:
    """A key of LANGUAGES, or the pseudo-language of a manifest or a document that is read too."""
    name = path.rpartition("/")[2]
    if manifest := _MANIFEST.fullmatch(name):
        return manifest[1] or str(manifest.lastgroup).replace("_", ".")
    if name.endswith(".blade.php"):  # the grammar would take all of such a template's code for text
        return None
    if _SHARED_TSCONFIG.search(path):
        return "tsconfig.json"
    if name.endswith(".json") and _MAY_BE_OPENAPI.search(path):
        return "document.yaml"
    return _BY_SUFFIX.get(name[name.rfind(".") :].lower())


def family_of(path: str) -> str:
    """Empty for a file that is no source."""
    language = LANGUAGES.get(language_of(path) or "")
    return language.family if language else ""


def is_source(path: str) -> bool:
    return language_of(path) in LANGUAGES


def is_code(path: str) -> bool:
    return is_source(path) or path.lower().endswith(_UNPARSED_SUFFIXES)


@lru_cache(maxsize=65536)
def is_test_path(path: str) -> bool:
    """A nested `test/` or `testing/` folder is not enough in Python: libraries ship their test tools in those."""
    return _TEST_PATH.search(path) is not None


def may_hold_contracts(path: str) -> bool:
    """Tests, vendored code and generated RPC stubs neither provide nor consume a contract for the repo."""
    return not (is_test_path(path) or is_vendored(path) or _STUBS.search(path))


def may_be_shared_package(path: str) -> bool:
    """Whether other projects of a monorepo may import a Python package here. They import no examples or copies."""
    return not (is_test_path(path) or is_vendored(path) or _NO_PACKAGES.search(path))

"""How the code is laid out: its main modules, its entry points, and the files that hold its conventions."""

import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from graph.model.brief import EntryPoint, Module
from graph.query.brief.activity import is_within
from graph.query.brief.tree import Folder, Tree, folders_above, items, table
from graph.query.excerpts import shortened
from graph.snapshot.corpus import Corpus
from graph.snapshot.documents import Document, Partition
from graph.text.path_kinds import is_beside_product, is_supporting

# A folder that holds more than this share of the code is shown by its parts.
_LARGEST_SHARE = 1 / 3
_SPEAKS_FOR_FOLDER = re.compile(r"__init__\.py|doc\.go|(?:lib|mod)\.rs|package-info\.java|index\.[jt]s")
_NO_SUMMARY = re.compile(r"(?i)copyright|\(c\)|©|licen[sc]e|eslint|@ts-|@flow|coding[:=]|go:build|^[\W_]*$|^@")
_TOOLING = re.compile(
    r"\.d\.[cm]ts$|\.conf(?:ig)?\.[cm]?[jt]s$|^(?:(?i:gulpfile|gruntfile)\.\w+|setup\.py|noxfile\.py)$"
)
_STARTERS = ("__main__.py", "manage.py", "wsgi.py", "asgi.py", "Program.cs", "Main.kt", "config.ru", "artisan")
_GUIDES = re.compile(
    r"""(?: (?:\.github/|docs?/(?:[\w-]+/){0,2})?
            (?:contributing|hacking|develop(?:ment|ing|ers?)|architecture|conventions|(?:cod(?:e|ing)[-_]?)style
              |style[-_]?guide|coding[-_]?(?:guidelines|standards))
          | style | agents | claude | gemini | \.claude/claude | \.github/copilot-instructions
          | (?:\.github/)?pull_request_template
        )(?:\.(?:md|mdx|rst|txt|adoc))? | \.(?:cursor|windsurf|cline)rules""",
    re.VERBOSE | re.IGNORECASE,
)
_GUIDE_FOLDERS = re.compile(
    r"(?:\.cursor/rules|\.claude/rules|\.github/instructions|(?:docs?/(?:[\w-]+/)?)?(?:adrs?|decisions|contributing))/"
)
_STYLE_SETTINGS = re.compile(
    r"""\.editorconfig | \.pre-commit-config\.yaml | \.?ruff\.toml | \.flake8 | \.eslintrc.* | eslint\.config\.\w+
    | \.prettierrc.* | biome\.jsonc? | \.golangci\.\w+ | \.?rustfmt\.toml | \.clang-(?:format|tidy) | \.rubocop\.yml
    | \.?phpcs\.xml.* | \.php-cs-fixer.*\.php | checkstyle\.xml | detekt\.yml""",
    re.VERBOSE,
)


def product_files(corpus: Corpus, place: str) -> list[Document]:
    """The repo's own code in a place. Examples, and then tests, count only where there is nothing else."""
    inside = [each for path, each in corpus.files.items() if is_within(path, place)]
    code = [each for each in inside if each.partition != Partition.OTHER_FILE and not each.skip]
    own = [
        each for each in code if corpus.origin_of(each.path) == "own" and not (each.is_test or is_supporting(each.path))
    ]
    return [each for each in own if not (is_beside_product(each.path) or _TOOLING.search(each.path))] or own or code


def modules_of(corpus: Corpus, files: Sequence[Document]) -> list[Module]:
    """The largest first."""
    sizes = {each.path: 1 + len(corpus.symbols_by_path.get(each.path, ())) for each in files}
    most = _LARGEST_SHARE * sum(sizes.values())
    groups, pending = {}, [("", list(files))]
    while pending:
        path, members = pending.pop()
        size = sum(sizes[each.path] for each in members)
        if path[-1:] in ("", "/") and size > most:
            pending += _parts(path, members).items()
        else:
            groups[path] = size, members
    ordered = sorted(groups, key=lambda path: (-groups[path][0], path))
    return [_module(corpus, path, groups[path][1]) for path in ordered if groups[path][1]]


def _parts(folder: str, files: Sequence[Document]) -> dict[str, list[Document]]:
    parts = defaultdict(list)
    for file in files:
        name, slash, _ = file.path.removeprefix(folder).partition("/")
        parts[folder + name + slash].append(file)
    return parts


def _module(corpus: Corpus, path: str, files: Sequence[Document]) -> Module:
    symbols = [each for file in files for each in corpus.symbols_by_path.get(file.path, ()) if not each.is_test]
    sizes, private = Counter[str](), Counter[str]()
    for each in symbols:
        if each.kind in ("class", "function"):
            name = each.qualname.partition(".")[0]
            (sizes if _is_public(name, each.path) else private)[name] += each.length
    speaking = (x for x in files if x.path == path or _SPEAKS_FOR_FOLDER.fullmatch(x.path.removeprefix(path)))
    summary = next((each.lead for each in speaking if not _NO_SUMMARY.search(each.lead)), "")
    return Module(
        path=path,
        files=len(files),
        symbols=len(symbols),
        summary=_first_sentence(summary),
        defines=[name for name, _ in (sizes or private).most_common(3)],
    )


def _first_sentence(line: str) -> str:
    """A long line with no full stop was wrapped, and goes on."""
    sentence = re.match(r".*?[.。](?=\s+[A-Z]|$)", line)
    return shortened(sentence[0] if sentence else line + " …" * (len(line) > 60), 100)


def _is_public(name: str, path: str) -> bool:
    return name[:1].isupper() if path.endswith(".go") else name[:1].isalpha() and name != "default"


def description_of(folder: Folder) -> str:
    python = folder.data("pyproject.toml")
    tables = [table(python, "project"), table(python, "tool", "poetry"), table(folder.data("Cargo.toml"), "package")]
    tables += [folder.data("package.json"), folder.data("composer.json"), table(folder.data("setup.cfg"), "metadata")]
    found = (each.get("description") for each in tables)
    return shortened(next((" ".join(each.split()) for each in found if isinstance(each, str)), ""), 200)


def entry_points(corpus: Corpus, projects: Sequence[Folder], files: Sequence[Document], place: str) -> list[EntryPoint]:
    """What manifests declare, and then the files that start a program."""
    declared = [each for folder in projects if is_within(f"{folder.path}/", place) for each in _declared(folder)]
    own = {each.path for each in files}
    mains = (each for each in corpus.symbols_by_name.get("main", ()) if each.path in own and _starts_program(each))
    paths = {each.path for each in mains} | {
        each.path
        for name in _STARTERS
        for each in corpus.files_by_name.get(name, ())
        if each.path in own or (not place and "/" not in each.path)
    }
    paths -= {each.target for each in declared}
    programs = [EntryPoint(kind="program", target=each) for each in sorted(paths, key=lambda x: (x.count("/"), x))]
    packages = {x for x in own if re.fullmatch(r"(?:src/)?\w+/__init__\.py", x.removeprefix(place))}
    is_published = any(each.first("setup.py") or "build-system" in each.data("pyproject.toml") for each in projects)
    libraries = [EntryPoint(kind="library", target=x) for x in sorted(packages) if is_published and len(packages) < 3]
    return list(dict.fromkeys([*declared, *programs, *libraries]))


def _starts_program(symbol: Document) -> bool:
    """In scripting languages `main` is a name like any other."""
    name, ending = symbol.qualname, symbol.path.rpartition(".")[2]
    if ending in ("java", "cs"):
        return "static" in symbol.signature.split()
    return name == "main" and ending in ("go", "rs", "c", "cc", "cpp", "cxx", "kt") and "build.rs" not in symbol.path


def _declared(folder: Folder) -> Iterator[EntryPoint]:
    def commands(named: dict[str, object], source: str, *, are_paths: bool = False) -> Iterator[EntryPoint]:
        for name, target in named.items():
            if isinstance(target, str):
                shown = folder.full(target) if are_paths else target
                yield EntryPoint(kind="command", name=name, target=shown, source=folder.full(source))

    python = folder.data("pyproject.toml")
    yield from commands(
        table(python, "project", "scripts") | table(python, "tool", "poetry", "scripts"), "pyproject.toml"
    )
    for source in ("setup.cfg", "setup.py"):
        block = re.search(r"console_scripts\W+((?:[\w.-]+ *= *[\w.]+:[\w.]+\W+)+)", folder.text(source))
        yield from commands(dict(re.findall(r"([\w.-]+) *= *([\w.]+:[\w.]+)", block[1] if block else "")), source)
    node = folder.data("package.json")
    programs = table(node, "bin") or {str(node.get("name", "")).rpartition("/")[2]: node.get("bin")}
    yield from commands(programs, "package.json", are_paths=True)
    exported = (node.get("source"), node.get("module"), node.get("main"), node.get("exports"))
    paths = [folder.full(each) for each in exported if isinstance(each, str)]
    if main := next((each for each in paths if each in folder.tree.paths), next(iter(paths), None)):
        yield EntryPoint(kind="library", target=main, source=folder.full("package.json"))
    elif isinstance(start := table(node, "scripts").get("start"), str):
        yield from commands({"the start script": shortened(start, 80)}, "package.json")
    cargo = folder.data("Cargo.toml")
    binaries = {str(table(each).get("name")): table(each).get("path") for each in items(cargo.get("bin"))}
    yield from commands(binaries, "Cargo.toml", are_paths=True)
    if cargo and (library := folder.first(str(table(cargo, "lib").get("path", "src/lib.rs")))):
        yield EntryPoint(kind="library", target=folder.full(library), source=folder.full("Cargo.toml"))
    scripts = {posixpath.basename(str(each)): each for each in items(folder.data("composer.json").get("bin"))}
    yield from commands(scripts, "composer.json", are_paths=True)
    if folder.first("composer.json") and (front := folder.first("public/index.php")):
        yield EntryPoint(kind="program", target=folder.full(front))
    for spec in (each for each in folder.names if each.endswith(".gemspec")):
        if library := folder.first(f"lib/{spec.removesuffix('.gemspec')}.rb"):
            yield EntryPoint(kind="library", target=folder.full(library), source=folder.full(spec))
    module = re.search(r'(?m)^module[ \t]+"?([^\s"]+)', folder.text("go.mod"))
    code = next((each for each in folder.names if each.endswith(".go") and not each.endswith("_test.go")), None)
    if module and code and not re.search(r"(?m)^package main\b", folder.text(code)):
        yield EntryPoint(kind="library", target=module[1], source=folder.full("go.mod"))


def convention_files(tree: Tree, place: str) -> list[str]:
    """Those of a place's folder and of the folders above it: what people wrote first, then tools' settings."""
    guides, settings = [], []
    for folder in map(tree.folder, [*folders_above(place), ""]):
        for name in sorted(folder.below(), key=lambda each: (each.count("/"), each)):
            if inside := _GUIDE_FOLDERS.match(name):
                guides.append(f"{folder.full(inside[0])}/")
            elif _GUIDES.fullmatch(name):
                guides.append(folder.full(name))
        settings += [folder.full(each) for each in folder.names if _STYLE_SETTINGS.fullmatch(each)]
    return list(dict.fromkeys([*guides, *settings]))

"""How to install, build, test and lint. Each command is a task that a file defines, a line that CI runs, or the
standard call of a tool that a file configures. Nothing is inferred from the language alone.
"""

import posixpath
import re
import shlex
from collections.abc import Iterable, Iterator
from typing import get_args

from graph.model.brief import ProjectCommand, Purpose
from graph.query.brief.ci import ci_commands
from graph.query.brief.purposes import is_plain_task, purpose_of_task
from graph.query.brief.tree import Folder, Tree, folders_above, table
from graph.text.path_kinds import is_beside_product, is_foreign

Task = tuple[str, str, str]  # its name, the command that runs it, and the file that defines it
Standard = tuple[Purpose, str, str]  # a tool's purpose, its standard call, and the file that configures it

_MAKEFILES = ("GNUmakefile", "makefile", "Makefile")
_JUSTFILES = ("justfile", "Justfile", ".justfile")
_GRADLE_SETTINGS = ("settings.gradle.kts", "settings.gradle")
_GRADLE_BUILDS = ("build.gradle.kts", "build.gradle")
_MANIFEST = re.compile(
    r"""package\.json | pyproject\.toml | setup\.py | manage\.py | go\.mod | Cargo\.toml | pom\.xml | Gemfile
    | composer\.json | CMakeLists\.txt | meson\.build | (?:build|settings)\.gradle(?:\.kts)? | .+\.(?:slnx?|csproj)""",
    re.VERBOSE,
)
_MOST_PROJECTS = 4
_MAKE_RULE = re.compile(r"(?m)^([\w][\w .-]*?)[ \t]*::?(?![:=])(?![^\n;#]*=)")
_MAKE_DEFINE = re.compile(r"(?ms)^define\b.*?(?:^endef|\Z)")
# A recipe that needs an argument cannot be run as it stands.
_JUST_RECIPE = re.compile(
    r"""(?m)^@?([a-z][\w-]*)(?:[ \t]+(?:\*\$?\w+|[+*]?\$?\w+=(?:"[^"\n]*"|'[^'\n]*'|\w+)))*[ \t]*:(?!=)"""
)
_NOX_SESSION = re.compile(r"(?m)^@(?:nox\.)?session\b((?:(?!\ndef )[\s\S]){0,1000})\ndef (\w+)")
_RAKE_TASK = re.compile(
    r"""(?m)^(?:task[ (]+[:"']?(\w+)|(?:Rake::TestTask|RSpec::Core::RakeTask)\.new\(?[ :"']+(?!do\b)(\w+))"""
)
_NODE_LOCKS = {
    "pnpm-lock.yaml": "pnpm",
    "yarn.lock": "yarn",
    "bun.lock": "bun",
    "bun.lockb": "bun",
    "package-lock.json": "npm",
}
_PYTHON_LOCKS = {"uv.lock": "uv sync", "poetry.lock": "poetry install", "pdm.lock": "pdm install"}
# Tools that a file of their own configures: those files, and the tool's standard call.
_CONFIGURED: list[tuple[Purpose, str, tuple[str, ...]]] = [
    ("lint", "pre-commit run --all-files", (".pre-commit-config.yaml",)),
    ("lint", "golangci-lint run", (".golangci.yml", ".golangci.yaml", ".golangci.toml", ".golangci.json")),
    ("lint", "cargo clippy", ("clippy.toml", ".clippy.toml")),
    ("format", "cargo fmt", ("rustfmt.toml", ".rustfmt.toml")),
]
# Python's tools: the table in pyproject.toml, the section in setup.cfg or tox.ini, and the tool's own files.
_PYTHON_TOOLS: list[tuple[Purpose, str, str, tuple[str, ...], tuple[str, ...]]] = [
    ("test", "pytest", "pytest", ("tool:pytest", "pytest"), ("pytest.ini", "conftest.py", "tests/conftest.py")),
    ("lint", "ruff check", "ruff", (), ("ruff.toml", ".ruff.toml")),
    ("lint", "flake8", "", ("flake8",), (".flake8",)),
]
_BUNDLED: list[tuple[Purpose, str, str]] = [("test", "rspec", ".rspec"), ("lint", "rubocop", ".rubocop.yml")]
_COMPOSED: list[tuple[Purpose, str, str, tuple[str, ...]]] = [
    ("test", "pestphp/pest", "pest", ("phpunit.xml", "phpunit.xml.dist", "phpunit.dist.xml")),
    ("test", "phpunit/phpunit", "phpunit", ("phpunit.xml", "phpunit.xml.dist", "phpunit.dist.xml")),
    ("lint", "phpstan/phpstan", "phpstan analyse", ("phpstan.neon", "phpstan.neon.dist", "phpstan.dist.neon")),
    ("lint", "squizlabs/php_codesniffer", "phpcs", ("phpcs.xml", "phpcs.xml.dist", ".phpcs.xml", ".phpcs.xml.dist")),
]


def project_folders(tree: Tree, place: str) -> list[Folder]:
    """The projects that a file or folder belongs to, the nearest first. If there is none, the top ones inside it."""
    found = [each for each in folders_above(place) if _is_project(tree, each)]
    if not found and not _is_project(tree, ""):
        inside = {posixpath.dirname(each) for each in tree.paths if each.startswith(place)}
        own = (each for each in inside if not (is_foreign(f"{each}/") or is_beside_product(f"{each}/")))
        for each in sorted(own, key=lambda each: (each.count("/"), each)):
            if _is_project(tree, each) and not any(each.startswith(f"{outer}/") for outer in found):
                found.append(each)
    return [tree.folder(each) for each in [*found[:_MOST_PROJECTS], ""]]


def project_commands(tree: Tree, place: str) -> list[ProjectCommand]:
    """By purpose. Within one, the project's main tasks come first, then tools and CI, then the narrower tasks."""
    found: list[ProjectCommand] = []
    narrower: list[ProjectCommand] = []
    folders = project_folders(tree, place)
    for folder in folders:
        for name, command, source in _tasks(folder):
            if purpose := purpose_of_task(name):
                (found if is_plain_task(name) else narrower).append(_command(folder, purpose, command, source))
        found += [_command(folder, *each) for each in _standard(folder)]
    found += [each for each in ci_commands(tree) if not place or each.folder in {x.path for x in folders}]
    distinct: dict[tuple[str, str], ProjectCommand] = {}
    for each in [*found, *narrower]:
        distinct.setdefault((each.folder, each.command), each)
    return sorted(distinct.values(), key=lambda each: get_args(Purpose).index(each.purpose))


def _is_project(tree: Tree, folder: str) -> bool:
    return any(map(_MANIFEST.fullmatch, tree.names_in(folder)))


def _command(folder: Folder, purpose: Purpose, command: str, source: str) -> ProjectCommand:
    return ProjectCommand(purpose=purpose, command=command, source=folder.full(source), folder=folder.path)


def _tasks(folder: Folder) -> Iterator[Task]:
    def named(runner: str, names: Iterable[str], source: str) -> Iterator[Task]:
        return ((each, f"{runner} {each}", source) for each in names)

    if source := folder.first(*_MAKEFILES):
        rules = _MAKE_RULE.findall(_MAKE_DEFINE.sub("", folder.text(source)))
        yield from named("make", (name for each in rules for name in each.split()), source)
    if source := folder.first(*_JUSTFILES):
        yield from named("just", _JUST_RECIPE.findall(folder.text(source)), source)
    if source := folder.first("Taskfile.yml", "Taskfile.yaml"):
        tasks = table(folder.data(source), "tasks")
        yield from named("task", (name for name in tasks if table(tasks, name).get("internal") != "true"), source)
    manager = _node_manager(folder)
    for name, script in table(folder.data("package.json"), "scripts").items():
        if "no test specified" not in str(script):
            is_short = name == "test" and manager != "bun"  # `bun test` would run Bun's own runner.
            yield name, f"{manager} {name}" if is_short else f"{manager} run {name}", "package.json"
    yield from named("composer run-script", table(folder.data("composer.json"), "scripts"), "composer.json")
    rake = "bundle exec rake" if folder.first("Gemfile") else "rake"
    yield from named(rake, _rake_tasks(folder.text("Rakefile")), "Rakefile")
    tools = table(folder.data("pyproject.toml"), "tool")
    yield from named("pdm run", table(tools, "pdm", "scripts"), "pyproject.toml")
    yield from named("poe", table(tools, "poe", "tasks"), "pyproject.toml")
    yield from named("hatch run", table(tools, "hatch", "envs", "default", "scripts"), "pyproject.toml")
    source, environments, _ = _tox(folder)
    yield from named("tox -e", environments, source)
    for options, function in _NOX_SESSION.findall(folder.text("noxfile.py")):
        renamed = re.search(r"""\bname\s*=\s*["']([^"']+)""", options)
        yield from named("nox -s", [renamed[1] if renamed else function], "noxfile.py")
    for scripts in ("script", "scripts"):
        for file in folder.tree.names_in(folder.full(scripts)):
            name, path = file.removesuffix(".sh"), f"{scripts}/{file}"
            if is_plain_task(name) and folder.text(path).startswith("#!"):
                yield name, path, path


def _rake_tasks(text: str) -> list[str]:
    """Those at the top level. An indented one may lie in a namespace."""
    unnamed = {"test": "Rake::TestTask", "spec": "RSpec::Core::RakeTask", "rubocop": "RuboCop::RakeTask"}
    found = [plain or typed for plain, typed in _RAKE_TASK.findall(text)]
    return found + [name for name, kind in unnamed.items() if re.search(rf"(?m)^{kind}\.new *(?:do\b|\{{|$)", text)]


def _node_manager(folder: Folder) -> str:
    """A package in a workspace uses the root's."""
    for each in (folder, folder.tree.folder("")):
        if (named := str(each.data("package.json").get("packageManager")).partition("@")[0]) in _NODE_LOCKS.values():
            return named
        if lock := each.first(*_NODE_LOCKS):
            return _NODE_LOCKS[lock]
    return "npm"


def _tox(folder: Folder) -> tuple[str, list[str], bool]:
    """Its configuration file, the named environments, and whether the base environment has commands."""
    for source in ("tox.ini", "setup.cfg"):
        if sections := {name: each for name, each in folder.data(source).items() if name.startswith("testenv")}:
            return source, [each.partition(":")[2] for each in sections], "commands" in table(sections, "testenv")
    for source, keys in (("pyproject.toml", ("tool", "tox")), ("tox.toml", ())):
        if settings := table(folder.data(source), *keys):
            return source, list(table(settings, "env")), "commands" in table(settings, "env_run_base")
    return "", [], False


def _standard(folder: Folder) -> Iterator[Standard]:
    for ecosystem in (_python, _node, _go, _rust, _jvm, _dotnet, _native, _ruby, _php):
        yield from ecosystem(folder)
    yield from ((purpose, command, file) for purpose, command, files in _CONFIGURED if (file := folder.first(*files)))


def _python(folder: Folder) -> Iterator[Standard]:
    tools = table(folder.data("pyproject.toml"), "tool")
    if lock := folder.first(*_PYTHON_LOCKS):
        yield "install", _PYTHON_LOCKS[lock], lock
    elif wanted := folder.first("requirements-dev.txt", "dev-requirements.txt", "requirements.txt"):
        yield "install", f"pip install -r {wanted}", wanted
    is_pytest = False
    for purpose, command, key, sections, files in _PYTHON_TOOLS:
        shared = (each for each in ("setup.cfg", "tox.ini") if folder.data(each).keys() & sections)
        if source := "pyproject.toml" if key in tools else next(shared, None) or folder.first(*files):
            is_pytest |= purpose == "test"
            # A tool is in the locked environment only if the lock file lists it.
            is_locked = lock and f'\nname = "{command.split()[0]}"\n' in folder.text(lock)
            yield purpose, f"{lock.removesuffix('.lock')} run {command}" if lock and is_locked else command, source
    if not is_pytest and "DJANGO_SETTINGS_MODULE" in folder.text("manage.py"):
        yield "test", "python manage.py test", "manage.py"
    if runner := folder.first("runtests.py", "tests/runtests.py"):
        yield "test", f"python {runner}", runner
    source, _, has_base = _tox(folder)
    if has_base:
        yield "test", "tox", source
    if table(tools, "mypy").keys() & {"files", "packages", "modules"}:  # Without these it needs arguments.
        yield "lint", "mypy", "pyproject.toml"


def _node(folder: Folder) -> Iterator[Standard]:
    if folder.first("package.json") and (lock := folder.first(*_NODE_LOCKS)):
        manager = _node_manager(folder)
        yield "install", "npm ci" if (manager, lock) == ("npm", "package-lock.json") else f"{manager} install", lock


def _go(folder: Folder) -> Iterator[Standard]:
    if folder.first("go.mod"):
        yield "build", "go build ./...", "go.mod"
        if any(each.endswith("_test.go") for each in folder.below()):
            yield "test", "go test ./...", "go.mod"


def _rust(folder: Folder) -> Iterator[Standard]:
    if manifest := folder.data("Cargo.toml"):
        everything = " --workspace" if table(manifest, "workspace").get("members") else ""
        yield "build", f"cargo build{everything}", "Cargo.toml"
        yield "test", f"cargo test{everything}", "Cargo.toml"


def _jvm(folder: Folder) -> Iterator[Standard]:
    def launcher(wrapper: str, tool: str) -> str:
        if folder.first(wrapper):
            return f"./{wrapper}"
        return posixpath.relpath(f"/{wrapper}", f"/{folder.path}") if wrapper in folder.tree.paths else tool

    if folder.first("pom.xml"):
        yield "build", f"{launcher('mvnw', 'mvn')} package", "pom.xml"
        yield "test", f"{launcher('mvnw', 'mvn')} test", "pom.xml"
    if source := folder.first(*_GRADLE_BUILDS, *_GRADLE_SETTINGS):
        yield "build", f"{launcher('gradlew', 'gradle')} assemble", source
        # Kotlin Multiplatform has no task `test`. Every plugin that builds has `check`.
        has_test = any(each.startswith("src/test/") or "/src/test/" in each for each in folder.below())
        is_mixed = any("src/commonTest/" in each for each in folder.below())
        yield "test", f"{launcher('gradlew', 'gradle')} {'test' if has_test and not is_mixed else 'check'}", source


def _dotnet(folder: Folder) -> Iterator[Standard]:
    solutions = [each for each in folder.names if each.endswith((".sln", ".slnx"))]
    for name in (solutions or [each for each in folder.names if each.endswith(".csproj")])[:2]:
        argument = shlex.quote(f"./{name}" if name.startswith(("-", "@")) else name)
        yield "build", f"dotnet build {argument}", name
        if re.search(r"(?i)(?:tests?|specs)[\w.]*\.csproj|Microsoft\.NET\.Test\.Sdk", folder.text(name)):
            yield "test", f"dotnet test {argument}", name


def _native(folder: Folder) -> Iterator[Standard]:
    """A folder whose build file declares no project is built only from above."""
    cmake, meson = folder.text("CMakeLists.txt"), folder.text("meson.build")
    if re.search(r"(?im)^[ \t]*project\s*\(", cmake):
        yield "build", "cmake -S . -B build && cmake --build build", "CMakeLists.txt"
        if re.search(r"(?im)^[ \t]*(?:enable_testing\s*\(|include\s*\(\s*CTest\b)", cmake):
            yield "test", "ctest --test-dir build", "CMakeLists.txt"
    if re.search(r"(?m)^project\s*\(", meson):
        yield "build", "meson setup build && meson compile -C build", "meson.build"
        if re.search(r"(?m)^[ \t]*(?:test\(|subdir\('tests?')", meson):
            yield "test", "meson test -C build", "meson.build"
    source = folder.first(*_MAKEFILES)
    has_all = source and "all" in _MAKE_RULE.findall(folder.text(source))
    if source and has_all and any(each.endswith((".c", ".cc", ".cpp")) for each in folder.below()):
        yield "build", "make all", source


def _ruby(folder: Folder) -> Iterator[Standard]:
    if folder.first("Gemfile"):
        yield "install", "bundle install", "Gemfile"
        gems = [folder.text(each) for each in folder.names if each.startswith("Gemfile") or each.endswith(".gemspec")]
        for purpose, tool, source in _BUNDLED:
            if folder.first(source) and any(tool in each for each in gems):
                yield purpose, f"bundle exec {tool}", source
        if folder.first("bin/rails") and folder.first("test/test_helper.rb"):
            yield "test", "bin/rails test", "test/test_helper.rb"


def _php(folder: Folder) -> Iterator[Standard]:
    if manifest := folder.data("composer.json"):
        yield "install", "composer install", "composer.json"
        settings = table(manifest, "config")
        programs = str(settings.get("bin-dir") or f"{settings.get('vendor-dir', 'vendor')}/bin")
        for purpose, package, call, files in _COMPOSED:
            if package in table(manifest, "require-dev") and (source := folder.first(*files)):
                yield purpose, f"{shlex.quote(programs.rstrip('/'))}/{call}", source

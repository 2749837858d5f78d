"""What the brief reads from manifests, task files, CI and CODEOWNERS."""

import pytest

from graph.query.brief.activity import is_bot
from graph.query.brief.commands import project_commands
from graph.query.brief.owners import code_owners
from graph.query.brief.tree import Tree

WORKFLOW = """on: [push]
jobs:
  test:
    steps:
      - run: go vet ./...
      - run: go test -tags ${{ matrix.tags }} ./...
      - run: npm run build
        working-directory: web
      - run: |
          cd tools
          make test
  deploy:
    steps:
      - run: make build
"""
NOXFILE = '@nox.session(name="lint")\ndef check(s): ...\n@nox.session\ndef tests(s): ...\ndef build(): ...\n'


def tree(files):
    return Tree(files, files.__getitem__)


def commands(files, place=""):
    return [f"{x.purpose} {x.folder}: {x.command} <{x.source}" for x in project_commands(tree(files), place)]


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"a.py": "", "tests/test_a.py": ""}, []),
        ({"package.json": "{", "pyproject.toml": "[", "tox.ini": "x", ".gitlab-ci.yml": "a: [", "Cargo.toml": "="}, []),
        ({"package.json": '{"scripts": {"test": "echo no test specified", "test:watch": "a", "test; x": "a"}}'}, []),
        (
            {"Makefile": "build := x\n.PHONY: lint\ntest: a\n\tb\ninstall:\ndefine X\nfmt:\nendef\nvet: A=1\n"},
            ["test : make test <Makefile"],
        ),
        (
            {"justfile": "test *args:\n  a\nlint file:\n  b\nbuild := 'x'\n"},
            ["test : just test <justfile"],
        ),
        (
            {"package.json": '{"scripts": {"test:e2e": "a", "test": "b"}}', "bun.lock": ""},
            [
                "install : bun install <bun.lock",
                "test : bun run test <package.json",
                "test : bun run test:e2e <package.json",
            ],
        ),
        (
            {"pyproject.toml": "[tool.pytest.ini_options]\n[tool.ruff]\n[tool.mypy]", "uv.lock": '\nname = "pytest"\n'},
            ["install : uv sync <uv.lock", "test : uv run pytest <pyproject.toml", "lint : ruff check <pyproject.toml"],
        ),
        (
            {"tox.ini": "[testenv]\ncommands = a\n[testenv:style]\n[testenv:docs]\n", "noxfile.py": NOXFILE},
            [
                "test : nox -s tests <noxfile.py",
                "test : tox <tox.ini",
                "lint : tox -e style <tox.ini",
                "lint : nox -s lint <noxfile.py",
            ],
        ),
        (
            {"Cargo.toml": '[workspace]\nmembers = ["a"]'},
            ["build : cargo build --workspace <Cargo.toml", "test : cargo test --workspace <Cargo.toml"],
        ),
        ({"pom.xml": "", "mvnw": ""}, ["build : ./mvnw package <pom.xml", "test : ./mvnw test <pom.xml"]),
        (
            {"build.gradle.kts": "", "gradlew": "", "src/commonTest/A.kt": ""},
            ["build : ./gradlew assemble <build.gradle.kts", "test : ./gradlew check <build.gradle.kts"],
        ),
        (
            {"A b.sln": '"tests\\A.Tests.csproj"'},
            ["build : dotnet build 'A b.sln' <A b.sln", "test : dotnet test 'A b.sln' <A b.sln"],
        ),
        ({"CMakeLists.txt": "project(a)"}, ["build : cmake -S . -B build && cmake --build build <CMakeLists.txt"]),
        (
            {"Gemfile": 'gem "rspec"', ".rspec": "", ".rubocop.yml": "", "Rakefile": "Rake::TestTask.new do |t|\nend"},
            [
                "install : bundle install <Gemfile",
                "test : bundle exec rake test <Rakefile",
                "test : bundle exec rspec <.rspec",
            ],
        ),
        (
            {"composer.json": '{"require-dev": {"phpunit/phpunit": "9"}}', "phpunit.xml.dist": ""},
            ["install : composer install <composer.json", "test : vendor/bin/phpunit <phpunit.xml.dist"],
        ),
        (
            {".github/workflows/ci.yml": WORKFLOW, "web/a.js": ""},
            ["build web: npm run build <.github/workflows/ci.yml", "lint : go vet ./... <.github/workflows/ci.yml"],
        ),
    ],
)
def test_a_command_is_given_only_where_a_file_states_it(files, expected):
    assert commands(files) == expected


def test_a_monorepo_has_the_commands_of_its_projects_and_a_file_those_of_its_own():
    files = {"api/go.mod": "", "web/package.json": '{"scripts": {"lint": "a"}}', "examples/a/go.mod": ""}
    web = "lint web: npm run lint <web/package.json"
    assert commands(files) == ["build api: go build ./... <api/go.mod", web]
    assert commands(files, "web/src/a.js") == [web]


@pytest.mark.parametrize(
    ("path", "owners"),
    [("a.py", ["@all"]), ("x/a.js", ["@js"]), ("docs/a.md", ["@docs"]), ("docs/x/a.md", ["@all"]), ("free/a.js", [])],
)
def test_the_last_matching_line_of_codeowners_decides(path, owners):
    rules = tree({".github/CODEOWNERS": "# Owners\n* @all\n*.js @js # why\ndocs/* @docs\n/free/\n"})
    assert [name for each in code_owners(rules, [path]) for name in each.owners] == owners


def test_bots_are_told_from_people():
    assert all(map(is_bot, ["dependabot[bot]", "renovate-bot", "Renovate Bot", "GitHub Actions", "OpenTelemetryBot"]))
    assert not any(map(is_bot, ["Ann Talbot", "Jan Bot", "Tom Jenkins", "Botond Nagy"]))

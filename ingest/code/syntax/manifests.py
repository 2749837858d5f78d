"""What package manifests say: where imports lead, and what is published and required."""

import configparser
import json
import re
import tomllib
from collections.abc import Callable, Iterable, Iterator
from functools import partial, reduce
from typing import Any
from xml.etree.ElementTree import Element

from defusedxml.ElementTree import fromstring

from ingest.code.model import FileParse

Entries = Iterator[tuple[str, object]]
ANY_VERSION = "*"

_STRING = r'("(?>[^"\\\n]|\\.)*+"?)'
_COMMENT = re.compile(_STRING + r"|//[^\n]*|/\*[\s\S]*?(?:\*/|\Z)")
_TRAILING_COMMA = re.compile(_STRING + r"|,(?=\s*[\]}])")


def mapping(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def python_requirements(lines: Iterable[object]) -> Entries:
    from packaging.requirements import InvalidRequirement, Requirement  # slow to import

    for line in lines:
        try:
            wanted = Requirement(re.split(r"\s#|\s--|\\$", str(line))[0].strip())
        except InvalidRequirement:
            continue
        yield f"requires {wanted.name}", str(wanted.specifier) or ANY_VERSION


def pyproject(text: str) -> Entries:
    document = tomllib.loads(text)
    project, poetry = mapping(document.get("project")), mapping(mapping(document.get("tool")).get("poetry"))
    yield from ((key, project.get(key) or poetry.get(key)) for key in ("name", "version"))
    groups = [
        *mapping(project.get("optional-dependencies")).values(),
        *mapping(document.get("dependency-groups")).values(),
    ]
    for group in [project.get("dependencies"), *groups]:
        yield from python_requirements(group if isinstance(group, list) else ())
    yield from _table_of_ranges(poetry.get("dependencies"))
    tool = document.get("tool")
    packages = poetry.get("packages")
    roots = [
        _at(tool, "setuptools", "package-dir", ""),
        _at(tool, "setuptools", "packages", "find", "where"),
        _at(tool, "pytest", "ini_options", "pythonpath"),
        _at(tool, "pytest", "pythonpath"),
        _at(tool, "maturin", "python-source"),
        [mapping(each).get("from") for each in packages] if isinstance(packages, list) else None,
    ]
    yield "roots", roots


def _at(document: object, *keys: str) -> object:
    return reduce(lambda table, key: mapping(table).get(key), keys, document)


def setup_cfg(text: str) -> Entries:
    document = configparser.ConfigParser(interpolation=None, strict=False)
    try:
        document.read_string(text)
    except configparser.Error as error:
        raise ValueError(error.message) from error
    yield from ((key, document.get("metadata", key, fallback=None)) for key in ("name", "version"))
    yield from python_requirements(document.get("options", "install_requires", fallback="").splitlines())


def cargo(text: str) -> Entries:
    document = tomllib.loads(text)
    package, library = mapping(document.get("package")), mapping(document.get("lib"))
    yield from (("name", package.get("name")), ("lib", library.get("path")), ("lib name", library.get("name")))
    yield "version", version if isinstance(version := package.get("version"), str) else None
    for holder in (mapping(document.get("workspace")), document, *mapping(document.get("target")).values()):
        for table in ("dependencies", "dev-dependencies", "build-dependencies"):
            for name, wanted in mapping(mapping(holder).get(table)).items():
                real = mapping(wanted).get("package")
                yield from _table_of_ranges({real or name: wanted})
                yield f"alias {name.replace('-', '_')}", real
                yield f"inherits {name.replace('-', '_')}", name if mapping(wanted).get("workspace") else None


def _table_of_ranges(table: object) -> Entries:
    for name, wanted in mapping(table).items():
        yield f"requires {name}", wanted if isinstance(wanted, str) else mapping(wanted).get("version", ANY_VERSION)


def go_mod(text: str) -> Entries:
    yield "name", re.findall(r'(?m)^module[ \t]+"?([^\s"]+)', text)[:1]
    for name, version in re.findall(r"(?m)^(?:require)?[ \t]+([\w.~/-]+)[ \t]+(v\d\S*)[ \t]*(?://.*)?$", text):
        yield f"requires {name}", version
    replacing = r"(?m)^(?:replace)?[ \t]+([\w.~/-]+)(?:[ \t]+v\S+)?[ \t]*=>[ \t]*(\.\S*)"
    yield from ((f"folder {name}", folder) for name, folder in re.findall(replacing, text))


def pom(text: str) -> Entries:
    project = _xml(text)
    own = {each: _text(project, each) or _text(project, f"parent/{each}") for each in ("groupId", "version")}
    values = {each.tag: each.text or "" for each in project.iterfind("properties/*")}
    values |= {f"project.{key}": value for key, value in own.items()}

    def filled(value: str) -> str:
        return re.sub(r"\$\{([\w.-]+)\}", lambda match: values.get(match[1], match[0]), value)

    yield "name", f"{own['groupId']}:{_text(project, 'artifactId')}"
    yield "version", filled(own["version"])
    for each in project.iter("dependency"):
        name = filled(f"{_text(each, 'groupId')}:{_text(each, 'artifactId')}")
        yield f"requires {name}", filled(_text(each, "version")) or ANY_VERSION


def gradle(text: str) -> Entries:
    """Only what is written out: a build script is a program."""
    for key, setting in (("group", "group"), ("version", "version"), ("artifact", r"rootProject\.name")):
        yield key, re.findall(rf"""(?m)^[ \t]*{setting}[ \t]*=?[ \t]*["']([^"'$\n]+)["']""", text)[:1]
    for name, version in re.findall(r"""["']([\w.-]{1,200}:[\w.-]{1,200})(?::([^"'\s]{1,80}))?["']""", text):
        yield f"requires {name}", version or ANY_VERSION


def csproj(text: str) -> Entries:
    project = _xml(text)
    yield "name", _text(project, ".//PackageId") or _text(project, ".//AssemblyName")
    yield "version", _text(project, "PropertyGroup/Version") or _text(project, ".//VersionPrefix")
    for each in (*project.iter("PackageReference"), *project.iter("PackageVersion")):
        yield f"requires {each.get('Include')}", each.get("Version") or _text(each, "Version") or ANY_VERSION
    usings = [(each.get("Alias"), each.get("Include", "").split(";")) for each in project.iter("Using")]
    yield "using", [name.strip() for alias, names in usings if not alias for name in names if name.strip()]
    yield from ((f"alias {alias}", names[0]) for alias, names in usings if alias)


def gems(text: str) -> Entries:
    """A Gemfile or a gemspec. Only what is written out: both are programs."""
    for key in ("name", "version"):
        yield key, re.findall(rf"""(?m)^[ \t]*\w+\.{key}[ \t]*=[ \t]*["']([^"'#\n]+)["']""", text)[:1]
    yield "name", re.findall(r"""Specification\.new[ (]+["']([\w.-]+)""", text)[:1]
    asking = r"""(?m)^[ \t]*(?:gem|\w+\.add_\w*dependency)[ (]+["']([\w.-]+)["']((?:[, \[]+["'][^"'\n]*["'])*)"""
    for name, ranges in re.findall(asking, text):
        yield f"requires {name}", ", ".join(re.findall(r"""["']([^"']*)["']""", ranges)) or ANY_VERSION


def composer(text: str) -> Entries:
    document = _json(text)
    yield from ((key, document.get(key)) for key in ("name", "version"))
    for ending in ("-dev", ""):
        yield from _table_of_ranges(document.get(f"require{ending}"))
        for prefix, folders in mapping(mapping(document.get(f"autoload{ending}")).get("psr-4")).items():
            yield "psr-4 " + prefix.replace("\\", "."), folders or "."


def cmake(text: str) -> Entries:
    for name, rest in re.findall(r"(?im)^[ \t]*project\s*\(\s*([\w.-]++)([^()]{0,500})\)", text)[:1]:
        yield from (("name", name), ("version", re.findall(r"VERSION\s+([\d.]+)", rest)))
    finding = r"(?im)^[ \t]*(?:find_package|FetchContent_Declare)\s*\(\s*([\w.-]+)\s*([\d.]*)"
    yield from ((f"requires {name}", version or ANY_VERSION) for name, version in re.findall(finding, text))


def _xml(text: str) -> Element:
    """The text is decoded already, whatever its declaration says."""
    root: Element = fromstring(re.sub(r"^\s*<\?xml[^>]*>", "", text))
    for each in root.iter():
        each.tag = each.tag.rpartition("}")[2]
    return root


def _text(element: Element, path: str) -> str:
    return (element.findtext(path) or "").strip()


def _package_entries(document: dict[str, object]) -> Entries:
    yield from ((key, document.get(key)) for key in ("name", "version"))
    for table in ("devDependencies", "peerDependencies", "optionalDependencies", "dependencies"):
        for name, wanted in mapping(document.get(table)).items():
            if real := re.fullmatch(r"(?:npm|workspace):((?:@[\w.-]+/)?[A-Za-z][\w.-]*)(?:@(.*))?", str(wanted)):
                yield from ((f"alias {name}", real[1]), (f"requires {real[1]}", real[2] or ANY_VERSION))
            else:
                yield f"requires {name}", wanted
                yield f"folder {name}", re.findall(r"^(?:file:|link:|portal:|workspace:(?=\.))(.+)", str(wanted))
    yield "main", [document.get(key) for key in ("source", "main", "module", "types")]
    exports = document.get("exports")
    subpaths = {key: value for key, value in mapping(exports).items() if key.startswith(".")}
    for subpath, targets in (subpaths or {".": exports}).items():
        yield f"exports {subpath}", targets
    for alias, targets in mapping(document.get("imports")).items():
        yield f"imports {alias}", targets


def _tsconfig_entries(document: dict[str, object]) -> Entries:
    options = mapping(document.get("compilerOptions"))
    yield "extends", document.get("extends")
    references = document.get("references")
    yield "references", references if isinstance(references, list) else None
    yield "baseUrl", options.get("baseUrl")
    for pattern, targets in mapping(options.get("paths")).items():
        yield f"paths {pattern}", targets


def _json(text: str) -> dict[str, object]:
    text = _COMMENT.sub(lambda match: match[1] or "\n" * match[0].count("\n"), text)
    return mapping(json.loads(_TRAILING_COMMA.sub(lambda match: match[1] or "", text).rstrip() or "{}"))


def _read(entries: Callable[[str], Entries], text: str) -> FileParse:
    try:
        found = ((key, _strings(value)) for key, value in entries(text.removeprefix("\ufeff")))
        return FileParse(settings={key: values for key, values in found if any(values)})
    except (ValueError, SyntaxError, RecursionError) as error:
        return FileParse(error_lines=(getattr(error, "lineno", None) or 1,))


def _strings(value: object) -> tuple[str, ...]:
    """Flattens lists and the conditions of `exports`, in their order."""
    if isinstance(value, str):
        return (value,)
    items = value if isinstance(value, list) else mapping(value).values()
    return tuple(text for item in items for text in _strings(item))


MANIFESTS: dict[str, Callable[[str], FileParse]] = {
    "package.json": partial(_read, lambda text: _package_entries(_json(text))),
    "tsconfig.json": partial(_read, lambda text: _tsconfig_entries(_json(text))),
    "pyproject.toml": partial(_read, pyproject),
    "setup.cfg": partial(_read, setup_cfg),
    "requirements.txt": partial(_read, lambda text: python_requirements(text.splitlines())),
    "go.mod": partial(_read, go_mod),
    "Cargo.toml": partial(_read, cargo),
    "pom.xml": partial(_read, pom),
    "build.gradle": partial(_read, gradle),
    "project.csproj": partial(_read, csproj),
    "Gemfile": partial(_read, gems),
    "package.gemspec": partial(_read, gems),
    "composer.json": partial(_read, composer),
    "CMakeLists.txt": partial(_read, cmake),
}

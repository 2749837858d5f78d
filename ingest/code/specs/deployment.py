"""YAML and JSON files that describe services: Compose, Kubernetes and OpenAPI."""

import posixpath
import re
from collections.abc import Iterator
from typing import Any

from graph.model.ports import DataField, End, Ports, Workload
from ingest.code.model import FileParse, SymbolDef
from ingest.code.specs.result import parse_of, symbol
from ingest.code.specs.settings import plain_settings
from ingest.code.specs.yaml_tree import Table, documents_of

_METHODS = ("get", "post", "put", "patch", "delete", "head", "options")
_NATURES = {"string": "string", "integer": "integer", "number": "number", "boolean": "boolean", "array": "list"}
_MOST_SCHEMAS = 12

_KNOWN = re.compile(r"""(?m)^(?:services|kind|openapi|swagger)[ \t]*:|"(?:openapi|swagger)"\s*:""")


def read_yaml(text: str) -> FileParse:
    try:
        documents = documents_of(text) if _KNOWN.search(text) else []
    except ValueError:
        return FileParse(error_lines=() if "{{" in text else (1,))  # a template is not YAML yet
    ports = Ports()
    for document in documents:
        if document.at("paths") and ("openapi" in document or "swagger" in document):
            return _read_openapi(document)
        services = document.at("services")
        ports.workloads += [_composed(name, services.at(name)) for name in services]
        for each in [document, *document.tables("items")]:
            _add_resource(ports, each)
    return parse_of(ports)


def _read_openapi(document: Table) -> FileParse:
    schemas = document.at("components", "schemas") or document.at("definitions")
    symbols: list[SymbolDef] = []
    fields = {name: list(_fields(name, schemas, symbols)) for name in schemas}
    server = next((each.text("url") for each in document.tables("servers")), document.text("basePath"))
    base = re.sub(r"^[^/]*//[^/]*", "", server).rstrip("/")
    ends = []
    for path in document.at("paths"):
        item = document.at("paths", path)
        for method in (each for each in item if each in _METHODS):
            named = list(dict.fromkeys(_references(item[method])))
            for name in named:
                named += [each for each in _references(schemas.get(name)) if each not in named][:_MOST_SCHEMAS]
            own = [field for name in named[:_MOST_SCHEMAS] for field in fields.get(name, ())]
            line = item.lines[method][0]
            ends.append(
                End(kind="http", role="declares", name=base + path, method=method.upper(), line=line, fields=own)
            )
    return parse_of(Ports(ends=ends), symbols)


def _fields(name: str, schemas: Table, symbols: list[SymbolDef]) -> Iterator[DataField]:
    shape = name.replace(".", "_")
    symbols.append(symbol(shape, "class", schemas.lines[name], f"schema {name}"))
    for part in [schemas.at(name), *schemas.at(name).tables("allOf")]:
        properties = part.at("properties")
        for key in properties:
            own, qualname = properties.at(key), f"{shape}.{key.replace('.', '_')}"
            symbols.append(symbol(qualname, "field", properties.lines[key], f"{key}: {own.text('type')}"))
            yield DataField(
                shape=shape,
                name=key,
                place=("", qualname),
                type=own.text("type"),
                nature=_NATURES.get(own.text("type"), ""),
                optional=key not in part.listed("required") or own.text("nullable") == "true",
                default=own.texts().get("default"),
            )


def _references(value: Any) -> Iterator[str]:
    if isinstance(value, Table) and value.text("$ref"):
        yield value.text("$ref").rpartition("/")[2]
    elif isinstance(value, Table | list):
        for each in value.values() if isinstance(value, Table) else value:
            yield from _references(each)


def _composed(name: str, service: Table) -> Workload:
    build, networks = service.at("build"), service.at("networks")
    folder = service.text("build") or (
        posixpath.join(build.text("context"), posixpath.dirname(build.text("dockerfile")))
    )
    listed = (each.partition("=")[::2] for each in service.listed("environment") if isinstance(each, str))
    aliases = [each for network in networks for each in networks.at(network).listed("aliases") if isinstance(each, str)]
    ports = [each.split(":")[-2] for each in service.listed("ports") if isinstance(each, str) and ":" in each]
    return Workload(
        name=name,
        hosts=[name, *filter(None, map(service.text, ("hostname", "container_name"))), *aliases],
        image=service.text("image"),
        build=folder if "build" in service and "$" not in folder + build.text("dockerfile") else None,
        ports=ports + [each.text("published") for each in service.tables("ports")],
        environment=plain_settings([*service.at("environment").texts().items(), *listed]),
    )


def _add_resource(ports: Ports, resource: Table) -> None:
    kind, name = resource.text("kind"), resource.at("metadata").text("name")
    if kind == "Service" and (selector := resource.at("spec", "selector").texts()):
        ports.selectors[name] = selector
    elif kind == "ConfigMap":
        ports.config_maps[name] = plain_settings(resource.at("data").texts().items())
    pod = resource if kind == "Pod" else (resource.at("spec", "jobTemplate") or resource).at("spec", "template")
    for container in pod.at("spec").tables("containers")[:1]:
        given = [(each.text("name"), _value(each)) for each in container.tables("env")]
        references = [each.at("configMapRef") for each in container.tables("envFrom")]
        references += [each.at("valueFrom", "configMapKeyRef") for each in container.tables("env")]
        workload = Workload(
            name=name,
            image=container.text("image"),
            labels=pod.at("metadata", "labels").texts(),
            environment=plain_settings(given),
            config_maps=sorted({each.text("name") for each in references} - {""}),
        )
        ports.workloads.append(workload)


def _value(variable: Table) -> str:
    key = variable.at("valueFrom", "configMapKeyRef").text("key")
    if key and key != variable.text("name"):
        return f"${{{key}}}"
    return re.sub(r"\$\((\w+)\)", r"${\1}", variable.text("value"))

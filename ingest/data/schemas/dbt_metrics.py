"""A dbt project's metrics as cards, each with its formula written out down to columns."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from pydantic import ValidationError
from sqlglot import exp

from graph.model.extraction import Extraction, Finding
from graph.model.parts import ConceptBody, Evidence
from graph.model.schemas import METRICS
from graph.query.data.sql.parsing import UnparsableError, dialects_for, parsed
from ingest.code.specs.yaml_tree import Table
from ingest.data.schemas.dbt_project import Declaration, Project, is_enabled, is_true
from ingest.data.schemas.dbt_semantics import SemanticModel
from ingest.data.schemas.draft import Draft

_CALL = re.compile(r"\{\{\s*(Dimension|TimeDimension|Entity|Metric)\s*\((.{0,1000}?)\)\s*\}\}", re.DOTALL)
_AGGREGATES = {"average": "avg({})", "count_distinct": "count(distinct {})", "sum_boolean": "count_if({})"}
_MOST_CHARS = 6000

_MOST_QUOTED = 4000


class UnknownFormulaError(ValueError):
    """Part of it is not in the project, and half a formula would mislead."""


@dataclass
class Formula:
    text: str = ""
    numerator: str | None = None
    denominator: str | None = None
    filters: list[str] = field(default_factory=list)

    @property
    def whole(self) -> str:
        return f"({self.text} where {' and '.join(_guarded(self.filters))})" if self.filters else self.text


class _FormulaBuilder:
    """Writes out one metric's formula, and collects the columns, grains and other metrics that it uses."""

    def __init__(self, project: Project, models: Sequence[SemanticModel], metrics: Mapping[str, Table]) -> None:
        self._project, self._models, self._metrics = project, models, metrics
        self._within: list[str] = []
        self._measured_models: list[SemanticModel] = []
        self.sources: dict[tuple[str, str], None] = {}  # an empty column stands for the table's rows
        self.grains: dict[str, None] = {}
        self.built_on: dict[str, None] = {}

    def formula(self, name: str) -> Formula:
        if name in self._within or name not in self._metrics:
            raise UnknownFormulaError(
                f"the metric {name} is " + ("defined by itself" if name in self._within else "not defined")
            )
        self._within.append(name)
        fields = self._metrics[name]
        formula = self._of_type(fields, fields.at("type_params") or fields)
        formula.filters += self._filters(fields.get("filter"))
        if len(formula.whole) > _MOST_CHARS:
            raise UnknownFormulaError(f"written out, it has more than {_MOST_CHARS:,} characters")
        self._within.pop()
        return formula

    def _of_type(self, fields: Table, given: Table) -> Formula:
        kind = (fields.text("calculation_method") or fields.text("type") or "simple").lower()
        if kind in ("derived", "expression"):
            return self._derived(given)
        if "model" in fields and "type_params" not in fields:
            return self._before_semantic_models(fields, kind)
        if kind == "simple":
            return self._measure(given.get("measure") or fields.text("name"))
        if kind == "ratio":
            top, bottom = (self._input(given.get(part)).whole for part in ("numerator", "denominator"))
            return Formula(f"{_operand(top)} / {_operand(bottom)}", top, bottom)
        if kind == "cumulative":
            span = Table()
            span |= given | given.at("cumulative_type_params")
            inner = (
                self._measure(span["measure"])
                if "measure" in span
                else self._input(span.get("input_metric") or span.get("metric"))
            )
            to_date = span.text("grain_to_date") and f"the {span.text('grain_to_date')} to date"
            window = f"the last {span.text('window')}" if span.text("window") else to_date or "all time"
            return Formula(f"{inner.text} accumulated over {window}", inner.text, filters=inner.filters)
        if kind == "conversion":
            return self._conversion(given.at("conversion_type_params") or given)
        raise UnknownFormulaError(f"the type {kind} is not known")

    def _measure(self, reference: Any) -> Formula:
        name, options = _reference(reference)
        model = next((each for each in self._models if name in each.measures), None)
        if model is None:
            raise UnknownFormulaError(f"no semantic model has the measure {name}")
        self._measured_models.append(model)
        measure = model.measures[name]
        details = measure.at("agg_params") or measure
        percentile = details.text("percentile")
        text = self._aggregate(measure.text("agg").lower(), measure.text("expr") or name, model.table, percentile)
        if window := measure.at("non_additive_dimension"):
            choice = window.text("window_choice") or window.text("window_agg")
            groups = [*window.listed("window_groupings"), *window.listed("group_by")]
            text += f" at the {choice} {self._dimension(window.text('name'))}"
            text += f" of each {', '.join(map(str, groups))}" if groups else ""
        if filler := options.text("fill_nulls_with") or measure.text("fill_nulls_with"):
            text = f"coalesce({text}, {filler})"
        sql, granularity = model.dimensions.get(time := measure.text("agg_time_dimension") or model.time, (time, ""))
        parts = [sql and f"{granularity or 'time'} of {self._sql(sql, model.table, note=False)}"]
        parts += [f"{model.table} has one row per {model.primary[0]}"] if model.primary else []
        self.grains["; ".join(filter(None, parts))] = None
        return Formula(text, text, filters=self._filters(options.get("filter")))

    def _aggregate(self, kind: str, sql: str, table: str, percentile: str = "") -> str:
        if sql.strip() in ("1", "*") and kind in ("sum", "count"):
            self.sources[table, ""] = None
            return f"count({table}.*)"
        argument = ", ".join(filter(None, [self._sql(sql, table), percentile]))
        return _AGGREGATES.get(kind, f"{kind}({{}})").replace("{}", argument, 1)

    def _input(self, reference: Any) -> Formula:
        name, options = _reference(reference)
        if len(self._within) == 1:
            self.built_on[name] = None
        # Before dbt 1.6 was final, the sides of a ratio were measures.
        is_measure = name not in self._metrics and any(name in each.measures for each in self._models)
        formula = self._measure(name) if is_measure else self.formula(name)
        formula.filters += self._filters(options.get("filter"))
        if offset := options.text("offset_window"):
            return Formula(f"({formula.whole} {offset} earlier)")
        if grain := options.text("offset_to_grain"):
            return Formula(f"({formula.whole} at the start of the {grain})")
        return formula

    def _derived(self, given: Table) -> Formula:
        text = given.text("expr") or given.text("expression") or given.text("sql")
        called = r"""\{\{\s*metric\(\s*['"](\w+)['"]\s*\)\s*\}\}"""
        inputs = {}
        for each in [*given.listed("metrics"), *given.listed("input_metrics"), *re.findall(called, text)]:
            name, options = _reference(each)
            inputs[(options.text("alias") or name).casefold()] = _operand(self._input(each).whole)
        if not (text and inputs):
            raise UnknownFormulaError("it has no expression, or no metrics to use in it")

        def written(part: str) -> str:
            return re.sub(r"'[^']*'|\w+(?![\w(])", lambda word: inputs.get(word[0].casefold(), word[0]), part)

        text = " ".join(re.sub(called, r"\1", text).split())
        sides = re.fullmatch(r"(\w+|\([^()]*\)(?: ?\* ?[\d.]+)?) ?/ ?(\w+|\w*\([^()]*\))", text)
        return Formula(written(text), written(sides[1]), written(sides[2])) if sides else Formula(written(text))

    def _conversion(self, given: Table) -> Formula:
        base, converted = (
            (
                self._measure(given[f"{side}_measure"])
                if f"{side}_measure" in given
                else self._input(given.get(f"{side}_metric"))
            ).whole
            for side in ("base", "conversion")
        )
        same = [given.text("entity"), *(each.text("base_property") for each in given.tables("constant_properties"))]
        window = f" within {given.text('window')}" if given.text("window") else ""
        top = f"{converted} that follow one of {base} for the same {' and '.join(same)}{window}"
        is_count = given.text("calculation").lower() in ("conversion", "conversions")
        return Formula(top, top) if is_count else Formula(f"({top}) / {_operand(base)}", top, base)

    def _before_semantic_models(self, fields: Table, kind: str) -> Formula:
        """As dbt 1.0 to 1.5 wrote a metric."""
        if (table := self._project.referred(fields.text("model"))) is None:
            raise UnknownFormulaError("its `model` is no ref(...)")
        text = self._aggregate(kind, fields.text("expression") or fields.text("sql") or "*", table)
        if window := fields.at("window"):
            text += f" accumulated over the last {window.text('count')} {window.text('period')}"
        if time := fields.text("timestamp"):
            grains = ", ".join(map(str, fields.listed("time_grains"))) or "time"
            self.grains[f"{grains} of {self._sql(time, table, note=False)}"] = None
        filters = [
            f"{self._sql(each.text('field'), table)} {each.text('operator')} {each.text('value')}"
            for each in fields.tables("filters")
        ]
        return Formula(text, text, filters=filters)

    def _filters(self, written: Any) -> list[str]:
        def placed(call: re.Match[str]) -> str:
            name, *rest = re.findall(r"""['"]([^'"]*)['"]""", call[2]) or [""]
            if call[1] == "Metric":
                return f"({self._input(name).whole} per {', '.join(rest)})"
            sql = self._dimension(name)
            return f"date_trunc('{rest[0]}', {sql})" if call[1] == "TimeDimension" and rest else sql

        texts = (each for each in (written if isinstance(written, list) else [written]) if isinstance(each, str))
        return [" ".join(_CALL.sub(placed, each).split()) for each in texts if each.strip() not in ("", "null", "~")]

    def _dimension(self, path: str) -> str:
        """`customer__region` is the dimension `region` of the model whose key is the entity `customer`."""
        *entities, name = path.split("__")
        owners = [
            each
            for each in (*reversed(self._measured_models), *self._models)
            if not entities or each.is_keyed_by(entities[-1])
        ]
        for model in owners:
            if name in model.dimensions:
                return _operand(self._sql(model.dimensions[name][0], model.table))
            if name in model.entities and model.entities[name][1]:
                return _operand(self._sql(model.entities[name][1], model.table))
        return path

    def _sql(self, text: str, table: str, *, note: bool = True) -> str:
        """With each column's table before it."""
        text = " ".join(text.split())
        try:
            columns = [
                each.name for each in parsed(f"select {text}", dialects_for(text)).tree.find_all(exp.Column, bfs=False)
            ]
        except UnparsableError:
            columns = []
        if note:
            self.sources |= dict.fromkeys((table, each) for each in columns or [""])
        named = r"'[^']*'|(?<![\w.\"])(?:\"[^\"]+\"|\w+(?![\w(.]))"
        return re.sub(named, lambda word: f"{table}.{word[0]}" if word[0].strip('"') in columns else word[0], text)


def _reference(written: Any) -> tuple[str, Table]:
    """A name, or a mapping of it and its options."""
    return (written.text("name"), written) if isinstance(written, Table) else (str(written or "(none)"), Table())


def _operand(text: str) -> str:
    """In brackets, unless it is a name, one call or in brackets already."""
    flat = re.sub(r"'[^']*'", "x", text)
    while (flatter := re.sub(r"\([^()]*\)", "\0", flat)) != flat:
        flat = flatter
    return text if re.fullmatch(r"[\w.]*\0?", flat) else f"({text})"


def _guarded(filters: Sequence[str]) -> list[str]:
    return [f"({each})" if filters[1:] else each for each in filters]


def read_metrics(project: Project, draft: Draft, models: Sequence[SemanticModel]) -> list[Extraction]:
    """One extraction for each file that has a metric."""
    entries = {each.name: each for each in _entries(project, models)}
    metrics = {name: each.fields for name, each in entries.items()}
    found = defaultdict(list)
    for name, entry in entries.items():
        try:
            card = _card(project, draft, entry, _FormulaBuilder(project, models, metrics))
            found[entry.path].append(Finding(key=name, statement=card, accepted=True))
        except ValidationError as error:
            draft.skip(entry.path, f"the metric {name[:80]}: {error.errors()[0]['msg']}")
    return [Extraction(name=path, extractor=METRICS, findings=findings) for path, findings in found.items()]


def _entries(project: Project, models: Sequence[SemanticModel]) -> Iterator[Declaration]:
    """A metric that is written out replaces the one that its measure would create."""
    for model in models:
        yield from (
            Declaration(model.path, each) for each in model.measures.values() if is_true(each.text("create_metric"))
        )
    for path, fields in project.entries("models"):
        yield from (
            Declaration(path, each) for each in fields.tables("metrics") if each.text("name") and is_enabled(each)
        )
    yield from project.entries("metrics")


def _card(project: Project, draft: Draft, entry: Declaration, builder: _FormulaBuilder) -> ConceptBody:
    name, label = entry.name, entry.fields.text("label")
    card = {
        "kind": "metric",
        "name": name,
        "definition": project.description(entry.fields) or label or "A dbt metric that has no description.",
        "aliases": [label] if label.strip() and label.casefold() != name.casefold() else [],
        "evidence": [Evidence(quote=_written(project.texts[entry.path], entry.fields))],
    }
    try:
        formula = builder.formula(name)
    except (UnknownFormulaError, RecursionError) as error:
        draft.skip(entry.path, f"the formula of {name} is missing: {error}")
        return ConceptBody.model_validate(card)
    return ConceptBody.model_validate(
        card
        | {
            "formula": formula.text,
            "numerator": formula.numerator,
            "denominator": formula.denominator,
            "filters": formula.filters,
            "grain": _grain([each for each in builder.grains if each]),
            "sources": _sources(draft, entry.path, list(builder.sources)),
            "built_on": list(builder.built_on),
        }
    )


def _grain(grains: Sequence[str]) -> str | None:
    """Joining first would count a parent's row once for each of its children."""
    return (
        " | ".join([*grains, *(["each aggregate is taken on its own, before any join"] if grains[1:] else [])]) or None
    )


def _sources(draft: Draft, path: str, columns: Sequence[tuple[str, str]]) -> list[str]:
    """The columns that a metric uses. One that its model does not select is replaced by its table."""
    found = []
    for name, column in columns:
        table = draft.ensure(name, path, "query")
        if column and table.complete and not table.column(column):
            draft.skip(path, f"a metric uses {name}.{column}, which that model does not select")
            column = ""
        found.append(f"{table.name}.{draft.column(table, column).name}" if column else table.name)
    return list(dict.fromkeys(found))


def _written(text: str, fields: Table) -> str:
    """Its lines in the file, without the comments that lead on to the next."""
    first, last = min(start for start, _ in fields.lines.values()), max(end for _, end in fields.lines.values())
    lines = text.split("\n")[first - 1 : last]
    while lines[1:] and re.fullmatch(r"\s*(#.*)?", lines[-1]):
        lines.pop()
    return "\n".join(lines)[:_MOST_QUOTED]

"""Cases to measure on: a bug report, the commit that had the bug, and the places that its fix changed."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, NamedTuple

from pydantic import AliasChoices, BaseModel, BeforeValidator, Field, ValidationError, model_validator

from graph.errors import BadInput, TooLarge
from graph.model.index import Skipped
from graph.query.context import ReadContext
from graph.snapshot.corpus import Corpus
from graph.store.blobs import Blob
from graph.text.diffs.unified import FileDiff, read_diff
from graph.text.hashing import digest
from ingest.text.decoding import decode

MAX_FILE_BYTES = 1024**3


Text = Annotated[str, BeforeValidator(lambda value: "" if value is None else value)]


class Case(BaseModel, coerce_numbers_to_str=True):
    """A line of our own case files, or an instance of SWE-bench."""

    id: str = Field(min_length=1, validation_alias=AliasChoices("id", "instance_id"))
    repo: str = Field(pattern=r"^\w[\w.+ -]*(/\w[\w.+ -]*)*$")
    base_commit: str = Field(pattern="^[0-9a-fA-F]{7,64}$")
    title: Text = ""
    body: Text = Field("", validation_alias=AliasChoices("body", "problem_statement"))
    gold_files: list[str] = []
    gold_functions: list[str] = Field([], description="Each as `path::Qualified.name`.")
    patch: Text = Field("", description="The fix, from which the gold is read where none is given.")
    withheld: list[str] = Field([], description="The keys of its own tickets, which it must not see.")
    fix_commits: list[str] = Field([], description="Where the case was made from a repository's own history.")

    @model_validator(mode="after")
    def _is_complete(self) -> "Case":
        if not self.text:
            raise ValueError("it has no report: give `title` and `body`, or `problem_statement`")
        if not (self.gold_files or self.patch):
            raise ValueError("it has no answer: give `gold_files` or `patch`")
        return self

    @property
    def text(self) -> str:
        return f"{self.title}\n{self.body}".strip()

    @property
    def key(self) -> str:
        return digest(self.repo, self.base_commit, self.text, self.gold_files, self.gold_functions, self.patch)


class Cases(NamedTuple):
    cases: list[Case]
    skipped: list[Skipped]
    notes: list[str]


def read_cases(file: Path) -> Cases:
    """JSON Lines or a JSON array. A bad case is named, and the others stand."""
    cases: dict[str, Case] = {}
    skipped = []
    for place, fields in _rows(file, _text(file)):
        try:
            case = Case.model_validate_json(fields) if isinstance(fields, str) else Case.model_validate(fields)
        except ValidationError as error:
            skipped.append(Skipped(path=f"{file.name}, {place}", reason=first_fault(error)))
            continue
        if cases.setdefault(case.id, case) is not case:
            skipped.append(Skipped(path=f"{file.name}, {place}", reason=f"an earlier case has the id {case.id}"))
    if not cases:
        raise BadInput(f"{file} has no case" + "".join(f"; {each.path}: {each.reason}" for each in skipped[:1]))
    return Cases(list(cases.values()), skipped, [])


def _text(file: Path) -> str:
    try:
        if file.stat().st_size > MAX_FILE_BYTES:
            raise TooLarge(f"{file} is larger than {MAX_FILE_BYTES:,} bytes; split it")
        data = file.read_bytes()
    except OSError as error:
        raise BadInput(f"cannot read {file}: {error.strerror}") from error
    if data.startswith(b"PAR1"):
        raise BadInput(f"{file} is Parquet; save it as JSON Lines first, as `datasets` does with `to_json`")
    text = decode(data)
    if not isinstance(text, str):
        raise BadInput(f"{file} cannot be read: it is {text.reason}")
    return text


def _rows(file: Path, text: str) -> Iterator[tuple[str, Any]]:
    try:
        whole = json.loads(text)
    except (ValueError, RecursionError) as error:
        if text.lstrip().startswith("["):
            raise BadInput(f"{file} is not valid JSON: {error}") from error
        yield from ((f"line {number}", line) for number, line in enumerate(text.split("\n"), 1) if line.strip())
    else:
        yield from (
            (f"case {number}", each) for number, each in enumerate(whole if type(whole) is list else [whole], 1)
        )


def first_fault(error: ValidationError) -> str:
    first = error.errors()[0]
    return ": ".join([*map(str, first["loc"][:1]), first["msg"].removeprefix("Value error, ")])


class Gold(NamedTuple):
    files: list[str]
    functions: list[str]
    is_recurring: bool


def gold_of(case: Case, context: ReadContext, repo: str) -> Gold:
    corpus = context.code(repo)
    files, functions = (case.gold_files, case.gold_functions) if case.gold_files else _patched(case, context, corpus)
    is_recurring = any(f"{repo}:{each}" in corpus.history.fixes for each in functions or files)
    return Gold(sorted(set(files)), sorted(set(functions)), is_recurring)


def _patched(case: Case, context: ReadContext, corpus: Corpus) -> tuple[list[str], list[str]]:
    """A file that the fix adds cannot be found, so it is no part of the answer."""
    changed = {each.old: each for each in read_diff(case.patch).files if each.old}
    if unknown := sorted(changed.keys() - corpus.files.keys()):
        raise BadInput(f"its patch changes {unknown[0]}, which the base commit does not have")
    files = [corpus.files[path] for path in changed if not corpus.files[path].is_test]
    if not files:
        raise BadInput("its patch only adds files or changes tests")
    blobs, functions = context.blobs(files), []
    for file in files:
        callables = {each.qualname for each in corpus.members(file) if each.kind == "function"}
        for names in _enclosing(changed[file.path], blobs[file.id]):
            functions += [f"{file.path}::{name}" for name in sorted(names & callables, key=len)[:1]]
    return [each.path for each in files], functions


def _enclosing(diff: FileDiff, blob: Blob) -> Iterator[set[str]]:
    """For each changed line, the symbols around it."""
    for hunk in diff.hunks:
        line, before = hunk.old_start, " "
        for sign, text in hunk.lines:
            line += sign != "+"
            if sign == "-" and text.strip():
                yield set(blob.symbols_at(line))
            elif sign == "+" and before == " " and text.strip():
                # Right after a function's last line, a line belongs to it if it is indented as deep as its body.
                after = set(blob.symbols_at(line + 1))
                yield {each for each in blob.symbols_at(line) if each in after or _is_body(text, each, blob)}
            before = sign if text.strip() or sign == " " else before


def _is_body(text: str, qualname: str, blob: Blob) -> bool:
    heading = blob.lines[blob.outline[qualname][0][0] - 1]
    return len(text) - len(text.lstrip()) > len(heading) - len(heading.lstrip())

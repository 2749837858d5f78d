"""Prepares test reports for sending: finds the commit that was tested, and strips a run's reports to outcomes."""

import os
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement, tostring

from api.checkout.place import local_commit
from api.checkout.working_copy import WorkingCopy
from api.inputs import file_text
from graph.errors import BadInput
from graph.model.files import MAX_FILE_BYTES
from ingest.git.paths import path_text
from ingest.reports.junit import read_junit

_MARKS = {"failed": "failure", "skipped": "skipped"}
_MOST_NAMED = 3


def evidence_here(folder: Path, reports: Sequence[str], commit: str | None) -> dict[str, object]:
    """The fields `reports` and `commit` of a request to close a run."""
    files = list(_files(folder, reports))
    sent = [{"name": Path(each).name, "text": _bare(each)} for each in files]
    if sent and not commit and _has_changes(folder, files):
        raise BadInput("files have changed since HEAD; commit them, or say with --commit what was tested")
    tested = (local_commit(commit, folder) or commit) if commit else local_commit("HEAD", folder) if sent else None
    return {"reports": sent, "commit": tested}


def tested_here(reports: Sequence[str], *, is_commit_named: bool) -> dict[str, object]:
    """The fields of an `ingest` request that name the tested commit, and the files that differ from it."""
    files = [
        file.resolve()
        for each in reports
        if (file := Path("/dev/stdin" if each == "standard input" else each)).is_file()
    ]
    here = WorkingCopy.around(Path())
    # A report that lies in another worktree was made there.
    around = (WorkingCopy.around(folder) for folder in {each.parent for each in files})
    head = local_commit("HEAD")
    copies = {each.root: each for each in around if each and head and each.has(head)}
    if len(copies) > 1:
        raise BadInput("the reports lie in several checkouts; ingest those of each apart")
    copy = next(iter(copies.values()), here)
    if copy is None or head is None:
        return {"checkout_commit": head}
    # A report that was made elsewhere, and fetched with its date, is older than the checkout.
    written = None if is_commit_named else min((each.stat().st_mtime for each in files), default=None)
    changes = [path_text(os.fsencode(each)) for each in copy.not_as_committed(set(files), since=written)]
    return {"checkout_commit": local_commit("HEAD", copy.root), "checkout_changes": changes[:_MOST_NAMED]}


def _has_changes(folder: Path, reports: Sequence[str]) -> bool:
    copy = WorkingCopy.around(folder)
    return bool(
        copy and local_commit("HEAD", folder) and copy.not_as_committed({Path(each).resolve() for each in reports})
    )


def _files(folder: Path, reports: Sequence[str]) -> Iterator[str]:
    for name in reports:
        if name == "-" or not (folder / name).is_dir():
            yield name if name == "-" else str(folder / name)
        elif found := sorted((folder / name).rglob("*.[xX][mM][lL]")):
            yield from map(str, found)
        else:
            raise BadInput(f"{name} holds no XML file")


def _bare(name: str) -> str:
    """A JUnit report with only the tests' names, times and outcomes."""
    text, root = file_text(name, most_bytes=MAX_FILE_BYTES), Element("testsuites")
    try:
        cases = read_junit(text)
    except BadInput as error:
        raise BadInput(f"{name}: {error}") from error
    for case in cases:
        suite = SubElement(root, "testsuite", name=case.suite)
        element = SubElement(suite, "testcase", file=case.file, classname=case.classname, name=case.name)
        if case.ran and (case.ran.tzinfo or name != "-"):
            # A time without a zone may be local or UTC, but the file's own is certain.
            ran = case.ran if case.ran.tzinfo else datetime.fromtimestamp(Path(name).stat().st_mtime, UTC)
            element.set("timestamp", ran.isoformat())
        if case.outcome in _MARKS:
            SubElement(element, _MARKS[case.outcome])
    return tostring(root, encoding="unicode")

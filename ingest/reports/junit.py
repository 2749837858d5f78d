"""JUnit XML, as most test runners write it."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from typing import NamedTuple
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import fromstring

from graph.errors import BadInput
from graph.model.outcomes import TestOutcome

_NOT_RUN = ("skipped", "notrun", "disabled", "pending", "ignored")
_SUITE_CHARS = 1000


class Case(NamedTuple):
    file: str
    classname: str
    name: str
    outcome: TestOutcome
    ran: datetime | None = None  # when its suite began; many runners name no zone
    suite: str = ""  # the names of the suites around it, outermost first


def read_junit(text: str) -> list[Case]:
    try:
        root = fromstring(text.lstrip("\ufeff \t\r\n"))
    except (ParseError, DefusedXmlException, ValueError) as error:
        raise BadInput(f"not a JUnit report: {error}") from error
    if _tag(root) not in ("testsuite", "testsuites"):
        raise BadInput(f"not a JUnit report: its root is <{_tag(root)[:40]}>, not <testsuite> or <testsuites>")
    return list(_cases(root))


def _cases(root: Element) -> Iterator[Case]:
    pending: list[tuple[Element, str, datetime | None, str]] = [(root, "", None, "")]
    while pending:
        element, file, ran, suite = pending.pop()
        with suppress(ValueError):
            ran = datetime.fromisoformat(element.get("timestamp", ""))
        file = (element.get("file") or element.get("filepath") or file).replace("\\", "/")
        if "::" in file:  # Pest gives a test's title, after its file or a description of its class
            file = path if (path := file.partition("::")[0]).endswith(".php") else ""
        if _tag(element) == "testcase":
            classname, name = (element.get(each, "").strip() for each in ("classname", "name"))
            yield Case(file, classname, name, _outcome(element), ran, suite)
        else:
            suite = (
                f"{suite} {element.get('name', '')}".strip()[-_SUITE_CHARS:] if _tag(element) == "testsuite" else suite
            )
            pending += [(child, file, ran, suite) for child in reversed(element)]


def _outcome(case: Element) -> TestOutcome:
    marks = {*map(_tag, case), case.get("status", "").lower(), case.get("result", "").lower()}
    if marks & {"failure", "error", "failed", "fail"}:
        return "failed"
    return "skipped" if marks.intersection(_NOT_RUN) else "passed"


def _tag(element: Element) -> str:
    return element.tag.rpartition("}")[2].lower()

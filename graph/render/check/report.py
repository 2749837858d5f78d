"""The written forms of `check`, by name."""

from graph.render.check.markdown import checked_markdown
from graph.render.check.sarif import checked_sarif
from graph.render.check.text import checked_text
from graph.wire.check import Checked
from graph.wire.options import ReportFormat


def report(answer: Checked, form: ReportFormat, budget: int) -> str:
    if form == "text":
        return checked_text(answer, budget)
    return {"markdown": checked_markdown, "sarif": checked_sarif}[form](answer)


def report_text(answer: Checked, budget: int) -> str:
    return answer.report or checked_text(answer, budget)

"""What the reports of a repo say whatever the bug: the lines of its issue templates, and the words of most tickets."""

import re
from collections.abc import Set
from functools import partial

from graph.query.bug_report import Boilerplate, Report, line_key
from graph.query.context import ReadContext
from graph.snapshot.corpus import Corpus
from graph.snapshot.documents import Partition

_TEMPLATE = re.compile(r"(?i)(?:\.github/|\.gitlab/|\.gitea/|\.forgejo/|docs/)?issue_templates?[./]")
# An issue form is YAML, and its labels become the report's headings and check boxes.
_FORM_KEY = re.compile(r"^[\s-]*(?:label|value|placeholder):")
_LEAST_TICKETS = 30


def read_report(context: ReadContext, text: str) -> Report:
    """The report, without the boilerplate of the repos that are searched."""
    corpora = context.corpora.values()
    lines = [each.derived("template lines", partial(_template_lines, context, each)) for each in corpora]
    tickets = [
        each
        for each in context.statement_corpora.values()
        if len(each.postings(Partition.TICKET).ids) >= _LEAST_TICKETS
    ]
    return Report.of(text, among=corpora, boilerplate=Boilerplate(frozenset[str]().union(*lines), tickets))


def _template_lines(context: ReadContext, corpus: Corpus) -> Set[str]:
    blobs = context.blobs([file for path, file in corpus.files.items() if _TEMPLATE.match(path)])
    return {line_key(_FORM_KEY.sub("", line)) for blob in blobs.values() for line in blob.lines} - {""}

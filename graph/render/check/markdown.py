"""`check` as a comment on a pull request. What people wrote stays text: no link, mention, markup or quick action."""

import re
from itertools import groupby

from graph.render.check.findings import INCIDENT, TEST, Finding, findings, verdict, waiver
from graph.render.markup import code_span, on_one_line
from graph.render.page import beyond_limit
from graph.retrieve.excerpts import shortened
from graph.wire.check import Checked

MARKER = "<!-- lorebase check -->"
# GitHub takes 65,536 characters in a comment.
_MOST_BYTES = 55_000
_MOST_NOTE_CHARS = 400
_MARKUP = re.compile(r"[\\`*_\[\]<>&|~${}]")
# An escape does not stop these, since they are found in the rendered text.
_LINKING = re.compile(r"@|[#!%](?=\w)|:(?=//)|(?<=www)\.", re.IGNORECASE)


def checked_markdown(answer: Checked) -> str:
    lines = [MARKER, f"### Lorebase: {verdict(answer)}"]
    room, cut = _MOST_BYTES, 0
    for rule, group in groupby(findings(answer), key=lambda each: each.rule):
        items = []
        for item in map(_item, group):
            if len(item.encode()) < room:
                items.append(item)
                room -= len(item.encode()) + 1
            else:
                cut += 1
        if rule in (TEST, INCIDENT) and items:
            lines += ["", f"<details><summary>{rule.heading} ({len(items)})</summary>", "", *items, "", "</details>"]
        elif items:
            lines += ["", f"#### {rule.heading}", "", *items]
    if (proposal := waiver(answer)) and len(proposal) < room:
        lines += ["", "To let this change pass, propose and approve:", "", "```json", proposal, "```"]
    notes = [
        *answer.notes,
        *beyond_limit(answer.left_out),
        *([f"cut to fit a comment: {cut:,} entries"] if cut else []),
    ]
    lines += [line for note in notes for line in ("", f"Note: {_escaped(shortened(note, _MOST_NOTE_CHARS))}")]
    basis = ", ".join(f"{code_span(repo)} at {code_span(commit[:12])}" for repo, commit in answer.commits.items())
    return "\n".join([*lines, "", f"Checked against {basis}, revision {answer.revision}."])


def _item(finding: Finding) -> str:
    place = f" at {code_span(f'{finding.place.path}:{finding.place.line}')}" if finding.place else ""
    lines = [f"- {code_span(finding.id)}{place} {_escaped(finding.text)}"]
    # Each begins with a character that no list, heading or rule does.
    return "\n".join([*lines, *(f"  - \u2060{_escaped(each)}" for each in finding.details)])


def _escaped(text: str) -> str:
    return _LINKING.sub("\\g<0>\u2060", _MARKUP.sub(r"\\\g<0>", on_one_line(text)))

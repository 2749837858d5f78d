// How a file or a symbol changed, and in which commits.

import { el, facts, prose, section } from "./dom.js";
import { reference } from "./references.js";

const STYLES = { "+": "added", "-": "removed", "@": "muted" };

export function diffs(title, list = []) {
  return section(title, list.map(diff));
}

function diff({ id, lines, more_lines: moreLines, missing, commits, more_commits: moreCommits }) {
  const commit = (each) =>
    el("span", reference(each.id, el("code", each.id.split("@")[1].slice(0, 12))), ` ${each.date} ${each.title}`);
  return el(
    "article.statement",
    id.includes(":") && el("div.marks", reference(id)),
    facts([
      [
        commits.length > 1 ? "In one or more of" : "In",
        [...commits.map(commit), moreCommits && `and ${moreCommits} more`],
      ],
    ]),
    missing && el("p.muted", prose(`No diff, since ${missing}.`)),
    lines.length &&
      el(
        "pre.diff",
        { tabindex: 0 },
        lines.map((line) => el(`span.${STYLES[line[0]] ?? ""}`, `${line}\n`)),
      ),
    moreLines && el("p.muted", `and ${moreLines.toLocaleString("en")} more lines`),
  );
}

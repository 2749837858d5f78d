// What every answer says of itself: what it reflects, what it could not see, and whether there is more.

import { current, here } from "./address.js";
import { el, prose } from "./dom.js";
import { inPageTerms } from "./wording.js";

export const MOST = 1000;

export function notes(lines) {
  return (
    lines.length &&
    el(
      "ul.notes",
      lines.map((line) => el("li", prose(inPageTerms(line)))),
    )
  );
}

export function basis(answer) {
  const repos = Object.entries(answer.commits ?? {}).map(([repo, commit]) => `${repo} at ${commit.slice(0, 12)}`);
  const unseen = Object.entries({ "skipped files": answer.skipped_files, "unresolved calls": answer.unresolved_calls })
    .filter(([, number]) => number)
    .map(([what, number]) => `${number.toLocaleString("en")} ${what}`);
  const parts = [
    `Revision ${answer.revision}`,
    ...repos.slice(0, 4),
    repos.length > 4 && `${repos.length - 4} more repos`,
    unseen.length && `not seen: ${unseen.join(", ")}`,
    answer.vectors_pending && "vectors are pending",
  ];
  return el("p.basis", parts.filter(Boolean).join(" · "));
}

export function limitOr(usual) {
  return Math.min(Number.parseInt(current().fields.limit, 10) || usual, MOST);
}

export function showMore(limit) {
  if (limit >= MOST) return el("p.muted", `A list has ${MOST.toLocaleString("en")} entries at most. Choose a scope.`);
  return el("a.more", { href: here({ limit: Math.min(limit * 4, MOST) }) }, "Show more");
}

// Past bugs and tickets: each part is a quote with its source, and each gap has its name.

import { href } from "./address.js";
import { chip, el, facts, sentence, words } from "./dom.js";
import { outside, reference } from "./references.js";
import { quotation } from "./statements.js";
import { inPageTerms } from "./wording.js";

const PARTS = {
  version: "Version",
  environment: "Environment",
  symptom: "Symptom",
  conditions: "Conditions",
  exception: "Not affected",
  cause: "Cause",
  fix: "Fix",
  check: "How to check",
  account: "Its author wrote",
};

export function story(told) {
  const quote = (part) => part && quotation(part.text + (part.cut ? " …" : ""), reference(part.source));
  const ticket = (each) => el("span", reference(each.id), ` ${each.title} `, doubt(each));
  return facts([
    ["No longer stands", told.superseded, "limit"],
    ...Object.entries(PARTS).map(([name, label]) => [label, !(name === "account" && told.cause) && quote(told[name])]),
    [
      "Unknown",
      [
        told.gaps.join(", "),
        ...Object.entries(told.edge_gaps ?? {}).map(
          ([type, why]) => `${words(type).toLowerCase()}: ${inPageTerms(why)}`,
        ),
      ],
      "limit",
    ],
    ["Told in", told.tickets.map(ticket)],
    ["Gone from the code", told.gone],
    ["Lessons awaiting review", told.proposed_lessons?.map((id) => reference(id, null, href("queue", { item: id })))],
  ]);
}

export function pastChange({ id, date, title, reasons = [], story: told }) {
  return el(
    "article.statement",
    el("div.marks", el("b", reference(id, title || id)), el("span.id", [date, ...reasons].join(" · "))),
    told && story(told),
  );
}

export function ticket(card) {
  const tie = (each) =>
    el(
      "span",
      `${sentence(each.type)} `,
      reference(each.target),
      ` (${each.basis}) `,
      doubt(each),
      each.superseded && ` no longer stands: ${each.superseded}`,
    );
  const comment = (each) => quotation(each.text, [each.author, each.created?.slice(0, 10)].filter(Boolean).join(" · "));
  const more = card.comment_count - card.comments.length;
  return el(
    "article.statement",
    el("p.text", card.title),
    facts([
      ["State", card.standing],
      ["Address", outside(card.url)],
      ...["category", "environment"].map((name) => [sentence(name), card[name]]),
      ...["labels", "versions"].map((name) => [sentence(name), card[name].join(", ")]),
      ...["created", "closed", "merged"].map((name) => [sentence(name), card[name]?.slice(0, 10)]),
      ["Text", card.body],
      ["Links", card.ties.map(tie)],
      ["Comments", [...card.comments.map(comment), more && `and ${more} more`]],
    ]),
  );
}

export function doubt({ confidence }) {
  return confidence !== "certain" && chip(confidence, "caution");
}

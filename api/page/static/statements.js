// A statement, always with its grade, its conditions and whatever contests it.

import { chip, el, facts, prose, sentence, words } from "./dom.js";
import { kindChip } from "./layers.js";
import { linked, reference } from "./references.js";

const TONES = { verified: "good", candidate: "caution", gap: "caution", refused: "bad", needs_review: "caution" };
export const LESSON = {
  symptom: "Symptom",
  trigger: "Trigger",
  reason: "Cause",
  remedy: "Remedy",
  check: "How to check",
};
const LABELS = {
  aliases: "Also called",
  completion: "Complete when",
  confused_with: "Not to be confused with",
  mappings: "In code",
  missing: "missing means",
  empty: "empty means",
  on: "Join on",
  joins: "Needs",
};
const REFERENCES = ["confused_with", "checked_by", "supersedes", "source", "target", "sources", "table"];
// The text, the marks or a row of its own have these.
const SHOWN_ELSEWHERE = ["name", "definition", "verb", "blocking", "rejected_options"];

/** `marks` stand after its grade, `rows` after its facts, and `footer` below all else. */
export function statement(shown, { marks = [], rows = [], footer = null, isLinked = true } = {}) {
  const id = isLinked ? reference(shown.id, el("code", shown.id)) : el("code", shown.id);
  return el(
    "article.statement",
    el(
      "div.marks",
      kindChip(shown),
      standing(shown),
      marks,
      el("span.id", id, ` in ${shown.scopes.join(", ") || "all scopes"}`),
    ),
    el("div.text", prose(shown.text)),
    facts([
      ...limits({ ...shown.card, ...shown }),
      ...doubts(shown),
      ...lesson(shown.lesson),
      ...card(shown.card),
      ...grounds(shown),
      ...rows,
    ]),
    footer,
  );
}

export function limits({ conditions, exceptions, rejected_options: options = [] }) {
  return [
    ["Only if", conditions?.map(prose), "limit"],
    ["Not if", exceptions?.map(prose), "limit"],
    ["Turned down", options.map(({ option, reason }) => prose(option + (reason ? `, because ${reason}` : "")))],
  ];
}

export function quotation(text, ...source) {
  return el("figure", text && el("blockquote", text), el("figcaption", source));
}

function standing(shown) {
  // A contradiction or feedback states nothing, so its grade would mislead.
  const isGraded = !["contradiction", "feedback", "tombstone"].includes(shown.form);
  return [
    isGraded && chip(shown.grade, TONES[shown.grade]),
    shown.status !== "active" && chip(shown.status, TONES[shown.status] ?? "bad"),
    shown.describes !== "implementation" && chip(shown.describes),
    shown.contested && chip("contested", "bad"),
    shown.expired && chip("expired", "caution"),
    shown.card.blocking && chip("blocking", "bad"),
  ];
}

function doubts(shown) {
  const opponent = (other) =>
    el(
      "span",
      reference(other.id, other.text),
      other.conditions.length && ` (only if: ${other.conditions.join("; ")})`,
      other.has_better_evidence && ", on better evidence",
    );
  return [
    [sentence(shown.status), shown.status_reason && linked(shown.status_reason), "limit"],
    ["Superseded by", shown.superseded_by.map((id) => reference(id)), "limit"],
    ["Contested by", shown.contested_by.map(opponent), "limit"],
  ];
}

function lesson(parts) {
  if (!parts) return [];
  const named = (names) => names.map((name) => (LESSON[name] ?? "when it does not apply").toLowerCase()).join(", ");
  const ruledOut = parts.ruled_out.map(
    (each) => `${each.text} (${[each.case, each.author, each.date, "not reviewed"].filter(Boolean).join(", ")})`,
  );
  const more = parts.ruled_out_count - ruledOut.length;
  return [
    ...Object.entries(LESSON).map(([name, label]) => [label, parts[name] && prose(parts[name])]),
    ["On its card", named(parts.deeper)],
    ["Unknown", named(parts.gaps), "limit"],
    ["Learned from", parts.learned_from.map((id) => reference(id))],
    [
      "May not hold",
      Object.entries(parts.superseded).map(([id, why]) => el("span", reference(id), ` is superseded: ${why}`)),
      "limit",
    ],
    ["Ruled out", [...ruledOut, more && `and ${more} more times`]],
  ];
}

/** Every field is shown, also one that this page does not know. */
function card(fields) {
  return Object.entries(fields)
    .filter(([name]) => !SHOWN_ELSEWHERE.includes(name))
    .map(([name, values]) => [
      LABELS[name] ?? sentence(name),
      [values].flat().map((each) => value(name, name === "assertion" ? { holds: true, ...each } : each)),
      ["warnings", "caveat", "formula_missing"].includes(name) ? "limit" : "",
    ]);
}

function value(name, given) {
  if (Array.isArray(given))
    return el(
      "span",
      given.map((each, place) => [place && ", ", value(name, each)]),
    );
  if (given?.constructor !== Object) return REFERENCES.includes(name) ? reference(given) : prose(String(given));
  const parts = Object.entries(given).filter(([, part]) => part !== null && part.length !== 0);
  const label = (key) =>
    !["target", "name", "signature"].includes(key) && el("span.muted", `${LABELS[key] ?? words(key)} `);
  return el(
    "span",
    parts.map(([key, part], place) => [place && " · ", label(key), value(key, part)]),
  );
}

function grounds(shown) {
  const check = (each) =>
    el(
      "span",
      chip(each.outcome, { passed: "good", failed: "bad" }[each.outcome]),
      ` ${each.subject} at ${each.commit.slice(0, 12)}`,
      each.detail && ` (${each.detail})`,
    );
  const edges = new Map(shown.edges.map((edge) => [edge.id, edge]));
  const subject = (id, edge = edges.get(id)) =>
    edge ? el("span", reference(edge.source), ` ${edge.type} `, reference(edge.target)) : reference(id);
  return [
    ["About", ["concept", "relation"].includes(shown.form) ? [] : shown.about.map((id) => subject(id))],
    ["Derived from", shown.derived_from.map((id) => subject(id))],
    ["Evidence", shown.evidence.map(evidence)],
    ["Checks", shown.checks.map(check)],
  ];
}

function evidence({ source, quote, note, basis, lines, commit }) {
  const origin = { name: "a guess from names", person: "a person's word" }[basis] ?? basis;
  const place = [lines && `line ${lines[0]}`, commit && `at ${commit.slice(0, 12)}`, origin]
    .filter(Boolean)
    .join(" · ");
  const figure = quotation(quote ?? note, source && [reference(source), " · "], place, quote && note && ` · ${note}`);
  figure.classList.toggle("source", basis === "code");
  return figure;
}

// The fields of a statement: for editing one that awaits review, and for writing a new one from a card.

import { go } from "./address.js";
import { el, fill } from "./dom.js";
import { dropDrafts, keeping } from "./drafts.js";
import { changes, decisionBar, openDialog, showResult } from "./outcomes.js";
import { ask } from "./service.js";
import { LESSON } from "./statements.js";

const TEXTS = { name: "Name", text: "Text" };
const LISTS = {
  conditions: ["Only if", "One on each line: words, or “path src/api/”, or “version >=2”"],
  exceptions: ["Not if", "One on each line"],
  about: ["About", "A symbol, a file or a folder on each line"],
  asked_as: ["Asked as", "A question or a task on each line, by which someone would come to need it"],
};
const KINDS = ["constraint", "decision", "lesson", "definition"];

/** `parts` is an entry of an outcome's `editable`. `changed()` gives those that now differ from it. */
export function editor(key, parts) {
  const field = (name, label, value, placeholder) => {
    const input = el("textarea", { rows: 1, placeholder });
    input.value = value;
    const row = el("label", el("span", label), keeping(`${key} ${name}`, input));
    return { name, row, text: () => input.value.trim(), isChanged: () => input.value.trim() !== value };
  };
  const given = (labels) => Object.entries(labels).filter(([name]) => parts[name] != null);
  const texts = given(TEXTS).map(([name, label]) => field(name, label, parts[name]));
  const lesson = Object.entries(parts.lesson ? LESSON : {}).map(([name, label]) =>
    field(name, label, parts.lesson[name] ?? ""),
  );
  const lists = given(LISTS).map(([name, [label, hint]]) => field(name, label, parts[name].join("\n"), hint));
  const read = (fields, as = (text) => text) =>
    Object.fromEntries(fields.filter((each) => each.isChanged()).map((each) => [each.name, as(each.text())]));
  const lines = (text) => text.split(/\s*\n\s*/).filter(Boolean);
  return {
    element: el(
      "div.fields",
      [...texts, ...lists, ...lesson].map((each) => each.row),
    ),
    changed: () => ({
      ...read(texts),
      ...read(lists, lines),
      ...(lesson.some((each) => each.isChanged()) && { lesson: read(lesson) }),
    }),
  };
}

/** `subject` is `{scope, about, learned_from}`. A lesson is offered first where there is a fix to learn from. */
export function newRule({ scope, about, learned_from: fixes = [] }, rights) {
  const key = `new ${scope} ${about} ${fixes}`;
  const parts = { text: "", conditions: [], exceptions: [], about, asked_as: [] };
  const kind = el(
    "select",
    KINDS.map((each) => el("option", { selected: each === "lesson" && fixes.length > 0 }, each)),
  );
  const [fields, preview] = [editor(key, parts), el("div")];
  const send = (reason, flags) => {
    const taught = kind.value === "lesson" ? { learned_from: fixes } : {};
    // A constraint that a person writes says what the code must do, so an edit of the code does not refute it.
    const describes = kind.value === "constraint" ? "requirement" : "implementation";
    const claim = { op: "add_claim", kind: kind.value, describes, ...parts, ...taught, ...fields.changed() };
    return ask("propose", { repo: scope, operations: [claim], reason, ...flags });
  };
  async function add(reason) {
    const outcome = await dialog.writing(send(reason, { approve: rights.may_review }));
    dropDrafts(key);
    showResult(body, outcome, "Added");
  }
  const actions = [
    { label: "Preview", run: async (reason) => fill(preview, changes(await send(reason, { preview: true }))) },
    { label: rights.may_review ? "Add" : "Propose", style: "primary", run: add },
  ];
  fields.element.prepend(el("label", el("span", "Kind"), keeping(`${key} kind`, kind)));
  const body = el("div", fields.element, preview, decisionBar(key, actions));
  const dialog = openDialog("New rule", body, () => go());
  body.querySelector("textarea").focus();
}

// What a write would do or did, and the dialog in which an undo or a retraction is previewed and then confirmed.

import { go, lens } from "./address.js";
import { notes } from "./answers.js";
import { button, chip, el, failure, fill, heading, lazily, section } from "./dom.js";
import { learnNames, reference } from "./references.js";
import { ask } from "./service.js";
import { statement } from "./statements.js";

export const AS_IT_STANDS = "as it stands";

/** `footer` may add controls to a statement. */
export function changes(outcome, footer = () => null) {
  for (const { after, change } of outcome.changes) {
    learnNames([after], { onlyProposed: outcome.once_approved && change === "added" });
  }
  const duplicate = ({ of, id, text, similarity }) =>
    el(
      "p.duplicate",
      reference(id, text),
      el("span.muted", ` is ${Math.round(similarity * 100)}% like `),
      reference(of),
    );
  const isUnchanged = outcome.changes.every((each) => each.change === AS_IT_STANDS);
  const title = isUnchanged ? "As it stands" : outcome.once_approved ? "What would change" : "What changed";
  return [
    notes(outcome.notes.filter(Boolean)),
    section("May duplicate or contradict", outcome.duplicates.map(duplicate)),
    section(
      title,
      outcome.changes.map((each) => altered(each, outcome, footer(each.after))),
    ),
    section(
      "As a consequence",
      outcome.dependants.map((each) => altered(each, outcome)),
    ),
  ];
}

function altered({ change, before, after, grade_once_approved: grade }, outcome, footer = null) {
  const marks = grade && el("span.muted", `${grade} once approved`);
  const wasOther = before && change.startsWith("changed");
  return el(
    "div.altered",
    change !== AS_IT_STANDS && el("p.change", outcome.once_approved ? "Would be " : "Was ", changeInWords(change)),
    statement(after, { marks, footer }),
    wasOther && el("details", { open: true }, el("summary", "Before"), statement(before)),
  );
}

export function changeInWords(change) {
  return change.replace(/^needs_review/, "flagged").replace(/^changed (?!at )/, "changed: ");
}

export function verdict(outcome, done) {
  const texts = {
    pending: "Not in effect yet: it awaits review",
    unchanged: "Nothing changed",
  };
  return texts[outcome.state] ?? `${done} in revision ${outcome.revision}`;
}

export function riskChip({ risk }) {
  return risk === "high" && chip("high risk", "bad");
}

/** Buttons and a reason. Each action is `{label, style, needsReason, run(reason)}`, and one runs at a time. */
export function decisionBar(actions) {
  const reason = el("textarea", { rows: 1, "aria-label": "Reason", placeholder: "Reason" });
  const problem = el("div");
  async function act(action, { currentTarget }) {
    if (action.needsReason && !reason.value.trim()) {
      fill(problem, failure(new Error("Give a reason first.")));
      return reason.focus();
    }
    fill(problem);
    bar.disabled = true;
    await action.run(reason.value.trim() || undefined).catch((error) => fill(problem, failure(error)));
    bar.disabled = false;
    if (problem.firstChild) currentTarget.focus();
  }
  const buttons = actions.filter(Boolean).map((each) => button(each.label, (event) => act(each, event), each.style));
  const bar = el("fieldset.decision", problem, el("div.row", reason, buttons));
  return bar;
}

export function undo(target, then = go) {
  const title = `Undo ${/^r?\d+$/.test(target) ? "revision" : "back to"} ${target}`;
  const fields = { target, repo: lens().repo };
  confirmAfterPreview({ title, label: "Undo", done: "Undone", command: "undo", fields, then });
}

export function retract(id, then = go) {
  const fields = { id, reason: "(your reason)" };
  confirmAfterPreview({
    title: `Retract ${id}`,
    label: "Retract",
    done: "Retracted",
    command: "retract",
    fields,
    then,
  });
}

function confirmAfterPreview({ title, label, done, command, fields, then }) {
  let sent = null;
  const close = button("Close", () => dialog.close(), "quiet");
  async function run(reason) {
    sent = ask(command, { ...fields, reason });
    const outcome = await sent;
    const result = heading("h2.verdict", verdict(outcome, done));
    fill(body, result, changes(outcome));
    result.focus();
  }
  const body = lazily(async () => {
    const preview = await ask(command, { ...fields, preview: true });
    const action = { label, style: "danger", needsReason: "reason" in fields, run };
    return [changes(preview), decisionBar([action])];
  });
  function onclose() {
    dialog.remove();
    // Also if it is closed while the write is under way. The dialog has shown a failure.
    sent?.then(
      () => then(),
      () => {},
    );
  }
  const dialog = el("dialog", { "aria-label": title, onclose }, el("div.title", el("h1", title), close), body);
  document.body.append(dialog);
  dialog.showModal();
}

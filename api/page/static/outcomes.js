// What a write would do or did, the buttons that decide it, and the dialogs in which it is previewed.

import { go, lens } from "./address.js";
import { notes } from "./answers.js";
import { diffs } from "./diffs.js";
import { button, chip, el, facts, failure, fill, heading, lazily, prose, section } from "./dom.js";
import { dropDrafts, earlierReasons, keeping, rememberReason } from "./drafts.js";
import { learnNames, reference } from "./references.js";
import { ask } from "./service.js";
import { statement } from "./statements.js";

const AS_IT_STANDS = "as it stands";

/** `footer` may add controls to a statement. */
export function changes(outcome, footer = () => null) {
  for (const { after, change } of outcome.changes) {
    learnNames([after], { onlyProposed: outcome.once_approved && change === "added" });
  }
  const causes = outcome.causes ?? [];
  learnNames(causes);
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
    outcome.once_approved &&
      facts([
        ["High risk", outcome.risk_reasons?.map((each) => prose(`${each[0].toUpperCase()}${each.slice(1)}.`)), "limit"],
      ]),
    notes(outcome.notes.filter(Boolean)),
    section("May duplicate or contradict", outcome.duplicates.map(duplicate)),
    section(
      title,
      outcome.changes.map((each) => altered(each, outcome, footer(each.after))),
    ),
    section(
      "Because of",
      causes.map((each) => statement(each)),
    ),
    diffs("What changed in the code", outcome.diffs),
    section(
      "As a consequence",
      outcome.dependants.map((each) => altered(each, outcome)),
    ),
  ];
}

function altered({ change, before, after, grade_once_approved: grade, ...rest }, outcome, footer = null) {
  const rows = [
    ["Asked as", rest.asked_as],
    ["No longer asked as", rest.no_longer_asked_as],
  ];
  const marks = grade && el("span.muted", `${grade} once approved`);
  const wasOther = before && change.startsWith("changed");
  return el(
    "div.altered",
    change !== AS_IT_STANDS && el("p.change", outcome.once_approved ? "Would be " : "Was ", changeInWords(change)),
    statement(after, { marks, rows, footer }),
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

export function riskChip({ risk, risk_reasons: reasons = [] }) {
  return risk === "high" && el("span", { title: reasons.join("; ") }, chip("high risk", "bad"));
}

/**
 * Buttons and a reason, which is kept under `key` until it is used. Each action is `{label, style, key, needsReason,
 * run(reason)}`, and one runs at a time. One with `press` in place of `run` is a plain button.
 */
export function decisionBar(key, actions) {
  const id = `reasons-${Math.random()}`;
  const reason = keeping(`${key} reason`, el("input", { "aria-label": "Reason", placeholder: "Reason", list: id }));
  const problem = el("div");
  // The action that waits for a reason, and the earlier reason that it was offered.
  let [waiting, offered] = [null, null];
  async function act(action, control) {
    if (action !== waiting?.action && reason.value === offered) reason.value = "";
    const text = reason.value.trim();
    if (action.needsReason && !text) {
      [waiting, offered] = [{ action, control }, earlierReasons()[0] ?? ""];
      reason.value = offered;
      fill(
        problem,
        el("p.muted", { role: "alert" }, `Give a reason, and press Enter to ${action.label.toLowerCase()}.`),
      );
      reason.focus({ preventScroll: true });
      return reason.select();
    }
    fill(problem);
    bar.disabled = true;
    try {
      await action.run(text || undefined);
      dropDrafts(`${key} reason`);
      if (action.needsReason) rememberReason(text);
    } catch (error) {
      fill(problem, failure(error));
    }
    bar.disabled = false;
    if (problem.firstChild) control.focus();
  }
  reason.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || event.isComposing || event.repeat) return;
    event.preventDefault();
    if (waiting) act(waiting.action, waiting.control);
    else reason.blur();
  });
  const control = (each) =>
    button(each.label, each.press ?? ((event) => act(each, event.currentTarget)), each.style, each.key);
  const earlier = el(
    "datalist",
    { id },
    earlierReasons().map((each) => el("option", { value: each })),
  );
  const bar = el("fieldset.decision", problem, el("div.row", reason, earlier, actions.filter(Boolean).map(control)));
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
  const run = async (reason) => showResult(body, await dialog.writing(ask(command, { ...fields, reason })), done);
  const body = lazily(async () => {
    const preview = await ask(command, { ...fields, preview: true });
    const bar = decisionBar(title, [{ label, style: "danger", needsReason: "reason" in fields, run }]);
    setTimeout(() => takeKeys(bar, "reason" in fields));
    return [changes(preview), bar];
  });
  const dialog = openDialog(title, body, then);
}

/** Lets Enter confirm a dialog. Where that needs a reason and none is typed, it asks for one. */
export function takeKeys(bar, needsReason) {
  const control = bar.querySelector("button");
  control.focus({ preventScroll: true });
  if (needsReason && !bar.querySelector("input").value.trim()) control.click();
}

export function showResult(body, outcome, done) {
  const result = heading("h2.verdict", verdict(outcome, done));
  fill(body, result, changes(outcome));
  result.focus();
}

/** `then` runs once it is closed, if a request that was passed to `writing` has succeeded. */
export function openDialog(title, body, then) {
  let sent = null;
  function onclose() {
    dialog.remove();
    // Also if it is closed while the write is under way. The dialog has shown a failure.
    sent?.then(
      () => then(),
      () => {},
    );
  }
  const close = () => dialog.close();
  const head = el("div.title", el("h1", title), button("Close", close, "quiet"));
  const dialog = el("dialog", { "aria-label": title, onclose }, head, body);
  document.body.append(dialog);
  dialog.showModal();
  return { close, writing: (request) => (sent = request) };
}

// One item of the queue: its evidence, its preview, what can be decided, and what was decided last.

import { go, here } from "./address.js";
import { notes } from "./answers.js";
import { button, chip, el, facts, failure, fill, heading, prose, section, shortened } from "./dom.js";
import { dropDrafts, hasDrafts } from "./drafts.js";
import { editor } from "./editor.js";
import { changes, decisionBar, retract, riskChip, undo, verdict } from "./outcomes.js";
import { reference } from "./references.js";
import { ask } from "./service.js";
import { limits } from "./statements.js";
import { inPageTerms } from "./wording.js";

export const KINDS = {
  proposal: { title: "Proposal", approve: ["Approve", "Approved"], reject: ["Reject", "Rejected"] },
  needs_review: { title: "Flagged statement", tone: "caution", approve: ["It still holds", "Confirmed"] },
  contradiction: { title: "Contradiction", tone: "bad", reject: ["Both can be true", "Dismissed"] },
  feedback: { title: "Feedback", approve: ["Accept", "Accepted"], reject: ["Reject", "Rejected"] },
};

let last = null;

export function byline({ author, written_by: writer }) {
  return [writer, author].filter(Boolean).join(" for ");
}

export async function detail(context) {
  const { id, item, signal } = context;
  const outcome = await ask("review/show", { id }, signal).catch((error) => ({ error }));
  const isOpen = item && (outcome.error || outcome.state === "pending");
  const title = el(
    "div.title",
    heading("h1", isOpen ? KINDS[item.kind].title : "This does not await review"),
    isOpen && riskChip(outcome),
    el("code.id", id),
  );
  const panel = el("div.panel.detail");
  if (!isOpen) {
    const said = section("It proposed", (outcome.proposed ?? []).map(inBrief));
    return fill(panel, title, outcome.error ? failure(outcome.error) : [changes(outcome), said]);
  }
  const kind = KINDS[item.kind];
  const origin = facts([
    ["By", byline(item)],
    ["From", item.lead && `a lead of the kind ${item.lead}, of value ${item.value.toFixed(2)}`],
    [item.kind === "feedback" ? "Verdict" : "Why", item.kind !== "needs_review" && item.reason && prose(item.reason)],
  ]);
  if (outcome.error) {
    // What cannot be previewed cannot be approved, but it can be turned down.
    const { code, message } = outcome.error;
    const retry = !["forbidden", "stale_proposal", "not_found"].includes(code) && (() => go());
    const said = section("In brief", item.statements.map(inBrief), item.statement_count);
    const bar = decisions({ ...kind, approve: null }, context);
    return fill(panel, title, origin, failure(new Error(`No preview: ${message}`), retry), said, bar);
  }
  const canRetract = (shown) => context.rights.may_propose && item.kind !== "proposal" && shown.form !== item.kind;
  const afterRetraction = () => go(here({ item: context.next }));
  const footer = (shown) =>
    canRetract(shown) &&
    button("Retract…", () => retract(shown.id, afterRetraction), "danger", item.kind === "needs_review" && "r");
  // The heading has said what the contradiction is.
  const sides = item.kind === "contradiction" ? { ...outcome, changes: outcome.changes.slice(1) } : outcome;
  const form = editing(id, outcome.editable ?? []);
  const bar = decisions(kind, context, outcome.revision, form);
  return fill(panel, title, origin, form.element, changes(sides, footer), bar);
}

export function inBrief(queued) {
  const marks = el(
    "div.marks",
    [queued.op, queued.kind, queued.grade].filter(Boolean).map((each) => chip(each)),
  );
  return el("article.statement", marks, el("div.text", prose(queued.text)), facts(limits(queued)));
}

/** The editor of an item. It is open from the start if edits were typed and left. */
function editing(id, editable) {
  const [key, element] = [`${id} edit`, el("div.editor")];
  let editors = [];
  function open() {
    if (!editors.length) {
      editors = editable.map((parts) => ({ parts, ...editor(`${key} ${parts.operation}`, parts) }));
      const several = ({ parts, element: fields }, place) =>
        el("details", { open: !place }, el("summary", shortened(parts.name ?? parts.text ?? "", 80) || "Edit"), fields);
      fill(
        element,
        editors.length > 1 ? editors.map(several) : editors[0].element,
        el("div.row", el("p.muted", "Ctrl+Enter approves it as edited. Its evidence stays."), button("Discard", close)),
      );
    }
    const first = element.querySelector("textarea");
    first.focus();
    first.selectionStart = first.value.length;
  }
  function close() {
    dropDrafts(key);
    editors = [];
    fill(element);
  }
  if (editable.length && hasDrafts(key)) open();
  const edits = () => editors.map(({ parts, changed }) => ({ operation: parts.operation, ...changed() }));
  return { element, open: editable.length && open, edits };
}

/** Approval names the `revision` that is shown, so that it cannot confirm a flag or an edit that came since. */
function decisions(kind, { id, item, next, rights }, revision, form) {
  // The service has the last word: without the role, one may still withdraw a proposal or approve one's own preference.
  const isOwn = rights.may_propose && item.kind === "proposal" && item.author === rights.user;
  const mayApprove = rights.may_review || (isOwn && item.statements.every((each) => each.kind === "preference"));
  if (!rights.may_review && !isOwn)
    return el("p.decision.muted", "This token may read the queue. Deciding needs the role reviewer.");
  const fields = { approve: () => ({ base_revision: revision, edits: form.edits() }), reject: () => ({}) };
  const action = (command, [label, done], rest) => ({
    label,
    key: command[0],
    async run(reason) {
      const outcome = await ask(`review/${command}`, { id, reason, ...fields[command]() });
      dropDrafts(id);
      decided(outcome, done, item);
      go(here({ item: next }));
    },
    ...rest,
  });
  const actions = [
    kind.approve && mayApprove && form.open && { label: "Edit", key: "e", press: form.open },
    kind.approve && mayApprove && action("approve", kind.approve, { style: "primary" }),
    kind.reject &&
      action("reject", rights.may_review ? kind.reject : ["Withdraw", "Withdrawn"], {
        style: "danger",
        needsReason: true,
      }),
  ];
  return actions.some(Boolean) && decisionBar(id, actions);
}

/** The next view of the queue tells of it. */
export function decided(outcome, done, item = null) {
  last = { outcome, done, item };
}

export function forgetDecision() {
  last = null;
}

export function lastDecision() {
  if (!last) return null;
  const { outcome, done, item } = last;
  const made = outcome.changes.map((each) => each.after).filter(Boolean);
  const flagged = [...made, ...outcome.dependants.map((each) => each.after)].filter(
    (each) => each.status === "needs_review",
  );
  const contested = made.filter((each) => each.contested);
  const refusal = ([id, why]) => el("li", el("a", { href: here({ item: id }) }, id), `: ${inPageTerms(why)}`);
  const refused = Object.entries(outcome.refused ?? {});
  function afterUndo() {
    forgetDecision();
    go(here({ item: item?.id }));
  }
  return el(
    "div.last",
    { role: "status" },
    el(
      "div.row",
      el("b", verdict(outcome, done)),
      item && el("span.gist", reference(item.id, made[0]?.text ?? item.statements[0]?.text ?? item.text)),
      flagged.length && chip(`${flagged.length} flagged`, "caution"),
      contested.length && chip(`${contested.length} contested`, "bad"),
      ["applied", "rejected"].includes(outcome.state) &&
        button("Undo…", () => undo(outcome.revision, afterUndo), "", "u"),
    ),
    notes(outcome.notes),
    refused.length && el("ul.notes", el("li", el("b", `${refused.length} not decided`)), refused.map(refusal)),
  );
}

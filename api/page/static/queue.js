// The review queue, and the chosen item with its evidence, its preview and what can be decided.

import { go, here, href, lens } from "./address.js";
import { basis, limitOr, showMore } from "./answers.js";
import { button, chip, count, el, facts, failure, fill, heading, lazily, section, sentence } from "./dom.js";
import { AS_IT_STANDS, changes, decisionBar, retract, riskChip, undo, verdict } from "./outcomes.js";
import { ask } from "./service.js";
import { limits } from "./statements.js";

const KINDS = {
  proposal: { title: "Proposal", approve: ["Approve", "Approved"], reject: ["Reject", "Rejected"] },
  needs_review: { title: "Flagged statement", tone: "caution", approve: ["It still holds", "Confirmed"] },
  contradiction: { title: "Contradiction", tone: "bad", reject: ["Both can be true", "Dismissed"] },
  feedback: { title: "Feedback", approve: ["Accept", "Accepted"], reject: ["Reject", "Rejected"] },
};

export async function queueView({ fields, rights, signal }) {
  const limit = limitOr(50);
  const load = () => ask("review/list", { repo: lens().repo, limit }, signal);
  const queue = await load();
  const id = fields.item ?? queue.items[0]?.id;
  const list = el("div.list", listing(queue, id, limit, rights));
  const relist = () =>
    fill(
      list,
      lazily(async () => listing(await load(), id, limit, rights)),
    );
  const item = queue.items.find((each) => each.id === id);
  const next = queue.items[queue.items.indexOf(item) + 1]?.id;
  const empty = el(
    "div.panel.empty",
    heading("h1", "Nothing awaits review"),
    el("p", "Proposals, contradictions, flagged statements and feedback arrive here."),
  );
  return el("div.queue", list, id ? await detail({ id, item, next, rights, relist, signal }) : empty);
}

function listing(queue, chosen, limit, rights) {
  return [
    el("h2", "Awaiting review", count(queue.items.length, queue.total)),
    el(
      "ol",
      { "aria-label": "Queue" },
      queue.items.map((item) => entry(item, item.id === chosen)),
    ),
    queue.total > queue.items.length && showMore(limit),
    basis(queue),
    rights.may_propose && undoForm(),
  ];
}

function entry(item, isChosen) {
  const [first] = item.statements;
  const isOne = first && item.statement_count === 1;
  const what =
    item.statement_count > 1 && item.kind === "proposal" ? `${item.statement_count} operations` : first?.kind;
  const op = isOne && first.op && !/^(add_|link)/.test(first.op) && `${sentence(first.op)}: `;
  const link = el(
    "a",
    { href: here({ item: item.id }), "aria-current": isChosen && "true" },
    el(
      "span.marks",
      chip(item.kind, KINDS[item.kind].tone),
      riskChip(item),
      el("span.muted", [what, item.author].filter(Boolean).join(" · ")),
    ),
    el("span.gist", op && el("b", op), isOne ? first.text : item.text),
    isOne && facts(limits(first)),
  );
  return el("li", link);
}

function undoForm() {
  const target = el("input", {
    required: true,
    "aria-label": "Revision or snapshot to undo",
    placeholder: "revision or snapshot",
  });
  function onsubmit(event) {
    event.preventDefault();
    undo(target.value.trim());
  }
  return el("form.row", { onsubmit }, target, el("button", "Preview undo"));
}

async function detail(context) {
  const { id, item, signal } = context;
  const outcome = await ask("review/show", { id }, signal).catch((error) => ({ error }));
  const kind = item?.kind ?? kindOf(outcome);
  const panel = el("div.panel.detail");
  const head = [
    el(
      "div.title",
      heading("h1", outcome.error && !item ? "Review" : KINDS[kind].title),
      riskChip(outcome),
      el("code.id", id),
    ),
    item &&
      kind !== "needs_review" &&
      facts([
        ["By", item.author],
        [kind === "feedback" ? "Verdict" : "Why", item.reason],
      ]),
  ];
  if (outcome.error) {
    // What cannot be previewed cannot be approved, but it can be turned down.
    const { code, message } = outcome.error;
    const retry = !["forbidden", "stale_proposal", "not_found"].includes(code) && (() => go());
    const asked = item && [
      section("In brief", item.statements.map(inBrief), item.statement_count),
      decisions(panel, { ...KINDS[kind], approve: null }, context),
    ];
    return fill(panel, head, failure(new Error(`No preview: ${message}`), retry), asked);
  }
  if (outcome.state !== "pending")
    return fill(panel, head, el("p.verdict", "This no longer awaits review"), changes(outcome));
  const canRetract = (shown) => context.rights.may_propose && kind !== "proposal" && shown.form !== kind;
  const footer = (shown) =>
    canRetract(shown) && button("Retract…", () => retract(shown.id, () => go(here({ item: null }))), "danger");
  // The heading has said what the contradiction is.
  const sides = kind === "contradiction" ? { ...outcome, changes: outcome.changes.slice(1) } : outcome;
  return fill(panel, head, changes(sides, footer), decisions(panel, KINDS[kind], context, outcome.revision));
}

function inBrief(queued) {
  const marks = el(
    "div.marks",
    [queued.op, queued.kind, queued.grade].filter(Boolean).map((each) => chip(each)),
  );
  return el("article.statement", marks, el("p.text", queued.text), facts(limits(queued)));
}

/** Of an item that was linked to, and is not in the list. */
function kindOf({ changes: [first] = [] }) {
  if (first?.change !== AS_IT_STANDS) return "proposal";
  return first.after.form in KINDS ? first.after.form : "needs_review";
}

/** Approval names the `revision` that is shown, so that it cannot confirm a flag that was raised since. */
function decisions(panel, kind, context, revision) {
  const { id, item, rights } = context;
  // The service has the last word: without the role, one may still withdraw a proposal or approve one's own preference.
  const isOwn = rights.may_propose && item?.kind === "proposal" && item.author === rights.user;
  const isPersonal = isOwn && item.statements.every((each) => each.kind === "preference");
  if (!rights.may_review && !isOwn)
    return el("p.decision.muted", "This token may read the queue. Deciding needs the role reviewer.");
  const fields = { approve: { id, base_revision: revision }, reject: { id } };
  const action = (command, [label, done], rest) => ({
    label,
    run: async (reason) => decided(panel, await ask(`review/${command}`, { ...fields[command], reason }), done, context),
    ...rest,
  });
  const actions = [
    kind.approve && (rights.may_review || isPersonal) && action("approve", kind.approve, { style: "primary" }),
    kind.reject &&
      action("reject", rights.may_review ? kind.reject : ["Withdraw", "Withdrawn"], {
        style: "danger",
        needsReason: true,
      }),
  ];
  return actions.some(Boolean) && decisionBar(actions);
}

/** The next item does not take its place by itself: a second click would approve what nobody has read. */
function decided(panel, outcome, done, { id, next, relist }) {
  const result = heading("h1.verdict", verdict(outcome, done));
  const afterUndo = () => go(href("queue", { item: outcome.state === "rejected" && id }));
  const controls = [
    button("Next item", () => go(here({ item: next })), "primary"),
    ["applied", "rejected"].includes(outcome.state) && button("Undo…", () => undo(outcome.revision, afterUndo)),
  ];
  fill(panel, el("div.title", result, el("span.row", controls)), changes(outcome));
  result.focus();
  relist();
}

// The review queue with its filters, beside the chosen item.

import { go, here, lens } from "./address.js";
import { basis, limitOr, MOST, showMore } from "./answers.js";
import { chip, count, el, facts, heading, prose, sentence, words } from "./dom.js";
import { onSubmit } from "./frame.js";
import { byline, detail, KINDS, lastDecision } from "./item.js";
import { riskChip, undo } from "./outcomes.js";
import { selection } from "./selection.js";
import { ask } from "./service.js";
import { limits } from "./statements.js";

const CHOICES = { kind: "Any kind", source: "Any source", folder: "Any folder" };

export async function queueView({ fields, rights, signal }) {
  const limit = limitOr(50);
  const names = [...Object.keys(CHOICES), "search"];
  const filters = { repo: lens().repo, ...Object.fromEntries(names.map((name) => [name, fields[name]])) };
  const load = (asked) => ask("review/list", asked, signal);
  const queue = await load({ ...filters, limit });
  const id = fields.item ?? queue.items[0]?.id;
  const place = queue.items.findIndex((each) => each.id === id);
  // A link may lead to an item that the list does not show.
  const item = queue.items[place] ?? (id && (await load({ search: id })).items.find((each) => each.id === id));
  if (place === limit - 1 && queue.total > limit && limit < MOST) location.replace(here({ limit: limit + 50 }));
  const next = (queue.items[place + 1] ?? queue.items[place - 1])?.id;
  const chosen = rights.may_review && selection(queue, filters, () => load({ ...filters, limit: MOST }));
  const list = el(
    "div.list",
    el("h2", "Awaiting review", count(queue.total, queue.unfiltered)),
    queue.unfiltered && filterForm(queue, fields),
    queue.total && chosen?.bar,
    el(
      "ol",
      { "aria-label": "Queue" },
      queue.items.map((each) => el("li", chosen && chosen.box(each, each.id === id), entry(each, each.id === id))),
      queue.total > queue.items.length && el("li", showMore(limit)),
    ),
    basis(queue),
    rights.may_propose && undoForm(),
  );
  const shown = id ? await detail({ id, item, next, rights, signal }) : empty(queue, names);
  return el("div.queue", list, el("div.chosen", lastDecision(), shown));
}

function empty(queue, filters) {
  const everything = here(Object.fromEntries(filters.map((name) => [name, null])));
  return el(
    "div.panel.empty",
    heading("h1", queue.unfiltered ? "Nothing passes these filters" : "Nothing awaits review"),
    queue.unfiltered
      ? el("a", { href: everything }, `Show all ${queue.unfiltered}`)
      : el("p", "Proposals, contradictions, flagged statements and feedback arrive here."),
  );
}

function filterForm(queue, fields) {
  const apply = () => go(here({ ...Object.fromEntries(new FormData(form)), item: null, limit: null }));
  function choice([name, any]) {
    const counts = { ...(fields[name] && { [fields[name]]: queue.total }), ...queue.choices[name] };
    const option = ([value, number]) =>
      el(
        "option",
        { value, selected: value === fields[name] },
        `${name === "kind" ? words(value) : value} (${number})`,
      );
    const attributes = { name, "aria-label": sentence(name), onchange: apply };
    return el("select", attributes, el("option", { value: "" }, any), Object.entries(counts).map(option));
  }
  const label = "Search the queue";
  const form = el(
    "form.narrowing",
    el("input", { name: "search", type: "search", value: fields.search, "aria-label": label, placeholder: label }),
    Object.entries(CHOICES).map(choice),
  );
  return onSubmit(form, apply);
}

function entry(item, isChosen) {
  const [first] = item.statements;
  const isOne = first && item.statement_count === 1;
  const what =
    item.statement_count > 1 && item.kind === "proposal" ? `${item.statement_count} operations` : first?.kind;
  const op = isOne && first.op && !/^(add_|link)/.test(first.op) && `${sentence(first.op)}: `;
  return el(
    "a",
    { href: here({ item: item.id }), "aria-current": isChosen && "true" },
    el(
      "span.marks",
      item.kind !== "proposal" && chip(item.kind, KINDS[item.kind].tone),
      riskChip(item),
      el("span.muted", [what, byline(item)].filter(Boolean).join(" · ")),
    ),
    el("span.gist", op && el("b", op), prose(isOne ? first.text : item.text)),
    isOne && facts(limits(first)),
  );
}

function undoForm() {
  const target = el("input", {
    required: true,
    "aria-label": "Revision or snapshot to undo",
    placeholder: "revision or snapshot",
  });
  return onSubmit(el("form.row", target, el("button", "Preview undo")), () => undo(target.value.trim()));
}

// Choosing many items of the queue, and deciding them in one revision.

import { go, here } from "./address.js";
import { button, counted, el, failure, fill } from "./dom.js";
import { decided, inBrief } from "./item.js";
import { decisionBar, openDialog, takeKeys } from "./outcomes.js";
import { ask } from "./service.js";

// By id: the item, and the revision at which it was listed. It lasts while the filters stay the same.
const selected = new Map();
let selectedUnder = "";

export function selection(queue, filters, loadAll) {
  const listed = new Set(queue.items.map((each) => each.id));
  if (selectedUnder !== (selectedUnder = JSON.stringify(filters))) selected.clear();
  if (queue.total === listed.size) for (const id of selected.keys()) if (!listed.has(id)) selected.delete(id);
  const boxes = new Map();
  const all = el("input", { type: "checkbox", "data-key": "X", onchange: () => selectAll().catch(fail) });
  const [label, actions] = [el("span"), el("span.row")];
  const fail = (error) => fill(actions, failure(error));
  async function selectAll() {
    const { items, revision } = !all.checked ? { items: [] } : queue.total > listed.size ? await loadAll() : queue;
    selected.clear();
    for (const item of items) selected.set(item.id, { item, revision });
    update();
  }
  function update() {
    for (const [id, box] of boxes) box.checked = selected.has(id);
    all.checked = selected.size > 0;
    fill(label, selected.size ? `${counted(selected.size)} selected` : "Select all");
    fill(
      actions,
      selected.size && [
        button("Approve…", () => confirm("approve"), "", "A"),
        button("Reject…", () => confirm("reject"), "danger", "R"),
      ],
    );
  }
  function box(item, isChosen) {
    function onchange({ target }) {
      if (target.checked) selected.set(item.id, { item, revision: queue.revision });
      else selected.delete(item.id);
      update();
    }
    const attributes = { type: "checkbox", "aria-label": `Select ${item.id}`, "data-key": isChosen && "x", onchange };
    boxes.set(item.id, el("input", { ...attributes, checked: selected.has(item.id) }));
    return boxes.get(item.id);
  }
  update();
  return { box, bar: el("div.selection", el("label", all, label), actions) };
}

function summary({ item }) {
  const more = item.statement_count - item.statements.length;
  return [
    (item.statements.length ? item.statements : [item]).map(inBrief),
    more && el("p.muted", `and ${counted(more, "more operation")}`),
  ];
}

/** Shows all that would be decided, with its conditions, before it is. */
function confirm(decision) {
  const [entries, isRejection] = [[...selected.values()], decision === "reject"];
  const [label, done] = isRejection ? ["Reject", "Rejected"] : ["Approve", "Approved"];
  async function run(reason) {
    const ids = entries.map(({ item }) => item.id);
    const read = Math.min(...entries.map(({ revision }) => revision));
    const outcome = await dialog.writing(ask("review/decide", { ids, decision, reason, base_revision: read }));
    selected.clear();
    decided(outcome, `${done} ${counted(ids.length - Object.keys(outcome.refused ?? {}).length, "item")}`);
    dialog.close();
  }
  const action = { label, style: isRejection ? "danger" : "primary", needsReason: isRejection, run };
  const bar = decisionBar("selection", [action]);
  const dialog = openDialog(`${label} ${counted(entries.length, "item")}`, el("div", entries.map(summary), bar), () =>
    go(here({ item: null })),
  );
  takeKeys(bar, isRejection);
}

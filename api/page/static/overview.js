// A repo's first screen: its brief, what its memory holds and lacks, and what agents used.

import { href, lens } from "./address.js";
import { basis, notes } from "./answers.js";
import { button, chip, counted, el, facts, heading, prose, sentence } from "./dom.js";
import { newRule } from "./editor.js";
import { reference } from "./references.js";
import { ask } from "./service.js";

export async function overviewView({ rights, signal }) {
  const answer = await ask("review/overview", { repo: lens().repo }, signal);
  const { scope, waiting } = answer;
  const title = el(
    "div.title",
    heading("h1", scope ?? "Repos and projects"),
    waiting
      ? el("a.button.primary", { href: href("queue") }, `Review ${counted(waiting, "item")}`)
      : el("span.muted", "Nothing awaits review"),
    scope && rights.may_propose && button("New rule…", () => newRule({ scope, about: [] }, rights)),
  );
  if (!scope) return el("div.column", title, scopes(answer.scopes));
  return el(
    "div.card.overview",
    title,
    el("div", notes(answer.notes), holdings(answer), answer.brief && untaught(answer), used(answer)),
    el("div", answer.brief && part("Brief", "From its files and history. Nobody reviewed it.", brief(answer.brief))),
    basis(answer),
  );
}

function scopes(list) {
  const row = ({ scope, statements, waiting }) => [
    el("a", { href: href("overview", { repo: scope }) }, scope),
    el(
      "span",
      counted(statements, "statement"),
      waiting && [" · ", el("a", { href: href("queue", { repo: scope }) }, `${waiting} to review`)],
    ),
  ];
  if (!list.length) return el("p.panel.empty", prose("Nothing is indexed yet. Run `lorebase init` in a checkout."));
  return el("div.statement.scopes", facts(list.map(row)));
}

function part(title, remark, content) {
  return el(
    "section",
    { "aria-label": title },
    el("h2", title),
    el("div.statement", content, remark && el("p.muted", prose(remark))),
  );
}

function holdings({ statements, flagged, sources }) {
  const figures = (counts) => Object.entries(counts).map(([name, number]) => [sentence(name), counted(number)]);
  const doubted = flagged && el("a", { href: href("queue", { kind: "needs_review" }) }, counted(flagged));
  const remark = !Object.keys(statements).length && "No statement yet. `lorebase study` has your agent propose some.";
  const tile = ([label, figure]) => figure && el("li", el("b", figure), label);
  return part("What the memory holds", remark, [
    el("ul.tiles", [...figures(statements), ["Flagged", doubted]].map(tile)),
    el("ul.tiles.muted", figures(sources).map(tile)),
  ]);
}

function untaught({ untaught: places }) {
  const entry = ({ id, fixes, last, proposed }) =>
    el(
      "li",
      reference(id, el("code", id.slice(id.indexOf(":") + 1))),
      el(
        "p.muted",
        `${fixes} fixes, the last on ${last}`,
        proposed && [" · ", el("a", { href: href("queue", { search: id }) }, `${proposed} to review`)],
      ),
    );
  const remark = !places.length && "Nothing, as far as fixes are recognised.";
  return part("Fixed repeatedly, with no lesson yet", remark, el("ul", places.map(entry)));
}

function used({ used: statements, runs }) {
  const entry = ({ id, text, status, recalled, applied, harmed }) =>
    el(
      "li",
      reference(id, prose(text)),
      el("span.muted", ` read ${recalled}, applied ${applied} `),
      harmed && chip(`harmed ${harmed}`, "bad"),
      status !== "active" && chip(status, "caution"),
    );
  const remark = statements.length
    ? `In ${counted(runs, "task run")}. Reads outside a run are not logged.`
    : "No task run has read a statement. Reads outside a run are not logged.";
  return part("What agents used", remark, el("ul", statements.map(entry)));
}

/** Of a repo, a folder or a file. */
export function brief(told) {
  const place = (path) => reference(`${told.repo}:${path}`, el("code", path));
  const aside = (text) => text && el("span.muted", ` ${text}`);
  const people = (authors) => authors.map((each) => `${each.name} ${each.commits}`).join(", ");
  const command = ({ command: line, folder, source }) =>
    el("span", el("code", folder ? `cd ${folder} && ${line}` : line), aside(source !== line && source));
  const commands = Object.entries(Object.groupBy(told.commands, (each) => each.purpose));
  const module = (each) => el("span", place(each.path), aside(each.summary || each.defines.join(", ")));
  const more = told.module_count - told.modules.length;
  return facts([
    ["It is", told.description],
    ["Modules", [...told.modules.map(module), more && `and ${more} more`]],
    [
      "Entry points",
      told.entry_points.slice(0, 5).map((each) => el("span", el("code", each.target), aside(each.kind))),
    ],
    ...commands.map(([purpose, list]) => [sentence(purpose), list.slice(0, 3).map(command)]),
    ["Fixed lately", told.fixes.map((each) => el("span", place(each.path), aside(each.fixes)))],
    ["Owned by", told.code_owners.map((each) => el("span", each.owners.join(" "), aside(each.pattern)))],
    ["Authors lately", people(told.authors_lately)],
    ["Authors in all", people(told.authors)],
    ["Changes with", told.changes_with.map((each) => el("span", place(each.path), aside(each.shared)))],
    ["Conventions", told.conventions.map(place)],
  ]);
}

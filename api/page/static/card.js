// The card of any node: what it is, what is known about it, its neighbourhood and its history.

import { go, here, href, isPresent, lens } from "./address.js";
import { basis, limitOr, notes, showMore } from "./answers.js";
import { diffs } from "./diffs.js";
import { button, chip, el, facts, failure, heading, lazily, prose, section, sentence, shortened } from "./dom.js";
import { newRule } from "./editor.js";
import { reviewLink } from "./gaps.js";
import { kindChip, layerOf } from "./layers.js";
import { changeInWords, retract, undo } from "./outcomes.js";
import { brief } from "./overview.js";
import { neighbourhood } from "./picture.js";
import { lastWords, learnNames, linked, reference, shortId } from "./references.js";
import { ask } from "./service.js";
import { statement } from "./statements.js";
import { doubt, pastChange, story, ticket } from "./stories.js";

const MOST_LINES_OPEN = 25;
const INWARD = {
  DEFINES: "Defined in",
  IMPORTS: "Imported by",
  CALLS: "Called by",
  USES: "Used by",
  EXTENDS: "Extended by",
  OVERRIDES: "Overridden by",
  PROVIDES: "Provided by",
  CONSUMES: "Consumed by",
  TESTS: "Tested by",
  MOVED_TO: "Moved from",
  ABOUT: "Subject of",
  DERIVED_FROM: "Source of",
  IMPLEMENTED_BY: "Implements",
  CHECKED_BY: "Checks",
  SUPPORTED_BY: "Evidence for",
  SUPERSEDES: "Superseded by",
  MENTIONS: "Mentioned in",
  LEARNED_FROM: "Taught",
  CAUSED_AT: "Cause of",
  SURFACED_AT: "Showed",
  INTRODUCED_BY: "Introduced",
  FIXED_BY: "Fixes",
};

export async function cardView(context) {
  const [id, limit] = [context.fields.id ?? "", limitOr(10)];
  let node;
  try {
    node = await ask("resolve", { ...lens(), id, depth: "evidence", limit }, context.signal);
  } catch (error) {
    if (error.code !== "not_found") throw error;
    return withoutCard(id, error, context);
  }
  const isPlace = ["repo", "folder"].includes(node.kind);
  learnNames([node.statement, ...node.claims].filter(Boolean));
  const lists = listsOf(node);
  const isCut = [...lists, ...node.links.map((group) => [null, group.edges, group.total])].some(
    ([, items, total]) => total > items.length,
  );
  return el(
    "div.card",
    el(
      "div.title",
      kindChip(node),
      heading("h1", titleOf(node)),
      el("code.id", node.address ?? shortId(node.id)),
      ruleButton(node, context.rights),
    ),
    el(
      "div.known",
      notes(node.notes),
      itself(node, context.rights),
      diffs("Diff", node.diffs),
      lists.map((list) => section(...list)),
      isCut && showMore(limit),
    ),
    el(
      "div.around",
      !isPlace && neighbourhood(node.id, context.signal),
      node.brief &&
        section(
          "Brief",
          [el("div.statement", brief(node.brief))].filter((each) => each.firstChild),
        ),
      links(node),
      !isPlace &&
        lazily(async () => history(await ask("history", { ...lens(), id: node.id }, context.signal), context)),
    ),
    basis(node),
  );
}

/** What was retracted, was rejected or is only proposed has no card, but it has a history. */
async function withoutCard(id, error, context) {
  const past = await ask("history", { ...lens(), id }, context.signal).catch(() => null);
  if (!past) return el("div.column", heading("h1", shortId(id)), failure(error));
  const last = lastWords(past);
  const standing = last && (last.isWaiting ? "awaits review" : changeInWords(last.change));
  return el(
    "div.column",
    el("div.title", heading("h1", last ? "Not in effect" : shortId(id)), last && el("code.id", id)),
    last
      ? el(
          "article.statement",
          el("div.text", prose(last.text)),
          facts([["Standing", linked(standing), "limit"]]),
          last.isWaiting && el("a.button", { href: href("queue", { item: id }) }, "Review"),
        )
      : notes([error.message]),
    await history(past, context),
  );
}

/** A rule is about the card's code, table or concept. From a fix it is a lesson, about where that was fixed. */
function ruleButton(node, rights) {
  const scope = node.statement?.scopes[0] ?? node.id.split(/[:@#]/)[0];
  const fixedAt = node.links.filter((each) => each.type === "FIXED_AT").flatMap((each) => each.edges);
  const subject = node.incident
    ? {
        about: fixedAt.map((each) => each.target).filter((id) => !node.incident.gone.includes(id)),
        learned_from: [node.id],
      }
    : { about: node.kind === "repo" ? [] : [node.id] };
  const isSubject = node.statement ? node.statement.form !== "claim" : layerOf(node) !== "sources";
  const open = () => newRule({ scope, ...subject }, rights);
  return rights.may_propose && isPresent() && isSubject && button("New rule…", open, "", "n");
}

function titleOf(node) {
  return node.statement?.form === "claim" ? shortened(node.statement.text, 70) : node.name || shortId(node.id);
}

function itself(node, rights) {
  const shown = node.statement;
  const canRetract = rights.may_propose && isPresent() && ["active", "needs_review"].includes(shown?.status);
  const controls = shown && [reviewLink(shown), canRetract && button("Retract…", () => retract(node.id), "danger")];
  const written = node.provenance;
  const about = facts([
    ["Signature", node.signature && el("code", node.signature)],
    ["Says", node.doc],
    ["Under", node.headings.join(" › ")],
    ["Lines", node.ranges.map(([first, last]) => `${first}–${last}`).join(", ")],
    ["Written", [node.date, node.author].filter(Boolean).join(" by ")],
    ["Moved from", node.moved_from],
    ["Former ids", node.former_ids],
    [
      "Recorded",
      written &&
        `in revision ${written.revision}${written.actor ? ` by ${written.actor}` : ""}${written.commit ? `, from ${written.commit.slice(0, 12)}` : ""}`,
    ],
  ]);
  return [
    shown && statement(shown, { isLinked: false, footer: el("div.row", controls) }),
    node.ticket && ticket(node.ticket),
    node.incident && el("article.statement", story(node.incident)),
    (about || node.excerpt.length) && el("article.statement", about, source(node.excerpt)),
  ];
}

function source(lines) {
  const code = el(
    "pre.source",
    { tabindex: 0 },
    lines.map((line) => el("span", { "data-line": line.number }, `${line.text}\n`)),
  );
  return lines.length && el("details", { open: lines.length <= MOST_LINES_OPEN }, el("summary", "Source"), code);
}

/** Each is a title, its entries, and how many there are in all. */
function listsOf(node) {
  const passage = (hit) =>
    el(
      "article.statement",
      el("div.marks", el("b", reference(hit.id, hit.title)), doubt(hit), el("code.id", hit.address)),
      el("p.summary", hit.lead),
    );
  const told = new Set(node.incidents.map((each) => each.id));
  const why = node.why.filter((each) => !told.has(each.id));
  return [
    ["Known about it", node.claims.map((each) => statement(each)), node.claim_count],
    ["What broke here before", node.incidents.map(pastChange), node.incident_count],
    ["Why it is here", why.map(pastChange), why.length],
    ["Mentioned in", node.mentioned_in.map(passage), node.mention_count],
    [node.statement ? "Written in" : "Sections", node.sections.map(passage), node.section_count],
    [
      "Possibly called by",
      node.possible_callers.map((each) => el("p", reference(each.id), ` ${each.reason}`)),
      node.possible_caller_count,
    ],
  ];
}

function links(node) {
  const rows = node.links.map(({ type, direction, edges, total }) => {
    const end = (edge) =>
      el(
        "span",
        reference(direction === "out" ? edge.target : edge.source),
        edge.by && ` (${edge.by})`,
        " ",
        doubt(edge),
        edge.observed && chip("observed", "good"),
      );
    const label = direction === "out" ? sentence(type) : (INWARD[type] ?? `Target of ${type}`);
    return [
      label,
      [...edges.map(end), total > edges.length && `and ${(total - edges.length).toLocaleString("en")} more`],
    ];
  });
  return rows.length && el("section", el("h2", "Links"), el("div.statement", facts(rows)));
}

async function history({ events, notes: remarks }, { rights, signal }) {
  const newest = events.at(-1);
  // Only the service knows what it can undo: not an `index`, for one.
  const works = () =>
    ask("undo", { target: newest.revision, preview: true }, signal).then(
      () => true,
      () => false,
    );
  const canUndo = newest.status && rights.may_propose && isPresent() && (await works());
  const earlier = (event) => events.findLast((each) => each.id === event.id && each.revision < event.revision);
  const wasOther = (event) =>
    earlier(event) && earlier(event).text !== event.text && el("blockquote", `It said: ${earlier(event).text}`);
  const entry = (event) =>
    el(
      "li",
      el(
        "a",
        { href: here({ known_at: event.revision }), title: "Show what was known then" },
        `Revision ${event.revision}`,
      ),
      el(
        "div",
        el("p", linked(changeInWords(event.change))),
        event.change.startsWith("changed ") && event.status && wasOther(event),
        el(
          "p.muted",
          [event.time.slice(0, 19).replace("T", " ") + " UTC", event.actor, event.reason].filter(Boolean).join(" · "),
        ),
      ),
      event === newest && canUndo && button("Undo…", () => undo(newest.revision, go)),
    );
  return el(
    "section",
    { "aria-label": "History" },
    el("h2", "History"),
    notes(remarks),
    el("ol.history.statement", events.toReversed().map(entry)),
  );
}

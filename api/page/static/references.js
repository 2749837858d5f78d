// Links to cards. An id that is only a hash is shown by the name of what it stands for.

import { href, lens } from "./address.js";
import { el, fill, prose, shortened } from "./dom.js";
import { ask } from "./service.js";

const HASHED = /^((claim|concept|relation|section|source)-|[^:@]+@(fix-)?)[0-9a-f]+$/;
const HASHED_IN_TEXT = /\b((?:claim|concept|relation|section|source)-[0-9a-f]{12,})\b/;
const MOST_LOOKUPS = 40;

let names = new Map();
let proposed = new Set();
let lookups = 0;

/** Names depend on the time and on the token, so each view starts without any. */
export function forgetNames() {
  [names, proposed, lookups] = [new Map(), new Set(), 0];
}

export function learnNames(statements, { onlyProposed = false } = {}) {
  for (const each of statements) {
    names.set(each.id, Promise.resolve(each.card?.name ?? each.text));
    if (onlyProposed) proposed.add(each.id);
    else proposed.delete(each.id);
  }
}

export function shortId(id) {
  return id.replace(/(@[0-9a-f]{12})[0-9a-f]{28,52}$/, "$1");
}

/** What is only proposed has no card yet, and an edge has none. */
export function reference(id, label = null, address = href("node", { id })) {
  const hasCard = !proposed.has(id) && !/^edge-[0-9a-f]{24}$/.test(id);
  const link = el(hasCard ? "a" : "span", { href: hasCard && address, title: id }, label ?? breakable(shortId(id)));
  if (!label && HASHED.test(id)) nameOf(id).then((name) => name && fill(link, prose(shortened(name, 90))));
  return link;
}

/** A text in which each id that is only a hash becomes a link. */
export function linked(text) {
  return el(
    "span",
    text.split(HASHED_IN_TEXT).map((part, place) => (place % 2 ? ["“", reference(part), "”"] : prose(part))),
  );
}

/** The last words of what has no card, because it was retracted, was rejected or is only proposed. */
export function lastWords({ id, events }) {
  const own = events.filter((each) => each.id === id);
  const proposal = events.findLast((each) => each.id === `proposal/${id}`);
  const last = proposal?.status === "active" ? proposal : (own.at(-1) ?? proposal);
  return last?.status && { ...last, text: last.text.replace(/^added: /, ""), isWaiting: last.status === "active" };
}

function breakable(id) {
  const parts = id.split(/(?<=::|\/)/);
  return el(
    "code",
    parts.map((part, place) => [place && el("wbr"), part]),
  );
}

/** Without a name the id stays, and its card says why. */
async function nameOf(id) {
  if (!names.has(id) && lookups++ < MOST_LOOKUPS) {
    const inEffect = ask("resolve", { ...lens(), id, limit: 1 }).then((node) => node.address ?? node.name);
    const ended = async () => lastWords(await ask("history", { ...lens(), id })).text;
    names.set(
      id,
      inEffect.catch(ended).catch(() => null),
    );
  }
  return names.get(id);
}

/** A tracker's address is a user's text too, and must not be a script. */
export function outside(url) {
  return url && (/^https?:\/\//i.test(url) ? el("a", { href: url, rel: "noreferrer", target: "_blank" }, url) : url);
}

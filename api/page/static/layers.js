// Which layer a node belongs to. page.css has their colours.

import { el, words } from "./dom.js";

export const LAYERS = ["semantic", "code", "bug", "sources"];

const KINDS = {
  code: ["repo", "folder", "file", "symbol", "function", "class", "field", "test", "contract", "table", "column"],
  bug: ["incident", "lesson"],
  sources: ["commit", "ticket", "pull_request", "section"],
};

/** A team may add kinds of concepts and claims, so its id tells a statement from anything else of that kind. */
export function layerOf({ id, kind }) {
  if (/^(claim|concept)-[0-9a-f]+$/.test(id)) return kind === "lesson" ? "bug" : "semantic";
  if (/^source-[0-9a-f]+$/.test(id)) return "sources";
  return Object.keys(KINDS).find((layer) => KINDS[layer].includes(kind)) ?? "semantic";
}

export function kindChip(node) {
  return el(`span.chip.kind.${layerOf(node)}`, words(node.kind));
}

// Builds elements. A string only ever becomes a text node.

import { inPageTerms } from "./wording.js";

// Such characters would let a text read otherwise than it is stored.
const UNSEEN = /[\0-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g;

export function visible(text) {
  return String(text).replace(UNSEEN, (each) => `\\u${each.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

/** `el("a.chip", {href}, "text")`. The attributes may be left out, and empty children are dropped. */
export function el(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes.filter(Boolean));
  const attributes = children[0]?.constructor === Object ? children.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value != null && value !== false) element.setAttribute(name, value === true ? "" : value);
  }
  return fill(element, children);
}

export function fill(element, ...children) {
  const kept = children.flat(Infinity).filter(Boolean);
  element.replaceChildren(...kept.map((child) => (child instanceof Node ? child : visible(child))));
  return element;
}

/** `key` presses it. The second click of a double click does not, since another button may lie there by then. */
export function button(label, act, style = "", key = null) {
  const onclick = (event) => event.detail < 2 && act(event);
  return el(`button.${style}`, { type: "button", onclick, "data-key": key, "aria-keyshortcuts": key }, label);
}

/** Text in which code, between backticks or in a fence, is shown as code. */
export function prose(text) {
  const part = (each, place) => {
    if (place % 2 === 0) return each;
    return each.startsWith("```")
      ? el("code.block", each.replace(/^```.*\n|\s*```\n?$/g, ""))
      : el("code.inline", each.slice(1, -1));
  };
  return el("span", text.split(/(```.*\n[^]*?```\n?|`[^`\n]+`)/).map(part));
}

export function counted(number, noun = "") {
  return `${number.toLocaleString("en")} ${noun}${noun && number !== 1 ? "s" : ""}`.trim();
}

export function chip(label, tone = "") {
  return el(`span.chip.${tone}`, words(label));
}

export function heading(tag, ...children) {
  return el(tag, { tabindex: -1 }, ...children);
}

export function words(name) {
  return name.replaceAll("_", " ");
}

export function sentence(name) {
  return words(name)
    .toLowerCase()
    .replace(/^./, (first) => first.toUpperCase());
}

export function shortened(text, most) {
  const letters = [...text.replace(/\s+/g, " ")];
  return letters.length > most ? `${letters.slice(0, most - 1).join("")}…` : letters.join("");
}

/** From `[label, value or values, tone]`. A row without a value is left out. */
export function facts(rows) {
  const filled = rows
    .map(([label, values, tone = ""]) => [label, [values].flat().filter(Boolean), tone])
    .filter(([, values]) => values.length);
  const row = ([label, values, tone]) =>
    el(
      `div.${tone}`,
      el("dt", label),
      values.map((each) => el("dd", each)),
    );
  return filled.length && el("dl.facts", filled.map(row));
}

/** Nothing for an empty list. It says so if the list is only the beginning. */
export function section(title, items, total = items.length) {
  return items.length && el("section", el("h2", title, count(items.length, total)), items);
}

export function count(shown, total) {
  return el("span.count", shown < total ? `${shown} of ${total.toLocaleString("en")}` : String(total));
}

export function failure(error, retry) {
  const message = prose(inPageTerms(error.message));
  return el("div.failure", { role: "alert" }, message, retry && button("Try again", retry));
}

/** A part that loads by itself, and shows its own failure. */
export function lazily(load) {
  const slot = el("div");
  async function run() {
    fill(slot, el("p.muted", "Loading…")).setAttribute("aria-busy", "true");
    fill(slot, await load().catch((error) => failure(error, run))).removeAttribute("aria-busy");
  }
  run();
  return slot;
}

// Lets the user in, and shows the view that the address names.

import { current, go, here } from "./address.js";
import { cardView } from "./card.js";
import { el, failure, fill, heading } from "./dom.js";
import { onSubmit, showFrame, wireFrame } from "./frame.js";
import { gapsView } from "./gaps.js";
import { queueView } from "./queue.js";
import { forgetNames } from "./references.js";
import { searchView } from "./search.js";
import { ask, enter, Refusal, signIn, token } from "./service.js";

const VIEWS = new Map(Object.entries({ queue: queueView, search: searchView, node: cardView, gaps: gapsView }));
const main = document.querySelector("main");
let showing = new AbortController();

async function show() {
  showing.abort();
  const { signal } = (showing = new AbortController());
  // Nothing of the last view can be approved while the next one loads.
  main.inert = true;
  main.ariaBusy = "true";
  document.querySelector("dialog")?.close();
  forgetNames();
  const content = await view(signal).catch((error) =>
    el(
      "div.column",
      heading("h1", "This cannot be shown"),
      failure(error, () => go()),
    ),
  );
  if (signal.aborted) return;
  fill(main, content);
  main.inert = false;
  main.ariaBusy = null;
  document.title = `${main.querySelector("h1").textContent} · Lorebase`;
  main.querySelector(".list [aria-current]")?.scrollIntoView({ block: "nearest" });
  // Whoever is choosing a scope or typing keeps their place.
  if (!document.activeElement.matches("header select, #lens input"))
    main.querySelector(".sign-in input, h1[tabindex]").focus();
}

async function view(signal) {
  const { as: actor, code } = current().fields;
  if (actor || code) history.replaceState(null, "", here({ as: null, code: null }));
  let rights;
  try {
    await enter(actor, code);
    rights = await ask("review/rights", {}, signal);
  } catch (error) {
    if (error.code !== "unauthorized") throw error;
    return signInForm((token() || code) && error);
  }
  showFrame(rights);
  const { view: name, fields } = current();
  if (!VIEWS.has(name)) throw new Refusal(`There is no view named ${name}.`);
  return VIEWS.get(name)({ fields, rights, signal });
}

function signInForm(refusal) {
  showFrame(null);
  const secret = el("input", { type: "password", required: true, autocomplete: "off" });
  // The service's own words tell a program to set a variable.
  const problem = el("div", refusal && failure(new Error(refusal.message.replace(/; set LOREBASE_TOKEN.*/, ""))));
  const form = el(
    "form.panel.sign-in",
    el("h1", "Sign in"),
    el(
      "p.muted",
      "An admin makes a token with ",
      el("code", "lorebase token create"),
      ". On your own machine, ",
      el("code", "lorebase review open"),
      " lets you in.",
    ),
    problem,
    el("label", "Token", secret),
    el("button.primary", "Sign in"),
  );
  return onSubmit(form, () => {
    try {
      signIn(secret.value.trim());
      go();
    } catch (error) {
      fill(problem, failure(error));
    }
  });
}

wireFrame();
addEventListener("hashchange", show);
show();

// Lets the user in, and shows the view that the address names.

import { current, go, here } from "./address.js";
import { cardView } from "./card.js";
import { el, failure, fill, heading } from "./dom.js";
import { onSubmit, showFrame, wireFrame } from "./frame.js";
import { gapsView } from "./gaps.js";
import { forgetDecision } from "./item.js";
import { overviewView } from "./overview.js";
import { queueView } from "./queue.js";
import { forgetNames } from "./references.js";
import { leavePlace } from "./scrolling.js";
import { searchView } from "./search.js";
import { ask, enter, Refusal, signIn, token } from "./service.js";

const VIEWS = new Map(
  Object.entries({ overview: overviewView, queue: queueView, search: searchView, node: cardView, gaps: gapsView }),
);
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
  const takePlace = leavePlace();
  fill(main, content);
  main.inert = false;
  main.ariaBusy = null;
  document.title = `${main.querySelector("h1").textContent} · Lorebase`;
  takePlace();
  // Whoever is choosing a scope or typing keeps their place.
  if (!document.activeElement.matches("header select, #lens input"))
    main.querySelector(".sign-in input, h1[tabindex]").focus({ preventScroll: true });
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
  if (name !== "queue") forgetDecision();
  if (!VIEWS.has(name)) throw new Refusal(`There is no view named ${name}.`);
  return VIEWS.get(name)({ fields, rights, signal });
}

function signInForm(refusal) {
  showFrame(null);
  const secret = el("input", { type: "password", required: true, autocomplete: "off" });
  forgetDecision();
  const problem = el("div", refusal && failure(refusal));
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

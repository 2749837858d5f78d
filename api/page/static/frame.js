// What stands around every view: search, the scope, the two time axes, the theme, and keys.

import { current, go, here, href, isPresent, lens } from "./address.js";
import { el, fill } from "./dom.js";
import { signOut, token } from "./service.js";

const THEME = "lorebase-theme";
const ALWAYS_NOW = ["overview", "queue"];
const byId = (id) => document.getElementById(id);

export function wireFrame() {
  const [search, form] = [byId("search"), byId("lens")];
  onSubmit(search, () => go(href("search", { q: search.elements.q.value.trim() })));
  onSubmit(form, () =>
    go(here(Object.fromEntries([...new FormData(form)].map(([name, text]) => [name, text.trim()])))),
  );
  form.elements.repo.addEventListener("change", () => go(here({ repo: form.elements.repo.value, item: null })));
  byId("now").addEventListener("click", () => go(here({ at: null, known_at: null })));
  byId("skip").addEventListener("click", () => document.querySelector("main").focus());
  byId("sign-out").addEventListener("click", () => {
    signOut();
    go();
  });
  addEventListener("keydown", onKey);
  wireTheme();
}

/** `rights` is null while nobody is let in. */
export function showFrame(rights) {
  for (const part of document.querySelectorAll("[data-signed-in]")) part.hidden = !rights;
  byId("sign-out").hidden = !token();
  if (!rights) return;
  const { view, fields } = current();
  for (const link of document.querySelectorAll("[data-view]")) {
    link.href = href(link.dataset.view);
    link.ariaCurrent = link.dataset.view === view ? "page" : null;
  }
  if (view === "search") byId("search").elements.q.value = fields.q ?? "";
  fill(
    byId("user"),
    rights.user,
    !rights.may_review && el("span.muted", rights.may_propose ? " · may propose" : " · reads only"),
  );
  showLens(rights.scopes, view);
}

export function onSubmit(form, act) {
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    act();
  });
  return form;
}

function showLens(scopes, view) {
  const { elements, classList } = byId("lens");
  const { repo = "", at = "", known_at: knownAt = "" } = lens();
  fill(
    elements.repo,
    [...new Set(["", ...scopes, repo])].map((each) => el("option", { value: each }, each || "All")),
  );
  [elements.repo.value, elements.at.value, elements.known_at.value] = [repo, at, knownAt];
  byId("now").hidden = isPresent();
  classList.toggle("past", !isPresent());
  fill(
    byId("tense"),
    !isPresent() &&
      (ALWAYS_NOW.includes(view) ? `The ${view} is always that of now.` : "You are not looking at the present."),
  );
}

/** Besides `/`, `j` and `k`, a key presses the control that has it as its `data-key`. */
function onKey(event) {
  const { key, target } = event;
  const place = document.querySelector("dialog") ?? document.querySelector("main");
  const isTyping = target.closest("input:not([type=checkbox]), textarea, select");
  if (event.isComposing) return;
  if (key === "Enter" && (event.ctrlKey || event.metaKey) && target.closest(".fields") && !event.repeat)
    return place.querySelector(".decision .primary")?.click();
  if (key === "Escape" && isTyping) return target.blur();
  if (isTyping || place.matches("dialog") || event.ctrlKey || event.metaKey || event.altKey) return;
  const control = [...place.querySelectorAll("[data-key]")].find((each) => each.dataset.key === key);
  if (key === "/") {
    event.preventDefault();
    byId("search").elements.q.select();
  } else if (key === "j" || key === "k") {
    const links = [...document.querySelectorAll(".queue .list li > a:not(.more)")];
    links[links.findIndex((link) => link.ariaCurrent) + (key === "j" ? 1 : -1)]?.click();
  } else if (control) {
    event.preventDefault();
    // A key that is held down, or pressed while the next item loads, must not decide what nobody has read.
    if (!event.repeat && !place.inert) control.click();
  }
}

function wireTheme() {
  const system = matchMedia("(prefers-color-scheme: dark)");
  const isDark = () => (localStorage.getItem(THEME) ?? (system.matches ? "dark" : "light")) === "dark";
  function apply() {
    document.documentElement.style.colorScheme = isDark() ? "dark" : "light";
    fill(byId("theme"), isDark() ? "Light" : "Dark");
    dispatchEvent(new Event("themechange"));
  }
  byId("theme").addEventListener("click", () => {
    // Back at the system's theme, the page follows the system again.
    if (isDark() !== system.matches) localStorage.removeItem(THEME);
    else localStorage.setItem(THEME, isDark() ? "light" : "dark");
    apply();
  });
  system.addEventListener("change", apply);
  apply();
}

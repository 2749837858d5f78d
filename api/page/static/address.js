// All that the page shows follows from its address, `#/VIEW?FIELDS`, so links, reloading and Back work.

const LENS = ["repo", "at", "known_at"];

export function current() {
  const [, view, query] = location.hash.match(/^#?\/?([^?]*)\??(.*)$/s);
  return { view: view || "overview", fields: Object.fromEntries(new URLSearchParams(query)) };
}

/** The scope and the two times. They go with every read, and stay from view to view. */
export function lens() {
  const { fields } = current();
  return Object.fromEntries(LENS.filter((name) => fields[name]).map((name) => [name, fields[name]]));
}

export function isPresent() {
  return !lens().at && !lens().known_at;
}

export function href(view, fields = {}) {
  const query = new URLSearchParams(Object.entries({ ...lens(), ...fields }).filter(([, value]) => value));
  return `#/${view}${query.size ? `?${query}` : ""}`;
}

/** This view, with some fields changed. */
export function here(changes = {}) {
  const { view, fields } = current();
  return href(view, { ...fields, ...changes });
}

/** Shows it anew even if the page is there already. */
export function go(address = here()) {
  if (address === location.hash) dispatchEvent(new HashChangeEvent("hashchange"));
  else location.hash = address;
}

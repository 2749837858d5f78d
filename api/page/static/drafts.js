// What was typed and not yet sent, and the reasons that were given. Both last as long as the tab.

const [DRAFT, REASONS] = ["lorebase-draft ", "lorebase-reasons"];
const MOST_REASONS = 10;

/** The field gets back what was typed into it under this key. */
export function keeping(key, field) {
  field.value = sessionStorage.getItem(DRAFT + key) ?? field.value;
  field.addEventListener("input", () => sessionStorage.setItem(DRAFT + key, field.value));
  return field;
}

export function hasDrafts(prefix) {
  return draftsUnder(prefix).length > 0;
}

export function dropDrafts(prefix) {
  for (const key of draftsUnder(prefix)) sessionStorage.removeItem(key);
}

function draftsUnder(prefix) {
  return Object.keys(sessionStorage).filter((key) => key.startsWith(DRAFT + prefix));
}

/** The newest first. */
export function earlierReasons() {
  return JSON.parse(sessionStorage.getItem(REASONS) ?? "[]");
}

export function rememberReason(reason) {
  sessionStorage.setItem(REASONS, JSON.stringify([...new Set([reason, ...earlierReasons()])].slice(0, MOST_REASONS)));
}

// The page's line to the service: the same `POST /v1/<command>` and the same token as any other client.

const TOKEN = "lorebase-token";
const ACTOR = "lorebase-actor";

export class Refusal extends Error {
  constructor(message, code = "error") {
    super(message);
    this.code = code;
  }
}

/** A token lasts as long as its tab. It is no cookie, so no other site can make the browser send it. */
export function token() {
  return sessionStorage.getItem(TOKEN);
}

export function signIn(secret) {
  if (!/^[\x20-\x7e]+$/.test(secret)) throw new Refusal("This has characters that no token has.");
  sessionStorage.setItem(TOKEN, secret);
}

/** Also forgets what was typed. */
export function signOut() {
  sessionStorage.clear();
}

/** What `lorebase review open` put in the link: the owner's name, and a one-time code. */
export async function enter(actor, code) {
  if (actor) localStorage.setItem(ACTOR, actor);
  if (code) signIn((await post("review/entry", { code })).token);
}

export function ask(command, fields = {}, signal = null) {
  const headers = { "Lorebase-Actor": encodeURIComponent(localStorage.getItem(ACTOR) ?? "anonymous") };
  if (token()) headers.Authorization = `Bearer ${token()}`;
  return post(`v1/${command}`, fields, headers, signal);
}

async function post(path, fields, headers = {}, signal = null) {
  const typed = { ...headers, "Content-Type": "application/json" };
  const reply = await fetch(path, { method: "POST", body: JSON.stringify(fields), headers: typed, signal }).catch(
    () => null,
  );
  const answer = await reply?.json().catch(() => null);
  // A view that was left gets neither an answer nor a failure to show.
  if (signal?.aborted) return new Promise(() => {});
  if (!reply) throw new Refusal("The Lorebase service does not answer.", "unavailable");
  if (reply.ok && answer) return answer;
  throw new Refusal(
    answer?.message ?? `The reply was ${reply.status}, and not one of a Lorebase service.`,
    answer?.error,
  );
}

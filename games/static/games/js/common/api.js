// Calls the API. Every request that moves money is safe to repeat, so a lost one is sent again.

import { keepDialog } from "./kept-dialog.js";
import { IN_LANGUAGE, say } from "./language.js";

const TIMEOUT_MS = 6000;
// Asked to wait longer than this, the page gives up and says so.
const LONGEST_WAIT_MS = 30_000;

const csrfTag = (page = document) => page.querySelector("meta[name=csrf-token]");
export const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

export const randomHex = () =>
  Array.from(crypto.getRandomValues(new Uint8Array(16)), (n) => n.toString(16).padStart(2, "0")).join("");

export class Refusal extends Error {
  constructor(code, message) {
    super(message);
    this.code = code;
  }
}

export const get = (path, tries = 3) => call(path, {}, tries);

// `background` marks what the page sends by itself, which does not keep the session alive.
export function post(path, body = {}, { key, background, tries = 4 } = {}) {
  const headers = { "Content-Type": "application/json", "X-CSRFToken": csrfTag().content };
  if (key) headers["Idempotency-Key"] = key;
  if (background) headers["X-Background"] = "1";
  const attempt = () => call(path, { method: "POST", headers, body: JSON.stringify(body) }, tries);
  return attempt().catch(async (error) => {
    if (error.code !== "permission_denied") throw error;
    headers["X-CSRFToken"] = await renewToken(error);
    return attempt();
  });
}

// The page's token is stale after some sign-ins. It takes a new one only for the user whom it shows.
async function renewToken(refusal) {
  const text = await fetch("/account/", { headers: { "X-Background": "1" } }).then((response) => response.text(), () => "");
  const fresh = csrfTag(new DOMParser().parseFromString(text, "text/html"));
  if (!fresh) throw new Refusal(refusal.code, say("This page is out of date, so nothing was done. Reload it."));
  if (fresh.dataset.user !== csrfTag().dataset.user) {
    throw new Refusal(refusal.code, say("Somebody else has signed in with this browser, so nothing was done. Reload the page."));
  }
  return (csrfTag().content = fresh.content);
}

let signingIn = false, toldUndone = false;

// Once, or a poll's plainer notice would replace that of the request which a person made.
function signInAgain({ method, headers }) {
  const undone = keepDialog() || (method === "POST" && !headers["X-Background"]);
  if (toldUndone || (signingIn && !undone)) return;
  [signingIn, toldUndone] = [true, undone];
  const { location } = frameElement ? parent : window; // A tile takes the whole page with it.
  location.assign(`/sign-in/?${undone ? "undone" : "ended"}=1&next=${encodeURIComponent(location.pathname + location.search)}`);
}

const unreachable = ({ method }) =>
  new Refusal("unreachable", method ? say("No answer came, so that may or may not have been done.") : say("The house cannot be reached. Try again."));

async function call(path, options, tries) {
  for (let attempt = 1; ; attempt++) {
    const { response, body } = await send(path, options);
    if (body !== undefined && response.ok) return body;
    if (response?.status === 401) signInAgain(options);
    // The house is there, and it is for the player to decide whether to wait for their wallet, or a place, again.
    const answered = response?.status < 500 || ["wallet_unavailable", "house_full"].includes(body?.error?.code);
    const refusal = body?.error && answered && new Refusal(body.error.code, body.error.message);
    if (refusal && response.status !== 429) throw refusal;
    const wait = retryAfter(response) || 300 * attempt;
    if (attempt >= tries || wait > LONGEST_WAIT_MS) throw refusal || unreachable(options);
    await pause(wait);
  }
}

// With no answer, or only a proxy's, there is no body: the same as a 503.
async function send(path, options) {
  const limit = new AbortController();
  const timer = setTimeout(() => limit.abort(), TIMEOUT_MS);
  const response = await fetch(`/api/v1/${path}`, { ...options, headers: { ...options.headers, ...IN_LANGUAGE }, signal: limit.signal }).catch(() => undefined);
  const body = await response?.json().catch(() => undefined);
  clearTimeout(timer);
  return { response, body };
}

// In milliseconds. The header holds seconds or a date.
function retryAfter(response) {
  const header = response?.headers.get("Retry-After");
  return /^\d+$/.test(header) ? 1000 * header : Date.parse(header) - Date.parse(response?.headers.get("Date"));
}

// Calls the API. Every request that moves money is safe to repeat, so a lost one is sent again.

const csrfToken = () => document.querySelector("meta[name=csrf-token]").content;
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
  const headers = { "Content-Type": "application/json", "X-CSRFToken": csrfToken() };
  if (key) headers["Idempotency-Key"] = key;
  if (background) headers["X-Background"] = "1";
  return call(path, { method: "POST", headers, body: JSON.stringify(body) }, tries);
}

async function call(path, options, tries) {
  for (let attempt = 1; ; attempt++) {
    let response, body;
    try {
      response = await fetch(`/api/v1/${path}`, { ...options, signal: AbortSignal.timeout(6000) });
      body = await response.json();
    } catch {
      // No answer, or only a proxy's: the same as a 503.
    }
    if (body && response.ok) return body;
    if (response?.status === 401) location.assign(`/sign-in/?ended=1&next=${encodeURIComponent(location.pathname)}`);
    if (body && response.status < 500) throw new Refusal(body.error.code, body.error.message);
    if (attempt >= tries) throw new Refusal("unreachable", "The house cannot be reached. Try again.");
    await pause(300 * attempt);
  }
}

// Keeps the parts of a page marked data-refresh="SECONDS" up to date, and says when it cannot.
//
// A part has an id, and is mended in place. A form is left as it is while its data-key stays, and
// so is what has been typed in it. Opened details stay open. The keyed children of a
// data-rows="WORDS" never move: a new one goes last, and one that has gone keeps its place under
// those words. While the page is stale, an element with data-stale="WORDS" shows them.

import { h } from "./common/dom.js";
import { IN_LANGUAGE, say, showTime } from "./common/language.js";

const TIMEOUT_MS = 5000;
const REFUSED = { 403: say("You may no longer see this page."), 404: say("What it shows no longer exists.") };
const CLOCK = { hour: "numeric", minute: "2-digit", second: "2-digit", timeZoneName: "short" };
const parts = [...document.querySelectorAll("[data-refresh]")];
const PERIOD_MS = 1000 * Math.min(...parts.map((part) => part.dataset.refresh));
const banner = document.body.appendChild(h("p", { id: "stale", class: "notice bad", role: "alert", hidden: true }));
let freshAt = new Date();
let asked = 0, answered = 0, waiting = 0;

const keyOf = (node) => node.dataset?.key ?? node.getAttribute?.("id");
const alike = (one, other) => one.nodeName === other.nodeName && keyOf(one) === keyOf(other);

function mend(shown, fresh) {
  if (shown.nodeType !== Node.ELEMENT_NODE) {
    if (shown.nodeValue !== fresh.nodeValue) shown.nodeValue = fresh.nodeValue;
  } else if (shown.tagName !== "FORM") {
    for (const name of shown.getAttributeNames()) if (!fresh.hasAttribute(name) && name !== "open") shown.removeAttribute(name);
    for (const { name, value } of fresh.attributes) if (shown.getAttribute(name) !== value) shown.setAttribute(name, value);
    ("rows" in fresh.dataset ? mendRows : mendChildren)(shown, fresh);
  }
}

function mendChildren(shown, fresh) {
  const wanted = [...fresh.childNodes];
  for (const old of [...shown.children]) if (keyOf(old) && !wanted.some((node) => alike(old, node))) old.remove();
  let place = shown.firstChild;
  for (const node of wanted) {
    const kept = keyOf(node) && [...shown.children].find((old) => alike(old, node));
    if (kept) while (place && place !== kept && !keyOf(place)) place = drop(place);
    if (place && alike(place, node)) {
      mend(place, node);
      place = place.nextSibling;
    } else shown.insertBefore(node, place);
  }
  while (place) place = drop(place);
}

function drop(node) {
  const next = node.nextSibling;
  node.remove();
  return next;
}

function mendRows(shown, fresh) {
  const rows = new Map([...fresh.children].map((row) => [keyOf(row) ?? row, row]));
  for (const row of [...shown.children]) {
    const key = keyOf(row), now = rows.get(key), gone = row.classList.contains("gone");
    rows.delete(key);
    if (!key) row.remove();
    else if (now && gone) row.replaceWith(now);
    else if (now) mend(row, now);
    else if (!gone) {
      row.classList.add("gone");
      for (const control of row.querySelectorAll("button, input, select")) control.disabled = true;
      (row.cells?.[0] ?? row).append(h("span", { class: "gone-words" }, fresh.dataset.rows));
    }
  }
  shown.append(...rows.values());
}

function setStale(why) {
  const words = why ? `${say("Not up to date since {time}.", { time: showTime(freshAt, CLOCK) })} ${why}` : "";
  if (banner.textContent !== words) banner.textContent = words;
  banner.hidden = !why;
  document.body.classList.toggle("stale", Boolean(why));
  if (why) for (const element of document.querySelectorAll("[data-stale]")) element.textContent = element.dataset.stale;
}

const hasTyping = () => [...document.querySelectorAll("main input:not([type=hidden])")].some((input) => input.value !== input.defaultValue);

export async function refresh() {
  const mine = ++asked, limit = new AbortController();
  const timer = setTimeout(() => limit.abort(), TIMEOUT_MS);
  waiting++;
  const response = await fetch(location.href, { headers: { "X-Background": "1", ...IN_LANGUAGE }, signal: limit.signal }).catch(() => undefined);
  const text = await response?.text().catch(() => undefined);
  waiting--;
  clearTimeout(timer);
  if (mine < answered) return;
  answered = mine;
  if (response?.redirected) return hasTyping() ? setStale(say("You have been signed out.")) : location.reload();
  const page = new DOMParser().parseFromString(text ?? "", "text/html");
  if (!parts.every(({ id }) => page.getElementById(id))) return setStale(REFUSED[response?.status] ?? say("The house cannot be reached."));
  for (const part of parts) mend(part, page.getElementById(part.id));
  freshAt = new Date();
  setStale("");
  dispatchEvent(new Event("refreshed"));
}

// A page that was hidden, or whose computer slept, is stale until it has heard again.
function tend() {
  if (document.hidden) return;
  if (banner.hidden && new Date() - freshAt > 2 * PERIOD_MS + TIMEOUT_MS) setStale(say("Catching up…"));
  if (!waiting) refresh();
}

setInterval(tend, PERIOD_MS);
document.addEventListener("visibilitychange", () => {
  if (document.hidden) for (const row of document.querySelectorAll("[data-rows] > .gone")) row.remove();
  tend();
});

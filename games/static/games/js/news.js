// Keeps a page's news of the player's tables and disputes up to date. It asks only while the page
// is in view, and often only while there is a turn to miss.

import { byId, h } from "./common/dom.js";
import { IN_LANGUAGE, say } from "./common/language.js";

const news = byId("news");
const SEATED_MS = 3000;
// A house has many more table pages open than others, and each has a feed for its own table.
const IDLE_MS = byId("table") ? 60_000 : 10_000;
let shown = news.innerHTML, timer;

function show(fresh) {
  if (fresh.innerHTML === shown) return;
  shown = fresh.innerHTML;
  const focused = news.contains(document.activeElement) && document.activeElement.getAttribute("href");
  news.replaceChildren(...fresh.childNodes);
  [...news.children].find((link) => link.getAttribute("href") === focused)?.focus();
}

async function fetchNews() {
  const response = await fetch(news.dataset.source, { headers: { "X-Background": "1", ...IN_LANGUAGE }, redirect: "manual" });
  // The page stays, with whatever has been typed into it.
  if (response.type === "opaqueredirect") {
    const href = `/sign-in/?next=${encodeURIComponent(location.pathname + location.search)}`;
    show(h("div", {}, h("a", { href }, say("Your session has ended. Sign in again"))));
  } else if (response.ok) show(new DOMParser().parseFromString(await response.text(), "text/html").getElementById("news"));
}

function wait() {
  clearTimeout(timer);
  timer = setTimeout(refresh, news.querySelector(".at") ? SEATED_MS : IDLE_MS);
}

async function refresh() {
  if (!document.hidden && navigator.onLine) await fetchNews().catch(() => {});
  wait();
}

wait();
document.addEventListener("visibilitychange", refresh);
addEventListener("focus", refresh);

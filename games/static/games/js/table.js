// The table page.

import { byId } from "./shared/dom.js";
import { Feed } from "./shared/feed.js";
import { Felt } from "./shared/felt.js";
import { commentate, showNotices } from "./shared/telling.js";
import { cueTurn, remind } from "./table/cues.js";
import { Dock } from "./table/dock.js";
import { Seal } from "./table/seal.js";
import { Seat } from "./table/seat.js";

const { table, user, player } = byId("table").dataset;
const feed = new Feed(table);
const notify = () => showNotices(feed, [seal.warning && ["bad", seal.warning]]);
const seal = new Seal(feed, user, notify);
const seat = new Seat(feed, (request) => dock.attempt(request));
const dock = new Dock(feed, seat, seal, Boolean(player));
const felt = new Felt(byId("felt"), () => feed.now(), player ? (number) => seat.buyIn(number) : null);
let shownTerms;

// The pay tables come with the page, so new terms fetch them again.
async function followTerms({ terms }) {
  const changed = shownTerms && shownTerms !== JSON.stringify(terms);
  shownTerms = JSON.stringify(terms);
  if (!changed) return;
  const page = await (await fetch(location.href, { headers: { "X-Background": "1" } })).text();
  byId("pay-tables").replaceWith(new DOMParser().parseFromString(page, "text/html").getElementById("pay-tables"));
}

feed.addEventListener("change", () => {
  const { view } = feed;
  byId("limits").textContent = `${view.limits}. Commission ${view.terms.commission_bps / 100}%.`;
  notify();
  felt.draw(view);
  dock.draw(view);
  seat.drawMenu(view);
  commentate(view.round);
  cueTurn(view);
  seal.watch(view);
  remind(view, user, seat);
  followTerms(view);
});

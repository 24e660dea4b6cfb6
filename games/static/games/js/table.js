// The table page.

import { byId } from "./common/dom.js";
import { Feed } from "./common/feed.js";
import { Felt } from "./common/felt.js";
import { commentate, showGone, showNotices } from "./common/telling.js";
import { cueTurn, remind } from "./table/cues.js";
import { Dock } from "./table/dock.js";
import { Seal } from "./table/seal.js";
import { Seat } from "./table/seat.js";

const { table, user, player, barred } = byId("table").dataset;
const feed = new Feed(table);
const notify = () => showNotices(feed, [seal.warning && ["bad", seal.warning]]);
const seal = new Seal(feed, user, notify);
const seat = new Seat(feed, (request) => dock.attempt(request));
const dock = new Dock(feed, seat, seal, Boolean(player), barred);
const felt = new Felt(byId("felt"), () => feed.now(), player && !barred ? (number) => seat.buyIn(number) : null);
let shownTerms;

// The limits and pay tables come with the page, and are fetched again when new terms take effect.
async function followTerms({ terms, terms_notice: notice, round }) {
  const [before, now] = [shownTerms, JSON.stringify([terms, notice && round?.status === "live" && round.id])];
  shownTerms = now;
  if (!before || before === now) return;
  const response = await fetch(location.href, { headers: { "X-Background": "1" } });
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  for (const fresh of page.querySelectorAll("#limits, #pay-tables")) byId(fresh.id).replaceChildren(...fresh.childNodes);
}

feed.addEventListener("gone", showGone);
feed.addEventListener("change", () => {
  const { view } = feed;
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

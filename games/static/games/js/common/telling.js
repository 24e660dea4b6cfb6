// What is told in words beside the felt: the commentary, notices, and the sum of a result.

import { byId, h, redraw } from "./dom.js";
import { signed } from "./money.js";

const SYMBOLS = { c: "♣", d: "♦", h: "♥", s: "♠" };
const KEPT_LINES = 200;
const CLOSING = { month: "short", day: "numeric", hour: "numeric", minute: "2-digit", timeZoneName: "short" };
const told = { round: null, event: -1 };

// A player may be named "As" or "2d", so the names are matched first and left alone.
function pretty(text, round) {
  const names = new Set(round.seats.map((seat) => seat.name));
  return text.replace(/(^|[ (])([2-9TJQKA][cdhs]|Jk)(?=[ ,.:)])/g, (_, before, card) =>
    before + (names.has(card) ? card : card === "Jk" ? "Joker" : card[0].replace("T", "10") + SYMBOLS[card[1]]));
}

// Adds only what is new, so that a screen reader reads each line once.
export function commentate(round, { afresh = false } = {}) {
  const box = byId("commentary");
  if (!round) return;
  if (afresh) box.replaceChildren();
  if (afresh || round.id !== told.round) {
    Object.assign(told, { round: round.id, event: -1 });
    box.append(h("p", { class: "new-round" }, `Round ${round.id}`));
  }
  for (const { event, text } of round.commentary.filter((line) => line.event > told.event)) {
    box.append(h("p", {}, pretty(text, round)));
    told.event = event;
  }
  while (box.children.length > KEPT_LINES) box.firstChild.remove();
  box.scrollTop = box.scrollHeight;
}

// `more` holds the page's own notices, each as a tone and a text.
export function showNotices({ view, connected, gone }, more = []) {
  if (gone) return showGone();
  const closesAt = view.closes_at && new Date(view.closes_at).toLocaleString([], CLOSING);
  const notices = [
    !connected && ["bad", "Reconnecting…"],
    view.fault && ["bad", "A fault has paused the table. All chips are safe."],
    view.held && ["", "The house has stopped all gaming for now."],
    view.closing ? ["", "The table closes after this round."] : view.status === "open" && closesAt && ["", `Closes ${closesAt}.`],
    view.terms_notice && ["", view.terms_notice],
    view.announcement && ["good", `Dealer: ${view.announcement}`],
    ...more,
  ].filter(Boolean);
  redraw(byId("notices"), notices, () => notices.map(([tone, text]) => h("p", { class: ["notice", tone] }, text)));
}

// What the page last drew is no longer so, and nothing on it can be used.
export function showGone() {
  for (const part of document.querySelectorAll("#felt, #dock, #orders, #seat-menu, #seal, #cue")) part.hidden = true;
  byId("dialog").close();
  redraw(byId("notices"), "gone", () =>
    h("p", { class: "notice bad" }, "This table no longer exists. ", h("a", { href: "/" }, "Go to the lobby")));
}

export function drawSum({ sum, net }) {
  const amount = (value) => h("td", { class: ["number", value > 0 ? "gain" : value < 0 && "loss"] }, signed(value));
  return h("table", { class: "sum", "aria-label": "Your result" },
    h("tbody", {}, sum.map((line) => h("tr", {}, h("td", {}, line.label), amount(line.amount)))),
    h("tfoot", {}, h("tr", {}, h("th", { scope: "row" }, "Your result"), amount(net))));
}

export const ownResult = ({ round, you }) => round?.seats.find((seat) => seat.seat === you?.round_seat)?.result;

// The notices above the felt.

import { post } from "./api.js";
import { byId, h, redraw } from "./dom.js";
import { say, showTime } from "./language.js";

const CLOSING = { month: "short", day: "numeric", hour: "numeric", minute: "2-digit", timeZoneName: "short" };
// Inside an operator's frame, a new tab would be signed out.
const target = parent === window ? "_blank" : null;
let readTerms;

// `more` holds the page's own notices, each as a tone, a text, any function that dismisses it,
// and any links, as pairs of a URL and its text.
export function showNotices(feed, more = []) {
  const { view, connected, gone } = feed;
  if (gone) return showGone(feed);
  const closesAt = view.closes_at && showTime(view.closes_at, CLOSING);
  const dismissTopUp = () => post(`${feed.path}options/`, { auto_top_up: 0 }).then((fresh) => feed.take(fresh), console.warn);
  const dismissTerms = () => {
    readTerms = view.terms_notice;
    feed.dispatchEvent(new Event("change"));
  };
  const notices = [
    !connected && ["bad", say("Reconnecting…")],
    view.fault && ["bad", say("A fault has paused the table. All chips are safe.")],
    view.held && ["", say("The house has stopped all gaming for now.")],
    view.closing ? ["", say("The table closes after this round.")] : view.status === "open" && closesAt && ["", say("Closes {time}.", { time: closesAt })],
    view.dealer_sees_cards && ["", say("The dealer sees your cards at this table, including those dealt face down.")],
    view.terms_notice && view.terms_notice !== readTerms && ["", view.terms_notice, dismissTerms],
    view.you?.top_up_notice && ["bad", view.you.top_up_notice.message, dismissTopUp],
    ...(view.round?.notes ?? []).map(({ text }) => ["", text]),
    view.announcement && ["good", say("Dealer: {announcement}", { announcement: view.announcement })],
    ...more,
  ].filter(Boolean);
  redraw(byId("notices"), notices, () => notices.map(([tone, text, onclick, links = []]) =>
    h("p", { class: ["notice", tone] }, text, links.map(([href, words], place) => [place ? " · " : " ", h("a", { href, target }, words)]),
      onclick && h("button", { class: "quiet small", onclick }, say("Dismiss")))));
}

// What the page last drew is no longer so, and nothing on it can be used.
export function showGone({ removal }) {
  for (const part of document.querySelectorAll("#felt, #dock, #orders, #seat-menu, #seal, #cue, #chat, #chat-button")) part.hidden = true;
  byId("dialog").close();
  redraw(byId("notices"), "gone", () =>
    h("p", { class: "notice bad" }, removal ?? say("This table no longer exists."), " ", h("a", { href: "/" }, say("Go to the lobby"))));
}

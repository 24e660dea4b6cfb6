// The notices above the felt.

import { byId, h, redraw } from "./dom.js";

const CLOSING = { month: "short", day: "numeric", hour: "numeric", minute: "2-digit", timeZoneName: "short" };

// `more` holds the page's own notices, each as a tone, a text, and any function that dismisses it.
export function showNotices({ view, connected, gone }, more = []) {
  if (gone) return showGone();
  const closesAt = view.closes_at && new Date(view.closes_at).toLocaleString([], CLOSING);
  const notices = [
    !connected && ["bad", "Reconnecting…"],
    view.fault && ["bad", "A fault has paused the table. All chips are safe."],
    view.held && ["", "The house has stopped all gaming for now."],
    view.closing ? ["", "The table closes after this round."] : view.status === "open" && closesAt && ["", `Closes ${closesAt}.`],
    view.terms_notice && ["", view.terms_notice],
    ...(view.round?.notes ?? []).map(({ text }) => ["", text]),
    view.announcement && ["good", `Dealer: ${view.announcement}`],
    ...more,
  ].filter(Boolean);
  redraw(byId("notices"), notices, () => notices.map(([tone, text, onclick]) =>
    h("p", { class: ["notice", tone] }, text, onclick && h("button", { class: "quiet small", onclick }, "Dismiss"))));
}

// What the page last drew is no longer so, and nothing on it can be used.
export function showGone() {
  for (const part of document.querySelectorAll("#felt, #dock, #orders, #seat-menu, #seal, #cue")) part.hidden = true;
  byId("dialog").close();
  redraw(byId("notices"), "gone", () =>
    h("p", { class: "notice bad" }, "This table no longer exists. ", h("a", { href: "/" }, "Go to the lobby")));
}

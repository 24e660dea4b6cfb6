// The way to a seat for one who has none: taking it, or waiting in line for it.

import { byId, h } from "../common/dom.js";
import { allOf, numerals, say, sayNodes } from "../common/language.js";

export function lineFacts({ waiting, seats, capacity }) {
  const place = waiting.findIndex(({ name }) => name === byId("table").dataset.name) + 1;
  return { place, until: waiting[place - 1]?.until, full: seats.length + waiting.length >= capacity };
}

// For the notices. Seated players are spared it, since it would move their felt.
export const lineInWords = (view) =>
  view?.waiting.length > 0 && !view.you?.seat && ["", say("Waiting for a seat: {names}.", { names: allOf(view.waiting.map(({ name }) => name)) })];

export function drawLine({ place, until, full }, seat) {
  const button = (label, tone, onclick) => h("button", { class: tone, onclick }, label);
  const moves = (...buttons) => h("div", { class: "row moves" }, buttons);
  const sit = button(say("Take a seat"), "primary", () => seat.buyIn());
  const leave = button(say("Leave the waiting list"), "quiet", () => seat.wait(false));
  if (until) return [h("p", { class: "why" }, sayNodes("A seat is held for you. Seconds left: {seconds}", { seconds: countdown(until, seat.feed) })), moves(sit, leave)];
  if (place) return [h("p", { class: "muted" }, say("You are number {place} in line. Keep this page or the lobby open.", { place })), moves(leave)];
  if (full) return [h("p", { class: "muted" }, say("You are watching.")), moves(button(say("Join the waiting list"), "primary", () => seat.wait(true)))];
  return moves(sit);
}

function countdown(until, feed) {
  const clock = h("b", { role: "timer" });
  const show = () => (clock.textContent = numerals(Math.max(0, Math.ceil((Date.parse(until) - feed.now()) / 1000))));
  const timer = setInterval(() => (clock.isConnected ? show() : clearInterval(timer)), 500);
  show();
  return clock;
}

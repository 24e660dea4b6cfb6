// The way to a seat for one who has none: taking it, or waiting in line for it.

import { byId, h } from "../common/dom.js";
import { allOf, numerals, say, sayNodes } from "../common/language.js";
import { guarded } from "../common/presses.js";

export function lineFacts({ waiting, seats, capacity }) {
  const place = waiting.findIndex(({ name }) => name === byId("table").dataset.name) + 1;
  return { place, until: waiting[place - 1]?.until, full: seats.length + waiting.length >= capacity };
}

// For the notices. Seated players are spared it, since it would move their felt.
export const lineInWords = (view) =>
  view?.waiting.length > 0 && !view.you?.seat && ["", say("Waiting for a seat: {names}.", { names: allOf(view.waiting.map(({ name }) => name)) })];

// A row of actions about the seat, each as its label, its function and what it stakes. The first is the main one.
export const seatActions = (...actions) => h("div", { class: "moves seat-actions" }, actions.map(([label, onclick, stake = 0], place) =>
  guarded(h("button", { class: place ? "quiet" : "primary", onclick }, label), label, () => stake)));

// Gives a line of words, and the row of actions.
export function drawLine({ place, until, full }, seat) {
  const sit = [say("Take a seat"), () => seat.buyIn()];
  const leave = [say("Leave the waiting list"), () => seat.wait(false)];
  if (until) return [h("p", { class: "why" }, sayNodes("A seat is held for you. Seconds left: {seconds}", { seconds: countdown(until, seat.feed) })), seatActions(sit, leave)];
  if (place) return [h("p", { class: "muted" }, say("You are number {place} in line. Keep any page open.", { place })), seatActions(leave)];
  return [!seat.farewell && h("p", { class: "muted" }, say("You are watching.")), seatActions(full ? [say("Join the waiting list"), () => seat.wait(true)] : sit)];
}

function countdown(until, feed) {
  const clock = h("b", { role: "timer" });
  const show = () => (clock.textContent = numerals(Math.max(0, Math.ceil((Date.parse(until) - feed.now()) / 1000))));
  const timer = setInterval(() => (clock.isConnected ? show() : clearInterval(timer)), 500);
  show();
  return clock;
}

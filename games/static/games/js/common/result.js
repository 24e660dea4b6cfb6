// What a round came to for one player, and why.

import { h } from "./dom.js";
import { say } from "./language.js";
import { signed } from "./money.js";

const BY_THE_CLOCK = {
  check: say("You ran out of time, and checked."),
  fold: say("You ran out of time, and folded."),
  pass: say("You ran out of time, and passed."),
};

export const timeOutInWords = (action) => BY_THE_CLOCK[action] ?? say("You ran out of time.");

export const voidInWords = ({ id, void_reason: reason }) =>
  (reason ? say("Round {id} was void ({reason}). Every stake went back.", { id, reason }) : say("Round {id} was void. Every stake went back.", { id }));

// The player's sum, if there is one yet, and in `notes` what the sum does not say.
export function ownResult({ round, you }) {
  const mine = round?.seats.find((seat) => seat.seat === you?.round_seat);
  if (!mine) return null;
  const beaten = round.wins.flatMap((win) => win.beats).find(({ seat }) => seat === mine.seat);
  const notes = [
    mine.timed_out && timeOutInWords(you.timed_out),
    beaten && say("Your hand was beaten: {why}.", { why: beaten.why }),
    round.status === "void" && voidInWords(round),
  ].filter(Boolean);
  return mine.result || notes.length ? { ...mine.result, notes } : null;
}

export function drawResult({ sum, net, notes }) {
  const amount = (value) => h("td", { class: ["number", value > 0 ? "gain" : value < 0 && "loss"] }, signed(value));
  return [
    notes.length > 0 && h("p", { class: "why" }, notes.join(" ")),
    sum && h("table", { class: "sum", "aria-label": say("Your result") },
      h("tbody", {}, sum.map((line) => h("tr", {}, h("td", {}, line.label), amount(line.amount)))),
      h("tfoot", {}, h("tr", {}, h("th", { scope: "row" }, say("Your result")), amount(net)))),
  ];
}

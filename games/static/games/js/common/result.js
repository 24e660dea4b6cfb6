// What a round came to for one player, and why.

import { h } from "./dom.js";
import { signed } from "./money.js";

const BY_THE_CLOCK = { check: ", and checked", fold: ", and folded", pass: ", and passed" };

export const voidInWords = ({ id, void_reason: reason }) => `Round ${id} was void${reason ? ` (${reason})` : ""}. Every stake went back.`;

// The player's sum, if there is one yet, and in `notes` what the sum does not say.
export function ownResult({ round, you }) {
  const mine = round?.seats.find((seat) => seat.seat === you?.round_seat);
  if (!mine) return null;
  const beaten = round.wins.flatMap((win) => win.beats).find(({ seat }) => seat === mine.seat);
  const notes = [
    mine.timed_out && `You ran out of time${BY_THE_CLOCK[mine.action] ?? ""}.`,
    beaten && `Your hand was beaten: ${beaten.why}.`,
    round.status === "void" && voidInWords(round),
  ].filter(Boolean);
  return mine.result || notes.length ? { ...mine.result, notes } : null;
}

export function drawResult({ sum, net, notes }) {
  const amount = (value) => h("td", { class: ["number", value > 0 ? "gain" : value < 0 && "loss"] }, signed(value));
  return [
    notes.length > 0 && h("p", { class: "why" }, notes.join(" ")),
    sum && h("table", { class: "sum", "aria-label": "Your result" },
      h("tbody", {}, sum.map((line) => h("tr", {}, h("td", {}, line.label), amount(line.amount)))),
      h("tfoot", {}, h("tr", {}, h("th", { scope: "row" }, "Your result"), amount(net)))),
  ];
}

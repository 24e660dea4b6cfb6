// The sum behind a player's result.

import { h } from "./dom.js";
import { signed } from "./money.js";

export function drawSum({ sum, net }) {
  const amount = (value) => h("td", { class: ["number", value > 0 ? "gain" : value < 0 && "loss"] }, signed(value));
  return h("table", { class: "sum", "aria-label": "Your result" },
    h("tbody", {}, sum.map((line) => h("tr", {}, h("td", {}, line.label), amount(line.amount)))),
    h("tfoot", {}, h("tr", {}, h("th", { scope: "row" }, "Your result"), amount(net))));
}

export const ownResult = ({ round, you }) => round?.seats.find((seat) => seat.seat === you?.round_seat)?.result;

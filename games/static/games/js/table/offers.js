// The controls for a prompt. They are made from its offers, so they offer only what is legal.

import { drawCard } from "../common/cards.js";
import { capital, h } from "../common/dom.js";
import { money, parseMoney, plain, UNIT } from "../common/money.js";
import { anteControls } from "./ante.js";

// `table` has `play(move)`, a `problem` line to write in, and a `memory` key for the last bet.
export function promptControls(view, table) {
  const { offers } = view.you.prompt;
  const ante = offers.find((offer) => "budget" in offer);
  if (ante) return anteControls(ante, table);
  const stack = view.round.seats.find((seat) => seat.seat === view.you.round_seat).stack;
  const above = [];
  const buttons = offers.map((offer, place) => {
    const move = { action: offer.action };
    const tone = offer.action === "fold" ? "danger" : place === offers.length - 1 && "primary";
    const button = h("button", { class: tone, onclick: () => table.play(move) });
    const name = () => {
      const chips = (offer.cost ?? 0) + (move.amount ?? 0);
      const what = move.amount ? `${offer.cost ? " by" : ""} ${money(move.amount)}` : chips ? ` ${money(chips)}` : "";
      button.textContent = `${capital(offer.action)}${what}${view.poker && chips && chips === stack ? ", all-in" : ""}`;
    };
    if (offer.action === "match") above.push(h("p", {}, `A face-up three. Pay ${money(offer.cost)} to keep it as a wild card, or fold.`));
    if (offer.amount) above.push(amountPicker(offer, move, button, name, table.problem));
    if (offer.threes?.length > 1 && view.you.hand.value) above.push(splitPicker(offer, move, button, view.you.cards, table.problem));
    name();
    return button;
  });
  return [above, h("div", { class: "row moves" }, buttons)];
}

function amountPicker({ action, amount: { min, max } }, move, button, rename, problem) {
  move.amount = min;
  if (min === max) return null;
  const step = [UNIT, UNIT / 4, UNIT / 20].find((size) => Number.isInteger(size) && (max - min) % size === 0 && max - min >= 4 * size) ?? 1;
  const slider = h("input", { type: "range", class: "grow", min, max, step, value: min, "aria-label": `Size of the ${action}` });
  const box = h("input", { inputmode: "decimal", autocomplete: "off", value: plain(min), "aria-label": `Amount to ${action}` });
  function choose(read, echo) {
    try {
      const amount = read();
      if (amount < min || amount > max) throw new Error(`You may ${action} ${money(min)} to ${money(max)}.`);
      slider.value = move.amount = amount;
      slider.setAttribute("aria-valuetext", money(amount));
      if (echo) box.value = plain(amount);
      problem.textContent = "";
      rename();
    } catch (error) {
      problem.textContent = error.message;
    }
    button.disabled = Boolean(problem.textContent);
  }
  slider.addEventListener("input", () => choose(() => Number(slider.value), true));
  box.addEventListener("input", () => choose(() => parseMoney(box.value), false));
  box.addEventListener("keydown", (event) => event.key === "Enter" && button.click());
  const end = (label, amount) => h("button", { class: "quiet small", onclick: () => choose(() => amount, true) }, label);
  return h("div", { class: "row" }, end("Min", min), slider, end("Max", max), box);
}

function splitPicker({ threes }, move, button, cards, problem) {
  const chosen = new Set(threes[0]);
  const toggle = ({ card }, pick) => {
    if (!chosen.delete(card)) chosen.add(card);
    pick.setAttribute("aria-pressed", chosen.has(card));
    const legal = chosen.size === 3 && threes.some((three) => three.every((each) => chosen.has(each)));
    move.three = [...chosen].join(" ");
    problem.textContent = legal ? "" : "Choose three cards that total 10, 20 or 30.";
    button.disabled = !legal;
  };
  const asOnTheFelt = [...cards].sort((a, b) => chosen.has(b.card) - chosen.has(a.card));
  const picks = asOnTheFelt.map((card) => {
    const pick = h("button", { "aria-pressed": String(chosen.has(card.card)), onclick: () => toggle(card, pick) }, drawCard({ card: card.card }));
    return pick;
  });
  return h("div", { class: "row" },
    h("small", { id: "split" }, "Change your three"),
    h("div", { class: "cards picks", role: "group", "aria-labelledby": "split" }, picks));
}

// The controls for a prompt. They are made from its offers, so they offer only what is legal.

import { capital, h } from "../common/dom.js";
import { named, say } from "../common/language.js";
import { money, parseMoney, plain, UNIT } from "../common/money.js";
import { fieldControl } from "./fields.js";
import { MoveForm } from "./move-form.js";
import { openingBetControls } from "./opening-bet.js";

// `table` has `play(move)`, a `problem` line to write in, and a `memory` key for the last bet.
export function promptControls(view, table) {
  const { offers, clock, default: pass } = view.you.prompt;
  const bets = offers.filter(({ action }) => action !== pass);
  if (clock === "bet" && bets.length === 1 && bets[0].amount) return openingBetControls(bets[0], pass, table);
  const stack = view.round.seats.find((seat) => seat.seat === view.you.round_seat).stack;
  const above = [];
  const buttons = offers.map((offer, place) => {
    const tone = offer.action === "fold" ? "danger" : place === offers.length - 1 && "primary";
    const button = h("button", { class: tone, onclick: () => table.play(form.move) });
    const name = ({ amount = 0 }) => {
      const chips = (offer.cost ?? 0) + amount;
      const facts = { action: capital(named("action", offer.action)), amount: money(amount || chips) };
      const move = amount && offer.cost ? say("{action} by {amount}", facts) : chips ? say("{action} {amount}", facts) : facts.action;
      return view.poker && chips && chips === stack ? say("{move}, all-in", { move }) : move;
    };
    const form = new MoveForm(offer, button, name, table.problem);
    above.push(
      offer.hint && h("p", {}, offer.hint),
      offer.amount && amountPicker(offer, form),
      offer.fields?.map((field) => fieldControl(field, form, view.you.cards)));
    form.review();
    return button;
  });
  return [above, h("div", { class: "row moves" }, buttons)];
}

function amountPicker({ action, amount: { min, max } }, form) {
  if (min === max) return form.add("amount", () => min);
  const step = [UNIT, UNIT / 4, UNIT / 20].find((size) => Number.isInteger(size) && (max - min) % size === 0 && max - min >= 4 * size) ?? 1;
  const facts = { action: named("action", action) };
  const slider = h("input", { type: "range", class: "grow", min, max, step, value: min, "aria-label": say("Size of the {action}", facts) });
  const box = form.watch(h("input", { inputmode: "decimal", autocomplete: "off", value: plain(min), "aria-label": say("Amount to {action}", facts) }));
  form.add("amount", () => {
    const amount = parseMoney(box.value);
    slider.value = amount;
    slider.setAttribute("aria-valuetext", money(amount));
    return amount;
  });
  const choose = (amount) => {
    box.value = plain(amount);
    form.review();
  };
  slider.addEventListener("input", () => choose(Number(slider.value)));
  const end = (label, amount) => h("button", { class: "quiet small", onclick: () => choose(amount) }, label);
  return h("div", { class: "row" }, end(say("Min"), min), slider, end(say("Max"), max), box);
}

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
      const facts = { action: capital(named("action", offer.action)), amount: money(amount ? amount + (offer.over ?? 0) : chips) };
      const move = offer.over ? say("Raise to {amount}", facts) : amount && offer.cost ? say("{action} by {amount}", facts) : chips ? say("{action} {amount}", facts) : facts.action;
      return view.poker && chips && chips === stack ? say("{move}, all-in", { move }) : move;
    };
    const form = new MoveForm(offer, button, name, table.problem);
    above.push(
      offer.hint && h("p", {}, offer.hint),
      offer.amount && amountPicker(offer, form, view.round.middle, stack),
      offer.fields?.map((field) => fieldControl(field, form, view.you.cards)));
    form.review();
    return button;
  });
  return [above, h("div", { class: "row moves" }, buttons)];
}

// Where an offer has `over`, the player names the total that they raise to, and the move holds what that adds.
function amountPicker({ action, amount: range, cost, over: bet }, form, middle, stack) {
  if (range.min === range.max) return form.add("amount", () => range.min);
  const over = bet ?? 0;
  const [min, max] = [range.min + over, range.max + over];
  const step = [UNIT, UNIT / 4, UNIT / 20].find((size) => Number.isInteger(size) && (max - min) % size === 0 && max - min >= 4 * size) ?? 1;
  const facts = { action: named("action", action) };
  const slider = h("input", { type: "range", class: "grow", min, max, step, value: min, "aria-label": say("Size of the {action}", facts) });
  const box = form.watch(h("input", { inputmode: "decimal", autocomplete: "off", value: plain(min), "aria-label": over ? say("Raise to") : say("Amount to {action}", facts) }));
  form.add("amount", () => {
    const amount = parseMoney(box.value);
    slider.value = amount;
    slider.setAttribute("aria-valuetext", money(amount));
    return amount - over;
  });
  const choose = (amount) => {
    box.value = plain(amount);
    form.review();
  };
  slider.addEventListener("input", () => choose(Number(slider.value)));
  const end = (label, amount) => h("button", { class: "quiet small", onclick: () => choose(amount) }, label);
  if (bet === undefined) return h("div", { class: "row" }, end(say("Min"), min), slider, end(say("Max"), max), box);
  const pot = middle + cost;
  const sizes = [[say("Min"), range.min], [say("Half pot"), Math.floor(pot / 2)], [say("Pot"), pot], [say("All-in"), stack - cost]];
  const buttons = sizes.map(([label, size]) => Object.assign(end(label, size + over), { disabled: size < range.min || size > range.max }));
  return h("div", { class: "row sizing" }, h("div", { class: "sizes" }, buttons), slider, box);
}

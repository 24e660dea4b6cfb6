// The controls for the bet that opens a round against the house: chips, side bets, and "same bet".

import { chipClass } from "../common/cards.js";
import { capital, h } from "../common/dom.js";
import { named, say } from "../common/language.js";
import { money, onChip, parseMoney, plain, UNIT } from "../common/money.js";
import { fieldControl, moneyBox } from "./fields.js";
import { checked, MoveForm, sideBets } from "./move-form.js";
import { session } from "./storage.js";

const CHIPS = [0.01, 0.05, 0.25, 1, 5, 25, 100, 500, 1000, 5000, 25000].map((units) => Math.round(units * UNIT)).filter(Boolean);

function allowed(offer, move) {
  try {
    return move?.action === offer.action && checked(offer, move);
  } catch {
    return null;
  }
}

export function openingBetControls(offer, pass, { play, problem, memory }) {
  const stakes = (move) => [move.amount, ...sideBets(offer).map(({ name }) => move[name])].filter(Boolean);
  const send = (move) => {
    session.set(memory, JSON.stringify(move));
    play(move);
  };
  const action = capital(named("action", offer.action));
  const go = h("button", { class: "primary", onclick: () => send(form.move) });
  const form = new MoveForm(offer, go, (move) => say("{action} {amount}", { action, amount: stakes(move).map((stake) => money(stake)).join(" + ") }), problem);
  const bets = [
    { label: action, ...offer.amount, box: moneyBox(form, "amount", offer.action, plain(offer.amount.min)) },
    ...sideBets(offer).map((field) => ({ ...field, box: moneyBox(form, field.name, field.name) })),
  ];
  const others = (offer.fields ?? []).filter(({ kind }) => kind !== "side_bet").map((field) => fieldControl(field, form, []));

  // Chips go on whichever bet was touched last. The first takes the place of the suggested amount.
  let target = bets[0];
  const chosen = new Set();
  for (const bet of bets) {
    bet.box.addEventListener("focus", () => (target = bet));
    bet.box.addEventListener("input", () => chosen.add(bet));
  }
  function add(chip) {
    let sum = chip;
    try {
      if (chosen.has(target)) sum += parseMoney(target.box.value, 0);
    } catch {
      // The chip replaces what could not be read.
    }
    chosen.add(target);
    target.box.value = plain(Math.min(sum, target.max));
    form.review();
  }
  function reset() {
    for (const { box } of bets) box.value = box.defaultValue;
    chosen.clear();
    target = bets[0];
    form.review();
  }
  const chip = (value) => h("button",
    { class: ["chip", chipClass(value)], "aria-label": say("Add {amount}", { amount: money(value) }), onclick: () => add(value) },
    onChip(value));

  form.review();
  const last = allowed(offer, session.getJson(memory));
  return [
    h("div", { class: "row tray" },
      CHIPS.filter((value) => value <= offer.amount.max).slice(-4).map(chip),
      h("button", { class: "quiet small", onclick: reset }, say("Reset"))),
    h("div", { class: "row" }, bets.map(({ label, box }) => [h("label", { for: box.id }, label), box])),
    others,
    h("div", { class: "row moves" },
      h("button", { onclick: () => play({ action: pass }) }, capital(named("action", pass))),
      last && h("button", { onclick: () => send(last) }, say("Same bet {amount}", { amount: money(stakes(last).reduce((sum, stake) => sum + stake)) })),
      go),
  ];
}

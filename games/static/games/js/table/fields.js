// A control for each kind of field that a game can give its moves.

import { drawCard } from "../common/cards.js";
import { capital, h } from "../common/dom.js";
import { named, say, sentence } from "../common/language.js";
import { parseMoney } from "../common/money.js";

export function moneyBox(form, name, id, value = "") {
  const box = form.watch(h("input", { id, inputmode: "decimal", autocomplete: "off", value, placeholder: say("none") }));
  form.add(name, () => (box.value.trim() ? parseMoney(box.value, 0) : 0));
  return box;
}

function sideBet({ name, label }, form) {
  const id = `${form.offer.action}-${name}`;
  return h("div", { class: "row" }, h("label", { for: id }, label), moneyBox(form, name, id));
}

function choice({ name, label, options }, form) {
  let chosen = options[0];
  form.add(name, () => chosen);
  const option = (value) => {
    const onchange = () => {
      chosen = value;
      form.review();
    };
    const radio = h("input", { type: "radio", name: `${form.offer.action}-${name}`, checked: value === chosen, onchange });
    return h("label", { class: "check" }, radio, capital(named("choice", value)));
  };
  return h("div", { class: "row", role: "radiogroup", "aria-label": label }, h("small", {}, label), options.map(option));
}

function pick({ name, label, options, refusal }, form, cards) {
  const chosen = new Set(options[0]);
  form.add(name, () => {
    const legal = options.some((option) => option.length === chosen.size && option.every((card) => chosen.has(card)));
    if (!legal) throw new Error(sentence(refusal));
    return [...chosen].join(" ");
  });
  const toggle = ({ card }) => {
    const onclick = ({ currentTarget }) => {
      if (!chosen.delete(card)) chosen.add(card);
      currentTarget.setAttribute("aria-pressed", chosen.has(card));
      form.review();
      if (!form.button.disabled) form.felt.showDraft({ group: [...chosen] });
    };
    return h("button", { "aria-pressed": String(chosen.has(card)), onclick }, drawCard({ card }));
  };
  const asOnTheFelt = [...cards].sort((a, b) => chosen.has(b.card) - chosen.has(a.card));
  return h("div", { class: "row" },
    h("small", {}, label),
    h("div", { class: "cards picks", role: "group", "aria-label": label }, asOnTheFelt.map(toggle)));
}

// The page offers to `show` after the round instead.
function flag({ name, label }, form) {
  if (name === "show") return null;
  const box = h("input", { type: "checkbox" });
  form.add(name, () => box.checked);
  return h("div", { class: "row" }, h("label", { class: "check" }, box, label));
}

export const fieldControl = (field, form, cards) => ({ side_bet: sideBet, choice, pick, flag })[field.kind](field, form, cards);

// Draws the parts of a seat, and the middle of the felt.

import { drawAvatar, drawCard, drawChips, drawPile } from "../common/cards.js";
import { h } from "../common/dom.js";
import { isolate, numerals, say } from "../common/language.js";
import { brief, money, onChip, signed } from "../common/money.js";
import { total } from "./facts.js";

// The share of a card that must show for it to be read, and of a hidden card.
const CORNER = 0.44, EDGE = 0.2;

// Sets `--length`, by which the styles shrink a long amount to fit.
export function fitted(element) {
  element.style.setProperty("--length", element.textContent.length);
  return element;
}

const held = (card, looks, standsFor) => h("span", { class: ["held", ...looks], "data-position": card.position }, drawCard(card, standsFor));

// `boxes` says how many cards lie in each marked box, and `points` what each card adds to its box's total.
export function drawHand({ cards, hand, won }, { boxes, points }) {
  const group = hand?.group;
  const ordered = group ? [...cards].sort((a, b) => group.includes(b.card) - group.includes(a.card)) : cards;
  const mixed = cards.some((card) => card.down) && cards.some((card) => !card.down);
  const drawn = ordered.map((card, place) => {
    const plays = hand?.plays?.indexOf(card.card) ?? -1;
    const looks = [!card.card && "hidden-face", place === group?.length && "apart", place === cards.length - 1 && "last", mixed && card.down && "hole",
      won && plays >= 0 && "lifted", hand?.stands_for && plays < 0 && "idle"];
    return held(card, looks, card.wild && hand?.stands_for?.[plays]);
  });
  const box = (size, place) => {
    const start = total(boxes.slice(0, place));
    const sum = group?.length === boxes[0] && total(ordered.slice(start, start + size).map(({ card }) => points[card] ?? 0));
    const element = h("span", { class: "box" }, drawn.slice(start, start + size), sum && h("b", { class: "box-total" }, numerals(sum)));
    element.style.setProperty("--holds", size);
    return element;
  };
  const element = h("div", { class: "cards" }, boxes.length ? boxes.map(box) : drawn);
  element.style.setProperty("--needs", 1 + total(ordered.slice(0, -1).map(({ card }) => (card ? CORNER : EDGE))));
  return element;
}

export function drawPlate({ name, practice, stack, button, turn }) {
  return [
    turn ? h("span", { class: "clock", role: "timer", "aria-label": say("Seconds left") }) : drawAvatar(name),
    h("span", { class: "name", dir: "auto", title: name }, h("span", {}, name), practice && h("small", {}, " ", say("practice"))),
    stack != null && fitted(h("span", { class: "stack-size", title: money(stack) }, brief(stack))),
    button && h("span", { class: "dealer-button", role: "img", "aria-label": say("has the button") }, say("D")),
  ];
}

export function drawNote({ note, net }) {
  const result = net != null && h("b", { class: net > 0 ? "gain" : net < 0 && "loss" }, signed(net, brief));
  return (note || result) && h("span", { class: "note" }, note && h("span", {}, note), note && result && " ", result);
}

// A marked place for one stake. `outcome` is what it won or lost, once the round is settled.
export function drawPlace({ label, amount, outcome }) {
  const figure = outcome ? signed(outcome, (value) => (value < 0 ? "−" : "") + onChip(Math.abs(value))) : amount > 0 && onChip(amount);
  return [
    h("span", { class: "place-name" }, label),
    amount + outcome > 0 && drawPile(amount + outcome),
    figure && fitted(h("b", { class: ["figure", outcome > 0 && "won", outcome < 0 && "lost"] }, figure)),
  ];
}

export function drawMiddle({ board, lifted, pot, pots, says, state, coming, standings }) {
  const row = ({ name, net }) => h("tr", {}, h("td", { class: "name" }, isolate(name)), h("td", { class: "number" }, signed(net)));
  const boardCard = (card) => held(card, [lifted.length > 0 && (lifted.includes(card.card) ? "lifted" : "idle")]);
  const sidePots = pots.length > 2 ? say("Side pots") : say("Side pot");
  return [
    h("div", { class: "over-board", tabindex: says.length > 1 && 0 },
      says.map((text) => h("p", { class: "says" }, text)),
      pot > 0 && h("div", { class: "pot" }, drawChips(pot, [h("small", {}, say("Pot")), " ", money(pot)]))),
    board.length > 0 && h("div", { class: "cards board", role: "group", "aria-label": say("The board") }, board.map(boardCard)),
    h("div", { class: "under-board" },
      pots.length > 0 && [[say("Main pot"), pots[0]], [sidePots, total(pots.slice(1))]].map(([name, amount]) => h("p", { class: "side-pot" }, name, " ", h("b", {}, brief(amount)))),
      state && h("p", { class: "state" }, state),
      coming && h("p", { class: "coming" })),
    standings && h("div", { class: "standings", tabindex: 0 }, h("table", {}, h("caption", {}, say("Final standings")), h("tbody", {}, standings.map(row)))),
  ];
}

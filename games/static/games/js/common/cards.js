// Draws cards and chips.

import { h } from "./dom.js";
import { say } from "./language.js";
import { brief, money } from "./money.js";
import { SYMBOLS } from "./pack.js";

const SUITS = { c: "clubs", d: "diamonds", h: "hearts", s: "spades" };
const SUIT_NAMES = { c: say("clubs"), d: say("diamonds"), h: say("hearts"), s: say("spades") };
const RANKS = { A: say("ace"), K: say("king"), Q: say("queen"), J: say("jack"), T: "10" };

export const faceOf = (card) => (card === "Jk" ? say("Joker") : card[0].replace("T", "10") + SYMBOLS[card[1]]);
export const cardName = (card) => (card === "Jk" ? say("joker") : say("{rank} of {suit}", { rank: RANKS[card[0]] ?? card[0], suit: SUIT_NAMES[card[1]] }));

export function drawCard({ card, wild, down }, standsFor) {
  if (!card) return h("span", { class: "card back", role: "img", "aria-label": say("hidden card") });
  const joker = card === "Jk";
  const label = [cardName(card), wild && say("wild"), standsFor && say("as {card}", { card: cardName(standsFor) }), down && say("face down")];
  return h("span",
    { class: ["card", joker ? "joker" : SUITS[card[1]], card[0] === "T" && "ten", wild && "wild"], role: "img", "aria-label": label.filter(Boolean).join(", ") },
    h("b", {}, joker ? "Jk" : card[0].replace("T", "10")),
    wild && h("i", {}, standsFor ? `=${standsFor[0].replace("T", "10")}` : "W"));
}

const CHIP_VALUES = [100, 500, 2500, 10_000, 50_000];
const chipsWithin = (amount) => CHIP_VALUES.filter((value) => value <= amount);

export const chipClass = (amount) => `chip-${Math.max(chipsWithin(amount).length - 1, 0)}`;

export function drawChips(amount, label = "") {
  const pile = [];
  for (let left = amount; left > 0 && pile.length < 4; left -= chipsWithin(left).pop() ?? left) {
    pile.push(h("i", { class: chipClass(left) }));
  }
  return h("span", { class: "chips-amount" }, h("span", { class: "pile" }, pile), label ? `${label} ${money(amount)}` : brief(amount));
}

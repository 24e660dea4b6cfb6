// Draws cards, chips and avatars.

import { h } from "./dom.js";
import { say } from "./language.js";
import { brief, UNIT } from "./money.js";
import { SYMBOLS } from "./pack.js";

const SUITS = { c: "clubs", d: "diamonds", h: "hearts", s: "spades" };
const SUIT_NAMES = { c: say("clubs"), d: say("diamonds"), h: say("hearts"), s: say("spades") };
const RANKS = { A: say("ace"), K: say("king"), Q: say("queen"), J: say("jack"), T: "10" };

const rankOf = (card) => card[0].replace("T", "10");
export const faceOf = (card) => (card === "Jk" ? say("Joker") : rankOf(card) + SYMBOLS[card[1]]);
export const cardName = (card) => (card === "Jk" ? say("joker") : say("{rank} of {suit}", { rank: RANKS[card[0]] ?? card[0], suit: SUIT_NAMES[card[1]] }));

export function drawCard({ card, wild, down }, standsFor) {
  if (!card) return h("span", { class: "card back", role: "img", "aria-label": say("hidden card") });
  const joker = card === "Jk";
  const label = [cardName(card), wild && say("wild"), standsFor && say("as {card}", { card: cardName(standsFor) }), down && say("face down")];
  const looks = ["card", joker ? "joker" : `${SUITS[card[1]]} rank-${card[0]}`, "KQJ".includes(card[0]) && "court", wild && "wild", standsFor && "stands-for"];
  return h("span", { class: looks, role: "img", "aria-label": label.filter(Boolean).join(", ") },
    !joker && h("b", {}, rankOf(card)), standsFor && h("i", {}, `=${rankOf(standsFor)}`));
}

export const CHIPS = [0.01, 0.05, 0.25, 1, 5, 25, 100, 500, 1000, 5000, 25_000, 100_000].map((units) => Math.round(units * UNIT)).filter(Boolean);
const CHIP_COLOURS = ["slate", "red", "green", "black", "purple", "orange"];
const TALLEST_PILE = 5;
const largestChip = (amount) => CHIPS.filter((value) => value <= amount).pop();

// The usual colours start at one unit, and repeat above and below.
export const chipClass = (value) => `chip-${CHIP_COLOURS.at((CHIPS.indexOf(value) - CHIPS.indexOf(UNIT)) % CHIP_COLOURS.length)}`;

export function drawPile(amount) {
  const pile = [];
  for (let left = amount; largestChip(left) && pile.length < TALLEST_PILE; left -= largestChip(left)) pile.push(h("i", { class: chipClass(largestChip(left)) }));
  return h("span", { class: "pile" }, pile);
}

export const drawChips = (amount, label = brief(amount)) => h("span", { class: "chips-amount" }, drawPile(amount), label);

// The same name always gives the same colours and pattern.
export function drawAvatar(name) {
  const letters = [...name];
  const hash = letters.reduce((sum, letter) => Math.imul(sum ^ letter.codePointAt(0), 0x9e3779b1) >>> 3, 7);
  const avatar = h("span", { class: "avatar", "aria-hidden": "true" }, letters[0].toUpperCase(), /.(\d)$/.exec(name)?.[1]);
  avatar.style.setProperty("--hue", hash % 360);
  avatar.style.setProperty("--angle", `${45 * ((hash >> 9) % 8)}deg`);
  return avatar;
}

// The controls for an offer to ante: chips, an optional bonus bet, and "same bet".

import { chipClass } from "../common/cards.js";
import { h } from "../common/dom.js";
import { money, parseMoney, plain, UNIT } from "../common/money.js";
import { session } from "./storage.js";

const CHIPS = [0.01, 0.05, 0.25, 1, 5, 25, 100, 500, 1000, 5000, 25000].map((units) => Math.round(units * UNIT)).filter(Boolean);

// Throws the reason why a bet is not allowed.
function check(offer, { amount, bonus }) {
  const within = (value, { min, max }, name) => {
    if (value < min || value > max) throw new Error(`The ${name} runs from ${money(min)} to ${money(max)}.`);
  };
  within(amount, offer.amount, "ante");
  if (bonus && !offer.bonus) throw new Error("No bonus bet is on offer.");
  if (bonus) within(bonus, offer.bonus, "bonus bet");
  if (2 * amount + bonus > offer.budget) throw new Error("Your stack must cover twice the ante, and the bonus bet.");
  return { amount, bonus };
}

function allowed(offer, bet) {
  try {
    return bet && check(offer, bet);
  } catch {
    return null;
  }
}

export function anteControls(offer, { play, problem, memory }) {
  const lastBet = allowed(offer, session.getJson(memory));
  const input = (id, value) => h("input", { id, inputmode: "decimal", autocomplete: "off", value, placeholder: "none" });
  const boxes = { amount: input("ante", plain(offer.amount.min)), bonus: offer.bonus && input("bonus", "") };
  const typed = (name) => (boxes[name]?.value.trim() ? parseMoney(boxes[name].value, 0) : 0);
  const ante = (bet) => {
    session.set(memory, JSON.stringify(bet));
    play({ action: "ante", ...bet });
  };
  const bet = () => check(offer, { amount: typed("amount"), bonus: typed("bonus") });
  const go = h("button", { class: "primary", onclick: () => ante(bet()) });

  function review() {
    try {
      const { amount, bonus } = bet();
      go.textContent = `Ante ${money(amount)}${bonus ? ` + ${money(bonus)}` : ""}`;
      problem.textContent = "";
    } catch (error) {
      problem.textContent = error.message;
    }
    go.disabled = Boolean(problem.textContent);
  }

  // Chips go on whichever bet was touched last.
  let target = "amount";
  for (const [name, box] of Object.entries(boxes).filter(([, box]) => box)) {
    box.addEventListener("focus", () => (target = name));
    box.addEventListener("input", review);
    box.addEventListener("keydown", (event) => event.key === "Enter" && go.click());
  }
  function add(chip) {
    let sum = chip;
    try {
      sum += typed(target);
    } catch {
      // The chip replaces what could not be read.
    }
    boxes[target].value = plain(Math.min(sum, offer[target].max));
    review();
  }
  function clear() {
    boxes.amount.value = plain(offer.amount.min);
    if (boxes.bonus) boxes.bonus.value = "";
    target = "amount";
    review();
  }
  const chip = (value) => h("button",
    { class: ["chip", chipClass(value)], "aria-label": `Add ${money(value)}`, onclick: () => add(value) },
    plain(value).replace(/\.0+$/, "").replace(/,000$/, "k"));

  review();
  return [
    h("div", { class: "row tray" },
      CHIPS.filter((value) => value <= offer.amount.max).slice(-4).map(chip),
      h("button", { class: "quiet small", onclick: clear }, "Reset")),
    h("div", { class: "row" },
      h("label", { for: "ante" }, "Ante"), boxes.amount,
      boxes.bonus && [h("label", { for: "bonus" }, "Bonus"), boxes.bonus]),
    h("div", { class: "row moves" },
      h("button", { onclick: () => play({ action: "pass" }) }, "Pass"),
      lastBet && h("button", { onclick: () => ante(lastBet) }, `Same bet ${money(lastBet.amount + lastBet.bonus)}`),
      go),
  ];
}

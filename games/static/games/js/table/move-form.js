// A move being put together: its values, what is wrong with them, and the button that sends it.

import { named, say, sentence } from "../common/language.js";
import { money } from "../common/money.js";

export class MoveForm {
  #readers = new Map();

  // `name` words the button for a move. `problem` is the line that says what is wrong.
  constructor(offer, button, name, problem) {
    Object.assign(this, { offer, button, name, problem });
  }

  // `read` gives the field's value, or throws why it has none.
  add(field, read) {
    this.#readers.set(field, read);
  }

  get move() {
    const values = [...this.#readers].map(([field, read]) => [field, read()]);
    return checked(this.offer, { action: this.offer.action, ...Object.fromEntries(values) });
  }

  review() {
    try {
      this.button.textContent = this.name(this.move);
      this.problem.textContent = "";
    } catch (error) {
      this.problem.textContent = error.message;
    }
    this.button.disabled = Boolean(this.problem.textContent);
  }

  // Reviews as the box is typed in, and sends on Enter.
  watch(box) {
    box.addEventListener("input", () => this.review());
    box.addEventListener("keydown", (event) => event.key === "Enter" && this.button.click());
    return box;
  }
}

export const sideBets = (offer) => (offer.fields ?? []).filter(({ kind }) => kind === "side_bet");

// Throws the reason why a move is not allowed.
export function checked(offer, move) {
  const need = (holds, problem) => {
    if (!holds) throw new Error(problem);
  };
  const inRange = (value, { min, max }, bet) => need(min <= value && value <= max, say("The {bet} runs from {min} to {max}.", { bet, min: money(min), max: money(max) }));
  const over = offer.over ?? 0;
  if (offer.amount) inRange(move.amount + over, { min: offer.amount.min + over, max: offer.amount.max + over }, named("action", offer.action));
  for (const [name, value] of Object.entries(move).filter(([name, value]) => value && !["action", "amount"].includes(name))) {
    const field = offer.fields?.find((each) => each.name === name);
    need(field, say("No {name} is on offer.", { name: named("choice", name) }));
    if (field.kind !== "side_bet") continue;
    inRange(value, field, say("{name} bet", { name: field.label.toLowerCase() }));
    need(field.within === null || field.times * (move.amount ?? 0) + value <= field.within, sentence(field.refusal));
  }
  return move;
}

// A move being put together: its values, what is wrong with them, and the button that sends it.

import { h } from "../common/dom.js";
import { named, say, sentence } from "../common/language.js";
import { money } from "../common/money.js";
import { guarded } from "../common/presses.js";
import { total } from "../felt/facts.js";
import { fitted } from "../felt/parts.js";

const lines = ([name, amount, note]) => [h("span", {}, name), amount && " ", amount && fitted(h("b", {}, amount)), note && " ", note && fitted(h("small", {}, note))].filter(Boolean);

// `words` are its name, and any amount and note. Each such button is a new offer, even in the same words.
export const moveButton = (slot, words, onclick, stake) => guarded(h("button", { class: slot && `slot-${slot}`, onclick }, lines(words)), Symbol("offer"), stake);

export class MoveForm {
  #readers = new Map();
  #stake = 0;

  // `words` gives those of the button for a move. `problem` is the line that says what is wrong.
  constructor(offer, slot, words, { play, problem, felt }) {
    Object.assign(this, { offer, words, problem, felt, button: moveButton(slot, [], () => play(this.move), () => this.#stake) });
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
      const { move, offer } = this;
      this.button.replaceChildren(...lines(this.words(move)));
      this.#stake = (offer.cost ?? 0) + total(stakesOf(offer, move));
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
export const stakesOf = (offer, move) => [move.amount, ...sideBets(offer).map(({ name }) => move[name])].filter(Boolean);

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

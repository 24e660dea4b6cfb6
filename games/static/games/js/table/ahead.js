// A move ticked ahead of the turn. It is dropped when the betting that it was meant for changes.

import { byId, h } from "../common/dom.js";
import { say } from "../common/language.js";
import { money } from "../common/money.js";

const NOT_BETS = ["ante", "match"];
const betOf = ({ wagers }) => Object.entries(wagers).reduce((sum, [kind, amount]) => sum + (NOT_BETS.includes(kind) ? 0 : amount), 0);
const toMeet = (round) => Math.max(...round.seats.map(betOf));

// Changes with every new or replaced card, and with the bet unless any will be called.
const standing = (round, kind) => JSON.stringify([round.id, round.notes.length, round.board.length, round.seats.map((seat) => seat.cards.length), kind === "any" || toMeet(round)]);

export class Ahead {
  // "fold", "call" or "any", with how the betting stood when it was ticked.
  #kind = null;
  #stood = null;

  constructor(onChange) {
    this.onChange = onChange;
  }

  // `dealt` is the player's seat in a live round. Gives what `draw` needs, or null if nothing can be ticked.
  review({ poker, round }, dealt) {
    const possible = poker && dealt && !dealt.folded && dealt.stack > 0 && !round.run_out.length;
    if (!possible || this.#stood !== standing(round, this.#kind)) this.#kind = null;
    this.round = round;
    return possible ? { kind: this.#kind, owed: Math.min(toMeet(round) - betOf(dealt), dealt.stack) } : null;
  }

  // The ticked move, once, if this prompt offers it.
  take(prompt) {
    const kind = this.#kind;
    this.#kind = null;
    if (kind === "fold") return { action: prompt.default };
    const offer = kind && prompt.offers.find(({ action }) => ["check", "call"].includes(action));
    return offer && { action: offer.action };
  }

  draw({ kind, owed }) {
    const box = (id, value, label) => {
      const onchange = ({ target }) => {
        this.#kind = target.checked ? value : null;
        this.#stood = standing(this.round, this.#kind);
        this.onChange();
        byId(id)?.focus();
      };
      return h("label", { class: "check" }, h("input", { id, type: "checkbox", checked: kind === value, onchange }), label);
    };
    return h("div", { class: "row ahead" },
      box("ahead", "fold", say("Check or fold when it is my turn")),
      box("ahead-call", "call", owed ? say("Call {amount}", { amount: money(owed) }) : say("Only check")),
      box("ahead-any", "any", say("Call any bet")));
  }
}

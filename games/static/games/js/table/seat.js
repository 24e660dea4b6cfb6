// Taking, keeping and leaving a seat.

import { get, post, randomHex } from "../common/api.js";
import { ask, byId, field, h } from "../common/dom.js";
import { say } from "../common/language.js";
import { money, parseMoney, plain } from "../common/money.js";

export class Seat {
  // What became of the chips, in words, once the player has left.
  farewell = null;
  #seated = false;

  // `attempt` runs a request, and shows why if it is refused.
  constructor(feed, attempt) {
    Object.assign(this, { feed, attempt });
  }

  async send(route, body, options) {
    this.feed.take(await post(`${this.feed.path}${route}/`, body, options));
  }

  // Sits down, or tops up for one who is seated.
  buyIn(seat) {
    return this.attempt(async () => {
      const { min, max, wallet } = await get(`${this.feed.path}buy-in/`);
      const { you, poker, buy_in: usually } = this.feed.view;
      const seated = Boolean(you?.seat);
      if (max < min) throw new Error(say("You already have as many chips as this table lets you buy."));
      const usual = poker && !seated ? 2 * min : Number(byId("table").dataset.usualChips);
      const box = h("input", { name: "amount", inputmode: "decimal", autocomplete: "off", value: plain(Math.max(min, Math.min(usual, max, wallet))) });
      const why = !seated && min > usually.min ? say("For half an hour after leaving, you must bring back your stack. Chips on other tables count as yours to bring.") : "";
      const words = [say("From {min} to {max}.", { min: money(min), max: money(max) }), say("Your wallet holds {amount}.", { amount: money(wallet) }), why].join(" ").trim();
      // One key for the dialog: pressing again after a lost answer buys nothing more.
      const key = randomHex();
      ask(seated ? say("Top up") : say("Buy in"), [h("p", { class: "muted" }, words), field(say("Amount"), box)], seated ? say("Add chips") : say("Sit down"),
        ({ amount }) => this.send(seated ? "top-up" : "sit", { amount: parseMoney(amount), seat }, { key })
          .finally(() => dispatchEvent(new Event("bought"))));
      box.select();
    });
  }

  sitOut(out, options) {
    return this.attempt(() => this.send("sit-out", { out }, options));
  }

  wait(waiting) {
    return this.attempt(() => this.send("wait", { waiting }));
  }

  postBlind(posting) {
    return this.attempt(() => this.send("post-blind", { post: posting }));
  }

  leave() {
    return this.attempt(() => this.send("leave"));
  }

  // However the player came to leave, finds what they were paid, and calls `onPaid`.
  async watch({ you }, onPaid) {
    const left = this.#seated && !you?.seat;
    this.#seated = Boolean(you?.seat);
    if (this.#seated) this.farewell = null;
    if (!left) return;
    const stay = await get(`${this.feed.path}leave/`).catch(() => null);
    if (!stay || this.#seated) return;
    this.farewell = say("You have left the table. {amount} went back to your wallet.", { amount: money(stay.left_with) });
    dispatchEvent(new CustomEvent("stood-up", { detail: { table: this.feed.view.id, amount: stay.left_with } }));
    onPaid();
  }
}

// Taking, keeping and leaving a seat.

import { get, post, randomHex } from "../common/api.js";
import { ask, byId, field, h, redraw } from "../common/dom.js";
import { say } from "../common/language.js";
import { keepClear } from "../common/last-press.js";
import { money, parseMoney, plain } from "../common/money.js";
import { closeMenu } from "./menus.js";

export class Seat {
  // What went back to the wallet, once the player has left.
  cashedOut = null;
  #seated = false;

  // `attempt` runs a request, and shows why if it is refused.
  constructor(feed, attempt) {
    Object.assign(this, { feed, attempt });
  }

  async #send(route, body, options) {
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
        ({ amount }) => this.#send(seated ? "top-up" : "sit", { amount: parseMoney(amount), seat }, { key })
          .finally(() => dispatchEvent(new Event("bought"))));
      keepClear(byId("dialog"), byId("dialog").querySelectorAll(".primary"));
      box.select();
    });
  }

  sitOut(out, options) {
    return this.attempt(() => this.#send("sit-out", { out }, options));
  }

  wait(waiting) {
    return this.attempt(() => this.#send("wait", { waiting }));
  }

  postBlind(posting) {
    return this.attempt(() => this.#send("post-blind", { post: posting }));
  }

  leave() {
    return this.attempt(() => this.#send("leave"));
  }

  // However the player came to leave, finds what they were paid, and calls `onPaid`.
  async watch({ you }, onPaid) {
    const left = this.#seated && !you?.seat;
    this.#seated = Boolean(you?.seat);
    if (this.#seated) this.cashedOut = null;
    if (!left) return;
    const stay = await get(`${this.feed.path}leave/`).catch(() => null);
    if (!stay || this.#seated) return;
    this.cashedOut = stay.left_with;
    dispatchEvent(new CustomEvent("stood-up", { detail: { table: this.feed.view.id, amount: stay.left_with } }));
    onPaid();
  }

  drawMenu({ you, seats, round }) {
    const mine = seats.find((seat) => seat.seat === you?.seat);
    const item = (label, act, tone) => {
      const onclick = () => {
        closeMenu();
        act();
      };
      return h("button", { class: tone, onclick }, label);
    };
    redraw(byId("seat-menu"), [mine?.sitting_out, mine?.leaving], () => mine && [
      item(say("Top up"), () => this.buyIn()),
      item(mine.sitting_out ? say("Deal me in") : say("Sit out next round"), () => this.sitOut(!mine.sitting_out)),
      mine.leaving ? item(say("Stay after all"), () => this.sitOut(false)) : item(say("Leave the table"), () => this.leave(), "danger"),
    ]);
    if (you?.round_seat && round.status !== "live") Object.assign(byId("last-round"), { href: `/rounds/${round.id}/`, hidden: false });
  }
}

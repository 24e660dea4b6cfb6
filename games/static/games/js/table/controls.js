// The strip under the felt: your hand in words, and whatever you can do now.

import { post } from "../common/api.js";
import { byId, h, redraw } from "../common/dom.js";
import { money } from "../common/money.js";
import { drawSum, ownResult } from "../common/result.js";
import { openMenu } from "./menus.js";
import { promptControls } from "./offers.js";

export class Controls {
  problem = h("p", { class: "problem", role: "alert" });
  // Set while "check or fold" is ticked: how the betting stood at the time.
  #ahead = null;
  // The prompt whose answer is on its way.
  #sending = null;
  #wasConnected = true;

  // `barred` says why this player may not play, if there is a reason.
  constructor(feed, seat, dealCheck, isPlayer, barred) {
    Object.assign(this, { feed, seat, dealCheck, isPlayer, barred, element: byId("dock") });
  }

  async attempt(request) {
    this.problem.textContent = "";
    try {
      await request();
    } catch (error) {
      this.problem.textContent = error.message;
    }
  }

  draw(view) {
    const { you, round } = view;
    if (this.feed.connected && !this.#wasConnected) this.problem.textContent = "";
    this.#wasConnected = this.feed.connected;
    if (you?.seat) this.barred = you.barred;
    const mine = view.seats.find((seat) => seat.seat === you?.seat);
    const leaving = mine?.leaving && `${this.barred ?? ""} You leave when this round ends.`.trim();
    const dealt = round?.status === "live" && round.seats.find((seat) => seat.seat === you?.round_seat);
    const prompt = view.status === "open" && you?.prompt;
    const mayActAhead = Boolean(view.poker && dealt && !dealt.folded && dealt.stack);
    if (!mayActAhead || this.#ahead !== betting(round)) this.#ahead = null;
    if (prompt && this.#ahead) {
      this.#ahead = null;
      this.#play(view, { action: prompt.default });
    }
    const facts = prompt ? [round.id, prompt.id, leaving] : {
      open: ["open", "paused"].includes(view.status) && !view.closing,
      full: view.seats.length >= view.capacity,
      seated: Boolean(mine),
      leaving,
      out: you?.sitting_out,
      hand: dealt && !dealt.folded && you.hand?.words,
      dealt: Boolean(dealt),
      folded: dealt?.folded,
      waitingChips: dealt && mine ? mine.stack - dealt.stack : 0,
      result: ownResult(view),
      mayActAhead,
      ahead: Boolean(this.#ahead),
    };
    const hadFocus = this.element.contains(document.activeElement);
    const changed = redraw(this.element, facts, () => {
      this.problem.textContent = "";
      return [prompt ? this.#asked(view, leaving) : this.#waiting(facts), this.problem];
    });
    // Focus goes to the strip, not to a button: a stray key must never place a bet.
    if (changed && (hadFocus || (prompt && !isBusyElsewhere()))) this.element.focus({ preventScroll: true });
  }

  #asked(view, leaving) {
    const table = { play: (move) => this.#play(view, move), problem: this.problem, memory: `feltbook:${this.feed.path}bet` };
    return [view.you.hand && handLine(view.you.hand.words), leaving && say(leaving), promptControls(view, table)];
  }

  #waiting({ open, full, seated, leaving, out, hand, dealt, folded, waitingChips, result, mayActAhead, ahead }) {
    const act = (label, onclick) => h("div", { class: "row moves" }, h("button", { class: "primary", onclick }, label));
    const sum = result && drawSum(result);
    if (!seated && this.barred) return [sum, say(this.barred)];
    if (!seated) return [sum, this.isPlayer && open && !full ? act("Take a seat", () => this.seat.buyIn()) : say("You are watching.")];
    if (out && !dealt) {
      const button = { short: ["Top up", () => this.seat.buyIn()], limit: ["Leave the table", () => this.seat.leave()] }[out.code];
      return [sum, say(out.message), act(...(button ?? ["Deal me in", () => this.seat.sitOut(false)]))];
    }
    const onchange = ({ target }) => {
      this.#ahead = target.checked ? betting(this.feed.view.round) : null;
      this.draw(this.feed.view);
      byId("ahead")?.focus();
    };
    return [
      sum,
      hand && handLine(hand),
      !sum && !hand && say(folded ? "You have folded." : dealt ? "Waiting for the others." : "You will be dealt into the next round."),
      waitingChips > 0 && say(`${money(waitingChips)} more plays from the next round.`),
      (leaving || out) && say(leaving || "You sit out after this round."),
      mayActAhead && h("div", { class: "row" },
        h("label", { class: "check" }, h("input", { id: "ahead", type: "checkbox", checked: ahead, onchange }), "Check or fold when it is my turn")),
    ];
  }

  async #play({ round, you }, move) {
    const answering = `${round.id} ${you.prompt.id}`;
    if (this.#sending === answering) return;
    this.#sending = answering;
    await this.attempt(async () => {
      const cut = you.prompt.clock === "bet" && move.action !== you.prompt.default ? this.dealCheck.cutFor(round.commitment) : undefined;
      const view = await post(`${this.feed.path}moves/`, { round: round.id, prompt: you.prompt.id, cut, ...move });
      if (cut) this.dealCheck.accepted(round.commitment, cut);
      this.feed.take(view);
    });
    if (this.#sending === answering) this.#sending = null;
  }
}

const isBusyElsewhere = () => Boolean(byId("dialog").open || openMenu());
const say = (text) => h("p", { class: "muted" }, text);
const handLine = (words) => h("p", { id: "hand" }, "You have ", h("strong", {}, words), ".");

// Changes with the bet to be met and with every new card, but not when others check, call or fold.
function betting(round) {
  const bets = round.seats.map(({ wagers }) => (wagers.bet ?? 0) + (wagers.call ?? 0) + (wagers.raise ?? 0));
  return JSON.stringify([round.id, Math.max(...bets), round.seats.map((seat) => seat.cards.length)]);
}

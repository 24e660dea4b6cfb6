// The strip under the felt: your hand in words, and whatever you can do now.

import { post } from "../common/api.js";
import { byId, h, redraw } from "../common/dom.js";
import { named, say, sayNodes } from "../common/language.js";
import { keepClear } from "../common/last-press.js";
import { money } from "../common/money.js";
import { drawResult, ownResult } from "../common/result.js";
import { openMenu } from "./menus.js";
import { promptControls } from "./offers.js";
import { drawLine, lineFacts } from "./waiting.js";

export class Controls {
  problem = h("p", { class: "problem", role: "alert" });
  #topUp = h("p", { class: "muted" });
  #pending = h("p", { class: "pending", role: "status" });
  // Set while "check or fold" is ticked: how the betting stood at the time.
  #ahead = null;
  // The prompt whose answer is on its way.
  #sending = null;
  #wasConnected = true;

  // `barred` says why this player may not play, if there is a reason.
  constructor(feed, seat, cuts, isPlayer, barred) {
    Object.assign(this, { feed, seat, cuts, isPlayer, barred, element: byId("dock") });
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
    const leaving = mine?.leaving && [this.barred, say("You leave when this round ends.")].join(" ").trim();
    const dealt = round?.status === "live" && round.seats.find((seat) => seat.seat === you?.round_seat);
    const prompt = view.status === "open" && you?.prompt;
    const mayActAhead = Boolean(view.poker && dealt && !dealt.folded && dealt.stack);
    if (!mayActAhead || this.#ahead !== betting(round)) this.#ahead = null;
    if (prompt && this.#ahead) {
      this.#ahead = null;
      this.#play(view, { action: prompt.default });
    }
    const waitingChips = dealt && mine?.seat === dealt.seat ? mine.stack - dealt.stack : 0;
    const facts = prompt ? [round.id, prompt.id, round.notes.length, leaving] : {
      open: ["open", "paused"].includes(view.status) && !view.closing,
      line: !mine && lineFacts(view),
      seated: Boolean(mine),
      leaving,
      out: you?.sitting_out,
      hand: dealt && !dealt.folded && you.hand?.words,
      dealt: Boolean(dealt),
      folded: dealt?.folded,
      cashedOut: this.seat.cashedOut,
      result: ownResult(view),
      mayActAhead,
      ahead: Boolean(this.#ahead),
    };
    const hadFocus = this.element.contains(document.activeElement);
    const changed = redraw(this.element, facts, () => {
      this.problem.textContent = "";
      this.#pending.textContent = "";
      return [prompt ? this.#asked(view, leaving) : this.#waiting(facts), this.#topUp, this.#pending, this.problem];
    });
    this.#topUp.textContent = waitingChips > 0 ? say("{amount} more plays from the next round.", { amount: money(waitingChips) }) : "";
    if (changed) {
      if (prompt && !isBusyElsewhere()) this.element.scrollIntoView({ block: "nearest" });
      keepClear(this.element, this.element.querySelectorAll(".moves button"));
    }
    // Focus goes to the strip, not to a button: a stray key must never place a bet.
    if (changed && (hadFocus || (prompt && !isBusyElsewhere()))) this.element.focus({ preventScroll: true });
  }

  #asked(view, leaving) {
    const table = { play: (move) => this.#play(view, move), problem: this.problem, memory: `feltbook:${this.feed.path}bet` };
    return [view.you.hand && handLine(view.you.hand.words), leaving && aside(leaving), promptControls(view, table)];
  }

  #waiting({ open, line, seated, leaving, out, hand, dealt, folded, cashedOut, result, mayActAhead, ahead }) {
    const act = (label, onclick) => h("div", { class: "row moves" }, h("button", { class: "primary", onclick }, label));
    const sum = result && drawResult(result);
    const left = cashedOut !== null && h("p", { role: "status" }, say("You have left the table. {amount} went back to your wallet.", { amount: money(cashedOut) }));
    if (!seated && this.barred) return [sum, left, aside(this.barred)];
    if (!seated) return [sum, left, this.isPlayer && open ? drawLine(line, this.seat) : aside(say("You are watching."))];
    if (out && !dealt) {
      const button = { short: [say("Top up"), () => this.seat.buyIn()], limit: [say("Leave the table"), () => this.seat.leave()] }[out.code];
      return [sum, aside(out.message), act(...(button ?? [say("Deal me in"), () => this.seat.sitOut(false)]))];
    }
    const onchange = ({ target }) => {
      this.#ahead = target.checked ? betting(this.feed.view.round) : null;
      this.draw(this.feed.view);
      byId("ahead")?.focus();
    };
    return [
      sum,
      hand && handLine(hand),
      !sum && !hand && aside(folded ? say("You have folded.") : dealt ? say("Waiting for the others.") : say("You will be dealt into the next round.")),
      (leaving || out) && aside(leaving || say("You sit out after this round.")),
      mayActAhead && h("div", { class: "row" },
        h("label", { class: "check" }, h("input", { id: "ahead", type: "checkbox", checked: ahead, onchange }), say("Check or fold when it is my turn"))),
    ];
  }

  async #play({ round, you }, move) {
    const answering = `${round.id} ${you.prompt.id}`;
    if (this.#sending === answering) return;
    this.#sending = answering;
    const restore = this.#hold(move);
    await this.attempt(async () => {
      const opens = you.prompt.clock === "bet" && move.action !== you.prompt.default;
      const cut = opens && round.commitment ? this.cuts.make(round.commitment) : undefined;
      const view = await post(`${this.feed.path}moves/`, { round: round.id, prompt: you.prompt.id, cut, ...move });
      if (cut && view.round.id === round.id) this.cuts.answered(round.commitment, cut, view.you?.round_cut);
      this.feed.take(view);
    });
    if (this.#sending !== answering) return;
    this.#sending = null;
    restore();
  }

  // Shows that a move is on its way, and that no other can be made.
  #hold({ action }) {
    const usable = [...this.element.querySelectorAll("button, input")].filter((control) => !control.disabled);
    const set = (sending) => {
      for (const control of usable) control.disabled = sending;
      this.element.setAttribute("aria-busy", sending);
      this.#pending.textContent = sending ? say("Sending your {action}… It cannot be changed now.", { action: named("action", action) }) : "";
    };
    if (this.element.contains(document.activeElement)) this.element.focus({ preventScroll: true });
    set(true);
    return () => set(false);
  }
}

const isBusyElsewhere = () => Boolean(byId("dialog").open || openMenu() || document.activeElement?.id === "chat-text");
const aside = (text) => h("p", { class: "muted" }, text);
const handLine = (words) => h("p", { id: "hand" }, sayNodes("You have {hand}.", { hand: h("strong", {}, words) }));

// Changes with the bet to be met and with every new card, but not when others check, call or fold.
function betting(round) {
  const bets = round.seats.map(({ wagers }) => (wagers.bet ?? 0) + (wagers.call ?? 0) + (wagers.raise ?? 0));
  return JSON.stringify([round.id, Math.max(...bets), round.seats.map((seat) => seat.cards.length)]);
}

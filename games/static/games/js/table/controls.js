// The strip under the felt: your hand in words, and whatever you can do now.

import { post } from "../common/api.js";
import { byId, h, redraw } from "../common/dom.js";
import { named, say, sayNodes } from "../common/language.js";
import { keepClear } from "../common/last-press.js";
import { money } from "../common/money.js";
import { drawResult, ownResult } from "../common/result.js";
import { Ahead } from "./ahead.js";
import { openMenu } from "./menus.js";
import { promptControls } from "./offers.js";
import { drawLine, lineFacts } from "./waiting.js";

export class Controls {
  problem = h("p", { class: "problem", role: "alert" });
  #topUp = h("p", { class: "muted" });
  #pending = h("p", { class: "pending", role: "status" });
  #ahead = new Ahead(() => this.draw(this.#view));
  #view = null;
  // The round in which the player has asked to show their cards at the end.
  #showsIn = null;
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
    const { you, round } = this.#view = view;
    if (this.feed.connected && !this.#wasConnected) this.problem.textContent = "";
    this.#wasConnected = this.feed.connected;
    if (you?.seat) this.barred = you.barred;
    const mine = view.seats.find((seat) => seat.seat === you?.seat);
    const leaving = mine?.leaving && [this.barred, say("You leave when this round ends.")].join(" ").trim();
    const dealt = round?.status === "live" && round.seats.find((seat) => seat.seat === you?.round_seat);
    const prompt = view.status === "open" && you?.prompt;
    const ahead = this.#ahead.review(view, dealt);
    const ticked = prompt && this.#ahead.take(prompt);
    if (ticked) this.#play(view, ticked);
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
      farewell: this.seat.farewell,
      result: ownResult(view),
      ahead,
      blind: mine?.waits_for_blind && { amount: view.terms.big_blind, posting: you.posts_blind },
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
    return [view.you.hand && handLine(view.you.hand.words), leaving && aside(leaving), promptControls(view, table), this.#extras(view)];
  }

  #extras({ you: { prompt, time_bank: seconds }, round }) {
    const show = prompt.offers.flatMap(({ fields }) => fields ?? []).find(({ name }) => name === "show");
    const onchange = ({ target }) => { this.#showsIn = target.checked ? round.id : null; };
    const onclick = ({ currentTarget: button }) => this.attempt(async () => {
      this.feed.take(await post(`${this.feed.path}time-bank/`, { round: round.id, prompt: prompt.id }));
      this.element.focus({ preventScroll: true });
      button.disabled = true;
    });
    return Boolean(show || seconds) && h("div", { class: "row extras" },
      show && h("label", { class: "check" }, h("input", { type: "checkbox", checked: this.#showsIn === round.id, onchange }), show.label),
      seconds > 0 && h("button", { class: "quiet small", onclick }, say("Time bank +{seconds} s", { seconds })));
  }

  #waiting({ open, line, seated, leaving, out, hand, dealt, folded, farewell, result, ahead, blind }) {
    const act = (label, onclick) => h("div", { class: "row moves" }, h("button", { class: "primary", onclick }, label));
    const sum = result && drawResult(result);
    const left = farewell && h("p", { role: "status" }, farewell);
    if (!seated && this.barred) return [sum, left, aside(this.barred)];
    if (!seated) return [sum, left, this.isPlayer && open ? drawLine(line, this.seat) : aside(say("You are watching."))];
    if (out && !dealt) {
      const button = { short: [say("Top up"), () => this.seat.buyIn()], limit: [say("Leave the table"), () => this.seat.leave()] }[out.code];
      return [sum, aside(out.message), act(...(button ?? [say("Deal me in"), () => this.seat.sitOut(false)]))];
    }
    if (blind && !dealt && !leaving) {
      const words = blind.posting ? say("You will post {amount}, and be dealt in as soon as your seat allows.", { amount: money(blind.amount) }) : say("You will be dealt in when the big blind reaches you.");
      const label = blind.posting ? say("Wait for the big blind") : say("Post {amount} to play sooner", { amount: money(blind.amount) });
      return [sum, aside(words), act(label, () => this.seat.postBlind(!blind.posting))];
    }
    return [
      sum,
      hand && handLine(hand),
      !sum && !hand && aside(folded ? say("You have folded.") : dealt ? say("Waiting for the others.") : say("You will be dealt into the next round.")),
      (leaving || out) && aside(leaving || say("You sit out after this round.")),
      ahead && this.#ahead.draw(ahead),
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
      const show = this.#showsIn === round.id || undefined;
      const view = await this.feed.send("move", { round: round.id, prompt: you.prompt.id, cut, show, ...move });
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

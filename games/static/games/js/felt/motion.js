// Animates the events that led to a view. The felt and the controls already show that view, so
// nothing waits for an animation, and one that is skipped or interrupted loses nothing.

import { drawChips, drawPile } from "../common/cards.js";
import { h } from "../common/dom.js";
import { total } from "./facts.js";

const TRAVEL_MS = 380, TURN_MS = 110;
// For each kind of step: the milliseconds between two of them, and before a step of another kind.
const PAUSES = {
  stake: [30, 380], refund: [0, 100], pots: [0, 380], card: [70, 380], extra: [0, 300], run_out: [0, 400],
  show: [140, 500], collect: [30, 450], payout: [40, 550], commission: [30, 0],
};
// A house settles seat by seat, but a dealer sweeps all the losers, pays, and then takes commission.
const SETTLING = ["collect", "payout", "commission"];
// The longest that the steps are spread over: on the viewer's own clock, on another's, and after the round.
const OWN_TURN_MS = 300, LIVE_MS = 1500, ENDED_MS = 2400;

const stepOf = ({ kind, transfer, to }) => (kind !== "chips" ? kind : to === "middle" ? "stake" : transfer);
const reducedMotion = matchMedia("(prefers-reduced-motion: reduce)");

function schedule(events, longest) {
  const steps = events.map((event) => ({ ...event, step: stepOf(event), at: 0 })).filter(({ step }) => step in PAUSES)
    .sort((a, b) => SETTLING.indexOf(a.step) - SETTLING.indexOf(b.step));
  steps.reduce((before, next) => Object.assign(next, { at: before.at + PAUSES[before.step][before.step === next.step ? 0 : 1] }), { at: 0, step: "commission" });
  const scale = Math.min(1, longest / steps.at(-1)?.at);
  return steps.map((each) => ({ ...each, at: each.at * scale }));
}

export function animate(stage, before, view, events, sound) {
  const sameRound = before?.round?.id === view.round?.id;
  if (!sameRound) for (const chips of stage.querySelectorAll(".flying")) chips.remove();
  if (!events.length || document.hidden) return;
  const ended = view.round.status !== "live";
  const steps = schedule(events, view.you?.prompt ? OWN_TURN_MS : ended ? ENDED_MS : LIVE_MS);
  const resultAt = steps.find(({ step }) => SETTLING.includes(step))?.at ?? steps.at(-1)?.at ?? 0;
  for (const { step, at } of steps) sound?.(["card", "show"].includes(step) ? "card" : "chips", at);
  const own = view.round.seats.find(({ seat }) => seat === view.you?.round_seat);
  if (own?.result?.net > 0 && events.some(({ kind }) => kind === "result")) sound?.("win", resultAt + TRAVEL_MS);
  if (reducedMotion.matches) return;
  const scene = new Scene(stage, view, sameRound ? before.round : null);
  for (const step of steps) scene[step.step]?.(step);
  if (ended && steps.length) scene.reveal(resultAt);
}

function centre(element) {
  const { left, top, width, height } = element.getBoundingClientRect();
  return [left + width / 2, top + height / 2];
}

function offset(from, to) {
  const [[x, y], [toX, toY]] = [centre(from), centre(to)];
  return `translate(${x - toX}px, ${y - toY}px)`;
}

// One method for each kind of step.
class Scene {
  // The seat whose next card is an extra one.
  #extraFor = null;

  constructor(stage, view, before) {
    Object.assign(this, { stage, view });
    const holders = before ? [before.house, ...before.seats] : [];
    this.faceUp = new Set([...holders.flatMap(({ cards }) => cards), ...(view.you?.cards ?? [])].filter(({ card }) => card).map(({ position }) => position));
    this.inFront = new Map(before?.seats.map(({ seat, wagers }) => [seat, total(Object.values(wagers))]));
    this.dealer = this.#find(view.poker ? ".middle" : ".rack");
    this.pot = this.#find(".pot .pile") ?? this.#find(".middle");
  }

  #find(selector, seat) {
    return this.stage.querySelector(seat === undefined ? selector : `.seat[data-seat="${seat}"]:not([hidden]) ${selector}`);
  }

  #placeOf({ seat, wager }) {
    return this.view.poker ? this.#find(".wager", seat) : (this.#find(`[data-stake="${CSS.escape(wager)}"]`, seat) ?? this.#find(".places", seat));
  }

  // Chips that `wait` lie at their start until they go.
  #send(chips, from, to, delay, wait) {
    if (!from || !to) return;
    const flying = this.stage.appendChild(h("span", { class: "flying", "aria-hidden": "true" }, chips));
    const frames = [{ transform: offset(from, flying), opacity: 1 }, { opacity: 1, offset: 0.9 }, { transform: offset(to, flying), opacity: 0 }];
    flying.animate(frames, { delay, duration: TRAVEL_MS, easing: "ease-in-out", fill: wait ? "backwards" : "none" }).onfinish = () => flying.remove();
  }

  #turnOver(holder, delay) {
    const face = holder.firstChild;
    if (face.matches(".back")) return;
    const back = holder.appendChild(h("span", { class: "card back turning", "aria-hidden": "true" }));
    back.animate({ transform: ["none", "scaleX(0)"] }, { delay, duration: TURN_MS, fill: "forwards" }).onfinish = () => back.remove();
    face.animate({ transform: ["scaleX(0)", "none"] }, { delay: delay + TURN_MS, duration: TURN_MS, fill: "backwards" });
  }

  card({ seat, position, card, at }) {
    const holder = this.#find(`[data-position="${position}"]`);
    if (!holder) return;
    // An extra card comes out of the one that brought it.
    const source = (this.#extraFor === seat && holder.previousElementSibling) || this.dealer;
    this.#extraFor = null;
    const frames = [{ transform: `${offset(source, holder)} scale(.6) rotate(-25deg)`, opacity: 0, offset: 0 }, { opacity: 1, offset: 0.2 }];
    holder.animate(frames, { delay: at, duration: TRAVEL_MS - TURN_MS, easing: "ease-out", fill: "backwards" });
    if (card || this.faceUp.has(position)) this.#turnOver(holder, at + TRAVEL_MS - 2 * TURN_MS);
    if (card) this.faceUp.add(position);
  }

  extra({ seat, at }) {
    this.#extraFor = seat;
    const badge = this.#find(".hand", seat)?.appendChild(h("b", { class: "extra", "aria-hidden": "true" }, "+1"));
    const frames = { opacity: [0, 1, 1, 1, 0], transform: ["scale(.4)", "scale(1.2)", "none", "none", "none"] };
    if (badge) badge.animate(frames, { delay: at, duration: 1800 }).onfinish = () => badge.remove();
  }

  show({ seat, at }) {
    for (const holder of this.#find(".cards", seat)?.querySelectorAll(".held") ?? []) {
      const position = Number(holder.dataset.position);
      if (!this.faceUp.has(position)) this.#turnOver(holder, at);
      this.faceUp.add(position);
    }
  }

  stake(step) {
    this.inFront.set(step.seat, (this.inFront.get(step.seat) ?? 0) + step.amount);
    this.#send(drawPile(step.amount), this.#find(".plate", step.seat), this.#placeOf(step), step.at);
  }

  // Against the house, a stake that comes back stays on its place until the next round.
  refund(step) {
    if (!this.view.poker) return;
    this.inFront.set(step.seat, this.inFront.get(step.seat) - step.amount);
    this.#send(drawPile(step.amount), this.#placeOf(step), this.#find(".plate", step.seat), step.at);
  }

  pots({ at }) {
    for (const [seat, amount] of this.inFront) if (amount > 0) this.#send(drawPile(amount), this.#placeOf({ seat }), this.pot, at, true);
    this.inFront.clear();
  }

  collect(step) {
    this.#send(drawPile(step.amount), this.#placeOf(step), this.dealer, step.at, true);
  }

  payout(step) {
    if (this.view.poker) this.#send(drawChips(step.amount), this.pot, this.#find(".plate", step.seat), step.at, !this.view.round.board.length);
    else this.#send(drawPile(step.amount), this.dealer, this.#placeOf(step), step.at);
  }

  commission({ seat, amount, at }) {
    this.#send(drawChips(amount), this.#find(this.view.poker ? ".plate" : ".places", seat), this.#find(".drop-box"), at);
  }

  // The result appears as it is paid.
  reveal(delay) {
    const from = (selector, start, later = 0) => {
      for (const part of this.stage.querySelectorAll(selector)) part.animate([{ ...start, offset: 0 }], { delay: delay + later, duration: 250, fill: "backwards" });
    };
    from(".says, .note, .figure, .house .box-total", { opacity: 0 });
    from(".drop-box b", { opacity: 0 }, 2 * TRAVEL_MS);
    for (const note of this.stage.querySelectorAll(".oval .winner .note, .mine.winner .note")) note.animate({ transform: ["none", "scale(1.7)", "scale(1.7)", "none"] }, { delay: delay + TRAVEL_MS, duration: 1400 });
    from(".lifted", { top: 0 });
    from(".lifted .card, .winner .plate", { boxShadow: "0 0 0 1px #0005" });
    from(".idle .card", { filter: "none" });
  }
}

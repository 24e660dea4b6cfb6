// Draws a table's view on the felt. One drawing serves every game, the console and past rounds.

import { drawChips, drawPile } from "../common/cards.js";
import { byId, capital, h, redraw } from "../common/dom.js";
import { IN_LANGUAGE, named, numerals, say } from "../common/language.js";
import { brief, money } from "../common/money.js";
import { houseFacts, middleFacts, seatFacts, total } from "./facts.js";
import { animate } from "./motion.js";
import { drawHand, drawMiddle, drawNote, drawPlace, drawPlate } from "./parts.js";

// The slots for each number of seats, clockwise from the bottom. Against the house, the dealer has the top.
const POKER_SLOTS = ["b", "b t", "b l3 r3", "b l3 t r3", "b l1 l3 r3 r1", "b l1 l3 t r3 r1",
  "b l1 l2 tl tr r2 r1", "b l1 l2 l3 t r3 r2 r1", "b l1 l2 l3 tl tr r3 r2 r1"];
const HOUSE_SLOTS = ["b", "b l2", "b l2 r2", "b l1 l3 r2", "b l1 l3 r3 r1", "b l1 l2 l3 r3 r1", "b l1 l2 l3 r3 r2 r1"];
// With this many seats or fewer, each is drawn larger.
const FEW_SEATS = 6;
// The width and height, in em, in which felt.css keeps every part clear of every other.
const SHAPES = { wide: [48, 31], tall: [30, 37] };
// How long a round that has ended stays on the felt for players who left with it.
const SHOWDOWN_MS = 6000;

export class Felt {
  #seats = new Map();
  // The round that has only just ended.
  #showdown = null;
  #draft = {};
  #terms;

  // `now` gives the server's time. `onSit` is given for a viewer who may take a free seat.
  constructor(element, now, { onSit, sound } = {}) {
    Object.assign(this, { element, now, onSit, sound, stage: element.querySelector(".stage"), middle: element.querySelector(".middle") });
    new ResizeObserver(() => this.#fit()).observe(element);
    this.#fit();
    setInterval(() => this.#tick(), 250);
  }

  // What the game marks on the felt. It comes with the page.
  get marks() {
    return JSON.parse(byId("felt-marks").textContent);
  }

  // The felt is complete at once. `events`, which led to this view, only add motion to it.
  draw(view, events = []) {
    const before = this.view;
    if (before?.round?.status === "live" && view.round?.status !== "live") this.#linger(view.round?.id);
    this.view = view;
    this.element.dataset.version = view.version ?? "";
    const lingers = view.round?.id === this.#showdown;
    const round = view.status === "closed" && !lingers ? null : view.round;
    const middle = middleFacts(view, round);
    this.#drawSeats(view, round, lingers);
    this.stage.classList.toggle("final", Boolean(middle.standings));
    this.middle.classList.toggle("has-board", middle.board.length > 0);
    redraw(this.middle, [round?.id, middle], () => drawMiddle(middle));
    this.stage.querySelector(".dealer-name").textContent = view.dealer ?? say("House");
    const box = this.stage.querySelector(".drop-box b");
    redraw(box, middle.commission, () => middle.commission > 0 && [drawPile(middle.commission), brief(middle.commission)]);
    box.parentElement.classList.toggle("used", middle.commission > 0);
    this.#tick();
    animate(this.stage, before, view, events, this.sound);
  }

  // Shows a move that the player is putting together: `stakes` by place, with `onPlace` for a tap
  // on one, and the cards of a `group`.
  showDraft(draft) {
    this.#draft = draft;
    if (this.view) this.draw(this.view);
  }

  // When new terms take effect, fetches the page again for the parts that state them.
  async followTerms({ game, terms, terms_notice: notice, round }, parts) {
    const [before, now] = [this.#terms, JSON.stringify([game, terms, notice && round?.status === "live" && round.id])];
    this.#terms = now;
    if (!before || before === now) return;
    const response = await fetch(location.href, { headers: { "X-Background": "1", ...IN_LANGUAGE } }).catch(() => null);
    if (!response?.ok) return (this.#terms = before);
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    for (const fresh of page.querySelectorAll(parts)) byId(fresh.id).replaceChildren(...fresh.childNodes);
    this.draw(this.view);
  }

  #fit() {
    const { clientWidth: width, clientHeight: height } = this.element;
    const shape = width > 1.15 * height ? "wide" : "tall";
    const [across, down] = SHAPES[shape];
    const fits = Math.min(width / across, (height - 6) / down);
    this.stage.dataset.shape = shape;
    // A large screen gets more felt between the parts, as well as larger parts.
    this.stage.style.fontSize = `${Math.min(fits, 4.2 + 0.7 * fits)}px`;
  }

  #linger(roundId) {
    this.#showdown = roundId;
    setTimeout(() => {
      if (this.#showdown === roundId) this.#showdown = null;
      this.draw(this.view);
    }, SHOWDOWN_MS);
  }

  #drawSeats(view, round, lingers) {
    const { marks } = this;
    const all = Array.from({ length: view.capacity }, (_, place) => [place + 1, seatFacts(view, round, place + 1, lingers)]);
    // A poker player has no use for the empty seats, so the others are spread over the felt.
    const shown = view.poker && (view.you?.seat || view.status === "past") ? all.filter(([, facts]) => facts) : all;
    const bottom = Math.max(shown.findIndex(([, facts]) => facts?.mine), 0);
    const slots = (view.poker ? POKER_SLOTS : HOUSE_SLOTS)[shown.length - 1]?.split(" ");
    const look = [view.poker ? "oval" : "half-moon", view.poker && shown.length <= FEW_SEATS && "few", !marks.has_board && "stud"];
    this.stage.className = ["stage", round?.status === "live" ? round.game : view.game, ...look].filter(Boolean).join(" ");
    for (const [number, seat] of this.#seats) seat.hidden = number ? !shown.some(([each]) => each === number) : view.poker;
    if (!view.poker) this.#drawSeat(0, "house", houseFacts(round), marks);
    shown.forEach(([number, facts], place) => {
      const slot = slots.at((place - bottom) % shown.length);
      // A slot on the right is the mirror of one on the left.
      const looks = [slot.replace("r", "l"), slot.includes("r") && "right", !facts && "vacant", ...(facts?.looks ?? [])];
      this.#drawSeat(number, looks.filter(Boolean).join(" "), facts, marks);
    });
  }

  #drawSeat(number, looks, facts, marks) {
    if (!this.#seats.has(number)) {
      const parts = ["places", "hand", "plate", "under", "wager"].map((name) => h("div", { class: name }));
      const label = number ? say("Seat {number}", { number }) : say("The house");
      this.#seats.set(number, this.stage.appendChild(h("div", { role: "group", "aria-label": label, "data-seat": number }, parts)));
    }
    const { view } = this, seat = this.#seats.get(number);
    const [places, hand, plate, under, wager] = seat.children;
    const draft = facts?.mine ? this.#draft : {};
    const { cards = [], name, practice, stack, button, turn, note, net, wagers = {} } = facts ?? {};
    const holding = { cards, hand: draft.group ? { group: draft.group } : facts?.hand, won: net > 0 };
    const bet = view.poker ? total(Object.values(wagers)) : 0;
    const maySit = !facts && Boolean(this.onSit) && !view.you?.seat && ["open", "paused"].includes(view.status) && !view.closing && !view.reserved;
    seat.className = `seat ${looks}`;
    this.#drawPlaces(places, view.poker || !number ? {} : marks.places, facts, draft);
    redraw(hand, [view.round?.id, holding, marks.boxes], () => drawHand(holding, view.poker ? { boxes: [] } : marks));
    redraw(plate, [name, practice, stack, button, turn, maySit], () => (name ? drawPlate(facts) : number > 0 && this.#drawEmpty(number, maySit)));
    redraw(under, [note, net], () => drawNote({ note, net }));
    redraw(wager, bet, () => bet > 0 && drawChips(bet));
  }

  #drawEmpty(number, maySit) {
    if (!maySit) return h("span", { class: "empty" }, numerals(number));
    return h("button", { class: "empty", "aria-label": say("Sit here, seat {number}", { number }), onclick: () => this.onSit(number) }, say("Sit here"));
  }

  // The places stay while their chips change, so that one keeps the focus.
  #drawPlaces(row, labels, facts, { stakes = {}, onPlace }) {
    const { wagers = {}, settled } = (!this.view.poker && facts) || {};
    const kinds = Object.keys({ ...labels, ...wagers, ...stakes });
    redraw(row, [kinds, Object.keys(stakes)], () => kinds.map((kind) =>
      h(kind in stakes ? "button" : "span", { "data-stake": kind, ...(kind in stakes && { onclick: () => this.#draft.onPlace(kind) }) })));
    kinds.forEach((kind, index) => {
      const place = row.children[index];
      const shown = { label: labels[kind] ?? capital(named("action", kind)), amount: stakes[kind]?.amount ?? wagers[kind] ?? 0, outcome: settled?.[kind] ?? 0 };
      place.className = ["place", shown.amount > 0 && "staked", onPlace && stakes[kind]?.suggested && "suggested"].filter(Boolean).join(" ");
      if (kind in stakes) place.setAttribute("aria-label", say("Put a chip on {place}, which has {amount}", { place: shown.label, amount: money(shown.amount) }));
      else place.setAttribute("aria-hidden", !shown.amount);
      redraw(place, shown, () => drawPlace(shown));
    });
  }

  #tick() {
    const left = (time) => Math.max((Date.parse(time) - this.now()) / 1000, 0);
    const { round, starts_at: startsAt } = this.view ?? {};
    for (const clock of this.element.querySelectorAll(".clock")) {
      const seconds = round.deadline ? Math.ceil(left(round.deadline)) : null;
      redraw(clock, seconds, () => (seconds === null ? "…" : numerals(seconds)));
      clock.classList.toggle("low", seconds !== null && seconds <= 5);
      clock.classList.toggle("banked", round.time_bank > 0);
      clock.style.setProperty("--left", seconds === null ? 1 : seconds / (round.time_bank || round.seconds));
    }
    const coming = this.element.querySelector(".coming");
    if (coming) coming.textContent = say("Next round in {seconds}", { seconds: Math.ceil(left(startsAt)) });
  }
}

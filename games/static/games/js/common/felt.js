// Draws a table's view on the felt. One drawing serves every game, the console and past rounds.

import { drawCard, drawChips } from "./cards.js";
import { capital, h, redraw } from "./dom.js";
import { allOf, isolate, named, numerals, say, sayCount } from "./language.js";
import { brief, money, signed } from "./money.js";

// The slots for each number of seats, clockwise from the bottom. The house takes the top one.
const POKER_SLOTS = ["b", "b t", "b l3 r3", "b l2 t r2", "b l2 tl tr r2", "b l1 l3 t r3 r1",
  "b l1 l2 tl tr r2 r1", "b l1 l2 l3 t r3 r2 r1", "b l1 l2 l3 tl tr r3 r2 r1"];
const HOUSE_SLOTS = ["b", "b l2", "b l2 r2", "b l1 l3 r2", "b l1 l3 r3 r1", "b l1 l2 l3 r3 r1", "b l1 l2 l3 r3 r2 r1"];

// How long a round that has ended stays on the felt for players who left with it.
const SHOWDOWN_MS = 6000;

const total = (amounts) => amounts.reduce((sum, amount) => sum + amount, 0);

export class Felt {
  #boxes = new Map();
  #drawn = new Set();
  #round = null;
  // The round that has only just ended.
  #showdown = null;

  // `now` gives the server's time. `onSit` is given for a viewer who may take a free seat.
  constructor(element, now, onSit) {
    Object.assign(this, { element, now, onSit, middle: h("div", { class: "middle" }) });
    element.append(h("div", { class: "cloth" }), this.middle);
    setInterval(() => this.#tick(), 200);
  }

  draw(view) {
    if (this.view?.round?.status === "live" && view.round?.status !== "live") this.#linger(view.round?.id);
    this.view = view;
    this.element.dataset.version = view.version ?? "";
    const showdown = view.round?.id === this.#showdown;
    const round = view.status === "closed" && !showdown ? null : view.round;
    if (round?.id !== this.#round) this.#drawn.clear();
    this.#round = round?.id;
    const slots = (view.poker ? POKER_SLOTS : HOUSE_SLOTS)[view.capacity - 1].split(" ");
    const bottom = view.you?.seat ?? view.you?.round_seat ?? 1;
    if (!view.poker) this.#place(0, "t", houseFacts(round));
    for (let number = 1; number <= view.capacity; number++) {
      const slot = slots.at((number - bottom) % view.capacity);
      this.#place(number, slot, seatFacts(view, round, number, Boolean(this.onSit), showdown));
    }
    const middle = middleFacts(view, round);
    for (const [number, box] of this.#boxes) box.hidden = number > view.capacity || Boolean(middle.standings);
    this.middle.classList.toggle("final", Boolean(middle.standings));
    redraw(this.middle, middle, () => drawMiddle(middle));
    this.#tick();
  }

  #linger(roundId) {
    this.#showdown = roundId;
    setTimeout(() => {
      if (this.#showdown === roundId) this.#showdown = null;
      this.draw(this.view);
    }, SHOWDOWN_MS);
  }

  #place(number, slot, facts) {
    if (!this.#boxes.has(number)) this.#boxes.set(number, this.element.appendChild(h("div", { role: "group" })));
    const box = this.#boxes.get(number);
    box.className = ["seat", slot, ...(facts.looks ?? [])].filter(Boolean).join(" ");
    box.dataset.seat = number;
    box.setAttribute("aria-label", number ? say("Seat {number}", { number }) : say("The house"));
    redraw(box, [this.#round, facts], () => (facts.name ? this.#drawSeat(number, facts) : this.#drawEmpty(number, facts)));
  }

  #drawEmpty(number, { maySit }) {
    if (!maySit) return h("span", { class: "empty" }, say("Seat {number}", { number }));
    return h("button", { class: "empty", "aria-label": say("Sit here, seat {number}", { number }), onclick: () => this.onSit(number) }, say("Sit here"));
  }

  #drawSeat(number, facts) {
    const { name, practice, stack, waiting, cards, hand, note, net, wager, button, turn } = facts;
    const result = net != null && h("b", { class: net > 0 ? "gain" : net < 0 && "loss" }, signed(net, brief));
    return [
      h("div", { class: "cards" }, this.#drawCards(cards, hand)),
      h("div", { class: "plate" },
        h("div", { class: "who" },
          button && h("span", { class: "dealer-button", role: "img", "aria-label": say("has the button") }, say("B")),
          h("span", { class: "name", dir: "auto" }, name, practice && h("small", {}, " ", say("practice"))),
          turn && h("span", { class: "clock", role: "timer", "aria-label": say("Seconds left") })),
        stack != null && h("span", { class: "stack-size", title: money(stack) }, brief(stack)),
        waiting > 0 && h("small", { class: "waiting-chips" }, say("{amount} next round", { amount: signed(waiting, brief) }))),
      h("div", { class: ["under", wager > 0 && "staked"] },
        (note || result) && h("span", { class: ["note", net > 0 && this.#isNew(`paid ${number}`) && "paid"] }, note && h("span", {}, note), note && result && " ", result),
        wager > 0 && h("span", { class: "wager" }, drawChips(wager))),
    ];
  }

  #drawCards(cards, hand) {
    const group = hand?.group;
    const ordered = group ? [...cards].sort((a, b) => group.includes(b.card) - group.includes(a.card)) : cards;
    const mixed = cards.some((card) => card.down) && cards.some((card) => !card.down);
    let fresh = 0;
    return ordered.map((card, place) => {
      const plays = hand?.stands_for ? hand.plays.indexOf(card.card) : null;
      const standsFor = card.wild && hand?.stands_for?.[plays];
      const isNew = this.#isNew(`${card.position} ${card.card}`);
      const looks = [isNew && "fresh", !card.card && "hidden-face", place === group?.length && "apart", plays === -1 && "idle", mixed && card.down && "hole"];
      const holder = h("span", { class: looks }, drawCard(card, standsFor));
      if (isNew) holder.style.setProperty("--turn", fresh++);
      return holder;
    });
  }

  #isNew(key) {
    return !this.#drawn.has(key) && Boolean(this.#drawn.add(key));
  }

  #tick() {
    const left = (time) => Math.max((Date.parse(time) - this.now()) / 1000, 0);
    const { round, starts_at: startsAt } = this.view ?? {};
    for (const clock of this.element.querySelectorAll(".clock")) {
      const seconds = round.deadline ? left(round.deadline) : null;
      clock.textContent = seconds === null ? "…" : numerals(Math.ceil(seconds));
      clock.classList.toggle("low", seconds !== null && seconds < 5);
      clock.style.setProperty("--left", seconds === null ? 1 : seconds / round.seconds);
    }
    const coming = this.element.querySelector(".coming");
    if (coming) coming.textContent = say("Next round in {seconds}", { seconds: Math.ceil(left(startsAt)) });
  }
}

function houseFacts(round) {
  const { cards = [], hand = null } = round?.house ?? {};
  return { name: say("House"), looks: ["house"], cards, hand, note: hand && capital(hand.short) };
}

function seatFacts(view, round, number, isPlayer, showdown) {
  const sitter = [...view.seats, ...(showdown ? round.seats : [])].find((seat) => seat.seat === number);
  if (!sitter) return { maySit: isPlayer && !view.you?.seat && ["open", "paused"].includes(view.status) && !view.closing && !view.reserved };
  // The round's seat may have been another player's.
  const dealt = round?.seats.find((seat) => seat.seat === number && seat.name === sitter.name);
  const live = round?.status === "live";
  const mine = (view.you?.seat ?? view.you?.round_seat) === number;
  const turn = Boolean(dealt && round.waiting.includes(number));
  const playing = live && dealt && (turn || dealt.cards.length > 0 || Object.keys(dealt.wagers).length > 0);
  const own = mine && dealt && !dealt.hand && view.you;
  const net = dealt?.result?.net;
  return {
    name: sitter.name,
    practice: sitter.practice,
    // One who has left is shown with no stack: their chips are in their wallet.
    stack: playing ? dealt.stack : view.seats.includes(sitter) ? sitter.stack : null,
    waiting: playing ? sitter.stack - dealt.stack : 0,
    cards: own ? own.cards : (dealt?.cards ?? []),
    hand: dealt?.hand ?? (own && own.hand?.group ? { group: own.hand.group } : null),
    note: noteFor(sitter, dealt, live),
    net,
    wager: live && dealt ? total(Object.values(dealt.wagers)) : 0,
    button: Boolean(dealt) && round.button === number,
    turn,
    looks: [mine && "mine", turn && "turn", round?.next_card?.seat === number && "turn", dealt?.folded && "folded", net > 0 && "winner", sitter.sitting_out && "away"],
  };
}

function noteFor(sitter, dealt, live) {
  if (dealt?.hand) return capital(dealt.hand.short).split(",")[0];
  if (dealt && live) {
    if (dealt.stack === 0 && !dealt.folded) return say("All-in");
    if (dealt.timed_out && dealt.recent_action) return say("Out of time");
    return dealt.recent_action ? capital(named("action", dealt.recent_action)) : "";
  }
  if (dealt?.action === "muck") return say("Mucked");
  if (dealt?.result) return dealt.timed_out && dealt.folded ? say("Out of time") : "";
  if (sitter.waits_for_blind && !sitter.sitting_out) return say("Awaits blind");
  return sitter.sitting_out ? say("Sitting out") : live ? say("Next round") : "";
}

// Where there are many pots, those with the same winners make one line.
function byWinner(wins) {
  if (wins.length <= 2) return wins;
  const winners = [...new Set(wins.map(({ seats }) => String(seats)))];
  return winners.map((these) => wins.filter(({ seats }) => String(seats) === these)).map((won) =>
    ({ ...won[0], pot: won.length > 1 ? sayCount("{count} pot", "{count} pots", won.length) : won[0].pot, amount: total(won.map(({ amount }) => amount)) }));
}

function winInWords({ seats, pot, amount, hand, beats }, who) {
  const facts = { who, pot, hand, amount: money(amount) };
  const win = !hand ? say("{who} wins {pot}, {amount}", facts)
    : seats.length > 1 ? say("{who} share {pot}, {amount}, with {hand}", facts) : say("{who} wins {pot}, {amount}, with {hand}", facts);
  return beats.length ? say("{win}: {why}", { win, why: beats[0].why }) : win;
}

function middleFacts(view, round) {
  const live = round?.status === "live";
  const nameOf = (number) => round.seats.find((seat) => seat.seat === number).name;
  const wins = byWinner(round?.wins ?? []).map((win) => winInWords(win, allOf(win.seats.map(nameOf))));
  return {
    title: !wins.length && !(live && round.pots.length) && !round?.board.length && view.title,
    board: round?.board ?? [],
    pots: live ? round.pots.map((pot) => pot.amount) : [],
    says: [...wins, round?.status === "void" && say("The round was void"), stateInWords(view, live)].filter(Boolean),
    coming: Boolean(view.starts_at),
    standings: view.status === "closed" && !round && view.standings?.length > 0 && view.standings,
  };
}

function stateInWords(view, live) {
  if (view.status !== "open") return { new: say("Not open yet"), paused: say("Paused"), closed: say("The table has closed") }[view.status];
  if (live && view.round.next_card) return say("The dealer is dealing");
  if (live) return view.round.clock === "bet" && say("Place your bets");
  if (view.starts_at || view.held) return null;
  const enough = view.seats.filter((seat) => !seat.sitting_out).length >= (view.poker ? 2 : 1);
  return enough ? say("Waiting for the dealer") : say("Waiting for players");
}

function drawMiddle({ title, board, pots, says, coming, standings }) {
  const potName = (place) => (place ? say("Side pot") : pots.length > 1 ? say("Main pot") : say("Pot"));
  const row = ({ name, net }) => h("tr", {}, h("td", { class: "name" }, isolate(name)), h("td", { class: "number" }, signed(net)));
  return [
    title && !standings && h("p", { class: "title" }, title),
    board.length > 0 && h("div", { class: "cards board", role: "group", "aria-label": say("The board") }, board.map((card) => drawCard(card))),
    pots.length > 0 && h("div", { class: "pots" }, pots.map((amount, place) => drawChips(amount, potName(place)))),
    says.map((text) => h("p", { class: "says" }, text)),
    coming && h("p", { class: "says coming" }),
    standings && h("div", { class: "standings", tabindex: 0 }, h("table", {}, h("caption", {}, say("Final standings")), h("tbody", {}, standings.map(row)))),
  ];
}

// Takes real cards from a reader, the keyboard or the grid. A face-down card is never shown.

import { faceOf } from "../common/cards.js";
import { post } from "../common/api.js";
import { byId, field, h, redraw } from "../common/dom.js";
import { deckFor, deckInWords, holderOf, instruction } from "./instructions.js";

// A reader that sees a card twice sends it twice.
const DOUBLE_READ_MS = 1500;

let audio;

function sound(good) {
  audio ??= new AudioContext();
  audio.resume();
  const [tone, gain] = [new OscillatorNode(audio, good ? { frequency: 1200 } : { frequency: 140, type: "square" }), new GainNode(audio, { gain: 0.12 })];
  tone.connect(gain).connect(audio.destination);
  tone.start();
  tone.stop(audio.currentTime + (good ? 0.07 : 0.45));
}

function tell(tone, words) {
  Object.assign(byId("read-result"), { className: tone, textContent: words });
  if (tone !== "muted") sound(tone === "gain");
}

const dealtCards = (round) => [...round.seats, { seat: 0, ...round.house }, { seat: -1, cards: round.board }]
  .flatMap(({ seat, cards }) => cards.map((card) => ({ seat, ...card }))).sort((a, b) => b.position - a.position);
const reason = () => field("Reason, which the players will see", h("input", { name: "reason", required: true, autocomplete: "off" }));
const cardBox = (label) => field(label, h("input", { name: "code", class: "unseen-text", maxlength: 64, required: true, autocomplete: "off" }));

// The dealer's orders for mistakes. The card comes last, since a reader ends it with Enter.
export const CARD_ORDERS = [
  {
    route: "cards/burn/", label: "Burn a card", key: "b", allowed: (v) => v.round?.status === "live",
    asks: (view) => [reason(), h("label", { class: "check" }, h("input", { type: "checkbox", name: "exposed" }), "Somebody saw it"), cardBox(view.dealer_sees_cards ? "Read or type the card" : "Read the card, or type it if it was seen")],
    body: ({ round }, { exposed, ...fields }) => ({ ...fields, exposed: Boolean(exposed), round: round.id, position: dealtCards(round).length }),
  },
  {
    route: "cards/replace/", label: "Replace a wrong card", key: "w", allowed: (v) => v.round?.status === "live" && dealtCards(v.round).length > 0,
    asks: ({ round, dealer_sees_cards: mayType }) => [
      field("Wrong card", h("select", { name: "position" }, dealtCards(round).map(({ seat, position, card }) =>
        h("option", { value: String(position) }, `Card ${position + 1}. ${holderOf(round, seat)}: ${card ? faceOf(card) : "face down"}`)))),
      reason(), cardBox(mayType ? "Read or type the right card" : "Read the right card, or type it if it lies face up")],
    body: ({ round }, fields) => ({ ...fields, round: round.id, position: Number(fields.position) }),
  },
];

export class Reading {
  #rules = JSON.parse(byId("deal-rules").textContent);
  // Cards go one at a time, and those read behind a bad one are dropped: they would go to its place.
  #queue = [];
  #last = { text: null, at: 0 };

  // `isMine` says whether this person deals the table in a view.
  constructor(feed, isMine) {
    Object.assign(this, { feed, isMine, entry: byId("card-entry") });
    if (!this.entry) return;
    addEventListener("keydown", (event) => this.#key(event));
    byId("practice-card")?.addEventListener("click", () => this.#read("practice-card/", {}));
  }

  #key(event) {
    const { key, ctrlKey, metaKey, altKey, target } = event;
    if (byId("dialog").open || ctrlKey || metaKey || altKey) return;
    if (/^\S$/.test(key) && target !== this.entry) this.entry.focus({ preventScroll: true });
    const text = this.entry.value.trim();
    if (target !== this.entry || !text || !["Enter", "Tab"].includes(key)) return;
    event.preventDefault();
    this.entry.value = "";
    const doubled = text === this.#last.text && performance.now() - this.#last.at < DOUBLE_READ_MS;
    if (doubled) return tell("muted", "The same card again, counted once. If it is another such card, read it again.");
    this.#last = { text, at: performance.now() };
    this.#read("cards/", { code: text });
  }

  async #read(route, body) {
    if (this.#queue.push([route, body]) > 1) return;
    try {
      for (; this.#queue.length; this.#queue.shift()) await this.#send(...this.#queue[0]);
    } catch (error) {
      const dropped = this.#queue.length > 1 ? " The cards read after it were not taken." : "";
      this.#queue = [];
      this.#last.text = null;
      tell("loss", error.message + dropped);
    }
  }

  async #send(route, body) {
    const { view } = this.feed;
    if (!this.isMine(view)) throw new Error("Take over the table first.");
    if (!view.round?.next_card) throw new Error("No card is wanted now.");
    const { position, seat } = view.round.next_card;
    this.feed.take(await post(this.feed.path + route, { ...body, round: view.round.id, position }));
    tell("gain", `Card ${position + 1} read. ${holderOf(view.round, seat)}.`);
  }

  draw(view) {
    const { round } = view;
    byId("instruction").textContent = instruction(view);
    byId("deck-makeup").textContent = deckInWords(view, this.#rules);
    const check = byId("check-cards");
    if (check && round && round.status !== "live") Object.assign(check, { href: `/rounds/${round.id}/#card-reads`, hidden: false });
    if (!this.entry) return;
    // Said before the dealer would look at the card in order to type it.
    const readerOnly = !view.dealer_sees_cards && !round?.next_card?.up;
    byId("card-entry-label").textContent = readerOnly ? "Read the card without looking at it" : "Read or type a card";
    this.entry.placeholder = readerOnly ? "" : "as, 10h, then Enter";
    byId("card-grid").hidden = readerOnly;
    byId("no-tapping").hidden = !readerOnly;
    // Every card of the deck stays, or the grid would tell which have been dealt.
    const cards = [...new Set(deckFor(view, this.#rules))];
    const onclick = (card) => ({ currentTarget }) => {
      currentTarget.blur();
      this.#read("cards/", { card });
    };
    byId("card-grid").style.setProperty("--ranks", Math.floor(cards.length / 4));
    redraw(byId("card-grid"), cards, () => cards.map((card) => h("button", { class: /[dh]$/.test(card) && "red", onclick: onclick(card) }, faceOf(card))));
  }
}

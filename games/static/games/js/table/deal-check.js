// This browser's part in each deal: it notes the commitment, cuts the deck, and checks the proof.

import { get, pause, post, randomHex } from "../common/api.js";
import { byId } from "../common/dom.js";
import { BOARD, checkProof, DealFault, HOUSE, need } from "./proof.js";
import { local } from "./storage.js";

const CHECKED = "✓ Deal checked";
const KEPT_DECKS = 4;
// A round ends for all of its players at once. Asking at once would hold up other tables' moves.
const SPREAD_MS = 1500;

export class DealCheck {
  // What went wrong with a deal, for the page to show.
  warning = null;
  #checked = null;
  #offered = null;
  // The first commitment seen for each deck number.
  #seen = new Map();

  constructor(feed, userId, onWarning) {
    Object.assign(this, { feed, onWarning, storageKey: `feltbook:${userId}:${feed.path}decks` });
    byId("own-cut")?.addEventListener("change", () => this.#cutBetweenRounds(feed.view, true));
  }

  // Notes are kept by commitment in local storage, so that they outlast a reload.
  #notes() {
    return { ...local.getJson(this.storageKey) };
  }

  #note(commitment, facts) {
    const notes = this.#notes();
    notes[commitment] = { ...notes[commitment], ...facts };
    local.set(this.storageKey, JSON.stringify(Object.fromEntries(Object.entries(notes).slice(-KEPT_DECKS))));
    return notes[commitment];
  }

  // A cut is made only once its commitment has been seen. Typed words serve one deck, since the
  // house could shuffle the next one to suit them.
  cutFor(commitment) {
    const box = byId("own-cut");
    const cut = box.value || this.#notes()[commitment]?.cut || randomHex();
    box.value = "";
    this.#note(commitment, { cut });
    return cut;
  }

  accepted(commitment, cut) {
    this.#note(commitment, { accepted: cut });
  }

  watch(view) {
    const { round, you, next_deck: next } = view;
    for (const deck of [round, next].filter(Boolean)) {
      const first = this.#seen.get(deck.number) ?? deck.commitment;
      this.#seen.set(deck.number, first);
      if (first !== deck.commitment) this.#warn(`The house changed the sealed deck of its round ${deck.number}.`);
    }
    if (round?.status === "live") byId("seal").textContent = "";
    else if (round && you?.round_seat && this.#checked !== round.id) this.#check(view);
    if (next && !you?.seat && this.#notes()[next.commitment]?.accepted) {
      this.accepted(next.commitment, null); // A cut is given up with the seat.
      this.#offered = null;
    }
    if (next?.commitment !== this.#offered) this.#cutBetweenRounds(view, false);
  }

  async #cutBetweenRounds({ poker, you, next_deck: next, starts_at: startsAt }, typed) {
    if (!poker || !next || !you?.seat || (you.cut && !typed)) return;
    this.#offered = next.commitment;
    const spare = startsAt && !typed ? (Date.parse(startsAt) - this.feed.now()) / 3 : 0;
    if (spare > 0) await pause(Math.random() * Math.min(SPREAD_MS, spare));
    const cut = this.cutFor(next.commitment);
    // If this is lost or late, the round goes without the cut, and so without the mark.
    const view = await post(`${this.feed.path}cut/`, { number: next.number, cut }, { background: true }).catch(() => null);
    if (view?.you?.cut === cut) this.accepted(next.commitment, cut);
    if (view) this.feed.take(view);
  }

  async #check(view) {
    const { round, you } = view;
    this.#checked = round.id;
    await pause(Math.random() * SPREAD_MS);
    let mark;
    try {
      const proof = await get(`rounds/${round.id}/proof/`);
      requireAsSeen(view, proof, await checkProof(proof, JSON.parse(byId("deal-rules").textContent)));
      const ownCut = this.#requireOwnCut(round.commitment, proof.cuts[you.round_seat]);
      mark = ownCut && proof.cards.length ? CHECKED : "";
    } catch (error) {
      if (error instanceof DealFault) {
        return this.#warn(`The deal of round ${round.id} failed its check: ${error.message}. Keep its proof and dispute the round.`);
      }
      console.warn(error);
      mark = "This browser could not check the deal";
    }
    if (this.feed.view.round?.id !== round.id) return;
    byId("seal").textContent = mark;
    byId("seal").classList.toggle("unchecked", mark !== CHECKED);
  }

  // Whether the cut that was used is known to be this browser's.
  #requireOwnCut(commitment, used) {
    const { cut, accepted } = this.#notes()[commitment] ?? {};
    need(!accepted || used !== undefined, "your cut was left out");
    const replaced = accepted && used !== accepted && used !== cut;
    if (replaced && !local.isSaved(this.storageKey)) throw new Error("Without storage, another tab's cut cannot be known.");
    need(!replaced, "another cut was used in place of yours");
    return Boolean(cut) && used === cut;
  }

  #warn(warning) {
    this.warning = warning;
    byId("seal").textContent = "";
    this.onWarning();
  }
}

// A sound proof of some other deal proves nothing: it must be of the cards on this felt.
function requireAsSeen({ id, game, round, you }, proof, receivers) {
  const claimed = [proof.table, proof.game, proof.round, proof.commitment, proof.button, proof.seats];
  const seen = [id, game, round.number, round.commitment, round.button, round.seats.map((seat) => seat.seat)];
  need(JSON.stringify(claimed) === JSON.stringify(seen), "the proof is of another deck");
  const hands = [...round.seats, { seat: HOUSE, cards: round.house.cards }, { seat: BOARD, cards: round.board }, { seat: you.round_seat, cards: you.cards }];
  for (const { seat, cards } of hands) {
    for (const { position, card } of cards) {
      const opened = proof.cards.find(({ dealt }) => dealt === position);
      need(receivers[position] === seat && (!card || opened?.card === card), "a card that you saw is not in the proof");
    }
  }
}

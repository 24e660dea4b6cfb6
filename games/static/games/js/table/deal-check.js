// Checks each round's proof as it ends, against what this page saw.

import { get, pause } from "../common/api.js";
import { byId } from "../common/dom.js";
import { say } from "../common/language.js";
import { SPREAD_MS } from "./cuts.js";
import { checkAsSeen, DealFault } from "./proof.js";

const CHECKED = say("✓ Deal checked");

export class DealCheck {
  // What went wrong with a deal, for the page to show.
  warning = null;
  #checked = null;
  // The commitment seen for each deck number, and those that were seen before their deal.
  #seen = new Map();
  #seenInTime = new Set();

  constructor(feed, notes, onWarning) {
    Object.assign(this, { feed, notes, onWarning });
  }

  watch(view) {
    const { round, you, next_deck: next } = view;
    if (view.deck === "real") return Object.assign(byId("seal"), { textContent: say("Dealt by hand"), className: "unchecked" });
    if (next) this.#seenInTime.add(next.commitment);
    for (const deck of [round, next].filter(Boolean)) {
      const before = this.#seen.get(deck.number) ?? deck.commitment;
      this.#seen.set(deck.number, deck.commitment);
      if (before !== deck.commitment) this.warn(say("The house changed the committed deck of its round {number}.", { number: deck.number }));
    }
    if (round?.status === "live") byId("seal").textContent = "";
    else if (round && you?.round_seat && this.#checked !== round.id) this.#check(view);
  }

  async #check(view) {
    const { round, you } = view;
    this.#checked = round.id;
    byId("seal").textContent = "";
    let mark = "";
    try {
      const proof = await this.#proofOf(round);
      const published = byId(`deal-rules-${round.game}`) ?? byId("deal-rules");
      await checkAsSeen(proof, JSON.parse(published.textContent), { ...view, game: round.game });
      const used = proof.cuts[you.round_seat];
      const own = this.notes.isOwn(round.commitment, used);
      const elsewhere = used && this.#seenInTime.has(round.commitment);
      if (proof.cards.length) mark = own ? CHECKED : elsewhere ? say("Cards match. Cut on another device") : "";
    } catch (error) {
      if (error instanceof DealFault) {
        return this.warn(say("The deal of round {id} failed its check: {fault}. Keep its proof and dispute the round.", { id: round.id, fault: error.message }));
      }
      console.warn(error);
      mark = say("This browser could not check the deal");
    }
    if (this.feed.view.round?.id !== round.id) return;
    byId("seal").textContent = mark;
    byId("seal").classList.toggle("unchecked", mark !== CHECKED);
  }

  async #proofOf({ id }) {
    const pushed = await this.feed.pushedProof(id);
    if (pushed) return pushed;
    await pause(Math.random() * SPREAD_MS);
    return get(`rounds/${id}/proof/`);
  }

  warn(warning) {
    this.warning = warning;
    byId("seal").textContent = "";
    this.onWarning();
  }
}

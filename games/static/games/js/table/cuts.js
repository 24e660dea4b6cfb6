// Cuts each deck once its commitment has been seen: at random, or with the player's own words.

import { pause } from "../common/api.js";
import { byId } from "../common/dom.js";
import { say } from "../common/language.js";
import { looksRandom, randomCut } from "./cut-notes.js";

// A round ends for all of its players at once. Asking at once would hold up other tables' moves.
export const SPREAD_MS = 1500;
const ALREADY_CUT = say("This deck was already cut. Your words will cut the next one.");

export class Cuts {
  // Words count only once they are entered, and serve one deck: the house could shuffle the next to suit them.
  #words = "";
  #offered = null;
  // This page's random cut of the latest deck, which is the only cut that it may replace.
  #random = {};
  // The last cut that was sent, until the house says which it will use.
  #sent = null;

  constructor(feed, notes) {
    Object.assign(this, { feed, notes, box: byId("own-cut") });
    this.box?.addEventListener("change", () => {
      this.#words = this.box.value;
      report(this.#words && say("These words will cut the next deck."));
      if (this.#words) this.#cutBetweenRounds(feed.view, true);
    });
  }

  make(commitment) {
    if (this.#random.commitment !== commitment) this.#random = { commitment, cut: randomCut() };
    const cut = this.#words || this.#random.cut;
    this.notes.add(commitment, "sent", cut);
    this.#sent = { commitment, cut };
    return cut;
  }

  // The house was sent `cut`, and says that it will use `taken`.
  answered(commitment, cut, taken) {
    if (cut === this.#sent?.cut) this.#sent = null;
    // Typed words could be a copy of another page's random cut, which that page may yet replace.
    if (taken === cut && (cut === this.#random.cut || !looksRandom(cut))) this.notes.add(commitment, "promised", cut);
    if (cut !== this.#words) return;
    if (taken !== cut) return report(ALREADY_CUT);
    this.#words = "";
    if (this.box.value === cut) this.box.value = "";
    report(say("The deck is cut with “{cut}”.", { cut }));
  }

  watch(view) {
    const { round, you, next_deck: next } = view;
    // If the answer to a cut was lost, any view may bring it.
    for (const [deck, taken] of [[next, you?.cut], [round, you?.round_cut]]) {
      if (taken && taken === this.#sent?.cut && deck?.commitment === this.#sent.commitment) this.answered(deck.commitment, taken, taken);
    }
    if (next?.commitment !== this.#offered) this.#cutBetweenRounds(view, false);
  }

  async #cutBetweenRounds({ poker, you, next_deck: next, starts_at: startsAt }, typed) {
    if (!poker || !next || !you?.seat || (you.cut && !typed)) return;
    this.#offered = next.commitment;
    // Words go at once, to be ahead of the random cuts of the player's other devices.
    const spare = startsAt && !this.#words ? (Date.parse(startsAt) - this.feed.now()) / 3 : 0;
    if (spare > 0) await pause(Math.random() * Math.min(SPREAD_MS, spare));
    const { commitment, cut: own } = this.#random;
    const replaces = this.#words && commitment === next.commitment && this.notes.allowReplacing(own, this.#words) ? own : undefined;
    // Words that cannot count are kept from the house, which has yet to shuffle the deck that they will cut.
    if (you.cut && you.cut !== replaces) return report(ALREADY_CUT);
    const cut = this.make(next.commitment);
    // If this is lost or late, the round goes without the cut, and so without the mark.
    const view = await this.feed.send("cut", { number: next.number, cut, replaces }, { background: true }).catch(() => null);
    if (!view) return;
    this.answered(next.commitment, cut, view.next_deck?.commitment === next.commitment && view.you?.cut);
    this.feed.take(view);
  }
}

const report = (words) => (byId("cut-status").textContent = words);

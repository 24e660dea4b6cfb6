// Cuts each deck once its commitment has been seen: at random, or with the player's own words.

import { pause, randomHex } from "../common/api.js";
import { byId } from "../common/dom.js";
import { say } from "../common/language.js";

// A round ends for all of its players at once. Asking at once would hold up other tables' moves.
export const SPREAD_MS = 1500;

export class Cuts {
  // Words count only once they are entered, and serve one deck: the house could shuffle the next to suit them.
  #words = "";
  #offered = null;

  constructor(feed, notes) {
    Object.assign(this, { feed, notes, box: byId("own-cut") });
    this.box?.addEventListener("change", () => {
      this.#words = this.box.value;
      report(this.#words && say("These words will cut the next deck."));
      if (this.#words) this.#cutBetweenRounds(feed.view, true);
    });
  }

  make(commitment) {
    const cut = this.#words || this.notes.of(commitment).cut || randomHex();
    this.notes.add(commitment, { cut });
    return cut;
  }

  // The house was sent `cut`, and says that it will use `taken`.
  answered(commitment, cut, taken) {
    if (taken === cut) this.notes.add(commitment, { accepted: cut });
    if (cut !== this.#words) return;
    if (taken !== cut) return report(say("This deck was already cut. Your words will cut the next one."));
    this.#words = "";
    if (this.box.value === cut) this.box.value = "";
    report(say("The deck is cut with “{cut}”.", { cut }));
  }

  watch(view) {
    if (view.next_deck?.commitment !== this.#offered) this.#cutBetweenRounds(view, false);
  }

  async #cutBetweenRounds({ poker, you, next_deck: next, starts_at: startsAt }, typed) {
    if (!poker || !next || !you?.seat || (you.cut && !typed)) return;
    this.#offered = next.commitment;
    const spare = startsAt && !typed ? (Date.parse(startsAt) - this.feed.now()) / 3 : 0;
    if (spare > 0) await pause(Math.random() * Math.min(SPREAD_MS, spare));
    const { cut: sent, accepted } = this.notes.of(next.commitment);
    // A browser withdraws only a cut that it made, so that no other has cause to miss its own.
    const replaces = [sent, accepted].find((cut) => cut && cut === this.feed.view.you?.cut);
    const cut = this.make(next.commitment);
    // If this is lost or late, the round goes without the cut, and so without the mark.
    const view = await this.feed.send("cut", { number: next.number, cut, replaces }, { background: true }).catch(() => null);
    if (!view) return;
    this.answered(next.commitment, cut, view.next_deck?.number === next.number && view.you?.cut);
    this.feed.take(view);
  }
}

const report = (words) => (byId("cut-status").textContent = words);

// Keeps a round's ending in view when the next round follows too soon for it to be read.

import { say } from "../common/language.js";
import { signed } from "../common/money.js";
import { ownResult, voidInWords } from "../common/result.js";

const READING_MS = 5000;
const SHOWN_MS = 10_000;

export class LastRound {
  // For the notices.
  words = null;
  #ended = null;
  #timer;

  constructor(onChange) {
    this.onChange = onChange;
  }

  watch(view) {
    const { round } = view;
    if (!round) return;
    if (round.status !== "live") {
      if (this.#ended?.id !== round.id) this.#ended = { id: round.id, at: performance.now(), words: inWords(view) };
      this.words = null;
    } else if (this.#ended) {
      if (performance.now() - this.#ended.at < READING_MS) this.#show(this.#ended.words);
      this.#ended = null;
    }
  }

  #show(words) {
    this.words = words;
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => {
      this.words = null;
      this.onChange();
    }, SHOWN_MS);
  }
}

function inWords(view) {
  if (view.round.status === "void") return voidInWords(view.round);
  const result = ownResult(view);
  return result && [result.sum ? say("Last round: {net}.", { net: signed(result.net) }) : say("Last round."), ...result.notes].join(" ");
}

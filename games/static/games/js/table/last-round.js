// Keeps a round's ending or a time-out in view, when what follows comes too soon for it to be read.

import { say } from "../common/language.js";
import { signed } from "../common/money.js";
import { ownResult, timeOutInWords, voidInWords } from "../common/result.js";

const READING_MS = 5000;
const SHOWN_MS = 10_000;

export class LastRound {
  // For the notices.
  words = null;
  timeOut = null;
  #ended = null;
  #timer;

  constructor(onChange) {
    this.onChange = onChange;
  }

  watch(view) {
    const { round, you } = view;
    if (!round) return;
    // The dock explains a time-out only until the player is asked again.
    const askedAgain = round.status === "live" && you?.timed_out && round.waiting.includes(you.round_seat);
    this.timeOut = askedAgain ? timeOutInWords(you.timed_out) : null;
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

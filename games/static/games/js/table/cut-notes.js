// What this browser knows of its own cuts. Kept by commitment in local storage, to outlast a reload.

import { say } from "../common/language.js";
import { need } from "./proof.js";
import { local } from "./storage.js";

const KEPT_DECKS = 200;

export class CutNotes {
  constructor(userId, tableId) {
    this.key = `feltbook:${userId}:tables/${tableId}/decks`;
  }

  // `cut` is the last that was sent, and `accepted` the last that the house took.
  of(commitment) {
    return local.getJson(this.key)?.[commitment] ?? {};
  }

  add(commitment, facts) {
    const notes = { ...local.getJson(this.key), [commitment]: { ...this.of(commitment), ...facts } };
    local.set(this.key, JSON.stringify(Object.fromEntries(Object.entries(notes).slice(-KEPT_DECKS))));
  }

  // Whether the cut that was used is this browser's. Throws a `DealFault` if it should have been.
  isOwn(commitment, used) {
    const { cut, accepted } = this.of(commitment);
    const own = used !== undefined && [cut, accepted].includes(used);
    if (accepted && used && !own && !local.isSaved(this.key)) throw new Error("Without storage, another tab's cut cannot be known.");
    need(!accepted || own, used === undefined ? say("your cut was left out") : say("another cut was used in place of yours"));
    return own;
  }
}

// What was typed into a dialog when the session ended is there when its user opens it again.

import { byId } from "./dom.js";
import { session } from "./storage.js";

const KEY = "feltbook:kept-dialog";
const user = document.querySelector("meta[name=csrf-token]")?.dataset.user;
const dialog = byId("dialog");
const boxes = () => [...dialog.querySelectorAll("input:not([type=password]), select, textarea")];
const which = () => `${user} ${location.pathname} ${byId("dialog-title")?.textContent}`;

// Says whether a dialog was being filled in.
export function keepDialog() {
  if (!dialog?.open || !boxes().length) return false;
  session.set(KEY, JSON.stringify({ which: which(), values: boxes().map((box) => box.value) }));
  return true;
}

const kept = dialog && session.getJson(KEY);
if (kept) {
  session.set(KEY, "");
  new MutationObserver((_, observer) => {
    if (which() !== kept.which) return;
    observer.disconnect();
    boxes().forEach((box, place) => (box.value = kept.values[place] ?? box.value));
  }).observe(dialog, { childList: true });
}

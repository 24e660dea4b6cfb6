// What was typed into a dialog when the session ended is there when its user opens it again.

import { byId } from "./dom.js";

const KEY = "feltbook:kept-dialog";
const user = document.querySelector("meta[name=csrf-token]")?.dataset.user;
const dialog = byId("dialog");
const boxes = () => [...dialog.querySelectorAll("input:not([type=password]), select, textarea")];
const which = () => `${user} ${location.pathname} ${byId("dialog-title")?.textContent}`;

// Says whether a dialog was being filled in.
export function keepDialog() {
  if (!dialog?.open || !boxes().length) return false;
  try {
    sessionStorage.setItem(KEY, JSON.stringify({ which: which(), values: boxes().map((box) => box.value) }));
  } catch {
    // Storage is blocked or full, so it must be typed again.
  }
  return true;
}

function takeKept() {
  try {
    const kept = JSON.parse(sessionStorage.getItem(KEY));
    sessionStorage.removeItem(KEY);
    return kept;
  } catch {
    return null;
  }
}

const kept = dialog && takeKept();
if (kept) {
  new MutationObserver((_, observer) => {
    if (which() !== kept.which) return;
    observer.disconnect();
    boxes().forEach((box, place) => (box.value = kept.values[place] ?? box.value));
  }).observe(dialog, { childList: true });
}

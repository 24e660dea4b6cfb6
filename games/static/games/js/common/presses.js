// Keeps a tap or a click from landing on a control that the player has not had time to see.
// The keyboard needs no such guard, because focus never moves to a new control by itself.

import { session } from "./storage.js";

// A press counts only if it begins after its control has been on the screen for this long.
const SEEN_MS = 450;
// For this long after a press, a new control in the same place does not work if it would stake more.
const SECOND_TAP_MS = 2000;
const FINGER_PX = 24;
// The last press is stored, because it may have been on the page before, or in another frame.
const LAST_PRESS = "feltbook:last-press";

// Each guarded control, with what it offers, what it would stake, and when it appeared.
const controls = new Map();
let beganAt = null, timer;

// A control that replaces one with the same `offer` keeps its time on the screen. `stake` gives an
// amount, or Infinity for a control that no second tap may reach.
export function guarded(control, offer, stake = () => 0) {
  const same = [...controls].find(([other, facts]) => facts.offer === offer && other.isConnected);
  controls.set(control, { offer, stake, since: same?.[1].since ?? performance.now() });
  queueMicrotask(markWaiting);
  return control;
}

const frameCorner = () => frameElement?.getBoundingClientRect() ?? { x: 0, y: 0 };

// The time until which a press on this control would be a dearer second tap.
function secondTapUntil(control) {
  const last = session.getJson(LAST_PRESS), { since, stake } = controls.get(control);
  const age = Date.now() - last?.time, at = performance.now() - age;
  // The two clocks may differ by a rounding.
  if (!(age >= 0 && since >= at - 2 && stake() > last.stake)) return 0;
  const { left, right, top, bottom } = control.getBoundingClientRect(), corner = frameCorner();
  const [x, y] = [last.x - corner.x, last.y - corner.y];
  return left - FINGER_PX < x && x < right + FINGER_PX && top - FINGER_PX < y && y < bottom + FINGER_PX ? at + last.lasts : 0;
}

const readyAt = (control) => Math.max(controls.get(control).since + SEEN_MS, secondTapUntil(control));

function markWaiting() {
  const waits = [];
  for (const control of controls.keys()) {
    const wait = readyAt(control) - performance.now();
    (control.control ?? control).setAttribute("aria-disabled", wait > 0);
    if (!control.isConnected) controls.delete(control);
    else if (wait > 0) waits.push(wait);
  }
  clearTimeout(timer);
  if (waits.length) timer = setTimeout(markWaiting, Math.min(...waits) + 1);
}

function showAgain() {
  for (const facts of controls.values()) facts.since = performance.now();
  markWaiting();
}

addEventListener("pointerdown", ({ timeStamp }) => (beganAt = timeStamp), true);
addEventListener("click", (event) => {
  // A screen reader may click with no pointer.
  const control = event.target.closest?.("button, label, a"), began = beganAt ?? event.timeStamp;
  beganAt = null;
  if (!control || !event.detail) return;
  const last = session.getJson(LAST_PRESS);
  if (controls.has(control) && began < readyAt(control)) {
    event.preventDefault();
    event.stopPropagation();
    // Rapid tapping never gets through.
    if (began < secondTapUntil(control)) session.set(LAST_PRESS, JSON.stringify({ ...last, lasts: Math.max(last.lasts, Date.now() - last.time + SEEN_MS) }));
  } else {
    const stake = controls.get(control)?.stake(), { x, y } = frameCorner();
    session.set(LAST_PRESS, JSON.stringify({ x: x + event.clientX, y: y + event.clientY, stake: Number.isFinite(stake) ? stake : 0, time: Date.now(), lasts: SECOND_TAP_MS }));
  }
  markWaiting();
}, true);
// The controls are new to the player when a dialog closes. A menu, and the page of several tables, send "shown".
for (const name of ["close", "shown", "orientationchange"]) addEventListener(name, showAgain, true);
document.addEventListener("visibilitychange", showAgain);

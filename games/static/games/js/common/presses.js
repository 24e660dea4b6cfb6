// Keeps a tap or a click from landing on a control that the player has not had time to see.
// The keyboard needs no such guard, because focus never moves to a new control by itself.

// A press counts only if it begins after its control has been on the screen for this long.
const SEEN_MS = 450;
// For this long after a press, a control in the same place does not work if it would stake more.
const SECOND_TAP_MS = 2000;
const FINGER_PX = 24;

// Each guarded control, with what it offers, what it would stake, and when it appeared.
const controls = new Map();
let last = { until: 0 }, beganAt = 0, timer;

// A control that replaces one with the same `offer` keeps its time on the screen. `stake` gives an amount.
export function guarded(control, offer, stake = () => 0) {
  const same = [...controls].find(([other, facts]) => facts.offer === offer && other.isConnected);
  controls.set(control, { offer, stake, since: same?.[1].since ?? performance.now() });
  queueMicrotask(markWaiting);
  return control;
}

function isSecondTap(control) {
  const { left, right, top, bottom } = control.getBoundingClientRect();
  const under = left - FINGER_PX < last.x && last.x < right + FINGER_PX && top - FINGER_PX < last.y && last.y < bottom + FINGER_PX;
  return under && controls.get(control).since >= last.at && controls.get(control).stake() > last.stake;
}

const readyAt = (control) => Math.max(controls.get(control).since + SEEN_MS, isSecondTap(control) ? last.until : 0);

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
  const control = event.target.closest?.("button, label, a");
  // A label passes its click on to its box, which is still the same press.
  if (!control || !event.detail || beganAt === last.beganAt) return;
  const now = performance.now();
  if (controls.has(control) && beganAt < readyAt(control)) {
    event.preventDefault();
    event.stopPropagation();
    // Rapid tapping never gets through.
    if (beganAt < last.until) last.until = Math.max(last.until, now + SEEN_MS);
  } else {
    last = { x: event.clientX, y: event.clientY, stake: controls.get(control)?.stake() ?? 0, beganAt, at: now, until: now + SECOND_TAP_MS };
  }
  markWaiting();
}, true);
// The page of several tables sends "shown" when it brings this one to the front.
for (const name of ["shown", "orientationchange"]) addEventListener(name, showAgain);
document.addEventListener("visibilitychange", showAgain);

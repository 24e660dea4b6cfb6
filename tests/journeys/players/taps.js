// Runs before the table's own scripts. It stands in for the socket and the time, so that a test can
// show any two layouts in a row and tap the same spot in both.

let now = 1e6, version = 1000, socket, sent = 0;
performance.now = Date.now = () => now;
window.WebSocket = class {
  constructor() {
    socket = this;
  }

  send(frame) {
    sent++;
    queueMicrotask(() => push({ type: "answer", id: JSON.parse(frame).id, status: 200 }));
  }

  close() {}
};
const push = (frame) => socket.onmessage({ data: JSON.stringify(frame) });
const CONTROLS = "#dock button:enabled, #dock label.tick";

async function show(view) {
  version++;
  push({ type: "view", events: [], table: { ...view, version, next_deck: null, round: view.round && { ...view.round, id: version } } });
  for (let turn = 0; turn < 12; turn++) await null;
}

// Read from the control's words, as a player would.
function stakeOf(control) {
  const words = control?.textContent ?? "";
  const amounts = [...words.matchAll(/\$([\d.]+)/g)].map(([, amount]) => Number(amount));
  return /any bet|Deal me in|Show my/.test(words) ? Infinity : words.includes("costs") ? amounts.at(-1) : amounts.reduce((sum, amount) => sum + amount, 0);
}

// Gives the control that the tap worked on, if any.
function tap([clientX, clientY], beganAt = now) {
  const target = document.elementFromPoint(clientX, clientY), control = target.closest(CONTROLS);
  const [before, ticked] = [sent, control?.control?.checked];
  target.dispatchEvent(Object.defineProperty(new PointerEvent("pointerdown", { bubbles: true }), "timeStamp", { value: beganAt }));
  target.dispatchEvent(new MouseEvent("click", { bubbles: true, cancelable: true, detail: 1, clientX, clientY }));
  return sent > before || control?.control?.checked !== ticked ? control : null;
}

function spotsOn(control) {
  const { left, top, width, height } = control.getBoundingClientRect();
  return [0.1, 0.9].map((share) => [left + share * width, top + share * height]);
}

// Taps each staking control of each layout, then the same spot in each layout after `delay`.
// Gives the second taps that staked more than the first.
window.tapEveryPair = async (layouts, delay, heldFor = 0) => {
  window.fetch = (_, { method }) => new Promise(() => (sent += method === "POST"));
  const dearer = [];
  for (const [firstName, first] of Object.entries(layouts)) {
    await show(first);
    for (const spot of [...document.querySelectorAll("#dock .moves button, #dock .tick")].flatMap(spotsOn)) {
      for (const [secondName, second] of Object.entries(layouts)) {
        now += 5000;
        await show(first);
        now += 1000;
        const pressed = tap(spot), stake = Number.isFinite(stakeOf(pressed)) ? stakeOf(pressed) : 0;
        if (!pressed) break;
        await show(second);
        now += delay;
        const again = tap(spot, now - heldFor);
        if (again?.textContent !== pressed.textContent && stakeOf(again) > stake) dearer.push(`${firstName}: ${pressed.textContent}, then ${secondName}: ${again.textContent}`);
      }
    }
  }
  return dearer;
};

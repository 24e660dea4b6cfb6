// Keeps a button that stakes money out of the place just pressed, where a second tap would land.

const REMEMBERED_MS = 10_000;
let last = null;

document.addEventListener("click", ({ target }) => {
  const pressed = target.closest?.("button, label, a");
  if (pressed) last = { box: pressed.getBoundingClientRect(), at: performance.now() };
}, true);

function covers(button) {
  const [a, b] = [button.getBoundingClientRect(), last.box];
  return a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
}

// Gives `holder` the class `moved` if its buttons would otherwise lie there.
export function keepClear(holder, buttons) {
  holder.classList.remove("moved");
  if (last && performance.now() - last.at < REMEMBERED_MS && [...buttons].some(covers)) holder.classList.add("moved");
}

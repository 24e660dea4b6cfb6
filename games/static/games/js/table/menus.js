// The panels that open over the table. A button names its panel in `aria-controls`.

import { byId } from "../common/dom.js";
import { local } from "../common/storage.js";

export const openMenu = () => document.querySelector("[aria-controls][aria-expanded=true]");
const panelOf = (button) => byId(button.getAttribute("aria-controls"));

function show(button, open) {
  const panel = panelOf(button);
  if (!open && panel.contains(document.activeElement)) button.focus();
  button.setAttribute("aria-expanded", open);
  panel.classList.toggle("open", open);
  if (open) panel.focus();
}

export function closeMenu() {
  const button = openMenu();
  if (!button) return;
  show(button, false);
  dispatchEvent(new Event("shown")); // It may have covered the controls.
}

for (const button of document.querySelectorAll("button[aria-controls]")) {
  button.addEventListener("click", () => {
    const wasOpen = openMenu() === button;
    closeMenu();
    if (!wasOpen) show(button, true);
  });
}
addEventListener("keydown", (event) => event.key === "Escape" && closeMenu());
document.addEventListener("pointerdown", ({ target }) => {
  const button = openMenu();
  if (button && !button.contains(target) && !panelOf(button).contains(target)) show(button, false);
});

// Ties a checkbox of the menu to the browser's storage, and so to the player's other tables. Gives a function that reads it.
export function setting(name, byDefault, onChange) {
  const [box, key] = [byId(name), `feltbook:${name}`];
  const load = () => (box.checked = local.get(key) ? local.get(key) === "on" : byDefault);
  load();
  box.addEventListener("change", () => {
    local.set(key, box.checked ? "on" : "off");
    onChange(box.checked);
  });
  addEventListener("storage", (event) => event.key === key && onChange(load()));
  return () => box.checked;
}

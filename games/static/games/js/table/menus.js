// The panels that open over the table. A button names its panel in `aria-controls`.

import { byId } from "../common/dom.js";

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
  if (button) show(button, false);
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
  if (button && !button.contains(target) && !panelOf(button).contains(target)) closeMenu();
});

// A button with data-copy="ID" copies that box's text. Plain HTTP has no clipboard, so it is also selected.

import { byId } from "./common/dom.js";
import { say } from "./common/language.js";

for (const button of document.querySelectorAll("[data-copy]")) {
  button.addEventListener("click", async () => {
    const box = byId(button.dataset.copy);
    box.select();
    const copied = await navigator.clipboard?.writeText(box.value).then(() => true, () => false);
    if (copied) button.textContent = say("Copied");
  });
}

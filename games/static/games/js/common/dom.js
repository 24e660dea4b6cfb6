// Builds elements. Text is always added as text, never as markup.

import { say } from "./language.js";
import { guarded } from "./presses.js";

export const byId = (id) => document.getElementById(id);

export function h(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name === "class") element.className = [value].flat().filter(Boolean).join(" ");
    else if (value !== false && value != null) element.setAttribute(name, value === true ? "" : value);
  }
  element.append(...present(children));
  return element;
}

const present = (children) => children.flat(Infinity).filter(Boolean);
const drawnFrom = new WeakMap();

// Fills an element afresh only when `facts` have changed, so that focus and typing survive.
export function redraw(element, facts, build) {
  const signature = JSON.stringify(facts);
  if (drawnFrom.get(element) === signature) return false;
  drawnFrom.set(element, signature);
  element.replaceChildren(...present([build()]));
  return true;
}

export const capital = (text) => text[0].toUpperCase() + text.slice(1);

// Asks in the page's dialog. `submit` may throw, and its message is then shown in place.
export function ask(title, fields, button, submit, dismiss = say("Cancel")) {
  const dialog = byId("dialog");
  const problem = h("p", { class: "loss", role: "alert" });
  const go = guarded(h("button", { class: "primary grow" }, button), Symbol("dialog"), () => Infinity);
  const onsubmit = async (event) => {
    event.preventDefault();
    go.disabled = true;
    try {
      await submit(Object.fromEntries(new FormData(event.target)));
      // It may have been cancelled meanwhile, and the dialog used for something else.
      if (go.isConnected) dialog.close();
    } catch (error) {
      problem.textContent = error.message;
    }
    go.disabled = false;
  };
  const cancel = h("button", { type: "button", class: "quiet", onclick: () => dialog.close() }, dismiss);
  dialog.replaceChildren(
    h("form", { class: "stack", onsubmit },
      h("h2", { id: "dialog-title" }, title), fields, problem, h("div", { class: "row" }, go, cancel)),
  );
  if (!dialog.open) dialog.showModal();
}

export function field(label, control) {
  control.id = `field-${control.name}`;
  return h("div", { class: "field" }, h("label", { for: control.id }, label), control);
}

// Puts back what was typed into a form that came after its session had ended. It sends nothing.

import { byId, h } from "./common/dom.js";
import { say } from "./common/language.js";

const notice = byId("unsent");
const sent = new Map(Object.entries(JSON.parse(byId("unsent-fields").textContent)));
// Hidden fields tell a page's forms apart, except for these, which are new each time.
const FRESH = ["csrfmiddlewaretoken", "key", "seen", "confirmed"];

function isSame(form) {
  const wasSent = ({ name, value }) => FRESH.includes(name) || sent.get(name)?.includes(value);
  const buttons = [...form.querySelectorAll("button[name=do]")];
  return [...form.querySelectorAll("input[type=hidden]")].every(wasSent) && (!buttons.length || buttons.some(wasSent));
}

const form = [...document.querySelectorAll("main form[method=post]")].find(isSame);

if (form) {
  for (const control of form.querySelectorAll("input, select, textarea")) {
    const values = sent.get(control.name);
    if (["checkbox", "radio"].includes(control.type)) control.checked = Boolean(values?.includes(control.value));
    else if (values) control.value = values[0];
  }
  for (let fold = form.closest("details"); fold; fold = fold.parentElement.closest("details")) fold.open = true;
  form.before(notice);
  form.dispatchEvent(new Event("input"));
  notice.scrollIntoView({ block: "center" });
} else {
  const typed = [...sent].filter(([name, [text]]) => text && !["do", "item", "read", "approve", ...FRESH].includes(name));
  notice.replaceChildren(
    notice.firstElementChild, " ", say("Your session had ended, and the page has changed since."), typed.length ? ` ${say("You had written:")}` : "",
    ...typed.map(([, texts]) => h("q", {}, texts.join(", "))),
  );
}

// Going back to the lobby does not leave the table, so a player who is still in the game is asked.

import { get, post } from "./common/api.js";
import { byId, h } from "./common/dom.js";
import { say } from "./common/language.js";
import { money } from "./common/money.js";

const link = document.querySelector("#table a[href='/']");
const path = `tables/${byId("table").dataset.table}/`;
// Not the page's own dialog, which a reminder may need.
const dialog = h("dialog", { class: "panel", "aria-labelledby": "way-out-title" });
document.body.append(dialog);

function warn({ poker }, seat, inRound) {
  const problem = h("p", { class: "loss", role: "alert" });
  const choice = (label, tone, request) => {
    const onclick = async () => {
      try {
        await request?.();
        dialog.close();
        location.assign(link.href);
      } catch (error) {
        problem.textContent = error.message;
      }
    };
    return h("button", { class: tone, onclick }, label);
  };
  const words = [
    say("Going to the lobby keeps your seat, and your {amount} stays on the table.", { amount: money(seat.stack) }),
    inRound && say("You are in this round, and the clock plays any turn that you miss."),
    poker && !seat.sitting_out && say("Unless you leave or sit out, you go on paying antes."),
  ];
  dialog.replaceChildren(h("div", { class: "stack" },
    h("h2", { id: "way-out-title" }, say("You are still in this game")), h("p", {}, words.filter(Boolean).join(" ")), problem,
    choice(inRound ? say("Leave after this round") : say("Leave and cash out"), "primary", () => post(`${path}leave/`)),
    !seat.sitting_out && choice(say("Sit out and keep my seat"), "", () => post(`${path}sit-out/`, { out: true })),
    choice(say("Stay in and go to the lobby"), ""),
    h("button", { class: "quiet", autofocus: true, onclick: () => dialog.close() }, say("Stay at the table"))));
  if (!dialog.open) dialog.showModal();
}

link.addEventListener("click", async (event) => {
  if (event.ctrlKey || event.metaKey || event.shiftKey) return; // The table stays open.
  event.preventDefault();
  // If the house does not answer, the lobby will show any seat.
  const view = await get(path, 1).catch(() => null);
  const seat = view?.seats.find((each) => each.seat === view.you?.seat);
  const inRound = view?.round?.status === "live" && Boolean(view.you?.round_seat);
  if (seat && !seat.leaving && (inRound || !seat.sitting_out)) warn(view, seat, inRound);
  else location.assign(link.href);
});

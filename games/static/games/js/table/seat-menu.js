// The part of the table's menu that is about the player's seat.

import { byId, h, redraw } from "../common/dom.js";
import { say } from "../common/language.js";
import { closeMenu } from "./menus.js";

export function drawSeatMenu({ you, seats, round }, seat) {
  const mine = seats.find((each) => each.seat === you?.seat);
  const item = (label, act, tone) => {
    const onclick = () => {
      closeMenu();
      act();
    };
    return h("button", { class: tone, onclick }, label);
  };
  redraw(byId("seat-menu"), [mine?.sitting_out, mine?.leaving], () => mine && [
    item(say("Top up"), () => seat.buyIn()),
    item(mine.sitting_out ? say("Deal me in") : say("Sit out next round"), () => seat.sitOut(!mine.sitting_out)),
    mine.leaving ? item(say("Stay after all"), () => seat.sitOut(false)) : item(say("Leave the table"), () => seat.leave(), "danger"),
  ]);
  if (you?.round_seat && round.status !== "live") Object.assign(byId("last-round"), { href: `/rounds/${round.id}/`, hidden: false });
}

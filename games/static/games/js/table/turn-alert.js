// Gets a player's attention on their turn: in the title, by sound, and through a screen reader.

import { cardName } from "../common/cards.js";
import { byId } from "../common/dom.js";
import { either, named, say } from "../common/language.js";
import { money } from "../common/money.js";
import { sound } from "./sounds.js";
import { lineFacts } from "./waiting.js";

const TITLE = document.title;
let alertedTurn, wasHeld = false;

function inWords({ action, cost, amount }) {
  const name = named("action", action);
  return cost && !amount ? say("{action} for {amount}", { action: name, amount: money(cost) }) : name;
}

export function alertTurn({ status, round, you }) {
  const turn = status === "open" && you?.prompt ? `${round.id} ${you.prompt.id} ${round.time_bank}` : null;
  if (turn === alertedTurn) return;
  alertedTurn = turn;
  document.title = turn ? `● ${say("Your turn")} · ${TITLE}` : TITLE;
  const holding = turn && you.hand ? say("You hold {cards}: {hand}.", { cards: you.cards.map(({ card }) => cardName(card)).join(", "), hand: you.hand.words }) : "";
  byId("cue").textContent = turn ? [round.time_bank ? say("Your time bank is running.") : say("Your turn."), holding, say("You may {moves}.", { moves: either(you.prompt.offers.map(inWords)) })].join(" ") : "";
  if (turn) sound("turn");
}

// The same, for one who is told that their wait is over.
export function alertHeldSeat(view) {
  const held = Boolean(lineFacts(view).until);
  if (held === wasHeld) return;
  wasHeld = held;
  if (view.you?.prompt) return;
  byId("cue").textContent = held ? say("A seat is held for you") : "";
  document.title = held ? `● ${say("A seat is held for you")} · ${TITLE}` : TITLE;
  if (held) sound("turn");
}

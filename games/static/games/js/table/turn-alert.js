// Gets a player's attention on their turn: in the title, by sound, and through a screen reader.

import { cardName } from "../common/cards.js";
import { byId } from "../common/dom.js";
import { either, named, say } from "../common/language.js";
import { money } from "../common/money.js";
import { local } from "./storage.js";
import { lineFacts } from "./waiting.js";

const TITLE = document.title;
const sound = byId("sound");
let audio, alertedTurn, wasHeld = false;

sound.checked = local.get("feltbook:sound") === "on";
sound.addEventListener("change", () => {
  local.set("feltbook:sound", sound.checked ? "on" : "off");
  if (sound.checked) chime();
});

function chime() {
  audio ??= new AudioContext();
  audio.resume();
  [660, 880].forEach((frequency, note) => {
    const at = audio.currentTime + note * 0.11;
    const [tone, gain] = [new OscillatorNode(audio, { frequency }), new GainNode(audio)];
    gain.gain.setValueAtTime(0.12, at).exponentialRampToValueAtTime(0.001, at + 0.3);
    tone.connect(gain).connect(audio.destination);
    tone.start(at);
    tone.stop(at + 0.3);
  });
}

function inWords({ action, cost, amount }) {
  const name = named("action", action);
  return cost && !amount ? say("{action} for {amount}", { action: name, amount: money(cost) }) : name;
}

export function alertTurn({ status, round, you }) {
  const turn = status === "open" && you?.prompt ? `${round.id} ${you.prompt.id}` : null;
  if (turn === alertedTurn) return;
  alertedTurn = turn;
  document.title = turn ? `● ${say("Your turn")} · ${TITLE}` : TITLE;
  const holding = turn && you.hand ? say("You hold {cards}: {hand}.", { cards: you.cards.map(({ card }) => cardName(card)).join(", "), hand: you.hand.words }) : "";
  byId("cue").textContent = turn ? [say("Your turn."), holding, say("You may {moves}.", { moves: either(you.prompt.offers.map(inWords)) })].join(" ") : "";
  if (turn && sound.checked) chime();
}

// The same, for one who is told that their wait is over.
export function alertHeldSeat(view) {
  const held = Boolean(lineFacts(view).until);
  if (held === wasHeld) return;
  wasHeld = held;
  if (view.you?.prompt) return;
  byId("cue").textContent = held ? say("A seat is held for you") : "";
  document.title = held ? `● ${say("A seat is held for you")} · ${TITLE}` : TITLE;
  if (held && sound.checked) chime();
}

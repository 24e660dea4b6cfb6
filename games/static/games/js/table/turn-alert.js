// Gets a player's attention on their turn: in the title, by sound, and through a screen reader.

import { cardName } from "../common/cards.js";
import { byId } from "../common/dom.js";
import { money } from "../common/money.js";
import { local } from "./storage.js";

const TITLE = document.title;
const sound = byId("sound");
let audio, alertedTurn;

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

const inWords = ({ action, cost, amount }) => (cost && !amount ? `${action} for ${money(cost)}` : action);

export function alertTurn({ status, round, you }) {
  const turn = status === "open" && you?.prompt ? `${round.id} ${you.prompt.id}` : null;
  if (turn === alertedTurn) return;
  alertedTurn = turn;
  document.title = turn ? `● Your turn · ${TITLE}` : TITLE;
  const holding = turn && you.hand ? `You hold ${you.cards.map(({ card }) => cardName(card)).join(", ")}: ${you.hand.words}.` : "";
  byId("cue").textContent = turn ? `Your turn. ${holding} You may ${you.prompt.offers.map(inWords).join(" or ")}.` : "";
  if (turn && sound.checked) chime();
}

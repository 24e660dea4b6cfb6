// A past round, stepped through as the viewer saw it.

import { get } from "./common/api.js";
import { commentate } from "./common/commentary.js";
import { byId, redraw } from "./common/dom.js";
import { Felt } from "./common/felt.js";
import { say } from "./common/language.js";
import { drawResult, ownResult } from "./common/result.js";
import { showVerdict } from "./round-check.js";

const { round: roundId, table, user, poker, game, title } = byId("round").dataset;
const felt = new Felt(byId("felt"), () => 0);
const slider = byId("step");
// Only for those who are shown every hand.
const time = byId("step-time");
let frames;

function show(step) {
  slider.value = step;
  const frame = frames[slider.value];
  const { seats } = frame.round;
  const capacity = Math.max(...seats.map(({ seat }) => seat));
  felt.draw({ ...frame, game, title, poker: Boolean(poker), status: "past", capacity, seats });
  time?.replaceChildren(byId("timeline").tBodies[0].rows[slider.value].cells[0].textContent);
  commentate(frame.round, { afresh: true });
  const result = ownResult(frame);
  redraw(byId("sum"), result, () => result && drawResult(result));
  slider.setAttribute("aria-valuetext", say("Step {step} of {steps}", { step: Number(slider.value) + 1, steps: frames.length }));
}

// An operator's support desk has no sign-in, so its page comes with the round in it.
const given = byId("replay") && JSON.parse(byId("replay").textContent);

Promise.all([given ?? get(`rounds/${roundId}/`), time && get(`rounds/${roundId}/replay/`)]).then(([round, replay]) => {
  frames = (replay ?? round).frames;
  slider.max = frames.length - 1;
  slider.addEventListener("input", () => show(slider.value));
  byId("back").addEventListener("click", () => show(Number(slider.value) - 1));
  byId("forward").addEventListener("click", () => show(Number(slider.value) + 1));
  if (!frames.length) return byId("verdict")?.replaceChildren(say("No card was dealt from this deck."));
  show(slider.max);
  if (byId("verdict")) showVerdict({ ...round.frames.at(-1), id: Number(table), game }, user);
});

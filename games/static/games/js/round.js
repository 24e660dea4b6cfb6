// A past round, replayed on the felt as the viewer saw it.

import { get } from "./common/api.js";
import { commentate } from "./common/commentary.js";
import { byId, redraw } from "./common/dom.js";
import { say } from "./common/language.js";
import { drawResult, ownResult } from "./common/result.js";
import { Felt } from "./felt/felt.js";
import { showVerdict } from "./round-check.js";

const { round: roundId, table, user, poker, game, title } = byId("round").dataset;
const felt = new Felt(byId("felt"), () => 0);
const slider = byId("step");
// Only for those who are shown every hand.
const time = byId("step-time");
const STEP_MS = 1400;
let frames, playing = null;

function play(on) {
  clearInterval(playing);
  playing = on && setInterval(() => show(Number(slider.value) + 1, true), STEP_MS);
  byId("play").textContent = on ? say("Pause") : say("Replay");
}

// Only a step forward is animated.
function show(step, forward = false) {
  slider.value = step;
  if (!forward || step >= slider.max) play(false);
  const frame = frames[slider.value];
  const { seats } = frame.round;
  const capacity = Math.max(...seats.map(({ seat }) => seat));
  felt.draw({ ...frame, game, title, poker: Boolean(poker), status: "past", capacity, seats }, forward && step <= slider.max ? frame.events : []);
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
  byId("forward").addEventListener("click", () => show(Number(slider.value) + 1, true));
  byId("play").addEventListener("click", () => {
    play(!playing);
    if (playing) show(slider.value === slider.max ? 0 : Number(slider.value) + 1, true);
  });
  byId("play").disabled = !frames.length;
  if (!frames.length) return byId("verdict")?.replaceChildren(say("No card was dealt from this deck."));
  show(slider.max);
  if (byId("verdict")) showVerdict({ ...round.frames.at(-1), id: Number(table), game }, user);
});

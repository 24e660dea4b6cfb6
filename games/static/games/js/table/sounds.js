// The table's short sounds, which are synthesized.

import { setting } from "./menus.js";

const isOn = setting("sound", true, (on) => on && sound("turn"));
// A browser lets a page make sound only after it has been pressed.
let audio;
for (const name of ["pointerup", "keydown"]) addEventListener(name, () => (audio ??= new AudioContext()).resume(), true);

function fade(source, at, volume, seconds) {
  const gain = new GainNode(audio);
  gain.gain.setValueAtTime(volume, at).exponentialRampToValueAtTime(0.001, at + seconds);
  source.connect(gain).connect(audio.destination);
}

function tones(at, frequencies, apart, volume, seconds) {
  frequencies.forEach((frequency, note) => {
    const tone = new OscillatorNode(audio, { frequency, type: "triangle" });
    fade(tone, at + note * apart, volume, seconds);
    tone.start(at + note * apart);
    tone.stop(at + note * apart + seconds);
  });
}

function swish(at) {
  const buffer = audio.createBuffer(1, audio.sampleRate / 10, audio.sampleRate);
  buffer.copyToChannel(Float32Array.from({ length: buffer.length }, () => 2 * Math.random() - 1), 0);
  const noise = new AudioBufferSourceNode(audio, { buffer });
  fade(noise.connect(new BiquadFilterNode(audio, { type: "bandpass", frequency: 2800 })), at, 0.2, 0.09);
  noise.start(at);
}

const SOUNDS = {
  card: swish,
  chips: (at) => tones(at, [3100, 4200, 3600], 0.035, 0.06, 0.04),
  turn: (at) => tones(at, [660, 880], 0.11, 0.15, 0.3),
  win: (at) => tones(at, [523, 659, 784, 1047], 0.09, 0.13, 0.45),
};
const lastAt = {};

export function sound(name, delayMs = 0) {
  if (!audio || audio.state !== "running" || !isOn()) return;
  const at = audio.currentTime + delayMs / 1000;
  // Many at once would only be louder.
  if (Math.abs(at - lastAt[name]) < 0.06) return;
  lastAt[name] = at;
  SOUNDS[name](at);
}

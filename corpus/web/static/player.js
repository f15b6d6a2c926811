// Plays the notes that `playable` lists, one piece at a time.

import { playDrum, playNote } from "./synth.js";

const TICK_MS = 30;
const LOOKAHEAD_SECONDS = 1.5; // a hidden tab gets only one tick a second

let context;
let playing;

export const isPlaying = (button) => playing?.button === button;

export function stop() {
  if (!playing) return;
  const { button, timer, output, onMove } = playing;
  playing = null;
  clearInterval(timer);
  output.disconnect();
  button.setAttribute("aria-pressed", false);
  button.textContent = "Play";
  onMove(null);
}

// `onMove` gets the position in measures, and null at the end.
export function play(notes, button, { from = 0, isHeard = () => true, onMove }) {
  stop();
  context ??= new AudioContext();
  context.resume();
  const output = new DynamicsCompressorNode(context);
  output.connect(context.destination);
  const faders = notes.roles.map(() => new GainNode(context));
  faders.forEach((fader, channel) => {
    const pan = (notes.pans[channel] - 64) / 64;
    fader.connect(new StereoPannerNode(context, { pan })).connect(output);
  });
  const levels = notes.volumes.map((volume) => 0.7 * (volume / 100) ** 2);
  const { barlines, starts } = notes;
  const zero = context.currentTime + 0.08 - barlines[from];
  let next = starts.findIndex((start) => start >= barlines[from]);
  let measure = from;

  function tick() {
    const now = context.currentTime - zero;
    faders.forEach((fader, channel) => (fader.gain.value = isHeard(channel) ? levels[channel] : 0));
    for (; starts[next] < now + LOOKAHEAD_SECONDS; next++) {
      const channel = notes.channels[next];
      const [role, time, pitch] = [notes.roles[channel], zero + starts[next], notes.pitches[next]];
      const touch = new GainNode(context, { gain: (notes.velocities[next] / 90) ** 2 });
      touch.connect(faders[channel]);
      if (role === "drums") playDrum(touch, time, pitch);
      else playNote(touch, time, notes.lengths[next], pitch, role, notes.programs[next]);
    }
    if (now >= barlines.at(-1)) return stop();
    while (barlines[measure + 1] <= now) measure++;
    const [start, end] = barlines.slice(measure, measure + 2);
    onMove(measure + Math.max(0, now - start) / (end - start));
  }

  playing = { button, output, onMove, timer: setInterval(tick, TICK_MS) };
  button.setAttribute("aria-pressed", true);
  button.textContent = "Stop";
  tick();
}

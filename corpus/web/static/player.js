// Plays the notes that `playable` lists, one piece at a time.

import { playDrum, playNote } from "./synth.js";

const TICK_MS = 30;
const LOOKAHEAD_SECONDS = 1.5; // a hidden tab gets only one tick a second

let context;
let playing;

// A page that is kept for the Back button would otherwise play on when it returns.
addEventListener("pagehide", stop);

function stop() {
  if (!playing) return;
  const { button, timer, output, onMove } = playing;
  playing = null;
  clearInterval(timer);
  output?.disconnect();
  button.setAttribute("aria-pressed", false);
  button.textContent = "Play";
  onMove(null);
}

// It counts as playing while `load` gets the notes, so that a second press then stops it.
// `onMove` gets the position in measures, and null at the end.
export async function toggle(button, load, { from = 0, isHeard = () => true, onMove = () => {} }) {
  const wasPlaying = playing?.button === button;
  stop();
  if (wasPlaying) return;
  context ??= new AudioContext();
  context.resume();
  button.setAttribute("aria-pressed", true);
  button.textContent = "Stop";
  const own = (playing = { button, onMove });
  const notes = await load();
  if (playing !== own) return;
  if (notes) start(notes, from, isHeard);
  else stop();
}

function start(notes, from, isHeard) {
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
  let next = starts.findIndex((time) => time >= barlines[from]);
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
    const [left, right] = barlines.slice(measure, measure + 2);
    playing.onMove(measure + Math.max(0, now - left) / (right - left));
  }

  Object.assign(playing, { output, timer: setInterval(tick, TICK_MS) });
  tick();
}

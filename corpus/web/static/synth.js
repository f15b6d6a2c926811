// A small synthesizer, so that nothing has to be downloaded.

// Per General MIDI family: wave, brightness (harmonics let through), attack and decay in seconds.
const STRUCK = ["triangle", 8, 0.004, 0.5];
const PLUCKED = ["sawtooth", 4, 0.004, 0.3];
const BOWED = ["sawtooth", 3, 0.06, 2];
const BLOWN = ["square", 3, 0.02, 1.5];
const VOICES = [
  STRUCK, ["sine", 2, 0.002, 0.3], BLOWN, PLUCKED, ["sawtooth", 5, 0.006, 0.5], BOWED, BOWED,
  ["sawtooth", 6, 0.03, 1.2], BLOWN, ["triangle", 3, 0.03, 1.5], BLOWN, BOWED, STRUCK, PLUCKED,
  STRUCK, STRUCK,
];
const LEVELS = { bass: 0.3, chords: 0.08, melody: 0.2, ornament: 0.08 };
const TOMS = [41, 43, 45, 47, 48, 50, 60, 61, 62, 63, 64, 65, 66];
const CYMBALS = [46, 49, 51, 52, 53, 55, 57, 59];

const hertz = (pitch) => 440 * 2 ** ((pitch - 69) / 12);
let noise;

function sound(source, filter, output, time, length, level, attack, decay) {
  const envelope = new GainNode(output.context, { gain: 0 });
  envelope.gain.setValueAtTime(0, time).linearRampToValueAtTime(level, time + attack);
  envelope.gain.setTargetAtTime(0, time + attack, decay);
  const end = time + Math.max(length, attack + 0.02);
  envelope.gain.setTargetAtTime(0, end, 0.02);
  source.connect(new BiquadFilterNode(output.context, filter)).connect(envelope).connect(output);
  source.start(time);
  source.stop(end + 0.15);
}

export function playNote(output, time, length, pitch, role, program) {
  const [type, brightness, attack, decay] = VOICES[program >> 3];
  const source = new OscillatorNode(output.context, { type, frequency: hertz(pitch) });
  const frequency = Math.min(hertz(pitch) * brightness, output.context.sampleRate / 2);
  sound(source, { frequency }, output, time, length, LEVELS[role], attack, decay);
}

export function playDrum(output, time, drum) {
  const { context } = output;
  const isKick = drum === 35 || drum === 36;
  if (isKick || TOMS.includes(drum)) {
    const source = new OscillatorNode(context);
    const frequency = isKick ? 50 : hertz(drum);
    source.frequency.setValueAtTime(frequency * 2.5, time);
    source.frequency.exponentialRampToValueAtTime(frequency, time + 0.05);
    sound(source, { frequency: 2000 }, output, time, 0.3, isKick ? 0.8 : 0.3, 0.002, 0.08);
    return;
  }
  if (!noise) {
    noise = context.createBuffer(1, context.sampleRate, context.sampleRate);
    noise.copyToChannel(new Float32Array(noise.length).map(() => 2 * Math.random() - 1), 0);
  }
  const isSnare = drum >= 37 && drum <= 40;
  const decay = isSnare ? 0.05 : CYMBALS.includes(drum) ? 0.15 : 0.018;
  const filter = { type: "highpass", frequency: isSnare ? 900 : 6500 };
  const source = new AudioBufferSourceNode(context, { buffer: noise });
  sound(source, filter, output, time, 5 * decay, isSnare ? 0.3 : 0.1, 0.001, decay);
}

// Whoever is scanning looks at the books, not at the screen.

const PITCHES = { hold: [660, 880], question: [440], refusal: [220, 220] };
const NOTE_SECONDS = 0.16;
/** @type {AudioContext} */
let audio;

/** @param {keyof typeof PITCHES} tone */
export function chime(tone) {
  audio ??= new AudioContext();
  PITCHES[tone].forEach((frequency, index) => {
    const start = audio.currentTime + index * NOTE_SECONDS;
    const note = new OscillatorNode(audio, { frequency, type: "triangle" });
    const volume = new GainNode(audio);
    volume.gain.setValueAtTime(0.3, start).exponentialRampToValueAtTime(0.01, start + NOTE_SECONDS);
    note.connect(volume).connect(audio.destination);
    note.start(start);
    note.stop(start + NOTE_SECONDS);
  });
}

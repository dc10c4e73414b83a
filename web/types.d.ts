// What src/report/page.rs puts in the page, and what the page keeps.

interface Sitting {
  id: string;
  title: string;
  booklet: { parts: Part[]; questions: Question[] };
  loudest: number;
  ears: number[];
  columns: (keyof Row)[];
  format: number;
  isServed: boolean;
}

interface Part {
  name: string;
  pauses: number[];
  states: { rung: number; next: (number | null)[] }[];
  tracks: Record<number, Offer>[][];
  trials: number;
}

interface Offer {
  condition: string;
  stimulus: string;
  sounds: number[];
  questions: number[];
  right: number[];
}

interface Question {
  topic: "azimuth" | "elevation" | "sources" | "movement" | "detection";
  prompt: string;
  options: number[];
  labels: string[];
}

interface Row {
  participant: string;
  experiment: string;
  condition: string;
  stimulus: string;
  question: number;
  response: string;
  order: number;
  seconds: string;
  format: number;
}

/** Where a track stands. Its state is null once it has ended. */
interface Place {
  step: number;
  state: number | null;
}

interface Progress {
  participant: string;
  places: Place[][];
  /** The part and the track of the next trial. */
  next: [number, number] | null;
  trials: number;
  rows: Row[];
}

declare var locxSounds: Record<number, string>;

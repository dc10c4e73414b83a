// One person's way through the trials. It is stored after each, so that a reload loses nothing.
/* exported Course */

class Course {
  /** @param {Sitting} sitting */
  constructor(sitting) {
    this.sitting = sitting;
    this.key = `locx ${sitting.id}`;
    /** Whether the browser keeps the progress. Some do not, in a private window. */
    this.isStored = true;
    /** @type {Progress} */
    this.progress = this.stored() ?? this.fresh();
    this.advance();
  }

  /** @returns {Progress | null} */
  stored() {
    try {
      return JSON.parse(localStorage.getItem(this.key) ?? "null");
    } catch {
      return null;
    }
  }

  /** @returns {Progress} */
  fresh() {
    const letters = "bcdfghjkmnpqrstvwxz";
    const code = Array.from(crypto.getRandomValues(new Uint32Array(8)), (draw) => letters[draw % letters.length]);
    const places = this.sitting.booklet.parts.map((part) => part.tracks.map(() => ({ step: 0, state: 0 })));
    return { participant: code.join(""), places, next: null, trials: 0, rows: [] };
  }

  /** Starts again, for another person. */
  restart() {
    this.progress = this.fresh();
    this.advance();
  }

  /** Draws the next trial from the tracks that are still open, unless it has been drawn. */
  advance() {
    const { places } = this.progress;
    const part = places.findIndex((tracks) => tracks.some((place) => place.state !== null));
    const open = (places[part] ?? []).flatMap((place, track) => (place.state === null ? [] : [track]));
    this.progress.next ??= part < 0 ? null : [part, open[Math.floor(Math.random() * open.length)]];
    try {
      localStorage.setItem(this.key, JSON.stringify(this.progress));
    } catch {
      this.isStored = false;
    }
  }

  /** @returns {{ part: Part, place: Place, offer: Offer, steps: number, next: (number | null)[] } | null} */
  trial() {
    if (this.progress.next === null) return null;
    const [index, track] = this.progress.next;
    const [part, place] = [this.sitting.booklet.parts[index], this.progress.places[index][track]];
    const { rung, next } = part.states[place.state ?? 0];
    return { part, place, next, offer: part.tracks[track][place.step][rung], steps: part.tracks[track].length };
  }

  /** @param {{ chosen: number[], seconds: number }[]} answers One for each of the trial's questions. */
  record(answers) {
    const trial = this.trial();
    if (trial === null) return;
    const { part, place, offer, steps, next } = trial;
    const order = (this.progress.trials += 1);
    answers.forEach(({ chosen, seconds }, index) => {
      const { topic, labels } = this.sitting.booklet.questions[offer.questions[index]];
      // Without the word, a spreadsheet would take "-30 60" for a formula.
      const response = [...(topic === "sources" ? ["at"] : []), ...chosen.map((option) => labels[option])].join(" ");
      this.progress.rows.push({
        participant: this.progress.participant,
        experiment: part.name,
        condition: offer.condition,
        stimulus: offer.stimulus,
        question: index + 1,
        response,
        order,
        seconds: seconds.toFixed(2),
        format: this.sitting.format,
      });
    });
    place.step += 1;
    place.state = place.step < steps ? next[Number(offer.right.includes(answers[0].chosen[0]))] : null;
    this.progress.next = null;
    this.advance();
  }

  /** @returns {number} About what share of the sitting is done. */
  share() {
    const total = this.sitting.booklet.parts.reduce((sum, part) => sum + part.trials, 0);
    return this.progress.next === null ? 1 : Math.min(this.progress.trials / total, 0.98);
  }

  /** @returns {string} */
  csv() {
    const { columns } = this.sitting;
    /** @param {string | number} value */
    const cell = (value) => (/[",;]/.test(String(value)) ? `"${String(value).replaceAll('"', '""')}"` : String(value));
    const rows = this.progress.rows.map((row) => columns.map((column) => cell(row[column])));
    // The mark at the start tells a spreadsheet that this is UTF-8.
    return "\uFEFF" + [columns, ...rows].map((row) => `${row.join(",")}\r\n`).join("");
  }
}

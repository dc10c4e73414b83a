// Plays the page's sounds, which are WAV files in base 64.
/* exported Player */

class Player {
  constructor() {
    this.context = new AudioContext({ sampleRate: 44100 });
  }

  /**
   * @param {number} sound
   * @returns {Promise<AudioBuffer>}
   */
  async load(sound) {
    if (!(sound in locxSounds)) {
      const script = document.createElement("script");
      script.src = `sounds/${sound}.js`;
      await new Promise((resolve, reject) => {
        script.onload = resolve;
        script.onerror = () => reject(new Error(`The sound ${script.src} could not be loaded.`));
        document.head.append(script);
      }).finally(() => script.remove());
    }
    const bytes = Uint8Array.from(atob(locxSounds[sound]), (letter) => letter.charCodeAt(0));
    return this.context.decodeAudioData(bytes.buffer);
  }

  /**
   * Plays sounds in turn, each after its pause in seconds.
   * @param {number[]} sounds
   * @param {number[]} pauses
   * @returns {Promise<void>}
   */
  async play(sounds, pauses) {
    await this.context.resume();
    const buffers = await Promise.all(sounds.map((sound) => this.load(sound)));
    let time = this.context.currentTime + 0.05;
    const endings = buffers.map((buffer, index) => {
      const source = new AudioBufferSourceNode(this.context, { buffer });
      source.connect(this.context.destination);
      source.start(time + pauses[index]);
      time += pauses[index] + buffer.duration;
      return new Promise((resolve) => source.addEventListener("ended", resolve));
    });
    await Promise.all(endings);
  }
}

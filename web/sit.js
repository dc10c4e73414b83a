// The sitting: the volume, the headphone check, the trials, and the file of responses.

/** @type {Sitting} */
const sitting = JSON.parse(document.getElementById("sitting")?.textContent ?? "");
const course = new Course(sitting);

/** Bursts in a row that must be placed on the right side. */
const CHECKS = 4;

function download() {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([course.csv()], { type: "text/csv" }));
  link.download = `${sitting.title}-${course.progress.participant}.csv`;
  link.click();
}

/**
 * @param {"responses" | "finished"} stage
 * @returns {Promise<boolean>} Whether locx has the responses.
 */
async function send(stage) {
  const reply = sitting.isServed ? await fetch(stage, { method: "POST", body: course.csv() }).catch(() => null) : null;
  return reply?.ok ?? false;
}

function showProgress() {
  document.getElementById("progress")?.setAttribute("value", String(course.share()));
  const { trials, next } = course.progress;
  const save = make("button", {}, "Save what I have done");
  save.addEventListener("click", download);
  const kept = course.isStored ? "You can stop, and come back to this page later." : "A reload would lose them.";
  document.getElementById("footer")?.replaceChildren(...(trials > 0 && next ? [save, `${trials} done. ${kept}`] : []));
}

/** @param {Player} player */
async function setVolume(player) {
  const advice = "Raise the volume a little at a time, until this sound is clear and comfortable. No trial is louder.";
  show("Set the volume", advice);
  await choose(["Play the sound"]);
  do {
    show("Set the volume", advice, "Then leave it there.");
  } while ((await choose(["Play it again", "It is comfortable"], player.play([sitting.loudest], [0]))) === 0);
}

/** @param {Player} player */
async function checkHeadphones(player) {
  for (let passed = 0; passed < CHECKS; passed += 1) {
    const side = Math.floor(2 * Math.random());
    show("Which ear?", `Headphone check: ${passed + 1} of ${CHECKS}.`);
    if ((await choose(["Left", "Right"], player.play([sitting.ears[side]], [0.3]))) !== side) {
      show(
        `That sound was sent to the ${side === 0 ? "left" : "right"} ear`,
        "Turn your headphones round if they are the wrong way. If you heard it in both ears, switch off mono and spatial audio.",
      );
      await choose(["Try again"]);
      passed = -1;
    }
  }
}

/** @param {Player} player */
async function sit(player) {
  let begun = null;
  for (let trial = course.trial(); trial !== null; trial = course.trial()) {
    const { part, offer } = trial;
    const questions = offer.questions.map((index) => sitting.booklet.questions[index]);
    if (begun !== part) {
      const plays = offer.sounds.length > 1 ? `${offer.sounds.length} sounds in turn` : "a sound";
      show("Ready?", `Each trial plays ${plays}, once. ${questions[0].prompt}`, "If you are not sure, guess.");
      await choose(["Begin"]);
      begun = part;
    }
    const playing = player.play(offer.sounds, part.pauses);
    const answers = [];
    for (const question of questions) {
      const [chosen, asked] = await Promise.all([answer(question, playing), playing.then(() => performance.now())]);
      answers.push({ chosen, seconds: (performance.now() - asked) / 1000 });
    }
    course.record(answers);
    showProgress();
    await send("responses");
  }
}

async function finish() {
  const isSent = await send("finished");
  const advice = isSent ? "Your results are in the terminal." : "Save your responses, and hand in the file.";
  for (;;) {
    show("Thank you", advice, `Your code is ${course.progress.participant}.`);
    const chosen = await choose(sitting.isServed ? ["Save a copy"] : ["Save my responses", "Start again as someone else"]);
    if (chosen === 0) download();
    else if (confirm("This forgets the responses. Have they been saved?")) return course.restart();
  }
}

async function main() {
  for (;;) {
    showProgress();
    if (course.trial() !== null) {
      const total = sitting.booklet.parts.reduce((sum, part) => sum + part.trials, 0);
      show(
        course.progress.trials > 0 ? "Welcome back" : "A listening experiment",
        `It has about ${total} short trials, and needs headphones and a quiet room. Stop if any sound is unpleasant.`,
        "Turn your volume right down, then put your headphones on.",
      );
      await choose(["My volume is down"]);
      const player = new Player();
      await setVolume(player);
      await checkHeadphones(player);
      await sit(player);
    }
    await finish();
  }
}

main().catch((error) => show("The experiment has stopped", String(error.message), "Reload the page to carry on."));

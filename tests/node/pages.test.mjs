// The report and the page for people, in Chromium. The person is a program that listens to what is played.
import assert from "node:assert/strict";
import { once } from "node:events";
import { readdirSync } from "node:fs";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { SCREENS, browse, look, workshop } from "./support.mjs";

const SIDES = `experiment sides {
  about "</p><script>throw 1</script>"
  vary louder in [-12, 12] dB
  vary quiet in [false, true]
  repeat 50
  play noise(30 ms, level: if quiet then 50 dB SPL else 70 dB SPL) |> headphones |> ild(louder)
  ask heard = azimuth() "Where was it? </script><b>"
  table judged = mean(fold(heard)) by louder
  plot line(judged, x: louder)
  expect "the louder ear wins": judged[louder: 12 dB] > 10 deg
}`;

const STAIRCASE = `experiment least {
  adapt change on correct = staircase(16 dB, bounds: 1 dB .. 16 dB, factor: 2, down: 1, reversals: 4, max_trials: 20)
  let way = choose([-1, 1])
  play first = noise(20 ms) |> headphones
  play second = noise(20 ms) |> headphones |> ild(way * change) after 0 ms
  ask moved = movement(first, second)
  let correct = moved == way
  table least = mean(threshold(change, last: 4))
}`;

/** Notes the peak and the level of each ear, for every sound that the page plays. */
async function open(page, address) {
  await page.addInitScript(() => {
    window.played = [];
    const start = AudioBufferSourceNode.prototype.start;
    AudioBufferSourceNode.prototype.start = function (time) {
      const ears = [0, 1].map((ear) => this.buffer.getChannelData(ear));
      const [left, right] = ears.map((ear) => 10 * Math.log10(ear.reduce((sum, sample) => sum + sample * sample, 1e-12)));
      window.played.push({ left, right, peak: Math.max(...ears.flatMap((ear) => [...ear].map(Math.abs))) });
      start.call(this, time);
    };
  });
  await page.goto(address);
}

const press = (page, name) => page.getByRole("button", { name, exact: true }).click();

/** Waits for the end of a sound, and gives its ILD. */
async function hear(page, count) {
  await page.waitForFunction((count) => window.played.length >= count && !document.querySelector(".listening"), count);
  return page.evaluate(() => window.played.at(-1).right - window.played.at(-1).left);
}

/** Returns how many sounds have been played. */
async function prepare(page, isReversedAtFirst) {
  await press(page, "My volume is down");
  await press(page, "Play the sound");
  await look(page, "volume");
  await press(page, "It is comfortable");
  let count = 1;
  if (isReversedAtFirst) {
    await press(page, (await hear(page, ++count)) > 0 ? "Left" : "Right");
    assert.match(await page.textContent("main"), /Turn your headphones round/);
    await press(page, "Try again");
  }
  for (let check = 0; check < 4; check += 1) {
    await page.keyboard.press((await hear(page, ++count)) > 0 ? "ArrowRight" : "ArrowLeft");
  }
  await press(page, "Begin");
  return count;
}

for (const screen of Object.keys(SCREENS)) {
  test(`a class sits an exported page on a ${screen}, and is analysed beside the model`, async (t) => {
    const [shop, page] = [workshop(t), await browse(t, screen)];
    shop.write("sides.loc", SIDES);
    assert.match(shop.locx("export", "sides.loc", "--trials", "9", "--out", "page"), /about 8 trials, in 4 conditions/);
    assert.deepEqual(readdirSync(shop.path("page")).filter((name) => !name.startsWith(".")), ["index.html"]);
    await open(page, pathToFileURL(shop.path("page/index.html")).href);
    await look(page, "welcome");
    let count = await prepare(page, true);
    for (let trial = 0; trial < 8; trial += 1) {
      if (trial === 3) {
        await page.reload();
        assert.match(await page.textContent("body"), /Welcome back[^]*3 done/);
        count = await prepare(page, false);
      }
      const side = Math.sign(await hear(page, ++count));
      assert.equal(await page.textContent("h2"), "Where was it? </script><b>");
      if (screen === "phone") {
        const { width, height } = await page.locator("svg").boundingBox();
        if (trial === 1) await look(page, "trial");
        await page.tap("svg", { position: { x: width / 2 + (side * width) / 3, y: height / 2 } });
      } else {
        for (let step = 0; step < 18; step += 1) await page.keyboard.press(side > 0 ? "ArrowRight" : "ArrowLeft");
        if (trial === 1) await look(page, "trial");
        await page.keyboard.press("Enter");
      }
    }
    const played = await page.evaluate(() => window.played);
    assert.ok(played.every(({ peak }) => peak > 0 && peak <= 0.2501), "no peak is within 12 dB of full scale");
    const levels = played.slice(5).map(({ left, right }) => Math.max(left, right));
    assert.ok(Math.abs(Math.max(...levels) - Math.min(...levels) - 20) < 0.1, "levels keep their proportions");

    const [download] = await Promise.all([page.waitForEvent("download"), press(page, "Save my responses")]);
    await look(page, "thanks");
    await download.saveAs(shop.path("class/one.csv"));
    const csv = shop.read("class/one.csv");
    const conditions = [...csv.matchAll(/"(louder.*?)"/g)].map((match) => match[1]);
    assert.equal(new Set(conditions).size, 8);
    shop.write("class/two.csv", csv.replaceAll(/^[a-z]{8},/gm, "other,").replaceAll(",90,", ",30,"));
    const { tables } = JSON.parse(shop.locx("run", "sides.loc", "--responses", "class", "--json"));
    const people = tables[0].rows.filter((row) => row.listener === "people");
    assert.deepEqual(people.map((row) => [row.louder_db, row.judged_deg, row.n_members]), [[-12, -90, 2], [12, 60, 2]]);
    assert.equal(tables[0].rows.filter((row) => row.listener === "natural").length, 2);
  });

  test(`a report works offline on a ${screen}`, async (t) => {
    const [shop, page] = [workshop(t), await browse(t, screen)];
    shop.locx("run", "onset_and_wall.loc", "--out", "out");
    await page.goto(pathToFileURL(shop.path("out/report.html")).href);
    assert.equal(await page.locator("details").count(), 40);
    await page.locator("summary", { hasText: "place: wall, onset: 1 ms, source: 20 deg" }).click();
    const exhibit = page.locator("details[open]").last();
    assert.match(await exhibit.textContent(), /ITD[^]*ILD[^]*early reflections.*ms.*from a wall[^]*The map of natural/);
    const seconds = await exhibit.locator("audio").evaluate((player) => player.play().then(() => player.duration));
    assert.ok(seconds > 0.5 && seconds < 0.6);
    await look(page, "report");
  });
}

test("a person climbs a staircase that locx serves on loopback", async (t) => {
  const [shop, page] = [workshop(t), await browse(t, "desktop")];
  shop.write("least.loc", STAIRCASE);
  const locx = shop.start("run", "least.loc", "--listener", "me", "--json");
  const closed = once(locx, "close");
  let [said, output] = ["", ""];
  locx.stdout.on("data", (text) => (output += text));
  while (!/http:\S+\n/.test(said)) said += await once(locx.stderr, "data");
  const address = new URL(said.match(/http:\S+/)[0]);
  assert.equal(address.hostname, "127.0.0.1");
  assert.equal((await fetch(address.origin)).status, 404);

  await open(page, address.href);
  let count = await prepare(page, false);
  const changes = [];
  // This person hears a change of 4 dB, and gets any smaller one wrong.
  for (let trial = 0; trial < 7; trial += 1) {
    const change = await hear(page, (count += 2));
    changes.push(Math.round(Math.abs(change)));
    if (trial === 1) await look(page, "staircase");
    await press(page, change > 0 === Math.abs(change) > 3 ? "Right" : "Left");
  }
  assert.deepEqual(changes, [16, 8, 4, 2, 4, 2, 4]);
  assert.deepEqual(await closed, [0, null]);
  const mine = JSON.parse(output).tables[0].rows.find((row) => row.listener === "me");
  assert.ok(Math.abs(mine.least_db - Math.sqrt(8)) < 1e-6);
  assert.equal(readdirSync(shop.path("results/least/responses")).filter((name) => name.endsWith(".csv")).length, 1);
});

test("a page with many sounds loads them from its folder, and asks for heights and for several sources", async (t) => {
  const [shop, page] = [workshop(t), await browse(t, "phone")];
  const script = `experiment many {
    vary listener in [counter]
    repeat 160
    play noise(700 ms) |> at(30 deg)
    ask up = elevation()
    ask number = count(active(among: ring(30 deg), ratio: 10%))
    table height = mean(up)
    table sources = mean(number)
  }`;
  shop.write("many.loc", `use std.listeners\n${script}`);
  assert.match(shop.locx("export", "many.loc", "--out", "page"), /the whole folder/);
  await open(page, pathToFileURL(shop.path("page/index.html")).href);
  await hear(page, (await prepare(page, false)) + 1);
  await page.keyboard.press("ArrowUp");
  await look(page, "elevation");
  await page.keyboard.press("Enter");
  await page.getByRole("button", { name: "That is all" }).and(page.locator(":enabled")).waitFor();
  for (const key of [" ", "ArrowLeft", "ArrowLeft", " "]) await page.keyboard.press(key);
  await look(page, "sources");
  await press(page, "That is all");
  const [download] = await Promise.all([page.waitForEvent("download"), press(page, "Save what I have done")]);
  await download.saveAs(shop.path("part.csv"));
  const { tables } = JSON.parse(shop.locx("run", "many.loc", "--responses", "part.csv", "--json"));
  assert.deepEqual([tables[0].rows[1].height_deg, tables[1].rows[1].sources], [10, 2]);
});

// An empty folder in which to run locx, and a browser.
import { execFileSync, spawn } from "node:child_process";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { chromium } from "playwright-core";

const LOCX = resolve(process.env.LOCX ?? "target/debug/locx");

export function workshop(test) {
  const folder = mkdtempSync(join(tmpdir(), "locx-"));
  const options = { cwd: folder, env: { ...process.env, LOCX_CACHE: join(folder, "cache"), NO_COLOR: "1" } };
  const children = [];
  test.after(() => {
    children.forEach((child) => child.kill());
    rmSync(folder, { recursive: true, maxRetries: 5 });
  });
  return {
    path: (name) => join(folder, name),
    read: (name) => readFileSync(join(folder, name), "utf8"),
    write(name, text) {
      mkdirSync(dirname(join(folder, name)), { recursive: true });
      writeFileSync(join(folder, name), text);
    },
    locx: (...words) => execFileSync(LOCX, words, { ...options, encoding: "utf8", stdio: "pipe" }),
    start: (...words) => children[children.push(spawn(LOCX, words, options)) - 1],
  };
}

export const SCREENS = { phone: { width: 375, height: 667 }, desktop: { width: 1280, height: 800 } };

/** A page that fails its test if it throws, or asks for anything beyond this computer. */
export async function browse(test, screen) {
  const executablePath = process.env.CHROMIUM ?? execFileSync("which", ["chromium"], { encoding: "utf8" }).trim();
  const browser = await chromium.launch({ executablePath, args: ["--disable-quic"] });
  const page = await browser.newPage({ viewport: SCREENS[screen], hasTouch: screen === "phone" });
  const faults = [];
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("request", (request) => /^(file|data|blob|http:\/\/127\.0\.0\.1):/.test(request.url()) || faults.push(request.url()));
  test.after(async () => {
    await browser.close();
    if (faults.length > 0) throw new Error(faults.join("\n"));
  });
  return page;
}

/** Checks that nothing sticks out sideways, and keeps a picture in target/screenshots. */
export async function look(page, name) {
  const excess = await page.evaluate(() => document.documentElement.scrollWidth - innerWidth);
  await page.screenshot({ path: `target/screenshots/${name}-${page.viewportSize().width}.png`, fullPage: true });
  if (excess > 0) throw new Error(`${name} is ${excess} px too wide`);
}

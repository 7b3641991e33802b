/** Usage: npm run bench -- console [TASKS]. A large run in Chromium. Its lead is scripted, and its tools sleep. */
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { open, team, tool } from "convoke";
import { scriptedModel } from "convoke/testing";
import type { Page } from "playwright-core";
import { createKey, createServer, listen } from "../src/server/index.js";
import { buildConsole, launch } from "../test/console/chromium.js";

const TASKS = Number(process.argv[2] ?? 1000);
const LAYERS = 10;
const WIDTH = Math.ceil(TASKS / LAYERS);
const MEMBERS = ["fetch", "check", "score"];

/** Runs in the page, and keeps the time between each frame and the next. */
const RECORD_FRAMES = `{
  window.gaps = [];
  let last = performance.now();
  const tick = () => {
    const now = performance.now();
    gaps.push(now - last);
    last = now;
    requestAnimationFrame(tick);
  };
  requestAnimationFrame(tick);
}`;

/** Ten layers, in which each task needs two of the layer before. */
const tasks = Array.from({ length: TASKS }, (_, n) => {
  const above = n - (n % WIDTH) - WIDTH;
  const needs = above < 0 ? [] : [above + (n % WIDTH), above + ((n * 7 + 1) % WIDTH)];
  const depends_on = [...new Set(needs)].map((one) => `t${one}`);
  return { task_id: `t${n}`, assignee: MEMBERS[n % MEMBERS.length], input: n, depends_on };
});

async function measure(page: Page, what: string, act: () => Promise<unknown>): Promise<void> {
  // The main thread's own CPU time, which a busy machine does not inflate.
  const devtools = await page.context().newCDPSession(page);
  await devtools.send("Performance.enable", { timeDomain: "threadTicks" });
  await page.evaluate("gaps = []");
  const began = performance.now();
  await act();
  const ms = performance.now() - began;
  await page.evaluate("new Promise(requestAnimationFrame)");
  const { metrics } = await devtools.send("Performance.getMetrics");
  const cpu = Math.round((metrics.find(({ name }) => name === "TaskDuration")?.value ?? Number.NaN) * 1000);
  await devtools.detach();
  const gaps = (await page.evaluate<number[]>("gaps")).sort((a, b) => b - a);
  const elements = await page.locator("*").count();
  const p95 = Math.round(gaps[Math.floor(gaps.length * 0.05)] ?? 0);
  const longest = gaps.slice(0, 3).map(Math.round).join(", ");
  console.log(
    `${what.padEnd(36)}${ms.toFixed(0).padStart(6)} ms (${cpu} ms of CPU); ${gaps.length} frames, p95 ${p95} ms, longest ${longest} ms; ${elements} elements`,
  );
}

async function tour(page: Page, url: string, start: (id: string) => Promise<() => void>): Promise<void> {
  const tab = (name: string) => page.getByRole("radio", { name }).check();
  const drawn = (selector: string) => page.locator(selector).first().waitFor();
  const ended = () => drawn(".run-title [data-status=done]");

  for (const view of ["graph", "timeline"]) {
    const release = await start(view);
    await page.goto(`${url}/#/runs/${view}?tab=${view}`);
    await drawn(view === "graph" ? ".box" : "[role=treeitem]");
    await measure(page, `Watch it run, on the ${view}`, () => {
      release();
      return ended();
    });
  }

  await page.goto(`${url}/#/runs`);
  await page.reload();
  await drawn("tbody");
  await measure(page, "Open it, up to the graph", async () => {
    await page.goto(`${url}/#/runs/graph`);
    await drawn(".box");
  });
  await measure(page, "Switch to the timeline", () => tab("Timeline").then(() => drawn("[role=treeitem]")));
  await page.getByRole("tree").hover();
  await measure(page, "Scroll through 1,000 rows", async () => {
    for (let turn = 0; turn < 100; turn++) await page.mouse.wheel(0, 320);
  });
  await measure(page, "Select a task", () =>
    page
      .getByRole("tree")
      .press("End")
      .then(() => drawn("[data-selected]")),
  );
  await measure(page, "Step back to the middle", async () => {
    const slider = page.getByRole("slider");
    await slider.fill(String(Math.floor(Number(await slider.getAttribute("max")) / 2)));
    await drawn(".run-title [data-status=running]");
  });
}

const folder = mkdtempSync(join(tmpdir(), "convoke-bench-"));
const browser = await launch();
let held = Promise.resolve();
const work = async (): Promise<string> => held.then(() => sleep(200, "done"));
const members = MEMBERS.map((name) => tool({ name, effect: "read", run: work }));
const large = team({
  name: "large",
  lead: { model: "lead" },
  members,
  limits: { planTasks: TASKS, tokens: 5_000_000 },
});
const lead = scriptedModel(() => ({ json: { tasks, returns: `t${TASKS - 1}` } }));
const app = await open({
  runs: [large],
  models: { lead },
  store: join(folder, "runs.db"),
  server: { log: "error" },
});
try {
  await buildConsole(join(folder, "console"));
  const { key } = await createKey(app, { user: "bench", roles: ["admin"] });
  const { url, close } = await listen(createServer(app, { console: join(folder, "console") }), { port: 0 });
  try {
    const page = await browser.newPage({ viewport: { width: 1440, height: 900 }, locale: "en-US" });
    page.setDefaultTimeout(300_000);
    await page.addInitScript(RECORD_FRAMES);
    await page.goto(`${url}/#key=${key}`);
    console.log(`A plan of ${TASKS} tasks, in Chromium ${browser.version()} with no GPU`);
    await tour(page, url, async (id) => {
      let release = (): void => {};
      held = new Promise((resolve) => {
        release = resolve;
      });
      await app.start(large, "Do it all.", { id });
      return release;
    });
  } finally {
    await close();
  }
} finally {
  await Promise.all([browser.close(), app.close()]);
  rmSync(folder, { recursive: true, force: true });
}

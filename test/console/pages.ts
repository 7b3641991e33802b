import { join } from "node:path";
import axe from "axe-core";
import type { Browser } from "playwright-core";
import { afterAll, beforeAll, beforeEach, expect, onTestFinished, vi } from "vitest";
import { ROOT } from "../support/cli.js";
import { startServer } from "../support/server.js";
import { findChromium, launch, NO_CHROMIUM } from "./chromium.js";

export const PHONE = { viewport: { width: 360, height: 720 }, isMobile: true, hasTouch: true };
export const EVERYTHING = { scopes: ["*"], groups: ["*"] };

/** The console as it ships. `npm test` builds it first; before `npx vitest`, run `npm run build:console`. */
const files = join(ROOT, "dist/console");

/** One Chromium for the tests of a file. Without Chromium they are skipped, except in CI. */
export function withChromium() {
  const skipped = !findChromium() && process.env.CI !== "true" && !process.env.CONVOKE_SKIP_NOTHING;
  // A step that hangs fails by its own timeout. A whole journey may be slow on a busy machine.
  vi.setConfig({ testTimeout: 300_000, hookTimeout: 120_000 });
  let browser: Browser;

  beforeAll(async () => {
    if (skipped) return console.warn(`Skipping the console's browser tests. ${NO_CHROMIUM}`);
    browser = await launch();
  });
  beforeEach(({ skip }) => skip(skipped, NO_CHROMIUM));
  afterAll(() => browser?.close());

  /** A browser of one person's own. Its test fails on an error, a breach of the policy or an outside request. */
  async function visit(link, options = {}) {
    const context = await browser.newContext({ locale: "en-US", reducedMotion: "reduce", ...options });
    const page = await context.newPage();
    const faults = [];
    const home = link.replace(/#.*/, "");
    context.on("request", (request) => request.url().startsWith(home) || faults.push(request.url()));
    page.on("pageerror", (error) => faults.push(error.message));
    page.on("console", (line) => {
      if (line.type() === "error" && !line.text().startsWith("Failed to load")) faults.push(line.text());
    });
    onTestFinished(async () => {
      await context.close();
      expect(faults).toEqual([]);
    });
    await page.goto(link);
    return page;
  }

  async function serve(config, options = {}) {
    const server = await startServer(config, { console: files, ...options });
    const home = `${server.url}${options.basePath ?? ""}/`;
    return {
      ...server,
      home,
      /** Signs in by link, and then goes to a route. */
      async open(user, route, pageOptions = {}) {
        const page = await visit(`${home}#key=${user.key}`, pageOptions);
        await page.getByRole("navigation").waitFor();
        await page.goto(`${home}#/${route}`);
        return page;
      },
    };
  }

  return { visit, serve, files: () => files };
}

/** Waits until the element's text has this in it. */
export function reads(locator, text: string | RegExp) {
  return expect.poll(() => locator.innerText(), { timeout: 20_000 }).toMatch(text);
}

export const button = (page, name) => page.getByRole("button", { name, exact: typeof name === "string" });
export const link = (page, name) => page.getByRole("link", { name, exact: typeof name === "string" });
export const box = (page, name) => page.getByRole("application").getByRole("button", { name });
export const side = (page) => page.getByRole("complementary");

/** What breaks axe's WCAG AA rules on the page as it stands, and whether it is wider than the screen. */
export async function flawsOf(page) {
  if (!(await page.evaluate(() => "axe" in window))) await page.evaluate(axe.source);
  const found = await page.evaluate(async () => {
    const { violations } = await window.axe.run({ runOnly: ["wcag2a", "wcag2aa", "wcag21aa"] });
    return violations.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html}`));
  });
  const width = await page.evaluate(() => document.documentElement.scrollWidth);
  return width === page.viewportSize().width ? found : [...found, `It is ${width} pixels wide.`];
}

import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { promisify } from "node:util";
import { type Browser, chromium } from "playwright-core";

const ROOT = join(import.meta.dirname, "../..");
const NAMES = ["chromium", "chromium-browser", "google-chrome", "google-chrome-stable"];

export const NO_CHROMIUM = "Chromium was not found. Install it, or set CONVOKE_CHROMIUM to its path.";

export function findChromium(): string | undefined {
  const folders = (process.env.PATH ?? "").split(delimiter).filter(Boolean);
  const places = NAMES.flatMap((name) => folders.map((folder) => join(folder, name)));
  return process.env.CONVOKE_CHROMIUM || places.find(existsSync);
}

export function launch(): Promise<Browser> {
  const executablePath = findChromium();
  if (!executablePath) throw new Error(NO_CHROMIUM);
  // Playwright itself turns off Chromium's background requests, updates and sync.
  return chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
}

/** Builds today's sources as they are shipped, whatever is in dist and whatever NODE_ENV the caller has. */
export async function buildConsole(folder: string): Promise<void> {
  const vite = join(ROOT, "node_modules/vite/bin/vite.js");
  const env = { ...process.env, NODE_ENV: "production" };
  const args = [vite, "build", "console", "--outDir", folder];
  await promisify(execFile)(process.execPath, args, { cwd: ROOT, env });
}

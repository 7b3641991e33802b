import { randomBytes } from "node:crypto";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { type OpenOptions, open } from "convoke";
import { inject, onTestFinished } from "vitest";

/** A folder that is removed when the test ends. */
export function tempDir(): string {
  const dir = mkdtempSync(join(tmpdir(), "convoke-"));
  onTestFinished(() => rmSync(dir, { recursive: true, force: true }));
  return dir;
}

/** A store that several apps or processes can share. */
export function tempStore(): string {
  return newSchema() ?? tempFile();
}

export function tempFile(): string {
  return join(tempDir(), "runs.db");
}

/** In the "postgres" project, a place for a store there. It goes with the server, when the tests end. */
export function newSchema(): string | undefined {
  const server = inject("postgres");
  return server && `${server}?schema=s${randomBytes(6).toString("hex")}`;
}

/** An app that is closed when the test ends. Without a store, it gets one of its own. */
export async function openApp(options: OpenOptions = {}) {
  const app = await open({ ...options, store: options.store ?? tempStore() });
  onTestFinished(() => app.close({ grace: 100 }));
  return app;
}

/** Starts a run in a new app, and waits for its outcome. */
export async function runOnce(runnable, input = null, options: OpenOptions = {}, start = {}) {
  const app = await openApp({ runs: [runnable], ...options });
  const run = await app.start(runnable, input, start);
  return { app, run, outcome: await run.outcome() };
}

/** A promise that the test resolves, to hold work at a known point. */
export function gate<Value = void>() {
  let open: (value: Value) => void = () => {};
  const passed = new Promise<Value>((resolve) => {
    open = resolve;
  });
  return { open, passed };
}

/** Never resolves, and rejects when the signal aborts. */
export function untilAborted(signal: AbortSignal): Promise<never> {
  return new Promise((_, reject) => signal.addEventListener("abort", () => reject(signal.reason)));
}

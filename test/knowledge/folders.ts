import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { knowledge } from "convoke";
import { openApp, tempDir } from "../support/apps.js";

export function folderOf(files, from = tempDir()) {
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(from, name)), { recursive: true });
    writeFileSync(join(from, name), content);
  }
  return from;
}

/** An app that searches a folder. `errors` collects what it reports. */
export async function searching(from, options = {}, config = {}) {
  const policy = knowledge({ name: "policy", from, ...options });
  const errors = [];
  const app = await openApp({ runs: [policy], onError: ({ message }) => errors.push(message), ...config });
  const outcome = async (query, start = {}) => (await app.start(policy, { query }, start)).outcome();
  const passages = async (query, start = {}) => (await outcome(query, start)).output.passages;
  const sources = async (query, start = {}) => (await passages(query, start)).map(({ source }) => source);
  return { app, errors, outcome, passages, sources };
}

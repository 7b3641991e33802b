import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";
import { describe, expect, it, onTestFinished } from "vitest";
import { readAttachment } from "../../src/files/read.js";
import { tempDir } from "../support/apps.js";
import { launch, ROOT } from "../support/cli.js";
import { startModelServer } from "../support/model-server.js";

/** It reaches each library that is loaded on first use. */
const APP = `
import { readFileSync } from "node:fs";
import { agent, open, tool } from "convoke";
import * as v from "valibot";
import * as mini from "zod/mini";
import { z } from "zod/v3";

const files = { type: "array", items: { type: "string" } };
const reader = tool({
  name: "reader",
  effect: "read",
  input: { type: "object", properties: { files, mail: { type: "string", format: "email" } } },
  run: ({ files }, { file }) => files.map((one) => file(one).text),
});
const find = tool({
  name: "find",
  effect: "read",
  input: v.object({ id: v.string() }),
  output: mini.number(),
  identifiers: { id: "A\\\\d+" },
  run: () => 7,
});
const clerk = agent({ name: "clerk", model: "m", tools: [find], output: z.object({ total: z.number() }) });

async function main() {
  const [baseURL, ...names] = process.argv.slice(2);
  const m = { model: "local", baseURL };
  const app = await open({ runs: [reader, clerk], models: { m }, store: "runs.db" });
  const outputOf = async (...start) => (await (await app.start(...start)).outcome()).output;
  const attached = names.map((name) => ({ name: name.split("/").at(-1), data: readFileSync(name) }));
  const seen = {
    texts: await outputOf(reader, {}, { files: attached }),
    refusal: await outputOf(reader, { mail: "nobody" }).catch((error) => error.message),
    answer: await outputOf(clerk, "Find A1"),
  };
  await app.close();
  console.log(JSON.stringify(seen));
}
main();`;

const FILES = ["样本金属.pdf", "fir.xlsx", "gum.docx"];

const SERVER = `
import { loadProject, open } from "convoke";
import { createServer } from "convoke/server";

loadProject().then(async ({ config }) => {
  const app = await open(config);
  const server = createServer(app);
  console.log((await server.fetch(new Request("http://localhost/healthz"))).status);
  await server.close();
  await app.close();
});`;

/** As the manual gives it, for the server's CommonJS libraries. */
const BANNER = 'const require = (await import("node:module")).createRequire(import.meta.url);';

/** Bundles the app into a folder that holds no library but SQLite, and gives a way to run it there. */
async function bundled(contents: string, format: "esm" | "cjs", banner = "") {
  const dir = tempDir();
  const outfile = join(dir, format === "esm" ? "app.mjs" : "app.cjs");
  await build({
    stdin: { contents, resolveDir: ROOT },
    // Without the repository's own paths, "convoke" is the built package, as it is for users.
    tsconfigRaw: {},
    bundle: true,
    platform: "node",
    format,
    banner: { js: banner },
    external: ["better-sqlite3"],
    outfile,
    logLevel: "error",
  });
  writeFileSync(join(dir, "convoke.yaml"), "server: { log: silent }");
  mkdirSync(join(dir, "node_modules"));
  symlinkSync(join(ROOT, "node_modules/better-sqlite3"), join(dir, "node_modules/better-sqlite3"));
  return async (...args: string[]) => {
    const { stdout, stderr } = await launch(dir, process.execPath, [outfile, ...args]).ended;
    expect(stderr).toBe("");
    return JSON.parse(stdout);
  };
}

describe.each(["esm", "cjs"] as const)("bundled by esbuild as %s, with only SQLite external", (format) => {
  it("an app validates, calls a local stand-in for a model, and reads attached files", async () => {
    const script = [{ calls: [{ name: "find", input: { id: "A1" } }] }, { json: { total: 7 } }];
    const models = await startModelServer((_, index) => script[index]);
    onTestFinished(models.close);
    const run = await bundled(APP, format);
    const paths = FILES.map((name) => join(ROOT, "examples/supplier-quotes/quotes", name));
    const unbundled = await Promise.all(
      paths.map((name) => readAttachment({ name, data: readFileSync(name) })),
    );
    expect(unbundled[0].text).toContain("钢支架单价");
    expect(await run(models.baseURL, ...paths)).toEqual({
      texts: unbundled.map(({ text }) => text),
      refusal: expect.stringContaining('must match format "email"'),
      answer: { total: 7 },
    });
  });

  it("a server loads a YAML project, and answers", async () => {
    const run = await bundled(SERVER, format, format === "esm" ? BANNER : "");
    expect(await run()).toBe(200);
  });
});

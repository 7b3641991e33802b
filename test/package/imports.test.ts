import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { describe, expect, it } from "vitest";
import { BIN, launch, project, ROOT } from "../support/cli.js";

/** Every script that V8 has compiled by the time the process exits, however it was loaded. */
const LIST_SCRIPTS = `
const session = new (require("node:inspector").Session)();
const urls = [];
session.connect();
session.on("Debugger.scriptParsed", ({ params }) => urls.push(params.url));
process.on("exit", () => {
  session.post("Debugger.enable");
  require("node:fs").writeSync(2, JSON.stringify(urls.filter((url) => !url.startsWith("node:"))));
});`;

/** A function of each part, to know it by in the bundle. */
const LANDMARKS = {
  cli: "function createProgram(",
  engine: "function evolve(",
  project: "function importCode(",
  store: "function openStore(",
};

/** The same, for the libraries that are built in and loaded on first use. */
const LIBRARIES = {
  providers: "var postToApi = ",
  mcp: "class ProtocolError ",
  telemetry: "var BasicTracerProvider = ",
};

async function loadedBy(...args: string[]) {
  const { dir } = project({ "list.cjs": LIST_SCRIPTS });
  const { stderr } = await launch(ROOT, process.execPath, ["--require", join(dir, "list.cjs"), ...args])
    .ended;
  const urls: string[] = JSON.parse(stderr.split("\n").at(-1));
  const packages = urls.flatMap((url) => /.*\/node_modules\/((?:@[^/]+\/)?[^/]+)/.exec(url)?.[1] ?? []);
  const own = urls.filter((url) => url.startsWith(pathToFileURL(join(ROOT, "dist")).href));
  const code = own.map((url) => readFileSync(new URL(url), "utf8")).join();
  return {
    packages: [...new Set(packages)].sort(),
    parts: Object.keys(LANDMARKS).filter((part) => code.includes(LANDMARKS[part])),
    libraries: Object.keys(LIBRARIES).filter((name) => code.includes(LIBRARIES[name])),
  };
}

describe("what is loaded", () => {
  it("is told by marks that the bundle has", () => {
    const chunks = join(ROOT, "dist/chunks");
    const code = readdirSync(chunks).map((name) => readFileSync(join(chunks, name), "utf8"));
    expect(Object.values(LIBRARIES).filter((mark) => !code.some((text) => text.includes(mark)))).toEqual([]);
  });

  it("by the root import: no provider, validator, SQLite, YAML, server or command line", async () => {
    expect(await loadedBy("--input-type=module", "--eval", 'import "convoke"')).toEqual({
      packages: ["fastest-levenshtein", "ms", "stemmer", "tokenx"],
      parts: ["engine"],
      libraries: [],
    });
  });

  it("by a command on a project: every part", async () => {
    const { dir } = project({ "convoke.config.mjs": "export default {};" });
    expect((await loadedBy(BIN, "runs", "--config", dir, "--store", ":memory:")).parts).toEqual(
      Object.keys(LANDMARKS),
    );
  });

  it("by --help: the argument parser, and none of the engine", async () => {
    expect(await loadedBy(BIN, "--help")).toEqual({ packages: ["commander"], parts: ["cli"], libraries: [] });
  });
});

it("the import rules fail on each kind of violation", async () => {
  const { dir } = project({
    "src/core/up.ts": 'import type { B } from "../runtime/b.js"; export type A = B;',
    "src/views/io.ts": 'import "node:fs";',
    "src/runtime/b.ts": 'import "./c.js"; export type B = 1;',
    "src/runtime/c.ts": 'import "./b.js";',
    "src/stray/d.ts": 'import "../runtime/b.js";',
  });
  const args = ["src", "--config", join(ROOT, ".dependency-cruiser.cjs")];
  const { code, stdout } = await launch(dir, join(ROOT, "node_modules/.bin/depcruise"), args).ended;
  for (const rule of ["direction-core", "no-io", "no-runtime-cycle", "folder-has-no-layer"]) {
    expect(stdout).toContain(rule);
  }
  expect(code).not.toBe(0);
});

it("lint refuses a new place that parses JSON by itself", async () => {
  const copied = ["biome.json", "outside-json.grit"].map((name) => [name, readFileSync(join(ROOT, name))]);
  const { dir } = project({
    ...Object.fromEntries(copied),
    "src/connect/a.ts": "export const read = (text: string) => JSON.parse(text);",
    "src/connect/b.ts": "export const read = (reply: Response) => reply.json();",
    "src/store/c.ts": "export const read = (text: string) => JSON.parse(text);",
  });
  const args = ["lint", "--vcs-enabled=false", "--colors=off", "src"];
  const { stderr } = await launch(dir, join(ROOT, "node_modules/.bin/biome"), args).ended;
  expect(stderr.match(/^src\S+\.ts/gm).sort()).toEqual(["src/connect/a.ts", "src/connect/b.ts"]);
  expect(stderr).toContain("Use parseJson");
});

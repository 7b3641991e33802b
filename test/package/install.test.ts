import { cpSync, existsSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { expect, it } from "vitest";
import { PROVIDERS, type Script, standIn } from "../providers/stand-ins/index.js";
import { tempDir } from "../support/apps.js";
import { launch, printed, ROOT } from "../support/cli.js";
import { startReceiver } from "../support/receiver.js";

const manifest = JSON.parse(readFileSync(join(ROOT, "package.json"), "utf8"));
const lock = JSON.parse(readFileSync(join(ROOT, "package-lock.json"), "utf8"));

/** Of an empty project's node_modules, with SQLite compiled there, which is the larger case. */
const LIMIT_MB = 110;

const READER = `import { tool } from "convoke";
export default { runs: [tool({ name: "reader", effect: "read", run: ({ files }, { file }) => file(files[0]).text })] };`;

/** It reaches each library that is built in. The rest of the suite runs them from node_modules. */
const BUILT_IN = `
import { agent, mcpTools, open, tool } from "convoke";
import { createKey, createServer, listen } from "convoke/server";

const { models, stdio } = JSON.parse(process.argv[2]);
const agents = Object.keys(models).map((model) => agent({ name: model, model }));
const ping = tool({ name: "ping", effect: "read", input: { type: "object" }, run: () => "pong" });
const app = await open({ runs: [...agents, ping], models, store: "served.db", server: { log: "silent" } });
const { url, close } = await listen(createServer(app), { port: 0 });
const { key } = await createKey(app, { tenant: "acme", user: "ann", roles: ["admin"] });
const headers = { authorization: "Bearer " + key };
const { own_ping, child_env } = await mcpTools({
  own: { url: url + "/mcp", headers, tools: { ping: { effect: "read" } } },
  child: { command: process.execPath, args: [stdio] },
});
const caller = await open({ runs: [own_ping, child_env], store: ":memory:" });
const outputOf = async (on, ...start) => (await (await on.start(...start)).outcome()).output;
const seen = {
  answers: await Promise.all(agents.map((one) => outputOf(app, one, "Hello."))),
  overHttp: await outputOf(caller, own_ping, {}),
  overStdio: await outputOf(caller, child_env, {}),
  metrics: await (await fetch(url + "/metrics", { headers })).text(),
};
await caller.close();
await close();
await app.close();
console.log(JSON.stringify(seen));`;

async function succeed(cwd: string, command: string, ...args: string[]) {
  const { code, stdout, stderr } = await launch(cwd, command, args).ended;
  expect(code, stdout + stderr).toBe(0);
  return stdout;
}

/** Packs a copy with no scripts, since they would rebuild dist/ under the tests that are using it. */
async function pack() {
  const copy = tempDir();
  const filter = (path: string) => !["node_modules", ".git"].includes(basename(path));
  cpSync(ROOT, copy, { recursive: true, filter });
  writeFileSync(join(copy, "package.json"), JSON.stringify({ ...manifest, scripts: {} }));
  return join(copy, (await succeed(copy, "npm", "pack", "--silent")).trim());
}

/** As npm would install it, but with its declared dependencies linked, which saves compiling SQLite. */
async function install(tarball: string) {
  const dir = tempDir();
  const modules = join(dir, "node_modules");
  const link = (target: string, name: string) => {
    mkdirSync(dirname(join(modules, name)), { recursive: true });
    symlinkSync(target, join(modules, name));
  };
  mkdirSync(join(modules, "convoke"), { recursive: true });
  await succeed(dir, "tar", "-xzf", tarball, "--strip-components=1", "-C", "node_modules/convoke");
  for (const name of [...Object.keys(manifest.dependencies), "@types/node"])
    link(join(ROOT, "node_modules", name), name);
  link(join("../convoke", manifest.bin.convoke), ".bin/convoke");
  return dir;
}

it("the packed package passes publint, and init gives projects that run and type-check", async () => {
  const tarball = await pack();
  await succeed(ROOT, "node_modules/.bin/publint", "run", tarball, "--strict");
  const dir = await install(tarball);
  const convoke = (...args: string[]) => succeed(dir, "node_modules/.bin/convoke", ...args);
  expect(printed(await convoke("init"), "Next")).toBe("npx convoke run");
  expect(await convoke("run")).toContain("refunded");
  await convoke("init", "in-yaml", "--yaml");
  const [, schema] = /\$schema=(.*)/.exec(readFileSync(join(dir, "in-yaml/convoke.yaml"), "utf8"));
  expect(JSON.parse(readFileSync(join(dir, "in-yaml", schema), "utf8")).title).toBe("convoke.yaml");
  expect(await convoke("run", "--config", "in-yaml")).toContain("refunded");
  cpSync(join(ROOT, "test/package/types.ts"), join(dir, "types.mts"));
  const pdf = join(ROOT, "examples/supplier-quotes/quotes/样本金属.pdf");
  writeFileSync(join(dir, "reader.mjs"), READER);
  expect(await convoke("run", "--config", "reader.mjs", "--file", pdf)).toContain("钢支架单价");
  const workbook = join(ROOT, "examples/supplier-quotes/quotes/fir.xlsx");
  expect(await convoke("run", "--config", "reader.mjs", "--file", workbook)).toContain("Fir");
  const strict = ["--noEmit", "--strict", "--module", "nodenext", "--types", "node"];
  await succeed(dir, join(ROOT, "node_modules/.bin/tsc"), ...strict, "convoke.config.ts", "types.mts");
}, 180_000);

it("the packed package calls each provider's stand-in, serves and calls MCP, and exports figures and spans", async () => {
  const dir = await install(await pack());
  const greets: Script = () => ({ text: "Good day." });
  const models = {};
  for (const provider of PROVIDERS) models[provider] = (await standIn(provider, greets)).settings;
  const collector = await startReceiver();
  writeFileSync(join(dir, "app.mjs"), BUILT_IN);
  const args = ["app.mjs", JSON.stringify({ models, stdio: join(ROOT, "test/connect/server.mjs") })];
  const env = { OTEL_EXPORTER_OTLP_ENDPOINT: collector.origin };
  const { stdout, stderr } = await launch(dir, process.execPath, args, { env }).ended;
  expect(stderr).toBe("");
  expect(JSON.parse(stdout)).toEqual({
    answers: PROVIDERS.map(() => "Good day."),
    overHttp: expect.objectContaining({ output: "pong" }),
    overStdio: expect.stringContaining("PATH"),
    metrics: expect.stringMatching(/runs_total.*"ping"/),
  });
  expect(collector.received.map(({ body }) => body).join()).toContain("execute_tool ping");
});

it(`the package and all that it installs take under ${LIMIT_MB} MB of disk`, async () => {
  const dir = await install(await pack());
  // What the lock file does not mark as being for development, less the binaries of other platforms.
  const installed = Object.keys(lock.packages).filter((path) => {
    const { dev, devOptional } = lock.packages[path];
    return path !== "" && !dev && !devOptional && existsSync(join(ROOT, path));
  });
  const sizes = await succeed(ROOT, "du", "-kcs", join(dir, "node_modules/convoke"), ...installed);
  const lines = sizes.trim().split("\n");
  const largest = lines.toSorted((a, b) => Number.parseInt(b, 10) - Number.parseInt(a, 10)).slice(0, 10);
  const megabytes = (Number.parseInt(largest[0], 10) * 1024) / 1e6;
  const advice = "Build a library in: see CONTRIBUTING.md. The largest, in KB:";
  expect(megabytes, [advice, ...largest].join("\n")).toBeLessThan(LIMIT_MB);
});

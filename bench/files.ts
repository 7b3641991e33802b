/** Time and peak memory of attaching a file through each interface of the built package. Memory is read from Linux's /proc. */
import { type ChildProcess, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { text } from "node:stream/consumers";
import { pathToFileURL } from "node:url";
import { type Sample, samples } from "./file-samples.js";

const ROUNDS = Number(process.env.ROUNDS ?? 3);
const CLI = resolve("dist/cli/main.js");
const LIBRARY = JSON.stringify(pathToFileURL(resolve("dist/index.js")).href);

const CONFIG = `import { tool } from ${LIBRARY};
const count = ({ files }, { file }) => "rows: " + file(files[0]).text.split("\\n").length;
export default { runs: [tool({ name: "count", effect: "read", run: count })] };`;

const PROGRAM = `import { readFileSync } from "node:fs";
import { open } from ${LIBRARY};
import config from "./convoke.config.mjs";
const app = await open(config);
const files = [{ name: process.argv[2], data: readFileSync(process.argv[2]) }];
const began = performance.now();
const said = await app.start("count", {}, { files }).then((run) => run.outcome()).then(({ output }) => output, String);
console.log(JSON.stringify({ ms: performance.now() - began, said }));
await app.close();`;

interface Result {
  readonly ms: number;
  readonly said: string;
  readonly mb: number;
}

const folder = mkdtempSync(join(tmpdir(), "convoke-files-"));
const node = (...args: string[]) => spawn(process.execPath, args, { cwd: folder });

/** Gives a function that ends the watch, with the peaks of a process and of its reader added up. */
function watchMemory({ pid }: ChildProcess): () => number {
  const peaks = new Map<string, number>();
  const look = (): void => {
    for (const other of readdirSync("/proc").filter((name) => Number(name) >= Number(pid))) {
      try {
        const status = readFileSync(`/proc/${other}/status`, "utf8");
        const peak = /VmHWM:\s+(\d+)/.exec(status)?.[1];
        if (peak && status.includes(`Pid:\t${pid}\n`)) peaks.set(other, Number(peak) / 1024);
      } catch {
        // It has just ended.
      }
    }
  };
  const timer = setInterval(look, 20);
  return () => {
    clearInterval(timer);
    look();
    return [...peaks.values()].reduce((sum, peak) => sum + peak, 0);
  };
}

async function toTheEnd(child: ReturnType<typeof node>): Promise<Result> {
  const [began, peak] = [performance.now(), watchMemory(child)];
  const [out, error] = await Promise.all([text(child.stdout), text(child.stderr), once(child, "exit")]);
  return { ms: performance.now() - began, said: out + error, mb: peak() };
}

const INTERFACES: Record<string, (name: string) => Promise<Result>> = {
  async library(name) {
    const { said, mb } = await toTheEnd(node("program.mjs", name));
    return { ...JSON.parse(said), mb };
  },
  CLI: (name) => toTheEnd(node(CLI, "run", "count", "--file", name)),
  async HTTP(name) {
    const making = [CLI, "key", "create", "--user", "bench", "--role", "requester", "--json"];
    const { key } = JSON.parse(
      execFileSync(process.execPath, making, { cwd: folder, stdio: "pipe" }).toString(),
    );
    const server = node(CLI, "serve", "--port", "0", "--json");
    server.stderr.resume();
    const { url } = JSON.parse(String(await once(server.stdout, "data")));
    const body = JSON.stringify({
      name: "count",
      files: [{ name, base64: readFileSync(join(folder, name), "base64") }],
    });
    const [began, peak] = [performance.now(), watchMemory(server)];
    try {
      const headers = { authorization: `Bearer ${key}` };
      const said = await (await fetch(`${url}/v1/runs?wait=120`, { method: "POST", headers, body })).text();
      return { ms: performance.now() - began, said, mb: peak() };
    } finally {
      server.kill();
      await once(server, "exit");
    }
  },
};

async function measure(
  { name, expected }: Sample,
  attach: (name: string) => Promise<Result>,
): Promise<string> {
  const results: Result[] = [];
  for (let round = 0; round < ROUNDS; round++) {
    rmSync(join(folder, ".convoke"), { recursive: true, force: true });
    const result = await attach(name);
    if (!result.said.includes(expected))
      throw new Error(`${name} did not give "${expected}": ${result.said.slice(0, 500)}`);
    results.push(result);
  }
  const median = (key: "ms" | "mb") =>
    Math.round(results.map((one) => one[key]).sort((a, b) => a - b)[ROUNDS >> 1] ?? 0);
  return `${median("ms")} ms, ${median("mb")} MB`;
}

try {
  writeFileSync(join(folder, "convoke.config.mjs"), CONFIG);
  writeFileSync(join(folder, "program.mjs"), PROGRAM);
  console.log(`Medians of ${ROUNDS}, each in a new process. Only the CLI's time includes its start.\n`);
  console.log(`| File | ${Object.keys(INTERFACES).join(" | ")} |\n|---|---|---|---|`);
  for (const sample of samples()) {
    writeFileSync(join(folder, sample.name), sample.data);
    const cells: string[] = [];
    for (const attach of Object.values(INTERFACES)) cells.push(await measure(sample, attach));
    console.log(`| ${sample.label} | ${cells.join(" | ")} |`);
  }
} finally {
  rmSync(folder, { recursive: true, force: true });
}

/** Times features through the library, the CLI and HTTP, at a usual size and at ten times that. */
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { open } from "convoke";
import config from "./features-project.js";

const REPEATS = 3;

interface Reply {
  readonly id: string;
  readonly status: string;
  readonly asks: readonly { readonly id: string }[];
}

interface Client {
  run(name: string, n: number): Promise<Reply>;
  trace(id: string): Promise<Reply>;
  approve(ask: string): Promise<Reply>;
}

interface Feature {
  readonly label: string;
  readonly size: number;
  /** Sets the scene, and gives the part that is timed. */
  prepare(client: Client, n: number): Promise<() => Promise<Reply>>;
}

const running =
  (name: string): Feature["prepare"] =>
  async (client, n) =>
  () =>
    client.run(name, n);

const FEATURES: readonly Feature[] = [
  { label: "Reads, side by side", size: 100, prepare: running("reads") },
  { label: "Writes with business keys", size: 100, prepare: running("writes") },
  { label: "Tasks that a lead plans", size: 20, prepare: running("planned") },
  { label: "Turns of an agent", size: 10, prepare: running("loop") },
  { label: "Tokens of an answer", size: 1000, prepare: running("writer") },
  { label: "Panels of three", size: 10, prepare: running("votes") },
  {
    label: "Tasks in a trace",
    size: 100,
    async prepare(client, n) {
      const { id } = await client.run("reads", n);
      return () => client.trace(id);
    },
  },
  {
    label: "Tasks before an approval",
    size: 100,
    async prepare(client, n) {
      const { asks } = await client.run("gated", n);
      return () => client.approve(asks[0]?.id ?? "");
    },
  },
];

const folder = mkdtempSync(join(tmpdir(), "convoke-features-"));
const commandLine = (store: string, ...args: string[]): string[] => [
  "dist/cli/main.js",
  ...args,
  "--json",
  "--config=bench/features-project.ts",
  `--store=${join(folder, store)}`,
];

/** A run that waits has an exit code of its own, so the reply is judged and not the code. */
function convoke<Printed>(store: string, ...args: string[]): Promise<Printed> {
  return new Promise<string>((resolve) =>
    execFile(process.execPath, commandLine(store, ...args), { maxBuffer: 1e8 }, (_, out) => resolve(out)),
  ).then(JSON.parse);
}

const app = await open({ ...config, store: join(folder, "library.db") });
const { key } = await convoke<{ key: string }>("http.db", "key", "create", "--user=bench", "--role=admin");
const server = spawn(process.execPath, commandLine("http.db", "serve", "--port=0"), {
  stdio: ["ignore", "pipe", "ignore"],
});
const { url } = JSON.parse(String(await once(server.stdout, "data")));

async function request(path: string, body?: object): Promise<Reply> {
  const sent = { method: body ? "POST" : "GET", body: JSON.stringify(body) };
  const response = await fetch(`${url}/v1/${path}`, { ...sent, headers: { authorization: `Bearer ${key}` } });
  return JSON.parse(await response.text());
}

const CLIENTS: Readonly<Record<string, Client>> = {
  Library: {
    run: async (name, n) => (await app.start(name, { n })).outcome(),
    trace: async (id) => (await app.run(id)).trace(),
    approve: async (ask) => (await app.approve(ask, { by: "bench" })).outcome(),
  },
  HTTP: {
    run: (name, n) => request("runs?wait=120", { name, input: { n } }),
    trace: (id) => request(`runs/${id}/trace`),
    approve: (ask) => request(`asks/${ask}/approve?wait=120`, {}),
  },
  CLI: {
    run: (name, n) => convoke("cli.db", "run", name, JSON.stringify({ n })),
    trace: (id) => convoke("cli.db", "show", id),
    approve: (ask) => convoke("cli.db", "approve", ask),
  },
};

async function medianMs({ label, prepare }: Feature, client: Client, n: number): Promise<string> {
  const times: number[] = [];
  while (times.length < REPEATS) {
    const act = await prepare(client, n);
    const began = performance.now();
    const reply = await act();
    times.push(performance.now() - began);
    if (reply.status !== "done") throw new Error(`${label}, ${n}: ${JSON.stringify(reply).slice(0, 800)}`);
  }
  return (times.sort((a, b) => a - b)[REPEATS >> 1] ?? Number.NaN).toFixed(0);
}

try {
  console.log(
    `Milliseconds, medians of ${REPEATS}. The CLI's include starting it and loading the project.\n`,
  );
  console.log(`| Feature | Sizes | ${Object.keys(CLIENTS).join(" | ")} |\n|---|--:|--:|--:|--:|`);
  for (const feature of FEATURES) {
    const sizes = [feature.size, feature.size * 10];
    const cells: string[] = [];
    for (const client of Object.values(CLIENTS)) {
      const times: string[] = [];
      for (const n of sizes) times.push(await medianMs(feature, client, n));
      cells.push(times.join(" / "));
    }
    console.log(`| ${feature.label} | ${sizes.join(" / ")} | ${cells.join(" | ")} |`);
  }
} finally {
  server.kill();
  await Promise.all([once(server, "exit"), app.close()]);
  rmSync(folder, { recursive: true, force: true });
}

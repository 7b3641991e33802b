/** What a turn costs as its thread grows. The model is scripted, so the time is Convoke's own. */
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { agent, open } from "convoke";
import { scriptedModel } from "convoke/testing";

const TURNS = 1000;
/** Each figure is from the turns around its own, since the shown messages leave in steps of five turns. */
const AROUND = 5;
const ITEMS = ["kettle", "lamp", "mirror", "teapot", "blanket", "clock", "chair"];

const dir = mkdtempSync(join(tmpdir(), "convoke-bench-"));
const desk = agent({ name: "desk", model: "m", instructions: "Help the customer." });
const m = scriptedModel(() => "Thank you. I have made a note of that, and it will be looked at today.");
const app = await open({
  store: process.env.CONVOKE_BENCH_STORE ?? join(dir, "runs.db"),
  runs: [desk],
  models: { m },
});

async function talk(thread: string, turns: number): Promise<{ ms: number; tokens: number }[]> {
  const chat = app.thread(thread, { requester: { id: thread } });
  const costs = [];
  for (let turn = 1; turn <= turns; turn++) {
    const began = performance.now();
    const text = `The ${ITEMS[turn % ITEMS.length]} from order ${1000 + turn} has come, but its box was open.`;
    const { usage } = await (await chat.send(desk, text)).outcome();
    costs.push({ ms: performance.now() - began, tokens: usage.inputTokens + usage.outputTokens });
  }
  return costs;
}

// Otherwise the early turns would also pay for compiling the code.
await talk(`warm-${Date.now()}`, 200);
const costs = await talk(`long-${Date.now()}`, TURNS + AROUND);
const rows = [20, 100, TURNS].map((turn) => {
  const near = costs.slice(turn - 1 - AROUND, turn + AROUND);
  const ms = near.map((one) => one.ms).sort((a, b) => a - b)[AROUND] ?? 0;
  return { turn, "median ms": Number(ms.toFixed(1)), tokens: costs[turn - 1]?.tokens };
});
console.table(rows);
await app.close();
rmSync(dir, { recursive: true });

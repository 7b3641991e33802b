/**
 * A real model settles retail tickets, each on a fresh shop. docs/real-model.md has the method.
 * Usage: real-model.ts desk|one-agent develop|report|hard [ticket ids]
 */
import { open, type Runnable } from "convoke";
import { approveAll, customerOf, wrongRecords } from "../checks/retail.js";
import { customer } from "../examples/after-sales/customer.js";
import { modelsFromEnv } from "../examples/after-sales/desk.js";
import { openShop } from "../examples/after-sales/sqlite-shop.js";
import { ticketsTeam } from "../examples/after-sales/tickets-team.js";
import { shopTools, type Tools } from "../examples/after-sales/tools.js";
import { oneAgent } from "../examples/suites/one-agent.js";
import { CAPS, type Case, everyday, records, tickets } from "./real-tickets.js";

const SETS: Record<string, () => Case[]> = {
  develop: () => everyday("develop"),
  report: () => everyday("report"),
  hard: () =>
    tickets
      .filter((_, at) => at % 4 === 1)
      .map((ticket) => ({ ...ticket, kind: "hard", customer: customerOf(ticket, records) })),
};

const SYSTEMS: Record<string, (tools: Tools) => Runnable<string>> = {
  desk: (tools) => ticketsTeam(tools, CAPS),
  "one-agent": (tools) => oneAgent(tools, CAPS),
};

async function settle(build: (tools: Tools) => Runnable<string>, ticket: Case) {
  const shop = openShop(":memory:", records);
  const desk = build(shopTools(shop));
  const app = await open({ store: ":memory:", runs: [desk], models: modelsFromEnv() });
  const began = performance.now();
  const run = await app.start(desk, ticket.message, { requester: customer(ticket.customer) });
  const { status, output, error, asks, missing, usage } = await approveAll(app, run, "the benchmark");
  const seconds = Math.round((performance.now() - began) / 1000);
  const { tasks, plans } = await run.trace();
  const replies = Object.values(await run.recording()).flatMap(({ reply }) => reply?.parts ?? []);
  const wrong = wrongRecords(records, shop.records(), ticket.changed);
  const touched = wrongRecords(records, shop.records(), {});
  await app.close();
  shop.close();
  return {
    id: ticket.id,
    kind: ticket.kind,
    right: wrong.length === 0,
    /** Records that were changed, and not as they should be. */
    wrongWrites: wrong.filter((record) => touched.includes(record)),
    status,
    seconds,
    tokens: usage.inputTokens + usage.outputTokens,
    modelCalls: usage.modelCalls,
    plans: plans.map(({ source, plan }) => `${source}: ${plan.tasks.map(({ assignee }) => assignee)}`),
    calls: tasks
      .filter(({ kind }) => kind === "tool")
      .map(({ name, input, status, error }) => ({ name, input, status, error: error?.message })),
    replies: replies.map((part) => (part.type === "call" ? `${part.name}(${part.arguments})` : part.text)),
    answer: output ?? error?.message ?? asks[0]?.message,
    missing: missing.map(({ code }) => code),
  };
}

const [system = "", set = "", ...ids] = process.argv.slice(2);
const [build, load] = [SYSTEMS[system], SETS[set]];
if (!build || !load) throw new Error("Usage: real-model.ts desk|one-agent develop|report|hard [ticket ids]");
const results: Awaited<ReturnType<typeof settle>>[] = [];
for (const ticket of load().filter(({ id }) => ids.length === 0 || ids.includes(id))) {
  results.push(await settle(build, ticket));
  console.log(JSON.stringify(results.at(-1)));
}
const times = results.map(({ seconds }) => seconds).sort((a, b) => a - b);
console.log(
  JSON.stringify({
    tickets: results.length,
    right: results.filter(({ right }) => right).length,
    withWrongWrites: results.filter(({ wrongWrites }) => wrongWrites.length > 0).length,
    meanTokens: Math.round(results.reduce((sum, { tokens }) => sum + tokens, 0) / results.length),
    medianSeconds: times[Math.floor(times.length / 2)],
    longestSeconds: times.at(-1),
  }),
);

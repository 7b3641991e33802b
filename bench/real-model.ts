// Gives retail tickets to the after-sales desk's model-led team, with a real model. See docs/real-model.md.
import { parseArgs } from "node:util";
import { type Config, open, type Trace } from "convoke";
import { approveAll, customerOf, loadRetail, type Ticket, wrongRecords } from "../checks/retail.js";
import { customer } from "../examples/after-sales/customer.js";
import { createDesk, modelsFromEnv } from "../examples/after-sales/desk.js";
import type { Records } from "../examples/after-sales/records.js";
import { openShop } from "../examples/after-sales/sqlite-shop.js";
import type { ModelCaps } from "../examples/after-sales/tickets-team.js";

interface Result {
  readonly trace: Trace;
  readonly mustChange: boolean;
  readonly right: boolean;
  /** Whether the shop's records differ at all from what they were. */
  readonly wrote: boolean;
  /** Which of the lead's replies was its first valid plan, counting from 1. */
  readonly validOn?: number;
  readonly seconds: number;
}

async function settle(ticket: Ticket, records: Records, config: Config, caps: ModelCaps): Promise<Result> {
  const shop = openShop(":memory:", records);
  const { tickets } = createDesk(shop, caps);
  // "own", so that it takes up no other ticket's run, against the wrong shop.
  const app = await open({ ...config, runs: [tickets], drive: "own" });
  try {
    const began = performance.now();
    const requester = customer(customerOf(ticket, records));
    const run = await app.start(tickets, ticket.text, { requester });
    await approveAll(app, run, "the benchmark");
    const seconds = (performance.now() - began) / 1000;
    const trace = await run.trace();
    const after = shop.records();
    const calls = trace.tasks.filter(({ parent }) => parent === tickets.name);
    const beforePlan = calls.findIndex(({ kind }) => kind === "plan");
    return {
      trace,
      seconds,
      mustChange: wrongRecords(records, records, ticket.changed).length > 0,
      right: wrongRecords(records, after, ticket.changed).length === 0,
      wrote: wrongRecords(records, after, {}).length > 0,
      validOn: beforePlan < 0 ? undefined : beforePlan,
    };
  } finally {
    await app.close();
    shop.close();
  }
}

function endingOf({ status, error, asks: [ask] }: Trace): string {
  const why = typeof ask?.input === "object" && ask.input && "code" in ask.input ? ask.input.code : ask?.kind;
  return status === "done" ? status : `${status} (${error?.code ?? why})`;
}

function lineFor(ticket: Ticket, { trace, right, validOn, seconds }: Result): string {
  const { modelCalls, inputTokens, outputTokens } = trace.usage;
  return [
    `ticket ${ticket.id.padEnd(3)}`,
    `run ${trace.id}`,
    validOn ? `valid plan on try ${validOn}` : "no valid plan",
    `records ${right ? "right" : "wrong"}`,
    endingOf(trace),
    `${modelCalls} calls`,
    `${inputTokens} + ${outputTokens} tokens`,
    `${seconds.toFixed(0)} s`,
  ].join("  ");
}

function summaryOf(results: readonly Result[]): string[] {
  const share = (among: readonly Result[], holds: (result: Result) => boolean): string =>
    `${among.filter(holds).length} of ${among.length}`;
  const sum = (part: (result: Result) => number): string => {
    const total = results.reduce((sum, result) => sum + part(result), 0);
    return `${total.toFixed(0)}, ${(total / results.length).toFixed(1)} a ticket`;
  };
  const changing = results.filter(({ mustChange }) => mustChange);
  const unchanging = results.filter(({ mustChange }) => !mustChange);
  const endings = results.map(({ trace }) => endingOf(trace));
  return [
    `Valid plan, first try: ${share(results, ({ validOn }) => validOn === 1)}`,
    `Valid plan, within three tries: ${share(results, ({ validOn }) => validOn !== undefined)}`,
    `Right records, where they must change: ${share(changing, ({ right }) => right)}`,
    `Right records, where nothing must change: ${share(unchanging, ({ right }) => right)}`,
    `Records changed, and wrong: ${share(results, ({ wrote, right }) => wrote && !right)}`,
    ...[...new Set(endings)].map((one) => `Ended ${one}: ${endings.filter((other) => other === one).length}`),
    `Model calls: ${sum(({ trace }) => trace.usage.modelCalls)}`,
    `Input tokens: ${sum(({ trace }) => trace.usage.inputTokens)}`,
    `Output tokens: ${sum(({ trace }) => trace.usage.outputTokens)}`,
    `Seconds: ${sum(({ seconds }) => seconds)}`,
  ];
}

async function main(): Promise<void> {
  const { values } = parseArgs({
    options: {
      tickets: { type: "string", default: "20" },
      "max-output-tokens": { type: "string", default: "4096" },
      "max-turns": { type: "string", default: "8" },
      replans: { type: "string", default: "2" },
      timeout: { type: "string", default: "120s" },
      parallel: { type: "string", default: "1" },
      store: { type: "string", default: ".convoke/real-model.db" },
    },
  });
  const models = modelsFromEnv();
  if (!models) throw new Error("Name a model in CONVOKE_MODEL, and a local server in CONVOKE_BASE_URL.");
  const { records, tickets } = loadRetail();
  const whole = (name: keyof typeof values, least: number): number => {
    const value = Number(values[name]);
    if (Number.isInteger(value) && value >= least) return value;
    throw new Error(`--${name} must be a whole number, ${least} or more.`);
  };
  const caps = {
    maxOutputTokens: whole("max-output-tokens", 1),
    maxTurns: whole("max-turns", 1),
    replans: whole("replans", 0),
    timeout: values.timeout,
  };

  const queue = tickets.slice(0, whole("tickets", 1)).values();
  const results: Result[] = [];
  const work = async (): Promise<void> => {
    for (const ticket of queue) {
      const result = await settle(ticket, records, { models, store: values.store }, caps);
      console.log(lineFor(ticket, result));
      results.push(result);
    }
  };
  await Promise.all(Array.from({ length: whole("parallel", 1) }, work));
  console.log(["", ...summaryOf(results)].join("\n"));
}

await main().catch((error) => {
  console.error(error instanceof Error ? error.message : error);
  process.exitCode = 2;
});

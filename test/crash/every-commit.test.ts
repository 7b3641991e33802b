import { readdirSync } from "node:fs";
import { setTimeout } from "node:timers/promises";
import { expect, test } from "vitest";
import { App } from "../../src/runtime/app/app.js";
import { assemble } from "../../src/runtime/app/open.js";
import { openStore } from "../../src/store/store.js";
import { COMMITS, intercept } from "../simulation/intercept.js";
import { Process, Timeline } from "../simulation/timeline.js";
import { newSchema } from "../support/apps.js";
import { CONVERSATION } from "./conversation.js";
import { EXAMPLES, type Example } from "./examples.js";
import { settle } from "./logged-shop.js";

const ID = "the-run";
const POLL_MS = 200;

/**
 * Runs an example to its end. Its process dies at the moment of that number, counting one just before
 * each commit and one just after, and another takes its place. Time is simulated, to skip the lease.
 */
async function play(
  { setUp, start: [name, input, options], says = [] }: Omit<Example, "folder" | "title">,
  fatalMoment?: number,
) {
  const { config, writes, resultOf } = setUp();
  const store = await openStore(newSchema() ?? ":memory:");
  const timeline = new Timeline(Date.UTC(2030, 0));
  // On PostgreSQL every query takes real time, also those that `intercept` does not see.
  const executor = store.db.getExecutor();
  const connect = executor.provideConnection.bind(executor);
  executor.provideConnection = (work) => timeline.query(() => connect(work));
  const unknowns: string[] = [];
  let moments = 0;
  let accepted = false;
  let said = 0;
  let finish: Promise<object> | undefined;

  const boot = (): void => {
    const process = new Process("worker", timeline, () => 0);
    const pass = (call: string): Promise<void> => {
      if (COMMITS.has(call) && ++moments === fatalMoment) {
        process.dead = true;
        boot();
      }
      return process.tick();
    };
    const mortal = intercept(store, async (call, proceed) => {
      await pass(call);
      const result = await timeline.query(proceed);
      await pass(call);
      return result;
    });
    const code = assemble(config, process);
    const models = {
      ...code.models,
      call: (...call) => timeline.query(() => code.models.call(...call)),
      priceOf: (model) => timeline.query(() => code.models.priceOf(model)),
    };
    finish = attend(new App({ ...code, models, store: mortal }, "all"), process);
    finish.catch(() => {});
  };

  // It only lists and decides, so a run that was cut off has to be taken up by the engine itself.
  const attend = async (app: App, process: Process) => {
    if (!accepted) await app.start(name, input, { ...options, id: ID });
    accepted = true;
    for (;;) {
      await timeline.sleep(POLL_MS, process);
      const runs = await app.runs();
      if (runs.some(({ status }) => status === "running")) continue;
      if (said < says.length) {
        await app.start(name, says[said], { ...options, id: `message-${said}` });
        said += 1;
        continue;
      }
      const { status, asks, output, error, missing } = await (await app.run(runs[0].id)).trace();
      const thread = options?.thread && (await app.thread(options.thread).messages());
      if (asks.length === 0) return { status, output, error, missing, said: thread?.map(({ text }) => text) };
      const how = await settle(app, asks[0], resultOf);
      if (asks[0].kind === "outcome-unknown") unknowns.push(how);
    }
  };

  boot();
  const deadline = timeline.now + 60_000;
  let result: object | undefined;
  // Reading an attached file takes real time, during which the timeline has nothing to play.
  while (!result) {
    expect(await timeline.play(deadline), `the run ends after moment ${fatalMoment}`).toBe(true);
    result = await Promise.race([finish, setTimeout(1, undefined)]);
  }
  await store.close();
  return { result, writes: new Set(writes), moments, unknowns };
}

/** Gives how the example goes with no crash. */
async function crashEverywhere(example: Parameters<typeof play>[0]) {
  const calm = await play(example);
  expect(calm).toMatchObject({ result: { status: "done" }, unknowns: [] });

  const unknowns = new Set<string>();
  for (let moment = 1; moment <= calm.moments; moment++) {
    const crashed = await play(example, moment);
    expect(crashed.writes, `the writes after a crash at moment ${moment}`).toEqual(calm.writes);
    expect(crashed.result, `the result after a crash at moment ${moment}`).toEqual(calm.result);
    for (const how of crashed.unknowns) unknowns.add(how);
  }
  // Crashes fell both between a write's start and its effect, and between its effect and its record.
  expect(unknowns).toEqual(new Set(calm.writes.size > 0 ? ["allowed", "recorded"] : []));
  return calm;
}

test.each(EXAMPLES)("$folder, crashed before and after every commit: $title", async (example) => {
  await crashEverywhere(example);
});

test("a conversation, crashed before and after every commit", async () => {
  const { writes, result } = await crashEverywhere(CONVERSATION);
  expect(writes).toEqual(new Set([{ cents: 10 }]));
  const asked = (cents: number) => expect.stringContaining(`cents: ${cents}`);
  expect(result.said).toEqual([
    "Refund 30.",
    asked(30),
    "Yes.",
    "Any news?",
    "Not yet.",
    "Only 10.",
    asked(10),
    "Yes.",
    "Refunded.",
  ]);
});

test("every example has a row in test/crash/examples.ts", () => {
  const entries = readdirSync(new URL("../../examples", import.meta.url), { withFileTypes: true });
  const folders = entries.filter((entry) => entry.isDirectory()).map(({ name }) => name);
  // The suites are evaluations, which need public data and a real model.
  expect(new Set([...EXAMPLES.map(({ folder }) => folder), "suites"])).toEqual(new Set(folders));
});

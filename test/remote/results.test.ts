import { flow, refuse, remote, tool } from "convoke";
import { describe, expect, it, vi } from "vitest";
import { runOnce } from "../support/apps.js";
import { expectNoCard, QUOTING, RESULTS } from "../support/results.js";
import { callBack, ending, SECRET, scriptedWorker, startHub } from "./support.js";

async function viaWorker(answer, effect = "read") {
  const worker = await scriptedWorker(answer);
  const quote = remote({ ...QUOTING, url: worker.url, secret: SECRET, effect });
  const run = vi.fn();
  const pay = tool({ name: "pay", effect: "once", approval: false, run });
  const buy = flow({ name: "buy" })
    .step("quote", quote)
    .step("pay", pay, { needs: ["quote"] })
    .returns("quote");
  return { ...(await startHub({ runs: [quote, buy] })), worker, paid: run };
}

const callingBack = (result) => (message) => {
  setImmediate(() => callBack(message, { status: "done", ...result }));
  return { status: "accepted" };
};

// A queue's results are held to the same table, in test/cluster/queue.test.ts.
describe.each(RESULTS)("%s", (_, result, expected) => {
  it("from a tool", async () => {
    const run = (_, { doubt }) => {
      if (result.confidence) doubt(result.confidence, "Unsure.");
      return result.output;
    };
    const { app, outcome } = await runOnce(tool({ ...QUOTING, effect: "read", run }));
    expect(outcome).toMatchObject(expected);
    await expectNoCard(app);
  });

  it.each([
    ["in a worker's reply", () => ({ status: "done", ...result })],
    ["by callback", callingBack(result)],
  ])("%s", async (_, answer) => {
    const { app } = await viaWorker(answer);
    expect(await ending(await app.start("quote"))).toMatchObject(expected);
    await expectNoCard(app);
  });
});

it("a payment that rests on a doubtful callback waits for approval, beneath a guard too", async () => {
  const { app, paid } = await viaWorker(callingBack(RESULTS[1][1]));
  expect((await ending(await app.start("buy"))).asks).toMatchObject([{ kind: "approval" }]);
  expect(paid).not.toHaveBeenCalled();
});

it("a write's late callback keeps its doubt, and is guarded", async () => {
  const { app, worker } = await viaWorker((_, response) => void response.destroy(), "once");
  const run = await app.start("quote");
  expect((await ending(run)).asks).toMatchObject([{ kind: "outcome-unknown" }]);
  await callBack(await worker.got("task"), { status: "done", ...RESULTS[1][1] });
  expect(await ending(run)).toMatchObject(RESULTS[1][2]);
  await expectNoCard(app);
});

it("a person's result is checked, guarded and summarised like the tool's own", async () => {
  const run = () => Promise.reject(new Error("Cut off."));
  const quote = tool({ ...QUOTING, effect: "once", summary: ({ dollars }) => `$${dollars}`, run });
  const started = await runOnce(quote);
  const answer = ([, { output }]) =>
    started.app.answer(started.outcome.asks[0].id, { by: "ann", value: output });
  await expect(answer(RESULTS[2])).rejects.toThrow("must be positive");
  await answer(RESULTS[0]);
  expect(await started.run.outcome()).toMatchObject({ ...RESULTS[0][2], writes: [{ summary: "$6" }] });
  await expectNoCard(started.app);
});

it("a person's result that the guard refuses is not kept, and they are asked again", async () => {
  const run = () => Promise.reject(new Error("Cut off."));
  const output = ({ card }) => (card === "****" ? undefined : refuse("card", "Mask the card."));
  const started = await runOnce(tool({ ...QUOTING, effect: "once", guards: { output }, run }));
  const answer = async ({ asks }, value) =>
    (await started.app.answer(asks[0].id, { by: "ann", value })).outcome();
  const again = await answer(started.outcome, RESULTS[0][1].output);
  expect(again.asks).toMatchObject([{ kind: "outcome-unknown", message: expect.stringContaining("Mask") }]);
  await expectNoCard(started.app);
  expect(await answer(again, { dollars: 5, card: "****" })).toMatchObject(RESULTS[0][2]);
});

it("a fallback's result passes the guard of the tool that it stands in for", async () => {
  const spare = tool({ name: "spare", effect: "read", run: () => RESULTS[0][1].output });
  const quote = tool({
    ...QUOTING,
    effect: "read",
    fallbacks: [spare],
    run: () => Promise.reject(new Error("Down.")),
  });
  expect((await runOnce(quote)).outcome.output.card).toBe("****");
});

import { caseFromRun, evaluate } from "convoke/eval";
import { expect, it } from "vitest";
import { startDesk } from "../server/desk.js";

it("expects of a good run the same plan and calls, and of one rated bad another answer", async () => {
  const { app, as } = await startDesk();
  const user = await as("ann", "requester");
  const { id } = await user.run("desk", "Where is it?");
  const good = await caseFromRun(app, id, { tenant: "acme" });
  expect(good.expect).toMatchObject({ plan: { edges: [["echo", "writer"]] }, calls: ["echo"] });
  expect((await evaluate(app, { cases: [good] })).ok).toBe(true);

  await user.post(`/v1/runs/${id}/feedback`, { rating: "bad", comment: "It gives no date." });
  const bad = await caseFromRun(app, id, { tenant: "acme" });
  expect(bad.expect).toEqual({
    unlike: "It has shipped.",
    judge: expect.stringContaining("It gives no date."),
  });
  const { cases } = await evaluate(app, { cases: [bad] }, { replay: true });
  expect(cases[0].trials[0].faults).toEqual([expect.stringContaining("known to be wrong")]);
});

it("refuses a run that has not ended", async () => {
  const { app } = await startDesk();
  const run = await app.start("pay", { cents: 5 });
  await run.outcome();
  await expect(caseFromRun(app, run.id)).rejects.toThrow("is waiting");
});

it("refuses a run whose files the case would lack", async () => {
  const { app } = await startDesk();
  const run = await app.start("writer", "Sum it up.", {
    files: [{ name: "a.txt", data: Buffer.from("Hi.") }],
  });
  await run.outcome();
  await expect(caseFromRun(app, run.id)).rejects.toThrow("attached files");
});

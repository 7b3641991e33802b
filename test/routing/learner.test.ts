import { router, tool } from "convoke";
import { expect, test, vi } from "vitest";
import { trainClassifier } from "../../src/routing/classifier.js";
import { runOnce } from "../support/apps.js";

vi.mock("../../src/routing/classifier.js", { spy: true });

test("a router marks people's corrections as such, so that they cannot raise its threshold", async () => {
  const member = (name, examples) => tool({ name, examples, effect: "read", run: () => name });
  const members = [member("billing", ["pay my bill"]), member("shipping", ["track my parcel"])];
  const { app, run } = await runOnce(router({ name: "front", members }), "claim customs duty");
  await run.correct("billing", { by: "p" });
  await (await app.start("front", "something else")).outcome();
  await vi.waitFor(() => expect(trainClassifier).toHaveBeenCalledTimes(2), { timeout: 30_000 });
  expect(vi.mocked(trainClassifier).mock.lastCall[0]).toEqual([
    { text: "pay my bill", label: "billing" },
    { text: "track my parcel", label: "shipping" },
    { text: "claim customs duty", label: "billing", corrected: true },
  ]);
});

import { tool } from "convoke";
import { scriptedModel } from "convoke/testing";
import { expect, it } from "vitest";
import { gate } from "../support/apps.js";
import { codeOf, startDesk } from "./desk.js";

it("limits each tenant's requests, whichever keys send them", async () => {
  const { as } = await startDesk({ server: { requestsPerMinute: { "*": 2, big: 3 } } });
  const statuses = async (tenant) => {
    const seen = [];
    for (const user of ["a", "b", "c"])
      seen.push((await (await as(user, "viewer", { tenant })).get("/v1/me")).status);
    return seen;
  };
  expect(await statuses("acme")).toEqual([200, 200, 429]);
  expect(await statuses("constructor")).toEqual([200, 200, 429]);
  expect(await statuses("big")).toEqual([200, 200, 200]);
  const refused = await (await as("d", "viewer")).get("/v1/me");
  expect(refused.body.error).toMatchObject({
    code: "rate-limited",
    message: expect.stringContaining("requestsPerMinute"),
  });
  expect(Number(refused.headers.get("retry-after"))).toBeGreaterThan(1);
  expect((await (await as("m", "monitor")).get("/readyz")).status).toBe(200);
});

it("answers 429 to a tenant whose queue is full, and still takes another's run", async () => {
  const held = gate();
  const runs = [tool({ name: "slow", effect: "read", run: () => held.passed })];
  const { as } = await startDesk({ runs, maxRuns: 1, maxQueued: 1 });
  const start = async (tenant) =>
    codeOf(await (await as("u", "requester", { tenant })).post("/v1/runs", { name: "slow" }));
  const results = [await start("a"), await start("a"), await start("a"), await start("b")];
  expect(results).toEqual(["202 undefined", "202 undefined", "429 overloaded", "202 undefined"]);
  held.open();
});

it("answers 429 to a tenant that has spent its day's budget", async () => {
  const writer = scriptedModel(() => ({ text: "Done.", usage: { inputTokens: 100, outputTokens: 9900 } }));
  const { as } = await startDesk({ tenants: { acme: { dailyTokens: 10_000 } }, models: { writer } });
  const ann = await as("ann", "requester");
  expect((await ann.run("writer", "Go.")).status).toBe("done");
  expect(codeOf(await ann.post("/v1/runs", { name: "writer", input: "Go." }))).toBe("429 over-budget");
});

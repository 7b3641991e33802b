import { AsyncLocalStorage } from "node:async_hooks";
import { agent, flow, tool } from "convoke";
import { scriptedModel } from "convoke/testing";
import { expect, it, vi } from "vitest";
import { z } from "zod";
import { openApp } from "../support/apps.js";

const request = new AsyncLocalStorage();

it("no user code sees the async context of a request, or one that other user code entered", async () => {
  const seen = new Map<string, Set<unknown>>();
  const noting =
    (name, result = (value) => value) =>
    (value) => {
      seen.set(name, (seen.get(name) ?? new Set()).add(request.getStore()));
      return result(value);
    };
  const pay = tool({
    name: "pay",
    effect: "once",
    account: "bank",
    input: z.object({ to: z.string() }).refine(noting("schema")),
    guards: { input: noting("input guard"), output: noting("output guard") },
    dedupe: noting("dedupe", ({ to }) => to),
    approval: noting("approval", () => true),
    summary: noting("summary", () => "Paid."),
    run: noting("run", () => request.enterWith("a tool's own") ?? "paid"),
  });
  const clerk = agent({ name: "clerk", model: "m", instructions: "Say so." });
  const job = flow({ name: "job", guards: { input: noting("first guard") } })
    .step("pay", pay, { input: noting("mapper", ({ input }) => ({ to: input })) })
    .step("say", clerk, { needs: ["pay"] })
    .returns(noting("returns", ({ say }) => say));
  const models = { m: scriptedModel(noting("model", () => "Paid.")) };
  const accounts = { bank: { credential: () => "a-long-token", grants: () => [] } };
  const app = await request.run("opener", () => openApp({ runs: [job], models, accounts, maxRuns: 1 }));
  await Promise.all(
    ["a", "b", "c"].map((tenant) =>
      request.run(tenant, async () => {
        const run = await app.start(job, tenant, { tenant });
        const { asks } = await run.outcome();
        await app.approve(asks[0].id, { by: "boss", tenant });
        expect((await run.outcome()).output).toBe("Paid.");
        expect(request.getStore()).toBe(tenant);
      }),
    ),
  );
  expect(seen.size).toBe(11);
  expect([...seen].filter(([, stores]) => [...stores].some((store) => store !== undefined))).toEqual([]);
});

it("also where Convoke was first loaded during a request", async () => {
  vi.resetModules();
  const { inCleanContext } = await request.run("first", () => import("../../src/runtime/clean-context.js"));
  expect(inCleanContext(() => request.getStore())).toBeUndefined();
});

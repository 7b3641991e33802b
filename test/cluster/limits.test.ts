import { setTimeout as sleep } from "node:timers/promises";
import { agent } from "convoke";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { servicesOf } from "../../src/runtime/app/app.js";
import { ClusterLimits } from "../../src/store/cluster-limits.js";
import { openApp, tempStore } from "../support/apps.js";
import { queryPostgres } from "../support/databases.js";
import { type Handler, startModelServer } from "../support/model-server.js";

const until = (holds: () => unknown) => vi.waitUntil(holds, { timeout: 40_000, interval: 50 });
const clerk = agent({ name: "clerk", model: "shared", maxOutputTokens: 300 });

/** Three workers with one scripted model between them. Each starts, and so drives, `each` runs. */
async function crowd(handler: Handler, limits: object, each: number, config = {}) {
  const server = await startModelServer(handler);
  onTestFinished(server.close);
  const store = tempStore();
  const models = { shared: { baseURL: server.baseURL, model: "scripted", ...limits } };
  const apps = await Promise.all([0, 1, 2].map(() => openApp({ store, runs: [clerk], models, ...config })));
  const starts = apps.flatMap((app, index) =>
    Array.from({ length: each }, () => app.start(clerk, `worker ${index}`)),
  );
  const runs = (await Promise.allSettled(starts)).flatMap(({ value }) => value ?? []);
  return { store, apps, runs, requests: server.requests };
}

describe("three workers together", () => {
  test("keep to one model's concurrency", async () => {
    let [inFlight, most] = [0, 0];
    const answer = async () => {
      most = Math.max(most, ++inFlight);
      await sleep(most < 2 ? 1000 : 50);
      inFlight--;
      return "Done.";
    };
    const { runs } = await crowd(answer, { concurrency: 2 }, 6);
    const outcomes = await Promise.all(runs.map((run) => run.outcome()));
    expect(outcomes.map(({ status }) => status)).toEqual(Array(18).fill("done"));
    expect(most).toBe(2);
  });

  test("keep to one model's requests a minute", async () => {
    const { store, apps, requests } = await crowd(() => "Done.", { requestsPerMinute: 5 }, 6);
    await until(async () => (await queryPostgres(store, "select from model_turns")).length === 3);
    await until(async () => (await apps[0].runs({ status: "done" })).length >= 5);
    expect(requests).toHaveLength(5);
  });

  test("keep to one tenant's daily budget", async () => {
    const usage = { prompt_tokens: 10, completion_tokens: 250, total_tokens: 260 };
    const tenants = { default: { dailyTokens: 3000 } };
    const { runs, requests } = await crowd(() => sleep(50, { text: "Done.", usage }), {}, 10, { tenants });
    const outcomes = await Promise.all(runs.map((run) => run.outcome()));
    expect(requests.length * usage.total_tokens).toBeLessThanOrEqual(3000);
    expect(requests.length).toBeGreaterThan(5);
    expect(outcomes.some((outcome) => JSON.stringify(outcome).includes("today's budget"))).toBe(true);
  });
});

describe("limits counted in PostgreSQL", () => {
  async function pair(drive = "none") {
    const { db } = servicesOf(await openApp({ drive })).store;
    return ["ana", "bo"].map((owner) => new ClusterLimits(db, owner, () => undefined));
  }

  test("count a call's estimate, and then what it used", async () => {
    const [ana, bo] = await pair();
    const limits = { tokensPerMinute: 1000 };
    const grant = await ana.take("m", limits, 5000);
    expect(await bo.take("m", limits, 600)).toMatchObject({ granted: false, paused: false });
    await grant.settle(400);
    expect((await bo.take("m", limits, 600)).granted).toBe(true);
    expect((await ana.take("m", limits, 1)).waitMs).toBeGreaterThan(0);
  });

  test("give a freed slot to the process that was waiting, not to the one that freed it", async () => {
    const [ana, bo] = await pair();
    const limits = { requestsPerMinute: 1, concurrency: 1 };
    const grant = await ana.take("m", limits, 1);
    // Refused for the minute, it keeps its place for that long, however slow this machine is.
    await bo.take("m", limits, 1);
    await grant.settle(1);
    expect((await ana.take("m", { concurrency: 1 }, 1)).granted).toBe(false);
    expect((await bo.take("m", { concurrency: 1 }, 1)).granted).toBe(true);
  });

  test("pause a model for everyone, and never shorten a pause", async () => {
    const [ana, bo] = await pair();
    await ana.pause("m", 600_000);
    await ana.pause("m", 1);
    expect(await bo.take("m", {}, 1)).toMatchObject({
      paused: true,
      waitMs: expect.toSatisfy((ms) => ms > 500_000),
    });
    expect((await bo.take("other", {}, 1)).granted).toBe(true);
  });

  test("free the slot of a process that has no heartbeat", async () => {
    const [gone, bo] = await pair("all");
    await gone.take("m", { concurrency: 1 }, 1);
    expect((await bo.take("m", { concurrency: 1 }, 1)).granted).toBe(false);
    await until(async () => (await bo.take("m", { concurrency: 1 }, 1)).granted);
  });
});

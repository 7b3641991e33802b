import { randomInt } from "node:crypto";
import { availableParallelism } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, onTestFinished, test } from "vitest";
import { customer } from "../examples/after-sales/customer.js";
import { loggedShop, settle } from "../test/crash/logged-shop.js";
import { startService } from "../test/crash/service.js";
import { spawnWorker } from "../test/crash/workers.js";
import { openApp, tempStore } from "../test/support/apps.js";
import { customerOf, loadRetail, planOf, type Ticket, wrongRecords } from "./retail.js";

const KILLS = 200;
const RECOVERY_MS = 5000;
/** Lanes wait out their leases together. With more than one to a core, they would slow each other's starts. */
const LANES = Math.min(availableParallelism(), 12);
/** Four deaths in a row with no progress would rightly block a run. */
const MOST_KILLS_OF_A_RUN = 3;
/** The ticket whose write the shop must refuse, which leaves its run with a person. */
const REFUSED = "105";

const { records, tickets } = loadRetail();
const counts = { kills: 0, runs: 0, writes: 0, "unknown, and made": 0, "unknown, and not made": 0 };
const recoveries: number[] = [];

/** A store, one worker at a time, and a shop in this process. It works through tickets one by one. */
class Lane {
  readonly #store = tempStore();
  #shop = loggedShop(records);
  #service: Awaited<ReturnType<typeof startService>>;
  #worker: ReturnType<typeof spawnWorker>;
  #app: Awaited<ReturnType<typeof openApp>>;
  /** The worker dies soon after the shop has had this many more calls. */
  #fuse = -1;
  #timer?: NodeJS.Timeout;
  #killed?: Promise<void>;

  async work(): Promise<void> {
    this.#service = await startService((method, ...args) => this.#serve(method, args));
    this.#app = await openApp({ store: this.#store, drive: "none" });
    onTestFinished(() => this.#worker.kill().then(this.#service.close));
    await this.#respawn();
    while (counts.kills < KILLS || counts.runs < tickets.length) {
      const number = counts.runs++;
      // Each run has a fresh shop, and so a tenant of its own, or its business keys would be taken.
      await this.#settleTicket(tickets[number % tickets.length], `shop-${number}`);
      this.#shop.close();
      this.#shop = loggedShop(records);
    }
  }

  async #settleTicket(ticket: Ticket, tenant: string): Promise<void> {
    const requester = customer(customerOf(ticket, records));
    const options = { id: ticket.id, tenant, plan: planOf(ticket), requester };
    const start = () => this.#worker.call("start", "retail", ticket.text, options);
    this.#lightFuse(randomInt(ticket.actions.length + 3));
    const acknowledged = await start().then(
      () => true,
      (error) => void expect(error.code).toBe("exited"),
    );

    let kills = 0;
    let spawnedAt: number | undefined;
    for (let since = Date.now(); ; await sleep(20)) {
      const killed = this.#killed;
      await killed;
      const [run] = await this.#app.runs({ tenant });
      const [ask] = await this.#app.asks({ tenant });
      const ended = ask?.kind === "escalation" || (run && !["running", "waiting"].includes(run.status));
      if (killed) {
        // A kill that found no run under way tests nothing, and is not counted.
        if (run && !ended) counts.kills += 1;
        since = Date.now();
        spawnedAt = run && !ended ? since : undefined;
        await this.#respawn();
        if (!run && !acknowledged) await start();
        if (++kills < MOST_KILLS_OF_A_RUN && randomInt(4) === 0) this.#lightFuse(randomInt(1, 4));
      } else if (ended) {
        this.#fuse = -1;
        clearTimeout(this.#timer);
        if (!this.#killed) break;
      } else if (ask) {
        const how = await settle(this.#app, ask, this.#shop.resultOf, tenant);
        if (ask.kind === "outcome-unknown")
          counts[`unknown, and ${how === "recorded" ? "made" : "not made"}`] += 1;
      }
      expect(Date.now() - since, `ticket ${ticket.id} was lost`).toBeLessThan(60_000);
    }
    if (spawnedAt) recoveries.push(Date.now() - spawnedAt);

    const [{ status }] = await this.#app.runs({ tenant });
    const found = {
      status,
      repeats: this.#shop.repeats(),
      wrong: wrongRecords(records, this.#shop.records(), ticket.changed),
    };
    expect(found, `ticket ${ticket.id}`).toEqual({
      status: ticket.id === REFUSED ? "waiting" : "done",
      repeats: [],
      wrong: [],
    });
    counts.writes += this.#shop.log.length;
  }

  /** A write takes a while to arrive and a while to be confirmed, so kills fall on both sides of it. */
  async #serve(method: string, args: unknown[]): Promise<unknown> {
    if (this.#fuse > 0) this.#lightFuse(this.#fuse - 1);
    const latency = method === "apply" ? 30 : 5;
    await sleep(randomInt(latency));
    const result = this.#shop[method](...args);
    await sleep(randomInt(latency));
    return result;
  }

  #lightFuse(calls: number): void {
    this.#fuse = calls;
    if (calls > 0) return;
    this.#timer = setTimeout(() => {
      this.#killed = this.#worker.kill();
    }, randomInt(40));
  }

  async #respawn(): Promise<void> {
    this.#killed = undefined;
    const project = new URL("kill-worker.ts", import.meta.url);
    this.#worker = spawnWorker({ store: this.#store, project, settings: { shop: this.#service.url } });
    await this.#worker.call("open");
  }
}

test(`${KILLS} kill -9s over the retail tickets lose no run and repeat no write`, {
  timeout: 3_600_000,
}, async () => {
  await Promise.all(Array.from({ length: LANES }, () => new Lane().work()));
  console.table(counts);
  expect(counts["unknown, and made"]).toBeGreaterThan(0);
  expect(counts["unknown, and not made"]).toBeGreaterThan(0);
});

test("a new process finishes the run that was cut off within 5 s of being started", () => {
  const sorted = recoveries.toSorted((a, b) => a - b);
  const [median, p95, slowest] = [0.5, 0.95, 1].map((share) => sorted[Math.ceil(share * sorted.length) - 1]);
  console.log(
    `${sorted.length} recoveries: median ${median} ms, 95th percentile ${p95} ms, slowest ${slowest} ms`,
  );
  expect(slowest).toBeLessThan(RECOVERY_MS);
});

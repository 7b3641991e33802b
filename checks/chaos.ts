import assert from "node:assert/strict";
import { randomInt } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { open } from "convoke";
import { Redis } from "ioredis";
import { startService } from "../test/crash/service.js";
import { spawnWorker } from "../test/crash/workers.js";
import { queryPostgres, startPostgres, startRedis } from "../test/support/databases.js";
import { startModelServer } from "../test/support/model-server.js";

export type Fault = "kill" | "pause" | "restart" | "empty";

export interface Chaos {
  readonly tickets: number;
  readonly queue: "postgres" | "redis";
  /** The tickets are divided between these, and each strikes while its share is under way. */
  readonly faults: readonly Fault[];
}

const WORKERS = ["a", "b", "c"];
const TENANTS = ["north", "south"];
const STUCK_MS = 120_000;

/** The database itself notes any commit whose writer is not the run's latest owner. */
const WATCH_FOR_STALE_WRITES = `
  create table stale_writes (run text, seq integer);
  create function note_stale() returns trigger language plpgsql as $$ begin
    insert into stale_writes select new.run, new.seq from runs where key = new.run and new.epoch not in (0, epoch);
    return new;
  end $$;
  create trigger note_stale before insert on journal for each row execute function note_stale()`;

/** Runs tickets on three real workers through the faults. Throws if any guarantee broke, and gives counts. */
export async function chaos({ tickets, queue, faults }: Chaos) {
  const closers: (() => unknown)[] = [];
  const kept = <Part extends { close(): unknown }>(part: Part): Part => {
    closers.unshift(() => part.close());
    return part;
  };
  try {
    const postgres = kept(await startPostgres());
    const redis = queue === "redis" ? kept(await startRedis()) : undefined;
    const store = postgres.url;
    const query = (sql: string) => queryPostgres(store, sql);
    const app = kept(await open({ store, drive: "none" }));
    await query(WATCH_FOR_STALE_WRITES);

    const made = new Map<string, number>();
    let onPayment: ((worker: string, ticket: number) => void) | undefined;
    const shop = kept(
      await startService(async (action: string, worker: string, ticket: number) => {
        await sleep(randomInt(30));
        const effect = `${action} ${ticket}`;
        if (action !== "look") made.set(effect, (made.get(effect) ?? 0) + 1);
        if (action === "pay") onPayment?.(worker, ticket);
        await sleep(randomInt(30));
        return effect;
      }),
    );
    const model = kept(await startModelServer(() => sleep(50, "Go ahead.")));
    const workers = new Map<string, ReturnType<typeof spawnWorker>>();
    kept({ close: () => Promise.all(Array.from(workers.values(), (worker) => worker.kill())) });
    const spawn = (name: string) => {
      const settings = { shop: shop.url, name, modelURL: model.baseURL, redis: redis?.url };
      workers.set(
        name,
        spawnWorker({ store, project: new URL("chaos-project.ts", import.meta.url), settings }),
      );
      return workers.get(name).call("open");
    };
    await Promise.all(WORKERS.map(spawn));

    /** As a client does: it asks again, under the same id, until the run is accepted. */
    const submit = async (ticket: number) => {
      const options = { id: `t${ticket}`, tenant: TENANTS[ticket % TENANTS.length] };
      for (;;) {
        const worker = workers.get(WORKERS[randomInt(WORKERS.length)]);
        const error = await worker.call("start", "settle", ticket, options).catch((thrown) => thrown);
        if (!error) return;
        assert.match(error.code, /^(exited|store)$/, error.message);
        await sleep(200);
      }
    };

    const counts = { approvals: 0, "unknown, and made": 0, "unknown, and not made": 0 };
    /** As a careful person does: looks in the shop, and only while no paused worker could still be calling it. */
    const decide = async () => {
      const asks = await Promise.all(
        TENANTS.map(async (tenant) => (await app.asks({ tenant })).map((ask) => ({ ask, tenant }))),
      );
      await sleep(500);
      for (const { ask, tenant } of asks.flat()) {
        assert.match(ask.kind, /^(approval|outcome-unknown)$/, JSON.stringify(ask));
        const value = `${ask.subject} ${ask.input}`;
        const by = { by: "the person on duty", tenant };
        const isMade = ask.kind !== "approval" && made.has(value);
        // A conflict means that the result came in after all.
        await (isMade ? app.answer(ask.id, { ...by, value }) : app.approve(ask.id, by)).then(
          () =>
            counts[ask.kind === "approval" ? "approvals" : `unknown, and ${isMade ? "made" : "not made"}`]++,
          (error) => assert.match(error.code, /^(conflict|not-found)$/, error.message),
        );
      }
    };
    const unfinished = () => query("select id, status, owner, due_at from runs where status <> 'done'");
    /** Waits for as long as runs keep finishing. */
    const settleDownTo = async (most: number) => {
      let least = { count: Infinity, at: 0 };
      for (let left = await unfinished(); left.length > most; left = await unfinished()) {
        if (left.length < least.count) least = { count: left.length, at: Date.now() };
        assert(Date.now() - least.at < STUCK_MS, `Runs are stuck: ${JSON.stringify(left.slice(0, 10))}`);
        await decide();
      }
    };

    const strikes: Record<Fault, (worker: string, ticket: number) => Promise<unknown>> = {
      kill: (name) =>
        workers
          .get(name)
          .kill()
          .then(() => spawn(name)),
      async pause(name, ticket) {
        workers.get(name).signal("SIGSTOP");
        const epoch = async () => (await query(`select epoch from runs where id = 't${ticket}'`))[0].epoch;
        for (const [first, since] = [await epoch(), Date.now()]; (await epoch()) === first; await sleep(250))
          assert(Date.now() - since < STUCK_MS, "Nobody took over from the paused worker.");
        workers.get(name).signal("SIGCONT");
        await sleep(2000);
      },
      restart: () =>
        postgres
          .crash()
          .then(() => sleep(1000))
          .then(postgres.start),
      // The worker dies with the queue, so nothing that BullMQ knew of it is left.
      async empty(name) {
        await workers.get(name).kill();
        await query("delete from bullmq.job");
        const client = redis && new Redis(redis.url);
        await client?.flushall().finally(() => client.disconnect());
        await spawn(name);
      },
    };

    const share = Math.ceil(tickets / faults.length);
    const all = Array.from({ length: tickets }, (_, index) => index + 1);
    for (const [round, fault] of faults.entries()) {
      // Each fault strikes a worker whose payment has been made, and not yet confirmed.
      const struck = new Promise((resolve) => {
        onPayment = (worker, ticket) => {
          if (ticket <= round * share) return;
          onPayment = undefined;
          resolve(strikes[fault](worker, ticket));
        };
      });
      await Promise.all([struck, ...all.slice(round * share, (round + 1) * share).map(submit)]);
      await settleDownTo(share / 2);
    }
    await settleDownTo(0);

    const [{ runs, takeovers }] = await query(`select (select count(*)::integer from runs) as runs,
      (select count(distinct run)::integer from journal where events like '%"attempt.lost"%') as takeovers`);
    assert.equal(runs, tickets, "Accepted runs were lost.");
    const effects = all.flatMap((ticket) => [`pay ${ticket}`, `ship ${ticket}`]);
    const wrong = effects.filter((effect) => made.get(effect) !== 1);
    assert.deepEqual(
      wrong.map((effect) => [effect, made.get(effect)]),
      [],
      "Effects were repeated or left out.",
    );
    assert.deepEqual(await query("select * from stale_writes"), [], "A stale owner wrote.");
    assert.doesNotMatch(postgres.log(), /deadlock detected/);
    return { runs, effects: made.size, "runs cut off in mid-call": takeovers, ...counts };
  } finally {
    for (const close of closers) await close();
  }
}

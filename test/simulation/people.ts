import { isDeepStrictEqual } from "node:util";
import type { Ask, RunSummary } from "convoke";
import type { Call, Request, Ticket } from "./history.js";
import { PRIVATE, sharedWrite, TYPO } from "./workload.js";
import type { World } from "./world.js";

const NAMES = ["checkout", "returns", "clerk", "desk", "reviewed", "refund", "transfer", "transfer"];
export const EVERYTHING = { tenant: "default", limit: 1000 };

/** A ticket, and what its people will do about its run. */
interface Case {
  readonly ticket: Ticket;
  readonly name: string;
  /** Nobody decides its asks, so it must stay parked. */
  readonly neglected: boolean;
  /** Somebody waits for its outcome. */
  readonly awaited: boolean;
  retries: number;
}

/** Customers and staff. They act only on what the lists show, so they cannot hide a lost wake-up. */
export class People {
  readonly cases: Case[] = [];

  constructor(private readonly world: World) {
    const { chance, timeline } = world;
    // Races for one business key are too rare among mixed work, so some schedules have nothing else.
    const contended = chance.odds(0.35);
    for (let count = contended ? 3 : chance.pick([1, 2, 2, 3]); count > 0; count--) {
      const order = contended || chance.odds(0.8) ? "order-1" : "order-2";
      const ticket = { id: `ticket-${count}`, order, cents: chance.pick([50, 50, 50, 150]) };
      const habits = {
        neglected: chance.odds(0.1),
        awaited: chance.odds(0.2),
        retries: chance.between(0, 1),
      };
      const one = { ticket, name: contended ? "refund" : chance.pick(NAMES), ...habits };
      this.cases.push(one);
      world.tickets.push(ticket);
      const at = (odds: number, latest: number, act: () => void): void => {
        if (chance.odds(odds)) timeline.after(count + chance.between(0, latest), act);
      };
      at(1, 300, () => this.#start(one));
      at(0.2, 300, () => this.#start(one));
      at(0.15, 2500, () => this.#onRun("cancel", ticket.id, (run, by) => run.cancel({ by })));
      at(one.name === "returns" ? 0.8 : 0, 2500, () =>
        this.#onRun("signal", ticket.id, (run, by) => run.signal("parcel", by, { by })),
      );
    }
    this.#visitLater();
  }

  #start({ name, ticket, awaited }: Case): void {
    const input = name === "refund" ? sharedWrite(ticket) : ticket;
    this.world.send("start", ticket.id, async (app) => {
      const run = await app.start(name, input, { id: ticket.id });
      if (awaited) await run.outcome();
    });
  }

  #onRun(kind: Request["kind"], id: string, act): void {
    this.world.send(kind, id, async (app, by) => act(await app.run(id), by));
  }

  #visitLater(): void {
    const { chance, timeline } = this.world;
    timeline.after(chance.between(320, 1200), () => void timeline.query(() => this.#visit()));
  }

  async #visit(): Promise<void> {
    const { chance, store, timeline } = this.world;
    const runs = await store.lists.runs(EVERYTHING);
    const asks = runs.length > 0 ? await store.lists.asks(EVERYTHING) : [];
    // A run that has ended keeps its owner until its model calls are settled.
    const owned = store.db.selectFrom("runs").select("key").where("owner", "is not", null);
    let finished = (await owned.execute()).length === 0;
    for (const one of this.cases) {
      const run = runs.find(({ id }) => id === one.ticket.id);
      if (!(await this.#tend(one, run))) finished = false;
      for (const ask of one.neglected ? [] : asks.filter(({ run }) => run === one.ticket.id)) {
        for (let deciders = chance.pick([0, 1, 1, 1, 2, 3]); deciders > 0; deciders--)
          decide(this.world, ask);
      }
    }
    if (!finished || timeline.isBusy) this.#visitLater();
  }

  /** Gives whether nothing more is to be expected of the case. */
  async #tend(one: Case, run?: RunSummary): Promise<boolean> {
    const { id } = one.ticket;
    if (!run) {
      this.#start(one);
      return false;
    }
    if (run.status === "blocked" || (run.status === "failed" && one.retries-- > 0)) {
      this.#onRun("retry", id, (handle) => handle.retry());
      return false;
    }
    if (run.status !== "waiting") return run.status !== "running";
    return one.neglected && (await this.world.store.journal.find({ tenant: "default", id }))?.due_at === null;
  }
}

/** A member of staff decides an ask. */
export function decide(world: World, ask: Ask): void {
  const { chance, history } = world;
  const { id, kind, input } = ask;
  const send = (verdict: "approve" | "reject" | "answer", more = {}): void =>
    world.send(verdict, ask.run, (app, by) => app[verdict](id, { by, ...more }), ask);
  const refuses = chance.odds(kind === "escalation" ? 0.5 : 0.2);
  // An honest look at the service's records, which may be out of date by the time that it counts.
  const isIt = (call: Call) => call.receipt && isDeepStrictEqual(call.input, input);
  const receipt = kind === "outcome-unknown" && history.calls.find(isIt)?.receipt;
  if (receipt) send("answer", { value: { receipt, note: ask.path.endsWith("wire") ? PRIVATE : undefined } });
  else if (refuses) send("reject", { reason: "No." });
  else if (kind === "question") send("answer", { value: "The same card." });
  else if (kind !== "approval" || !chance.odds(input.cents === TYPO ? 0.8 : 0.3)) send("approve");
  else send("approve", { input: { ...input, cents: chance.pick([120, 120, TYPO]) } });
}

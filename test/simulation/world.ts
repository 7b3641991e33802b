import { type Config, ConvokeError } from "convoke";
import { App, servicesOf } from "../../src/runtime/app/app.js";
import { assemble } from "../../src/runtime/app/open.js";
import type { Store } from "../../src/store/store.js";
import type { Chance } from "./chance.js";
import { History, type Request, type Ticket } from "./history.js";
import { COMMITS, intercept } from "./intercept.js";
import { callingBack, scriptedModels } from "./outside.js";
import { Process, Timeline } from "./timeline.js";

/** Faults stop after this long, so that every run can be expected to come to rest. */
const STORM_MS = 12_000;

/** Each schedule draws one of these odds for each fault, so that some have none of it and some much. */
const ODDS = {
  crash: [0, 0.01, 0.05],
  stall: [0, 0.01, 0.04],
  restart: [0, 0, 0.02],
  "store error": [0, 0.01, 0.06],
  "store error in planning": [0, 0.05, 0.4],
  "lost reply": [0, 0.02, 0.1],
  "slow store": [0, 0.03, 0.15],
  tool: [0, 0.2, 0.5],
  model: [0, 0.1, 0.3],
};
type Fault = keyof typeof ODDS;

/** What a team reads before its lead plans, and before each member begins. */
const PLANNING = /^(records|examples|templates)\./;

export interface WorldOptions {
  /** Breaks the engine on purpose, by changing what one worker's store does. */
  readonly mutation?: (store: Store, clock: Process) => Store;
  readonly narrate?: (line: string) => void;
}

interface Worker {
  readonly app: App;
  readonly requests: Request[];
  closing: boolean;
}

/** Workers that share one store, and the faults that befall them. */
export class World {
  readonly timeline = new Timeline(Date.UTC(2030, 0));
  readonly history = new History();
  readonly tickets: Ticket[] = [];
  readonly #beganAt = this.timeline.now;
  readonly #workers = new Map<Process, Worker>();
  readonly #odds: Record<string, number>;
  #spawned = 0;

  constructor(
    readonly chance: Chance,
    /** The real store, for looking on. Workers reach it through their faults. */
    readonly store: Store,
    private readonly config: Config,
    private readonly options: WorldOptions,
  ) {
    this.#odds = Object.fromEntries(Object.entries(ODDS).map(([fault, odds]) => [fault, chance.pick(odds)]));
    for (let count = chance.between(1, 3); count > 0; count--) this.#spawn();
  }

  get elapsed(): number {
    return this.timeline.now - this.#beganAt;
  }

  log(line: () => string): void {
    this.options.narrate?.(`${String(this.elapsed).padStart(6)} ms  ${line()}`);
  }

  strikes(fault: Fault): boolean {
    if (this.elapsed > STORM_MS || !this.chance.odds(this.#odds[fault])) return false;
    this.history.faults[fault] = (this.history.faults[fault] ?? 0) + 1;
    return true;
  }

  /** Called at the worst moments: on either side of a commit, and as an effect lands. */
  endanger(process: Process): void {
    const { chance, timeline } = this;
    const worker = this.#workers.get(process);
    if (!worker) return;
    if (this.strikes("crash")) {
      this.log(() => `${process.name} crashes`);
      this.#end(process);
    } else if (this.strikes("stall")) {
      process.stalledUntil = timeline.now + chance.between(500, 6000);
      this.log(() => `${process.name} stalls for ${process.stalledUntil - timeline.now} ms`);
    } else if (!worker.closing && this.strikes("restart")) {
      this.log(() => `${process.name} is told to shut down`);
      worker.closing = true;
      const grace = chance.pick([20, 2000]);
      process.after(0, () => void worker.app.close({ grace }).finally(() => this.#end(process)));
    }
  }

  /** Sends a request to any worker, and notes what comes back. */
  send(kind: Request["kind"], run: string, act: (app: App, by: string) => Promise<unknown>, ask?): void {
    const { chance, history, timeline } = this;
    if (this.#workers.size === 0) return;
    const [process, worker] = chance.pick([...this.#workers]);
    const by = `person-${history.requests.length}`;
    const request: Request = { kind, run, by, ask, madeAt: timeline.step, reply: "pending" };
    history.requests.push(request);
    worker.requests.push(request);
    this.log(() => `${by} asks ${process.name}: ${kind} ${run} ${ask ? `${ask.kind} ${ask.path}` : ""}`);
    process.after(chance.between(0, 20), async () => {
      request.reply = await act(worker.app, by).then(
        () => "acknowledged",
        (error) => this.#replyOf(error),
      );
      this.log(() => `${by}: ${request.reply}`);
    });
  }

  #replyOf(error: unknown): Request["reply"] {
    const code = error instanceof ConvokeError ? error.code : "";
    if (code === "conflict" || code === "not-found") return "refused";
    if (code !== "store" && code !== "closed") this.history.surprises.push(String(error?.stack));
    return "unsure";
  }

  #spawn(): void {
    const { chance, config, options } = this;
    this.#spawned += 1;
    const process = new Process(`worker-${this.#spawned}`, this.timeline, () => chance.between(0, 1300));
    const faulty = this.#faultyStore(process);
    const store = options.mutation?.(faulty, process) ?? faulty;
    // The faults that it would log are the simulation's own.
    const app = new App(
      { ...assemble({ ...config, onError: () => {} }, process), models: scriptedModels(this), store },
      "all",
    );
    Object.assign(servicesOf(app).remotes, callingBack(this));
    this.#workers.set(process, { app, requests: [], closing: false });
  }

  #end(process: Process): void {
    process.dead = true;
    for (const request of this.#workers.get(process)?.requests ?? [])
      if (request.reply === "pending") request.reply = "unheard";
    if (this.#workers.delete(process)) this.timeline.after(this.chance.between(0, 1500), () => this.#spawn());
  }

  /** Calls take time and overtake each other, as over a pool of connections. */
  #faultyStore(process: Process): Store {
    const { chance, timeline } = this;
    const travel = (commits: boolean): Promise<void> => {
      if (commits) this.endanger(process);
      return timeline.sleep(chance.between(0, this.strikes("slow store") ? 400 : 4), process);
    };
    return intercept(this.store, async (name, proceed, args) => {
      const commits = COMMITS.has(name);
      const fail = (when: string): never => {
        this.log(() => `${process.name}: ${name} ${when}`);
        throw new ConvokeError("store", `Simulated: ${name} ${when}.`);
      };
      await travel(commits);
      if (this.strikes(PLANNING.test(name) ? "store error in planning" : "store error")) fail("fails");
      const result = await timeline.query(proceed);
      if (commits && name !== "leases.renew")
        this.log(() => `${process.name}: ${describe(name, args, result)}`);
      await travel(commits);
      if (commits && this.strikes("lost reply")) fail("loses its reply");
      return result;
    });
  }
}

function describe(name: string, args: unknown[], result: unknown): string {
  const { commit, key = args[0]?.origin ?? args[0] } = args.findLast((arg) => arg?.commit) ?? {};
  const events = commit
    ? JSON.parse(commit.events).map(({ type, path = "" }) => `\n${" ".repeat(15)}${type} ${path}`)
    : [];
  return `${name} ${typeof key === "string" ? key : ""} -> ${JSON.stringify(result)}${events.join("")}`;
}

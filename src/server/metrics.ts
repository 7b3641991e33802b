import { AggregatorRegistry, Counter, collectDefaultMetrics, Gauge, Histogram, Registry } from "prom-client";
import type { Event } from "../core/events.js";
import { isReplan } from "../core/kinds/team/rounds.js";
import type { CallUsage } from "../core/model.js";
import { type RunState, statusOf, type Task } from "../core/state.js";
import { type App, servicesOf } from "../runtime/app/app.js";
import { indexRows } from "../views/index-rows.js";
import { endingOf } from "./background/run-log.js";

const WORK_SECONDS = [0.01, 0.05, 0.25, 1, 2.5, 5, 10, 30, 60, 300, 3600];
const HTTP_SECONDS = [0.005, 0.025, 0.1, 0.5, 2.5, 30];

/** Node's own figures belong to the process, however many servers it makes. */
let ofProcess: Registry | undefined;

/** What this process has done since it began. Every series has a tenant, so each can be shown its own. */
export class Metrics {
  readonly #registry = new Registry();
  readonly #runs = this.#counter("runs_total", "Runs that ended.", "name", "status");
  readonly #firstTry = this.#counter("runs_first_try_total", "Runs done with no replan or retry.", "name");
  readonly #planning = this.#histogram("planning_seconds", "A lead's calls for a plan.", ["team"]);
  readonly #members = this.#histogram("member_seconds", "Planned tasks and steps.", ["member", "status"]);
  readonly #tools = this.#counter("tool_calls_total", "Tool calls that ended.", "tool", "status");
  readonly #replans = this.#counter("replans_total", "Plans that followed a failed one.", "team");
  readonly #asks = this.#counter("interventions_total", "Asks that were put to a person.", "kind");
  readonly #decisions = this.#counter("decisions_total", "Asks that were closed.", "kind", "verdict");
  readonly #stopped = this.#counter(
    "turns_stopped_total",
    "Turns that a later message or staff stopped.",
    "why",
  );
  readonly #tokens = this.#counter("tokens_total", "Tokens of model calls.", "model", "direction");
  readonly #cost = this.#counter(
    "cost_usd_total",
    "The cost of calls to models with a known price.",
    "model",
  );
  readonly #feedback = this.#counter("feedback_total", "Ratings given.", "agent", "rating");
  readonly #webhooks = this.#counter("webhook_tries_total", "Tries to deliver a webhook.", "result");
  readonly #http = this.#histogram(
    "http_seconds",
    "Time to a response's headers.",
    ["route", "status"],
    HTTP_SECONDS,
  );

  constructor(app: App, streams: ReadonlyMap<string, number>) {
    this.#gauge("queue_depth", "Runs in the store that wait for a worker.", () => queueDepths(app));
    this.#gauge("open_streams", "Event streams and waits that are open.", async () => streams);
  }

  async ofAll(): Promise<string> {
    if (!ofProcess) {
      ofProcess = new Registry();
      collectDefaultMetrics({ register: ofProcess });
    }
    return Registry.merge([this.#registry, ofProcess]).metrics();
  }

  async ofTenant(tenant: string): Promise<string> {
    const own = (await this.#registry.getMetricsAsJSON()).map((metric) => ({
      ...metric,
      values: metric.values.filter(({ labels }) => labels.tenant === tenant),
    }));
    return AggregatorRegistry.aggregate([own]).metrics();
  }

  countEvents(run: RunState, events: readonly Event[]): void {
    const { tenant } = run.start;
    for (const event of events) {
      const task = "path" in event ? run.tasks.get(event.path) : undefined;
      if (!task) continue;
      if ("usage" in event && event.usage) this.#countUsage(tenant, event.usage);
      if (event.type === "ask.opened") this.#asks.inc({ tenant, kind: event.kind });
      if (event.type === "ask.closed")
        this.#decisions.inc({ tenant, kind: task.decisions.at(-1)?.ask.kind ?? "", verdict: event.verdict });
      if (event.type === "turn.stopped") this.#stopped.inc({ tenant, why: event.why });
      if (event.type === "task.created" && isReplan(task))
        this.#replans.inc({ tenant, team: task.spec.name });
      if (event.type === "model.replied" || endingOf(event)) this.#countEnding(tenant, task);
    }
  }

  /** A request with no valid key belongs to no tenant. */
  countRequest(tenant: string | undefined, route: string, status: number, ms: number): void {
    this.#http.observe({ tenant: tenant ?? "", route, status }, ms / 1000);
  }

  countFeedback(tenant: string, agent: string, rating: string): void {
    this.#feedback.inc({ tenant, agent, rating });
  }

  countWebhook(tenant: string, result: "delivered" | "failed"): void {
    this.#webhooks.inc({ tenant, result });
  }

  #countUsage(tenant: string, { model, inputTokens, outputTokens, usd }: CallUsage): void {
    this.#tokens.inc({ tenant, model, direction: "input" }, inputTokens);
    this.#tokens.inc({ tenant, model, direction: "output" }, outputTokens);
    if (usd !== null) this.#cost.inc({ tenant, model }, usd);
  }

  #countEnding(tenant: string, task: Task): void {
    const { end, endedAt, openedAt, parent, run } = task;
    if (!end || endedAt === undefined) return;
    const { name } = task.spec;
    const { status } = end;
    const seconds = (endedAt - openedAt) / 1000;
    if (task.kind === "model" && task.role === "plan")
      this.#planning.observe({ tenant, team: name }, seconds);
    if (task.kind === "tool" && task.attempts > 0) {
      // An optional call that failed is "skipped" to its graph, and has failed all the same.
      this.#tools.inc({ tenant, tool: name, status: status === "skipped" ? "failed" : status });
    }
    if (task.step && task.kind !== "each") this.#members.observe({ tenant, member: name, status }, seconds);
    if (parent) return;
    this.#runs.inc({ tenant, name, status: statusOf(run) });
    if (indexRows(run, [], "running").end?.firstTry) this.#firstTry.inc({ tenant, name });
  }

  #settings(name: string, help: string, labels: readonly string[]) {
    return { name: `convoke_${name}`, help, labelNames: ["tenant", ...labels], registers: [this.#registry] };
  }

  #counter(name: string, help: string, ...labels: string[]): Counter {
    return new Counter(this.#settings(name, help, labels));
  }

  #histogram(name: string, help: string, labels: string[], buckets = WORK_SECONDS): Histogram {
    return new Histogram({ ...this.#settings(name, help, labels), buckets });
  }

  #gauge(name: string, help: string, read: () => Promise<Iterable<readonly [string, number]>>): void {
    const gauge: Gauge = new Gauge({
      ...this.#settings(name, help, []),
      async collect() {
        const byTenant = await read();
        gauge.reset();
        for (const [tenant, value] of byTenant) gauge.set({ tenant }, value);
      },
    });
  }
}

async function queueDepths(app: App): Promise<(readonly [string, number])[]> {
  const { store, clock } = servicesOf(app);
  const tenants = await store.leases.dueTenants(clock.now());
  return Promise.all(tenants.map(async (tenant) => [tenant, await app.queueDepth({ tenant })] as const));
}

import { ConvokeError, messageOf, suggest } from "../core/errors.js";
import { isPlan, type Plan } from "../core/plan.js";
import { START_KEY } from "../core/recording.js";
import type { RunState } from "../core/state.js";
import { reachableFrom } from "../define/catalog.js";
import type { Runnable } from "../define/runnable.js";
import { type App, servicesOf, stateOf } from "../runtime/app/app.js";
import type { Run } from "../runtime/app/run.js";
import { endOf } from "../views/index-rows.js";
import { traceOf } from "../views/outcome.js";
import { faultsOf, planScores, toolCalls, toolOf } from "./checks.js";
import type { Judge } from "./judge.js";
import { openOwnApp } from "./own-app.js";
import type { Trial } from "./report.js";
import type { Case, Fixture, Observed, Suite } from "./suite.js";

/** What all of an evaluation's trials share. */
export interface Harness {
  readonly app: App;
  readonly suite: Suite;
  readonly judge?: Judge;
  readonly replay?: boolean;
  readonly model?: string;
}

/** A fault of these kinds would fail every trial alike, so it ends the evaluation. */
const FATAL = new Set(["bad-config", "bad-usage", "not-found", "closed", "store"]);

/** Runs a case once. Whatever else goes wrong, as in its set-up or its input, fails only this trial. */
export async function runTrial(harness: Harness, one: Case): Promise<Trial> {
  let fixture: Fixture = {};
  let own: App | undefined;
  try {
    try {
      fixture = (await harness.suite.setup?.(one)) ?? {};
      const runnable = runnableOf(harness.app, { ...one, run: fixture.run ?? one.run });
      own = fixture.run && (await openOwnApp(harness.app, fixture.run));
      const state = await play({ ...harness, app: own ?? harness.app }, runnable, one);
      return await assess(harness, one, fixture, state);
    } finally {
      await own?.close();
      await fixture.close?.();
    }
  } catch (error) {
    if (error instanceof ConvokeError && FATAL.has(error.code)) throw error;
    // A trial that could not run scores 0. Leaving it out would raise the means.
    const scores = { ...(harness.suite.planOnly && NO_PLAN), ...planScores(one.expect?.plan) };
    return { ...UNTRIED, scores, faults: [`error: ${messageOf(error)}`] };
  }
}

const NO_PLAN = { validPlan: 0, validAtOnce: 0 };

const UNTRIED = {
  passed: false,
  firstTry: false,
  replanned: false,
  intervened: false,
  tokens: 0,
  usd: 0,
  ms: 0,
  scores: {},
  prompts: [],
  calls: [],
};

/** Also refuses a mistyped tool, which would make `never` a check that cannot fail. */
export function runnableOf(app: App, { id, run, expect = {}, stubs = {} }: Case): Runnable {
  const { catalog, config } = servicesOf(app);
  const [sole, another] = config.runs ?? [];
  const runnable = typeof run === "string" ? catalog.get(run) : (run ?? (another ? undefined : sole));
  if (!runnable)
    throw new ConvokeError(
      "bad-config",
      `The case "${id}" does not say what to run. Give it, or its suite, a "run".`,
    );
  const specs = [...reachableFrom(runnable)].map(({ spec }) => spec);
  const tools = specs.filter(({ kind }) => kind === "tool").map(({ name }) => name);
  const named = [...(expect.calls ?? []), ...(expect.never ?? [])].map(toolOf).concat(Object.keys(stubs));
  // A suite's settings may name a tool that only some of its runnables have.
  const unknown = named.find((name) => !tools.includes(name) && catalog.find(name)?.spec.kind !== "tool");
  if (unknown === undefined || specs.some((spec) => "admits" in spec && spec.admits)) return runnable;
  throw new ConvokeError(
    "bad-config",
    `The case "${id}" names the tool "${unknown}", which "${runnable.name}" does not have.${suggest(unknown, tools)}`,
  );
}

/** A case's input is data, so only the runnable's schema can check it. */
type Untyped = Omit<Runnable, "types">;

async function play({ app, suite, replay, model }: Harness, runnable: Untyped, one: Case): Promise<RunState> {
  const { input, requester, context, limits, plan, stubs, recording } = one;
  // What a recorded case expects may depend on its date, so a live model is told that date too.
  const start = recording?.[START_KEY];
  const live = { stubs, model, writes: suite.writes, recording: start && { [START_KEY]: start } };
  const options = {
    requester,
    context,
    limits,
    plan,
    rehearsal: replay ? { recording, offline: true } : live,
  };
  const run = suite.planOnly
    ? await app.run((await app.plan<unknown>(runnable, input, options)).id)
    : await app.start<unknown>(runnable, input, options);
  const { status } = await settle(app, run, suite.approve);
  const state = await stateOf(app, run);
  // Nobody is going to answer, and its asks must not stay in an inbox.
  if (status === "waiting" || status === "blocked") await run.cancel({ by: "evaluation" });
  return state;
}

async function settle(app: App, run: Run, approves = false): ReturnType<Run["outcome"]> {
  for (;;) {
    const outcome = await run.outcome();
    const ask = outcome.asks.find(({ kind }) => kind === "approval" || kind === "plan-review");
    if (!ask || !approves) return outcome;
    await app.approve(ask.id, { by: "evaluation" });
  }
}

async function assess(harness: Harness, one: Case, fixture: Fixture, state: RunState): Promise<Trial> {
  const { suite, judge, replay } = harness;
  const trace = traceOf(state);
  const { output, usage } = trace;
  const plan = suite.planOnly && isPlan(output) ? output : trace.plans[0]?.plan;
  const observed: Observed = { case: one, trace, plan };
  const diverged = trace.alerts.find(({ code }) => code === "diverged");
  const faults = [
    ...(diverged ? [`diverged at ${diverged.path}: ${diverged.message}`] : []),
    ...faultsOf(observed),
    // A replay calls no tool, so it leaves a fixture as it found it.
    ...((!replay && (await fixture.check?.(observed))) || []),
    ...((await suite.check?.(observed)) ?? []),
  ];
  const criterion = one.expect?.judge;
  // A judge costs money, and could not save a trial that has failed.
  if (judge && criterion !== undefined && faults.length === 0)
    faults.push(...(await judge.faults(criterion, trace)));
  const end = state.root ? endOf(state, state.root) : UNTRIED;
  return {
    passed: faults.length === 0,
    faults,
    firstTry: faults.length === 0 && end.firstTry,
    replanned: end.replanned,
    intervened: end.intervened,
    tokens: usage.inputTokens + usage.outputTokens,
    usd: usage.usd,
    ms: end.ms,
    scores: { ...validityOf(state, plan), ...planScores(one.expect?.plan, plan) },
    prompts: [
      ...new Set(
        trace.tasks.flatMap((task) => (task.promptVersion ? `${task.name}@${task.promptVersion}` : [])),
      ),
    ],
    calls: toolCalls(trace).map(({ name, input, status }) => ({ tool: name, input, status })),
    output,
    diverged: diverged && { path: diverged.path, message: diverged.message },
  };
}

/** Only a team that had to find its own plan is scored on it. */
function validityOf({ root, start }: RunState, plan?: Plan): Record<string, number> {
  if (root?.kind !== "team" || start.plan || !(root.spec.lead || start.planOnly)) return {};
  if (!plan) return NO_PLAN;
  const first = root.children.find((child) => child.kind === "model");
  const wasFaulty = first !== undefined && first.reply?.reading.kind !== "plan";
  return { validPlan: 1, validAtOnce: Number(!wasFaulty) };
}

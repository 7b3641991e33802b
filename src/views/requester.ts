/**
 * What a requester may read of a run: its progress, its answer, and the questions that are put to them. Inner values,
 * prompts and raw errors are for viewers, and everyone else gets these views.
 *
 * Each function names the fields that it passes on, and never spreads its argument. So a field that is added to a view
 * stays hidden until it is named here.
 */

import { engineCode, type Failure } from "../core/errors.js";
import { isObject } from "../core/json.js";
import { isForRequester, refusalOf } from "../core/policy/asks.js";
import { failureOf, isBeneathGuard, type RunState, type Task } from "../core/state.js";
import type { Words } from "../core/words/say.js";
import { type Language, type Phrase, say, wordsOf } from "../core/words/say.js";
import { compact } from "./asks.js";
import type { Notice } from "./index-rows.js";
import type { Ask, Missing, Outcome, PlanView, TaskView, Trace, Update, Waiting } from "./types.js";

/** Someone who is not a viewer. */
export interface Reader {
  /** Whether the ask is theirs to decide, so that they need all of it. */
  decides(ask: Ask): boolean;
  /** An approver also reads who decided what and why, and whom a router could have chosen. */
  readonly isApprover: boolean;
  readonly language?: Language;
}

export const REQUESTER: Reader = { decides: () => false, isApprover: false };

/** Plain messages, by the engine's code. The full ones may quote models, tools and people. */
const PLAIN_WORDS = new Map<string, Phrase>([
  ["rejected", { code: "plainly-rejected" }],
  ["expired", { code: "plainly-expired" }],
  ["over-budget", { code: "plainly-over-budget" }],
  ["forbidden", { code: "plainly-forbidden" }],
  ["cancelled", { code: "plainly-cancelled" }],
  ["withdrawn", { code: "plainly-withdrawn" }],
  ["already-waiting", { code: "already-waiting" }],
  ["not-allowed", { code: "not-allowed" }],
  ...["not-possible", "not-done", "bad-call", "out-of-rounds", "declined", "false-premise", "gave-up"].map(
    (code) => [code, { code: "not-possible" }] as const,
  ),
]);

/** Words for a failure that quote nothing. */
function plainWords({ code, declared }: Failure): Phrase {
  return (declared ? { code: "not-possible" } : PLAIN_WORDS.get(code)) ?? { code: "plainly-failed" };
}

function plainFailure(failure: Failure, language?: Language): Failure {
  return compact({ code: failure.code, message: say(plainWords(failure), language), path: failure.path });
}

/** A requester may read a refusal, and why their own file gave no text, unless an output guard above has not seen it. */
export function failureWords({ tasks }: RunState, failure: Failure): Words {
  const source = tasks.get(failure.path ?? "");
  const isForPeople = failure.declared || engineCode(failure) === "unread";
  return isForPeople && source && !isBeneathGuard(source) ? failure.message : plainWords(failure);
}

/** The reason for a rejection is only for colleagues. */
function shownFailure({ isApprover, language }: Reader, run: RunState, failure: Failure): Failure {
  const { code, path } = failure;
  const decision =
    engineCode(failure) === "rejected" ? run.tasks.get(path ?? "")?.decisions.at(-1) : undefined;
  const words = decision && isApprover ? wordsOf(refusalOf(decision)) : failureWords(run, failure);
  return compact({ code, message: say(words, language), path });
}

export function shownAsk(reader: Reader, ask: Ask): Ask {
  const { id, kind, run, path, requester, subject, to, escalateTo, openedAt, expiresAt } = ask;
  const decides = reader.decides(ask);
  // Whoever confirms does so as the requester, who is shown words and not arguments.
  if (decides && reader.isApprover && kind !== "confirm") return ask;
  const isTheirs = isForRequester(ask) && (decides || to === requester);
  return compact({
    id,
    kind,
    run,
    path,
    thread: ask.thread,
    requester,
    subject,
    message: isTheirs ? ask.message : say({ code: "plainly-waiting", name: subject }, reader.language),
    context: { request: ask.delegated ? "" : ask.context.request },
    schema: isTheirs ? ask.schema : undefined,
    to,
    escalateTo,
    openedAt,
    expiresAt,
  });
}

export function shownOutcome(reader: Reader, run: RunState, outcome: Outcome): Outcome {
  // The status still goes with its output or its error, which the compiler cannot follow.
  return { id: outcome.id, status: outcome.status, ...shownStanding(reader, run, outcome) } as Outcome;
}

export function shownTrace(reader: Reader, run: RunState, trace: Trace): Trace {
  const { id, name, status, input, startedAt, seq } = trace;
  return {
    id,
    name,
    status,
    input,
    startedAt,
    seq,
    ...shownStanding(reader, run, trace),
    plans: trace.plans.map(shownPlan),
    tasks: trace.tasks.map((task) => shownTask(reader, run, task)),
  };
}

/** Nothing for text that is not to become the answer. */
export function shownUpdate(reader: Reader, run: RunState, update: Update): Update | undefined {
  switch (update.type) {
    case "task":
      return { type: "task", task: shownTask(reader, run, update.task) };
    case "plan":
      return { type: "plan", ...shownPlan(update) };
    case "ask":
      return { type: "ask", ask: shownAsk(reader, update.ask) };
    case "outcome":
      return { type: "outcome", outcome: shownOutcome(reader, run, update.outcome) };
    case "text": {
      const { type, path, attempt, offset, text } = update;
      return writesAnswer(run.tasks.get(path)) ? { type, path, attempt, offset, text } : undefined;
    }
  }
}

/** A webhook brings an approval or a question to whoever decides it. The other kinds quote failures and inner results. */
const WEBHOOK: Reader = {
  decides: (ask) => ask.kind === "approval" || isForRequester(ask),
  isApprover: true,
};

export function shownNotice(notice: Notice): Notice {
  const { type, at } = notice;
  if (type === "ask.opened") return { type, at, ask: shownAsk(WEBHOOK, notice.ask) };
  if (type === "ask.withdrawn")
    return { type, at, ask: shownAsk(WEBHOOK, notice.ask), reason: notice.reason };
  if (type === "message.added") return { type, at, thread: notice.thread, message: notice.message };
  const { id, name, status, requester, error } = notice.run;
  return { type, at, run: { id, name, status, requester, error: error && plainFailure(error) } };
}

type Standing = Omit<Outcome, "id" | "status">;

function shownStanding(reader: Reader, run: RunState, standing: Standing): Standing {
  const { output, error, confidence, sources, usage, stopped } = standing;
  return compact({
    output,
    error: error && shownFailure(reader, run, error),
    asks: standing.asks.map((ask) => shownAsk(reader, ask)),
    waits: standing.waits.map((wait) => shownWait(run, wait)),
    missing: standing.missing.map((missing) => shownMissing(reader, run, missing)),
    writes: standing.writes.map(({ path, tool, replayed }) => compact({ path, tool, replayed })),
    chain: standing.chain.map(({ path, task, member, status, confidence }) =>
      compact({ path, task, member, status, summary: "", confidence }),
    ),
    confidence,
    sources,
    citations: standing.citations?.map(({ source, path }) => ({ source, path })),
    doubts: standing.doubts.map(({ path, member, confidence }) => ({
      path,
      member,
      confidence,
      reason: say({ code: "plainly-doubtful" }, reader.language),
    })),
    stopped:
      stopped &&
      compact({ why: stopped.why, by: stopped.by, reason: reader.isApprover ? stopped.reason : undefined }),
    dissent: [],
    alerts: [],
    usage,
  });
}

/** A signal's key is an inner value, which the requester needs only for a signal that is theirs to send. */
function shownWait(run: RunState, { path, signal, remote, until }: Waiting): Waiting {
  const task = run.tasks.get(path);
  const spec = task?.kind === "wait" ? task.spec : undefined;
  return compact({ path, signal: spec?.from === "requester" ? signal : spec?.signal, remote, until });
}

function shownMissing(
  reader: Reader,
  run: RunState,
  { path, task, member, code, message }: Missing,
): Missing {
  const isOwnFile = path === run.spec.root && code === "unread";
  if (isOwnFile) return { path, task, member, code, message };
  const failed = run.tasks.get(path);
  const failure = failed && failureOf(failed);
  const shown = failure
    ? shownFailure(reader, run, failure)
    : plainFailure({ code, message }, reader.language);
  return { path, task, member, code, message: shown.message };
}

function shownTask(reader: Reader, run: RunState, task: TaskView): TaskView {
  const { isApprover } = reader;
  const { path, parent, id, kind, name, status, attempts, startedAt, ms, usage, needs, restsOn } = task;
  const { error, routing, confidence, doubtful, replayed, cached, stale, redone, rehearsed } = task;
  return compact({
    ...{ path, parent, id, kind, name, status, attempts, startedAt, ms, usage, needs, restsOn },
    ...{ confidence, doubtful, replayed, cached, stale, redone, rehearsed },
    error:
      error &&
      (parent === undefined ? shownFailure(reader, run, error) : plainFailure(error, reader.language)),
    partialText: writesAnswer(run.tasks.get(path)) ? task.partialText : undefined,
    routing: routing && isApprover ? shownRouting(routing) : undefined,
    decisions: task.decisions.map(({ ask, kind, verdict, at, by, reason }) =>
      compact({ ask, kind, verdict, at, ...(isApprover && { by, reason }) }),
    ),
  });
}

/** A model may have written the reason. */
function shownRouting(routing: NonNullable<TaskView["routing"]>): TaskView["routing"] {
  const { stage, choice, scores, choices, corrected } = routing;
  return compact({ stage, choice, scores, reason: "", choices, corrected });
}

/** Who does what, and in which order. A lead writes its goal, descriptions and inputs from what it has seen. */
function shownPlan({ path, source, plan, estimate }: PlanView): PlanView {
  const tasks = plan.tasks.map(({ task_id, assignee, depends_on, optional }) =>
    compact({ task_id, assignee, depends_on, optional }),
  );
  const returns = isObject(plan.returns) ? undefined : plan.returns;
  return { path, source, plan: compact({ tasks, returns }), repairs: [], estimate };
}

/** Whether a model call's text goes on to be the run's answer, with no check or person to pass on the way. */
function writesAnswer(task: Task | undefined): boolean {
  // A transform may take out what the model wrote.
  if (!task || task.spec.written) return false;
  const { parent } = task;
  return !parent || (Boolean(parent.rules.children?.givesAnswer?.(parent, task)) && writesAnswer(parent));
}

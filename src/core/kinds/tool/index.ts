import { newFailure } from "../../errors.js";
import type { Report, TaskEvent } from "../../events.js";
import type { Json } from "../../json.js";
import type { Rejection } from "../../policy/rejections.js";
import { recordLeaf } from "../../recording.js";
import type { Attempts, Audience, Common, Effect } from "../../spec.js";
import { type Instant, isAttempted, lineage, type TaskBase } from "../../state.js";
import { type AttemptState, ENDS_ATTEMPT, evolveAttempts, showAttempts } from "../attempts.js";
import type { RunnableKind } from "../kind.js";
import { decideTool } from "./decide.js";
import { namesOf } from "./pending.js";
import { noteWrite } from "./writes.js";

export interface ToolSpec extends Common, Attempts {
  readonly kind: "tool";
  readonly effect: Effect;
  /** Absent where the tool says nothing, or decides with a function. */
  readonly approval?: Audience | false;
  /** The requester says yes to each call before any approver is asked. */
  readonly confirm?: true;
  readonly fallbacks: readonly string[];
  /** Present where the work is done by an agent in another process. */
  readonly remote?: {
    /** How long a task that was accepted for later may take. */
    readonly deadlineMs: number;
    /** It joined through the API, so no process has code for it. */
    readonly registered?: true;
  };
  /** Present where it searches a folder. `embeddings` names the model that helps. */
  readonly knowledge?: { readonly embeddings?: string };
  /** For a remote agent: the work that it must hand back. */
  readonly declines?: string;
  /** Arguments that Convoke fills in. They are not in `input`, so no model is shown them. */
  readonly bind?: Readonly<Record<string, "tenant" | "requester">>;
  /** Arguments that a model may only copy from what it was shown, each with the pattern that finds them there. */
  readonly identifiers?: Readonly<Record<string, string>>;
}

export interface ToolTask extends TaskBase, AttemptState {
  readonly kind: "tool";
  readonly spec: ToolSpec;
  businessKey?: string;
  resource?: string;
  approval?: Audience | false;
  /** What the requester must say yes to. */
  confirm?: string;
  /** It waits for a message in its thread to be read. */
  held?: boolean;
  /** No model read the thread up to that `message`. An approval counts only from its decision of number `from` on. */
  unread?: { readonly message: number; readonly from: number };
  rejectedElsewhere?: readonly Rejection[];
  /** Its entry in `run.writes`. */
  signature?: string;
  /** Whether any attempt may have taken effect without our knowing. */
  uncertain: boolean;
  /** Like `uncertain`, but cleared once a person has decided what happened. */
  cutOff?: boolean;
  /** The result of an attempt that had been given up. */
  landed?: Json;
  /** The summary and confidence that came with `landed`. */
  landedWith?: Omit<Report, "value">;
  /** The latest attempt whose result was left outside the journal to be checked. */
  unchecked?: number;
  /** While a remote agent has the attempt, and is to call back by then. */
  accepted?: Instant;
  /** The ids of the runs that its worker has asked for. */
  delegated?: Set<string>;
  lastAccepted?: { readonly attempt: number; readonly at: string };
}

export const tool: RunnableKind<ToolTask> = {
  create: (base, spec) =>
    Object.assign(base, { kind: "tool", spec, attempts: 0, failures: 0, uncertain: false } as const),
  decide: decideTool,
  evolve,
  start: ({ path }) => ({ type: "attempt.started", path }),
  retries: () => [],
  madeFrom: ({ children }) => children,
  isReplayed: true,
  records: (task, kept) =>
    recordLeaf(
      task,
      kept,
      task.end?.status !== "done" && task.landed !== undefined ? { output: task.landed } : undefined,
    ),
  hasOwnSummary: true,
  shows: (task) => ({
    ...showAttempts(task),
    output: task.landed,
    ...(task.accepted && { status: "running", waits: { remote: task.spec.name, until: task.accepted } }),
  }),
  parts: (spec) => spec.fallbacks,
  model: () => undefined,
  embeddings: ({ knowledge }) => knowledge?.embeddings,
  estimate: () => 0,
};

function evolve(task: ToolTask, event: TaskEvent): void {
  const { effect } = task.spec;
  const wasUnderWay = task.running > 0 || task.accepted !== undefined || task.phase === "finishing";
  evolveAttempts(task, event);
  if (event.type === "attempt.started" || ENDS_ATTEMPT.has(event.type)) task.accepted = undefined;
  switch (event.type) {
    case "task.prepared":
      noteWrite(task, event);
      task.rejectedElsewhere = event.rejectedElsewhere;
      task.confirm = event.confirm;
      return;
    case "attempt.started":
      if (effect !== "read") for (const above of lineage(task)) above.wrote = true;
      return;
    case "attempt.failed":
      dropResult(task);
      if (event.uncertain) putInDoubt(task);
      return;
    case "attempt.lost":
      dropResult(task);
      if (effect !== "read") putInDoubt(task);
      // Anything else is simply attempted again, and uses up no retry.
      if (effect === "once" && task.lastFailure)
        task.failedAttempt = { failure: task.lastFailure, uncertain: true };
      return;
    case "attempt.held":
      // Nothing was sent, so it is as if the attempt had never begun.
      task.held = true;
      task.attempts -= 1;
      for (const above of lineage(task))
        above.wrote = isAttempted(above) ? above.attempts > 0 : above.children.some(({ wrote }) => wrote);
      return;
    case "call.withdrawn":
      for (const name of namesOf(task)) task.run.withdrawn.set(name, event.reason);
      return;
    case "hold.lifted":
      task.held = false;
      if (event.unread !== undefined) task.unread = { message: event.unread, from: task.decisions.length };
      return;
    case "attempt.accepted":
      task.accepted = event.until;
      task.lastAccepted = { attempt: task.attempts, at: event.at };
      return;
    case "attempt.returned":
      task.phase = "finishing";
      task.unchecked = task.attempts;
      task.conclusion = task.ask = undefined;
      return;
    case "attempt.landed": {
      const { value, summary, confidence, doubt } = event;
      if (value !== undefined)
        Object.assign(task, { landed: value, landedWith: { summary, confidence, doubt } });
      return;
    }
    case "work.delegated":
      task.delegated = (task.delegated ?? new Set<string>()).add(event.run);
      return;
    case "ask.closed":
      if (task.ask?.kind === "outcome-unknown") task.cutOff = false;
      return;
    case "task.cancelled":
      if (wasUnderWay) putInDoubt(task);
      return;
    case "task.reopened":
      if (effect === "once" && task.uncertain && task.end?.status === "cancelled") {
        const failure = newFailure("interrupted", { code: "cancelled-in-flight" });
        task.failedAttempt ??= { failure, uncertain: true };
      }
      // Trying again does not settle whether a `once` write happened.
      if (!(effect === "once" && task.failedAttempt?.uncertain)) task.failedAttempt = undefined;
  }
}

function putInDoubt(task: ToolTask): void {
  task.uncertain = task.cutOff = true;
}

/** Discards a result that failed its checks, even if a person gave it. */
function dropResult(task: ToolTask): void {
  if (task.phase !== "finishing") return;
  task.phase = "active";
  task.verdict = undefined;
}

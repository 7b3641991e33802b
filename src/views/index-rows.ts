import type { Failure } from "../core/errors.js";
import type { Event, Report } from "../core/events.js";
import type { Json } from "../core/json.js";
import { readingOf } from "../core/kinds/model/decide.js";
import { isTry } from "../core/kinds/review/tries.js";
import { isReplan } from "../core/kinds/team/rounds.js";
import { changeOf, type WriteChange } from "../core/kinds/tool/keys.js";
import type { CallUsage } from "../core/model.js";
import { isRejection, matterOf, type Rejection, rejectionOf } from "../core/policy/rejections.js";
import { isDoubtful } from "../core/policy/trust.js";
import {
  failureOf,
  isAttempted,
  NO_USAGE,
  outputOf,
  type RunState,
  type RunStatus,
  statusOf,
  type Task,
  type ToolTask,
  type Usage,
} from "../core/state.js";
import { inLanguage, say, type Worded, worded } from "../core/words/say.js";
import { type Lesson, lessonsOf } from "../learning/lessons.js";
import { askOf, iso } from "./asks.js";
import type { NewMessage, ThreadRows } from "./messages.js";
import { threadRows } from "./messages.js";
import { type Relay, relaysOf } from "./relays.js";
import type { Ask, ThreadMessage } from "./types.js";

/** What a commit changes in the tables that lists are read from. */
export interface IndexRows {
  readonly status: RunStatus;
  readonly statusChanged: boolean;
  readonly usage: Usage;
  /** Whether a task finished, which shows that this run is not what crashes its workers. */
  readonly progressed: boolean;
  /** By path: the task's open ask, or nothing where it no longer has one. */
  readonly asks: ReadonlyMap<string, (Ask & Worded) | undefined>;
  readonly writes: readonly WriteChange[];
  readonly rejections: readonly RejectionRow[];
  readonly calls: readonly CallRow[];
  /** The reservations that no longer hold any of their tenant's daily budget. */
  readonly lifted: readonly string[];
  readonly relays: readonly { readonly id: string; readonly body: Relay }[];
  readonly unchecked?: UncheckedRow;
  /** The attempts whose results no longer wait to be checked. */
  readonly checked: readonly { readonly path: string; readonly attempt: number }[];
  readonly cached: readonly CacheRow[];
  readonly lessons: readonly Lesson[];
  readonly notices: readonly { readonly id: string; readonly body: Notice }[];
  readonly thread?: ThreadRows;
  readonly end?: RunEnd;
}

export interface RejectionRow {
  readonly ask: string;
  readonly matter: string;
  readonly rejection: Rejection;
}

export interface CallRow {
  readonly runId: string;
  readonly seq: number;
  readonly path: string;
  readonly at: number;
  readonly day: string;
  readonly agent: string;
  readonly prompt: string;
  readonly usage: CallUsage;
}

export interface UncheckedRow {
  readonly path: string;
  readonly attempt: number;
  readonly result: { readonly output: Json; readonly summary?: string; readonly confidence?: number };
}

export interface CacheRow {
  readonly key: string;
  readonly report: Report;
  readonly at: number;
  readonly expiresAt: number;
}

export type Notice = { readonly at: string } & (
  | { readonly type: "ask.opened"; readonly ask: Ask }
  | { readonly type: "ask.withdrawn"; readonly ask: Ask; readonly reason: string }
  | {
      readonly type: "message.added";
      readonly thread: string;
      readonly message: Omit<ThreadMessage, "seq" | "at">;
    }
  | {
      readonly type: "run.ended";
      readonly run: { id: string; name: string; status: RunStatus; requester?: string; error?: Failure };
    }
);

export interface RunEnd {
  readonly day: string;
  readonly ms: number;
  /** Done, with no retry, redo, rework or replan. */
  readonly firstTry: boolean;
  readonly replanned: boolean;
  readonly intervened: boolean;
}

/** `run` is the state after `events`, and `before` its status before them. */
export function indexRows(run: RunState, events: readonly Event[], before: RunStatus): IndexRows {
  const { key, id: runId, metered, notifies } = run.start;
  const asks = new Map<string, (Ask & Worded) | undefined>();
  const keyed = new Set<ToolTask>();
  const rejections: RejectionRow[] = [];
  const calls: CallRow[] = [];
  const lifted: string[] = [];
  const checked: { path: string; attempt: number }[] = [];
  const relays: { id: string; body: Relay }[] = [];
  const cached: CacheRow[] = [];
  const lessons: Lesson[] = [];
  const notices: { id: string; body: Notice }[] = [];
  const at = run.updatedAt;
  for (const [index, event] of events.entries()) {
    const task = "path" in event ? run.tasks.get(event.path) : undefined;
    if (!task) continue;
    const { path } = task;
    const seq = run.seq - events.length + index + 1;
    if (task.asked) asks.set(path, task.ask && { ...askOf(task, task.ask), ...worded(task.ask.message) });
    const isPut = notifies && (event.type === "ask.opened" || event.type === "ask.escalated");
    const ask = isPut && task.ask && askOf(task, task.ask);
    if (ask) notices.push({ id: `${key}_${seq}`, body: { type: "ask.opened", at: iso(at), ask } });
    const closed =
      notifies && event.type === "ask.closed" && event.verdict === "withdrawn" && task.decisions.at(-1);
    if (closed) {
      const body = { at: iso(at), ask: askOf(task, closed.ask), reason: closed.reason ?? "" };
      notices.push({ id: `${key}_${seq}`, body: { type: "ask.withdrawn", ...body } });
    }
    if (task.kind === "tool") {
      if (event.type === "ask.closed" && event.verdict === "rejected")
        rejections.push(...rejectionRowOf(task));
      // After a restore, a person may report a write that this journal never attempted.
      const isReported = task.end?.status === "done" && !task.end.replayOf && !task.rehearsed;
      if (task.businessKey !== undefined && (task.attempts > 0 || isReported)) keyed.add(task);
      if (task.unchecked !== undefined && (task.end || task.phase !== "finishing"))
        checked.push({ path, attempt: task.unchecked });
    }
    if (event.type === "task.done" && task.cacheKey) cached.push(...cacheRowOf(task, task.cacheKey, at));
    if (!run.start.forgets) lessons.push(...lessonsOf(task, event));
    if (metered && "settles" in event && event.settles !== undefined) lifted.push(event.settles);
    relays.push(...relaysOf(run, event).map((body, place) => ({ id: `${key}_${seq}_${place}`, body })));
    const usage = "usage" in event && !("rehearsed" in event && event.rehearsed) ? event.usage : undefined;
    const prompt = (usage && task.rules.shows(task).promptVersion) || "";
    if (usage) calls.push({ runId, seq, path, at, day: dayOf(at), agent: task.spec.name, prompt, usage });
  }
  const status = statusOf(run);
  const { root } = run;
  const end = root?.end && status !== before ? endOf(run, root) : undefined;
  if (notifies && root && end) {
    const failure = failureOf(root);
    const error = failure && inLanguage(failure);
    const ended = { id: runId, name: run.spec.root, status, requester: run.start.requester?.id, error };
    notices.push({ id: `${key}_${run.seq}_end`, body: { type: "run.ended", at: iso(at), run: ended } });
  }
  const thread = threadRows(run, events, before);
  if (notifies && thread) {
    for (const [place, message] of thread.added.filter(({ from }) => from !== "requester").entries())
      notices.push({
        id: `${key}_${run.seq}_message_${place}`,
        body: messageNotice(thread.thread, message, at, runId),
      });
  }
  return {
    status,
    statusChanged: status !== before,
    usage: root?.usage ?? NO_USAGE,
    progressed: events.some(({ type }) => type === "task.done" || type === "model.replied"),
    asks,
    writes: [...keyed].flatMap(changeOf),
    rejections,
    calls,
    lifted,
    relays,
    checked,
    cached,
    lessons,
    notices,
    thread,
    end,
  };
}

export function messageNotice(
  thread: string,
  { from, by, words, ask }: NewMessage,
  at: number,
  run?: string,
): Notice {
  return { type: "message.added", at: iso(at), thread, message: { from, by, text: say(words), run, ask } };
}

/** Without the arguments, which may be large. Its run has them. */
function rejectionRowOf(task: ToolTask): RejectionRow[] {
  const decision = task.decisions.findLast(isRejection);
  if (!decision) return [];
  const rejection = { ...rejectionOf(task, decision), input: undefined };
  return [{ ask: decision.ask.id, matter: matterOf(task), rejection }];
}

export function dayOf(at: number): string {
  return iso(at).slice(0, 10);
}

/** Only a complete result that is not in doubt is cached. */
function cacheRowOf(task: Task, key: string, at: number): CacheRow[] {
  const { end, spec, confidence } = task;
  if (end?.status !== "done" || end.cached || !spec.cache || isDoubtful(task, confidence) || isClouded(task))
    return [];
  const report = {
    value: end.output,
    summary: end.summary,
    confidence: confidence < task.basis ? confidence : undefined,
  };
  return [{ key, report, at, expiresAt: at + spec.cache.forMs + spec.cache.staleMs }];
}

function isClouded({ kind, end, asked, children }: Task): boolean {
  const lacking = end?.status === "skipped" ? end.failure : end?.status === "done" && end.cached === "stale";
  const isPartial = end?.status === "done" && (end.rest || end.undone);
  return Boolean(lacking || isPartial) || kind === "wait" || asked || children.some(isClouded);
}

export function endOf(run: RunState, root: Task): RunEnd {
  let [replanned, intervened, repeated] = [false, false, false];
  for (const task of run.tasks.values()) {
    replanned ||= isReplan(task);
    intervened ||= task.asked;
    repeated ||= Boolean(task.redo) || task.openedAt !== task.createdAt || (isTry(task) && task.index > 0);
    repeated ||= isAttempted(task) && task.failures > 0 && task.attempts > 1;
    repeated ||= readingOf(task)?.kind === "faults";
  }
  const output = outputOf(root);
  const firstTry = output !== undefined && !replanned && !repeated;
  return {
    day: dayOf(run.updatedAt),
    ms: run.updatedAt - run.startedAt,
    firstTry,
    replanned,
    intervened,
  };
}

import { fail } from "../core/endings.js";
import { ConvokeError, suggest } from "../core/errors.js";
import type { Event } from "../core/events.js";
import { canonical, type Json, preview, toJson } from "../core/json.js";
import type { ModelReply } from "../core/model.js";
import {
  divergence,
  editsOf,
  keptBeside,
  type Recorded,
  type Rehearsal,
  recordingOf,
  stopAt,
  wasAsked,
} from "../core/recording.js";
import { isAttempted, lineage, type ModelTask, type RunState, runsNode, type Task } from "../core/state.js";
import { withReasoningApart } from "../models/providers/think-filter.js";

export interface ForkOptions {
  /** The path of the task to run again, or the end of it if that is unique, such as "t2". */
  readonly from: string;
  /** That task's input, in place of the one that it would get. */
  readonly input?: unknown;
  /** A model for every call that is made afresh. */
  readonly model?: string;
  readonly id?: string;
}

/** The arguments of each task that got a first run's write. Steps side by side ask before any is journalled. */
const served = new WeakMap<Task, string>();

/** The input that a fork gives this task. A person's later edit overrides it. */
export function editOf({ run, path, decisions }: Task): Json | undefined {
  const { rehearsal } = run.start;
  if (!rehearsal || decisions.length > 0) return undefined;
  return editsOf(rehearsal).findLast((one) => one.path === path)?.input;
}

/** What takes the place of a leaf in a rehearsal. Nothing, if it is to be performed. */
export function standIn(task: Task, input: Json): Event[] | undefined {
  const { path, run, spec } = task;
  const { rehearsal } = run.start;
  if (!rehearsal || !task.rules.isReplayed) return undefined;
  const { recording = {}, offline, stubs = {}, written = [], writes = "stub" } = rehearsal;
  const isSame = (one: Recorded): boolean => wasAsked(one, spec.name, input);
  const prepared: Event = { type: "task.prepared", path, value: input };
  const done = (value: Json = null, more = {}): Event[] => [
    prepared,
    { type: "task.done", path, value, rehearsed: true, ...more },
  ];
  const recorded = recording[path];
  if (recorded && isSame(recorded)) {
    const { output, failure, summary, confidence, doubt, replayOf, unfinished } = recorded;
    return failure
      ? [prepared, fail(task, failure)]
      : done(output, { summary, confidence, doubt, replayOf, unfinished });
  }
  if (isAttempted(task) && Object.hasOwn(stubs, spec.name)) return done(stubs[spec.name]);
  const now = `${spec.name}(${preview(input)})`;
  if (offline) {
    const was = recorded && `and the recording has ${recorded.name}(${preview(recorded.input)})`;
    return [prepared, ...stopAt(task, `It calls ${now}, ${was ?? "which was not recorded"}.`)];
  }
  if (task.kind !== "tool" || task.spec.effect === "read") return undefined;
  const isMade = (one?: Recorded): boolean => one?.output !== undefined && isSame(one);
  const same = written.filter(isMade);
  const kept = (): string[] => Object.keys(recording).filter((at) => isMade(recording[at]));
  const made = same.length > 0 ? same[timesAsked(task, input, kept())] : undefined;
  if (made) {
    served.set(task, canonical(input));
    return done(made.output, { replayOf: `${rehearsal.forkOf}` });
  }
  return writes === "stub" ? done(null, { summary: { code: "stubbed" } }) : undefined;
}

/**
 * Where the steps of a flow or a plan hold two equal payments and the first run made one, one is still due.
 * An agent or a replan that asks again is only repeating itself, and does not count.
 */
function timesAsked(task: Task, input: Json, kept: readonly string[]): number {
  const { tasks } = task.run;
  const asked = canonical(input);
  const above = new Set(lineage(task));
  const isAnotherStep = (other: Task): boolean =>
    lineage(other).find((one) => above.has(one))?.rules.children?.stepOf !== undefined;
  const answeredFor = (other: Task): string | undefined =>
    other.end?.status === "done" ? canonical(other.input ?? null) : served.get(other);
  const answered = [...tasks.values()].filter(
    (other) => other.kind === task.kind && other.spec.name === task.spec.name && answeredFor(other) === asked,
  );
  // A kept write belongs to its own step, even if that step has not asked for it yet.
  const nearest = (path: string): Task | undefined =>
    tasks.get(path) ?? (path.includes("/") ? nearest(path.slice(0, path.lastIndexOf("/"))) : undefined);
  const promised = kept.flatMap((path) => nearest(path) ?? []).filter(({ end }) => !end);
  return [...answered, ...promised].filter(isAnotherStep).length;
}

/** A recorded reply is given even to a changed prompt, so that a replay can go on and show what follows. */
export function checkRecordedCall(task: ModelTask, promptDigest: string): Event[] {
  const { recording, offline } = task.run.start.rehearsal ?? {};
  const recorded = recording?.[task.path];
  if (recorded?.failure) return [fail(task, recorded.failure)];
  if (!offline) return [];
  if (!recorded?.reply) return stopAt(task, `"${task.spec.name}" calls its model, which was not recorded.`);
  return recorded.input === promptDigest
    ? []
    : divergence(task, `The prompt of "${task.spec.name}" has changed.`);
}

export function recordedReply({ run, path }: ModelTask): ModelReply | undefined {
  const reply = run.start.rehearsal?.recording?.[path]?.reply;
  return (
    reply && {
      // Earlier versions stored a reply's `<think>` block in its text.
      parts: reply.parts.some(({ type }) => type === "reasoning")
        ? reply.parts
        : withReasoningApart(reply.parts, false),
      finish: reply.finish,
      usage: { model: "recording", inputTokens: 0, outputTokens: 0, usd: 0, estimated: true },
    }
  );
}

/** A write that the first run did not make needs approval, and one that it did make is not made again. */
export function forkOf(run: RunState, options: ForkOptions): Rehearsal {
  const matches = [...run.tasks.values()].filter(({ path }) => `/${path}`.endsWith(`/${options.from}`));
  const from = run.tasks.get(options.from) ?? (matches.length === 1 ? matches[0] : undefined);
  if (!from) {
    const paths = (matches.length > 0 ? matches : [...run.tasks.values()]).map(({ path }) => path);
    const problem = matches.length > 0 ? "several tasks" : "no task";
    throw new ConvokeError(
      "bad-usage",
      `The run "${run.start.id}" has ${problem} "${options.from}".${suggest(options.from, paths)}`,
    );
  }
  if (options.input !== undefined && !runsNode(from)) {
    throw new ConvokeError(
      "bad-usage",
      `${from.path} takes no input of its own. Fork from a tool, an agent, a flow or a team.`,
    );
  }
  const kept = keptBeside(from);
  const isKept = (task: Task): boolean => lineage(task).some((branch) => kept.has(branch));
  const stands = (task?: Task): boolean => !!task && (isKept(task) || lineage(from).includes(task));
  const writes = [...run.tasks.values()].filter((task) => isAttempted(task) && task.wrote);
  return {
    forkOf: run.start.id,
    recording: recordingOf(run, isKept, from),
    written: [
      ...(run.start.rehearsal?.written ?? []),
      ...writes.flatMap((task) => task.rules.records(task, { keep: () => true }).map(([, record]) => record)),
    ],
    writes: "ask",
    model: options.model,
    edits: editsOf(run.start.rehearsal ?? {}).filter(({ path }) => stands(run.tasks.get(path))),
    edit:
      options.input === undefined
        ? undefined
        : { path: from.path, input: toJson(options.input, "The edited input") },
  };
}

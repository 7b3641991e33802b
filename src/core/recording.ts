import { fail } from "./endings.js";
import type { Failure } from "./errors.js";
import type { Event, RunStarted } from "./events.js";
import { canonical, type Json } from "./json.js";
import type { Kept } from "./kinds/kind.js";
import type { Finish, ReplyPart } from "./model.js";
import { failureOf, lineage, type RouterTask, type RunState, type Task } from "./state.js";
import type { Earlier, Unfinished } from "./thread/earlier.js";
import type { Recalled } from "./thread/memory.js";
import { inLanguage, say } from "./words/say.js";

/** What a run's leaves gave, by path. It is plain JSON, to be kept with a test case. */
export type Recording = { readonly [path: string]: Recorded };

export type Recorded = {
  readonly name: string;
  /** For a model call, a digest of its prompt. */
  readonly input: Json;
  readonly output?: Json;
  readonly summary?: string;
  readonly confidence?: number;
  readonly doubt?: string;
  readonly replayOf?: string;
  readonly failure?: Failure;
  readonly unfinished?: readonly Unfinished[];
  /** Under `START_KEY`: what the run was told of its thread. */
  readonly earlier?: Earlier;
  /** Under `memoryKeyOf`. */
  readonly memory?: Recalled | null;
  /** For a team: its plan came from the classifier, and not from a template. */
  readonly direct?: true;
  readonly advice?: { readonly reliable: readonly string[]; readonly fragile: readonly string[] };
  /** Only at `START_KEY`. */
  readonly asked?: RunStarted["asked"];
  readonly reply?: {
    readonly parts: readonly ReplyPart[];
    readonly finish: Finish;
    readonly constrained?: true;
    /** The answer, where `parts` hold it as its schema and guard left it. Its transforms must not run again. */
    readonly transformed?: Json;
  };
};

type Edit = { readonly path: string; readonly input: Json };

/** What replaces real calls in a test, a replay or a fork. Nothing is learned from such a run. */
export interface Rehearsal {
  /** Recorded results, which are reused for model and tool calls with the same input. */
  readonly recording?: Recording;
  /** Nothing but the recording is called, and the first difference from it raises an alert. */
  readonly offline?: boolean;
  /** What tools give in place of being called, by name. */
  readonly stubs?: { readonly [tool: string]: Json };
  /** Other writes are skipped and give null ("stub", the default), need approval, or are made as usual. */
  readonly writes?: "stub" | "ask" | "real";
  /** Writes that the forked run made. One that is asked for again gets its result. */
  readonly written?: readonly Recorded[];
  /** Takes the place of every agent's and lead's model. */
  readonly model?: string;
  readonly edit?: Edit;
  /** Those of the forks that this one descends from, oldest first. */
  readonly edits?: readonly Edit[];
  /** The id of the run that this is a fork of. */
  readonly forkOf?: string;
}

export function recordingOf(
  run: RunState,
  keep: (task: Task) => boolean = () => true,
  from?: Task,
): Recording {
  const { context = {}, asked } = run.start;
  return Object.fromEntries([
    [START_KEY, { name: run.spec.root, input: context, asked, earlier: run.earlier }],
    ...[...run.tasks.values()].flatMap((task) => task.rules.records(task, { keep, from })),
    ...[...run.tasks.values()].flatMap(({ path, spec, memory }) =>
      memory === undefined ? [] : [[memoryKeyOf(path), { name: spec.name, input: null, memory }]],
    ),
  ]);
}

/** Where a run's context, as `input`, its date and its thread are recorded. No task's path has a space. */
export const START_KEY = "the start";

/** Where a person's choice of the member at this path is recorded. No task's path has a space. */
export function choiceKeyOf(path: string): string {
  return `${path} chosen`;
}

/** Where what the task at this path was told of its requester's memory is recorded. */
export function memoryKeyOf(path: string): string {
  return `${path} memory`;
}

/** What a rehearsal has on record at `key` for this router, if it was asked the same. */
export function recordedFor({ run, spec, input = null }: RouterTask, key: string): Json | undefined {
  const recorded = run.start.rehearsal?.recording?.[key];
  return wasAsked(recorded, spec.name, input) ? recorded?.output : undefined;
}

export function wasAsked(recorded: Recorded | undefined, name: string, input: Json): boolean {
  return recorded?.name === name && canonical(recorded.input) === canonical(input);
}

/** A fork's own edit and those that it inherits, oldest first. */
export function editsOf({ edits = [], edit }: Rehearsal): readonly Edit[] {
  return edit ? [...edits, edit] : edits;
}

/** The branches that a fork from this task keeps: all that came before it, or did not depend on it. */
export function keptBeside(from: Task): Set<Task> {
  return new Set(
    lineage(from).flatMap((branch) => {
      const { parent, index } = branch;
      return parent?.rules.children?.keptBeside?.(parent, branch) ?? parent?.children.slice(0, index) ?? [];
    }),
  );
}

export function divergence({ run, path }: Task, message: string): Event[] {
  return run.alerts.some(({ code }) => code === "diverged")
    ? []
    : [{ type: "alert.raised", path, code: "diverged", message }];
}

export function stopAt(task: Task, message: string): Event[] {
  return [...divergence(task, message), fail(task, { code: "diverged", message })];
}

/** A leaf's record: what it was asked, and `gave` or else how it ended. */
export function recordLeaf(
  task: Task,
  { keep }: Kept,
  gave?: Partial<Recorded>,
  input = task.input ?? null,
): [string, Recorded][] {
  const { end, path, spec } = task;
  if (!keep(task)) return [];
  const asked = { name: spec.name, input };
  const failure = failureOf(task);
  if (gave) return [[path, { ...asked, ...gave }]];
  if (end?.status !== "done") return failure ? [[path, { ...asked, failure: inLanguage(failure) }]] : [];
  const { output, summary, confidence, doubt, replayOf } = end;
  const report = { output, summary: summary && say(summary), confidence, doubt: doubt && say(doubt) };
  return [[path, { ...asked, ...report, replayOf }]];
}

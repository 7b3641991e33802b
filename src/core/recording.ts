import { fail } from "./endings.js";
import type { Failure } from "./errors.js";
import type { Event } from "./events.js";
import { canonical, type Json } from "./json.js";
import type { Finish, ReplyPart } from "./model.js";
import { picksOf } from "./picks.js";
import {
  failureOf,
  lineage,
  type ModelTask,
  outputOf,
  type RouterTask,
  type RunState,
  type Task,
} from "./state.js";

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
  /** For a team: its plan came from the classifier, and not from a template. */
  readonly direct?: true;
  readonly advice?: { readonly reliable: readonly string[]; readonly fragile: readonly string[] };
  readonly reply?: {
    readonly parts: readonly ReplyPart[];
    readonly finish: Finish;
    readonly constrained?: true;
    /** The answer, where `parts` hold it as its schema and guard left it. Its transforms must not run again. */
    readonly transformed?: Json;
  };
};

type Edit = { readonly path: string; readonly input: Json };

/** How a run stands in for the world: for a test, a replay or a fork. Nothing is learned from such a run. */
export interface Rehearsal {
  /** Leaves that give what they gave before, if they are asked the same. */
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
  const leaves = [...run.tasks.values()].filter((task) =>
    ["tool", "model", "question", "wait"].includes(task.kind),
  );
  // What a team had learned came from no leaf, so it is recorded for the team. No plan means that its lead was asked.
  const recalled = [...run.tasks.values()].flatMap((task) =>
    task.kind === "team" &&
    task.spec.lead &&
    task.input !== undefined &&
    !(from && lineage(task).includes(from))
      ? [
          [
            task.path,
            {
              name: task.spec.name,
              input: task.input,
              output: task.recalled?.plan,
              ...(task.recalled && !task.recalled.template && { direct: true }),
              advice: task.advice,
            },
          ],
        ]
      : [],
  );
  const routed = [...run.tasks.values()].flatMap((task) =>
    task.kind === "router"
      ? routingRecords(task, (child) => keep(child) || (!!from && lineage(from).includes(child)), keep)
      : [],
  );
  return Object.fromEntries([
    ...recalled,
    ...routed,
    ...leaves.filter(keep).flatMap((task) => recordOf(task).map((one) => [task.path, one])),
  ]);
}

/** What a router was told by its classifier, by bidders and by people. A person's choice is kept if its work is reached. */
function routingRecords(
  router: RouterTask,
  isReached: (task: Task) => boolean,
  keep: (task: Task) => boolean,
): [string, Recorded][] {
  const asked = { name: router.spec.name, input: router.input ?? null };
  return router.children.flatMap((child, at): [string, Recorded][] => {
    if (child.kind === "builtin")
      return keep(child) && outputOf(child) ? [[child.path, { ...asked, output: outputOf(child) }]] : [];
    const isChosen = child.id !== "work" || picksOf(router, at).at(-1)?.choice === undefined;
    return child.kind !== "model" && isChosen && isReached(child)
      ? [[choiceKeyOf(child.path), { ...asked, output: child.spec.name }]]
      : [];
  });
}

/** Where a person's choice of the member at this path is recorded. No task's path has a space. */
export function choiceKeyOf(path: string): string {
  return `${path} chosen`;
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

export function recordOf(task: Task): Recorded[] {
  const { end, spec } = task;
  const failure = failureOf(task);
  const asked = {
    name: spec.name,
    input: (task.kind === "model" ? sentDigestOf(task) : task.input) ?? null,
  };
  if (task.kind === "model" && task.reply) {
    const { parts, finish, reading } = task.reply;
    const isRewritten =
      task.role === "turn" && reading.kind === "result" && spec.functions.includes("guards.output");
    const transformed = isRewritten && spec.written && end?.status === "done" ? end.output : undefined;
    return [{ ...asked, reply: { parts, finish, constrained: task.call?.constrained, transformed } }];
  }
  if (task.kind === "tool" && end?.status !== "done" && task.landed !== undefined)
    return [{ ...asked, output: task.landed }];
  if (end?.status !== "done") return failure ? [{ ...asked, failure }] : [];
  const { output, summary, confidence, doubt, replayOf } = end;
  return [{ ...asked, output, summary, confidence, doubt, replayOf }];
}

/** A digest of the prompt that a call's reply was given to. For a recorded reply, that was in another run. */
export function sentDigestOf({ run, path, rehearsed, sent }: ModelTask): Json | undefined {
  return rehearsed ? run.start.rehearsal?.recording?.[path]?.input : sent;
}

/** The branches that a fork from this task keeps: all that came before it, or did not depend on it. */
export function keptBeside(from: Task): Set<Task> {
  return new Set(
    lineage(from).flatMap((branch) => {
      const { parent } = branch;
      if (parent?.kind === "each") return parent.children.filter((item) => item !== branch);
      if (parent?.kind !== "flow" && parent?.kind !== "plan")
        return parent?.children.slice(0, branch.index) ?? [];
      const after = new Set([branch.id]);
      for (const id of after)
        for (const step of parent.progress.layout.dependants.get(id) ?? []) after.add(step.id);
      return parent.children.filter(({ id }) => !after.has(id));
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

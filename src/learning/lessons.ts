import { engineCode } from "../core/errors.js";
import type { Event } from "../core/events.js";
import { isObject, type Json, preview, textOf } from "../core/json.js";
import { stepTask } from "../core/kinds/team/planned.js";
import { assignerOf, gradeOf } from "../core/policy/records.js";
import { failureOf, type PlanTask, type Task } from "../core/state.js";
import { type ExampleLesson, type PlanLesson, planLessons, type Source, sourceOf } from "./plan-lessons.js";

export interface ResultLesson {
  readonly type: "result";
  readonly kind: string;
  readonly member: string;
  readonly result: "good" | "bad";
  readonly source?: Source;
}

/** What a commit teaches. */
export type Lesson =
  | ResultLesson
  | ExampleLesson
  | PlanLesson
  | { readonly type: "reused" | "misled"; readonly template: string };

/** Only the start of a request is routed on, or learned from. */
const REQUEST_LENGTH = 2000;

/** A request's words: itself, its `text` field, or else its JSON. */
export function requestText(input: Json): string {
  return preview(
    isObject(input) && typeof input.text === "string" && input.text !== "" ? input.text : textOf(input),
    REQUEST_LENGTH,
  );
}

export function lessonsOf(task: Task, event: Event): Lesson[] {
  if (event.type === "route.corrected") return [correctionOf(task, event.member, event.by)];
  if (event.type === "route.chosen" && event.routing.stage === "person")
    return [correctionOf(task, event.routing.choice ?? "")];
  const ended = event.type === "task.done" || event.type === "task.failed" || event.type === "task.skipped";
  const kind = ended ? assignerOf(task) : undefined;
  const result = kind === undefined ? undefined : gradeOf(task);
  const own: Lesson[] =
    kind !== undefined && result
      ? [{ type: "result", kind, member: task.spec.name, result, source: sourceOf(task) }]
      : [];
  if (ended && task.kind === "plan") return [...chainLessons(task), ...reuseLessons(task)];
  return event.type === "task.done" && task.kind === "team" ? [...own, ...planLessons(task)] : own;
}

function correctionOf({ run, spec, input = null }: Task, label: string, by?: string): ExampleLesson {
  // Limits apply to corrections of one's own requests. Correcting someone else's is a second opinion.
  const source = by && by === run.start.requester?.id ? { person: by, isOpinion: true } : undefined;
  return { type: "example", router: spec.name, text: requestText(input), label, corrected: true, source };
}

/** The kind under which a team's chains have their records. No runnable's name holds a space. */
export function chainsOf(team: string): string {
  return `${team} chains`;
}

const MOST_CHAINS = 20;
const PEOPLES_DOING = new Set(["rejected", "expired", "over-budget"]);

/** A chain is two members, where the second needs the first. It fails when the second makes the plan fail. */
function chainLessons(graph: PlanTask): Lesson[] {
  if (graph.source !== "lead") return [];
  const results = new Map<string, "good" | "bad">();
  for (const task of graph.children) {
    const sank = task === graph.culprit && !PEOPLES_DOING.has(engineCode(failureOf(task)) ?? "");
    for (const need of sank || task.end?.status === "done" ? (task.step?.needs ?? []) : []) {
      const chain = `${stepTask(graph, need)?.spec.name} → ${task.spec.name}`;
      if (sank || !results.has(chain)) results.set(chain, sank ? "bad" : "good");
    }
  }
  const kind = chainsOf(graph.spec.name);
  return [...results]
    .slice(0, MOST_CHAINS)
    .map(([member, result]) => ({ type: "result", kind, member, result, source: sourceOf(graph) }));
}

function reuseLessons(graph: PlanTask): Lesson[] {
  const template = graph.source === "cache" && !graph.redoes ? graph.parent.recalled?.template : undefined;
  const failure = failureOf(graph);
  if (template === undefined || PEOPLES_DOING.has(engineCode(failure) ?? "")) return [];
  // A refusal in one requester's run may be about their records, and says nothing of the plan in anyone else's.
  if (failure?.declared && graph.run.start.requester) return [];
  return [{ type: failure ? "misled" : "reused", template }];
}

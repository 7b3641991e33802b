import { digest } from "../core/digest.js";
import type { Event } from "../core/events.js";
import { isObject, type Json, preview, textOf } from "../core/json.js";
import { lackingScopes } from "../core/permissions.js";
import type { Plan } from "../core/plan.js";
import { stepTask } from "../core/planned.js";
import { employerOf, resultOf } from "../core/records.js";
import type { TeamSpec } from "../core/spec.js";
import type { Task } from "../core/state.js";
import { failureOf, isTopmost, lineage, nodeOf, type PlanTask, type TeamTask } from "../core/state.js";
import { isDoubtful } from "../core/trust.js";

/** What a commit teaches. */
export type Lesson =
  | {
      readonly type: "result";
      readonly kind: string;
      readonly member: string;
      readonly result: "good" | "bad";
    }
  | { readonly type: "example"; readonly router: string; readonly text: string; readonly label: string }
  | PlanLesson
  | { readonly type: "reused" | "misled"; readonly template: string };

export interface PlanLesson extends CacheScope {
  readonly type: "plan";
  readonly team: string;
  readonly request: string;
  readonly plan: Plan;
  /** The enum values in its members' inputs. */
  readonly choices: readonly string[];
  readonly writes: boolean;
  /** What planning it cost. */
  readonly tokens: number;
}

export interface CacheScope {
  /** A digest of the team's and its members' contracts. Templates of another version are dropped. */
  readonly version: string;
  /** The version, and which of the members this requester may use. */
  readonly contracts: string;
}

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
  if (
    event.type === "route.corrected" ||
    (event.type === "route.chosen" && event.routing.stage === "person")
  ) {
    const label = event.type === "route.corrected" ? event.member : (event.routing.choice ?? "");
    return [{ type: "example", router: task.spec.name, text: requestText(task.input ?? null), label }];
  }
  const ended = event.type === "task.done" || event.type === "task.failed" || event.type === "task.skipped";
  const kind = ended ? employerOf(task) : undefined;
  const result = kind === undefined ? undefined : resultOf(task);
  const own: Lesson[] =
    kind !== undefined && result ? [{ type: "result", kind, member: task.spec.name, result }] : [];
  if (ended && task.kind === "plan") return [...chainLessons(task), ...reuseLessons(task)];
  return event.type === "task.done" && task.kind === "team" ? [...own, ...planLessons(task)] : own;
}

/** The kind under which a team's chains have their records. No runnable's name holds a space. */
export function chainsOf(team: string): string {
  return `${team} chains`;
}

const MOST_CHAINS = 20;
const PEOPLES_DOING = new Set(["rejected", "expired", "over-budget"]);

/** A chain is two members, the second of which needs the first. It fails when the second sinks the plan. */
function chainLessons(graph: PlanTask): Lesson[] {
  if (graph.source !== "lead") return [];
  const results = new Map<string, "good" | "bad">();
  for (const task of graph.children) {
    const sank = task === graph.culprit && !PEOPLES_DOING.has(failureOf(task)?.code ?? "");
    for (const need of sank || task.end?.status === "done" ? (task.step?.needs ?? []) : []) {
      const chain = `${stepTask(graph, need)?.spec.name} → ${task.spec.name}`;
      if (sank || !results.has(chain)) results.set(chain, sank ? "bad" : "good");
    }
  }
  const kind = chainsOf(graph.spec.name);
  return [...results]
    .slice(0, MOST_CHAINS)
    .map(([member, result]) => ({ type: "result", kind, member, result }));
}

function reuseLessons(graph: PlanTask): Lesson[] {
  const template = graph.source === "cache" && !graph.redoes ? graph.parent.recalled?.template : undefined;
  const code = failureOf(graph)?.code;
  if (template === undefined || PEOPLES_DOING.has(code ?? "")) return [];
  return [{ type: code === undefined ? "reused" : "misled", template }];
}

/** Only a first plan is kept, and only if all of it went through with no doubt and no change by a person. */
function planLessons(team: TeamTask): Lesson[] {
  const [graph, ...later] = team.children.filter((child) => child.kind === "plan");
  const scope =
    graph?.source === "lead" && later.length === 0 && !team.asked ? cacheScopeOf(team) : undefined;
  if (
    !graph ||
    !scope ||
    graph.children.length === 0 ||
    isDoubtful(team, team.confidence) ||
    !wentThrough(graph)
  )
    return [];
  const members = graph.children.map(({ spec }) => spec);
  const enums = members.flatMap(
    ({ input }) => JSON.stringify(input ?? {}).match(/"(?:enum":\[[^\]]*|const":[^,}]*)/g) ?? [],
  );
  const planning = team.children
    .slice(0, graph.index)
    .map(({ usage }) => usage.inputTokens + usage.outputTokens);
  return [
    {
      type: "plan",
      team: team.spec.name,
      ...scope,
      request: textOf(team.input ?? null),
      plan: graph.plan,
      choices: enums
        .flatMap((text) => text.replace(/^"\w+":\[?/, "").split(","))
        .map((one) => one.replaceAll('"', "")),
      writes: members.some(({ writes }) => writes),
      tokens: planning.reduce((total, tokens) => total + tokens, 0),
    },
  ];
}

function wentThrough({ end, decisions, children, parent, kind }: Task): boolean {
  const overruled = decisions.some(({ verdict, value }) => verdict !== "approved" || value !== undefined);
  const lacking = parent?.kind === "plan" && kind !== "model" && end?.status !== "done";
  return !overruled && !lacking && children.every(wentThrough);
}

const versions = new WeakMap<TeamSpec, string>();

/** Nothing where the lead sees more than the request: a thread, a file, a plan above it, or members that come and go. */
export function cacheScopeOf(team: TeamTask): CacheScope | undefined {
  const { spec, run } = team;
  const standsAlone =
    lineage(team)
      .slice(1)
      .every(({ kind }) => kind === "router") &&
    !run.start.history?.length &&
    run.files.size === 0;
  if (!standsAlone || spec.admits || spec.review || !spec.planCache || (isTopmost(team) && run.start.plan))
    return undefined;
  const members = spec.members.map((name) => nodeOf(run.spec, name));
  const version = versions.get(spec) ?? digest(JSON.stringify([spec, members]));
  versions.set(spec, version);
  const usable = members.map((member) => lackingScopes(member, run.start.requester).length === 0);
  return { version, contracts: digest(JSON.stringify([version, usable])) };
}

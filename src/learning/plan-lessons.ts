/** What a lead's plans teach: whose job a request is, and templates. */

import { LONGEST_TEXT, NEEDS_LEAD, OF_LEAD } from "../core/classified.js";
import { remembered } from "../core/collections/maps.js";
import { digest } from "../core/digest.js";
import { textOf } from "../core/json.js";
import { isPlanned } from "../core/kinds/graph/place.js";
import { callsOf } from "../core/kinds/model/decide.js";
import { plannedAs, plansOf } from "../core/kinds/team/planned.js";
import type { Plan } from "../core/plan.js";
import { lackingScopes } from "../core/policy/permissions.js";
import { isDoubtful } from "../core/policy/trust.js";
import { type NodeSpec, readsRequests, type TeamSpec } from "../core/spec.js";
import { isTopmost, lineage, nodeOf, type PlanTask, type Task, type TeamTask } from "../core/state.js";
import { hasEarlier } from "../core/thread/earlier.js";
import { recalledFor, recalledTexts } from "../core/thread/memory.js";
import { holdsDate } from "./template.js";

/** The person whose run or correction a lesson comes from. Each person's influence is limited. */
export interface Source {
  readonly person: string;
  readonly isOpinion: boolean;
}

export function sourceOf({ run }: Task): Source | undefined {
  const { requester } = run.start;
  return requester && { person: requester.id, isOpinion: false };
}

/** Whom a request was for: a router's correction, or what a team's lead did. */
export interface ExampleLesson {
  readonly type: "example";
  readonly router: string;
  readonly text: string;
  readonly label: string;
  /** It is kept because a guess went wrong, and so is harder than most requests. */
  readonly corrected: boolean;
  readonly source?: Source;
}

export interface PlanLesson extends CacheScope {
  readonly type: "plan";
  readonly team: string;
  readonly request: string;
  readonly plan: Plan;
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

/** The lessons of a finished team. Only the lead's plans teach, never the classifier's own guesses. */
export function planLessons(team: TeamTask): (ExampleLesson | PlanLesson)[] {
  const plans = plansOf(team);
  const [graph, ...later] = plans.filter(({ source, redoes }) => source === "lead" && !redoes);
  const scope = graph && cacheScopeOf(team);
  if (!graph || !scope) return [];
  const earlier = plans.filter(({ index }) => index < graph.index);
  const wasHandedBack = earlier.some(({ source }) => source === "classifier");
  const wasBegun = earlier.some(({ children }) => children.some(({ end }) => end?.status === "done"));
  const isSound =
    plans.at(-1) === graph && !team.asked && !isDoubtful(team, team.confidence) && wentThrough(graph);
  const member = later.length === 0 && !wasBegun ? soleMemberOf(graph) : undefined;
  if (member !== undefined) return isSound ? lessonOf(team, member, wasHandedBack) : [];
  // A plan that was made from one requester's look-ups is not for another, nor one with a date for another day.
  const isOwn = graph.plan.more || team.spec.lookUps || holdsDate(graph.plan, team.run.start.asked);
  const isReusable = isSound && earlier.length === 0 && graph.children.length > 0 && !isOwn;
  return [...lessonOf(team, NEEDS_LEAD, wasHandedBack), ...(isReusable ? [templateOf(graph, scope)] : [])];
}

/** It takes the place of whatever that request taught before. */
export function badlyRated(team: TeamTask, person: string): ExampleLesson[] {
  return lessonOf(team, NEEDS_LEAD, true).map((lesson) => ({
    ...lesson,
    source: { person, isOpinion: true },
  }));
}

function lessonOf(team: TeamTask, label: string, corrected: boolean): ExampleLesson[] {
  const { input: text, spec } = team;
  if (!spec.lead || typeof text !== "string" || text.length > LONGEST_TEXT) return [];
  const members = membersOf(team);
  // A lead that was not shown every member may have chosen the second best.
  if (!members.some(readsRequests) || !members.every((member) => mayUse(team, member))) return [];
  return [{ type: "example", router: spec.name + OF_LEAD, text, label, corrected, source: sourceOf(team) }];
}

/** The agent that a plan hands the whole request to, if the plan does nothing else. */
function soleMemberOf({ plan, parent, run }: PlanTask): string | undefined {
  const [task, ...others] = plan.tasks;
  if (!task || others.length > 0 || plan.more || task.each !== undefined || task.when !== undefined)
    return undefined;
  const { input = task.description === undefined ? "$input" : null } = task;
  const isWhole = input === "$input" || input === parent.input;
  const isText = typeof parent.input === "string";
  return isText && isWhole && readsRequests(nodeOf(run.spec, task.assignee)) ? task.assignee : undefined;
}

function templateOf({ parent: team, plan, index, run }: PlanTask, scope: CacheScope): PlanLesson {
  const planning = callsOf(team).filter((call) => call.index < index);
  return {
    type: "plan",
    team: team.spec.name,
    ...scope,
    request: textOf(team.input ?? null),
    plan,
    writes: plan.tasks.some(({ assignee }) => nodeOf(run.spec, assignee).writes),
    tokens: planning.reduce((total, { usage }) => total + usage.inputTokens + usage.outputTokens, 0),
  };
}

/** No person changed or refused any of it, and no task failed or left a part of the request to others. */
function wentThrough(task: Task): boolean {
  const { end, decisions, children } = task;
  const overruled = decisions.some(({ verdict, value }) => verdict !== "approved" || value !== undefined);
  const wasNotDue = end?.status === "skipped" && !end.failure && plannedAs(task)?.when !== undefined;
  const isComplete = end?.status === "done" ? !restOf(task) && end.undone !== "not-possible" : wasNotDue;
  return !overruled && (!isPlanned(task) || isComplete) && children.every(wentThrough);
}

/** Where a plan has several tasks, the rest of the request is the others' work. */
function restOf(task: Task): string | undefined {
  const isAlone = isPlanned(task) && task.parent.plan.tasks.length === 1;
  return isAlone && task.end?.status === "done" ? task.end.rest : undefined;
}

const versions = new WeakMap<TeamSpec, string>();

/**
 * Nothing where the lead sees more than the request: a thread, memory, a file, a plan above it, members that come and
 * go, or instructions that a function writes.
 */
export function cacheScopeOf(team: TeamTask): CacheScope | undefined {
  const { spec, run } = team;
  const standsAlone =
    lineage(team)
      .slice(1)
      .every(({ kind }) => kind === "router") &&
    !hasEarlier(run) &&
    recalledTexts(recalledFor(team)).length === 0 &&
    !spec.functions.includes("instructions") &&
    run.files.size === 0;
  if (!standsAlone || spec.admits || spec.review || !spec.planCache || (isTopmost(team) && run.start.plan))
    return undefined;
  const members = membersOf(team);
  const version = remembered(versions, spec, () => digest(JSON.stringify([spec, members])));
  const usable = members.map((member) => mayUse(team, member));
  return { version, contracts: digest(JSON.stringify([version, usable])) };
}

function membersOf({ spec, run }: TeamTask): NodeSpec[] {
  return spec.members.map((name) => nodeOf(run.spec, name));
}

function mayUse({ run }: TeamTask, member: NodeSpec): boolean {
  return lackingScopes(member, run.start.requester).length === 0;
}

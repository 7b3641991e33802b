import type { Plan } from "../../plan.js";
import { sum, TOKENS_PER_CALL } from "../../policy/estimate.js";
import type { Audience, Common, ModelSettings } from "../../spec.js";
import { lineage, type TaskBase } from "../../state.js";
import type { RunnableKind } from "../kind.js";
import { brokenLookUps, lookUpsOf } from "../look-ups.js";
import { decideTeam } from "./decide.js";
import { leftByTeam } from "./missing.js";
import { finishedTasks, standingTasks } from "./planned.js";
import { earlierReplies, hasAnswer } from "./replies.js";

export interface TeamSpec extends Common {
  readonly kind: "team";
  readonly members: readonly string[];
  /** Registered agents with any of these tags are members too. */
  readonly admits?: readonly string[];
  readonly lead?: ModelSettings;
  /** What the lead is told, besides its instructions, only when it plans. */
  readonly planning?: string;
  /** Where there is no lead: the plan that the members' contracts imply, if they imply one. */
  readonly plan?: Plan;
  /** Present where a person reviews each plan that the lead writes. */
  readonly review?: Audience;
  readonly escalation: Audience;
  /** What becomes of an answer that is still doubtful after its redo. */
  readonly onDoubt: "degrade" | "ask";
  readonly planCache: boolean;
  /** The share of requests that skip the lead which should reach the right member. */
  readonly precision?: number;
}

export interface TeamTask extends TaskBase {
  readonly kind: "team";
  readonly spec: TeamSpec;
  recalled?: { readonly plan: Plan; readonly template?: string };
  advice?: { readonly reliable: readonly string[]; readonly fragile: readonly string[] };
}

export const team: RunnableKind<TeamTask> = {
  create: (base, spec) => Object.assign(base, { kind: "team", spec } as const),
  decide: decideTeam,
  evolve(task, event) {
    if (event.type === "plan.recalled") task.recalled = event;
    if (event.type === "lead.advised") task.advice = { reliable: event.reliable, fragile: event.fragile };
    if (event.type !== "ask.closed") return;
    const wasSentBack = task.ask?.kind === "plan-review" && event.verdict === "rejected";
    if (task.ask?.kind === "escalation" || wasSentBack) task.since = task.children.length;
  },
  delegates: true,
  retries: (task) => brokenLookUps(task) ?? task.children.slice(-1),
  madeFrom(task) {
    const last = task.children.at(-1);
    return last?.kind === "plan" && hasAnswer(last)
      ? [...earlierReplies(last), last]
      : [...lookUpsOf(task), ...standingTasks(task)];
  },
  // Records how the plan was found, since no leaf does. A record with no plan means that the lead was asked.
  records(task, { from }) {
    const { path, spec, input, recalled, advice } = task;
    if (!spec.lead || input === undefined || (from && lineage(task).includes(from))) return [];
    const direct = recalled && !recalled.template && { direct: true as const };
    return [[path, { name: spec.name, input, output: recalled?.plan, ...direct, advice }]];
  },
  shows: () => ({}),
  missing: leftByTeam,
  repeats: true,
  children: {
    givesAnswer: ({ spec }, { kind, role }) =>
      spec.onDoubt === "degrade" && (kind === "plan" || role === "answer"),
    // A lead that replans has seen the results so far, and may have copied from them.
    givenTo(task, child) {
      if (child.kind !== "plan") return [];
      const seen = child.source === "lead" && !child.redoes ? finishedTasks(task, child.index) : [];
      return [...lookUpsOf(task), ...seen.filter(({ confidence }) => confidence < 1)];
    },
  },
  parts: (spec) => spec.members,
  model: (spec) => spec.lead,
  estimate: ({ lead, members }, part) =>
    (lead ? 2 * TOKENS_PER_CALL : 0) + sum(members, (name) => part(name).tokens),
};

import type { Event } from "../core/events.js";
import { canonical, type Json, textOf } from "../core/json.js";
import { isPlan } from "../core/plan.js";
import { chanceOf } from "../core/records.js";
import type { RunState, TeamTask } from "../core/state.js";
import { limitOf } from "../core/state.js";
import { checkPlan } from "../planning/check.js";
import { planContext } from "../planning/context.js";
import { LONGEST_REQUEST } from "../planning/template.js";
import { cacheScopeOf, chainsOf } from "../views/learning.js";
import type { Services } from "./services.js";

/** A chain is spoken of only on this much evidence, and only the clearest few. */
const LEAST_EVIDENCE = 4;
const CHAINS_NAMED = 4;

/** What a team has learned, for before its lead is called: a plan to reuse, or else advice. */
export async function recall({ store }: Services, team: TeamTask, input: Json): Promise<Event[]> {
  const { run, spec, path } = team;
  const { tenant, requester, forgets } = run.start;
  const recorded = run.start.rehearsal?.recording?.[path];
  if (isPlan(recorded?.output) && canonical(recorded.input) === canonical(input)) {
    return [{ type: "plan.recalled", path, plan: recorded.output, template: "recorded" }];
  }
  if (recorded?.advice) return [{ type: "lead.advised", path, ...recorded.advice }];
  if (!spec.lead || forgets) return [];
  const scope = cacheScopeOf(team);
  const request = textOf(input);
  const found =
    scope && request.length <= LONGEST_REQUEST
      ? await store.templates(tenant).recall(scope.contracts, request)
      : undefined;
  const checked =
    found && checkPlan(found.plan, planContext(run.spec, spec, input, requester, limitOf(team, "planTasks")));
  if (found && checked?.ok)
    return [{ type: "plan.recalled", path, plan: checked.plan, template: found.template }];
  const chains = [...(await store.records.of(tenant, chainsOf(spec.name)))]
    .filter(([, { good, bad }]) => good + bad >= LEAST_EVIDENCE)
    .map(([chain, record]) => ({ chain, chance: chanceOf(record, 1), weight: record.good + record.bad }))
    .sort((a, b) => b.weight - a.weight);
  const named = (some: typeof chains): string[] =>
    some
      .slice(0, CHAINS_NAMED)
      .map(({ chain }) => chain)
      .sort();
  const advice = {
    reliable: named(chains.filter(({ chance }) => chance >= 0.95)),
    fragile: named(chains.filter(({ chance }) => chance < 0.75)),
  };
  return advice.reliable.length + advice.fragile.length > 0
    ? [{ type: "lead.advised", path, ...advice }]
    : [];
}

/**
 * After a bad rating, the lead plans that request afresh. A template that can write stays: a person accepted
 * it, and any requester may rate.
 */
export async function doubtPlans({ store }: Services, run: RunState): Promise<void> {
  if (run.start.forgets) return;
  const templates = store.templates(run.start.tenant);
  for (const task of run.tasks.values()) {
    const scope = task.kind === "team" ? cacheScopeOf(task) : undefined;
    const found = scope && (await templates.recall(scope.contracts, textOf(task.input ?? null)));
    if (found && !found.writes) await templates.drop(found.template);
  }
}

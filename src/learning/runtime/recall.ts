import type { Event } from "../../core/events.js";
import { type Json, textOf } from "../../core/json.js";
import { isPlan, type Plan } from "../../core/plan.js";
import { chanceOf } from "../../core/policy/records.js";
import { wasAsked } from "../../core/recording.js";
import { isTopmost, limitOf, type RunState, type TeamTask } from "../../core/state.js";
import { checkPlan } from "../../planning/check.js";
import { planContext } from "../../planning/context.js";
import { directPlan } from "../../routing/runtime/direct-start.js";
import type { Services } from "../../runtime/services.js";
import { chainsOf } from "../lessons.js";
import { badlyRated, cacheScopeOf } from "../plan-lessons.js";

/** The lead is told of a chain only with this much evidence, and only of the clearest few. */
const LEAST_EVIDENCE = 4;
const CHAINS_NAMED = 4;

/** What a team has learned, for before its lead is called: a plan that needs no lead, or else advice. */
export async function recall(services: Services, team: TeamTask, input: Json): Promise<Event[]> {
  if (!team.spec.lead) return [];
  const recorded = fromRecording(team, input);
  if (recorded) return recorded;
  // The lead can plan without any of this, so a fault here must not fail the run.
  const failed = services.faults.report(`What "${team.spec.name}" has learned could not be used`);
  const known = await knownPlan(services, team, input).catch(failed);
  return known ? [known] : ((await adviceFor(services.store, team).catch(failed)) ?? []);
}

/** What was decided in the run that is being replayed or forked. Nothing, if it is to be decided afresh. */
function fromRecording({ run, spec, path }: TeamTask, input: Json): Event[] | undefined {
  const { recording = {} } = run.start.rehearsal ?? {};
  const recorded = recording[path];
  // Earlier versions recorded a team only if it had learned something. Its tasks show that it ran.
  if (!recorded) return Object.keys(recording).some((key) => key.startsWith(`${path}/`)) ? [] : undefined;
  const { output: plan, direct, advice } = recorded;
  const isSame = wasAsked(recorded, spec.name, input);
  if (isSame && isPlan(plan))
    return [{ type: "plan.recalled", path, plan, ...(!direct && { template: "recorded" }) }];
  if (advice) return [{ type: "lead.advised", path, ...advice }];
  return isSame ? [] : undefined;
}

/** A template that a person accepted comes before the classifier's guess. */
async function knownPlan(services: Services, team: TeamTask, input: Json): Promise<Event | undefined> {
  const { run, spec, path } = team;
  const { tenant, requester, forgets, planOnly } = run.start;
  const scope = cacheScopeOf(team);
  if (!scope) return undefined;
  const recalled = (plan: Plan, template?: string): Event | undefined => {
    const checked = checkPlan(
      plan,
      planContext(run.spec, spec, input, requester, limitOf(team, "planTasks")),
    );
    return checked.ok ? { type: "plan.recalled", path, plan: checked.plan, template } : undefined;
  };
  const found = forgets
    ? undefined
    : await services.store.templates(tenant).recall(scope.contracts, textOf(input));
  if (found) return recalled(found.plan, found.template);
  // A plan that is only shown, or is run later as the caller's own, should not be a guess.
  if (planOnly && isTopmost(team)) return undefined;
  const direct = await directPlan(services, team, input);
  return direct && recalled(direct);
}

async function adviceFor(store: Services["store"], { run, spec, path }: TeamTask): Promise<Event[]> {
  if (run.start.forgets) return [];
  const chains = [...(await store.records.of(run.start.tenant, chainsOf(spec.name), run.start.requester?.id))]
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

/** After a bad rating the lead plans that request afresh. Accepted templates stay, since any requester may rate. */
export async function doubtPlans(
  { store, clock }: Pick<Services, "store" | "clock">,
  run: RunState,
  by: string,
): Promise<void> {
  const { tenant, forgets } = run.start;
  if (forgets) return;
  for (const task of run.tasks.values()) {
    if (task.kind !== "team" || !cacheScopeOf(task)) continue;
    await store.templates(tenant).withdraw(task.spec.name, textOf(task.input ?? null));
    for (const lesson of badlyRated(task, by)) await store.examples.add(tenant, lesson, clock.now());
  }
}

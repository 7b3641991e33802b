import type { Json } from "../core/json.js";
import { lookUpId } from "../core/kinds/look-ups.js";
import { finishedTasks, lastOffered, plannedAs } from "../core/kinds/team/planned.js";
import { lackingScopes } from "../core/policy/permissions.js";
import { type Spec, type TeamSpec, writtenOutput } from "../core/spec.js";
import { childOf, limitOf, nodeOf, outputOf, type Requester, type TeamTask } from "../core/state.js";
import type { PlanContext } from "./check.js";

/** What a team's first plan is checked against. Members beyond the requester's scopes are left out. */
export function planContext(
  spec: Spec,
  team: TeamSpec,
  request: Json | undefined,
  requester: Requester | undefined,
  maxTasks: number,
  admitted: readonly string[] = [],
): PlanContext {
  const members = [...new Set([...team.members, ...admitted])]
    .map((name) => nodeOf(spec, name))
    .filter((member) => lackingScopes(member, requester).length === 0);
  return {
    members,
    input: team.input,
    request,
    output: writtenOutput(team),
    hasLead: team.lead !== undefined,
    maxTasks,
    given: Object.entries(team.lookUps ?? {}).map(([name, node]) => ({ name, member: nodeOf(spec, node) })),
  };
}

/** What a running team's next plan is checked against. */
export function nextPlanContext(team: TeamTask, before?: number): PlanContext {
  const { run, spec, input } = team;
  const finished = finishedTasks(team, before).flatMap((done) => {
    const task = plannedAs(done);
    return task ? [{ task, data: outputOf(done) ?? null }] : [];
  });
  const offered = lastOffered(team, before);
  const first = planContext(run.spec, spec, input, run.start.requester, limitOf(team, "planTasks"), offered);
  const given = first.given?.map((one) => ({ ...one, data: outputOf(childOf(team, lookUpId(one.name))) }));
  return { ...first, given, finished };
}

/** Starts a team's member without asking the lead, where the request is plainly that member's job. */
import { LONGEST_TEXT, NEEDS_LEAD, OF_LEAD } from "../../core/classified.js";
import type { Json } from "../../core/json.js";
import type { Plan } from "../../core/plan.js";
import { isWeak, NO_RECORD } from "../../core/policy/records.js";
import { readsRequests } from "../../core/spec.js";
import type { TeamTask } from "../../core/state.js";
import { rosterOf } from "../../runtime/members.js";
import type { Services } from "../../runtime/services.js";
import { MOST_LEAD_LESSONS, type Taught } from "../../store/learning.js";
import { within } from "../../time/clock.js";
import type { Example } from "../classifier/classifier.js";
import type { SoleMember } from "../sole-member.js";
import { classifierCache, type Source } from "./classifiers.js";

const DEFAULT_PRECISION = 0.9;
/** Fewer examples than this cannot show a useful precision, so the classifier is not even loaded. */
const FEWEST_EXAMPLES = 10;
/** How long a request waits for a first training. The training goes on, for later requests. */
const PATIENCE_MS = 20_000;
/** The classifier is trained again each time that the lessons have grown by this share. */
const GROWTH = 0.2;

const soleMemberFor = classifierCache(train);

/** A plan of one task, not yet checked. Nothing where the lead should be asked. */
export async function directPlan(services: Services, team: TeamTask, input: Json): Promise<Plan | undefined> {
  // The classifier would not see what the end of a longer request asks for.
  if (typeof input !== "string" || input.length > LONGEST_TEXT) return undefined;
  const assignee = await within(
    services.clock,
    PATIENCE_MS,
    memberFor(services, team, input),
    () => undefined,
  );
  if (assignee === undefined) return undefined;
  return { tasks: [{ task_id: "t1", assignee, input: "$input", depends_on: [] }], returns: "t1" };
}

async function memberFor(services: Services, team: TeamTask, request: string): Promise<string | undefined> {
  const { examples, records } = services.store;
  const { tenant, requester, forgets } = team.run.start;
  const { name } = team.spec;
  const roster = await rosterOf(services, team);
  const readers = roster.members.flatMap(({ spec }) => (readsRequests(spec) ? [spec.name] : []));
  if (readers.length === 0) return undefined;
  const lessons = forgets ? undefined : await examples.standing(tenant, name + OF_LEAD);
  const given = roster.members.reduce((total, member) => total + member.examples.length, 0);
  if (given + (lessons?.count ?? 0) < FEWEST_EXAMPLES) return undefined;
  const soleMember = await soleMemberFor(services, team, { roster, taught: lessons && inSteps(lessons) });
  const member = await soleMember?.(request);
  if (member === undefined || !readers.includes(member)) return undefined;
  if (forgets) return member;
  // The latest lesson for this exact request applies at once, before the classifier is retrained.
  const last = lessons && (await examples.labelOf(tenant, name + OF_LEAD, request));
  if (last !== undefined && last !== member) return undefined;
  return isWeak((await records.of(tenant, name, requester?.id)).get(member) ?? NO_RECORD)
    ? undefined
    : member;
}

/** Gives the lessons a version that changes only when they have grown, or been replaced, by a real share. */
function inSteps(lessons: Taught): Taught {
  const kept = Math.min(lessons.count, MOST_LEAD_LESSONS);
  const grown = Math.log(kept + FEWEST_EXAMPLES) / Math.log(1 + GROWTH);
  const replaced = (lessons.count - kept) / (MOST_LEAD_LESSONS * GROWTH);
  return { ...lessons, version: String(Math.floor(grown + replaced)) };
}

async function train(
  { store }: Pick<Services, "store">,
  { run, spec }: TeamTask,
  { roster, taught }: Source,
): Promise<SoleMember | undefined> {
  const stored = taught ? await store.examples.list(run.start.tenant, spec.name + OF_LEAD) : [];
  const lessons = stored.filter(({ label }) => label === NEEDS_LEAD || spec.members.includes(label));
  const planned = new Set(lessons.map(({ text }) => text));
  const given = roster.members.flatMap((member) => {
    const label = readsRequests(member.spec) ? member.spec.name : NEEDS_LEAD;
    return member.examples.map((text): Example => ({ text, label }));
  });
  const examples = [...given.filter(({ text }) => !planned.has(text)), ...lessons];
  // One member's examples say nothing of what else the team is asked. The lead's plans do, once there are enough.
  const labels = new Set(examples.map(({ label }) => label));
  if (labels.size < 2 && (lessons.length < FEWEST_EXAMPLES || labels.has(NEEDS_LEAD))) return undefined;
  const { learnSoleMember } = await import("../sole-member.js");
  return learnSoleMember(examples, spec.precision ?? DEFAULT_PRECISION);
}

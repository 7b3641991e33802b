import type { Json } from "../core/json.js";
import type { Limits, TeamSpec } from "../core/spec.js";
import { derivePlan } from "../planning/derive.js";
import { ADMIT, assemble, assertShown, checked, contractOf, type OwnSpec, reachOf } from "./common.js";
import { GIVEN, type LookUps, lookUpsOf } from "./look-ups.js";
import { functionsOf, MODEL_RULES, type ModelOptions, settingsOf } from "./model-options.js";
import * as is from "./options.js";
import type { AskOptions, CommonOptions, Runnable, SchemaOf } from "./runnable.js";

export interface TeamOptions<Given, Input, Output> extends CommonOptions<Given, Input, Output> {
  readonly output?: SchemaOf<unknown, Output>;
  readonly members?: readonly Runnable[];
  /** Registered agents with any of these tags are members too, while they are healthy. */
  readonly admit?: { readonly tags: readonly string[] };
  /** Without a lead, the plan is derived from the members' contracts. */
  readonly lead?: ModelOptions & {
    /** Further instructions that it gets only when it plans, and not when it writes the answer. */
    readonly planning?: string;
  };
  /** Looked up once, for the lead and every member. */
  readonly given?: LookUps;
  /** Shows the lead what is remembered of the requester, and gives its agents memory. */
  readonly memory?: boolean;
  /** Has a person review, and perhaps edit, each plan that the lead writes. */
  readonly review?: boolean | AskOptions;
  /** Who is asked when the team is stuck. */
  readonly escalation?: AskOptions;
  /** An answer that stays doubtful is given with its doubts marked ("degrade"), or put to a person. */
  readonly onDoubt?: TeamSpec["onDoubt"];
  /** False has the lead plan every request: none goes straight to a member, and no plan is reused. */
  readonly planCache?: boolean;
  /** The share of requests that skip the lead which should reach the right member. 0.9 by default. */
  readonly precision?: number;
  readonly limits?: Limits;
}

export const TEAM_RULES: is.Rules = {
  members: is.listOf(is.runnable),
  admit: ADMIT,
  lead: is.record({ ...MODEL_RULES, planning: is.text }),
  given: GIVEN,
  memory: is.flag,
  review: is.either(is.flag, is.askOptions),
  escalation: is.askOptions,
  onDoubt: is.oneOf("degrade", "ask"),
  planCache: is.flag,
  precision: is.between(0.5, 1),
  limits: is.limits,
};

export function team<Given = unknown, Input = Json, Output = Json>(
  options: TeamOptions<Given, Input, Output>,
): Runnable<Given, Output> {
  const where = checked("team", options, TEAM_RULES);
  const { lead, admit, review, limits, escalation = {} } = options;
  const members = [...new Set(options.members)];
  if (admit && !lead)
    throw is.badOption(where, ["admit"], 'has "admit", but no lead to plan for those who join.');
  if (members.length === 0 && !admit) throw is.badOption(where, ["members"], "needs at least one member.");
  if (review && !lead) throw is.badOption(where, ["review"], 'has "review", but no lead to write a plan.');
  if (lead) assertShown(where, options.output, members);
  const contract = contractOf(where, options);
  const derived = lead
    ? undefined
    : derivePlan(
        contract,
        members.map(({ spec }) => spec),
      );
  const plan = derived?.ok ? derived.plan : undefined;
  const needed = members.filter(({ name }) =>
    plan?.tasks.some(({ assignee, optional }) => assignee === name && !optional),
  );
  const lookUps = Object.values(options.given ?? {});
  const parts = [...new Set([...members, ...lookUps])];
  const spec: OwnSpec = {
    kind: "team",
    ...contract,
    ...reachOf(options, parts, [...needed, ...lookUps]),
    ...(admit && { writes: true }),
    waits: true,
    admits: admit?.tags,
    members: members.map(({ name }) => name),
    lead: lead && settingsOf({ ...lead, temperature: lead.temperature ?? 0.2 }),
    planning: lead?.planning,
    lookUps: lookUpsOf(where, options.given),
    memory: options.memory || undefined,
    plan,
    review: review ? is.audienceOf(review) : undefined,
    escalation: is.audienceOf(escalation),
    onDoubt: options.onDoubt ?? "degrade",
    planCache: options.planCache ?? true,
    precision: options.precision,
    limits,
  };
  const faults = derived?.ok === false ? derived.faults : undefined;
  const notes = derived?.ok ? derived.unused.map((name) => `${where} has no use for "${name}".`) : undefined;
  return assemble(options, spec, parts, functionsOf(lead), { faults, notes });
}

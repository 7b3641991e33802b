import { suggest } from "../core/errors.js";
import type { Json } from "../core/json.js";
import type { Limits, RoutingRule } from "../core/spec.js";
import { ADMIT, assemble, checked, checkPattern, contractOf, type OwnSpec, reachOf } from "./common.js";
import { functionsOf, MODEL_RULES, type ModelOptions, settingsOf } from "./model-options.js";
import * as is from "./options.js";
import type { AskOptions, CommonOptions, Duration, Runnable, SchemaOf } from "./runnable.js";

export interface RouterOptions<Given, Input, Output>
  extends CommonOptions<Given, Input, Output>,
    Partial<ModelOptions> {
  readonly output?: SchemaOf<unknown, Output>;
  /** The one that is chosen gets the router's input as it is. The classifier learns from their `examples`. */
  readonly members?: readonly Runnable[];
  /** Registered agents with any of these tags are members too, while they are healthy. */
  readonly admit?: { readonly tags: readonly string[] };
  readonly rules?: readonly (Omit<RoutingRule, "to"> & { readonly to: string | readonly string[] })[];
  /** Requests that none of the members should get. The classifier learns to pass on those like them. */
  readonly outOfScope?: readonly string[];
  /** The share of the classifier's decisions that should be right. 0.975 by default. */
  readonly precision?: number;
  /** An embedding model for the classifier to use as well, by its alias. */
  readonly embeddings?: string;
  /** How long bids may take. 2 s by default. */
  readonly bidTimeout?: Duration;
  readonly escalation?: AskOptions;
  readonly limits?: Limits;
}

export const ROUTER_RULES: is.Rules = {
  ...Object.fromEntries(Object.entries(MODEL_RULES).map(([key, rule]) => [key, is.onlyWith("model", rule)])),
  model: is.text,
  members: is.listOf(is.runnable),
  admit: ADMIT,
  rules: is.listOf(
    is.record({
      to: is.required(is.either(is.label, is.listOf(is.label))),
      keywords: is.listOf(is.label),
      pattern: is.text,
      tags: is.listOf(is.label),
    }),
  ),
  outOfScope: is.listOf(is.text),
  precision: is.between(0.5, 1),
  embeddings: is.text,
  bidTimeout: is.duration,
  escalation: is.askOptions,
  limits: is.limits,
};

export function router<Given = unknown, Input = Json, Output = Json>(
  options: RouterOptions<Given, Input, Output>,
): Runnable<Given, Output> {
  const where = checked("router", options, ROUTER_RULES);
  const { admit, model, embeddings, limits, precision = 0.975, escalation = {} } = options;
  const members = [...new Set(options.members)];
  if (members.length === 0 && !admit) throw is.badOption(where, ["members"], 'needs "members", or "admit".');
  const rules = (options.rules ?? []).map((rule) => ({ ...rule, to: [rule.to].flat() }));
  const targets = members.flatMap(({ name, spec }) => [name, ...(spec.tags ?? [])]);
  for (const [index, rule] of rules.entries())
    checkRule(where, ["rules", index], rule, admit ? undefined : targets);
  const spec: OwnSpec = {
    kind: "router",
    ...contractOf(where, options),
    ...reachOf(options, members, []),
    ...(admit && { writes: true }),
    waits: true,
    members: members.map(({ name }) => name),
    admits: admit?.tags,
    rules,
    precision,
    embeddings,
    chooser: model === undefined ? undefined : settingsOf({ temperature: 0.2, ...options, model }),
    bidTimeoutMs: is.millisecondsOf(options.bidTimeout ?? "2s"),
    escalation: is.audienceOf(escalation),
    limits,
  };
  return assemble(options, spec, members, functionsOf(options), { outOfScope: options.outOfScope });
}

/** `targets` is absent where members can still join, so that any name may come to be right. */
function checkRule(where: string, at: is.Trail, rule: RoutingRule, targets?: readonly string[]): void {
  const { to, keywords, pattern, tags } = rule;
  if (!keywords && !pattern && !tags)
    throw is.badOption(where, at, 'has a rule with no "keywords", "pattern" or "tags".');
  const stray = targets && to.find((name) => !targets.includes(name));
  if (targets && stray) {
    throw is.badOption(
      where,
      [...at, "to"],
      `has a rule for "${stray}", which is no member's name or tag.${suggest(stray, targets)}`,
    );
  }
  if (pattern !== undefined) checkPattern(where, [...at, "pattern"], pattern);
}

import { suggest } from "../core/errors.js";
import { isObject, type Json } from "../core/json.js";
import { type Limits, type PanelSpec, writtenOutput } from "../core/spec.js";
import { assemble, assertShown, checked, contractOf, type OwnSpec, reachOf } from "./common.js";
import * as is from "./options.js";
import type { AskOptions, CommonOptions, Runnable, SchemaOf } from "./runnable.js";

export interface PanelOptions<Given, Input, Output> extends CommonOptions<Given, Input, Output> {
  /** Members and an arbiter that have no output schema of their own are held to this one. */
  readonly output?: SchemaOf<unknown, Output>;
  readonly members: readonly Runnable[];
  /** "majority" by default. With "arbiter", the arbiter decides whatever is not unanimous. */
  readonly decide?: PanelSpec["decide"];
  /** The field or fields that members must agree on. By default, the whole result. */
  readonly by?: string | readonly string[];
  /** Decides where the members cannot. Without one, a person does. */
  readonly arbiter?: Runnable;
  /** Lets members see each other's proposals and revise theirs, for this many rounds in all (5 if true). */
  readonly negotiate?: boolean | number;
  readonly escalation?: AskOptions;
  readonly limits?: Limits;
}

const MOST_ROUNDS = 5;

export const PANEL_RULES: is.Rules = {
  members: is.required(is.listOf(is.runnable)),
  decide: is.oneOf("majority", "unanimous", "arbiter"),
  by: is.either(is.text, is.listOf(is.text)),
  arbiter: is.runnable,
  negotiate: is.either(is.flag, is.whole(1)),
  escalation: is.askOptions,
  limits: is.limits,
};

export function panel<Given = unknown, Input = Json, Output = Json>(
  options: PanelOptions<Given, Input, Output>,
): Runnable<Given, Output> {
  const where = checked("panel", options, PANEL_RULES);
  const { members, arbiter, decide = "majority", negotiate = false, escalation = {}, limits } = options;
  if (members.length < 2 || new Set(members).size < members.length) {
    throw is.badOption(where, ["members"], "needs at least two members, each listed once.");
  }
  if (decide === "arbiter" && !arbiter)
    throw is.badOption(where, ["decide"], 'is decided by an arbiter, but has no "arbiter".');
  const parts = arbiter ? [...members, arbiter] : members;
  const writer = parts.find(({ spec }) => spec.writes);
  if (writer) {
    throw is.badOption(
      where,
      ["members"],
      `has "${writer.name}", which can write. Write in a later step, once the panel has decided.`,
    );
  }
  if (parts.some(({ spec }) => spec.kind === "agent" && !spec.output)) assertShown(where, options.output);
  const contract = contractOf(where, options);
  const by = options.by === undefined ? undefined : [options.by].flat();
  for (const { name, spec } of members) {
    const properties = (spec.output ?? writtenOutput(contract))?.properties;
    const fields = isObject(properties) ? Object.keys(properties) : spec.kind === "agent" ? [] : by;
    const stray = by?.find((field) => !fields?.includes(field));
    if (stray === undefined) continue;
    throw is.badOption(
      where,
      ["by"],
      `compares "${stray}", which the output of "${name}" lacks.${suggest(stray, fields ?? [])}`,
    );
  }
  const spec: OwnSpec = {
    kind: "panel",
    ...contract,
    ...reachOf(options, parts),
    waits: true,
    members: members.map(({ name }) => name),
    decide,
    by,
    arbiter: arbiter?.name,
    rounds: negotiate === true ? MOST_ROUNDS : negotiate || 1,
    escalation: is.audienceOf(escalation),
    limits,
  };
  return assemble(options, spec, parts);
}

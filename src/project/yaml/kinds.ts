import { httpTool } from "../../connect/http-tool.js";
import { isObject } from "../../core/json.js";
import { AGENT_RULES, agent } from "../../define/agent.js";
import { COMMON_RULES } from "../../define/common.js";
import { FLOW_RULES, flow } from "../../define/flow.js";
import * as is from "../../define/options.js";
import { PANEL_RULES, panel } from "../../define/panel.js";
import { REMOTE_RULES, remote } from "../../define/remote.js";
import { ROUTER_RULES, router } from "../../define/router.js";
import { TEAM_RULES, team } from "../../define/team.js";
import { TOOL_RULES, tool } from "../../define/tool.js";
import { WAIT_RULES, wait } from "../../define/wait.js";

/**
 * What text stands for under a key. `mapper` is a function or a template of references, `result` is a
 * mapper or a step's name, `check` is a runnable or a function, and `model` is a model object if the
 * module exports one, or else itself.
 */
export type Slot = "runnable" | "function" | "schema" | "mapper" | "result" | "check" | "model";

/** By the keys that lead to them, where `*` is any item or key. Every other key passes through as it is. */
export type Slots = Readonly<Record<string, Slot>>;

export interface Kind {
  readonly name: string;
  /** The library's constructor. It checks the options itself, as it does for JavaScript. */
  readonly make: (options: never) => unknown;
  /** What `make` checks, for the JSON Schema. */
  readonly rules: is.Rules;
  readonly slots: Slots;
}

const COMMON: Slots = {
  input: "schema",
  output: "schema",
  "guards.*": "function",
  "checks.*": "check",
  bid: "function",
};

const TOOL: Slots = {
  ...COMMON,
  dedupe: "function",
  resource: "function",
  approval: "function",
  summary: "function",
  view: "function",
  "fallbacks.*": "runnable",
};

/** By the top-level key that holds them. */
export const KINDS: Readonly<Record<string, Kind>> = {
  tools: {
    name: "tool",
    make: (options: object) => call("url" in options ? httpTool : tool, [options]),
    rules: { ...COMMON_RULES, ...TOOL_RULES },
    slots: { ...TOOL, run: "function" },
  },
  remotes: { name: "remote", make: remote, rules: { ...COMMON_RULES, ...REMOTE_RULES }, slots: TOOL },
  agents: {
    name: "agent",
    make: agent,
    rules: { ...COMMON_RULES, ...AGENT_RULES },
    slots: { ...COMMON, "tools.*": "runnable", "given.*": "runnable" },
  },
  flows: {
    name: "flow",
    make: flowOf,
    rules: { ...COMMON_RULES, ...FLOW_RULES },
    slots: {
      ...COMMON,
      "steps.*.run": "runnable",
      "steps.*.input": "mapper",
      "steps.*.when": "mapper",
      "steps.*.where": "mapper",
      "steps.*.items": "mapper",
      returns: "result",
    },
  },
  teams: {
    name: "team",
    make: team,
    rules: { ...COMMON_RULES, ...TEAM_RULES },
    slots: { ...COMMON, "members.*": "runnable", "given.*": "runnable" },
  },
  panels: {
    name: "panel",
    make: panel,
    rules: { ...COMMON_RULES, ...PANEL_RULES },
    slots: { ...COMMON, "members.*": "runnable", arbiter: "runnable" },
  },
  routers: {
    name: "router",
    make: router,
    rules: { ...COMMON_RULES, ...ROUTER_RULES },
    slots: { ...COMMON, "members.*": "runnable" },
  },
  waits: { name: "wait", make: wait, rules: WAIT_RULES, slots: { output: "schema" } },
};

export const CONFIG_SLOTS: Slots = {
  onError: "function",
  "runs.*": "runnable",
  "schedules.*.run": "runnable",
  "accounts.*.*": "function",
  "models.*": "model",
  "models.*.model": "model",
};

/** Calls a function that checks its own arguments. */
export function call(fn: unknown, args: readonly unknown[], on?: unknown): unknown {
  return typeof fn === "function" ? Reflect.apply(fn, on, args) : undefined;
}

const STEPS: is.Rule = is.listOf({ expects: 'a mapping with "name" and "run"', test: isObject });

/** The builder's calls, made from a list of steps. A step with `items` is an `each`, and one that `follows` is a `chain`. */
function flowOf({ steps, returns, ...options }: Readonly<Record<string, unknown>>): unknown {
  const method = (builder: unknown, name: string, ...args: unknown[]): unknown =>
    call(isObject(builder) && builder[name], args, builder);
  const where = `flow "${options.name}"`;
  is.checkOptions(where, { steps }, { steps: is.required(STEPS) });
  let builder = call(flow, [options]);
  for (const [index, { name, run, ...step }] of (Array.isArray(steps) ? steps : []).entries()) {
    if (name === undefined) throw is.badOption(where, ["steps", index], 'has a step with no "name".');
    builder = method(
      builder,
      "follows" in step ? "chain" : "items" in step ? "each" : "step",
      name,
      run,
      step,
    );
  }
  return method(builder, "returns", returns);
}

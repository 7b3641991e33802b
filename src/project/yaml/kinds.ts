import { httpTool } from "../../connect/http-tool.js";
import { isObject } from "../../core/json.js";
import { AGENT_RULES, agent } from "../../define/agent.js";
import { COMMON_RULES } from "../../define/common.js";
import { FLOW_RULES, flow } from "../../define/flow.js";
import { EACH_RULES } from "../../define/flow-spec.js";
import { KNOWLEDGE_RULES, knowledge } from "../../define/knowledge.js";
import * as is from "../../define/options.js";
import { PANEL_RULES, panel } from "../../define/panel.js";
import { REMOTE_RULES, remote } from "../../define/remote.js";
import { ROUTER_RULES, router } from "../../define/router.js";
import { TEAM_RULES, team } from "../../define/team.js";
import { TOOL_RULES, tool } from "../../define/tool.js";
import { WAIT_RULES, wait } from "../../define/wait.js";

export interface Kind {
  readonly name: string;
  /** The library's constructor. It checks the options itself, as it does for JavaScript. */
  readonly make: (options: never) => unknown;
  /** What `make` checks. They say which options name something, and they give the JSON Schema. */
  readonly rules: is.Rules;
}

/** What the library's builder takes as calls. */
const BUILT: is.Rules = {
  steps: is.listOf(is.record({ run: is.runnable, ...EACH_RULES })),
  returns: { ...is.anything, names: "result" },
};

/** By the top-level key that holds them. A new kind of runnable needs only its line here. */
export const KINDS: Readonly<Record<string, Kind>> = {
  tools: { name: "tool", make: toolOrHttpTool, rules: { ...COMMON_RULES, ...TOOL_RULES } },
  knowledge: { name: "knowledge", make: knowledge, rules: KNOWLEDGE_RULES },
  remotes: { name: "remote", make: remote, rules: { ...COMMON_RULES, ...REMOTE_RULES } },
  agents: { name: "agent", make: agent, rules: { ...COMMON_RULES, ...AGENT_RULES } },
  flows: { name: "flow", make: flowOf, rules: { ...COMMON_RULES, ...FLOW_RULES, ...BUILT } },
  teams: { name: "team", make: team, rules: { ...COMMON_RULES, ...TEAM_RULES } },
  panels: { name: "panel", make: panel, rules: { ...COMMON_RULES, ...PANEL_RULES } },
  routers: { name: "router", make: router, rules: { ...COMMON_RULES, ...ROUTER_RULES } },
  waits: { name: "wait", make: wait, rules: WAIT_RULES },
};

function toolOrHttpTool(options: object): unknown {
  return call("url" in options ? httpTool : tool, [options]);
}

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

import type { AgentView } from "../api/types.js";

export interface Reach {
  readonly agent: AgentView;
  /** The tools that it calls itself, and those that it can have a member call. */
  readonly tools: ReadonlyMap<string, "direct" | "through">;
  readonly scopes: ReadonlySet<string>;
}

/** What each agent, team and flow can get done, by itself or through others. */
export function reachOf(all: readonly AgentView[]): Reach[] {
  const byName = new Map(all.map((one) => [one.name, one]));
  return all
    .filter(({ kind, uses }) => kind !== "tool" && uses.length > 0)
    .map((agent) => {
      const reached = new Set([agent.name]);
      // A set's iterator also visits what is added meanwhile.
      for (const name of reached) for (const next of byName.get(name)?.uses ?? []) reached.add(next);
      const parts = [...reached].flatMap((name) => byName.get(name) ?? []);
      const tools = parts.filter(({ kind }) => kind === "tool");
      return {
        agent,
        tools: new Map(tools.map(({ name }) => [name, agent.uses.includes(name) ? "direct" : "through"])),
        scopes: new Set(parts.flatMap(({ scopes }) => scopes)),
      };
    });
}

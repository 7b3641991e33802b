import { type Lack, lack, lackOf } from "../../endings.js";
import { isBeneathGuard, nodeOf } from "../../state.js";
import { failedWrites } from "../tool/writes.js";
import { askedIn, turnsOf } from "./decide.js";
import type { AgentTask } from "./index.js";

/** The journal is believed first. The agent's report is used only for work that it never tried. */
export function leftByAgent(agent: AgentTask): Lack[] {
  const refused = (agent.spec.writes ? failedWrites(agent) : []).flatMap((write) =>
    lackOf(write).map(
      (one): Lack => (isBeneathGuard(write) ? { ...one, message: { code: "not-possible" } } : one),
    ),
  );
  refused.push(...unreadWrites(agent));
  const code = agent.end?.status === "done" ? agent.end.undone : undefined;
  return refused.length > 0 || !code ? refused : [lack(agent, code, { code })];
}

/** Calls that were refused before they became tasks, as for a made-up identifier, with no later call of that tool. */
function unreadWrites(agent: AgentTask): Lack[] {
  const open = new Map<string, Lack>();
  for (const turn of agent.spec.writes ? turnsOf(agent) : []) {
    const calls = askedIn(turn)
      .map(({ call }) => call)
      .filter(({ name }) => agent.spec.tools.includes(name) && nodeOf(agent.run.spec, name).writes);
    for (const { name } of calls) open.delete(name);
    for (const { name } of calls.filter(({ fault }) => fault !== undefined))
      open.set(name, { ...lack(turn, "bad-call", { code: "not-possible" }), member: name });
  }
  return [...open.values()];
}

import { team, tool } from "convoke";
import { scriptedModel } from "convoke/testing";
import { openApp } from "../support/apps.js";
import { type Call, TOOLS } from "./stream.js";

export function planOf(calls: Call[]) {
  const tasks = calls.map(({ tool, input }, index) => ({
    task_id: `t${index + 1}`,
    assignee: tool,
    input,
    depends_on: index === 0 ? [] : [`t${index}`],
  }));
  return { tasks, returns: `t${calls.length}` };
}

/** A team whose scripted lead is always right, and a person who accepts whatever template is proposed. */
export async function streamDesk() {
  let made: Call[] = [];
  let right: Call[] = [];
  const members = Object.entries(TOOLS).map(([name, effect]) =>
    tool({
      name,
      effect: effect === "read" ? "read" : "idempotent",
      run: (input) => made.push({ tool: name, input }),
    }),
  );
  const lead = scriptedModel(() => ({ json: planOf(right) }));
  const desk = team({ name: "desk", lead: { model: "lead" }, members });
  const app = await openApp({ store: ":memory:", models: { lead }, runs: [desk] });
  return async (text: string, calls: Call[]) => {
    [made, right] = [[], calls];
    const { status, usage } = await (await app.start(desk, text)).outcome();
    const planned = usage.modelCalls > 0;
    for (const { id, status } of planned ? await app.learning().templates() : []) {
      if (status === "proposed") await app.learning().accept(id, { by: "the test" });
    }
    return { status, planned, made };
  };
}

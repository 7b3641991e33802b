import { type App, ConvokeError, open, type Plan, type Runnable } from "convoke";
import { type Case, type Fixture, shapeOf } from "convoke/eval";
import { requestsOf, SETS, teamOf } from "./nestful.js";

const teams = new Map(SETS.map((set) => [set, teamOf(set)]));

/** Graphs that are not valid plans for their own tools are listed, and left out. */
export async function cases(): Promise<Case[]> {
  const made: Case[] = [];
  const invalid: string[] = [];
  for (const [set, team] of teams) {
    const app = await open({ store: ":memory:" });
    for (const { id, text, plan } of requestsOf(set)) {
      const right = await checked(app, team, text, plan);
      if (right) made.push({ id, run: set, input: text, expect: { plan: shapeOf(right) } });
      else invalid.push(id);
    }
    await app.close();
  }
  console.error(`Left out, as their graphs are invalid (${invalid.length}): ${invalid.join(", ")}`);
  return made;
}

export function setup({ run }: Case): Fixture {
  return { run: [...teams.values()].find(({ name }) => name === run) };
}

/** The plan with its dependencies. Nothing if it is refused, or if the check had to supply an argument. */
async function checked(
  app: App,
  team: Runnable<string>,
  text: string,
  plan: Plan,
): Promise<Plan | undefined> {
  const countArguments = ({ tasks }: Plan): number =>
    tasks.flatMap(({ input }) => Object.keys(input ?? {})).length;
  try {
    const { output } = await app.plan(team, text, { plan, rehearsal: { offline: true } });
    return output && countArguments(output) <= countArguments(plan) ? output : undefined;
  } catch (error) {
    if (error instanceof ConvokeError && error.code === "bad-plan") return undefined;
    throw error;
  }
}

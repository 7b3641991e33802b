/** The tools that reach outside a run: into its thread, or its requester's memory. */

import type { Json, JsonObject } from "../core/json.js";
import { textOf } from "../core/json.js";
import { wasAsked } from "../core/recording.js";
import type { OuterTool } from "../core/spec.js";
import type { BuiltinTask } from "../core/state.js";
import type { Services } from "../runtime/services.js";
import { searchMemory } from "./memory/recall.js";
import { remember } from "./memory/remember.js";
import { searchThread } from "./search.js";
import { takeOver } from "./staff.js";
import { withdraw } from "./withdraw.js";

type Perform = (services: Services, task: BuiltinTask, input: JsonObject) => Promise<Json>;

const FOUND = 5;

const TOOLS: Readonly<Record<OuterTool, { readonly changes: boolean; readonly perform: Perform }>> = {
  withdraw: { changes: true, perform: withdraw },
  search_conversation: {
    changes: false,
    perform: (services, task, { query = "" }) => searchThread(services, task, textOf(query), FOUND),
  },
  search_memory: {
    changes: false,
    perform: (services, task, { query = "" }) => searchMemory(services, task, textOf(query)),
  },
  remember: {
    changes: true,
    perform: (services, task, { topic = "", quote = "" }) =>
      remember(services, task, textOf(topic), textOf(quote)),
  },
  hand_over: {
    changes: true,
    async perform(services, { run: { start }, spec }, { reason = "" }) {
      const to = "handOver" in spec ? spec.handOver?.to : undefined;
      await takeOver(
        services,
        { tenant: start.tenant, thread: start.thread ?? "" },
        { to, reason: textOf(reason) },
      );
      return "Staff have been asked, and will answer from here on. Tell the requester so.";
    },
  },
};

export async function callOuterTool(
  services: Services,
  task: BuiltinTask,
  name: OuterTool,
  input: JsonObject,
): Promise<Json> {
  const { rehearsal } = task.run.start;
  const recorded = rehearsal?.recording?.[task.path];
  if (wasAsked(recorded, task.spec.name, task.input ?? null) && recorded?.output !== undefined)
    return recorded.output;
  const { changes, perform } = TOOLS[name];
  return rehearsal && (changes || rehearsal.offline)
    ? "This is a rehearsal, so nothing was done."
    : perform(services, task, input);
}

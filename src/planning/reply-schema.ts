import type { JsonSchema } from "../core/json.js";
import type { Member } from "./types.js";

/** Constrains a lead's reply. */
export function planSchema(members: readonly Member[], options: { maxTasks: number }): JsonSchema {
  const text = { type: "string" };
  const task = {
    type: "object",
    properties: {
      task_id: text,
      assignee: { enum: members.map(({ name }) => name) },
      description: text,
      input: {},
      depends_on: { type: "array", items: text },
    },
    required: ["task_id", "assignee"],
  };
  return {
    type: "object",
    properties: {
      goal: text,
      constraints: { type: "array", items: text },
      tasks: { type: "array", items: task, maxItems: options.maxTasks },
      returns: text,
    },
    required: ["goal", "tasks"],
  };
}

import type { ToolOffer } from "../../core/model.js";
import type { BuiltinTool } from "../../core/spec.js";

const TEXT = { type: "string" };
const TAGS = { type: "array", items: TEXT };

/** The tools that Convoke itself offers an agent. */
export const BUILTIN_OFFERS: Readonly<Record<BuiltinTool, Omit<ToolOffer, "name">>> = {
  ask_requester: {
    description: "Ask the requester something that you cannot find out, and wait for the answer.",
    input: { type: "object", properties: { question: TEXT }, required: ["question"] },
  },
  publish_note: {
    description: "Share a finding with the other agents of this run. Nothing else of your work is shared.",
    input: {
      type: "object",
      properties: { text: TEXT, tags: TAGS, confidence: { type: "number", minimum: 0, maximum: 1 } },
      required: ["text"],
    },
  },
  find_notes: {
    description: "Look up what other agents of this run have published, by tag or by text.",
    input: { type: "object", properties: { tag: TEXT, text: TEXT } },
  },
  read_more: {
    description: "Reads more of what was shown only in part.",
    input: {
      type: "object",
      properties: { id: TEXT, offset: { type: "integer", minimum: 0 }, find: TEXT },
      required: ["id"],
    },
  },
};
